//! A datastore's type, content and size.

use super::strings;

const FILE_KINDS: [&str; 5] = ["dir", "nfs", "cifs", "cephfs", "btrfs"];
const BLOCK_KINDS: [&str; 4] = ["lvm", "lvmthin", "zfspool", "rbd"];
const NETWORK_KINDS: [&str; 4] = ["nfs", "cifs", "cephfs", "rbd"];

/// A storage of the cluster.
#[derive(Clone, Debug)]
#[must_use]
pub struct Datastore {
    pub(crate) name: String,
    pub(crate) kind: String,
    pub(crate) content: Vec<String>,
    pub(crate) shared: bool,
    /// Empty for every node.
    pub(crate) nodes: Vec<String>,
    pub(crate) capacity: u64,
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
            capacity: 256 << 40,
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

    /// Its size, on each node unless it is shared. 256 TiB by default.
    ///
    /// Every volume counts as used in full. Files, and disks on `lvm`, fail when they do not fit.
    /// Other disks are sparse, and only leave nothing available.
    pub fn capacity(self, bytes: u64) -> Self {
        Self { capacity: bytes, ..self }
    }

    pub(crate) fn is_file_based(&self) -> bool {
        FILE_KINDS.contains(&self.kind.as_str())
    }

    pub(crate) fn takes(&self, content: &str) -> bool {
        self.content.iter().any(|taken| taken == content)
    }

    pub(crate) fn is_on(&self, node: &str) -> bool {
        self.nodes.is_empty() || self.nodes.iter().any(|name| name == node)
    }

    pub(crate) fn validate(&self) -> Result<(), String> {
        let Self { name, kind, .. } = self;
        if self.capacity == 0 {
            return Err(format!("datastore '{name}' has no capacity"));
        }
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
