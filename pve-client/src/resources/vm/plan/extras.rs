//! The rules for a VM's less common devices, and for options that are declared by name.

use iac_core::Planned::{self, Known, Unset};
use iac_core::text::nearest;
use iac_core::{Error, FieldPath};

use super::{VmReview, is_new_clone};
use crate::api::Params;
use crate::resources::vm::config::{Numbered, options};
use crate::{NumaNode, PciDevice, SerialPort, UsbDevice, Vm, VmOption, VmPlan};

pub(super) fn validate(planned: &VmPlan, review: &mut VmReview<'_>) {
    display(planned, review);
    for port in &planned.serial_ports {
        let Known(index) = port.index else { continue };
        let at = Vm::SERIAL_PORTS.at(index);
        slot::<SerialPort>(index, at.clone(), review);
        let is_port =
            |it: &str| it == "socket" || it.strip_prefix("/dev/").is_some_and(is_one_line);
        spelt(&port.device, is_port, "socket", at.field(SerialPort::DEVICE), review);
    }
    numa(planned, review);
    passthrough(planned, review);
    for option in &planned.options {
        if let Known(name) = &option.name {
            named_option(name, &option.value, review);
        }
    }
}

fn slot<D: Numbered>(index: usize, field: impl Into<FieldPath>, review: &mut VmReview<'_>) {
    if index >= D::SLOTS {
        review.error(field, format!("the index goes up to {}, not {index}", D::SLOTS - 1));
    }
}

fn spelt(
    text: &Planned<String>,
    is_valid: impl Fn(&str) -> bool,
    example: &str,
    field: impl Into<FieldPath>,
    review: &mut VmReview<'_>,
) {
    if let Some(text) = text.known().filter(|text| !is_valid(text)) {
        review.error(field, format!("Proxmox does not take {text:?}: write one like {example:?}"));
    }
}

fn is_one_line(text: &str) -> bool {
    !text.trim().is_empty() && !text.contains(char::is_control)
}

fn is_made_of(text: &str, is_allowed: fn(&u8) -> bool, others: &str) -> bool {
    !text.is_empty() && text.bytes().all(|c| is_allowed(&c) || others.contains(char::from(c)))
}

fn is_name(text: &str) -> bool {
    text.len() > 1
        && text.starts_with(|c: char| c.is_ascii_alphabetic())
        && is_made_of(text, u8::is_ascii_alphanumeric, "-_")
}

fn is_hex(text: &str, digits: usize) -> bool {
    text.len() == digits && is_made_of(text, u8::is_ascii_hexdigit, "")
}

fn is_pci_address(text: &str) -> bool {
    let (device, function) = text.split_once('.').unwrap_or((text, "0"));
    is_hex(function, 1)
        && match device.split(':').collect::<Vec<_>>()[..] {
            [bus, slot] => is_hex(bus, 2) && is_hex(slot, 2),
            [domain, bus, slot] => {
                is_hex(domain, domain.len().max(4)) && is_hex(bus, 2) && is_hex(slot, 2)
            }
            _ => false,
        }
}

fn is_usb_address(text: &str) -> bool {
    let is_id = |it: &str| is_hex(it.strip_prefix("0x").unwrap_or(it), 4);
    let is_number = |it: &str| is_made_of(it, u8::is_ascii_digit, "");
    text == "spice"
        || text.split_once(':').is_some_and(|(vendor, product)| is_id(vendor) && is_id(product))
        || text
            .split_once('-')
            .is_some_and(|(bus, it)| is_number(bus) && it.split('.').all(is_number))
}

fn is_ranges(text: &str) -> bool {
    text.split(';').all(|range| {
        let (first, last) = range.split_once('-').unwrap_or((range, range));
        is_made_of(range, u8::is_ascii_digit, "-")
            && matches!((first.parse::<u32>(), last.parse::<u32>()), (Ok(a), Ok(b)) if a <= b)
    })
}

fn display(planned: &VmPlan, review: &mut VmReview<'_>) {
    if let Some(memory) = planned.display_memory.known().filter(|it| !(4..=512).contains(&it.0)) {
        review.error(Vm::DISPLAY_MEMORY, format!("a display has 4 to 512 MiB, not {memory}"));
    }
    let port =
        planned.display.known().and_then(|it| it.as_str().strip_prefix("serial")?.parse().ok());
    let Some(index) = port.filter(|_| !is_new_clone(planned, review)) else { return };
    let is_there = planned.serial_ports.iter().any(|port| port.index == Known(index))
        || match review.prior() {
            Some(prior) => prior.serial_ports.iter().any(|port| port.index == Some(index)),
            None => index == 0 && planned.disks.iter().any(|disk| !disk.import_from.is_unset()),
        };
    if !is_there {
        review
            .error(Vm::DISPLAY, format!("the VM has no serial port {index}: add a `serial_port`"));
    }
}

