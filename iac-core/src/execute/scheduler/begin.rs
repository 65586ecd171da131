//! Turns a step that is ready into an operation, holding it to what was reviewed.

use tokio::time::Instant;

use super::Scheduler;
use crate::backend::erased::{Link, ResourceKind};
use crate::backend::{Batch, Draft, Reading, Verb, Work};
use crate::data::{Data, FieldSet};
use crate::execute::order::Step;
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
            Step::Barrier if self.order.rollouts.bars(step) => return Ok(()),
            Step::Remove { .. } | Step::Barrier => {}
        }
        self.pass(step);
        Ok(())
    }

    pub(super) fn link(&self, provider: &str) -> Result<Link> {
        let link = self.links.get(provider).cloned();
        link.context(format_args!("the provider {provider} is not connected"))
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
        let prior = existing.and_then(|existing| Case::prior(existing, declared, &self.vault));
        if !desired.config.has_unknowns() {
            let after = Data::clone(&desired.after);
            let prior = prior.map(|mut prior| {
                prior.recognise(change.spec, &after);
                prior.object
            });
            return self.enqueue_declared(
                step,
                prior,
                after,
                desired.managed.clone(),
                change.fields.clone(),
            );
        }
        self.review_again(
            step,
            declared,
            Draft::new(change.spec, Case::reading(node), config, prior),
        )
    }

    fn review_again(&mut self, step: usize, declared: &Declared, draft: Draft) -> Result<()> {
        let (kind, link) = (declared.kind, self.link(&declared.provider)?);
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
        if let Step::Remove { change } = self.order.steps[step] {
            Error::check(draft.diagnostics.into_iter().filter(Diagnostic::is_error).collect())?;
            return self.enqueue_delete(step, change, &changes[change]);
        }
        let (node, declared, index) = self.declaration(&graph, step)?;
        let (change, link) = (&changes[index], self.link(&declared.provider)?);
        let mut diff = draft.diff();

        let identity = Identity::of(Some(&link), declared.kind, &diff.after);
        let mut claims = draft.claims;
        claims.extend(identity.as_ref().map(Identity::claim));
        let mut problems = self.claims.enter(&graph, node, &link.realm, claims, &draft.config);
        if !identity.is_some_and(|identity| self.freed.contains(&identity)) {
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
        // A backend holds itself to the note on a loss of data, so it gets the one that was shown.
        for actual in diff.changes.iter_mut().filter(|it| it.effect == Effect::Destructive) {
            let shown = change.fields.iter().find(|shown| shown.path == actual.path);
            actual.note = shown.and_then(|shown| shown.note.clone());
        }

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
        let notes = self.declared_notes(step, managed)?;
        let task = new_task(id, declared.kind, self.link(&declared.provider)?, work, notes);
        let depose_to = (self.changes[index].action == Action::ReplaceCreatingFirst)
            .then(|| task.id.deposed_by(&task.token));
        self.deposed.extend(depose_to.clone().map(|deposed| (index, deposed)));
        self.enqueue(step, Task { reading: Case::reading(node), changes, depose_to, ..task })
    }

    /// Keeps the old object if its replacement can already be seen to fail its review.
    fn begin_delete(&mut self, step: usize, index: usize, change: &Change) -> Result<()> {
        let graph = self.graph.clone();
        if let Some(desired) = change.desired.as_ref().filter(|_| change.action == Action::Replace)
            && let node = &graph.nodes[desired.node]
            && let Some(declared) = node.declared()
            && node.after.iter().all(|dependency| self.succeeded[*dependency])
        {
            let config = self.resolve(&declared.config, desired)?;
            if desired.config.has_unknowns() {
                let draft = Draft::new(change.spec, Case::reading(node), config, None);
                return self.review_again(step, declared, draft);
            }
        }
        self.enqueue_delete(step, index, change)
    }

    fn enqueue_delete(&mut self, step: usize, index: usize, change: &Change) -> Result<()> {
        let existing = change.existing.as_ref().context("there is nothing to delete")?;
        let present = existing.now.clone().zip(existing.link.clone());
        let (object, link) = present.context("there is nothing to delete")?;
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
        let size = task.kind.batch_size(&task.link)?;
        let batch = terms.batch.map(|batch| size.into_iter().fold(batch, Batch::at_most));
        self.queue.push(step, &task.link, task.kind.info().name, batch, limits);
        self.tasks.insert(step, Box::new(task));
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
