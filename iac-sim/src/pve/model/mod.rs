//! The cluster's state and its rules. Every change here is instant; workers add time and locks.

pub(super) mod access;
pub(super) mod clone;
pub(super) mod container;
pub(super) mod disks;
pub(super) mod drive;
pub(super) mod guest;
pub(super) mod ha;
mod hotplug;
mod lifecycle;
mod memory;
pub(super) mod migrate;
mod passthrough;
mod power;
pub(super) mod record;
pub(super) mod registry;
pub(super) mod remote;
pub(super) mod site;
pub(super) mod stamps;
pub(super) mod storage;
pub(super) mod task;
pub(super) mod update;

use std::collections::{BTreeMap, BTreeSet, HashMap};

use super::config::{Config, Mapping};
use super::wire::error::{ApiError, Result, fail};
use super::wire::options;

pub const NODE_CPUS: u64 = 64;
const NODE_MEMORY: u64 = 512 << 30;

#[derive(Debug)]
pub struct Node {
    pub name: String,
    pub online: bool,
    pub memory: u64,
    pub bridges: Vec<String>,
}

#[derive(Debug, Default)]
pub struct Pool {
    pub comment: Option<String>,
    pub storages: BTreeSet<String>,
}

#[derive(Debug)]
pub struct State {
    pub nodes: Vec<Node>,
    pub guests: registry::Registry,
    pub mappings: Vec<Mapping>,
    pub ha: ha::Ha,
    pub storage: storage::Storage,
    pub pools: BTreeMap<String, Pool>,
    pub access: access::Access,
    pub site: site::Site,
    pub remotes: HashMap<String, remote::Remote>,
    /// These two are by VMID, so that they can be set before the VM exists.
    pub lacking_agent: BTreeSet<u32>,
    pub ignoring_shutdown: BTreeSet<u32>,
    last_mac: u32,
}

impl State {
    pub fn new(config: &Config) -> Self {
        let nodes = config.nodes.iter().map(|name| Node {
            name: name.clone(),
            online: true,
            memory: config.node_memory.get(name).copied().unwrap_or(NODE_MEMORY),
            bridges: config.bridges_of(name).cloned().collect(),
        });
        Self {
            nodes: nodes.collect(),
            guests: registry::Registry::new(config.statistics_delay),
            mappings: config.mappings.clone(),
            ha: ha::Ha::default(),
            storage: storage::Storage::new(&config.datastores),
            pools: config.pools.iter().map(|name| (name.clone(), Pool::default())).collect(),
            access: access::Access::new(config.ticket_lifetime),
            site: site::Site::new(config),
            remotes: HashMap::new(),
            lacking_agent: BTreeSet::new(),
            ignoring_shutdown: BTreeSet::new(),
            last_mac: uuid::Uuid::new_v4().as_fields().0,
        }
    }

    pub fn node(&self, name: &str) -> Result<&Node> {
        let node = self.nodes.iter().find(|node| node.name == name);
        node.ok_or_else(|| ApiError::failed(format!("no such cluster node '{name}'")))
    }

    /// The node that clients are connected to.
    pub fn answering_node(&self) -> &str {
        self.nodes.iter().find(|node| node.online).map_or("", |node| &node.name)
    }

    pub fn has_quorum(&self) -> bool {
        self.nodes.iter().filter(|node| node.online).count() * 2 > self.nodes.len()
    }

    /// Drops what always goes with a destroyed guest.
    pub fn forget_guest(&mut self, vmid: u32) {
        self.ha.release(vmid);
        self.site.firewall.remove_guest(vmid);
        self.access.directory.drop_acls_under(&format!("/vms/{vmid}"));
    }

    /// Applies whatever is staged on a node, and brings up the committed vnets.
    pub fn reload_network(&mut self, node: &str) {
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

    /// Fails as a VM does whose NIC names a bridge that the node lacks.
    fn check_bridge(&self, node: &str, nic: &str) -> Result<()> {
        let keys = options::properties("net0", nic);
        self.site.check_vnet(node, &keys)?;
        match keys.get("bridge") {
            Some(bridge) if !self.node(node)?.bridges.iter().any(|name| name == bridge) => {
                fail!("bridge '{bridge}' does not exist")
            }
            _ => Ok(()),
        }
    }

    /// A NIC as it is stored. It gets a new MAC address if it has none, or must not keep it.
    fn stored_nic(&mut self, nic: &str, keep_mac: bool) -> String {
        let keys = options::properties("net0", nic);
        let mac =
            keys.get("macaddr").filter(|_| keep_mac).map_or_else(|| self.new_mac(), Into::into);
        let model = keys.get("model").unwrap_or_default();
        keys.print(&format!("{model}={mac}"), &["model", "macaddr"])
    }

    /// An odd step visits all 2^24 addresses, where random ones would collide among thousands.
    fn new_mac(&mut self) -> String {
        self.last_mac = self.last_mac.wrapping_add(0x9E_3779);
        let [_, a, b, c] = self.last_mac.to_be_bytes();
        format!("BC:24:11:{a:02X}:{b:02X}:{c:02X}")
    }
}
