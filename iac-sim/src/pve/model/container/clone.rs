//! Full and linked clones of containers.

use crate::pve::model::State;
use crate::pve::model::clone::CloneOrder;
use crate::pve::model::drive::Drive;
use crate::pve::model::guest::Guest;
use crate::pve::wire::container::{as_stored, is_mount};
use crate::pve::wire::error::{Result, fail};
use crate::pve::wire::schema::family;

impl State {
    /// Locks the source and claims the new id, both before the task starts.
    /// Returns the datastores that get volumes.
    pub fn begin_container_clone(&mut self, order: &CloneOrder) -> Result<Vec<String>> {
        let CloneOrder { node, new_id, .. } = order;
        self.check_clone_destination(order)?;
        let source = self.unlocked_container(node, order.source)?.clone();
        self.check_id_unused(*new_id)?;
        let storages = self.container_clone_storages(order, &source)?;

        let mut clone = Guest::locked(node, "create");
        (clone.is_container, clone.setup) = (true, source.setup);
        for (name, value) in &source.options {
            match family(name) {
                "unused" | "template" | "parent" => {}
                "net" => clone.set(name, self.stored_container_nic(value, false)),
                _ if is_mount(name) => {}
                _ => clone.set(name, value),
            }
        }
        for (name, value) in [("hostname", &order.name), ("description", &order.description)] {
            if let Some(value) = value.as_ref().and_then(|value| as_stored(name, value)) {
                clone.set(name, value);
            }
        }
        self.guests.insert(*new_id, clone);
        self.guests.on_mut(node, order.source)?.set("lock", "disk");
        Ok(storages)
    }

    fn container_clone_storages(&self, order: &CloneOrder, source: &Guest) -> Result<Vec<String>> {
        let full = order.is_full(source);
        if order.storage.is_some() && !full {
            fail!("parameter 'storage' not allowed for linked clones");
        }
        source.nics().try_for_each(|(_, nic)| self.check_may_use_bridge(&order.user, nic))?;
        let mut storages = Vec::new();
        for mount in source.drives() {
            let Drive { slot, file, .. } = &mount;
            if let Some(kind) = mount.host_mount_type() {
                fail!("unable to clone mountpoint '{slot}' (type {kind})");
            }
            let name = self.storage.parse(file)?;
            let storage = order.storage.as_ref().unwrap_or(&name.storage);
            self.access.require_space(&order.user, storage)?;
            if full && source.is_running() {
                fail!("Full clone of a running container is only possible from a snapshot");
            }
            // A file's linked clone would be qcow2, which a container cannot mount.
            if !full && (!name.is_base() || self.storage.datastore(storage)?.is_file_based()) {
                fail!("Linked clone feature for '{file}' is not available");
            }
            if let Some(target) = order.target.as_ref().filter(|_| !self.storage.is_shared(storage))
            {
                fail!("can't clone CT to node '{target}' (CT uses local storage)");
            }
            storages.push(storage.clone());
        }
        Ok(storages)
    }

    /// After an error the caller must [`discard`](Self::discard) the clone.
    pub fn finish_container_clone(&mut self, order: &CloneOrder) -> Result<()> {
        let CloneOrder { node, new_id, .. } = order;
        let source = self.container(node, order.source)?.clone();
        if let Some(storage) = &order.storage {
            self.check_takes_mounts(node, storage)?;
        }
        for mount in source.drives() {
            let copy = self.clone_drive(order, &source, mount)?;
            self.guests.on_mut(node, *new_id)?.set(&copy.slot, copy.print());
        }
        let clone = self.guests.on_mut(node, *new_id)?;
        clone.options.remove("lock");
        clone.pool = order.pool.clone();
        clone.node = order.target.as_ref().unwrap_or(node).clone();
        self.site.copy_guest(order.source, *new_id);
        Ok(())
    }
}
