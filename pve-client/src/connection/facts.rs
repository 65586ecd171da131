//! The cluster's listings, read once for all resources.

use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::sync::{Arc, Mutex};

use super::cache::Cache;
use super::lock;
use crate::VolumeId;
use crate::api::{
    Bridge, Client, Guest, GuestKind, Mapping, Node, Params, Result, Storage, VmStatus, Volume,
};

pub(crate) struct Facts {
    client: Client,
    nodes: Cache<(), Vec<Node>>,
    storages: Cache<String, Vec<Storage>>,
    bridges: Cache<String, Vec<Bridge>>,
    files: Cache<[String; 3], Vec<Volume>>,
    image_sizes: Cache<(String, VolumeId), u64>,
    guests: Cache<(), BTreeMap<u32, Guest>>,
    /// The guests that this run has changed since they were listed.
    changed: Mutex<BTreeSet<u32>>,
    statuses: Cache<(GuestKind, String), BTreeMap<u32, VmStatus>>,
    configs: Cache<u32, Params>,
    /// The files that the stack declares, and their nodes where those are known.
    declared_files: Mutex<HashMap<VolumeId, BTreeSet<Option<String>>>>,
    /// The bridges and vnets that the stack declares, with their nodes. `None` is any node.
    declared_bridges: Mutex<BTreeSet<(String, Option<String>)>>,
    checksum_lists: Cache<String, iac_core::Result<String>>,
    mappings: Cache<&'static str, Vec<Mapping>>,
    pools: Cache<(), Vec<String>>,
    /// The caller's own, by datastore.
    privileges: Cache<String, Vec<String>>,
    /// The pools, users, roles and the like that the stack declares, by kind and id.
    declared_entries: Mutex<BTreeSet<(&'static str, String)>>,
}

impl Facts {
    pub(super) fn new(client: Client) -> Self {
        Self {
            client,
            nodes: Cache::default(),
            storages: Cache::default(),
            bridges: Cache::default(),
            files: Cache::default(),
            image_sizes: Cache::default(),
            guests: Cache::default(),
            changed: Mutex::default(),
            statuses: Cache::default(),
            configs: Cache::default(),
            declared_files: Mutex::default(),
            declared_bridges: Mutex::default(),
            checksum_lists: Cache::default(),
            mappings: Cache::default(),
            pools: Cache::default(),
            privileges: Cache::default(),
            declared_entries: Mutex::default(),
        }
    }

    pub(crate) async fn nodes(&self) -> Result<Arc<Vec<Node>>> {
        self.nodes.get((), self.client.nodes()).await
    }

    pub(crate) async fn storages(&self, node: &str) -> Result<Arc<Vec<Storage>>> {
        self.storages.get(node.to_owned(), self.client.storages(node)).await
    }

    pub(crate) async fn storage(&self, node: &str, name: &str) -> Result<Option<Storage>> {
        Ok(self.storages(node).await?.iter().find(|storage| storage.name == name).cloned())
    }

    pub(crate) async fn is_shared(&self, node: &str, datastore: &str) -> Result<bool> {
        Ok(self.storage(node, datastore).await?.is_some_and(|storage| storage.shared))
    }

    pub(crate) async fn bridges(&self, node: &str) -> Result<Arc<Vec<Bridge>>> {
        self.bridges.get(node.to_owned(), self.client.bridges(node)).await
    }

    pub(crate) async fn files(
        &self,
        node: &str,
        datastore: &str,
        content: &str,
    ) -> Result<Arc<Vec<Volume>>> {
        let storage = self.client.storage(node, datastore);
        let key = [node, datastore, content].map(str::to_owned);
        self.files.get(key, storage.volumes(Some(content))).await
    }

    /// The bytes that a disk imported from `image` starts with, if the node can tell.
    pub(crate) async fn image_size(&self, node: &str, image: &VolumeId) -> Option<u64> {
        let storage = self.client.storage(node, image.datastore());
        let fetch = async { Ok(storage.volume(image.as_str()).await?.size) };
        self.image_sizes.get((node.to_owned(), image.clone()), fetch).await.ok().map(|size| *size)
    }

    pub(crate) async fn guests(&self) -> Result<Arc<BTreeMap<u32, Guest>>> {
        if !lock(&self.changed).is_empty() {
            self.forget_guests();
        }
        self.listed_guests().await
    }

