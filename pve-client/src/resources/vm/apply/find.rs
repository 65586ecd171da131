//! Finding a VM by its id, wherever it is now, and telling it from another with the same id.

use iac_core::{Context, Error, Result};

use crate::api::GuestKind;
use crate::resources::guest::{Found, by_id, locate};
use crate::resources::vm::config::{Drive, decode, is_disk_slot, uuid};
use crate::resources::vm::seed;
use crate::{Connection, Vm};

impl Found {
    /// The VM as it will be at its next start. What Proxmox cannot tell is taken from `known`.
    pub(super) fn observe(&self, known: &Vm, is_running: bool) -> Vm {
        let known = &Vm { vm_id: Some(self.handle.vmid()), ..known.clone() };
        let mut vm = decode(&self.config.next, known);
        // A pending option repeats the size that its disk had at the time.
        if !self.config.pending.is_empty() {
            let in_effect = decode(&self.config.current, known);
            for disk in &mut vm.disks {
                let twin = in_effect.disk(&disk.slot).filter(|it| it.volume_id == disk.volume_id);
                disk.size = twin.map_or(disk.size, |twin| twin.size);
            }
        }
        let doomed =
            self.config.forced_deletions.iter().filter(|key| {
                is_disk_slot(key) && Drive::read(&self.config.current, key).is_disk()
            });
        if !known.uuid.is_empty() && known.cloud_init_iso != vm.cloud_init_iso {
            let left =
                known.cloud_init_iso.iter().map(|iso| format!("{}/{iso}", known.node_name()));
            vm.cloud_init_leftovers.extend(left);
            vm.cloud_init_outdated = true;
        }
        vm.cloud_init_outdated |=
            vm.cloud_init_iso.as_ref().is_some_and(|iso| !seed::is_current(iso, &vm));
        Vm {
            node: Some(self.handle.node().to_owned()),
            started: Some(is_running),
            pending: self.config.pending.clone(),
            doomed_disks: doomed.cloned().collect(),
            ..vm
        }
    }

    /// Whether this is `vm`, and not a later one that was given its id.
    fn is(&self, vm: &Vm) -> Result<bool> {
        match (uuid(&self.config.current), self.config.lock.as_deref()) {
            (Some(uuid), _) if !vm.uuid.is_empty() => Ok(uuid == vm.uuid),
            (None, Some(lock @ ("create" | "clone"))) => Err(Error::new(format!(
                "VM {} is being created or restored (it has the lock `{lock}`)",
                self.handle.vmid()
            ))
            .with_detail("Until that ends, there is no telling whether it is this stack's.")),
            _ => Ok(vm.uuid.is_empty() || self.config.current.get("name") == Some(&vm.name)),
        }
    }
}

fn vmid(vm: &Vm) -> Result<u32> {
    vm.vm_id.context("state has no id for the VM")
}

pub(super) async fn ours(vm: &Vm, api: &Connection, likely_node: &str) -> Result<Option<Found>> {
    match by_id(api, GuestKind::Vm, vmid(vm)?, likely_node).await? {
        Some(found) if found.is(vm)? => Ok(Some(found)),
        _ => Ok(None),
    }
}

/// Finds `vm` and whether it runs.
pub(super) async fn refresh(vm: &Vm, api: &Connection) -> Result<Option<(Found, bool)>> {
    match locate(api, GuestKind::Vm, vmid(vm)?, vm.node.as_deref()).await? {
        Some((found, is_running)) if found.is(vm)? => Ok(Some((found, is_running))),
        _ => Ok(None),
    }
}

/// Adds what only the cluster's listing tells.
pub(super) async fn complete(vm: &mut Vm, api: &Connection) -> Result<()> {
    if let Some(guest) = api.facts.guest(vmid(vm)?).await? {
        vm.pool = guest.pool;
    }
    Ok(())
}
