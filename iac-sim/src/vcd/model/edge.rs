//! NSX-T edge gateways, with their NAT rules, firewall rules and IP sets.

use std::net::{IpAddr, Ipv4Addr};
use std::ops::RangeInclusive;

use ipnet::IpNet;
use serde_json::{Value, json};

use super::table::entity;
use super::vm::Stage;
use super::{State, check_name};
use crate::vcd::wire::error::{ApiError, Result, require};
use crate::vcd::wire::urn;

pub const UPLINK_GATEWAY: Ipv4Addr = Ipv4Addr::new(203, 0, 113, 1);
pub const UPLINK_ADDRESSES: RangeInclusive<Ipv4Addr> =
    Ipv4Addr::new(203, 0, 113, 10)..=Ipv4Addr::new(203, 0, 113, 29);
const GROUP_LISTS: [&str; 2] = ["sourceFirewallGroups", "destinationFirewallGroups"];

/// An NSX-T edge gateway.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct EdgeGateway {
    /// Its URN.
    pub id: String,
    /// Its name.
    pub name: String,
    /// The URN of its VDC.
    pub vdc: String,
    /// As the API shows them, oldest first.
    pub nat_rules: Vec<Value>,
    /// Its `userDefinedRules`, as the API shows them.
    pub firewall_rules: Vec<Value>,
}

/// A firewall group of addresses.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct IpSet {
    /// Its URN.
    pub id: String,
    /// Unique on its gateway.
    pub name: String,
    /// Empty if it has none.
    pub description: String,
    /// The URN of its gateway.
    pub edge_gateway: String,
    /// Addresses, ranges and networks.
    pub addresses: Vec<String>,
    pub(crate) stage: Stage,
}

entity!(EdgeGateway, "edge gateway");
entity!(IpSet, "IP set");

impl EdgeGateway {
    pub(super) fn new(name: &str, vdc: &str) -> Self {
        let (id, name, vdc) = (urn::new("gateway"), name.to_owned(), vdc.to_owned());
        Self { id, name, vdc, nat_rules: Vec::new(), firewall_rules: Vec::new() }
    }

    pub(crate) fn identify_rules(&mut self) {
        let rules = self.nat_rules.iter_mut().chain(&mut self.firewall_rules);
        for rule in rules.filter_map(Value::as_object_mut) {
            if rule.get("id").is_none_or(Value::is_null) {
                rule.insert("id".into(), json!(uuid::Uuid::new_v4().to_string()));
                rule.insert("version".into(), json!({"version": 0}));
            }
        }
    }
}

/// The first and last address of `10.0.0.1`, `10.0.0.0/24` or `10.0.0.1-10.0.0.9`.
pub fn span(text: &str) -> Result<(IpAddr, IpAddr)> {
    let parse = || match text.split_once('-') {
        Some((first, last)) => Some((first.parse().ok()?, last.parse().ok()?)),
        None if text.contains('/') => {
            text.parse().ok().map(|net: IpNet| (net.network(), net.broadcast()))
        }
        None => text.parse().ok().map(|ip| (ip, ip)),
    };
    let is_range =
        |(first, last): &(IpAddr, IpAddr)| first <= last && first.is_ipv4() == last.is_ipv4();
    parse().filter(is_range).ok_or_else(|| {
        ApiError::bad(format!("\"{text}\" is not a valid IP address, range or CIDR."))
    })
}

impl State {
    pub fn check_ip_set(&self, set: &IpSet) -> Result<()> {
        check_name(&set.name)?;
        self.edges.get(&set.edge_gateway)?;
        let is_rival = |other: &IpSet| {
            other.name == set.name && other.edge_gateway == set.edge_gateway && other.id != set.id
        };
        if self.ip_sets.iter().any(is_rival) {
            return Err(ApiError::duplicate(&set.name));
        }
        set.addresses.iter().try_for_each(|address| span(address).map(drop))
    }

    pub fn check_ip_set_unused(&self, id: &str) -> Result<()> {
        let set = self.ip_sets.get(id)?;
        for rule in &self.edges.get(&set.edge_gateway)?.firewall_rules {
            let mut groups = GROUP_LISTS.iter().filter_map(|list| rule[list].as_array()).flatten();
            require!(
                groups.all(|group| group["id"] != id),
                "Firewall group \"{}\" cannot be deleted, as it is in use by rule {}.",
                set.name,
                rule["name"]
            );
        }
        Ok(())
    }
}
