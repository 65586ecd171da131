//! What Proxmox allows only to `root@pam`, and what it allows to nobody on a protected VM.

use iac_core::Planned::{Known, Unset};
use iac_core::{Error, FieldPath, Key};

use super::VmReview;
use crate::resources::site::report;
use crate::resources::site::require_root;
use crate::resources::vm::config::options;
use crate::{Connection, Vm, VmPlan};

const PCI: &str = "a PCI device without a `mapping`";
const USB: &str = "a USB device without a `mapping`";
const SERIAL: &str = "a serial port that is no socket";

/// Each part of `$vm` that is root's, from a `Vm` or a `VmPlan`. `$get` reads an optional field.
macro_rules! reserved {
    ($vm:expr, $get:path) => {{
        let mut parts: Vec<(FieldPath, &str)> = Vec::new();
        for device in $vm.pci_devices.iter().filter(|it| $get(&it.host).is_some()) {
            parts.extend($get(&device.index).map(|index| (Vm::PCI_DEVICES.at(*index).into(), PCI)));
        }
        for device in
            $vm.usb_devices.iter().filter(|it| $get(&it.host).is_some_and(|it| it != "spice"))
        {
            parts.extend($get(&device.index).map(|index| (Vm::USB_DEVICES.at(*index).into(), USB)));
        }
        parts
    }};
}

fn reserved_in(vm: &Vm) -> Vec<(FieldPath, &'static str)> {
    let mut parts = reserved!(vm, Option::as_ref);
    let ports = vm.serial_ports.iter().filter(|port| port.device != "socket");
    parts.extend(ports.filter_map(|it| Some((Vm::SERIAL_PORTS.at(it.index?).into(), SERIAL))));
    parts
}

/// Setting, changing and removing are all reserved. What is there and stays is no obstacle.
pub(super) fn refuse_what_is_roots(
    planned: &VmPlan,
    source: Option<&Vm>,
    review: &mut VmReview<'_>,
    api: &Connection,
) {
    let mut parts = reserved!(planned, iac_core::Planned::known);
    for port in &planned.serial_ports {
        if let (Known(index), Known(device)) = (port.index, &port.device) {
            let mut inherited = source.iter().flat_map(|vm| &vm.serial_ports);
            let is_inherited = inherited.any(|it| it.index == Some(index) && it.device == *device);
            parts.extend(
                (device != "socket" && !is_inherited)
                    .then(|| (Vm::SERIAL_PORTS.at(index).into(), SERIAL)),
            );
        }
    }
    parts.extend(review.prior().into_iter().flat_map(reserved_in));
    let declared = planned.options.iter().filter_map(|option| {
        let name = option.name.known()?;
        let inherited = source.and_then(|vm| vm.option(name));
        (inherited.is_none() || inherited != option.value.known()).then_some(name)
    });
    let present = review.prior().into_iter().flat_map(|vm| &vm.options).map(|option| &option.name);
    let names = declared.chain(present).filter(|name| options::is_for_root(name));
    parts.extend(names.map(|name| (Vm::OPTIONS.at(name.as_str()).into(), "this option")));

    let (is_new, changes) = (review.prior().is_none(), review.changes());
    for (position, (path, what)) in parts.iter().enumerate() {
        let is_repeat = parts[..position].iter().any(|(earlier, _)| earlier == path);
        if !is_repeat && (is_new || changes.iter().any(|it| it.path().is_within(path.clone()))) {
            report(review, path.clone(), require_root(api, what));
        }
    }
    // Anyone may clone a serial port, or an option.
    if let Some((_, what)) = source.into_iter().flat_map(reserved_in).find(|it| it.1 != SERIAL) {
        report(review, Vm::CLONE_OF, require_root(api, &format!("cloning a VM that has {what}")));
    }
}

pub(super) fn refuse_what_protection_blocks(
    planned: &VmPlan,
    prior: &Vm,
    review: &mut VmReview<'_>,
) {
    let changes = review.changes();
    let stays_on = matches!(planned.protection, Known(true) | Unset)
        && !changes.iter().any(|change| change.path().is(Vm::PROTECTION));
    if prior.protection != Some(true) || !stays_on {
        return;
    }
    for change in changes {
        let path = change.path();
        let is_drive = matches!(path.key(), Some(Key::Name(_)))
            && (path.is(Vm::DISKS) || path.is(Vm::CDROMS))
            || path.is(Vm::EFI_DISK)
            || path.is(Vm::TPM);
        if (is_drive && change.is_removal()) || super::effects::moves_cloud_init_drive(&change) {
            let error = Error::new("Proxmox removes no drive from a protected VM")
                .with_detail("Set `protection` to false for this change.");
            review.error(path.clone(), error);
        }
    }
}
