//! What follows when background work ends.

use std::sync::Arc;
use std::time::Duration;

use super::Scheduler;
use crate::backend::{Recovery, Verb};
use crate::data::Data;
use crate::execute::order::Step;
use crate::execute::worker::{Message, unless_it_panics};
use crate::plan::Change;
use crate::stack::NodeKind;
use crate::{Diagnostic, Error, Event, Result};

/// How long to wait for the platform to say what became of a failed operation.
const TIME_TO_SETTLE: Duration = Duration::from_secs(60);

impl Scheduler {
    pub(super) fn handle(&mut self, message: Message) {
        if !matches!(message, Message::Finished(..) | Message::LimitsReleased { .. }) {
            self.in_background -= 1;
        }
        let (step, outcome) = match message {
            Message::LimitsReleased { launch } => return self.release_limits(launch, 1),
            Message::Ended { launch } => {
                self.queue.release_slot();
                return self.release_limits(launch, usize::MAX);
            }
            Message::Committed(outcome) => return self.committed(&outcome),
            Message::Finished(step, Ok(object)) => (step, self.operation_succeeded(step, object)),
            Message::Finished(step, Err(error)) => (step, self.operation_failed(step, error)),
            Message::Settled(step, error, answer) => (step, self.settled(step, error, answer)),
            Message::Answered(step, answer) => {
                (step, answer.map(|answer| self.answered(step, answer)))
            }
            Message::Reviewed(step, draft) => {
                self.in_review -= 1;
                (step, draft.and_then(|draft| self.reviewed(step, *draft)))
            }
        };
        if let Err(error) = outcome {
            self.fail(step, error);
        }
    }

    pub(super) fn fail(&mut self, step: usize, error: Error) {
        self.failed[step] = true;
        self.order.rollouts.halt(step);
        if let Some(task) = self.tasks.remove(&step) {
            let (address, verb, elapsed) =
                (task.id.address.clone(), task.verb(), task.started.elapsed());
            self.shared.listeners.tell(&Event::Failed { address, verb, elapsed });
        }
        let locate = |problem: Diagnostic| match self.order.steps[step] {
            Step::Declare { node, .. } => self.graph.nodes[node].locate(problem),
            Step::Remove { change } => {
                let id = self.deposed.get(&change).unwrap_or(&self.changes[change].id);
                self.graph.locate(id, problem)
            }
            Step::Barrier => problem,
        };
        self.problems.extend(error.map(locate).into_diagnostics());
    }

    fn release_limits(&mut self, launch: usize, operations: usize) {
        let Some((limits, holders)) = self.limited.get_mut(&launch) else { return };
        *holders = holders.saturating_sub(operations);
        if *holders == 0 {
            self.queue.release_limits(std::mem::take(limits));
            self.limited.remove(&launch);
        }
    }

    fn answered(&mut self, step: usize, answer: Data) {
        if let Step::Declare { node, .. } = self.order.steps[step]
            && let NodeKind::Lookup(lookup) = &self.graph.nodes[node].kind
        {
            self.outcomes.set_answer(node, lookup.spec, Arc::new(answer), &self.vault);
        }
        self.succeed(step);
    }

    fn operation_succeeded(&mut self, step: usize, object: Option<Data>) -> Result<()> {
        let Some(task) = self.tasks.get(&step) else { return Ok(()) };
        if object.is_none() != (task.verb() == Verb::Delete) {
            let error = Error::new("the backend's answer does not fit the operation");
            return self.operation_failed(step, error.uncertain());
        }
        let object = object
            .map(|object| Arc::new(object.completed_from(task.kind.info().spec, task.target())));
        if let Step::Declare { node, .. } = self.order.steps[step] {
            self.outcomes.set(node, object.clone(), Some(task.token.clone()));
        }
        let freed =
            self.operation_of(self.order.steps[step]).filter(|_| task.verb() != Verb::Create);
        self.freed.extend(freed.and_then(Change::freed_identity));
        match self.group_of(step) {
            Some(group) => self.stage(step, group, object),
            None => self.complete(step, object.as_deref())?,
        }
        Ok(())
    }

    /// Records a step's success, and lets those behind it go on.
    pub(super) fn complete(&mut self, step: usize, object: Option<&Data>) -> Result<()> {
        let Some(task) = self.tasks.get(&step) else {
            self.succeed(step);
            return Ok(());
        };
        self.shared.recorder.record(vec![task.success(object, &self.vault)?]);
        let (verb, elapsed) = (task.verb(), task.started.elapsed());
        *match verb {
            Verb::Create => &mut self.summary.add,
            Verb::Update => &mut self.summary.change,
            Verb::Delete => &mut self.summary.destroy,
        } += 1;
        let address = task.id.address.clone();
        self.shared.listeners.tell(&Event::Finished { address, verb, elapsed });
        self.tasks.remove(&step);
        self.succeed(step);
        Ok(())
    }

    /// Asks the platform what is left of the operation, unless it is sure that nothing is.
    fn operation_failed(&mut self, step: usize, error: Error) -> Result<()> {
        let Some(task) = self.tasks.get(&step) else { return Err(error) };
        // Asking the platform takes time, and only a delete can still turn out to have worked.
        if task.verb() != Verb::Delete {
            self.order.rollouts.halt(step);
        }
        let recorder = &self.shared.recorder;
        if task.kind.info().state_only || (task.verb() == Verb::Create && !error.is_uncertain()) {
            recorder.record(task.rollback());
            return Err(error);
        }
        if recorder.failure().is_some() {
            return Err(error);
        }
        let open = recorder.with_state(|state| state.objects.get(&task.id)?.notes.intent.clone());
        let intent = task.intent(open.map(|open| open.checkpoint).unwrap_or_default());
        let (kind, link, origin) = (task.kind, task.link.clone(), task.origin().clone());
        self.spawn(async move {
            let answer = tokio::time::timeout(
                TIME_TO_SETTLE,
                unless_it_panics(kind.recover(&link, &origin, &intent)),
            );
            Message::Settled(
                step,
                error,
                answer.await.unwrap_or_else(|_| Err("no answer came".into())),
            )
        });
        Ok(())
    }

    fn settled(&mut self, step: usize, error: Error, answer: Result<Recovery<Data>>) -> Result<()> {
        let Some(task) = self.tasks.get(&step) else { return Err(error) };
        let fate = match (&answer, task.verb()) {
            (Ok(Recovery::Absent), Verb::Delete) => return self.operation_succeeded(step, None),
            (Ok(Recovery::Ours(_)), Verb::Create) => {
                Some("The object exists and is in state. The next apply carries on with it.")
            }
            (Ok(Recovery::Broken(_)), _) => Some(
                "What is left of the object is in state as tainted. The next apply replaces it.",
            ),
            (Ok(Recovery::Ours(_) | Recovery::Absent), _) => None,
            _ => Some(
                "Its outcome is not known yet. It is noted in state, and the next run asks the platform.",
            ),
        };
        if let Ok(answer) = answer {
            self.shared.recorder.record(task.settlement(
                answer,
                error.is_uncertain(),
                &self.vault,
            )?);
        }
        Err(fate.into_iter().fold(error, Error::with_detail))
    }
}
