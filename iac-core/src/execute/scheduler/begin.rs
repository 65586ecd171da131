//! Turns a step that is ready into an operation, holding it to what was reviewed.

use tokio::time::Instant;

use super::Scheduler;
use crate::backend::erased::{Link, ResourceKind};
use crate::backend::{Draft, Reading, Verb, Work};
use crate::data::{Data, FieldSet};
use crate::execute::order::Step;
use crate::execute::queue::Lane;
use crate::execute::task::Task;
use crate::execute::worker::{Message, unless_it_panics};
use crate::plan::{Action, Case, Change, Desired, Identity, Reason};
use crate::schema::Config;
use crate::stack::{Declared, Lookup, Node, NodeKind};
use crate::state::{Notes, ObjectId};
use crate::{Context, Diagnostic, Effect, Error, Event, FieldChange, Result};

impl Scheduler {
    pub(super) fn begin(&mut self, step: usize) -> Result<()> {
        let (graph, changes) = (self.graph.clone(), self.changes.clone());
        match self.order.steps[step] {
            Step::Declare { node, change } => {
                let node = &graph.nodes[node];
                let planned = change
                    .and_then(|change| Some((&changes[change], changes[change].desired.as_ref()?)));
                match (&node.kind, planned) {
                    (NodeKind::Resource(declared), Some((change, desired))) => {
                        return self.begin_resource(step, node, declared, change, desired);
                    }
                    (NodeKind::Lookup(lookup), Some((_, desired))) => {
                        return self.begin_lookup(step, lookup, desired);
                    }
                    (NodeKind::Group, _) => self.outcomes.set_group(node),
                    _ => {}
                }
            }
            Step::Remove { change } if changes[change].action.deletes() => {
                return self.begin_delete(step, change, &changes[change]);
            }
            Step::Remove { .. } | Step::Barrier => {}
        }
        self.succeed(step);
        Ok(())
    }

    pub(super) fn link(&self, provider: &str) -> Result<Link> {
        self.links
            .get(provider)
            .cloned()
            .context("this plan was made offline, and cannot be applied")
    }

    /// The declaration with everything known, which has to agree with what was known before.
    fn resolve(&self, config: &Config, desired: &Desired) -> Result<Data> {
        let mut problems = Vec::new();
        let resolved = config.evaluate(&self.outcomes, &mut problems);
        Error::check(problems)?;
        if resolved.has_unknowns() || !desired.config.is_kept_by(&resolved) {
            return Err(unreviewed("a value that it uses has changed"));
        }
        Ok(resolved)
    }

    fn begin_lookup(&mut self, step: usize, lookup: &Lookup, desired: &Desired) -> Result<()> {
        let (query, link, kind) =
            (self.resolve(&lookup.config, desired)?, self.link(&lookup.provider)?, lookup.kind);
        self.spawn(async move {
            let answer = unless_it_panics(kind.read(&link, &query)).await;
            let secrets = query.secrets();
            Message::Answered(
                step,
                answer.map_err(|error| error.map(|problem| problem.without_secrets(&secrets))),
            )
        });
        Ok(())
    }

    fn begin_resource(
        &mut self,
        step: usize,
        node: &Node,
        declared: &Declared,
        change: &Change,
        desired: &Desired,
    ) -> Result<()> {
        if change.action == Action::Keep {
            return self.keep(step, change, &desired.after, desired.managed.clone());
        }
        let config = self.resolve(&declared.config, desired)?;
        let existing = change.existing.as_ref().filter(|_| change.action == Action::Update);
        let prior =
            existing.and_then(|existing| Case::prior(existing, declared, &config, &self.vault));
        if !desired.config.has_unknowns() {
            let (prior, after) = (prior.map(|prior| prior.object), Data::clone(&desired.after));
            return self.enqueue_declared(
                step,
                prior,
                after,
                desired.managed.clone(),
                change.fields.clone(),
            );
        }
        let (kind, link) = (declared.kind, self.link(&declared.provider)?);
        let draft = Draft::new(change.spec, Case::reading(node), config, prior);
        self.in_review += 1;
        self.spawn(async move {
            let reviewed = async { Ok(Box::new(draft.reviewed(kind, Some(&link)).await)) };
            Message::Reviewed(step, unless_it_panics(reviewed).await)
        });
        Ok(())
    }

    /// Goes on with a declaration that was reviewed again, now that all its values are known.
    pub(super) fn continue_reviewed(&mut self, step: usize, draft: Draft) -> Result<()> {
        let (graph, changes) = (self.graph.clone(), self.changes.clone());
        let (node, declared, index) = self.declaration(&graph, step)?;
        let (change, link, diff) = (&changes[index], self.link(&declared.provider)?, draft.diff());

        let identity = Identity::of(Some(&link), declared.kind, &diff.after);
        let mut claims = draft.claims;
        claims.extend(identity.as_ref().map(Identity::claim));
        let mut problems = self.claims.enter(&graph, node, &link.realm, claims);
        if !draft.occupied.is_empty() && !identity.is_some_and(|identity| self.has_freed(&identity))
        {
            problems.extend(draft.occupied);
        }
        for diagnostic in draft.diagnostics.into_iter().map(|diagnostic| node.locate(diagnostic)) {
            if diagnostic.is_error() {
                problems.push(diagnostic);
            } else if !self.warned.contains(&diagnostic) {
                self.shared.listeners.tell(&Event::Warning(diagnostic));
            }
        }
        problems.extend(diff.changes.iter().filter_map(|actual| escalation(actual, change)));
        Error::check(problems)?;

        if change.action == Action::Update
            && diff.changes.is_empty()
            && !change.reasons.contains(&Reason::Unfinished)
        {
            return self.keep(step, change, &diff.after.into(), diff.managed);
        }
        self.enqueue_declared(
            step,
            draft.prior.map(|prior| prior.object),
            diff.after,
            diff.managed,
            diff.changes,
        )
    }

