//! The firewall's files: one for the cluster, one for each node and one for each guest.

pub mod names;

use std::collections::BTreeMap;

use self::names::macros;
use crate::pve::model::record::{Record, is_among, is_truthy};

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

/// A security group or an IP set.
#[derive(Clone, Debug, Default)]
pub struct Collection {
    pub comment: String,
    pub entries: Vec<Record>,
}

pub type Collections = BTreeMap<String, Collection>;

#[derive(Clone, Debug, Default)]
pub struct File {
    pub options: Record,
    /// By name in lower case.
    pub aliases: BTreeMap<String, Record>,
    pub ipsets: Collections,
    pub rules: Vec<Record>,
    pub groups: Collections,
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
        self.rules.iter_mut().chain(in_groups).for_each(reread_rule);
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

pub fn drop_blanks(entry: &mut Record) {
    entry.set("comment", read_comment(entry.text("comment")));
    entry.retain(|_, value| is_truthy(value));
}

/// As the rule's line parses: one that attaches a group has no room for most properties.
fn reread_rule(rule: &mut Record) {
    let disabled = rule.get("enable").is_some_and(|enable| enable == "0");
    drop_blanks(rule);
    rule.set("enable", if disabled { "0" } else { "1" });
    if let Some(known) = macros().find(|it| it.name.eq_ignore_ascii_case(rule.text("macro"))) {
        rule.set("macro", known.name);
    }
    if rule.text("type") == "group" {
        if let Some(name) = rule.remove("macro") {
            rule.set("action", format!("{name}({})", rule.text("action")));
        }
        rule.retain(|key, _| is_among("type action enable iface comment", key));
    }
}

#[derive(Debug, Default)]
pub struct Firewall {
    pub files: BTreeMap<RuleList, File>,
    /// The states after the first, empty one.
    history: BTreeMap<RuleList, Vec<Vec<Record>>>,
}

impl Firewall {
    pub fn load(&self, owner: &RuleList) -> File {
        self.files.get(owner).cloned().unwrap_or_default()
    }

    pub fn save(&mut self, owner: RuleList, mut file: File) {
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

    pub fn history(&self, list: &RuleList) -> Vec<Vec<Record>> {
        let later = self.history.get(list).into_iter().flatten().cloned();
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
