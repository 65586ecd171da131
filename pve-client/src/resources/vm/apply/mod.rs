//! The calls that read and change a VM.

mod addresses;
mod converge;
mod create;
mod find;
mod recover;
mod seed;

pub(super) use create::create;
use iac_core::backend::{Operation, Reading};
use iac_core::{Context, Error, Result};
pub(super) use recover::recover;

use super::config::Transition;
use crate::resources::guest::{Action, Machine};
use crate::{Connection, Vm};

pub(super) async fn read(vm: &Vm, api: &Connection, reading: &Reading) -> Result<Option<Vm>> {
    let Some((found, is_running)) = find::refresh(vm, api).await? else { return Ok(None) };
    let mut observed = found.observe(vm, is_running);
    find::complete(&mut observed, api).await?;
    seed::notice_loss(&mut observed, api).await?;
    if let Some(group) = &vm.spread {
        api.placements.locate(group, reading.address().as_ref(), observed.node_name());
    }
    if reading.wants(Vm::ADDRESSES) || (reading.wants(Vm::IPV4) && !observed.has_static_ipv4()) {
        addresses::ask_once(&mut observed, &found.handle).await?;
    }
    Ok(Some(observed))
}

pub(super) async fn update(prior: &Vm, vm: &Vm, api: &Connection, op: &Operation) -> Result<Vm> {
    let found = find::ours(prior, api, prior.node_name()).await?;
    let found = found.context("the VM has been deleted since the plan was made")?;
    let is_running = found.is_running().await?;
    refuse_if_drives_changed(prior, vm, &found.observe(prior, is_running))?;
    if vm.has_custom_data() && vm.cloud_init_iso.is_none() {
        // Before anything is changed, in case a secret is missing.
        super::seed::build(vm)?;
    }
    let mut machine = Machine::new(api, op, vm.shutdown_timeout, found, is_running);
    machine.converge(&Transition { before: Some(prior), after: vm, resets: true }).await
}

/// Going on could detach or destroy a disk that the plan knew nothing of.
fn refuse_if_drives_changed(prior: &Vm, desired: &Vm, now: &Vm) -> Result<()> {
    let (before, after, present) = (prior.devices(), desired.devices(), now.devices());
    let volume = |vm: &Vm, slot| vm.disk(slot).map(|disk| disk.volume_id.clone());
    let taken = after.iter().find(|slot| !before.contains(slot) && present.contains(slot));
    let swapped = before.iter().find(|slot| {
        !after.contains(slot) && present.contains(slot) && volume(prior, slot) != volume(now, slot)
    });
    let doomed = now.doomed_disks.iter().find(|slot| !prior.doomed_disks.contains(slot));
    taken.or(swapped).or(doomed).map_or(Ok(()), |slot| {
        Err(Error::new(format!("{slot} has been changed since the plan was made"))
            .with_detail("Nothing was done to the VM. Plan again."))
    })
}

pub(super) async fn delete(vm: &Vm, api: &Connection, op: &Operation) -> Result<()> {
    let Some(found) = find::ours(vm, api, vm.node_name()).await? else {
        return seed::delete(&seed::all_of(vm), None, api, op).await;
    };
    // Proxmox would refuse only after the guest had been shut down.
    if found.config.current.flag("protection") == Some(true) {
        return Err(Error::new("the VM is protected, so Proxmox will not destroy it")
            .with_detail("Switch Protection off under the VM's Options."));
    }
    let is_running = found.is_running().await?;
    let isos = seed::all_of(&found.observe(vm, is_running));
    let mut machine = Machine::new(api, op, vm.shutdown_timeout, found, is_running);
    machine.shut_down().await?;
    // First, since nothing remembers them once the VM is gone.
    seed::delete(&isos, None, api, op).await?;
    machine.run(Action::Destroy).await
}