    fn has_freed(&self, identity: &Identity) -> bool {
        self.order.steps.iter().zip(&self.succeeded).any(|(step, succeeded)| match step {
            Step::Remove { change } if *succeeded => {
                self.changes[*change].existing.as_ref().and_then(|old| old.identity()).as_ref()
                    == Some(identity)
            }
            _ => false,
        })
    }

    fn enqueue_declared(
        &mut self,
        step: usize,
        prior: Option<Data>,
        after: Data,
        managed: FieldSet,
        fields: Vec<FieldChange>,
    ) -> Result<()> {
        let graph = self.graph.clone();
        let (node, declared, index) = self.declaration(&graph, step)?;
        let (work, changes) = match prior {
            Some(prior) => (Work::Update { prior, desired: after }, fields),
            None => (Work::Create(after), Vec::new()),
        };
        let id = self.changes[index].id.clone();
        let depose_to = (self.changes[index].action == Action::ReplaceCreatingFirst)
            .then(|| ObjectId::newly_deposed(id.address.clone()));
        self.deposed.extend(depose_to.clone().map(|deposed| (index, deposed)));
        let notes = self.declared_notes(step, managed)?;
        let task = new_task(id, declared.kind, self.link(&declared.provider)?, work, notes);
        self.enqueue(step, Task { reading: Case::reading(node), changes, depose_to, ..task })
    }

    fn begin_delete(&mut self, step: usize, index: usize, change: &Change) -> Result<()> {
        let existing = change.existing.as_ref().context("there is nothing to delete")?;
        let (object, link) = existing
            .now
            .clone()
            .zip(existing.link.clone())
            .context("there is nothing to delete")?;
        // Keep the old object if the new one is already known to be undeclarable.
        if let Some(desired) = change.desired.as_ref().filter(|_| change.action == Action::Replace)
            && let node = &self.graph.nodes[desired.node]
            && let Some(declared) = node.declared()
            && node.after.iter().all(|dependency| self.succeeded[*dependency])
        {
            self.resolve(&declared.config, desired)?;
        }
        let id = self.deposed.get(&index).unwrap_or(&change.id).clone();
        let stored =
            self.shared.recorder.with_state(|state| Some(state.objects.get(&id)?.notes.clone()));
        let notes = stored.unwrap_or_else(|| existing.notes.clone());
        self.enqueue(step, new_task(id, existing.kind, link, Work::Delete(object), notes))
    }

    fn enqueue(&mut self, step: usize, mut task: Task) -> Result<()> {
        let verb = task.verb();
        let terms = task.kind.terms(task.target(), verb)?;
        let declared = self.graph.node_at(&task.id.address).and_then(Node::declared);
        task.timeout = declared
            .and_then(|declared| declared.options.timeouts.of(verb))
            .unwrap_or(terms.timeout);
        let mut limits = terms.limits;
        if verb == Verb::Update {
            // A change of place takes something from where the object was, too.
            limits.extend(task.kind.terms(task.origin(), verb)?.limits);
        }
        limits.sort_by(|a, b| (&a.key, a.at_once).cmp(&(&b.key, b.at_once)));
        limits.dedup_by(|a, b| a.key == b.key);
        let (provider, realm) = (task.link.name.clone(), task.link.realm.clone());
        self.queue.push(
            Lane { provider, realm, type_name: task.kind.info().name, batch: terms.batch, limits },
            step,
        );
        self.tasks.insert(step, task);
        Ok(())
    }
}

fn new_task(
    id: ObjectId,
    kind: &'static dyn ResourceKind,
    link: Link,
    work: Work<Data>,
    notes: Notes,
) -> Task {
    Task {
        reading: Reading { address: id.address.clone(), wanted: Vec::new() },
        id,
        kind,
        link,
        work,
        changes: Vec::new(),
        notes,
        depose_to: None,
        token: uuid::Uuid::new_v4().to_string(),
        timeout: std::time::Duration::ZERO,
        started: Instant::now(),
        previous: None,
    }
}

/// An error if `actual` is harsher than anything that the plan showed for this object.
fn escalation(actual: &FieldChange, planned: &Change) -> Option<Diagnostic> {
    let harm = match actual.effect {
        Effect::Live => return None,
        Effect::Restart if planned.restarts() => return None,
        Effect::Restart => "restart the guest",
        Effect::Destructive
            if planned
                .fields
                .iter()
                .any(|f| f.path == actual.path && f.effect == actual.effect) =>
        {
            return None;
        }
        Effect::Destructive => "destroy data",
        Effect::Replace => "replace the object",
    };
    let problem = unreviewed(&format!("now that its value is known, this change would {harm}"));
    problem.into_diagnostics().pop().map(|problem| problem.with_field(&actual.path))
}

fn unreviewed(what: &str) -> Error {
    Error::new(format!("{what}, which the plan did not show"))
        .with_detail("Nothing was done to it. Plan again.")
}
