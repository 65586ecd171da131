//! What an apply records without touching a platform.

use std::sync::Arc;

use super::Scheduler;
use crate::data::{Data, FieldSet};
use crate::execute::order::Step;
use crate::execute::task::object;
use crate::plan::{Action, Change, Takeover, evaluate_output};
use crate::stack::{Declared, Graph, Node, OutputNode};
use crate::state::{Notes, Record, StoredOutput};
use crate::{Context, Event, Result};

impl Scheduler {
    /// The node and the change that `step` brings about.
    pub(super) fn declaration<'g>(
        &self,
        graph: &'g Graph,
        step: usize,
    ) -> Result<(&'g Node, &'g Declared, usize)> {
        let found = match self.order.steps[step] {
            Step::Declare { node, change } => {
                graph.nodes[node].declared().zip(change).map(|(d, c)| (&graph.nodes[node], d, c))
            }
            _ => None,
        };
        found.context("this step declares no resource, which is a fault in iac-core")
    }

    /// Records moves, what was forgotten or found gone, and what the refresh saw, all at once.
    pub(super) fn record_observations(&mut self) -> Result<()> {
        let (mut removed, mut put) = (Vec::new(), Vec::new());
        for change in self.changes.iter() {
            let Some(existing) = &change.existing else { continue };
            let present = existing.now.as_ref().zip(existing.link.as_ref());
            if present.is_none() || existing.stored_as != change.id {
                removed.push(Record::Remove(existing.stored_as.clone()));
            }
            self.summary.forget += usize::from(change.action == Action::Forget);
            let Some((now, link)) = present else { continue };
            let mut notes = existing.notes.clone();
            notes.prevent_destroy = change.protection.unwrap_or(notes.prevent_destroy);
            // What is declared has the declared secrecy, which a value read back lacks.
            let mut seen;
            let data = match &change.desired {
                None => now,
                Some(desired) if change.action == Action::Keep => &desired.after,
                Some(desired) => {
                    seen = now.clone();
                    seen.hide_like(change.spec, &desired.after);
                    &seen
                }
            };
            put.push(Record::Put(
                change.id.clone(),
                object(&change.id, existing.kind, link, data, notes, &self.vault)?,
            ));
        }
        removed.append(&mut put);
        if !self.released.is_empty() {
            return self.shared.recorder.record_adoption(&self.released, removed);
        }
        self.shared.recorder.record(removed);
        Ok(())
    }

    pub(super) fn report_takeovers(&mut self) {
        for change in self.changes.iter() {
            let address = change.address().clone();
            let (count, event) = match change.takeover().cloned() {
                Some(Takeover::Import(id)) => {
                    (&mut self.summary.import, Event::Imported { address, id })
                }
                Some(Takeover::Adoption) => (&mut self.summary.adopt, Event::Adopted { address }),
                None => continue,
            };
            *count += 1;
            self.shared.listeners.tell(&event);
        }
    }

    /// The notes that a declared resource has once its step has succeeded.
    pub(super) fn declared_notes(&self, step: usize, managed: FieldSet) -> Result<Notes> {
        let (node, declared, change) = self.declaration(&self.graph, step)?;
        let Change { desired, existing, action, .. } = &self.changes[change];
        let desired = desired.as_ref();
        Ok(Notes {
            tainted: !action.creates() && existing.as_ref().is_some_and(|old| old.notes.tainted),
            kept_in_clear: self.graph.keeps_in_clear(declared.kind),
            managed,
            dependencies: self.order.dependencies[node.handle.index()].clone(),
            prevent_destroy: declared.options.prevent_destroy,
            create_before_destroy: desired.is_some_and(|desired| desired.create_before_destroy),
            triggers: self
                .outcomes
                .fingerprints(&declared.options.triggers, &self.vault)?
                .into_iter()
                .flatten()
                .collect(),
            ..Notes::default()
        })
    }

    /// Brings the notes of an object that needs no operation up to date.
    pub(super) fn keep(
        &mut self,
        step: usize,
        change: &Change,
        after: &Arc<Data>,
        managed: FieldSet,
    ) -> Result<()> {
        let (node, declared, _) = self.declaration(&self.graph, step)?;
        let revision =
            change.existing.as_ref().map(|old| old.notes.revision.clone()).unwrap_or_default();
        let notes = Notes { revision: revision.clone(), ..self.declared_notes(step, managed)? };
        let kept = object(
            &change.id,
            declared.kind,
            &self.link(&declared.provider)?,
            after,
            notes,
            &self.vault,
        )?;
        self.shared.recorder.record(vec![Record::Put(change.id.clone(), kept)]);
        self.outcomes.set(node.handle.index(), Some(after.clone()), Some(revision));
        self.pass(step);
        Ok(())
    }

    /// Records each output whose sources have all succeeded. The others stay as they were.
    pub(super) fn record_outputs(&mut self) {
        let mut outputs = self.shared.recorder.with_state(|state| state.outputs.clone());
        let is_untouched = |name: &String| self.untouched_outputs.contains(name);
        if !self.is_destroy {
            outputs.retain(|name, _| is_untouched(name) || self.graph.outputs.contains_key(name));
        } else if !self.succeeded.contains(&false) {
            outputs.retain(|name, _| is_untouched(name));
        }
        for (name, output) in
            self.graph.outputs.iter().filter(|(name, _)| !self.is_destroy && !is_untouched(name))
        {
            let sources = output.value.value.dependencies().handles();
            if !sources.iter().all(|source| self.succeeded[source.index()]) {
                continue;
            }
            match self.new_output(name, output) {
                Ok(None) => outputs.get_mut(name).into_iter().for_each(|it| it.inherited = false),
                Ok(Some(stored)) if stored.value.is_null() => drop(outputs.remove(name)),
                Ok(Some(stored)) => drop(outputs.insert(name.clone(), stored)),
                Err(error) => self.problems.extend(error.into_diagnostics()),
            }
        }
        self.shared.recorder.record(vec![Record::Outputs(outputs)]);
    }

    /// `None` if state holds it already.
    fn new_output(&self, name: &str, output: &OutputNode) -> Result<Option<StoredOutput>> {
        let (value, is_stored) = self
            .shared
            .recorder
            .with_state(|state| evaluate_output(name, output, &self.outcomes, state))?;
        let json = value.json().cloned().unwrap_or_default();
        Ok((!is_stored).then(|| StoredOutput::new(json, output.sensitive)))
    }
}
