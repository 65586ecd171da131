//! What the HA manager looks after, and by which rules.

use super::collection::{Addressing, Collection, Layout, names, remark};
use crate::api::Client;
use crate::api::reply::Fields;

/// A guest under high availability. Defaults are filled in.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct HaResourceInfo {
    /// Its id, such as `vm:100` or `ct:101`.
    pub id: String,
    /// The state that is asked for, such as `started`.
    pub state: String,
    /// How often a failed start is tried again on the same node.
    pub max_restart: u32,
    /// How many other nodes are tried after that.
    pub max_relocate: u32,
    /// Whether it moves back once a preferred node returns.
    pub failback: bool,
    /// Its comment.
    pub comment: Option<String>,
}

const RESOURCES: Layout<HaResourceInfo> = Layout {
    id_key: "sid",
    addressing: Addressing::Usual,
    has_delete: true,
    absent: &["no such resource", "not HA managed"],
    parse: |id, entry| {
        let state = entry.text("state").filter(|state| state != "enabled");
        Some(HaResourceInfo {
            id,
            state: state.unwrap_or_else(|| "started".to_owned()),
            max_restart: entry.small_number("max_restart").unwrap_or(1),
            max_relocate: entry.small_number("max_relocate").unwrap_or(1),
            failback: entry.optional_flag("failback").unwrap_or(true),
            comment: remark(entry, "comment"),
        })
    },
};

/// A rule on where HA resources run.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct HaRuleInfo {
    /// Its name.
    pub name: String,
    /// The ids of its resources.
    pub resources: Vec<String>,
    /// The nodes of a node affinity rule, each as `NODE` or `NODE:PRIORITY`.
    pub nodes: Vec<String>,
    /// Whether other nodes are ruled out.
    pub strict: bool,
    /// `positive` or `negative`, in a resource affinity rule.
    pub affinity: Option<String>,
    /// Whether it is in force.
    pub enabled: bool,
    /// Its comment.
    pub comment: Option<String>,
}

const RULES: Layout<HaRuleInfo> = Layout {
    id_key: "rule",
    addressing: Addressing::Usual,
    has_delete: true,
    absent: &["no such ha rule"],
    parse: |name, entry| {
        Some(HaRuleInfo {
            name,
            resources: names(entry, "resources"),
            nodes: names(entry, "nodes"),
            strict: entry.flag("strict"),
            affinity: entry.text("affinity").filter(|_| entry["type"] == "resource-affinity"),
            enabled: !entry.flag("disable"),
            comment: remark(entry, "comment"),
        })
    },
};

impl Client {
    /// The guests under high availability.
    pub(crate) fn ha_resources(&self) -> Collection<HaResourceInfo> {
        Collection::new(self, &["cluster", "ha", "resources"], &RESOURCES)
    }

    /// The HA rules, which Proxmox VE has since version 9. An update must name the rule's `type`.
    pub(crate) fn ha_rules(&self) -> Collection<HaRuleInfo> {
        Collection::new(self, &["cluster", "ha", "rules"], &RULES)
    }
}
