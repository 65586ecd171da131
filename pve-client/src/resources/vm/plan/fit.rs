//! Whether a declaration fits what it starts from: the VM as it is, the source of a clone, or
//! nothing.

use iac_core::Planned::{Known, Unknown, Unset};
use iac_core::text::choices;
use iac_core::{Error, FieldPath, Key};

use super::VmReview;
use crate::resources::vm::config::Bus;
use crate::{Disk, DiskPlan, Ipv4Config, Vm, VmPlan};

pub(super) fn validate(
    planned: &VmPlan,
    base: Option<&Vm>,
    is_started: bool,
    review: &mut VmReview<'_>,
) {
    for disk in &planned.disks {
        validate_disk(disk, base, review);
    }
    if let Some(base) = base {
        refuse_other_sort_in_slot(planned, base, review);
        if let (Known(memory), Unset, Some(balloon)) =
            (planned.memory, planned.balloon, base.balloon)
            && memory < balloon
        {
            let error = Error::new(format!("{memory} is less than the VM's balloon of {balloon}"));
            review.error(Vm::MEMORY, error.with_detail("Set `balloon` as well."));
        }
    }
    validate_boot_order(planned, base, review);
    super::startable::validate(planned, base, is_started, review);
    require_source_of_ipv4(planned, base, is_started, review);
}

fn validate_disk(disk: &DiskPlan, base: Option<&Vm>, review: &mut VmReview<'_>) {
    let Known(slot) = &disk.slot else { return };
    let at = || Vm::DISKS.at(slot.as_str());
    let Some(existing) = base.and_then(|base| base.disk(slot)) else {
        if disk.datastore.is_unset() {
            review.error(at(), "a new disk needs a `datastore`");
        }
        if disk.size.is_unset() && disk.import_from.is_unset() {
            review.error(at(), "a new disk needs a `size`, or an image to `import_from`");
        }
        return;
    };
    if let (Known(size), Some(present)) = (disk.size, existing.size)
        && size < present
    {
        let error = Error::new(format!("the disk has {present}, and cannot shrink to {size}"))
            .with_detail(format!(
                "Write a size of at least {present}, or declare a new disk in another slot."
            ));
        review.error(at().field(Disk::SIZE), error);
    }
    if review.prior().is_none() && !disk.import_from.is_unset() {
        let error = Error::new(format!("the clone inherits a disk in {slot}"))
            .with_detail("Import into another slot, or leave `clone_of` out.");
        review.error(at().field(Disk::IMPORT_FROM), error);
    }
}

/// Writing over a slot would detach what is in it.
fn refuse_other_sort_in_slot(planned: &VmPlan, base: &Vm, review: &mut VmReview<'_>) {
    const DISK: &str = "a disk";
    const CDROM: &str = "a CD drive";
    const CLOUD_INIT: &str = "the cloud-init drive";

    let mut declared: Vec<(&String, &str, FieldPath)> = Vec::new();
    for slot in planned.disks.iter().filter_map(|disk| disk.slot.known()) {
        declared.push((slot, DISK, Vm::DISKS.at(slot.as_str()).into()));
    }
    for slot in planned.cdroms.iter().filter_map(|cdrom| cdrom.slot.known()) {
        declared.push((slot, CDROM, Vm::CDROMS.at(slot.as_str()).into()));
    }
    let cloud_init = planned.cloud_init_slot.known();
    declared.extend(cloud_init.map(|slot| (slot, CLOUD_INIT, Vm::CLOUD_INIT_SLOT.into())));
    for (slot, sort, field) in declared {
        let present = match slot {
            _ if base.disk(slot).is_some() => DISK,
            _ if base.cdrom(slot).is_some() => CDROM,
            _ if base.cloud_init_slot.as_ref() == Some(slot) => CLOUD_INIT,
            _ => sort,
        };
        if present != sort {
            let error = Error::new(format!("{slot} holds {present}, so it cannot take {sort}"))
                .with_detail("Use another slot, or free this one in an apply of its own.");
            review.error(field, error);
        }
    }
}

fn validate_boot_order(planned: &VmPlan, base: Option<&Vm>, review: &mut VmReview<'_>) {
    let Known(order) = &planned.boot_order else { return };
    if order.is_empty() {
        return review.error(Vm::BOOT_ORDER, "name at least one device, or leave the order out");
    }
    let mut devices = base.map(Vm::devices).unwrap_or_default();
    for change in review.changes().iter().filter(|change| change.is_removal()) {
        let path = change.path();
        let removed = match path.key() {
            Some(Key::Index(index)) if path.is(Vm::NICS) => format!("net{index}"),
            Some(Key::Name(slot)) if path.is(Vm::DISKS) || path.is(Vm::CDROMS) => slot.clone(),
            _ => continue,
        };
        devices.retain(|device| *device != removed);
    }
    devices.extend(planned.disks.iter().filter_map(|disk| disk.slot.known().cloned()));
    devices.extend(planned.cdroms.iter().filter_map(|cdrom| cdrom.slot.known().cloned()));
    devices
        .extend(planned.nics.iter().filter_map(|nic| Some(format!("net{}", nic.index.known()?))));
    devices.extend(base.and_then(|base| base.cloud_init_slot.clone()));
    devices.retain(|device| Bus::of(device).is_some() || device.starts_with("net"));
    devices.sort();
    devices.dedup();
    for (position, device) in order.iter().enumerate() {
        let number = device.strip_prefix("hostpci").or(device.strip_prefix("usb"));
        let has_devices = !planned.pci_devices.is_empty() || !planned.usb_devices.is_empty();
        let is_passed_through =
            (base.is_some() || has_devices) && number.is_some_and(|n| n.parse::<u8>().is_ok());
        if order[..position].contains(device) {
            review.error(Vm::BOOT_ORDER, format!("{device:?} is named twice"));
        } else if !devices.contains(device) && !is_passed_through {
            let error = Error::new(format!("the VM has no device {device:?} to boot from"))
                .with_detail(choices(device, devices.iter().map(String::as_str)));
            review.error(Vm::BOOT_ORDER, error);
        }
    }
}

fn require_source_of_ipv4(
    planned: &VmPlan,
    base: Option<&Vm>,
    is_started: bool,
    review: &mut VmReview<'_>,
) {
    let declared = planned.nics.iter().find(|nic| nic.index == Known(0)).map(|nic| nic.ipv4);
    let is_known = match declared.unwrap_or(Unset) {
        Known(Ipv4Config::Static(_)) | Unknown => true,
        Known(_) => review.prior().is_some_and(|prior| {
            prior.ipv4.is_some() && !super::outputs::changes_first_address(review)
        }),
        Unset => base.is_some_and(|base| base.ipv4.is_some()),
    };
    if is_known || !review.wants(Vm::IPV4) {
        return;
    }
    let lack = match super::outputs::has_agent(planned, base) {
        _ if declared.is_none() && base.is_none_or(|base| base.nic(Some(0)).is_none()) => {
            "the VM has no NIC with index 0"
        }
        false => "it has neither a static address nor an agent to report one",
        true if !is_started => "it has no static address, and no agent runs while it is stopped",
        true => return,
    };
    let error = Error::new(format!("the stack uses this VM's address, but {lack}"))
        .with_detail("Give its first NIC a static `ipv4`, or start the VM with `agent(true)`.");
    review.error(Vm::IPV4, error);
}
