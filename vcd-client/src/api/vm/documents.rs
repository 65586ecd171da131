//! The documents that create and change VMs, in the order that the schema demands.

use super::{HotAdd, Nic, Vm};
use crate::api::xml::Element;
use crate::api::{Client, Error, Result, TemplateVm};

pub(super) fn capabilities(flags: HotAdd) -> Element {
    Element::new("VmCapabilities")
        .with_text("MemoryHotAddEnabled", flags.memory)
        .with_text("CpuHotAddEnabled", flags.cpu)
}

fn connections(vm: &Vm) -> Element {
    let exists = |index: &usize| vm.nics.iter().any(|nic| nic.index == *index);
    let primary = vm.primary_nic.filter(exists).or(vm.nics.first().map(|nic| nic.index));
    Element::section("NetworkConnectionSection")
        .with_optional("PrimaryNetworkConnectionIndex", primary)
        .with_all(vm.nics.iter().map(Nic::write))
}

impl Client {
    pub(in crate::api) fn sourced_item(&self, vm: &TemplateVm) -> Element {
        let vm = &vm.settings;
        self.source("SourcedItem", "InstantiationParams", vm)
            .with(self.compute_policy(vm))
            .with(vm.hot_add.map(capabilities))
    }

    pub(super) fn instantiation(&self, vm: &TemplateVm) -> Element {
        let vm = &vm.settings;
        let item = self.source("SourcedVmTemplateItem", "VmTemplateInstantiationParams", vm);
        Element::new("InstantiateVmTemplateParams")
            .with_attribute("name", &vm.name)
            .with_attribute("powerOn", false)
            .with_text("Description", &vm.description)
            .with(item.with(vm.hot_add.map(capabilities)))
            .with_text("AllEULAsAccepted", true)
            .with(self.compute_policy(vm))
    }

    fn source(&self, root: &str, sections: &str, vm: &Vm) -> Element {
        let href = self.href(&format!("api/vAppTemplate/vm-{}", vm.id.uuid()));
        let general = Element::new("VmGeneralParams")
            .with_text("Name", &vm.name)
            .with_text("Description", &vm.description);
        Element::new(root)
            .with(Element::reference("Source", href).with_attribute("name", &vm.name))
            .with(general)
            .with(Element::new(sections).with(connections(vm)))
            .with(vm.storage_profile.as_ref().map(|profile| self.storage_reference(&profile.id)))
    }

    /// A section that is sent replaces the old one, and an unchanged one can fail the call.
    pub(in crate::api) fn reconfiguration(
        &self,
        root: &str,
        before: &Vm,
        after: &Vm,
    ) -> Result<Element> {
        let profile = after.storage_profile.as_ref().map(|profile| &profile.id);
        let hardware = match (&before.hardware, &after.hardware) {
            (before, after) if before == after => None,
            (Some(before), Some(after)) => Some(after.write(before, profile, self)),
            _ => return Err(Error::invalid("a VM's hardware has to be read before it is changed")),
        };
        let nics_differ = before.nics != after.nics || before.primary_nic != after.primary_nic;
        let storage = (after.storage_profile.as_ref())
            .filter(|_| after.storage_profile != before.storage_profile);
        Ok(Element::new(root)
            .with_attribute("name", &after.name)
            .with_text("Description", &after.description)
            .with(hardware)
            .with(nics_differ.then(|| connections(after)))
            .with(
                (before.customization != after.customization).then(|| after.customization.write()),
            )
            .with(storage.map(|profile| self.storage_reference(&profile.id)))
            // Without it, a VM that does not comply falls back to the VDC's default policy.
            .with(self.compute_policy(after)))
    }

    fn compute_policy(&self, vm: &Vm) -> Option<Element> {
        let sizing = vm.sizing_policy.as_ref().map(|id| {
            let href = self.href(&format!("cloudapi/2.0.0/vdcComputePolicies/{id}"));
            Element::reference("VmSizingPolicy", href)
        });
        (sizing.is_some() || vm.placement_policy.is_some())
            .then(|| Element::new("ComputePolicy").with(vm.placement_policy.clone()).with(sizing))
    }
}
