//! The cluster, its nodes and its guests.

use serde_json::Value;

use super::call::Call;
use super::reply::{self, Fields};
use super::{Client, Error, Params, PowerState, Result};

/// The version of Proxmox VE on the endpoint's node.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Version {
    /// In full, such as `9.1.4`.
    pub version: String,
    /// The first number.
    pub major: u32,
    /// The second number.
    pub minor: u32,
}

impl Version {
    fn parse(data: &Value) -> Option<Self> {
        let version = data.text("version")?;
        let mut numbers = version.split(['.', '-', '~']).map(|number| number.parse().ok());
        let (major, minor) = (numbers.next()??, numbers.next().flatten().unwrap_or(0));
        Some(Self { version, major, minor })
    }
}

/// A member of the cluster. Its figures are absent while it is offline, or without `Sys.Audit`.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Node {
    /// Its name.
    pub name: String,
    /// Whether it is known to be online.
    pub online: bool,
    /// Its logical CPUs.
    pub cpus: Option<u32>,
    /// Its memory, in bytes.
    pub memory: Option<u64>,
    /// The memory in use, in bytes.
    pub memory_used: Option<u64>,
    /// The seconds since it started.
    pub uptime: Option<u64>,
}

impl Node {
    fn parse(entry: &Value) -> Option<Self> {
        Some(Self {
            name: entry.text("node")?,
            online: entry["status"] == "online",
            cpus: entry.small_number("maxcpu"),
            memory: entry.number("maxmem"),
            memory_used: entry.number("mem"),
            uptime: entry.number("uptime"),
        })
    }
}

/// Something that a guest's NIC can be plugged into.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Bridge {
    /// Its name, such as `vmbr0`.
    pub name: String,
    /// Its type, such as `bridge`, `OVSBridge` or `vnet`.
    pub kind: Option<String>,
    /// Whether it is up. One that is only staged is not.
    pub active: bool,
    /// Whether it is VLAN aware.
    pub vlan_aware: bool,
}

impl Bridge {
    fn parse(entry: &Value) -> Option<Self> {
        Some(Self {
            name: entry.text("iface")?,
            kind: entry.text("type"),
            active: entry.flag("active"),
            vlan_aware: entry.flag("bridge_vlan_aware"),
        })
    }
}

/// The sorts of guest, which share one range of VMIDs.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum GuestKind {
    /// A QEMU virtual machine.
    Vm,
    /// An LXC container.
    Container,
    /// A sort that this client does not know.
    Other,
}

impl GuestKind {
    /// Its part of a path below a node.
    pub(super) fn segment(self) -> &'static str {
        if self == Self::Container { "lxc" } else { "qemu" }
    }

    /// What messages call it.
    pub(crate) fn noun(self) -> &'static str {
        if self == Self::Container { "container" } else { "VM" }
    }
}

/// A guest in the cluster's listing.
///
/// The fields down to `ha_state` are current. The rest come from statistics that are up to ten
/// seconds old, and are absent for a new guest.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Guest {
    /// Its id.
    pub vmid: u32,
    /// Its sort.
    pub kind: GuestKind,
    /// The node that has it.
    pub node: String,
    /// Its tags.
    pub tags: Vec<String>,
    /// The lock in its config, such as `clone`.
    pub lock: Option<String>,
    /// Its pool.
    pub pool: Option<String>,
    /// Its state in the HA manager, if it is managed there.
    pub ha_state: Option<String>,
    /// Its name.
    pub name: Option<String>,
    /// Whether it runs.
    pub power: PowerState,
    /// Whether it is a template.
    pub template: bool,
    /// Its virtual CPUs.
    pub cpus: Option<u32>,
    /// Its memory, in bytes.
    pub memory: Option<u64>,
}

impl Guest {
    fn parse(entry: &Value) -> Option<Self> {
        Some(Self {
            vmid: entry.small_number("vmid")?,
            kind: match entry["type"].as_str() {
                Some("qemu") => GuestKind::Vm,
                Some("lxc") => GuestKind::Container,
                _ => GuestKind::Other,
            },
            node: entry.text("node")?,
            tags: entry.words("tags"),
            lock: entry.text("lock"),
            pool: entry.text("pool"),
            ha_state: entry.text("hastate"),
            name: entry.text("name"),
            power: PowerState::parse(entry),
            template: entry.flag("template"),
            cpus: entry.small_number("maxcpu"),
            memory: entry.number("maxmem"),
        })
    }
}

/// A name for a PCI or USB device that several nodes may have.
pub(crate) struct Mapping {
    pub id: String,
    /// Those that have a device for it.
    pub nodes: Vec<String>,
    pub migrates_live: bool,
}

