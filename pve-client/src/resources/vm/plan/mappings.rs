//! Whether a node has the devices that a VM names.

use iac_core::Planned::Known;
use iac_core::text::choices;
use iac_core::{Error, FieldPath, Result};

use super::{VmReview, defaults};
use crate::api::Mapping;
use crate::resources::vm::config::options;
use crate::{Connection, PciDevice, UsbDevice, Vm, VmPlan};

/// The bus, the name and the field of each declared mapping.
fn declared(planned: &VmPlan) -> Vec<(&'static str, &String, FieldPath)> {
    let mut all = Vec::new();
    for device in &planned.pci_devices {
        if let (Known(index), Known(name)) = (device.index, &device.mapping) {
            all.push(("pci", name, Vm::PCI_DEVICES.at(index).field(PciDevice::MAPPING).into()));
        }
    }
    for device in &planned.usb_devices {
        if let (Known(index), Known(name)) = (device.index, &device.mapping) {
            all.push(("usb", name, Vm::USB_DEVICES.at(index).field(UsbDevice::MAPPING).into()));
        }
    }
    all
}

/// The bus and the name of each mapping that `vm` has.
pub(super) fn present(vm: &Vm) -> Vec<(&'static str, &String)> {
    let pci = vm.pci_devices.iter().filter_map(|it| Some(("pci", it.mapping.as_ref()?)));
    pci.chain(vm.usb_devices.iter().filter_map(|it| Some(("usb", it.mapping.as_ref()?)))).collect()
}

/// Whether `vm` has a device that no mapping stands for.
pub(super) fn is_tied_to_node(vm: &Vm) -> bool {
    vm.pci_devices.iter().any(|it| it.host.is_some())
        || vm.usb_devices.iter().any(|it| it.host.as_ref().is_some_and(|host| host != "spice"))
        || vm.serial_ports.iter().any(|port| port.device != "socket")
        || vm.options.iter().any(|it| options::is_among("ivshmem parallel#", &it.name))
}

/// Narrows the `nodes` to choose from. Where none would be left, [`check`] says what is missing.
pub(super) async fn narrow(
    nodes: &mut Option<Vec<String>>,
    planned: &VmPlan,
    base: Option<&Vm>,
    api: &Connection,
) -> Result<()> {
    let mut all = base.map(present).unwrap_or_default();
    all.extend(declared(planned).into_iter().map(|(bus, name, _)| (bus, name)));
    for (bus, name) in all {
        let mappings = api.facts.mappings(bus).await?;
        let covered = mappings.iter().filter(|it| it.id == *name).flat_map(|it| &it.nodes);
        let is_allowed = |node: &&String| nodes.as_ref().is_none_or(|nodes| nodes.contains(node));
        let left: Vec<String> = covered.filter(is_allowed).cloned().collect();
        if !left.is_empty() {
            *nodes = Some(left);
        }
    }
    Ok(())
}

/// Proxmox takes any mapping, and fails only when the VM starts, which may be after a shutdown.
pub(super) async fn check(
    planned: &VmPlan,
    node: &str,
    review: &mut VmReview<'_>,
    api: &Connection,
) -> Result<()> {
    let (changes, stays) =
        (review.changes(), review.prior().is_some_and(|prior| prior.node_name() == node));
    for (bus, name, field) in declared(planned) {
        if stays && !changes.iter().any(|change| field.is_within(change.path().clone())) {
            continue;
        }
        let mappings = api.facts.mappings(bus).await?;
        let error = match mappings.iter().find(|it| it.id == *name) {
            None => Error::new(format!("there is no {bus} mapping {name:?} that you may use"))
                .with_detail(choices(name, mappings.iter().map(|it| it.id.as_str()))),
            Some(Mapping { nodes, .. }) if nodes.iter().any(|it| it == node) => continue,
            Some(_) if !defaults::is_started(planned, review) => continue,
            Some(Mapping { nodes, .. }) => {
                Error::new(format!("the mapping {name:?} has no device on {node}"))
                    .with_detail(choices(node, nodes.iter().map(String::as_str)))
            }
        };
        review.error(field, error);
    }
    Ok(())
}
