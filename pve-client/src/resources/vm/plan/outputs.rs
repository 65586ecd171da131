//! Which of a VM's outputs a plan can foresee, and which it cannot keep.

use iac_core::Key;
use iac_core::Planned::{Known, Unknown, Unset};

use super::VmReview;
use crate::{Disk, Ipv4Config, Nic, Vm, VmPlan};

pub(super) fn foresee(planned: &VmPlan, is_started: bool, review: &mut VmReview<'_>) {
    let first = planned.nics.iter().find(|nic| nic.index == Known(0));
    let declared = match first.map(|nic| nic.ipv4) {
        Some(Known(Ipv4Config::Static(address))) => Some(address.addr()),
        _ => None,
    };
    if let Some(address) = declared {
        review.set(Vm::IPV4, address);
    }
    let Some(prior) = review.prior() else {
        review.set(Vm::PENDING, Vec::new());
        return review.set(Vm::DOOMED_DISKS, Vec::new());
    };

    let changes = review.changes();
    let can_ask = is_started && has_agent(planned, Some(prior));
    let may_differ = prior.started != Some(true)
        || changes.iter().any(|change| {
            let path = change.path();
            path.is(Vm::NICS)
                || path.is(Vm::NICS.field(Nic::BRIDGE))
                || path.is(Vm::NICS.field(Nic::VLAN))
                || path.is(Vm::NICS.field(Nic::MAC))
        });
    let is_static =
        matches!(prior.nic(Some(0)).and_then(|nic| nic.ipv4), Some(Ipv4Config::Static(_)));
    let asks_for_ipv4 =
        review.wants(Vm::IPV4) && can_ask && !is_static && (may_differ || prior.ipv4.is_none());
    let loses_ipv4 = prior.ipv4.is_some() && changes_first_address(review);
    if declared.is_none() && (asks_for_ipv4 || loses_ipv4) {
        review.set_unknown(Vm::IPV4);
    }
    if review.wants(Vm::ADDRESSES) && can_ask && (may_differ || prior.addresses.is_empty()) {
        review.set_unknown(Vm::ADDRESSES);
    }

    // A volume's name depends on its datastore, and on what else is on it.
    let renames_all = changes.iter().any(|it| it.path().is(Vm::NODE) || it.path().is(Vm::TEMPLATE));
    for slot in planned.disks.iter().filter_map(|disk| disk.slot.known()) {
        let at = || Vm::DISKS.at(slot.as_str());
        let moves = changes.iter().any(|change| change.path().is(at().field(Disk::DATASTORE)));
        if moves || (renames_all && review.wants(Vm::DISKS)) {
            review.set_unknown(at().field(Disk::VOLUME_ID));
        }
    }
}

pub(super) fn changes_first_address(review: &VmReview<'_>) -> bool {
    review.changes().iter().map(|change| change.path()).any(|path| {
        path.key() == Some(&Key::Index(0))
            && (path.is(Vm::NICS) || path.is(Vm::NICS.field(Nic::IPV4)))
    })
}

pub(super) fn has_agent(planned: &VmPlan, base: Option<&Vm>) -> bool {
    match planned.agent {
        Known(agent) => agent,
        Unknown => true,
        Unset => base.is_some_and(|base| base.agent == Some(true)),
    }
}