impl Client {
    /// The version of Proxmox VE.
    pub async fn version(&self) -> Result<Version> {
        self.send(Call::get(&["version"])).await?.parse(Version::parse)
    }

    /// The nodes, in order of name.
    pub async fn nodes(&self) -> Result<Vec<Node>> {
        let mut nodes = self.send(Call::get(&["nodes"])).await?.list(Node::parse)?;
        nodes.sort_by(|a, b| a.name.cmp(&b.name));
        Ok(nodes)
    }

    /// What tells this cluster from any other, whichever address reaches it: the fingerprint of
    /// its root CA. It needs no privilege, and any one node that answers.
    pub async fn cluster_identity(&self) -> Result<String> {
        let mut nodes = self.nodes().await?;
        nodes.sort_by_key(|node| !node.online);
        let mut first_error = None;
        for node in nodes {
            match self.cluster_identity_from(&node.name).await {
                Ok(identity) => return Ok(identity),
                Err(error) if error.may_pass() && error.status().is_some() => {
                    first_error.get_or_insert(error);
                }
                Err(error) => return Err(error),
            }
        }
        Err(first_error.unwrap_or_else(|| Error::other("the cluster lists no nodes")))
    }

    /// Like [`cluster_identity`](Self::cluster_identity), in one request to a known node.
    pub(crate) async fn cluster_identity_from(&self, node: &str) -> Result<String> {
        self.send(Call::get(&["nodes", node, "certificates", "info"])).await?.parse(|data| {
            let root = data.as_array()?.iter().find(|c| c["filename"] == "pve-root-ca.pem")?;
            Some(root.text("fingerprint")?.to_ascii_uppercase())
        })
    }

    /// The bridges and SDN vnets of `node` that the caller may see.
    pub async fn bridges(&self, node: &str) -> Result<Vec<Bridge>> {
        let params = Params::new().with("type", "any_bridge");
        self.send(Call::get(&["nodes", node, "network"]).params(params)).await?.list(Bridge::parse)
    }

    /// The VMs and containers in the cluster's resources, also those on nodes that are down.
    ///
    /// Guests that the caller may not audit are left out without a word, so only
    /// [`is_vmid_free`](Self::is_vmid_free) proves that one is gone.
    pub async fn guests(&self) -> Result<Vec<Guest>> {
        let params = Params::new().with("type", "vm");
        self.send(Call::get(&["cluster", "resources"]).params(params)).await?.list(Guest::parse)
    }

    /// The ids of the pools that the caller may see.
    pub(crate) async fn pool_names(&self) -> Result<Vec<String>> {
        self.send(Call::get(&["pools"])).await?.list(|pool| pool.text("poolid"))
    }

    /// Moves a guest from the pool `from`, if it is in one, to `to`, or to none.
    pub(crate) async fn move_to_pool(
        &self,
        vmid: u32,
        from: Option<&str>,
        to: Option<&str>,
    ) -> Result<()> {
        let params = match (from, to) {
            _ if from == to => return Ok(()),
            (_, Some(to)) => Params::new().with("poolid", to).with("allow-move", true),
            (from, None) => Params::new().with_some("poolid", from).with("delete", true),
        };
        self.put(&["pools"], &params.with("vms", vmid)).await.map(drop)
    }

    /// The resource mappings that the caller may see. `bus` is `pci` or `usb`.
    pub(crate) async fn mappings(&self, bus: &str) -> Result<Vec<Mapping>> {
        fn node(entry: &Value) -> Option<String> {
            let node = entry.as_str()?.split(',').find_map(|part| part.strip_prefix("node="));
            node.map(str::to_owned)
        }
        self.send(Call::get(&["cluster", "mapping", bus])).await?.list(|mapping| {
            let entries = mapping["map"].as_array().into_iter().flatten();
            Some(Mapping {
                id: mapping.text("id")?,
                nodes: entries.filter_map(node).collect(),
                migrates_live: mapping.flag("live-migration-capable"),
            })
        })
    }

    /// The lowest free VMID. It is not reserved.
    pub async fn next_vmid(&self) -> Result<u32> {
        let reply = self.send(Call::get(&["cluster", "nextid"])).await?;
        reply.parse(|data| reply::number(data)?.try_into().ok())
    }

    /// Whether no guest has `vmid`, counting those that the caller may not see.
    pub async fn is_vmid_free(&self, vmid: u32) -> Result<bool> {
        let call = Call::get(&["cluster", "nextid"]).params(Params::new().with("vmid", vmid));
        match self.send(call).await {
            Ok(reply) => {
                reply.parse(|data| (reply::number(data)? == u64::from(vmid)).then_some(true))
            }
            Err(error) if error.is_vmid_taken() => Ok(false),
            Err(error) => Err(error),
        }
    }
}
