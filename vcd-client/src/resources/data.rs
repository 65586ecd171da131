//! Look-ups by name. A name that is not found fails the plan, and the error lists the choices.

use std::net::IpAddr;

use iac_core::backend::{DataSource, Schema, async_trait};
use iac_core::{Context, Error, MiB, Result};

use super::checks::unknown;
use super::{CloudDirector, Tenant};
use crate::api::{
    CatalogId, EdgeGatewayId, NetworkId, PortProfileId, SizingPolicyId, StorageProfileId,
    TemplateId, VappId, VdcId,
};

/// The one of `all` that has `name`.
fn only<'a, T>(kind: &str, name: &str, all: &'a [T], name_of: fn(&T) -> &str) -> Result<&'a T> {
    let mut found = all.iter().filter(|candidate| name_of(candidate) == name);
    match (found.next(), found.next()) {
        (Some(only), None) => Ok(only),
        (None, _) => Err(unknown(kind, name, all.iter().map(name_of)).into()),
        _ => Err(Error::new(format!("more than one {kind} is named {name:?}"))
            .with_detail("Rename one, or write the id in place of this look-up.")),
    }
}

/// `data.vcd_catalog`: a catalog of this organization, or one that is shared with it.
#[derive(Clone, Debug, Schema)]
#[non_exhaustive]
pub struct Catalog {
    /// Its name.
    pub name: String,
    /// Its id.
    #[iac(output)]
    pub id: Option<CatalogId>,
}

#[async_trait]
impl DataSource for Catalog {
    const TYPE_NAME: &'static str = "vcd_catalog";
    type Provider = CloudDirector;

    async fn read(&self, tenant: &Tenant) -> Result<Self> {
        let catalogs = tenant.catalogs().await?;
        let found = only("catalog", &self.name, &catalogs, |catalog| &catalog.name)?;
        Ok(Self { id: Some(found.id.clone()), ..self.clone() })
    }
}

/// `data.vcd_catalog_vapp_template`: a template to make VMs from.
#[derive(Clone, Debug, Schema)]
#[non_exhaustive]
pub struct VappTemplate {
    /// Its catalog.
    pub catalog_id: CatalogId,
    /// Its name.
    pub name: String,
    /// Its id.
    #[iac(output)]
    pub id: Option<TemplateId>,
}

#[async_trait]
impl DataSource for VappTemplate {
    const TYPE_NAME: &'static str = "vcd_catalog_vapp_template";
    type Provider = CloudDirector;

    async fn read(&self, tenant: &Tenant) -> Result<Self> {
        let catalogs = tenant.catalogs().await?;
        let catalog = catalogs.iter().find(|catalog| catalog.id == self.catalog_id);
        let catalog = catalog.context(format!("there is no catalog {}", self.catalog_id))?;
        let templates = tenant.client().templates(catalog).await?;
        let found = only("template", &self.name, &templates, |template| &template.name)?;
        Ok(Self { id: Some(found.id.clone()), ..self.clone() })
    }
}

/// `data.vcd_vapp`: a vApp of the provider's VDC.
#[derive(Clone, Debug, Schema)]
#[non_exhaustive]
pub struct Vapp {
    /// Its name.
    pub name: String,
    /// Its id.
    #[iac(output)]
    pub id: Option<VappId>,
    /// Its description.
    #[iac(output)]
    pub description: String,
    /// The networks that its VMs can use.
    #[iac(output)]
    pub network_names: Vec<String>,
    /// Its VMs, in alphabetical order.
    #[iac(output)]
    pub vm_names: Vec<String>,
}

#[async_trait]
impl DataSource for Vapp {
    const TYPE_NAME: &'static str = "vcd_vapp";
    type Provider = CloudDirector;

    async fn read(&self, tenant: &Tenant) -> Result<Self> {
        let vapp = tenant.existing_vapp(&tenant.vapp_named(&self.name).await?).await?;
        let mut vm_names: Vec<_> = vapp.vms.iter().map(|vm| vm.name.clone()).collect();
        vm_names.sort();
        Ok(Self {
            name: self.name.clone(),
            id: Some(vapp.id.clone()),
            description: vapp.description.clone(),
            network_names: vapp.networks.iter().map(|network| network.name.clone()).collect(),
            vm_names,
        })
    }
}

/// `data.vcd_org_vdc`: a virtual data center.
#[derive(Clone, Debug, Schema)]
#[non_exhaustive]
pub struct Vdc {
    /// Its name. The default is the provider's VDC.
    #[iac(computed)]
    pub name: Option<String>,
    /// Its id.
    #[iac(output)]
    pub id: Option<VdcId>,
    /// Its description.
    #[iac(output)]
    pub description: String,
    /// Its networks.
    #[iac(output)]
    pub network_names: Vec<String>,
    /// Its storage profiles.
    #[iac(output)]
    pub storage_profile_names: Vec<String>,
}

#[async_trait]
impl DataSource for Vdc {
    const TYPE_NAME: &'static str = "vcd_org_vdc";
    type Provider = CloudDirector;

    async fn read(&self, tenant: &Tenant) -> Result<Self> {
        let vdc = match &self.name {
            None => tenant.vdc().await?,
            Some(name) => {
                let all = tenant.client().vdcs().await?;
                tenant.client().vdc(&only("VDC", name, &all, |vdc| &vdc.name)?.id).await?.into()
            }
        };
        Ok(Self {
            name: Some(vdc.name.clone()),
            id: Some(vdc.id.clone()),
            description: vdc.description.clone(),
            network_names: vdc.networks.iter().map(|network| network.name.clone()).collect(),
            storage_profile_names: vdc.storage_profiles.iter().map(|p| p.name.clone()).collect(),
        })
    }
}

