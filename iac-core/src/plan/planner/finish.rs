//! The part of a plan that needs the whole picture: what is no longer declared, and the outputs.

use std::collections::{HashMap, HashSet};
use std::sync::Arc;

use super::Planner;
use crate::plan::{Action, Change, Drift, Existing, Identity, Plan, Reason, outputs};
use crate::state::ObjectId;
use crate::{Address, Diagnostic, Effect, Error, Result};

impl Planner {
    /// Completes the plan. `problems` holds what was found before the declarations were reviewed.
    pub(crate) fn finish(
        mut self,
        is_destroy: bool,
        mut problems: Vec<Diagnostic>,
    ) -> Result<Plan> {
        // With a declaration or a reading missing, things would only seem to be undeclared.
        let is_whole = !problems.iter().any(Diagnostic::is_error);
        problems.extend(self.take_problems());
        let mut removed = Vec::new();
        if is_whole {
            removed = self.removals(is_destroy, &mut problems);
            self.match_identities(&removed, &mut problems);
        }
        let mut outputs = outputs::removals(&self.state, |name| {
            !is_destroy && self.graph.outputs.contains_key(name)
        });
        if !is_destroy {
            self.refuse_foreign_addresses(&mut problems);
            outputs.extend(outputs::declared_changes(
                &self.graph,
                &self.outcomes,
                &self.state,
                &mut problems,
            ));
        }
        outputs.sort_by(|a, b| a.name.cmp(&b.name));
        if problems.iter().any(Diagnostic::is_error) {
            Error::check(std::mem::take(&mut problems))?;
        }
        Ok(Plan {
            is_destroy,
            drift: self.drift(),
            resources: self.changes.into_iter().flatten().chain(removed).collect(),
            outputs,
            warnings: problems,
            graph: self.graph,
            outcomes: self.outcomes,
            claims: self.claims,
            links: self.links,
            state: self.state,
        })
    }

    fn removals(&self, is_destroy: bool, problems: &mut Vec<Diagnostic>) -> Vec<Change> {
        let mut removed = Vec::new();
        for (id, existing) in &self.existing {
            let node = self.graph.node_at(&id.address).filter(|_| id.deposed.is_none());
            if node.is_some() && !is_destroy {
                continue;
            }
            let change = removal(id, existing, is_destroy);
            let declared = node.and_then(|node| node.declared());
            let is_protected =
                declared.map_or(existing.notes.prevent_destroy, |d| d.options.prevent_destroy);
            if is_protected && change.action == Action::Delete {
                let problem = protected(&change).with_address(id);
                problems.push(node.into_iter().fold(problem, |problem, node| node.locate(problem)));
            }
            removed.push(change);
        }
        removed
    }

    /// Finds creations that take over the identity of an object which this plan deletes.
    fn match_identities(&mut self, removed: &[Change], problems: &mut Vec<Diagnostic>) {
        let all = || self.changes.iter().flatten().chain(removed);
        let freed: HashMap<Identity, &Change> = all()
            .filter(|change| change.action.deletes())
            .filter_map(|change| Some((change.existing.as_ref()?.identity()?, change)))
            .collect();
        let mut heirs = HashSet::new();
        for change in all().filter(|change| change.action.creates() && !freed.is_empty()) {
            let Some((desired, node)) =
                change.desired.as_ref().map(|d| (d, &self.graph.nodes[d.node]))
            else {
                continue;
            };
            let Some(declared) = node.declared() else { continue };
            let identity =
                Identity::of(self.links.get(&declared.provider), declared.kind, &desired.after);
            let Some(old) = identity.and_then(|identity| freed.get(&identity)) else { continue };
            heirs.insert(desired.node);
            if old.action == Action::Delete && old.address() != change.address() {
                problems.push(node.locate(suggest_move(old.address(), change.address())));
            }
        }
        for (node, occupied) in self.occupied.drain(..).filter(|(node, _)| !heirs.contains(node)) {
            problems
                .extend(occupied.into_iter().map(|problem| self.graph.nodes[node].locate(problem)));
        }
    }

    fn refuse_foreign_addresses(&self, problems: &mut Vec<Diagnostic>) {
        let owners: HashMap<&str, &str> = (self.state.foreign.iter())
            .filter_map(|entry| {
                Some((entry.instances.first()?.0.resource(), entry.provider.as_str()))
            })
            .collect();
        let mut reported = HashSet::new();
        for node in
            self.graph.nodes.iter().filter(|node| !owners.is_empty() && node.declared().is_some())
        {
            let resource = node.address().resource();
            if let Some(owner) = owners.get(resource).filter(|_| reported.insert(resource)) {
                let problem = Diagnostic::error(format!(
                    "state holds {resource} for another tool, under {owner}"
                ))
                .with_detail("Such entries are left as they are. Declare this under another name.");
                problems.push(node.locate(problem));
            }
        }
    }

    fn drift(&self) -> Vec<Drift> {
        let drift = self.existing.iter().filter(|(id, _)| id.deposed.is_none()).filter_map(
            |(id, existing)| {
                let declared = self.graph.node_at(&id.address).and_then(|node| node.declared());
                let ignored =
                    declared.map(|declared| declared.options.ignored_in(id.address.type_name()));
                existing.drift(id, &ignored.unwrap_or_default(), &self.state.vault)
            },
        );
        drift.collect()
    }
}

fn removal(id: &ObjectId, existing: &Arc<Existing>, is_destroy: bool) -> Change {
    let action = match (&existing.link, &existing.now) {
        (None, _) => Action::Forget,
        (_, None) => Action::Keep,
        _ => Action::Delete,
    };
    let reason = if id.deposed.is_some() {
        Some(Reason::Deposed)
    } else {
        (!is_destroy).then_some(Reason::Undeclared)
    };
    Change {
        id: id.clone(),
        spec: existing.kind.info().spec,
        action,
        reasons: reason.into_iter().filter(|_| action == Action::Delete).collect(),
        fields: Vec::new(),
        existing: Some(existing.clone()),
        desired: None,
        protection: None,
    }
}

pub(super) fn protected(change: &Change) -> Diagnostic {
    let lost = change.fields.iter().filter(|field| field.effect == Effect::Destructive);
    let mut causes: Vec<String> = change.reasons.iter().map(Reason::to_string).collect();
    causes.extend(lost.map(|field| format!("{} would lose its data", field.path)));
    let harm = match change.action {
        Action::Delete => "destroy it",
        Action::Update => "destroy data in it",
        _ => "replace it",
    };
    let because = if causes.is_empty() {
        String::new()
    } else {
        format!(", because {}", causes.join(" and "))
    };
    let remedy = if change.reasons.contains(&Reason::Undeclared) {
        "To destroy it, declare it again without `prevent_destroy`, apply, and then remove it. \
         To keep it but stop managing it, use `forget`."
    } else {
        "If that is intended, declare it without `prevent_destroy`."
    };
    Diagnostic::error(format!("prevent_destroy is set, and the plan would {harm}{because}"))
        .with_detail(remedy)
}

fn suggest_move(from: &Address, to: &Address) -> Diagnostic {
    Diagnostic::warning(format!(
        "this is the same object as {from}, which is destroyed to make room for it"
    ))
    .with_detail(format!(
        "To keep it, add `moved({:?}, {:?})` at the root.",
        from.as_str(),
        to.as_str()
    ))
}
