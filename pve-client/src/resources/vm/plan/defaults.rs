//! The values that follow from others, or from the VM as it is.

use iac_core::Planned::{Known, Unknown, Unset};

use super::{VmReview, custom_data, is_new_clone};
use crate::resources::vm::config::CLOUD_INIT_SLOTS;
use crate::{Vm, VmPlan};

/// Returns whether the VM may be running afterwards.
pub(super) fn fill_in(planned: &VmPlan, review: &mut VmReview<'_>) -> bool {
    let prior = review.prior();
    // No reset may replace a VM, and nothing else turns a template back.
    if planned.template.is_unset() && prior.is_some_and(|prior| prior.template == Some(true)) {
        review.set(Vm::TEMPLATE, true);
    }
    match (planned.started, planned.template) {
        (Unset, Unknown) => review.set_unknown(Vm::STARTED),
        (Unset, _) => review.set(Vm::STARTED, !is_template(planned, prior)),
        _ => {}
    }
    place_cloud_init_drive(planned, review);
    is_started(planned, review)
}

pub(super) fn is_template(planned: &VmPlan, prior: Option<&Vm>) -> bool {
    planned.template.known().copied().or(prior.and_then(|prior| prior.template)).unwrap_or(false)
}

/// Read from the changes, which heed `ignore_changes`.
pub(super) fn is_started(planned: &VmPlan, review: &VmReview<'_>) -> bool {
    let Some(prior) = review.prior() else {
        return planned.started != Known(false) && !is_template(planned, None);
    };
    match review.changes().iter().find(|change| change.path().is(Vm::STARTED)) {
        Some(change) => change.after().is_none_or(|started| started == true),
        None => prior.started == Some(true),
    }
}

/// A drive that exists stays where it is, also once nothing needs it: removing it takes a restart.
fn place_cloud_init_drive(planned: &VmPlan, review: &mut VmReview<'_>) {
    let prior = review.prior();
    let has_iso = custom_data::is_declared(planned);
    let keeps_iso = prior.is_some_and(|vm| custom_data::keeps_foreign_iso(vm, review));
    let is_needed = planned.uses_cloud_init()
        || !planned.cloud_init_datastore.is_unset()
        || !planned.cloud_init_slot.is_unset();
    let (slot, datastore) = match prior.map(|vm| (&vm.cloud_init_slot, &vm.cloud_init_datastore)) {
        Some((Some(slot), Some(datastore))) => (Known(slot.clone()), Known(datastore.clone())),
        Some((Some(slot), None)) if !is_needed || keeps_iso => {
            return review
                .set(Vm::CLOUD_INIT_SLOT, planned.cloud_init_slot.known().unwrap_or(slot).clone());
        }
        _ if !is_needed => return,
        _ if is_new_clone(planned, review) => (Unknown, Unknown),
        _ => {
            let declared = planned.disks.iter().map(|disk| disk.datastore.clone());
            let present =
                prior.iter().flat_map(|vm| &vm.disks).filter_map(|it| it.datastore.clone());
            let datastore = declared.chain(present.map(Known)).find(|name| !name.is_unset());
            let slot = prior.and_then(|vm| vm.cloud_init_slot.clone());
            (
                slot.or_else(|| free_slot(planned, prior)).map_or(Unset, Known),
                datastore.unwrap_or(Unset),
            )
        }
    };
    let places = [
        (Vm::CLOUD_INIT_SLOT, &planned.cloud_init_slot, slot),
        (Vm::CLOUD_INIT_DATASTORE, &planned.cloud_init_datastore, datastore),
    ];
    // An ISO needs only the slot.
    for (field, declared, default) in places.into_iter().take(if has_iso { 1 } else { 2 }) {
        match default {
            _ if !declared.is_unset() => {}
            Known(value) => review.set(field, value),
            Unknown => review.set_unknown(field),
            Unset => review.error(field, "cloud-init needs a place for its drive: set this field"),
        }
    }
}

fn free_slot(planned: &VmPlan, prior: Option<&Vm>) -> Option<String> {
    let disks = planned.disks.iter().map(|disk| &disk.slot);
    let declared = disks.chain(planned.cdroms.iter().map(|cdrom| &cdrom.slot));
    let mut taken = prior.map(Vm::devices).unwrap_or_default();
    taken.extend(declared.filter_map(|slot| slot.known().cloned()));
    CLOUD_INIT_SLOTS.into_iter().map(str::to_owned).find(|slot| !taken.contains(slot))
}