    /// One guest. Changes to others do not make this fetch the listing again.
    pub(crate) async fn guest(&self, vmid: u32) -> Result<Option<Guest>> {
        if lock(&self.changed).contains(&vmid) {
            self.forget_guests();
        }
        Ok(self.listed_guests().await?.get(&vmid).cloned())
    }

    pub(crate) fn guest_changed(&self, vmid: u32) {
        lock(&self.changed).insert(vmid);
    }

    async fn listed_guests(&self) -> Result<Arc<BTreeMap<u32, Guest>>> {
        let by_id = |guests: Vec<Guest>| guests.into_iter().map(|it| (it.vmid, it)).collect();
        self.guests.get((), async { self.client.guests().await.map(by_id) }).await
    }

    /// The live status of the guests of one kind on `node`.
    pub(crate) async fn statuses(
        &self,
        kind: GuestKind,
        node: &str,
    ) -> Result<Arc<BTreeMap<u32, VmStatus>>> {
        let by_id = |vms: Vec<VmStatus>| vms.into_iter().map(|it| (it.vmid, it)).collect();
        self.statuses
            .get((kind, node.to_owned()), async {
                self.client.statuses(kind, node).await.map(by_id)
            })
            .await
    }

    /// The options of a guest that others are cloned from.
    pub(crate) async fn config(&self, guest: &Guest) -> Result<Arc<Params>> {
        let vm = self.client.guest(guest.kind, &guest.node, guest.vmid);
        self.configs.get(guest.vmid, async { Ok(vm.config().await?.options) }).await
    }

    /// The list at `url`, fetched once for all the files in it.
    pub(crate) async fn checksum_list(
        &self,
        url: &str,
        fetch: impl Future<Output = iac_core::Result<String>>,
    ) -> iac_core::Result<String> {
        (*self.checksum_lists.get(url.to_owned(), async { Ok(fetch.await) }).await?).clone()
    }

    pub(crate) fn declare_file(&self, volume: VolumeId, node: Option<String>) {
        lock(&self.declared_files).entry(volume).or_default().insert(node);
    }

    /// The nodes on which the stack declares `volume`. `None` is one that is not known yet.
    pub(crate) fn declared_nodes(&self, volume: &VolumeId) -> BTreeSet<Option<String>> {
        lock(&self.declared_files).get(volume).cloned().unwrap_or_default()
    }

    /// Lets guests use a bridge or vnet that this plan has yet to make. `None` is on every node.
    pub(crate) fn declare_bridge(&self, name: &str, node: Option<&str>) {
        lock(&self.declared_bridges).insert((name.to_owned(), node.map(str::to_owned)));
    }

    pub(crate) fn declares_bridge(&self, name: &str, node: &str) -> bool {
        let declared = lock(&self.declared_bridges);
        [None, Some(node.to_owned())].into_iter().any(|on| declared.contains(&(name.into(), on)))
    }

    pub(crate) async fn mappings(&self, bus: &'static str) -> Result<Arc<Vec<Mapping>>> {
        self.mappings.get(bus, self.client.mappings(bus)).await
    }

    /// Whether the caller has `privilege` on `datastore`.
    pub(crate) async fn allows(&self, datastore: &str, privilege: &str) -> Result<bool> {
        let path = format!("/storage/{datastore}");
        let held = self.privileges.get(datastore.to_owned(), self.client.privileges(&path)).await?;
        Ok(held.iter().any(|held| held == privilege))
    }

    pub(crate) async fn pools(&self) -> Result<Arc<Vec<String>>> {
        self.pools.get((), self.client.pool_names()).await
    }

    /// Lets others refer to a pool, a user or the like that this plan has yet to make.
    pub(crate) fn declare_entry(&self, kind: &'static str, id: &str) {
        lock(&self.declared_entries).insert((kind, id.to_owned()));
    }

    pub(crate) fn declares_entry(&self, kind: &'static str, id: &str) -> bool {
        lock(&self.declared_entries).contains(&(kind, id.to_owned()))
    }

    pub(crate) fn declares_pool(&self, name: &str) -> bool {
        self.declares_entry("pool", name)
    }

    pub(crate) fn forget_bridges(&self) {
        self.bridges.clear();
    }

    pub(crate) fn forget_files(&self) {
        self.files.clear();
        self.image_sizes.clear();
    }

    pub(crate) fn forget_guests(&self) {
        lock(&self.changed).clear();
        self.guests.clear();
        self.statuses.clear();
        self.configs.clear();
    }
}
