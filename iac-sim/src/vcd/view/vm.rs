//! A VM and its `VmSpecSection`.

use super::View;
use crate::server::timestamp;
use crate::vcd::model::vm::BOOT_OPTIONS;
use crate::vcd::wire::urn;
use crate::vcd::wire::version::Version;
use crate::vcd::wire::write::{Element, media_type};
use crate::vcd::{Vm, VmDisk};

const TOOLS_VERSION: &str = "12389";

impl View<'_> {
    pub fn vm(self, vm: &Vm, with_spec: bool) -> Element {
        let id = &vm.id;
        let head = self
            .reference("Vm", id)
            .attr("needsCustomization", vm.needs_customization)
            .attr("nestedHypervisorEnabled", vm.nested_hypervisor)
            .attr("deployed", vm.deployed)
            .attr("status", self.state.vm_status(vm).0)
            .children(self.vm_links(vm))
            .leaf("Description", &vm.description)
            .children(self.tasks_on(id));
        if !vm.is_ready() {
            return head.leaf("DateCreated", timestamp(vm.created));
        }
        let policy = self.state.policies.find(&vm.sizing_policy);
        let policy = policy.map(|policy| self.reference("VmSizingPolicy", &policy.id));
        let tools = vm.tools.then(|| Element::new("VMWareTools").attr("version", TOOLS_VERSION));
        let runtime =
            Element::new("RuntimeInfoSection").leaf("ovf:Info", "Runtime").children(tools);
        head.child(self.hardware_section(vm))
            .child(self.os_section(vm))
            .children(with_spec.then(|| self.spec_section(vm)))
            .child(self.nic_section(vm))
            .child(self.customization_section(vm))
            .child(runtime)
            .children(self.product_section(&vm.guest_properties, &vm.default_properties))
            .leaf("DateCreated", timestamp(vm.created))
            .leaf("VAppScopedLocalId", urn::uuid(id))
            .child(self.capabilities(vm))
            .children(self.profile_reference(self.vdc_of(vm), &vm.storage_profile))
            .child(
                Element::new("ComputePolicy").children(policy).leaf("VmSizingPolicyFinal", false),
            )
            .leaf("IsComputePolicyCompliant", self.state.is_compliant(vm))
            .child(self.boot_options(vm))
    }

    fn vm_links(self, vm: &Vm) -> impl Iterator<Item = Element> {
        let nesting = if vm.nested_hypervisor {
            ("disable", "/action/disableNestedHypervisor", "")
        } else {
            ("enable", "/action/enableNestedHypervisor", "")
        };
        let links = [
            ("edit", "", "vm"),
            ("down", "/metadata", "metadata"),
            ("down", "/productSections/", "productSections"),
            ("disk:attach", "/disk/action/attach", "diskAttachOrDetachParams"),
            ("disk:detach", "/disk/action/detach", "diskAttachOrDetachParams"),
            ("customizeAtNextPowerOn", "/action/customizeAtNextPowerOn", ""),
            ("reconfigureVm", "/action/reconfigureVm", "vm"),
            nesting,
        ];
        let links = links.map(|(rel, path, media)| self.link(rel, &vm.id, path, media));
        let up = self.link("up", &vm.vapp, "", "vApp");
        self.power_links(&vm.id, vm.deployed).into_iter().chain(links).chain([up])
    }

    pub fn vdc_of(&self, vm: &Vm) -> &str {
        self.state.vapps.lookup(&vm.vapp).map_or(&self.state.home_vdc().id, |vapp| &vapp.vdc)
    }

    pub fn capabilities(self, vm: &Vm) -> Element {
        Element::new("VmCapabilities")
            .attr("href", format_args!("{}/vmCapabilities/", self.href(&vm.id)))
            .attr("type", media_type("vmCapabilitiesSection"))
            .child(self.link("edit", &vm.id, "/vmCapabilities/", "vmCapabilitiesSection"))
            .leaf("MemoryHotAddEnabled", vm.memory_hot_add)
            .leaf("CpuHotAddEnabled", vm.cpu_hot_add)
    }

    fn boot_options(self, vm: &Vm) -> Element {
        let known = if self.version >= Version::V10_4_1 { BOOT_OPTIONS.len() } else { 2 };
        let add = |options: Element, (name, _)| options.leaf_if(name, vm.boot_options.get(name));
        BOOT_OPTIONS.into_iter().take(known).fold(Element::new("BootOptions"), add)
    }

    pub(super) fn spec_section(self, vm: &Vm) -> Element {
        let resource = |name, configured: u64, shares: u64| {
            Element::new(name)
                .leaf("Configured", configured)
                .leaf("Reservation", 0)
                .leaf("Limit", -1)
                .leaf("SharesLevel", "NORMAL")
                .leaf("Shares", shares)
        };
        let megahertz = u64::from(vm.cpus) * 1000;
        let disks = vm.disks.iter().map(|disk| self.disk_settings(vm, disk));
        Element::new("VmSpecSection")
            .attr("Modified", false)
            .leaf("ovf:Info", "Hardware")
            .leaf("OsType", &vm.os_type)
            .leaf_if("Firmware", (self.version >= Version::V10_4_1).then_some(&vm.firmware))
            .leaf("NumCpus", vm.cpus)
            .leaf("NumCoresPerSocket", vm.cores_per_socket)
            .child(resource("CpuResourceMhz", megahertz, megahertz))
            .child(resource("MemoryResourceMb", vm.memory_mb, vm.memory_mb * 10))
            .child(Element::new("DiskSection").children(disks))
            .leaf("HardwareVersion", &vm.hardware_version)
            .leaf_if("VmToolsVersion", vm.tools.then_some(TOOLS_VERSION))
            .leaf("VirtualCpuType", "VM64")
            .leaf("TimeSyncWithHost", false)
    }

    fn disk_settings(self, vm: &Vm, disk: &VmDisk) -> Element {
        let profile = disk.storage_profile.as_ref().unwrap_or(&vm.storage_profile);
        Element::new("DiskSettings")
            .leaf("DiskId", disk.id)
            .leaf("SizeMb", disk.size_mb)
            .leaf("UnitNumber", disk.unit)
            .leaf("BusNumber", disk.bus)
            .leaf("AdapterType", disk.adapter)
            .leaf("ThinProvisioned", disk.thin)
            .children(disk.independent.as_ref().map(|id| self.reference("Disk", id)))
            .children(self.profile_reference(self.vdc_of(vm), profile))
            .leaf("overrideVmDefault", disk.storage_profile.is_some())
            .child(
                Element::new("IopsAllocation").leaf("Reservation", 0).leaf("SharesLevel", "NORMAL"),
            )
            .leaf("VirtualQuantityUnit", "byte")
            .leaf("VirtualQuantity", disk.size_mb << 20)
            .leaf("resizable", disk.independent.is_none())
    }
}
