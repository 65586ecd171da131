//! Finding a VM by its id, wherever it is now, and telling it from another with the same id.

use iac_core::{Context, Error, Result};

use crate::api::{GuestKind, PendingConfig, PowerState, VmHandle};
use crate::resources::vm::config::{Drive, decode, is_disk_slot, uuid};
use crate::resources::vm::seed;
use crate::{Connection, Vm};

pub(super) struct Found {
    pub handle: VmHandle,
    pub config: PendingConfig,
}

impl Found {
    pub(super) async fn at(handle: VmHandle) -> crate::api::Result<Self> {
        Ok(Self { config: handle.pending().await?, handle })
    }

    pub(super) async fn is_running(&self) -> Result<bool> {
        Ok(self.handle.status().await?.power == PowerState::Running)
    }

    /// The VM as it will be at its next start. What Proxmox cannot tell is taken from `known`.
    pub(super) fn observe(&self, known: &Vm, is_running: bool) -> Vm {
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
            vm_id: Some(self.handle.vmid()),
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

/// The VM with this id, looked for on `likely_node` first. `None` means that there is none.
pub(super) async fn by_id(api: &Connection, vmid: u32, likely_node: &str) -> Result<Option<Found>> {
    let client = api.client();
    let error = match Found::at(client.vm(likely_node, vmid)).await {
        Ok(found) => return Ok(Some(found)),
        Err(error) => error,
    };
    // A VM that has moved, or that is hidden from the caller, fails just as a deleted one does.
    if client.is_vmid_free(vmid).await? {
        return Ok(None);
    }
    match client.guests().await?.into_iter().find(|guest| guest.vmid == vmid) {
        Some(guest) if guest.kind != GuestKind::Vm => Ok(None),
        Some(guest) if guest.node != likely_node => {
            Ok(Some(Found::at(client.vm(&guest.node, vmid)).await?))
        }
        _ => Err(error.into()),
    }
}

pub(super) async fn ours(vm: &Vm, api: &Connection, likely_node: &str) -> Result<Option<Found>> {
    match by_id(api, vmid(vm)?, likely_node).await? {
        Some(found) if found.is(vm)? => Ok(Some(found)),
        _ => Ok(None),
    }
}

/// Finds `vm` and whether it runs, at the cost of one request beside the shared listings.
pub(super) async fn refresh(vm: &Vm, api: &Connection) -> Result<Option<(Found, bool)>> {
    let vmid = vmid(vm)?;
    let guest = api.facts.guest(vmid).await?;
    let node = match &guest {
        Some(guest) => &guest.node,
        None if api.client().is_vmid_free(vmid).await? => return Ok(None),
        None => vm.node.as_ref().context(format_args!("you may not see the guest {vmid}"))?,
    };
    let statuses = api.facts.statuses(node).await?;
    let Some(found) = ours(vm, api, node).await? else { return Ok(None) };
    let is_running = match statuses.get(&vmid).filter(|_| found.handle.node() == node) {
        Some(status) => status.power == PowerState::Running,
        None => found.is_running().await?,
    };
    Ok(Some((found, is_running)))
}

/// Adds what only the cluster's listing tells.
pub(super) async fn complete(vm: &mut Vm, api: &Connection) -> Result<()> {
    if let Some(guest) = api.facts.guest(vmid(vm)?).await? {
        vm.pool = guest.pool;
    }
    Ok(())
}
