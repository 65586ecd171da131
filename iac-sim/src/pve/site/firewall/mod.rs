//! The firewall's files: one for the cluster, one for each node and one for each guest.
//!
//! A guest's file is found by its id alone, so neither the guest nor its node is ever checked.

pub mod aliases;
pub mod groups;
pub mod ipsets;
mod names;
pub mod options;
pub mod rules;
mod syntax;
mod verify;

use std::collections::BTreeMap;

use serde_json::Value;

use super::record::{Record, is_truthy, sha1};
use crate::pve::api::route::Call;
use crate::pve::model::State;
use crate::pve::wire::error::Result;
use crate::pve::wire::schema::{Kind, pattern, plain_text};

const NAME: Kind = pattern!(r"[A-Za-z][\w-]+");
const LOG_LEVEL: Kind = Kind::OneOf("emerg alert crit err warning notice info debug nolog");

/// One of the firewall's lists of rules.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
#[non_exhaustive]
pub enum RuleList {
    /// The cluster's own.
    Cluster,
    /// A security group's, by its name in lower case.
    Group(String),
    /// A node's.
    Node(String),
    /// A VM's or a container's.
    Guest(u32),
}

impl RuleList {
    /// The list that a file has for itself, which also names the file.
    fn owner_in(call: &Call) -> Self {
        match (call.params.number("vmid"), call.owned("node")) {
            (Some(vmid), _) => Self::Guest(vmid),
            (None, Some(node)) => Self::Node(node),
            (None, None) => Self::Cluster,
        }
    }
}

/// A security group or an IP set.
#[derive(Clone, Debug, Default)]
struct Collection {
    comment: String,
    entries: Vec<Record>,
}

type Collections = BTreeMap<String, Collection>;

#[derive(Clone, Debug, Default)]
struct File {
    options: Record,
    /// By name in lower case.
    aliases: BTreeMap<String, Record>,
    ipsets: Collections,
    rules: Vec<Record>,
    groups: Collections,
}

impl File {
    /// Loses what does not survive being written and parsed again.
    fn reread(&mut self) {
        for collections in [&mut self.groups, &mut self.ipsets] {
            // Of two names that differ only in case, the later section empties the earlier.
            *collections = Collections::from_iter(std::mem::take(collections).into_iter().map(
                |(name, Collection { comment, entries })| {
                    (name.to_lowercase(), Collection { comment: read_comment(&comment), entries })
                },
            ));
        }
        let in_groups = self.groups.values_mut().flat_map(|group| &mut group.entries);
        self.rules.iter_mut().chain(in_groups).for_each(rules::reread);
        for ipset in self.ipsets.values_mut() {
            ipset.entries.sort_by(|a, b| a.text("cidr").cmp(b.text("cidr")));
            ipset.entries.iter_mut().for_each(drop_blanks);
        }
        self.aliases.values_mut().for_each(drop_blanks);
    }
}

fn read_comment(comment: &str) -> String {
    let line = comment.lines().next().unwrap_or_default().trim();
    // The file is trimmed as bytes, among which 0xA0 is a blank even where it ends a letter.
    let end = line.bytes().rposition(|byte| byte != 0xA0).map_or(0, |last| last + 1);
    let line = String::from_utf8_lossy(&line.as_bytes()[..end]);
    if is_truthy(&line) { line.into() } else { String::new() }
}

fn drop_blanks(entry: &mut Record) {
    entry.set("comment", read_comment(entry.text("comment")));
    entry.retain(|_, value| is_truthy(value));
}

#[derive(Debug, Default)]
pub struct Firewall {
    files: BTreeMap<RuleList, File>,
    /// The states after the first, empty one.
    history: BTreeMap<RuleList, Vec<Vec<Record>>>,
}

impl Firewall {
    fn load(&self, owner: &RuleList) -> File {
        self.files.get(owner).cloned().unwrap_or_default()
    }

    fn save(&mut self, owner: RuleList, mut file: File) {
        file.reread();
        self.remember(owner.clone(), &file.rules);
        let before = self.files.remove(&owner).unwrap_or_default();
        for name in before.groups.keys().chain(file.groups.keys()) {
            let rules = file.groups.get(name).map_or(&[][..], |group| &group.entries);
            self.remember(RuleList::Group(name.clone()), rules);
        }
        self.files.insert(owner, file);
    }

    fn remember(&mut self, list: RuleList, rules: &[Record]) {
        let states = self.history.entry(list).or_default();
        if states.last().map_or(&[][..], Vec::as_slice) != rules {
            states.push(rules.to_vec());
        }
    }

    pub fn history(&self, list: &RuleList) -> Vec<Vec<Value>> {
        let later = self.history.get(list).into_iter().flatten();
        let later = later.map(|state| state.iter().map(rules::to_json).collect());
        [Vec::new()].into_iter().chain(later).collect()
    }

    pub fn copy_guest(&mut self, source: u32, clone: u32) {
        self.save(RuleList::Guest(clone), self.load(&RuleList::Guest(source)));
    }

    pub fn remove_guest(&mut self, vmid: u32) {
        if self.files.remove(&RuleList::Guest(vmid)).is_some() {
            self.remember(RuleList::Guest(vmid), &[]);
        }
    }
}

/// The file that a request is about.
fn file_of(call: &Call, state: &State) -> File {
    state.site.firewall.load(&RuleList::owner_in(call))
}

fn change_file(
    call: &Call,
    state: &mut State,
    change: impl FnOnce(&mut File, &State) -> Result<()>,
) -> Result<crate::pve::api::route::Reply> {
    let mut file = file_of(call, state);
    change(&mut file, state)?;
    state.site.firewall.save(RuleList::owner_in(call), file);
    super::record::DONE
}

/// Covers the content of the entries and nothing else, so it returns when they do.
fn digest_of(entries: &[Value]) -> String {
    let members = entries.iter().filter_map(Value::as_object).flatten();
    let scalars = members.filter(|(_, value)| !value.is_object());
    sha1(&String::from_iter(scalars.map(|(key, value)| format!("{key}:{}\n", plain_text(value)))))
}

fn with_digest(mut entries: Vec<Value>) -> Vec<Value> {
    let digest = digest_of(&entries);
    entries.iter_mut().for_each(|entry| entry["digest"] = digest.as_str().into());
    entries
}

/// The names, under `key`, and the comments.
fn summaries(collections: &Collections, key: &str) -> Vec<Value> {
    let summary = |(name, collection): (&String, &Collection)| {
        let members = [(key, name.as_str()), ("comment", &collection.comment)];
        members.into_iter().filter(|(_, text)| !text.is_empty()).collect()
    };
    collections.iter().map(summary).collect()
}

/// Defines the same endpoints for the cluster, for VMs and for containers.
macro_rules! for_cluster_and_guests {
    ($routes:ident, $path:literal) => {
        pub const CLUSTER_ROUTES: &[Route] =
            $routes!(concat!("/cluster/firewall", $path), &[], "/", "Sys.Audit", "Sys.Modify");
        pub const VM_ROUTES: &[Route] = $routes!(
            concat!("/nodes/{node}/qemu/{vmid}/firewall", $path),
            crate::pve::api::route::VM,
            "/vms/{vmid}",
            "VM.Audit",
            "VM.Config.Network"
        );
        pub const CONTAINER_ROUTES: &[Route] = $routes!(
            concat!("/nodes/{node}/lxc/{vmid}/firewall", $path),
            crate::pve::api::route::VM,
            "/vms/{vmid}",
            "VM.Audit",
            "VM.Config.Network"
        );
    };
}
use for_cluster_and_guests;
