//! Software-defined networks. Edits go to files, which a commit makes the running configuration.

mod class;
pub mod commit;
pub mod controllers;
pub mod status;
pub mod subnets;
pub mod vnets;
pub mod zones;

use std::collections::BTreeMap;
use std::net::IpAddr;

use super::record::{Record, edit};
use crate::pve::api::route::Call;
use crate::pve::wire::error::{Result, fail};
use crate::pve::wire::schema::{Field, Kind, flag, optional, split_list};

const LOCK_TOKEN: Field = optional("lock-token", Kind::Text);
const VIEWS: &[Field] = &[flag("pending"), flag("running")];
const IP: Kind = Kind::Format(
    |text| text.parse::<IpAddr>().is_ok(),
    "value does not look like a valid IP address",
);
const AUDIT: &[&str] = &["SDN.Audit", "SDN.Allocate"];
const ALLOCATE: &[&str] = &["SDN.Allocate"];

type Table = BTreeMap<String, Record>;

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Files {
    controllers: Table,
    zones: Table,
    pub vnets: Table,
    subnets: Table,
}

impl Files {
    /// Ids and vnets, each with its zone.
    pub fn vnets_on(&self, node: &str) -> impl Iterator<Item = (&str, &Record, &Record)> {
        self.vnets.iter().filter_map(move |(id, vnet)| {
            let zone = self.zones.get(vnet.text("zone")).filter(|zone| reaches(zone, node))?;
            Some((id.as_str(), vnet, zone))
        })
    }

    fn has_subnets(&self, vnet: &str) -> bool {
        self.subnets.values().any(|subnet| subnet.text("vnet") == vnet)
    }
}

fn reaches(zone: &Record, node: &str) -> bool {
    zone.get("nodes").is_none_or(|nodes| split_list(nodes).any(|other| other == node))
}

#[derive(Debug, Default)]
pub struct Sdn {
    staged: Files,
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

    /// While nobody holds the lock, any token passes.
    fn check_lock(&self, call: &Call, failure: &str) -> Result<()> {
        match self.lock.as_deref() {
            Some(token) if call.params.get("lock-token") != Some(token) => {
                fail!("{failure}: invalid lock token provided!")
            }
            _ => Ok(()),
        }
    }

    fn stage(
        &mut self,
        call: &Call,
        failure: &str,
        change: impl FnOnce(&mut Files) -> Result<()>,
    ) -> Result<()> {
        self.check_lock(call, failure)?;
        edit(&mut self.staged, failure, change)
    }
}