/// `data.vcd_org_network`: a routed, isolated or direct network that the provider's VDC can use.
#[derive(Clone, Debug, Schema)]
#[non_exhaustive]
pub struct OrgNetwork {
    /// Its name.
    pub name: String,
    /// Its id.
    #[iac(output)]
    pub id: Option<NetworkId>,
    /// Its gateway's address.
    #[iac(output)]
    pub gateway: Option<IpAddr>,
    /// Its prefix length.
    #[iac(output)]
    pub prefix_length: Option<u8>,
    /// Its name servers.
    #[iac(output)]
    pub dns: Vec<IpAddr>,
}

#[async_trait]
impl DataSource for OrgNetwork {
    const TYPE_NAME: &'static str = "vcd_org_network";
    type Provider = CloudDirector;

    async fn read(&self, tenant: &Tenant) -> Result<Self> {
        let (vdc, all) = (tenant.vdc().await?, tenant.all_networks().await?);
        let id = &only("network", &self.name, &vdc.networks, |network| &network.name)?.id;
        let found = all.iter().find(|(found, _)| found == id);
        let subnet = found.and_then(|(_, network)| network.subnets.first());
        Ok(Self {
            name: self.name.clone(),
            id: Some(id.clone()),
            gateway: subnet.map(|subnet| subnet.gateway.addr()),
            prefix_length: subnet.map(|subnet| subnet.gateway.prefix_len()),
            dns: subnet.iter().flat_map(|subnet| [subnet.dns1, subnet.dns2]).flatten().collect(),
        })
    }
}

/// `data.vcd_storage_profile`: a storage profile of the provider's VDC.
#[derive(Clone, Debug, Schema)]
#[non_exhaustive]
pub struct StorageProfile {
    /// Its name.
    pub name: String,
    /// Its id.
    #[iac(output)]
    pub id: Option<StorageProfileId>,
    /// Whether it holds what is given no profile.
    #[iac(output)]
    pub is_default: bool,
    /// Its quota, if it has one.
    #[iac(output, nullable, unit = "MiB")]
    pub limit: Option<MiB>,
}

#[async_trait]
impl DataSource for StorageProfile {
    const TYPE_NAME: &'static str = "vcd_storage_profile";
    type Provider = CloudDirector;

    async fn read(&self, tenant: &Tenant) -> Result<Self> {
        let id = tenant.storage_profile(&self.name).await?.id;
        let found = tenant.client().storage_profile(&id).await?;
        Ok(Self { id: Some(id), is_default: found.is_default, limit: found.limit, ..self.clone() })
    }
}

/// `data.vcd_vm_sizing_policy`: a sizing policy that the provider's VDC offers.
#[derive(Clone, Debug, Schema)]
#[non_exhaustive]
pub struct SizingPolicy {
    /// Its name.
    pub name: String,
    /// Its id.
    #[iac(output)]
    pub id: Option<SizingPolicyId>,
    /// The memory that it fixes.
    #[iac(output, nullable, unit = "MiB")]
    pub memory: Option<MiB>,
    /// The number of CPUs that it fixes.
    #[iac(output, nullable)]
    pub cpus: Option<u32>,
    /// The cores per socket that it fixes.
    #[iac(output, nullable)]
    pub cpu_cores: Option<u32>,
}

#[async_trait]
impl DataSource for SizingPolicy {
    const TYPE_NAME: &'static str = "vcd_vm_sizing_policy";
    type Provider = CloudDirector;

    async fn read(&self, tenant: &Tenant) -> Result<Self> {
        let policies = tenant.sizing_policies().await?;
        let found = only("sizing policy", &self.name, &policies, |policy| &policy.name)?;
        Ok(Self {
            name: self.name.clone(),
            id: Some(found.id.clone()),
            memory: found.memory,
            cpus: found.cpus,
            cpu_cores: found.cpu_cores,
        })
    }
}

/// `data.vcd_nsxt_edgegateway`: an edge gateway of the provider's VDC, or of a VDC group.
#[derive(Clone, Debug, Schema)]
#[non_exhaustive]
pub struct EdgeGateway {
    /// Its name.
    pub name: String,
    /// Its id.
    #[iac(output)]
    pub id: Option<EdgeGatewayId>,
    /// Its own external address.
    #[iac(output)]
    pub primary_ip: Option<IpAddr>,
}

#[async_trait]
impl DataSource for EdgeGateway {
    const TYPE_NAME: &'static str = "vcd_nsxt_edgegateway";
    type Provider = CloudDirector;

    async fn read(&self, tenant: &Tenant) -> Result<Self> {
        let mut edges = Vec::clone(&*tenant.edge_gateways().await?);
        edges.retain(|edge| edge.vdc().is_none_or(|vdc| vdc == *tenant.vdc_id()));
        let found = only("edge gateway", &self.name, &edges, |edge| &edge.name)?;
        Ok(Self { id: Some(found.id.clone()), primary_ip: found.primary_ip, ..self.clone() })
    }
}

/// `data.vcd_nsxt_app_port_profile`: named ports for NAT and firewall rules, such as `SSH`.
#[derive(Clone, Debug, Schema)]
#[non_exhaustive]
pub struct PortProfile {
    /// Its name.
    pub name: String,
    /// Its id.
    #[iac(output)]
    pub id: Option<PortProfileId>,
}

#[async_trait]
impl DataSource for PortProfile {
    const TYPE_NAME: &'static str = "vcd_nsxt_app_port_profile";
    type Provider = CloudDirector;

    async fn read(&self, tenant: &Tenant) -> Result<Self> {
        let profiles = tenant.client().port_profiles(tenant.vdc_id()).await?;
        let found = only("port profile", &self.name, &profiles, |profile| &profile.name)?;
        Ok(Self { id: Some(found.id.clone()), ..self.clone() })
    }
}
