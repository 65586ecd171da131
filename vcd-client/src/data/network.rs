//! Networks, edge gateways and port profiles.

use std::net::IpAddr;

use iac_core::backend::{DataSource, Schema, async_trait};
use iac_core::{IntoValue, Result};

use super::only;
use crate::{CloudDirector, Connection, EdgeGatewayId, NetworkId, PortProfileId};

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

impl OrgNetwork {
    /// Looks for the network with exactly this name.
    pub fn named(name: impl IntoValue<String>) -> OrgNetworkBuilder {
        Self::builder().name(name.into_value())
    }
}

#[async_trait]
impl DataSource for OrgNetwork {
    const TYPE_NAME: &'static str = "vcd_org_network";
    type Provider = CloudDirector;

    async fn read(&self, api: &Connection) -> Result<Self> {
        let (vdc, all) = (api.vdc().await?, api.all_networks().await?);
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

impl EdgeGateway {
    /// Looks for the edge gateway with exactly this name.
    pub fn named(name: impl IntoValue<String>) -> EdgeGatewayBuilder {
        Self::builder().name(name.into_value())
    }
}

#[async_trait]
impl DataSource for EdgeGateway {
    const TYPE_NAME: &'static str = "vcd_nsxt_edgegateway";
    type Provider = CloudDirector;

    async fn read(&self, api: &Connection) -> Result<Self> {
        let mut edges = Vec::clone(&*api.edge_gateways().await?);
        edges.retain(|edge| edge.vdc().is_none_or(|vdc| vdc == *api.vdc_id()));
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

impl PortProfile {
    /// Looks for the port profile with exactly this name.
    pub fn named(name: impl IntoValue<String>) -> PortProfileBuilder {
        Self::builder().name(name.into_value())
    }
}

#[async_trait]
impl DataSource for PortProfile {
    const TYPE_NAME: &'static str = "vcd_nsxt_app_port_profile";
    type Provider = CloudDirector;

    async fn read(&self, api: &Connection) -> Result<Self> {
        let profiles = api.client().port_profiles(api.vdc_id()).await?;
        let found = only("port profile", &self.name, &profiles, |profile| &profile.name)?;
        Ok(Self { id: Some(found.id.clone()), ..self.clone() })
    }
}
