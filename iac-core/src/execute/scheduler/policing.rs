//! Asks the policies again about declarations whose values were unknown in the plan.

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::Arc;

use super::Scheduler;
use crate::backend::Draft;
use crate::execute::order::Step;
use crate::plan::{Action, Change, Plan};
use crate::{Diagnostic, Error, Event, Result};

/// The plan as far as it is known by now, and the declarations that wait for its judgement.
pub(super) struct Policing {
    plan: Plan,
    waiting: Vec<Waiting>,
}

struct Waiting {
    step: usize,
    draft: Draft,
    index: usize,
    /// What the policies last accepted.
    accepted: Change,
}

impl Policing {
    pub(super) fn of(plan: &Plan) -> Option<Self> {
        let has_work = !plan.graph.policies.is_empty() && !plan.options.skips_policies;
        has_work.then(|| Self { plan: plan.copy_to_judge(), waiting: Vec::new() })
    }

    fn enter(&mut self, step: usize, index: usize, draft: Draft) {
        let (change, diff) = (&mut self.plan.resources[index], draft.diff());
        let accepted = change.clone();
        if let Some(desired) = &mut change.desired {
            desired.after = Arc::new(diff.after);
        }
        if change.action == Action::Update {
            change.fields = diff.changes;
        }
        self.waiting.push(Waiting { step, draft, index, accepted });
    }

    /// Takes out those that `errors` are about, or all if they name none, as for a total.
    fn refuse(&mut self, errors: &[Diagnostic]) -> Vec<(usize, Vec<Diagnostic>)> {
        let about = |it: &Waiting| -> Vec<_> {
            let address = Some(it.accepted.address().as_str());
            errors.iter().filter(|error| error.address() == address).cloned().collect()
        };
        let names_any = self.waiting.iter().any(|it| !about(it).is_empty());
        let mut refused = Vec::new();
        self.waiting.retain(|it| {
            let reasons = if names_any { about(it) } else { errors.to_vec() };
            let passes = reasons.is_empty();
            if !passes {
                self.plan.resources[it.index] = it.accepted.clone();
                refused.push((it.step, reasons));
            }
            passes
        });
        refused
    }
}

impl Scheduler {
    pub(super) fn reviewed(&mut self, step: usize, draft: Draft) -> Result<()> {
        let index = match self.order.steps[step] {
            Step::Declare { change, .. } => change,
            Step::Remove { change } => Some(change),
            Step::Barrier => None,
        };
        match self.policing.as_mut().zip(index) {
            Some((policing, index)) if !draft.diagnostics.iter().any(Diagnostic::is_error) => {
                policing.enter(step, index, draft);
                Ok(())
            }
            _ => self.continue_reviewed(step, draft),
        }
    }

    /// A policy reads the whole plan, so it is asked once for all reviews that ran together.
    pub(super) fn police(&mut self) {
        let Some(mut policing) = self.policing.take_if(|_| self.in_review == 0) else { return };
        while !policing.waiting.is_empty() {
            let found = catch_unwind(AssertUnwindSafe(|| policing.plan.findings()));
            let found = found.unwrap_or_else(|_| vec![Diagnostic::error("a policy panicked")]);
            let (errors, warnings): (Vec<_>, _) = found.into_iter().partition(Diagnostic::is_error);
            if errors.is_empty() {
                self.let_through(std::mem::take(&mut policing.waiting), warnings);
            }
            for (step, reasons) in policing.refuse(&errors) {
                if let Err(error) = Error::check(reasons) {
                    self.fail(step, error.with_detail("The plan did not know this value yet."));
                }
            }
        }
        self.policing = Some(policing);
    }

    fn let_through(&mut self, accepted: Vec<Waiting>, warnings: Vec<Diagnostic>) {
        for warning in warnings.into_iter().filter(|warning| self.warned.insert(warning.clone())) {
            self.shared.listeners.tell(&Event::Warning(warning));
        }
        for Waiting { step, draft, .. } in accepted {
            if let Err(error) = self.continue_reviewed(step, draft) {
                self.fail(step, error);
            }
        }
    }
}
