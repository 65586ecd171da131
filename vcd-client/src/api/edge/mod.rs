//! NSX-T edge gateways, with their NAT rules, firewall and IP sets.

mod firewall;
mod ip_set;
mod nat;

use std::net::IpAddr;

use serde_json::Value as Json;

pub use firewall::{Direction, FirewallAction, FirewallRule, IpProtocol};
pub use ip_set::IpSet;
pub use nat::{FirewallMatch, NatRule, NatType};

use super::json::{self, members, parsed, text};
use super::listing::PAGE_SIZE;
use super::{Client, EdgeGatewayId, Named, PortProfileId, Result, VdcId};

/// An NSX-T edge gateway.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct EdgeGateway {
    /// Its id.
    pub id: EdgeGatewayId,
    /// Its name.
    pub name: String,
    /// Its own external address.
    pub primary_ip: Option<IpAddr>,
    /// The URN of its VDC or VDC group.
    pub(super) owner: String,
}

impl EdgeGateway {
    /// Its VDC, unless it belongs to a VDC group.
    pub fn vdc(&self) -> Option<VdcId> {
        self.owner.parse().ok()
    }

    fn read(json: Json) -> Result<Self> {
        let uplinks = members(&json["edgeGatewayUplinks"]);
        let mut subnets = uplinks.flat_map(|uplink| members(&uplink["subnets"]["values"]));
        Ok(Self {
            id: json::decode(json["id"].clone())?,
            name: text(&json["name"]),
            primary_ip: subnets.find_map(|subnet| parsed(&subnet["primaryIp"])),
            owner: text(&json["ownerRef"]["id"]),
        })
    }
}

impl EdgeGatewayId {
    fn path(&self) -> String {
        format!("1.0.0/edgeGateways/{self}")
    }
}

impl Client {
    /// The organization's edge gateways.
    pub async fn edge_gateways(&self) -> Result<Vec<EdgeGateway>> {
        self.list_as("1.0.0/edgeGateways", "", PAGE_SIZE, EdgeGateway::read).await
    }

    /// The application port profiles that a VDC can use, the system's included.
    pub async fn port_profiles(&self, vdc: &VdcId) -> Result<Vec<Named<PortProfileId>>> {
        let filter = format!("_context=={vdc}");
        self.list_as("1.0.0/applicationPortProfiles", &filter, PAGE_SIZE, json::decode).await
    }
}
