//! vRA's plan of an update, in words.

use indexmap::IndexSet;

use super::observe::label;
use crate::DeploymentResource;
use crate::api::{PlannedResource, ResourceChange};

const MASK: &str = "(sensitive value)";
const SHORTEST_MASKED: usize = 4;

/// Each change, its verb, and whether it destroys.
const VERBS: [(ResourceChange, &str, bool); 5] = [
    (ResourceChange::Recreate, "recreate", true),
    (ResourceChange::Delete, "delete", true),
    (ResourceChange::Other, "do something unknown to", true),
    (ResourceChange::Update, "update", false),
    (ResourceChange::Create, "add", false),
];

pub(super) struct Forecast {
    /// Each resource that exists and would be recreated or deleted.
    pub doomed: Vec<String>,
    /// Such as `vRA will recreate web[0] (web-752); add web[1]`.
    pub summary: String,
}

impl Forecast {
    pub(super) fn of(plan: &[PlannedResource], existing: &[DeploymentResource]) -> Self {
        let (mut doomed, mut clauses) = (Vec::new(), Vec::new());
        for (change, verb, destroys) in VERBS {
            let mut labels = IndexSet::new();
            for planned in plan.iter().filter(|planned| planned.change == change) {
                let affected = affected(planned, plan, existing);
                let is_lost_already =
                    !affected.is_empty() && affected.iter().all(|one| one.is_missing());
                // Where instances share a name, the plan may not say which of them it means.
                let twins = plan.iter().filter(|it| it.change == change && it.name == planned.name);
                let named: Vec<String> = match (twins.count(), affected.as_slice()) {
                    (_, []) => vec![planned.name.clone()],
                    (meant, all) if meant < all.len() => {
                        vec![format!("{meant} of the {} {}", all.len(), planned.name)]
                    }
                    (_, all) => all.iter().copied().map(label).collect(),
                };
                if destroys && !is_lost_already {
                    doomed.extend(named.iter().cloned());
                }
                labels.extend(named);
            }
            if !labels.is_empty() {
                clauses.push(format!("{verb} {}", Vec::from_iter(labels).join(", ")));
            }
        }
        if clauses.is_empty() {
            clauses.push("leave every resource as it is".to_owned());
        }
        Self { doomed, summary: format!("vRA will {}", clauses.join("; ")) }
    }

    /// Whether an earlier `summary` names all that is doomed here as recreated or deleted.
    ///
    /// The engine has masked the secrets in it, and one such as `postgres` may be part of a name.
    pub(super) fn is_covered_by(&self, summary: &str, secrets: &[&str]) -> bool {
        let clauses = summary.trim_start_matches("vRA will ").split("; ");
        let lists = clauses.filter_map(|clause| {
            let mut harsh = VERBS.iter().filter(|(.., destroys)| *destroys);
            harsh.find_map(|(_, verb, _)| clause.strip_prefix(verb))
        });
        let shown: Vec<String> = lists.map(|list| format!(",{list},")).collect();
        let is_shown = |name: &str| shown.iter().any(|list| list.contains(&format!(", {name},")));
        self.doomed.iter().all(|name| is_shown(name) || is_shown(&masked(name, secrets)))
    }
}

/// `name` as the engine shows it in a note.
fn masked(name: &str, secrets: &[&str]) -> String {
    let mut secrets: Vec<_> = secrets.iter().filter(|one| one.len() >= SHORTEST_MASKED).collect();
    secrets.sort_by_key(|secret| std::cmp::Reverse(secret.len()));
    secrets.into_iter().fold(name.to_owned(), |name, secret| name.replace(secret, MASK))
}

/// The resources that an entry of `plan` may mean.
fn affected<'a>(
    planned: &PlannedResource,
    plan: &[PlannedResource],
    existing: &'a [DeploymentResource],
) -> Vec<&'a DeploymentResource> {
    let is_meant =
        |one: &&DeploymentResource| match planned.resource_name().zip(one.resource_name()) {
            _ if planned.change == ResourceChange::Create => false,
            Some((planned, existing)) => planned == existing,
            None => one.name == planned.name,
        };
    let all: Vec<_> = existing.iter().filter(is_meant).collect();
    // With an entry for each instance, and as many recreated as are missing, it is those.
    let missing: Vec<_> = all.iter().copied().filter(|one| one.is_missing()).collect();
    let entries = || plan.iter().filter(|entry| entry.name == planned.name);
    let recreated = entries().filter(|entry| entry.change == ResourceChange::Recreate).count();
    let is_repair = planned.change == ResourceChange::Recreate
        && entries().count() >= all.len()
        && recreated == missing.len();
    if is_repair { missing } else { all }
}