fn numa(planned: &VmPlan, review: &mut VmReview<'_>) {
    if planned.numa_nodes.is_empty() {
        return;
    }
    match planned.numa {
        Unset => review.set(Vm::NUMA, true),
        Known(false) => review.error(Vm::NUMA, "NUMA nodes need NUMA: leave `numa` out"),
        _ => {}
    }
    for node in &planned.numa_nodes {
        let Known(index) = node.index else { continue };
        let at = || Vm::NUMA_NODES.at(index);
        slot::<NumaNode>(index, at(), review);
        spelt(&node.cpus, is_ranges, "0-3;8", at().field(NumaNode::CPUS), review);
        spelt(&node.host_nodes, is_ranges, "0-1", at().field(NumaNode::HOST_NODES), review);
        if node.memory.is_unset() {
            review.error(at(), "Proxmox cannot start a VM whose NUMA node has no `memory`");
        }
        if !node.host_nodes.is_unset() && node.policy.is_unset() {
            review.error(at(), "`host_nodes` needs a `policy`");
        }
    }
}

fn passthrough(planned: &VmPlan, review: &mut VmReview<'_>) {
    const ONE_SOURCE: &str = "a device takes either a `mapping` or a `host`";
    for device in &planned.pci_devices {
        let Known(index) = device.index else { continue };
        let at = || Vm::PCI_DEVICES.at(index);
        slot::<PciDevice>(index, at(), review);
        if device.mapping.is_unset() == device.host.is_unset() {
            review.error(at(), ONE_SOURCE);
        }
        spelt(&device.mapping, is_name, "gpu", at().field(PciDevice::MAPPING), review);
        let is_host = |text: &str| text.split(';').all(is_pci_address);
        spelt(&device.host, is_host, "0000:01:00.0", at().field(PciDevice::HOST), review);
        let is_type = |text: &str| is_made_of(text, u8::is_ascii_alphanumeric, "-_");
        spelt(&device.mdev, is_type, "nvidia-63", at().field(PciDevice::MDEV), review);
        if let Known(host) = &device.host {
            // Proxmox takes no other case.
            review.set(at().field(PciDevice::HOST), host.to_ascii_lowercase());
        }
    }
    for device in &planned.usb_devices {
        let Known(index) = device.index else { continue };
        let at = || Vm::USB_DEVICES.at(index);
        slot::<UsbDevice>(index, at(), review);
        if device.mapping.is_unset() == device.host.is_unset() {
            review.error(at(), ONE_SOURCE);
        }
        spelt(&device.mapping, is_name, "dongle", at().field(UsbDevice::MAPPING), review);
        spelt(&device.host, is_usb_address, "046d:c52b", at().field(UsbDevice::HOST), review);
    }
}

fn named_option(name: &str, value: &Planned<String>, review: &mut VmReview<'_>) {
    let at = || Vm::OPTIONS.at(name);
    if let Some(field) = options::field_for(name) {
        return review.error(at(), format!("{name:?} has a field: use `{field}`"));
    }
    if !options::is_free(name) || !is_name(name) {
        return review.error(at(), format!("{name:?} is not an option that can be declared"));
    }
    if !options::is_known(name) {
        let guess = nearest(name, options::known()).map(|it| format!(" Did you mean {it:?}?"));
        let warning = format!("Proxmox VE 9 has no option {name:?}.{}", guess.unwrap_or_default());
        review.warn(at(), warning);
    }
    let (Known(value), field) = (value, at().field(VmOption::VALUE)) else { return };
    let value = value.trim();
    if !is_one_line(value) {
        let error = Error::new("an option's value is one line, and not empty");
        return review.error(field, error.with_detail("To reset the option, leave it out."));
    }
    // In the form that it reads back in.
    let normal = match name {
        _ if options::is_flag(name) => match Params::new().with(name, value).flag(name) {
            Some(flag) => u8::from(flag).to_string(),
            None => return review.error(field, format!("{name} is 0 or 1, and not {value:?}")),
        },
        // Proxmox would save 10000 in place of anything higher.
        "cpuunits" => match value.parse::<u32>() {
            Ok(units @ 1..=10_000) => units.to_string(),
            _ => return review.error(field, format!("{name} is 1 to 10000, and not {value:?}")),
        },
        "cpulimit" | "migrate_downtime" => {
            value.parse::<f64>().map_or(value.into(), |it| it.to_string())
        }
        _ => value.to_owned(),
    };
    review.set(field, normal);
}
