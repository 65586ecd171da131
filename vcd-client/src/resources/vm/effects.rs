//! What the plan says about each change of an existing VM.

use iac_core::backend::Review;
use iac_core::{Effect, FieldChange, Key, Planned};

use super::shape::is_hot_resize;
use super::{Customization, CustomizationMode, Disk, Vm, VmPlan};
use crate::api::{Bus, Slot};

pub(super) fn describe<R>(planned: &VmPlan, prior: &Vm, review: &mut Review<'_, R>) {
    let keeps_running = prior.power_on && planned.power_on != Planned::Known(false);
    let is_forced = planned.forces_customization(prior);
    for change in review.changes() {
        let path = change.path();
        let is_force =
            path.is(Vm::CUSTOMIZATION) || path.is(Vm::CUSTOMIZATION.field(Customization::FORCE));
        let restart = if keeps_running { Effect::Restart } else { Effect::Live };
        let (effect, note) = match removed_disk(&change, prior) {
            Some(disk) if !disk.added => (Effect::Live, "no longer managed; the disk stays"),
            Some(disk) if disk.slot.bus == Bus::Ide => {
                (Effect::Destructive, "deletes the disk, and needs the VM off")
            }
            Some(_) => (Effect::Destructive, "deletes the disk"),
            None if is_forced && is_force => (restart, "customizes the guest again"),
            None if needs_off(&change, prior) => (restart, "needs the VM off"),
            None if path.is(Vm::POWER_ON) && prior.power_on => (Effect::Live, "shuts the VM down"),
            None if !is_forced && awaits_customization(&change, planned) => {
                (Effect::Live, "reaches the guest only when it is next customized")
            }
            None => continue,
        };
        review.effect(path, effect);
        review.note(path, note);
    }
}

fn slot_of(change: &FieldChange) -> Option<Slot> {
    match change.path().key() {
        Some(Key::Name(slot)) if change.path().is_within(Vm::DISKS) => slot.parse().ok(),
        _ => None,
    }
}

fn removed_disk<'a>(change: &FieldChange, prior: &'a Vm) -> Option<&'a Disk> {
    prior.disk(slot_of(change).filter(|_| change.path().is(Vm::DISKS) && change.is_removal())?)
}

/// A value that is not known yet counts as the worse case.
fn needs_off(change: &FieldChange, prior: &Vm) -> bool {
    let path = change.path();
    let is_cold_resize = |hot_add: Option<bool>| {
        let [before, after] = [change.before(), change.after()].map(|number| number?.as_u64());
        !before
            .zip(after)
            .is_some_and(|(before, after)| is_hot_resize(before, after, hot_add == Some(true)))
    };
    if path.is(Vm::MEMORY) {
        is_cold_resize(prior.memory_hot_add_enabled)
    } else if path.is(Vm::CPUS) {
        is_cold_resize(prior.cpu_hot_add_enabled)
    } else if path.is(Vm::MEMORY_HOT_ADD_ENABLED) || path.is(Vm::CPU_HOT_ADD_ENABLED) {
        !(change.is_removal() && change.before() == Some(&false.into()))
    } else if path.is(Vm::SIZING_POLICY_ID) {
        change.after().is_none()
    } else if path.is(Vm::NICS) {
        change.is_removal() && path.key() == prior.primary_nic.map(Key::from).as_ref()
    } else {
        path.is(Vm::CPU_CORES) || slot_of(change).is_some_and(|slot| slot.bus == Bus::Ide)
    }
}

fn awaits_customization(change: &FieldChange, planned: &VmPlan) -> bool {
    let path = change.path();
    let mode = planned.customization.as_ref().and_then(|block| block.mode.known());
    if path.is(Vm::CUSTOMIZATION.field(Customization::MODE)) {
        return mode == Some(&CustomizationMode::Once) && change.before() == Some(&"off".into());
    }
    let is_address = path.is(Vm::NICS.field(super::Nic::IP)) && mode.is_some();
    is_address
        || path.is(Vm::COMPUTER_NAME)
        || (path.is_within(Vm::CUSTOMIZATION) && !change.is_removal())
}
