//! Each node's interfaces. Edits go to a second file, which a reload puts in place of the first.

pub mod file;

use std::collections::{BTreeMap, BTreeSet};

use similar::TextDiff;

use self::file::{Interfaces, NICS};
use crate::pve::config::Config;
use crate::pve::model::record::Record;
use crate::pve::wire::schema::split_list;

const PATH: &str = "/etc/network/interfaces";

pub type Networks = BTreeMap<String, Network>;

#[derive(Debug, Default)]
pub struct Network {
    pub applied: String,
    pub staged: Option<String>,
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
    pub fn interfaces(&self) -> Interfaces {
        file::parse(self.staged.as_ref().unwrap_or(&self.applied))
    }

    pub fn changes(&self) -> Option<String> {
        let staged = self.staged.as_ref().filter(|staged| **staged != self.applied)?;
        let diff = TextDiff::from_lines(&self.applied, staged);
        Some(diff.unified_diff().header(PATH, &format!("{PATH}.new")).to_string())
    }

    /// The applied interfaces that start by themselves, and those that they are built on.
    pub fn active(&self) -> BTreeSet<String> {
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

pub fn ports(interface: &Record) -> impl Iterator<Item = &str> {
    ["bridge_ports", "slaves"].into_iter().flat_map(|key| split_list(interface.text(key)))
}

/// A node's, from a range kept for documentation, so that it leads nowhere.
pub fn address(index: usize) -> String {
    format!("192.0.2.{}", index % 240 + 11)
}
