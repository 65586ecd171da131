//! The layout and the timing of a cluster.

mod datastore;
mod file;

use std::collections::{BTreeMap, BTreeSet};
use std::time::Duration;

pub use self::datastore::Datastore;
use self::file::ConfigFile;
use super::wire::formats;
use super::wire::schema::Kind;
use crate::Error;
use crate::server::Settings;

const LONGEST_TASK: Duration = Duration::from_secs(24 * 3600);

/// What a [`Simulator`](super::Simulator) starts with.
///
/// The default has nodes `pve1` to `pve3` with bridge `vmbr0`, the datastores `local` (iso, import,
/// vztmpl), `local-lvm` (images, rootdir) and the shared file store `fast-ssd` (everything), and no
/// delay of any kind.
///
/// ```
/// use iac_sim::pve::{Config, Datastore};
///
/// let config = Config::default()
///     .nodes(["east", "west"])
///     .bridge_on("west", "vmbr1")
///     .datastore(Datastore::new("ceph", "rbd"))
///     .task_time(std::time::Duration::from_millis(50));
/// ```
#[derive(Clone, Debug)]
#[must_use]
pub struct Config {
    pub(super) nodes: Vec<String>,
    /// A bridge, and its node unless it is on all of them.
    pub(super) bridges: Vec<(String, Option<String>)>,
    pub(super) datastores: Vec<Datastore>,
    pub(super) pools: Vec<String>,
    pub(super) node_memory: BTreeMap<String, u64>,
    pub(super) mappings: Vec<Mapping>,
    pub(super) files: BTreeMap<String, Vec<u8>>,
    pub(super) task_time: Duration,
    pub(super) storage_contention: bool,
    pub(super) ticket_lifetime: Duration,
    pub(super) statistics_delay: Duration,
    pub(super) agent_delay: Duration,
    pub(super) ha_delay: Duration,
    pub(super) unauthorized_delay: Duration,
    pub(super) server: Settings,
}

impl Default for Config {
    fn default() -> Self {
        Self {
            nodes: strings(["pve1", "pve2", "pve3"]),
            bridges: vec![("vmbr0".into(), None)],
            datastores: vec![
                Datastore::new("local", "dir").content(["iso", "import", "vztmpl"]),
                Datastore::new("local-lvm", "lvmthin"),
                Datastore::new("fast-ssd", "nfs"),
            ],
            pools: Vec::new(),
            node_memory: BTreeMap::new(),
            mappings: Vec::new(),
            files: BTreeMap::new(),
            task_time: Duration::ZERO,
            storage_contention: true,
            ticket_lifetime: Duration::from_secs(2 * 3600),
            statistics_delay: Duration::ZERO,
            agent_delay: Duration::ZERO,
            ha_delay: Duration::ZERO,
            unauthorized_delay: Duration::ZERO,
            server: Settings::default(),
        }
    }
}

impl Config {
    /// Replaces the nodes.
    pub fn nodes(self, names: impl IntoIterator<Item = impl Into<String>>) -> Self {
        Self { nodes: strings(names), ..self }
    }

    /// Replaces the bridges with these, on every node.
    pub fn bridges(self, names: impl IntoIterator<Item = impl Into<String>>) -> Self {
        Self { bridges: names.into_iter().map(|name| (name.into(), None)).collect(), ..self }
    }

    /// Adds a bridge to one node.
    pub fn bridge_on(mut self, node: impl Into<String>, bridge: impl Into<String>) -> Self {
        self.bridges.push((bridge.into(), Some(node.into())));
        self
    }

    /// Replaces the datastores.
    pub fn datastores(self, datastores: impl IntoIterator<Item = Datastore>) -> Self {
        Self { datastores: datastores.into_iter().collect(), ..self }
    }

    /// Adds a datastore, in place of any with the same name.
    pub fn datastore(mut self, datastore: Datastore) -> Self {
        self.datastores.retain(|other| other.name != datastore.name);
        self.datastores.push(datastore);
        self
    }

    /// Adds an empty resource pool.
    pub fn pool(mut self, name: impl Into<String>) -> Self {
        self.pools.push(name.into());
        self
    }

    /// Sets a node's memory, which is 512 GiB by default.
    ///
    /// The node reports as used 1 GiB and all the memory of its running guests.
    pub fn node_memory(mut self, node: impl Into<String>, bytes: u64) -> Self {
        self.node_memory.insert(node.into(), bytes);
        self
    }

    /// Adds a resource mapping for `hostpciN`, with one device on each of these nodes.
    pub fn pci_mapping(
        self,
        id: impl Into<String>,
        nodes: impl IntoIterator<Item = impl Into<String>>,
    ) -> Self {
        self.mapping(Mapping { bus: "pci", id: id.into(), nodes: strings(nodes) })
    }

    /// Adds a resource mapping for `usbN`, with one device on each of these nodes.
    pub fn usb_mapping(
        self,
        id: impl Into<String>,
        nodes: impl IntoIterator<Item = impl Into<String>>,
    ) -> Self {
        self.mapping(Mapping { bus: "usb", id: id.into(), nodes: strings(nodes) })
    }

    fn mapping(mut self, mapping: Mapping) -> Self {
        self.mappings.push(mapping);
        self
    }

