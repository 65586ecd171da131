//! What each change does to a VM that exists.

use iac_core::Planned::Known;
use iac_core::{Effect, Error, FieldChange, FieldPath, Key, MiB};
use serde_json::Value as Json;

use super::VmReview;
use crate::resources::vm::config::{Bus, options};
use crate::{Cdrom, Disk, EfiDisk, Hotplug, Nic, Tpm, Vm, VmPlan};

const AT_NEXT_START: &str = "the guest sees this at its next start";

pub(super) fn explain(planned: &VmPlan, prior: &Vm, is_started: bool, review: &mut VmReview<'_>) {
    let keeps_running = is_started && prior.started == Some(true);
    let may_restart = planned.allow_restart != Known(false);
    let (mut restart_is_shown, mut restart_is_needed) = (false, false);
    for change in review.changes().iter().filter(|change| change.effect() != Effect::Replace) {
        let path = change.path();
        let restarts =
            keeps_running && needs_restart(change, prior) && !is_taken_back(change, prior);
        let destroys = removes_data(change) && planned.destroy_removed_disks == Known(true);
        let effect = match () {
            () if path.is(Vm::TEMPLATE) && prior.template == Some(true) => Effect::Replace,
            () if destroys => Effect::Destructive,
            () if restarts && may_restart => Effect::Restart,
            () => Effect::Live,
        };
        review.effect(path.clone(), effect);
        restart_is_needed |= restarts;
        restart_is_shown |= effect == Effect::Restart;

        let waits = (restarts && !may_restart).then_some("waits for a reboot");
        let notes = [note(change, prior, destroys, keeps_running), waits];
        let notes: Vec<&str> = notes.into_iter().flatten().collect();
        if !notes.is_empty() {
            review.note(path.clone(), notes.join("; "));
        }
        let moves_tpm = path.is(Vm::TPM.field(Tpm::DATASTORE));
        if waits.is_some() && (moves_tpm || moves_cloud_init_drive(change)) {
            let what = if moves_tpm { "the TPM's state" } else { "the cloud-init drive" };
            let error = Error::new(format!("{what} can move only while the VM is off"))
                .with_detail("Allow a restart, or set `started` to false.");
            review.error(path.clone(), error);
        }
    }
    // A change that also destroys data cannot show its restart itself.
    if restart_is_needed && may_restart && !restart_is_shown {
        review.set_unknown(Vm::PENDING);
        review.effect(Vm::PENDING, Effect::Restart);
    } else if restart_is_needed && review.wants(Vm::PENDING) {
        review.set_unknown(Vm::PENDING);
    }
}

fn removes_data(change: &FieldChange) -> bool {
    let path = change.path();
    change.is_removal() && (path.is(Vm::DISKS) || path.is(Vm::EFI_DISK) || path.is(Vm::TPM))
}

fn is_taken_back(change: &FieldChange, prior: &Vm) -> bool {
    let is_pending = |key: &Key| matches!(key, Key::Name(slot) if prior.pending.contains(slot));
    change.is_addition()
        && change.path().is(Vm::DISKS)
        && change.path().key().is_some_and(is_pending)
}

pub(super) fn moves_cloud_init_drive(change: &FieldChange) -> bool {
    let path = change.path();
    let is_move = !change.is_addition() && !change.is_removal();
    is_move && (path.is(Vm::CLOUD_INIT_SLOT) || path.is(Vm::CLOUD_INIT_DATASTORE))
}

fn is_any(path: &FieldPath, fields: impl IntoIterator<Item = FieldPath>) -> bool {
    fields.into_iter().any(|field| path.is(field))
}

