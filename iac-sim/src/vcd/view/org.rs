//! The organization, its VDCs and what lies directly in them.

use super::View;
use crate::vcd::model::catalog::{DEFAULT_POLICY, Named, StorageProfile};
use crate::vcd::model::vm::HARDWARE_VERSIONS;
use crate::vcd::wire::write::Element;
use crate::vcd::{IndependentDisk, Network, Quirk};

impl View<'_> {
    pub fn org(self) -> Element {
        let (state, org) = (self.state, &self.state.org);
        let below = state.vdcs.iter().chain(state.catalogs.iter());
        self.reference("Org", &org.id)
            .children(below.map(|object| self.link_to("down", &object.id)))
            .child(self.link("down", &org.id, "/metadata", "metadata"))
            .leaf("Description", "")
            .leaf("FullName", &org.name)
    }

    pub fn admin_org(self) -> Element {
        let (state, org) = (self.state, &self.state.org);
        let leases = Element::new("VAppLeaseSettings")
            .leaf("DeploymentLeaseSeconds", 0)
            .leaf("StorageLeaseSeconds", 0);
        let catalogs = state.catalogs.iter().map(|it| self.reference("CatalogReference", &it.id));
        let vdcs = state.vdcs.iter().map(|vdc| self.reference("Vdc", &vdc.id));
        self.reference("AdminOrg", &org.id)
            .leaf("FullName", &org.name)
            .leaf("IsEnabled", true)
            .children(Element::around("Settings", [leases]))
            .children(Element::around("Catalogs", catalogs))
            .children(Element::around("Vdcs", vdcs))
    }

    /// The actions that make a standalone VM, from a template and blank.
    pub fn standalone_actions(self) -> [&'static str; 2] {
        if self.state.has(Quirk::OtherStandalonePaths) {
            ["instantiateStandaloneVm", "createStandaloneVm"]
        } else {
            ["instantiateVmTemplate", "createVm"]
        }
    }

    pub fn vdc(self, Named { id, .. }: &Named) -> Element {
        let state = self.state;
        let [from_template, blank] = self.standalone_actions();
        let add = |action: &str, media| self.link("add", id, &format!("/action/{action}"), media);
        let capacity = |name, units| {
            let amounts = ["Allocated", "Limit", "Reserved", "Used"];
            amounts
                .iter()
                .fold(Element::new(name).leaf("Units", units), |it, name| it.leaf(name, 0))
        };
        let vapps = state.vapps.iter().filter(|it| it.vdc == *id).map(|it| &it.id);
        let disks = state.disks.iter().filter(|it| it.vdc == *id).map(|it| &it.id);
        let templates = state.templates.iter().filter(|_| state.home_vdc().id == *id);
        let entities = vapps.chain(disks).chain(templates.map(|it| &it.id));
        let entities = entities.map(|id| self.reference("ResourceEntity", id));
        let networks = state.networks.iter().filter(|it| it.vdc == *id);
        let networks = networks.map(|it| self.reference("Network", &it.id));
        let profiles = state.storage_profiles.iter().filter(|it| it.vdc == *id);
        let profiles = profiles.map(|it| self.reference("VdcStorageProfile", &it.id));
        let versions = HARDWARE_VERSIONS.map(|number| {
            let name = format!("vmx-{number}");
            Element::new("SupportedHardwareVersion").attr("name", &name).text(name)
        });
        let default_policy = state.policies.find(DEFAULT_POLICY);
        self.reference("Vdc", id)
            .attr("status", 1)
            .child(self.link_to("up", &state.org.id))
            .child(self.link("down", id, "/metadata", "metadata"))
            .child(add("composeVApp", "composeVAppParams"))
            .child(add(from_template, "instantiateVmTemplateParams"))
            .child(add(blank, "createVmParams"))
            .child(self.link("add", id, "/disk", "diskCreateParams"))
            .leaf("Description", "")
            .leaf("AllocationModel", "Flex")
            .children(Element::around(
                "ComputeCapacity",
                [capacity("Cpu", "MHz"), capacity("Memory", "MB")],
            ))
            .child(Element::new("ResourceEntities").children(entities))
            .child(Element::new("AvailableNetworks").children(networks))
            .children(Element::around(
                "Capabilities",
                Element::around("SupportedHardwareVersions", versions),
            ))
            .leaf("NicQuota", 0)
            .leaf("NetworkQuota", 1000)
            .leaf("VmQuota", 0)
            .leaf("IsEnabled", true)
            .children(Element::around("VdcStorageProfiles", profiles))
            .children(default_policy.map(|it| self.reference("DefaultComputePolicy", &it.id)))
            .leaf("VCpuInMhz2", 1000)
    }

    pub fn storage_profile(self, profile: &StorageProfile) -> Element {
        let iops = Element::new("IopsSettings")
            .leaf("Enabled", false)
            .leaf("DiskIopsMax", 0)
            .leaf("DiskIopsDefault", 0)
            .leaf("StorageProfileIopsLimit", 0)
            .leaf("DiskIopsPerGbMax", 0);
        self.reference("VdcStorageProfile", &profile.id)
            .child(self.link_to("up", &profile.vdc))
            .leaf("Enabled", true)
            .leaf("Units", "MB")
            .leaf("Limit", 0)
            .leaf("Default", profile.name == self.state.default_storage_profile())
            .child(iops)
            .leaf("StorageUsedMB", 0)
            .leaf("IopsAllocated", 0)
    }

    pub(super) fn profile_reference(self, vdc: &str, name: &str) -> Option<Element> {
        Some(self.reference("StorageProfile", &self.state.storage_profile_in(vdc, name)?.id))
    }

    pub fn org_network(self, network: &Network) -> Element {
        let fence_mode = if network.edge_gateway.is_some() { "natRouted" } else { "isolated" };
        let configuration = Element::new("Configuration")
            .child(self.ip_scopes(&network.subnet, false))
            .leaf("FenceMode", fence_mode)
            .leaf("RetainNetInfoAcrossDeployments", false);
        self.reference("OrgVdcNetwork", &network.id)
            .attr("status", network.stage.status().0)
            .child(self.link_to("up", &network.vdc))
            .leaf("Description", &network.description)
            .children(self.tasks_on(&network.id))
            .child(configuration)
            .children(network.edge_gateway.as_ref().map(|id| self.reference("EdgeGateway", id)))
            .leaf("IsShared", false)
    }

    pub fn disk(self, disk: &IndependentDisk) -> Element {
        let id = &disk.id;
        // A real server offers these only while the disk is detached.
        let is_free = self.state.check_detached(id).is_ok();
        let changes = [self.link("edit", id, "", "disk"), self.link("remove", id, "", "")];
        self.reference("Disk", id)
            .attr("status", disk.stage.status().0)
            .attr("sizeMb", disk.size_mb)
            .attr("busType", &disk.bus_type)
            .attr("busSubType", &disk.bus_sub_type)
            .attr("encrypted", false)
            .attr("shareable", disk.is_shareable())
            .attr("sharingType", &disk.sharing_type)
            .child(self.link_to("up", &disk.vdc))
            .children(changes.into_iter().filter(|_| is_free))
            .child(self.link("down", id, "/attachedVms", "vms"))
            .child(self.link("down", id, "/metadata", "metadata"))
            .leaf("Description", &disk.description)
            .children(self.tasks_on(id))
            .children(self.profile_reference(&disk.vdc, &disk.storage_profile))
            .child(self.owner())
    }
}