    /// Puts a file such as `fast-ssd:snippets/user.yaml` on every node that has its datastore.
    pub fn file(mut self, volid: impl Into<String>, content: impl Into<Vec<u8>>) -> Self {
        self.files.insert(volid.into(), content.into());
        self
    }

    /// How long a task runs. Lock and shutdown timeouts scale with it, as if it were 8 seconds.
    ///
    /// At zero, a task has ended by the time its request is answered.
    pub fn task_time(self, task_time: Duration) -> Self {
        Self { task_time, ..self }
    }

    /// Whether allocations queue for their datastore's lock, so that the fourth at once times out.
    /// On by default.
    pub fn storage_contention(self, storage_contention: bool) -> Self {
        Self { storage_contention, ..self }
    }

    /// How long a login ticket lasts. Two hours by default, as on a real server.
    pub fn ticket_lifetime(self, ticket_lifetime: Duration) -> Self {
        Self { ticket_lifetime, ..self }
    }

    /// How far names and power states in `/cluster/resources` lag. Up to 10 s on a real cluster.
    pub fn statistics_delay(self, statistics_delay: Duration) -> Self {
        Self { statistics_delay, ..self }
    }

    /// How long after a VM's start its guest agent begins to answer.
    pub fn agent_delay(self, agent_delay: Duration) -> Self {
        Self { agent_delay, ..self }
    }

    /// How long after its task has ended the HA manager carries out a request.
    pub fn ha_delay(self, ha_delay: Duration) -> Self {
        Self { ha_delay, ..self }
    }

    /// How long a 401 is held back. 3 s on a real server.
    pub fn unauthorized_delay(self, unauthorized_delay: Duration) -> Self {
        Self { unauthorized_delay, ..self }
    }

    crate::server::settings_methods!();

    /// Reads the format of the binary's `--config`. What it leaves out keeps its default.
    ///
    /// ```
    /// iac_sim::pve::Config::from_json(r#"{
    ///     "nodes": ["east", "west"],
    ///     "node_bridges": {"west": ["vmbr1"]},
    ///     "datastores": [{"name": "tank", "type": "zfspool"}]
    /// }"#)?;
    /// # Ok::<(), iac_sim::Error>(())
    /// ```
    pub fn from_json(json: &str) -> Result<Self, Error> {
        let file: ConfigFile =
            serde_json::from_str(json).map_err(|error| Error::Config(error.to_string()))?;
        let config = file.into_config();
        config.validate().map_err(Error::Config)?;
        Ok(config)
    }

    pub(super) fn validate(&self) -> Result<(), String> {
        if self.nodes.is_empty() {
            return Err("a cluster needs a node".into());
        }
        if self.task_time > LONGEST_TASK {
            return Err("the task time is more than a day".into());
        }
        check_names("node", formats::NODE, &self.nodes)?;
        check_names("pool", formats::POOL, &self.pools)?;
        check_names("datastore", formats::STORAGE, self.datastores.iter().map(|it| &it.name))?;
        for node in &self.nodes {
            check_names("bridge", formats::BRIDGE, self.bridges_of(node))?;
        }
        for bus in ["pci", "usb"] {
            let on_bus = self.mappings.iter().filter(|mapping| mapping.bus == bus);
            check_names("mapping", formats::CONFIG_ID, on_bus.map(|mapping| &mapping.id))?;
        }
        if let Some((node, _)) = self.node_memory.iter().find(|(_, bytes)| **bytes == 0) {
            return Err(format!("node '{node}' has no memory"));
        }
        let of_mappings = self.mappings.iter().flat_map(|mapping| &mapping.nodes);
        let of_bridges = self.bridges.iter().filter_map(|(_, node)| node.as_ref());
        let of_datastores = self.datastores.iter().flat_map(|datastore| &datastore.nodes);
        let mut named =
            of_bridges.chain(of_datastores).chain(of_mappings).chain(self.node_memory.keys());
        if let Some(node) = named.find(|node| !self.nodes.contains(node)) {
            return Err(format!("'{node}' is not one of the nodes {}", self.nodes.join(", ")));
        }
        self.datastores.iter().try_for_each(Datastore::validate)
    }

    pub(super) fn bridges_of(&self, node: &str) -> impl Iterator<Item = &String> {
        let here =
            self.bridges.iter().filter(move |(_, on)| on.as_ref().is_none_or(|on| on == node));
        here.map(|(bridge, _)| bridge)
    }
}

fn check_names<'a>(
    what: &str,
    format: Kind,
    names: impl IntoIterator<Item = &'a String>,
) -> Result<(), String> {
    let mut seen = BTreeSet::new();
    for name in names {
        format.check(what, name).map_err(|_| format!("'{name}' is not a valid {what} name"))?;
        if !seen.insert(name) {
            return Err(format!("{what} '{name}' is given twice"));
        }
    }
    Ok(())
}

fn strings(items: impl IntoIterator<Item = impl Into<String>>) -> Vec<String> {
    items.into_iter().map(Into::into).collect()
}

/// A name for a device that several nodes have.
#[derive(Clone, Debug)]
pub(super) struct Mapping {
    /// `pci` or `usb`.
    pub bus: &'static str,
    pub id: String,
    pub nodes: Vec<String>,
}

impl Mapping {
    pub fn is_on(&self, node: &str) -> bool {
        self.nodes.iter().any(|name| name == node)
    }
}
