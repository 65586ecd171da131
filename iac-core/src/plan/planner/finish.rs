//! The part of a plan that needs the whole picture: what is no longer declared, and the outputs.

use std::collections::{HashMap, HashSet};
use std::sync::Arc;

use super::Planner;
use crate::plan::{
    Action, Change, Drift, Existing, Identity, Origin, Plan, Reason, Relocation, outputs,
};
use crate::state::{Foreign, ForeignObject, ObjectId};
use crate::text::{listed, nearest};
use crate::{Address, Diagnostic, Effect, Error, Result};

impl Planner {
    /// Completes the plan. `problems` holds what was found before the declarations were reviewed.
    pub(crate) fn finish(mut self, mut problems: Vec<Diagnostic>) -> Result<Plan> {
        let is_destroy = self.options.destroy;
        // With a declaration or a reading missing, things would only seem to be undeclared.
        let is_whole = !problems.iter().any(Diagnostic::is_error);
        problems.extend(self.take_problems());
        let mut removed = Vec::new();
        if self.options.refresh_only {
            removed = self.existing.iter().map(|(id, existing)| unchanged(id, existing)).collect();
        } else if is_whole {
            removed = self.removals(is_destroy, &mut problems);
            self.match_identities(&removed, &mut problems);
            self.check_stranded(&removed, &mut problems);
            self.suggest_adoptions(&mut problems);
            self.check_replaced(&mut problems);
        }
        let untouched_outputs = self.untouched_outputs();
        let mut outputs = outputs::removals(&self.state, |name| {
            untouched_outputs.contains(name)
                || (!is_destroy && self.graph.outputs.contains_key(name))
        });
        if !is_destroy {
            outputs.extend(outputs::declared_changes(
                &self.graph,
                &self.outcomes,
                &self.state,
                &untouched_outputs,
                &mut problems,
            ));
        }
        outputs.sort_by(|a, b| a.name.cmp(&b.name));
        if problems.iter().any(Diagnostic::is_error) {
            Error::check(std::mem::take(&mut problems))?;
        }
        let drift = self.drift();
        #[allow(clippy::filter_map_identity, reason = "unlike `flatten`, it reuses the memory")]
        let mut resources: Vec<_> = self.changes.into_iter().filter_map(|change| change).collect();
        resources.extend(removed);
        Ok(Plan {
            is_destroy,
            is_offline: false,
            drift,
            resources,
            outputs,
            untouched_outputs,
            options: self.options,
            warnings: problems,
            graph: self.graph,
            outcomes: self.outcomes,
            claims: self.claims,
            links: self.links,
            state: self.state,
            origin: Origin::default(),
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
                problems.push(self.graph.locate(id, protected(&change)));
            }
            removed.push(change);
        }
        removed
    }

    /// Finds changes that take over an identity which this plan frees.
    fn match_identities(&mut self, removed: &[Change], problems: &mut Vec<Diagnostic>) {
        let all = || self.changes.iter().flatten().chain(removed);
        let freed: HashMap<Identity, &Change> =
            all().filter_map(|change| Some((change.freed_identity()?, change))).collect();
        let mut heirs = HashSet::new();
        for change in all() {
            let old = change.taken_identity().and_then(|identity| freed.get(identity));
            let Some((old, desired)) = old.zip(change.desired.as_ref()) else { continue };
            heirs.insert(desired.node);
            if (old.action, change.action) == (Action::Delete, Action::Create)
                && old.address() != change.address()
            {
                let node = &self.graph.nodes[desired.node];
                problems.push(node.locate(suggest_move(old.address(), change.address())));
            }
        }
        for (node, occupied) in self.occupied.drain(..).filter(|(node, _)| !heirs.contains(node)) {
            problems
                .extend(occupied.into_iter().map(|problem| self.graph.nodes[node].locate(problem)));
        }
    }

