//! Full and linked clones.

use super::State;
use super::drive::Drive;
use super::guest::Guest;
use super::stamps::new_uuid;
use super::storage::{Allocation, DiskKind};
use crate::pve::wire::error::{Result, fail};
use crate::pve::wire::options::{self, is_drive};
use crate::pve::wire::schema::family;

#[derive(Clone, Debug)]
pub struct CloneOrder {
    pub user: String,
    pub node: String,
    pub source: u32,
    pub new_id: u32,
    pub full: Option<bool>,
    /// Another node than the source's.
    pub target: Option<String>,
    pub storage: Option<String>,
    pub format: Option<String>,
    pub name: Option<String>,
    pub description: Option<String>,
    pub pool: Option<String>,
}

impl CloneOrder {
    pub(super) fn is_full(&self, source: &Guest) -> bool {
        self.full.unwrap_or(!source.is_template())
    }

    fn copies(&self, source: &Guest, drive: &Drive) -> bool {
        self.is_full(source) || drive.is_cloud_init() || drive.slot == "tpmstate0"
    }
}

impl State {
    /// Made at the request and again in the worker. Returns the datastores that get volumes.
    pub fn check_clone(&self, order: &CloneOrder) -> Result<Vec<String>> {
        let CloneOrder { user, node, new_id, .. } = order;
        self.check_clone_destination(order)?;
        let source = self.guests.on(node, order.source)?;
        source.check_unlocked()?;
        order.storage.iter().try_for_each(|storage| self.storage.check_takes_disks(storage))?;
        for (name, value) in [("storage", &order.storage), ("format", &order.format)] {
            if value.is_some() && !order.is_full(source) {
                fail!("parameter '{name}' not allowed for linked clones");
            }
        }
        source.nics().try_for_each(|(_, nic)| self.check_may_use_bridge(user, nic))?;
        for (name, value) in source.options.iter().filter(|(name, _)| family(name) != "serial") {
            self.check_may_pass_through(user, name, value)?;
        }

        let drives = source.drives();
        let is_local =
            |drive: &Drive| drive.storage().is_some_and(|it| !self.storage.is_shared(it));
        if let Some(target) = order.target.as_ref().filter(|_| drives.iter().any(is_local)) {
            fail!("can't clone VM to node '{target}' (VM uses local storage)");
        }
        if self.guests.find(*new_id).is_some() {
            fail!("unable to create VM {new_id}: config file already exists");
        }
        if order.is_full(source) && source.is_running() && source.has("tpmstate0") {
            fail!("cannot clone TPM state while VM is running");
        }
        let mut storages = Vec::new();
        for drive in drives.iter().filter(|drive| !drive.is_plain_cdrom()) {
            let name = self.storage.parse(&drive.file)?;
            if !order.copies(source, drive) && !name.is_base() {
                fail!(
                    "Linked clone feature is not supported for '{}' ({})",
                    drive.file,
                    drive.slot
                );
            }
            let storage = order.storage.clone().unwrap_or(name.storage);
            self.access.require_space(user, &storage)?;
            storages.push(storage);
        }
        Ok(storages)
    }

    pub(super) fn check_clone_destination(&self, order: &CloneOrder) -> Result<()> {
        if let Some(pool) = order.pool.as_ref().filter(|pool| !self.pools.contains_key(*pool)) {
            fail!("pool '{pool}' does not exist");
        }
        if let Some(target) = &order.target {
            self.node(target)?;
        }
        let Some(storage) = &order.storage else { return Ok(()) };
        self.storage.datastore_on(&order.node, storage)?;
        match &order.target {
            Some(target) if !self.storage.datastore_on(target, storage)?.shared => {
                fail!("can't clone to non-shared storage '{storage}'")
            }
            _ => Ok(()),
        }
    }

    /// Claims the new id. Returns the datastores that get volumes.
    pub fn begin_clone(&mut self, order: &CloneOrder) -> Result<Vec<String>> {
        let storages = self.check_clone(order)?;
        let mut placeholder = Guest::locked(&order.node, "clone");
        placeholder.set("description", " qmclone temporary file");
        self.guests.insert(order.new_id, placeholder);
        Ok(storages)
    }

    /// After an error the caller must [`discard`](Self::discard) the clone.
    pub fn finish_clone(&mut self, order: &CloneOrder) -> Result<()> {
        let CloneOrder { node, new_id, .. } = order;
        let source = self.guests.on(node, order.source)?.clone();
        self.guests.on_mut(node, *new_id)?.options.clear();
        for (name, value) in &source.options {
            let value = match family(name) {
                "unused" | "template" | "lock" | "parent" => continue,
                "net" => self.stored_nic(value, false),
                "vmgenid" if value != "0" => new_uuid(),
                _ if is_drive(name) => {
                    self.clone_drive(order, &source, Drive::parse(name, value))?.print()
                }
                _ => value.clone(),
            };
            self.guests.on_mut(node, *new_id)?.set(name, value);
        }

        let clone = self.guests.on_mut(node, *new_id)?;
        let mut smbios = options::properties("smbios1", source.get("smbios1").unwrap_or_default());
        smbios.set("uuid", new_uuid());
        clone.set("smbios1", smbios.print("", &[]));
        let source_name = source.get("name").map_or(order.source.to_string(), Into::into);
        clone.set("name", order.name.clone().unwrap_or(format!("Copy-of-VM-{source_name}")));
        if let Some(text) =
            order.description.as_ref().and_then(|it| options::as_stored("description", it))
        {
            clone.set("description", text);
        }
        clone.pool = order.pool.clone();
        clone.node = order.target.as_ref().unwrap_or(node).clone();
        self.site.copy_guest(order.source, *new_id);
        Ok(())
    }

    pub(super) fn clone_drive(
        &mut self,
        order: &CloneOrder,
        source: &Guest,
        drive: Drive,
    ) -> Result<Drive> {
        let CloneOrder { node, new_id, storage, format, .. } = order;
        if drive.is_plain_cdrom() {
            return Ok(drive);
        }
        if order.copies(source, &drive) {
            return self.copy_disk(
                (node, node),
                *new_id,
                &drive,
                storage.as_deref(),
                format.as_deref(),
            );
        }
        let storage = drive.storage().unwrap_or_default();
        let size = self.storage.get(node, &drive.file)?.size;
        let disk = Allocation {
            storage,
            owner: *new_id,
            format: self.copy_format(&drive, storage, "qcow2", size),
            size,
            kind: DiskKind::LinkedTo(&drive.file),
        };
        Ok(Drive { file: self.storage.allocate(node, &disk)?, ..drive })
    }
}