/// Whether Proxmox would leave the change pending on a running VM.
fn needs_restart(change: &FieldChange, prior: &Vm) -> bool {
    let path = change.path();
    let lacks = |feature| !prior.hotplug.iter().flatten().any(|present| *present == feature);
    let is_off = |value: Option<&Json>| value.is_none_or(|value| value == false);
    let nic = Vm::NICS;
    let replugs_nic = [
        nic.clone().into(),
        nic.clone().field(Nic::MODEL).into(),
        nic.clone().field(Nic::MAC).into(),
        nic.field(Nic::MTU).into(),
    ];
    let devices = [
        Vm::SERIAL_PORTS.into(),
        Vm::NUMA_NODES.into(),
        Vm::PCI_DEVICES.into(),
        Vm::USB_DEVICES.into(),
    ];
    match path.key() {
        Some(Key::Name(slot)) if path.is(Vm::DISKS) || path.is(Vm::CDROMS) => {
            lacks(Hotplug::Disk) || !Bus::of(slot).is_some_and(Bus::is_hot_pluggable)
        }
        _ if is_any(path, replugs_nic) => lacks(Hotplug::Network),
        Some(Key::Name(name)) if path.is_within(Vm::OPTIONS) => match name.as_str() {
            "tablet" => lacks(Hotplug::Usb),
            "vcpus" => lacks(Hotplug::Cpu),
            name => !options::is_live(name),
        },
        _ if path.is(Vm::EFI_DISK) || path.is_within(Vm::TPM) => true,
        // Proxmox hot-plugs USB devices for some guests. Apply restarts only if it has not.
        _ if is_any(path, devices) => true,
        // One medium takes the place of another in the same drive.
        _ if path.is(Vm::CLOUD_INIT_DATASTORE) && !moves_cloud_init_drive(change) => {
            prior.cloud_init_slot.is_none()
        }
        _ if path.is(Vm::MEMORY) => lacks(Hotplug::Memory),
        _ if path.is(Vm::BALLOON) => {
            let stays_on = change.is_removal() || change.after().is_some_and(|size| size != 0);
            prior.balloon == Some(MiB(0)) || !stays_on
        }
        _ if path.is(Vm::HOTPLUG) => {
            let features = change.after().and_then(Json::as_array).into_iter().flatten();
            let is_built_in = |feature: &str| matches!(feature, "memory" | "cpu");
            let before = prior.hotplug.iter().flatten().map(|feature| feature.as_str());
            features.filter_map(Json::as_str).chain(before).any(is_built_in)
        }
        // Off is what an unwritten flag means, so nothing is sent.
        _ if change.is_removal() && change.before().is_some() && is_off(change.before()) => false,
        _ => change.effect() == Effect::Restart,
    }
}

fn note(
    change: &FieldChange,
    prior: &Vm,
    destroys: bool,
    keeps_running: bool,
) -> Option<&'static str> {
    let path = change.path();
    let addresses = [
        Vm::NICS.field(Nic::IPV4).into(),
        Vm::NICS.field(Nic::GATEWAY).into(),
        Vm::NICS.field(Nic::IPV6).into(),
        Vm::NICS.field(Nic::GATEWAY6).into(),
    ];
    let datastores = [
        Vm::DISKS.field(Disk::DATASTORE).into(),
        Vm::EFI_DISK.field(EfiDisk::DATASTORE).into(),
        Vm::TPM.field(Tpm::DATASTORE).into(),
    ];
    Some(match () {
        () if is_taken_back(change, prior) => "takes back its removal, which is still pending",
        () if destroys => "its data is destroyed",
        () if removes_data(change) => "detached: its data stays, as an unused disk",
        () if is_any(path, datastores) => "moves the disk",
        () if path.is(Vm::NODE) && keeps_running => "migrates the VM while it runs",
        () if path.is(Vm::NODE) => "migrates the VM",
        () if path.is(Vm::TEMPLATE) && change.after().is_some_and(|it| it == true) => {
            "cannot be undone"
        }
        () if path.is(Vm::STARTED) && prior.started == Some(true) => "shuts the guest down",
        () if path.is(Vm::CDROMS.field(Cdrom::ISO)) && change.is_removal() => "ejects it",
        () if keeps_running && (path.is_within(Vm::CLOUD_INIT) || is_any(path, addresses)) => {
            AT_NEXT_START
        }
        () if keeps_running && path.is(Vm::NAME) && prior.cloud_init_slot.is_some() => {
            AT_NEXT_START
        }
        () => return None,
    })
}
