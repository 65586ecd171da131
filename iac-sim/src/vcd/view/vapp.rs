//! A vApp and its own sections.

use super::View;
use crate::server::timestamp;
use crate::vcd::wire::urn;
use crate::vcd::wire::write::{Element, media_type};
use crate::vcd::{Quirk, Subnet, Vapp, VappNetwork};

impl View<'_> {
    pub fn vapp(self, vapp: &Vapp) -> Element {
        let id = &vapp.id;
        let with_spec = !self.state.has(Quirk::ChildrenWithoutSpec);
        let vms = self.state.vms_of(vapp).map(|vm| self.vm(vm, with_spec));
        let networks = vapp.networks.iter().map(|network| {
            self.link("down", &network.id, "", "vAppNetwork").attr("name", &network.name)
        });
        self.reference("VApp", id)
            .attr("ovfDescriptorUploaded", true)
            .attr("deployed", vapp.deployed)
            .attr("status", self.state.vapp_status(vapp).0)
            .children(self.power_links(id, vapp.deployed))
            .children(networks)
            .child(self.link("recompose", id, "/action/recomposeVApp", "recomposeVAppParams"))
            .child(self.link_to("up", &vapp.vdc))
            .child(self.link("edit", id, "", "vApp"))
            .child(self.link("down", id, "/metadata", "metadata"))
            .child(self.link("down", id, "/productSections/", "productSections"))
            .leaf("Description", &vapp.description)
            .children(self.tasks_on(id))
            .child(self.vapp_lease_section(vapp))
            .child(self.network_config_section(id, &vapp.networks))
            .leaf("DateCreated", timestamp(vapp.created))
            .child(self.owner())
            .leaf("autoNature", vapp.hidden)
            .leaf("InMaintenanceMode", false)
            .children(Element::around("Children", vms))
    }

    pub(super) fn power_links(self, id: &str, deployed: bool) -> Vec<Element> {
        let mut links = vec![self.link("power:powerOn", id, "/power/action/powerOn", "")];
        if deployed {
            links.push(self.link("power:powerOff", id, "/power/action/powerOff", ""));
            links.push(self.link("undeploy", id, "/action/undeploy", "undeployVAppParams"));
        } else {
            links.push(self.link("deploy", id, "/action/deploy", "deployVAppParams"));
            links.push(self.link("remove", id, "", ""));
        }
        links
    }

    pub fn vapp_lease_section(self, vapp: &Vapp) -> Element {
        self.lease_section(&vapp.id, Some(vapp.runtime_lease_seconds), vapp.storage_lease_seconds)
    }

    pub fn lease_section(self, id: &str, runtime: Option<u32>, storage: u32) -> Element {
        self.section("LeaseSettingsSection", id, "leaseSettingsSection")
            .child(self.link("edit", id, "/leaseSettingsSection/", "leaseSettingsSection"))
            .leaf_if("DeploymentLeaseInSeconds", runtime)
            .leaf("StorageLeaseInSeconds", storage)
    }

    pub fn network_config_section(self, id: &str, networks: &[VappNetwork]) -> Element {
        let deployed = self.state.vapps.lookup(id).is_some_and(|vapp| vapp.deployed);
        let configs = networks.iter().map(|network| {
            let reset = format!("{}/action/reset", self.admin_href(&network.id));
            Element::new("NetworkConfig")
                .attr("networkName", &network.name)
                .child(Element::new("Link").attr("rel", "repair").attr("href", reset))
                .leaf("Description", &network.description)
                .child(self.network_configuration(network))
                .leaf("IsDeployed", deployed)
        });
        self.section("NetworkConfigSection", id, "networkConfigSection")
            .child(self.link("edit", id, "/networkConfigSection/", "networkConfigSection"))
            .children(configs)
    }

    pub fn vapp_network(self, vapp: &Vapp, network: &VappNetwork) -> Element {
        Element::new("VAppNetwork")
            .attr("deployed", vapp.deployed)
            .attr("name", &network.name)
            .attr("id", &network.id)
            .attr("href", self.href(&network.id))
            .attr("type", media_type("vAppNetwork"))
            .child(self.link_to("up", &vapp.id))
            .leaf("Description", &network.description)
            .child(self.network_configuration(network))
    }

    fn admin_href(self, network: &str) -> String {
        format!("{}/api/admin/network/{}", self.base, urn::uuid(network))
    }

    fn network_configuration(self, network: &VappNetwork) -> Element {
        let parent = network.parent.as_ref().and_then(|id| self.state.networks.lookup(id));
        let subnet = network.subnet.as_ref().or(parent.map(|parent| &parent.subnet));
        let parent = parent.map(|parent| {
            Element::new("ParentNetwork")
                .attr("href", self.admin_href(&parent.id))
                .attr("id", urn::uuid(&parent.id))
                .attr("name", &parent.name)
        });
        Element::new("Configuration")
            .children(subnet.map(|subnet| self.ip_scopes(subnet, network.subnet.is_none())))
            .children(parent)
            .leaf("FenceMode", &network.fence_mode)
            .leaf("RetainNetInfoAcrossDeployments", network.retains_addresses)
    }

    pub(super) fn ip_scopes(self, subnet: &Subnet, is_inherited: bool) -> Element {
        let ranges = subnet.pool.iter().map(|range| {
            Element::new("IpRange")
                .leaf("StartAddress", range.start())
                .leaf("EndAddress", range.end())
        });
        let scope = Element::new("IpScope")
            .leaf("IsInherited", is_inherited)
            .leaf("Gateway", subnet.gateway)
            .leaf("Netmask", subnet.net().netmask())
            .leaf("SubnetPrefixLength", subnet.prefix_length)
            .leaf_if("Dns1", subnet.dns[0])
            .leaf_if("Dns2", subnet.dns[1])
            .leaf_if("DnsSuffix", Some(&subnet.dns_suffix).filter(|suffix| !suffix.is_empty()))
            .leaf("IsEnabled", true)
            .children(Element::around("IpRanges", ranges));
        Element::new("IpScopes").child(scope)
    }
}
