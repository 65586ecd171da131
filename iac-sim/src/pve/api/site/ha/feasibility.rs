//! Why an HA rule cannot be kept, alone or together with the others.

use std::collections::BTreeSet;

use crate::pve::model::record::Record;
use crate::pve::model::site::ha::Rules;
use crate::pve::wire::schema::split_list;

struct Rule<'a> {
    id: &'a str,
    /// `positive` or `negative`, and empty for a rule about nodes.
    affinity: &'a str,
    resources: BTreeSet<&'a str>,
    nodes: BTreeSet<&'a str>,
    priorities: BTreeSet<&'a str>,
}

impl<'a> Rule<'a> {
    fn new(id: &'a str, record: &'a Record) -> Self {
        let nodes = split_list(record.text("nodes"));
        let (nodes, priorities) = nodes.map(|it| it.split_once(':').unwrap_or((it, "0"))).unzip();
        let resources = split_list(record.text("resources")).collect();
        Self { id, affinity: record.text("affinity"), resources, nodes, priorities }
    }

    fn shared(&self, other: &Self) -> usize {
        self.resources.intersection(&other.resources).count()
    }
}

/// The complaints about the rule's `resources`. A disabled rule is not looked at.
pub fn faults(rules: &Rules, id: &str, node_count: usize) -> Vec<String> {
    let enabled = rules.iter().filter(|(_, rule)| !rule.has("disable"));
    let all: Vec<_> = enabled.map(|(id, rule)| Rule::new(id, rule)).collect();
    let Some(rule) = all.iter().find(|rule| rule.id == id) else { return Vec::new() };
    let overlapping = all.iter().filter(|other| other.id != id && other.shared(rule) > 0);
    let mut faults = Vec::new();
    if rule.affinity.is_empty() {
        for other in overlapping {
            if other.affinity.is_empty() {
                faults.extend(rule.resources.intersection(&other.resources).map(|sid| {
                    format!("resource '{sid}' is already used in another node affinity rule")
                }));
            } else {
                faults.extend(clashes(other, &all).map(|(_, of_nodes)| of_nodes.to_owned()));
            }
        }
        return faults;
    }
    if rule.resources.len() < 2 {
        faults.push("rule is ineffective as there are less than two resources".into());
    }
    if rule.affinity == "negative" && rule.resources.len() > node_count {
        faults.push("rule defines more resources than available nodes".into());
    }
    let opposed = overlapping.filter(|other| ![rule.affinity, ""].contains(&other.affinity));
    faults.extend(opposed.filter(|other| other.shared(rule) > 1).map(|other| {
        format!(
            "rule shares two or more resources with a {} resource affinity rule",
            other.affinity
        )
    }));
    faults.extend(clashes(rule, &all).map(|(of_resources, _)| of_resources.to_owned()));
    faults
}

/// Between a rule about resources and the rules about their nodes: what each side is told.
fn clashes(rule: &Rule, all: &[Rule]) -> impl Iterator<Item = (&'static str, &'static str)> {
    let placing: Vec<_> =
        all.iter().filter(|other| other.affinity.is_empty() && other.shared(rule) > 0).collect();
    let placed: usize = placing.iter().map(|other| other.shared(rule)).sum();
    let nodes = BTreeSet::from_iter(placing.iter().flat_map(|other| &other.nodes));
    let checks = [
        (
            placing.iter().any(|other| other.priorities.len() > 1),
            "resources are in node affinity rules with multiple priorities",
            "resources are in a resource affinity rule and cannot be in a node affinity rule with \
             multiple priorities",
        ),
        (
            rule.affinity == "positive" && placing.len() > 1,
            "resources are in multiple node affinity rules",
            "at least one resource is in a positive resource affinity rule and there are other \
             resources in at least one other node affinity rule already",
        ),
        (
            rule.affinity == "negative" && nodes.len() < placed,
            "two or more resources are restricted to less nodes than available to the resources",
            "at least one resource is in a negative resource affinity rule and this rule would \
             restrict these to less nodes than available to the resources",
        ),
    ];
    checks.into_iter().filter(|check| check.0).map(|check| (check.1, check.2))
}
