//! An organization's networks.

use std::net::IpAddr;

use iac_core::http::Method;
use ipnet::IpNet;
use serde_json::{Value as Json, json};

use super::json::{self, members, parsed, text};
use super::listing::PAGE_SIZE;
use super::xml::Element;
use super::{Client, EdgeGateway, EdgeGatewayId, Error, IpRange, NetworkId, Result, Task};

pub(super) const NETWORKS: &str = "1.0.0/orgVdcNetworks";

/// This list alone refuses larger pages.
pub(super) const NETWORKS_A_PAGE: usize = 32;

/// A network of the organization.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct OrgNetwork {
    /// Its name.
    pub name: String,
    /// Its description.
    pub description: String,
    /// Its addresses.
    pub subnets: Vec<Subnet>,
    source: Json,
}

/// The addresses of a network.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Subnet {
    /// The gateway's address, with the network's prefix length.
    pub gateway: IpNet,
    /// The first name server.
    pub dns1: Option<IpAddr>,
    /// The second name server.
    pub dns2: Option<IpAddr>,
    /// The search domain.
    pub dns_suffix: String,
    /// What NICs in the mode `Pool` draw from.
    pub pool: Vec<IpRange>,
}

/// An address that is in use.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Allocation {
    /// The address.
    pub ip: IpAddr,
    /// The name of the VM or gateway that has it.
    pub holder: String,
}

impl Subnet {
    /// A subnet with no name servers and no pool.
    pub fn new(gateway: IpNet) -> Self {
        Self { gateway, dns1: None, dns2: None, dns_suffix: String::new(), pool: Vec::new() }
    }

    pub(super) fn of_scope(scope: &Element) -> Option<Self> {
        let address = |parent: &Element, name| parent.value::<IpAddr>(name).ok().flatten();
        let gateway = address(scope, "Gateway")?;
        let gateway = match scope.value("SubnetPrefixLength").ok()? {
            Some(length) => IpNet::new(gateway, length),
            None => IpNet::with_netmask(gateway, address(scope, "Netmask")?),
        };
        let range = |range| {
            IpRange::new(address(range, "StartAddress")?, address(range, "EndAddress")?).ok()
        };
        Some(Self {
            gateway: gateway.ok()?,
            dns1: address(scope, "Dns1"),
            dns2: address(scope, "Dns2"),
            dns_suffix: scope.text("DnsSuffix").unwrap_or_default().to_owned(),
            pool: scope.listed("IpRanges", "IpRange").filter_map(range).collect(),
        })
    }

    fn read(json: &Json) -> Option<Self> {
        let length = json["prefixLength"].as_u64()?.try_into().ok()?;
        let range = |range: &Json| {
            IpRange::new(parsed(&range["startAddress"])?, parsed(&range["endAddress"])?).ok()
        };
        Some(Self {
            gateway: IpNet::new(parsed(&json["gateway"])?, length).ok()?,
            dns1: parsed(&json["dnsServer1"]),
            dns2: parsed(&json["dnsServer2"]),
            dns_suffix: text(&json["dnsSuffix"]),
            pool: members(&json["ipRanges"]["values"]).map(range).collect::<Option<_>>()?,
        })
    }

    fn write(&self) -> Json {
        let range =
            |range: &IpRange| json!({ "startAddress": range.first(), "endAddress": range.last() });
        let server = |address: Option<IpAddr>| address.map(|ip| ip.to_string()).unwrap_or_default();
        json!({
            "gateway": self.gateway.addr(),
            "prefixLength": self.gateway.prefix_len(),
            "dnsServer1": server(self.dns1),
            "dnsServer2": server(self.dns2),
            "dnsSuffix": self.dns_suffix,
            "ipRanges": { "values": self.pool.iter().map(range).collect::<Vec<_>>() },
        })
    }
}

impl OrgNetwork {
    /// A network to be created behind `edge`.
    pub fn routed(name: impl Into<String>, edge: &EdgeGateway, subnet: Subnet) -> Self {
        let source = json!({
            "networkType": "NAT_ROUTED",
            "ownerRef": { "id": edge.owner },
            "connection": { "routerRef": { "id": edge.id }, "connectionType": "INTERNAL" },
        });
        Self { name: name.into(), description: String::new(), subnets: vec![subnet], source }
    }

    /// The gateway that routes it.
    pub fn edge_gateway(&self) -> Option<EdgeGatewayId> {
        parsed(&self.source["connection"]["routerRef"]["id"])
    }

    /// Whether the server could not make it.
    pub fn has_failed(&self) -> bool {
        self.source["status"] == "REALIZATION_FAILED"
    }

    fn read(source: Json) -> Result<(NetworkId, Self)> {
        let id = json::decode(source["id"].clone())?;
        let subnets =
            members(&source["subnets"]["values"]).map(Subnet::read).collect::<Option<_>>();
        let subnets = subnets.ok_or_else(|| Error::unexpected("a subnet is malformed"))?;
        let (name, description) = (text(&source["name"]), text(&source["description"]));
        Ok((id, Self { name, description, subnets, source }))
    }

    fn write(&self) -> Json {
        let mut json = self.source.clone();
        json["name"] = self.name.as_str().into();
        json["description"] = self.description.as_str().into();
        json["subnets"] =
            json!({ "values": self.subnets.iter().map(Subnet::write).collect::<Vec<_>>() });
        json
    }
}

impl Client {
    /// The organization's networks.
    pub async fn networks(&self) -> Result<Vec<(NetworkId, OrgNetwork)>> {
        self.list_as(NETWORKS, "", NETWORKS_A_PAGE, OrgNetwork::read).await
    }

    /// Reads a network.
    pub async fn network(&self, id: &NetworkId) -> Result<OrgNetwork> {
        Ok(self.get_as(&format!("{NETWORKS}/{id}"), OrgNetwork::read).await?.1)
    }

    /// The addresses of a network that are in use.
    pub async fn allocations(&self, id: &NetworkId) -> Result<Vec<Allocation>> {
        let all =
            self.list(&format!("{NETWORKS}/{id}/allocatedIpAddresses"), "", PAGE_SIZE).await?;
        let read = |json: &Json| {
            Some(Allocation { ip: parsed(&json["ipAddress"])?, holder: text(&json["entityName"]) })
        };
        Ok(all.iter().filter_map(read).collect())
    }

    /// Makes a network. The task's owner is the new network.
    pub async fn create_network(&self, network: &OrgNetwork) -> Result<Task> {
        self.start_cloud(Method::Post, NETWORKS, Some(network.write())).await
    }

    /// Replaces a network's settings.
    pub async fn update_network(&self, id: &NetworkId, network: &OrgNetwork) -> Result<Task> {
        self.start_cloud(Method::Put, &format!("{NETWORKS}/{id}"), Some(network.write())).await
    }

    /// Deletes a network that no vApp uses.
    pub async fn delete_network(&self, id: &NetworkId) -> Result<Task> {
        self.start_cloud(Method::Delete, &format!("{NETWORKS}/{id}"), None).await
    }
}
