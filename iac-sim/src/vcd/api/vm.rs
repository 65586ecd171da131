//! Requests on one VM.

use super::params::{read_capabilities, read_customization, read_item, read_nics, read_properties};
use super::{Call, Reply};
use crate::server::Response;
use crate::vcd::model::change::Change;
use crate::vcd::wire::error::{ApiError, Result};
use crate::vcd::wire::write::Element;
use crate::vcd::{Step, Vm};

impl Call<'_> {
    pub(super) fn vm(&mut self, id: &str, rest: &[&str]) -> Result<Reply> {
        let vm = self.state.vms.get(id)?;
        let change = match (self.method, rest) {
            ("GET", []) => return Ok(Reply::Xml("vm", self.view().vm(vm, true))),
            ("GET", _) => return self.show_section(vm, rest),
            ("DELETE", []) => return self.delete_vm(id),
            ("PUT", _) => self.read_section(rest)?,
            ("POST", ["action", "reconfigureVm"]) => {
                self.body("Vm", "vm", |vm| self.read_vm(vm))?
            }
            (
                "POST",
                ["action", action @ ("enableNestedHypervisor" | "disableNestedHypervisor")],
            ) => Change {
                nested_hypervisor: Some(action.starts_with("enable")),
                ..Change::default()
            },
            ("POST", ["action", "consolidate"]) => Change::default(),
            ("POST", ["action", "customizeAtNextPowerOn"]) => {
                self.state.vms.get_mut(id)?.needs_customization = true;
                return Ok(Reply::Whole(Response::new(204)));
            }
            ("POST", ["disk", "action", action @ ("attach" | "detach")]) => {
                return self.attach_or_detach(id, *action == "attach");
            }
            _ => return self.power(id, rest),
        };
        let networks = self.state.networks_touched(&vm.vapp, &change);
        let (job, id) = (self.state.admit("vappUpdateVm", id, &[], &networks)?, id.to_owned());
        self.state.check_change(&id, &change)?;
        Ok(Reply::Task(self.state.start(job, move |state| state.reconfigure(&id, &change))))
    }

    pub(super) fn show_section(&self, vm: &Vm, rest: &[&str]) -> Result<Reply> {
        let view = self.view();
        let (media, root) = match rest {
            ["networkConnectionSection"] => ("networkConnectionSection", view.nic_section(vm)),
            ["guestCustomizationSection"] => {
                ("guestCustomizationSection", view.customization_section(vm))
            }
            ["guestcustomizationstatus"] => {
                ("guestCustomizationStatusSection", view.customization_status(vm))
            }
            ["operatingSystemSection"] => ("operatingSystemSection", view.os_section(vm)),
            ["vmCapabilities"] => ("vmCapabilitiesSection", view.capabilities(vm)),
            ["virtualHardwareSection"] => ("virtualHardwareSection", view.hardware_section(vm)),
            ["virtualHardwareSection", "cpu"] => ("rasdItem", view.cpu_item("Item", vm)),
            ["virtualHardwareSection", "memory"] => ("rasdItem", view.memory_item("Item", vm)),
            ["productSections"] => {
                let section = view.product_section(&vm.guest_properties, &vm.default_properties);
                ("productSections", Element::new("ProductSectionList").children(section))
            }
            _ => return Err(ApiError::unknown_path()),
        };
        Ok(Reply::Xml(media, root))
    }

    fn read_section(&self, rest: &[&str]) -> Result<Change> {
        let mut change = Change::default();
        match rest {
            [] => {
                let Change { name, description, .. } =
                    self.body("Vm", "vm", |vm| self.read_vm(vm))?;
                (change.name, change.description) = (name, description);
            }
            [media @ "networkConnectionSection"] => {
                change.nics = Some(self.body("NetworkConnectionSection", media, read_nics)?);
            }
            [media @ "guestCustomizationSection"] => {
                let root = "GuestCustomizationSection";
                change.customization = Some(self.body(root, media, read_customization)?);
            }
            [media @ "productSections"] => {
                change.properties =
                    Some(self.body("ProductSectionList", media, read_properties)?);
            }
            ["vmCapabilities"] => self.body("VmCapabilities", "vmCapabilitiesSection", |root| {
                read_capabilities(root, &mut change)
            })?,
            ["virtualHardwareSection", "cpu" | "memory"] => {
                self.body("Item", "rasdItem", |item| read_item(item, &mut change))?;
            }
            _ => return Err(ApiError::unknown_path()),
        }
        Ok(change)
    }

    /// It changes the vApp, and so holds it.
    fn delete_vm(&mut self, id: &str) -> Result<Reply> {
        let (vapp, id) = (self.state.vms.get(id)?.vapp.clone(), id.to_owned());
        let job = self.state.admit("vappDeleteVm", &vapp, std::slice::from_ref(&id), &[])?;
        self.state.check_vm_removable(&id)?;
        Ok(Reply::Task(self.state.start(job, move |state| {
            state.attempt(Step::Delete, &id)?;
            state.remove(&id)
        })))
    }
}
