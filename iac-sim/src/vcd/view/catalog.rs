//! Catalogs and templates.

use super::View;
use crate::server::timestamp;
use crate::vcd::Vm;
use crate::vcd::model::catalog::{Named, VappTemplate};
use crate::vcd::wire::urn;
use crate::vcd::wire::write::Element;

impl View<'_> {
    pub fn catalog(self, element: &'static str, Named { id, .. }: &Named) -> Element {
        let templates = self.state.templates.iter().filter(|template| template.catalog == *id);
        // Here a real server gives a bare UUID as the id.
        let items = templates
            .map(|it| self.pointer("CatalogItem", &it.item).attr("id", urn::uuid(&it.item)));
        self.reference(element, id)
            .child(self.link_to("up", &self.state.org.id))
            .child(self.link("down", id, "/metadata", "metadata"))
            .leaf("Description", "")
            .child(Element::new("CatalogItems").children(items))
            .leaf("IsPublished", false)
            .leaf("DateCreated", timestamp(self.state.started))
            .leaf("VersionNumber", 1)
    }

    pub fn catalog_item(self, template: &VappTemplate) -> Element {
        self.reference("CatalogItem", &template.item)
            .child(self.link_to("up", &template.catalog))
            .leaf("Description", "")
            .child(self.pointer("Entity", &template.id))
            .leaf("DateCreated", timestamp(self.state.started))
            .leaf("VersionNumber", 1)
    }

    pub fn template(self, template: &VappTemplate) -> Element {
        let id = &template.id;
        let vms = template.vms.iter().map(|vm| self.template_vm("Vm", vm));
        self.reference("VAppTemplate", id)
            .attr("goldMaster", false)
            .attr("ovfDescriptorUploaded", true)
            .attr("status", 8)
            .child(self.link_to("up", &self.state.home_vdc().id))
            .child(self.link_to("catalogItem", &template.item))
            .child(self.link("down", id, "/metadata", "metadata"))
            .leaf("Description", "")
            .child(self.owner())
            .children(Element::around("Children", vms))
            .child(self.network_config_section(id, &[]))
            .child(self.lease_section(id, None, 0))
            .leaf("DateCreated", timestamp(self.state.started))
    }

    /// It is a `Vm` inside its template, and a `VAppTemplate` on its own.
    pub fn template_vm(self, element: &'static str, vm: &Vm) -> Element {
        let is_alone = element != "Vm";
        self.reference(element, &vm.id)
            .attr("goldMaster", false)
            .attr("status", 8)
            .child(self.link_to("up", &vm.vapp))
            .leaf("Description", &vm.description)
            .child(self.nic_section(vm))
            .child(self.customization_section(vm))
            .children(is_alone.then(|| self.hardware_section(vm)))
            .children(is_alone.then(|| self.spec_section(vm)))
            .leaf("VAppScopedLocalId", urn::uuid(&vm.id))
            .leaf("DateCreated", timestamp(vm.created))
    }
}
