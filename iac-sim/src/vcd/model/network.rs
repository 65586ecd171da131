//! The organization's networks.

use std::net::Ipv4Addr;
use std::ops::RangeInclusive;

use ipnet::Ipv4Net;

use super::table::entity;
use super::vm::Stage;
use super::{State, check_name};
use crate::vcd::wire::error::{ApiError, Result, require};
use crate::vcd::wire::urn;

/// The addresses of a network.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Subnet {
    /// The router's address.
    pub gateway: Ipv4Addr,
    /// From 1 to 30.
    pub prefix_length: u8,
    /// The first and second name server.
    pub dns: [Option<Ipv4Addr>; 2],
    /// Empty if it has none.
    pub dns_suffix: String,
    /// The static pool.
    pub pool: Vec<RangeInclusive<Ipv4Addr>>,
}

impl Subnet {
    /// From text such as `10.0.0.1/24`, with the third quarter as the pool.
    pub(crate) fn around(gateway: &str) -> Result<Self> {
        let net =
            gateway.parse::<Ipv4Net>().ok().filter(|net| (1..=28).contains(&net.prefix_len()));
        let net = net.ok_or_else(|| {
            ApiError::bad(format!("'{gateway}' is not a gateway like 10.0.0.1/24, from /1 to /28"))
        })?;
        let (first, quarter) = (net.network().to_bits(), net.hostmask().to_bits() / 4 + 1);
        let pool = Ipv4Addr::from(first + 2 * quarter + 1)..=(first + 3 * quarter - 2).into();
        Ok(Self {
            gateway: net.addr(),
            prefix_length: net.prefix_len(),
            dns: [Some(net.addr()), None],
            dns_suffix: String::new(),
            pool: vec![pool],
        })
    }

    pub(crate) fn net(&self) -> Ipv4Net {
        Ipv4Net::new(self.gateway, self.prefix_length).unwrap_or_else(|_| self.gateway.into())
    }

    pub(crate) fn has_host(&self, ip: Ipv4Addr) -> bool {
        self.net().network() < ip && ip < self.net().broadcast()
    }

    pub(crate) fn pool_size(&self) -> u64 {
        let bits = |ip: &Ipv4Addr| u64::from(ip.to_bits());
        self.pool.iter().map(|it| (bits(it.end()) + 1).saturating_sub(bits(it.start()))).sum()
    }

    pub(crate) fn check(&self) -> Result<()> {
        let Self { gateway, prefix_length, .. } = self;
        require!(
            (1..=30).contains(prefix_length) && self.has_host(*gateway),
            "{gateway}/{prefix_length} is not a valid gateway CIDR."
        );
        for (index, range) in self.pool.iter().enumerate() {
            let (start, end) = (*range.start(), *range.end());
            require!(
                start <= end && self.has_host(start) && self.has_host(end),
                "The IP range {start}-{end} is not within the subnet {gateway}/{prefix_length}."
            );
            require!(!range.contains(gateway), "The IP range {start}-{end} includes the gateway.");
            require!(
                self.pool
                    .iter()
                    .take(index)
                    .all(|other| *other.end() < start || end < *other.start()),
                "The IP range {start}-{end} overlaps another."
            );
        }
        Ok(())
    }
}

/// One of the organization's networks.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Network {
    /// Its URN.
    pub id: String,
    /// Unique in its VDC.
    pub name: String,
    /// Empty if it has none.
    pub description: String,
    /// The URN of its VDC.
    pub vdc: String,
    /// The URN of the edge gateway that routes it. An isolated network has none.
    pub edge_gateway: Option<String>,
    /// Its addresses.
    pub subnet: Subnet,
    /// `INTERNAL`, `SUBINTERFACE`, `DISTRIBUTED` or `NON_DISTRIBUTED`.
    pub interface_type: String,
    /// Whether guests may tag their own VLANs.
    pub guest_vlan_allowed: bool,
    /// Whether its route is advertised.
    pub route_advertised: bool,
    pub(crate) stage: Stage,
}

entity!(Network, "network");

impl State {
    pub fn add_routed_network(&mut self, name: &str, subnet: Subnet) -> Result<String> {
        let id = urn::new("network");
        let network = Network {
            id: id.clone(),
            name: name.to_owned(),
            description: String::new(),
            vdc: self.home_vdc().id.clone(),
            edge_gateway: self.edges.iter().next().map(|edge| edge.id.clone()),
            subnet,
            interface_type: "INTERNAL".into(),
            guest_vlan_allowed: false,
            route_advertised: false,
            stage: Stage::Ready,
        };
        self.check_network(&network)?;
        self.networks.put(network);
        Ok(id)
    }

    /// Checks a new network, or an update of one.
    pub fn check_network(&self, network: &Network) -> Result<()> {
        let Network { id, name, vdc, edge_gateway, subnet, .. } = network;
        check_name(name)?;
        subnet.check()?;
        self.vdcs.get(vdc)?;
        if let Some(edge) = edge_gateway {
            require!(self.edges.get(edge)?.vdc == *vdc, "The edge gateway is in another VDC.");
        }
        for other in self.networks.iter().filter(|other| other.id != *id && other.vdc == *vdc) {
            if other.name == *name {
                return Err(ApiError::duplicate(name));
            }
            let (ours, theirs) = (subnet.net(), other.subnet.net());
            let overlaps = ours.contains(&theirs.trunc()) || theirs.contains(&ours.trunc());
            require!(
                !(overlaps && edge_gateway.is_some() && other.edge_gateway == *edge_gateway),
                "The subnet {ours} overlaps that of network \"{}\" on the same gateway.",
                other.name
            );
        }
        let Some(old) = self.networks.lookup(id) else { return Ok(()) };
        require!(
            old.subnet.net() == subnet.net() && old.vdc == *vdc,
            "The gateway, prefix length and owner of network \"{name}\" cannot be changed."
        );
        let in_pool = |subnet: &Subnet, ip| subnet.pool.iter().any(|range| range.contains(ip));
        for ip in self.addresses.get(id).into_iter().flat_map(|taken| taken.keys()) {
            require!(
                in_pool(subnet, ip) || !in_pool(&old.subnet, ip),
                "IP address {ip} is in use, and cannot be removed from the static pool."
            );
        }
        Ok(())
    }

    pub fn check_network_unused(&self, id: &str) -> Result<()> {
        let name = &self.networks.get(id)?.name;
        for vapp in self.vapps.iter() {
            require!(
                vapp.networks.iter().all(|network| network.parent.as_deref() != Some(id)),
                "Network \"{name}\" cannot be deleted, because it is in use by vApp \"{}\".",
                vapp.name
            );
        }
        Ok(())
    }

    pub fn used_addresses(&self, network: &str) -> usize {
        self.addresses.get(network).map_or(0, |taken| taken.len())
    }
}
