//! The layout and the timing of a cluster.

use std::collections::BTreeSet;
use std::time::Duration;

use serde::Deserialize;

use super::wire::formats;
use super::wire::schema::Kind;
use crate::Error;
use crate::server::Settings;

const FILE_KINDS: [&str; 5] = ["dir", "nfs", "cifs", "cephfs", "btrfs"];
const BLOCK_KINDS: [&str; 4] = ["lvm", "lvmthin", "zfspool", "rbd"];
const NETWORK_KINDS: [&str; 4] = ["nfs", "cifs", "cephfs", "rbd"];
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
        let of_bridges = self.bridges.iter().filter_map(|(_, node)| node.as_ref());
        let of_datastores = self.datastores.iter().flat_map(|datastore| &datastore.nodes);
        if let Some(node) = of_bridges.chain(of_datastores).find(|node| !self.nodes.contains(node))
        {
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

/// A storage of the cluster.
#[derive(Clone, Debug)]
#[must_use]
pub struct Datastore {
    pub(super) name: String,
    pub(super) kind: String,
    pub(super) content: Vec<String>,
    pub(super) shared: bool,
    /// Empty for every node.
    pub(super) nodes: Vec<String>,
}

impl Datastore {
    /// A datastore on every node that takes all the content its type can hold.
    ///
    /// The type is `dir`, `btrfs`, `lvm`, `lvmthin` or `zfspool`, or one of the shared `nfs`,
    /// `cifs`, `cephfs` and `rbd`.
    pub fn new(name: impl Into<String>, kind: impl Into<String>) -> Self {
        let kind = kind.into();
        Self {
            name: name.into(),
            content: strings(possible_content(&kind).iter().copied()),
            shared: NETWORK_KINDS.contains(&kind.as_str()),
            nodes: Vec::new(),
            kind,
        }
    }

    /// Limits it to some of `images`, `rootdir`, `iso`, `import`, `vztmpl`, `snippets`, `backup`.
    pub fn content(self, content: impl IntoIterator<Item = impl Into<String>>) -> Self {
        Self { content: strings(content), ..self }
    }

    /// Whether all nodes see the same volumes.
    pub fn shared(self, shared: bool) -> Self {
        Self { shared, ..self }
    }

    /// Limits it to these nodes.
    pub fn only_on(self, nodes: impl IntoIterator<Item = impl Into<String>>) -> Self {
        Self { nodes: strings(nodes), ..self }
    }

    pub(super) fn is_file_based(&self) -> bool {
        FILE_KINDS.contains(&self.kind.as_str())
    }

    pub(super) fn takes(&self, content: &str) -> bool {
        self.content.iter().any(|taken| taken == content)
    }

    pub(super) fn is_on(&self, node: &str) -> bool {
        self.nodes.is_empty() || self.nodes.iter().any(|name| name == node)
    }

    fn validate(&self) -> Result<(), String> {
        let Self { name, kind, .. } = self;
        let possible = possible_content(kind);
        if possible.is_empty() {
            let known = [&FILE_KINDS[..], &BLOCK_KINDS].concat().join(", ");
            return Err(format!("datastore '{name}': type '{kind}' is not one of {known}"));
        }
        match self.content.iter().find(|content| !possible.contains(&content.as_str())) {
            Some(content) => Err(format!(
                "datastore '{name}': type '{kind}' cannot hold '{content}', only {}",
                possible.join(", ")
            )),
            None => Ok(()),
        }
    }
}

fn possible_content(kind: &str) -> &'static [&'static str] {
    const ALL: [&str; 7] = ["images", "rootdir", "iso", "import", "vztmpl", "snippets", "backup"];
    match kind {
        "cephfs" => &ALL[2..],
        _ if FILE_KINDS.contains(&kind) => &ALL,
        _ if BLOCK_KINDS.contains(&kind) => &ALL[..2],
        _ => &[],
    }
}

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
struct ConfigFile {
    nodes: Option<Vec<String>>,
    bridges: Option<Vec<String>>,
    node_bridges: std::collections::BTreeMap<String, Vec<String>>,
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
    #[serde(default)]
    nodes: Vec<String>,
}

impl ConfigFile {
    fn into_config(self) -> Config {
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
            ..usual
        }
    }
}
