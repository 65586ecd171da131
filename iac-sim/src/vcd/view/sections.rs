//! The sections for NICs, customization, guest properties and metadata.

use std::collections::{BTreeMap, BTreeSet};

use super::View;
use crate::vcd::Vm;
use crate::vcd::model::customization::FIELDS;
use crate::vcd::model::metadata::Entry;
use crate::vcd::wire::urn;
use crate::vcd::wire::write::{Element, media_type};

impl View<'_> {
    /// The start of a section that has its own path below the object `id`.
    pub(super) fn section(self, element: &'static str, id: &str, path: &str) -> Element {
        Element::new(element)
            .attr("href", format_args!("{}/{path}/", self.href(id)))
            .attr("type", media_type(path))
            .attr("ovf:required", false)
            .leaf("ovf:Info", element)
    }

    /// Last index first, since a real server keeps no order.
    pub fn nic_section(self, vm: &Vm) -> Element {
        let nics = vm.nics.iter().rev().map(|nic| {
            let ip = self.state.reported_ip(vm, nic);
            Element::new("NetworkConnection")
                .attr("needsCustomization", vm.needs_customization)
                .attr("network", &nic.network)
                .leaf("NetworkConnectionIndex", nic.index)
                .leaf_if("IpAddress", ip)
                .leaf_if("IpType", ip.map(|_| "IPV4"))
                .leaf("IsConnected", nic.connected)
                .leaf_if("MACAddress", Some(&nic.mac).filter(|mac| !mac.is_empty()))
                .leaf("IpAddressAllocationMode", nic.allocation.word())
                .leaf("SecondaryIpAddressAllocationMode", "NONE")
                .leaf_if("NetworkAdapterType", Some(&nic.adapter).filter(|it| !it.is_empty()))
        });
        let primary = (!vm.nics.is_empty()).then_some(vm.primary_nic);
        self.section("NetworkConnectionSection", &vm.id, "networkConnectionSection")
            .leaf_if("PrimaryNetworkConnectionIndex", primary)
            .children(nics)
            .child(self.link(
                "edit",
                &vm.id,
                "/networkConnectionSection/",
                "networkConnectionSection",
            ))
    }

    pub fn customization_section(self, vm: &Vm) -> Element {
        let (id, path, settings) = (&vm.id, "guestCustomizationSection", &vm.customization);
        let head =
            self.section("GuestCustomizationSection", id, path).leaf("Enabled", settings.enabled);
        let fields = FIELDS.iter().fold(head, |section, (name, default)| {
            let own = settings.settings.get(*name).map(String::as_str);
            let value = if *name == "VirtualMachineId" { Some(urn::uuid(id)) } else { own };
            section.leaf_if(name, value.or(*default))
        });
        fields
            .leaf_if("CustomizationScript", settings.script.as_ref())
            .leaf("ComputerName", &settings.computer_name)
            .child(self.link("edit", id, &format!("/{path}/"), path))
    }

    pub fn customization_status(self, vm: &Vm) -> Element {
        Element::new("GuestCustomizationStatusSection")
            .leaf("ovf:Info", "Status of guest customization")
            .leaf("GuestCustStatus", self.state.customization_status(vm))
    }

    pub fn product_section(
        self,
        properties: &BTreeMap<String, String>,
        defaults: &BTreeSet<String>,
    ) -> Option<Element> {
        let section = Element::new("ovf:ProductSection").leaf("ovf:Info", "Custom properties");
        let property = |(key, value): (&String, &String)| {
            let is_default = defaults.contains(key);
            Element::new("ovf:Property")
                .attr("ovf:key", key)
                .attr("ovf:type", "string")
                .attr("ovf:userConfigurable", true)
                .attr("ovf:value", if is_default { value } else { "" })
                .leaf("ovf:Label", key)
                .children((!is_default).then(|| Element::new("ovf:Value").attr("ovf:value", value)))
        };
        (!properties.is_empty()).then(|| section.children(properties.iter().map(property)))
    }

    pub fn metadata(self, id: &str, entries: impl IntoIterator<Item = Entry>) -> Element {
        Element::new("Metadata")
            .attr("href", format_args!("{}/metadata", self.href(id)))
            .attr("type", media_type("metadata"))
            .children(entries.into_iter().map(|entry| self.metadata_entry(&entry, true)))
    }

    /// The default domain is left unsaid.
    pub fn metadata_entry(self, entry: &Entry, with_key: bool) -> Element {
        let domain = Element::new("Domain").attr("visibility", "READONLY").text("SYSTEM");
        let value =
            Element::new("TypedValue").attr("xsi:type", &entry.kind).leaf("Value", &entry.value);
        Element::new(if with_key { "MetadataEntry" } else { "MetadataValue" })
            .attr("type", media_type("metadata.value"))
            .children(entry.is_system.then_some(domain))
            .leaf_if("Key", with_key.then_some(&entry.key))
            .child(value)
    }
}
