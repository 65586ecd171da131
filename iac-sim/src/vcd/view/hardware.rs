//! The OVF sections, which show a VM's hardware a second time.

use std::collections::BTreeMap;

use super::View;
use crate::vcd::wire::write::{Element, media_type};
use crate::vcd::{Vm, VmDisk};

/// Instance ids below this are NICs, the CPUs and the memory.
const FIRST_CONTROLLER: u32 = 20;

impl View<'_> {
    /// OVF elements take `href` and `type` from the vCloud namespace.
    fn addressed(self, element: &'static str, vm: &Vm, path: &str, media: &str) -> Element {
        Element::new(element)
            .attr("ns10:type", media_type(media))
            .attr("ns10:href", format_args!("{}/{path}", self.href(&vm.id)))
    }

    pub fn os_section(self, vm: &Vm) -> Element {
        let path = "operatingSystemSection";
        self.addressed("ovf:OperatingSystemSection", vm, &format!("{path}/"), path)
            .attr("ovf:id", 102)
            .attr("vmw:osType", &vm.os_type)
            .leaf("ovf:Info", "Operating system")
            .leaf("ovf:Description", &vm.os_type)
    }

    pub fn hardware_section(self, vm: &Vm) -> Element {
        let system = Element::new("ovf:System")
            .leaf("vssd:ElementName", "Virtual Hardware Family")
            .leaf("vssd:InstanceID", 0)
            .leaf("vssd:VirtualSystemIdentifier", &vm.name)
            .leaf("vssd:VirtualSystemType", &vm.hardware_version);
        let path = "virtualHardwareSection";
        self.addressed("ovf:VirtualHardwareSection", vm, &format!("{path}/"), path)
            .attr("ovf:transport", "")
            .leaf("ovf:Info", "Virtual hardware")
            .child(system)
            .children(self.nic_items(vm))
            .children(self.disk_items(vm))
            .child(self.cpu_item("ovf:Item", vm))
            .child(self.memory_item("ovf:Item", vm))
    }

    pub fn cpu_item(self, element: &'static str, vm: &Vm) -> Element {
        let cores = Element::new("vmw:CoresPerSocket").attr("ovf:required", false);
        self.addressed(element, vm, "virtualHardwareSection/cpu", "rasdItem")
            .leaf("rasd:AllocationUnits", "hertz * 10^6")
            .leaf("rasd:ElementName", format_args!("{} virtual CPU(s)", vm.cpus))
            .leaf("rasd:InstanceID", 11)
            .leaf("rasd:ResourceType", 3)
            .leaf("rasd:VirtualQuantity", vm.cpus)
            .child(cores.text(vm.cores_per_socket))
    }

    pub fn memory_item(self, element: &'static str, vm: &Vm) -> Element {
        self.addressed(element, vm, "virtualHardwareSection/memory", "rasdItem")
            .leaf("rasd:AllocationUnits", "byte * 2^20")
            .leaf("rasd:ElementName", format_args!("{} MB of memory", vm.memory_mb))
            .leaf("rasd:InstanceID", 12)
            .leaf("rasd:ResourceType", 4)
            .leaf("rasd:VirtualQuantity", vm.memory_mb)
    }

    fn nic_items(self, vm: &Vm) -> impl Iterator<Item = Element> {
        vm.nics.iter().map(move |nic| {
            let connection = Element::new("rasd:Connection")
                .attr("ns10:ipAddressingMode", nic.allocation.word())
                .attr_if("ns10:ipAddress", self.state.reported_ip(vm, nic))
                .attr("ns10:primaryNetworkConnection", nic.index == vm.primary_nic)
                .text(&nic.network);
            Element::new("ovf:Item")
                .leaf("rasd:Address", &nic.mac)
                .leaf("rasd:AddressOnParent", nic.index)
                .leaf("rasd:AutomaticAllocation", nic.connected)
                .child(connection)
                .leaf("rasd:ElementName", format_args!("Network adapter {}", nic.index))
                .leaf("rasd:InstanceID", nic.index + 1)
                .leaf("rasd:ResourceSubType", &nic.adapter)
                .leaf("rasd:ResourceType", 10)
        })
    }

    /// Each controller, and after it its disks.
    fn disk_items(self, vm: &Vm) -> Vec<Element> {
        let mut buses = BTreeMap::<_, Vec<&VmDisk>>::new();
        vm.disks.iter().for_each(|it| buses.entry((it.adapter, it.bus)).or_default().push(it));
        let mut items = Vec::new();
        for (parent, ((_, bus), disks)) in (FIRST_CONTROLLER..).zip(buses) {
            let Some(controller) = disks.first().and_then(|disk| disk.controller()) else {
                continue;
            };
            items.push(
                Element::new("ovf:Item")
                    .leaf("rasd:Address", bus)
                    .leaf("rasd:ElementName", format_args!("Controller {bus}"))
                    .leaf("rasd:InstanceID", parent)
                    .leaf("rasd:ResourceSubType", controller.bus_sub_type)
                    .leaf("rasd:ResourceType", controller.bus_type),
            );
            items.extend(disks.into_iter().map(|disk| {
                let name = disk.storage_profile.as_ref().unwrap_or(&vm.storage_profile);
                let profile = self.state.storage_profile_in(self.vdc_of(vm), name);
                let resource = Element::new("rasd:HostResource")
                    .attr_if("ns10:storageProfileHref", profile.map(|it| self.href(&it.id)))
                    .attr("ns10:busType", controller.bus_type)
                    .attr("ns10:busSubType", controller.bus_sub_type)
                    .attr("ns10:capacity", disk.size_mb)
                    .attr_if("ns10:disk", disk.independent.as_ref().map(|id| self.href(id)))
                    .attr("ns10:storageProfileOverrideVmDefault", disk.storage_profile.is_some());
                Element::new("ovf:Item")
                    .leaf("rasd:AddressOnParent", disk.unit)
                    .leaf("rasd:ElementName", "Hard disk")
                    .child(resource)
                    .leaf("rasd:InstanceID", disk.id)
                    .leaf("rasd:Parent", parent)
                    .leaf("rasd:ResourceType", 17)
                    .leaf("rasd:VirtualQuantity", disk.size_mb << 20)
                    .leaf("rasd:VirtualQuantityUnits", "byte")
            }));
        }
        items
    }
}
