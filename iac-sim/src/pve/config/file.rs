//! The `pve` section of the binary's `--config`.

use std::collections::BTreeMap;
use std::time::Duration;

use serde::Deserialize;

use super::{Config, Datastore};

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct ConfigFile {
    nodes: Option<Vec<String>>,
    bridges: Option<Vec<String>>,
    node_bridges: BTreeMap<String, Vec<String>>,
    node_memory_gib: BTreeMap<String, u32>,
    pci_mappings: BTreeMap<String, Vec<String>>,
    usb_mappings: BTreeMap<String, Vec<String>>,
    files: BTreeMap<String, String>,
    datastores: Option<Vec<DatastoreEntry>>,
    pools: Vec<String>,
    storage_contention: Option<bool>,
    ticket_lifetime_ms: Option<u64>,
    statistics_delay_ms: u64,
    agent_delay_ms: u64,
    ha_delay_ms: u64,
    unauthorized_delay_ms: u64,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct DatastoreEntry {
    name: String,
    #[serde(rename = "type")]
    kind: String,
    content: Option<Vec<String>>,
    shared: Option<bool>,
    capacity_gib: Option<u32>,
    #[serde(default)]
    nodes: Vec<String>,
}

impl ConfigFile {
    pub fn into_config(self) -> Config {
        let default = Config::default();
        let mut config = Config {
            nodes: self.nodes.unwrap_or(default.nodes),
            pools: self.pools,
            storage_contention: self.storage_contention.unwrap_or(default.storage_contention),
            ticket_lifetime: self
                .ticket_lifetime_ms
                .map_or(default.ticket_lifetime, Duration::from_millis),
            statistics_delay: Duration::from_millis(self.statistics_delay_ms),
            agent_delay: Duration::from_millis(self.agent_delay_ms),
            ha_delay: Duration::from_millis(self.ha_delay_ms),
            unauthorized_delay: Duration::from_millis(self.unauthorized_delay_ms),
            ..default
        };
        if let Some(bridges) = self.bridges {
            config = config.bridges(bridges);
        }
        for (node, bridges) in self.node_bridges {
            config.bridges.extend(bridges.into_iter().map(|bridge| (bridge, Some(node.clone()))));
        }
        for (node, gib) in self.node_memory_gib {
            config = config.node_memory(node, bytes(gib));
        }
        for (id, nodes) in self.pci_mappings {
            config = config.pci_mapping(id, nodes);
        }
        for (id, nodes) in self.usb_mappings {
            config = config.usb_mapping(id, nodes);
        }
        for (volid, text) in self.files {
            config = config.file(volid, text);
        }
        if let Some(entries) = self.datastores {
            config = config.datastores(entries.into_iter().map(DatastoreEntry::into_datastore));
        }
        config
    }
}

impl DatastoreEntry {
    fn into_datastore(self) -> Datastore {
        let usual = Datastore::new(self.name, self.kind);
        Datastore {
            content: self.content.unwrap_or(usual.content),
            shared: self.shared.unwrap_or(usual.shared),
            nodes: self.nodes,
            capacity: self.capacity_gib.map_or(usual.capacity, bytes),
            ..usual
        }
    }
}

fn bytes(gib: u32) -> u64 {
    u64::from(gib) << 30
}
