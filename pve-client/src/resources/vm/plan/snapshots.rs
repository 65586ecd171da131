//! The changes that Proxmox refuses while a VM has snapshots, and those that spoil them.

use iac_core::{Error, Result};

use super::{VmReview, defaults};
use crate::{Connection, Disk, EfiDisk, Tpm, Vm, VmPlan};

pub(super) async fn refuse_what_they_block(
    planned: &VmPlan,
    prior: &Vm,
    review: &mut VmReview<'_>,
    api: &Connection,
) -> Result<()> {
    let is_live = prior.started == Some(true) && defaults::is_started(planned, review);
    for change in review.changes() {
        let path = change.path();
        let is_blocked = path.is(Vm::DISKS.field(Disk::DATASTORE))
            || path.is(Vm::EFI_DISK.field(EfiDisk::DATASTORE))
            || path.is(Vm::TPM.field(Tpm::DATASTORE))
            || (path.is(Vm::TEMPLATE) && change.after().is_some_and(|template| template == true))
            || (path.is(Vm::NODE) && is_live && has_local_disks(prior, api).await?);
        if is_blocked && let Some(name) = current_snapshot(prior, api).await? {
            let error = Error::new("Proxmox cannot do this to a VM that has snapshots")
                .with_detail(format!("Delete {name:?} and any others first."));
            review.error(path.clone(), error);
        }
        let deletes_iso = path.is(Vm::CLOUD_INIT_ISO) && prior.cloud_init_iso.is_some();
        if deletes_iso && let Some(name) = current_snapshot(prior, api).await? {
            let warning = format!(
                "snapshots such as {name:?} may name the ISO that is deleted: after a rollback the \
                 VM starts only with the next apply, and without its saved memory"
            );
            review.warn(path.clone(), warning);
        }
    }
    Ok(())
}

async fn has_local_disks(vm: &Vm, api: &Connection) -> Result<bool> {
    for datastore in vm.disks.iter().filter_map(|disk| disk.datastore.as_ref()) {
        if !api.facts.is_shared(vm.node_name(), datastore).await? {
            return Ok(true);
        }
    }
    Ok(false)
}

async fn current_snapshot(vm: &Vm, api: &Connection) -> Result<Option<String>> {
    let Some(guest) = api.facts.guest(vm.vm_id.unwrap_or_default()).await? else { return Ok(None) };
    Ok(api.facts.config(&guest).await?.get("parent").map(str::to_owned))
}
