//! Each node's interfaces. Edits go to a second file, which a reload puts in place of the first.

mod consistency;
pub mod endpoints;
mod file;

use std::collections::{BTreeMap, BTreeSet};

use indexmap::IndexMap;
use similar::TextDiff;

use super::record::Record;
use crate::pve::Config;
use crate::pve::api::nodes::address;
use crate::pve::model::State;
use crate::pve::wire::schema::{Kind, pattern, split_list};

pub const INTERFACE: Kind =
    pattern!(r"[a-zA-Z]\w{1,20}([:.]\d+)?", "invalid network interface name '{}'");
/// Every node has these. The first is the port of its first bridge.
const NICS: [&str; 4] = ["eno1", "eno2", "eno3", "eno4"];
const PATH: &str = "/etc/network/interfaces";

pub type Networks = BTreeMap<String, Network>;
/// In the order of the file.
type Interfaces = IndexMap<String, Record>;

#[derive(Debug, Default)]
pub struct Network {
    pub applied: String,
    staged: Option<String>,
    pub reloads: usize,
    /// How many SDN commits there had been at the last reload.
    pub sdn_version: usize,
}

pub fn installed(config: &Config) -> Networks {
    let network = |(index, node): (usize, &String)| {
        let mut interfaces = file::parse("");
        for (position, name) in config.bridges_of(node).enumerate() {
            let mut bridge = Record::from_iter([("type", "bridge"), ("autostart", "1")]);
            if position == 0 {
                bridge.update(&Record::from_iter([
                    ("bridge_ports", NICS[0]),
                    ("method", "static"),
                    ("cidr", &format!("{}/24", address(index))),
                    ("gateway", "192.0.2.1"),
                ]));
            }
            interfaces.insert(name.clone(), bridge);
        }
        (node.clone(), Network { applied: file::print(&interfaces), ..Network::default() })
    };
    config.nodes.iter().enumerate().map(network).collect()
}

impl Network {
    /// As every endpoint sees them, which is with the staged edits.
    fn interfaces(&self) -> Interfaces {
        file::parse(self.staged.as_ref().unwrap_or(&self.applied))
    }

    pub fn changes(&self) -> Option<String> {
        let staged = self.staged.as_ref().filter(|staged| **staged != self.applied)?;
        let diff = TextDiff::from_lines(&self.applied, staged);
        Some(diff.unified_diff().header(PATH, &format!("{PATH}.new")).to_string())
    }

    /// The applied interfaces that start by themselves, and those that they are built on.
    fn active(&self) -> BTreeSet<String> {
        let applied = file::parse(&self.applied);
        let automatic = applied.iter().filter(|(_, it)| it.has("autostart"));
        let mut waiting: Vec<_> = automatic.map(|(name, _)| name.as_str()).collect();
        let mut active = BTreeSet::new();
        while let Some(name) = waiting.pop() {
            if let (true, Some(interface)) = (active.insert(name.to_owned()), applied.get(name)) {
                waiting.extend(ports(interface).chain(interface.truthy("vlan-raw-device")));
            }
        }
        active
    }

    pub fn active_bridges(&self) -> Vec<String> {
        let (mut applied, active) = (file::parse(&self.applied), self.active());
        applied.retain(|name, it| it.text("type") == "bridge" && active.contains(name));
        applied.into_keys().collect()
    }
}

fn ports(interface: &Record) -> impl Iterator<Item = &str> {
    ["bridge_ports", "slaves"].into_iter().flat_map(|key| split_list(interface.text(key)))
}

impl State {
    /// Applies whatever is staged on a node, and brings up the committed vnets.
    pub(super) fn reload_network(&mut self, node: &str) {
        let Some(network) = self.site.networks.get_mut(node) else { return };
        if let Some(staged) = network.staged.take() {
            network.applied = staged;
        }
        network.reloads += 1;
        network.sdn_version = self.site.sdn.commits;
        let mut bridges = network.active_bridges();
        let running = &self.site.sdn.running;
        let vnets = running.vnets_on(node).filter(|(_, _, zone)| {
            zone.truthy("bridge").is_none_or(|uplink| bridges.iter().any(|it| it == uplink))
        });
        let vnets: Vec<_> = vnets.map(|(id, ..)| id.to_owned()).collect();
        bridges.extend(vnets);
        if let Some(node) = self.nodes.iter_mut().find(|it| it.name == node) {
            node.bridges = bridges;
        }
    }
}
