//! Software-defined networks. Edits go to files, which a commit makes the running configuration.

use std::collections::BTreeMap;

use crate::pve::model::record::Record;
use crate::pve::wire::error::{Result, fail};
use crate::pve::wire::schema::split_list;

pub type Table = BTreeMap<String, Record>;

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Files {
    pub controllers: Table,
    pub zones: Table,
    pub vnets: Table,
    pub subnets: Table,
}

impl Files {
    /// Ids and vnets, each with its zone.
    pub fn vnets_on(&self, node: &str) -> impl Iterator<Item = (&str, &Record, &Record)> {
        self.vnets.iter().filter_map(move |(id, vnet)| {
            let zone = self.zones.get(vnet.text("zone")).filter(|zone| reaches(zone, node))?;
            Some((id.as_str(), vnet, zone))
        })
    }

    pub fn has_subnets(&self, vnet: &str) -> bool {
        self.subnets.values().any(|subnet| subnet.text("vnet") == vnet)
    }
}

pub fn reaches(zone: &Record, node: &str) -> bool {
    zone.get("nodes").is_none_or(|nodes| split_list(nodes).any(|other| other == node))
}

#[derive(Debug, Default)]
pub struct Sdn {
    pub staged: Files,
    pub running: Files,
    /// The token of the global lock.
    pub lock: Option<String>,
    pub commits: usize,
}

impl Sdn {
    pub fn is_pending(&self) -> bool {
        self.staged != self.running
    }

    /// The IP sets that the firewall makes for the committed vnets.
    pub fn ipsets(&self) -> impl Iterator<Item = String> {
        let kinds = ["all", "gateway", "no-gateway", "dhcp"];
        self.running.vnets.keys().flat_map(move |id| kinds.map(|kind| format!("{id}-{kind}")))
    }

    /// Fails as plugging a NIC into a vnet does. Any other bridge passes.
    pub fn check_plug(&self, node: &str, bridge: &str, has_vlans: bool) -> Result<()> {
        let Some(vnet) = self.running.vnets.get(bridge) else { return Ok(()) };
        if !self.running.vnets_on(node).any(|(id, ..)| id == bridge) {
            fail!("vnet {bridge} is not allowed on this node");
        } else if has_vlans && !vnet.has("vlanaware") {
            fail!("vm vlans are not allowed on vnet {bridge}");
        }
        Ok(())
    }
}
