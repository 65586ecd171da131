//! Network edits that wait for a reload or a commit, and what a run knows about the network.

use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::sync::{Arc, Mutex, MutexGuard};

use iac_core::Address;

use super::cache::Cache;
use super::{Connection, lock};
use crate::api::Result;
use crate::api::network::{NodeNetwork, SdnCollection, SdnObject};

#[derive(Default)]
pub(crate) struct Staging {
    /// Held from before an edit until it has its mark, in which time it looks like a stranger's.
    pub(crate) turn: tokio::sync::Mutex<()>,
    ledger: Mutex<Ledger>,
    declared: Mutex<Declared>,
    networks: Cache<String, NodeNetwork>,
    objects: Cache<SdnCollection, Vec<SdnObject>>,
    pending: Cache<SdnCollection, Vec<String>>,
    pending_fabrics: Cache<(), bool>,
}

/// What this stack has staged since the last commit.
#[derive(Default)]
pub(crate) struct Ledger {
    /// Digests of staged states that are ours, by the resource that vouches for them.
    pub marks: HashMap<Address, BTreeSet<String>>,
    /// The nodes to reload.
    pub nodes: BTreeSet<String>,
    /// Whether to commit the SDN.
    pub has_sdn: bool,
    /// The zones that have to be in effect afterwards.
    pub zones: BTreeSet<String>,
}

/// What the stack declares, for the checks of what builds on it.
#[derive(Default)]
pub(crate) struct Declared {
    /// Each interface's node and name.
    pub interfaces: BTreeSet<(String, String)>,
    pub zones: BTreeMap<String, DeclaredZone>,
    /// Whether each vnet is VLAN aware.
    pub vnets: BTreeMap<String, bool>,
    /// The objects in state, as messages name them.
    pub managed: BTreeSet<String>,
}

#[derive(Clone)]
pub(crate) struct DeclaredZone {
    pub kind: String,
    /// Empty for all of them.
    pub nodes: Vec<String>,
}

impl Staging {
    pub(crate) fn ledger(&self) -> MutexGuard<'_, Ledger> {
        lock(&self.ledger)
    }

    pub(crate) fn declared(&self) -> MutexGuard<'_, Declared> {
        lock(&self.declared)
    }

    /// Adds to the marks that `owner` vouches for, and gives them all.
    pub(crate) fn vouch(
        &self,
        owner: &Address,
        marks: impl IntoIterator<Item = String>,
    ) -> Vec<String> {
        let mut ledger = self.ledger();
        let own = ledger.marks.entry(owner.clone()).or_default();
        own.extend(marks);
        own.iter().cloned().collect()
    }

    pub(crate) fn is_ours(&self, mark: &str) -> bool {
        self.ledger().marks.values().any(|marks| marks.contains(mark))
    }

    pub(crate) fn forget_readings(&self) {
        self.networks.clear();
        self.objects.clear();
        self.pending.clear();
        self.pending_fabrics.clear();
    }
}

impl Connection {
    pub(crate) async fn node_network(&self, node: &str) -> Result<Arc<NodeNetwork>> {
        self.staging.networks.get(node.to_owned(), self.client.network(node).read()).await
    }

    pub(crate) async fn sdn_objects(&self, of: &SdnCollection) -> Result<Arc<Vec<SdnObject>>> {
        self.staging.objects.get(of.clone(), self.client.sdn_objects(of)).await
    }

    pub(crate) async fn sdn_pending(&self, of: &SdnCollection) -> Result<Arc<Vec<String>>> {
        self.staging.pending.get(of.clone(), self.client.sdn_pending(of)).await
    }

    pub(crate) async fn has_pending_fabrics(&self) -> Result<bool> {
        Ok(*self.staging.pending_fabrics.get((), self.client.has_pending_fabrics()).await?)
    }
}