    /// The objects in Terraform's entries that this plan does not take.
    pub(super) fn left_to_terraform(&self) -> impl Iterator<Item = ForeignObject<'_>> {
        let taken: HashSet<&ObjectId> = self.existing.values().map(|it| &it.stored_as).collect();
        let objects = self.state.foreign.iter().flat_map(Foreign::objects);
        objects.filter(move |object| !object.id.address.is_data() && !taken.contains(&object.id))
    }

    /// A slip in a name or a key would otherwise make a second object, and not mention the first.
    fn suggest_adoptions(&self, problems: &mut Vec<Diagnostic>) {
        if self.state.foreign.is_empty() {
            return;
        }
        let relocation = Relocation::new(&self.graph, &self.state, &mut Vec::new());
        let is_undeclared = |object: &ForeignObject<'_>| {
            let home = relocation.home(&object.id.address);
            object.id.deposed.is_none() && home.is_none_or(|it| self.graph.node_at(&it).is_none())
        };
        let new = self.changes.iter().flatten();
        let new = new.filter(|change| change.action == Action::Create && change.existing.is_none());
        let mut types = HashSet::new();
        for change in new.filter(|change| types.insert(change.address().type_name())) {
            let Some(kind) = self.graph.types.get(change.address().type_name()) else { continue };
            let theirs = self.state.foreign_of(kind.info());
            let left = theirs.iter().filter(|it| is_undeclared(it));
            let left: Vec<Address> =
                left.map(|it| relocation.own_spelling(&it.id.address)).collect();
            let doubt = maybe_terraforms(change.address(), &left);
            problems.extend(doubt.map(|problem| self.graph.locate(&change.id, problem)));
        }
    }

    fn drift(&self) -> Vec<Drift> {
        let drift = self.existing.iter().filter(|(id, _)| id.deposed.is_none()).filter_map(
            |(id, existing)| {
                let node = self.graph.node_at(&id.address);
                let options = node.and_then(|node| Some(&node.declared()?.options));
                let ignored = options.map(|options| options.ignored_in(id.address.type_name()));
                let change = node.and_then(|node| self.changes[node.handle.index()].as_ref());
                let declared = change.and_then(|change| Some(&*change.desired.as_ref()?.after));
                existing.drift(id, declared, &ignored.unwrap_or_default(), &self.state.vault)
            },
        );
        drift.collect()
    }
}

fn removal(id: &ObjectId, existing: &Arc<Existing>, is_destroy: bool) -> Change {
    let action = match (existing.is_forgotten, &existing.now) {
        (true, _) => Action::Forget,
        (_, None) => Action::Keep,
        _ => Action::Delete,
    };
    let reason = if id.deposed.is_some() {
        Some(Reason::Deposed)
    } else {
        (!is_destroy).then_some(Reason::Undeclared)
    };
    let reasons = reason.into_iter().filter(|_| action == Action::Delete).collect();
    Change { action, reasons, ..unchanged(id, existing) }
}

fn unchanged(id: &ObjectId, existing: &Arc<Existing>) -> Change {
    Change {
        id: id.clone(),
        spec: existing.kind.info().spec,
        action: Action::Keep,
        reasons: Vec::new(),
        fields: Vec::new(),
        existing: Some(existing.clone()),
        desired: None,
        protection: None,
    }
}

pub(super) fn protected(change: &Change) -> Diagnostic {
    let lost = change.fields.iter().filter(|field| field.effect == Effect::Destructive);
    let mut causes = Reason::clauses(&change.reasons);
    causes.extend(lost.map(|field| format!("{} would lose its data", field.path)));
    let harm = match change.action {
        Action::Delete => "destroy it",
        Action::Update => "destroy data in it",
        _ => "replace it",
    };
    let because =
        if causes.is_empty() { String::new() } else { format!(", because {}", listed(causes)) };
    let remedy = if change.reasons.contains(&Reason::Undeclared) {
        "To destroy it, declare it again without `prevent_destroy`, apply, and then remove it. \
         To keep it but stop managing it, use `forget`."
    } else {
        "If that is intended, declare it without `prevent_destroy`."
    };
    let harmful = change.fields.iter().filter(|field| field.effect >= Effect::Destructive);
    let notes = harmful.filter_map(|field| Some(format!("{}: {}", field.path, field.note()?)));
    let summary = format!("prevent_destroy is set, and the plan would {harm}{because}");
    notes.fold(Diagnostic::error(summary), Diagnostic::with_detail).with_detail(remedy)
}

fn maybe_terraforms(new: &Address, left: &[Address]) -> Option<Diagnostic> {
    let likeliest = nearest(new.as_str(), left.iter().map(Address::as_str));
    let likeliest = likeliest.or(left.first().map(Address::as_str))?;
    let count = match left.len() {
        1 => "1 entry".to_owned(),
        count => format!("{count} entries"),
    };
    let problem = Diagnostic::warning(format!(
        "this is created, while Terraform has {count} of this type that the stack does not declare"
    ));
    Some(problem.with_detail(format!(
        "To adopt one instead, use its address, or add `moved({likeliest:?}, {:?})` at the root.",
        new.as_str()
    )))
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
