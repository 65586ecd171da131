//! Matches each request against the faults and hooks that are set.

use std::sync::{Arc, Mutex};
use std::time::Duration;

use super::fault::{Effect, Fault, Hook, Injection, Outcome, When, run_hooks};
use super::{Request, lock, pause};

/// What is to happen to the task that a request starts.
#[derive(Debug, Default)]
pub(crate) struct TaskFaults {
    pub failure: Option<(String, Vec<String>)>,
    pub warnings: Vec<String>,
    pub extra_time: Duration,
    pub holds: Vec<Injection>,
    hooks: Vec<Hook>,
}

impl TaskFaults {
    pub fn has_hooks(&self) -> bool {
        !self.hooks.is_empty()
    }

    pub async fn run_hooks(&mut self) {
        run_hooks(std::mem::take(&mut self.hooks)).await;
    }

    /// Lets the task's time pass: its hooks, `time` and any extra, then its holds.
    pub async fn wait(&mut self, time: Duration) {
        self.run_hooks().await;
        pause(time.saturating_add(self.extra_time)).await;
        for hold in &self.holds {
            hold.cancelled().await;
        }
    }
}

/// What is to happen to one request.
#[derive(Debug, Default)]
pub(super) struct Plan {
    pub delay: Duration,
    pub hooks: Vec<Hook>,
    pub outcome: Option<Outcome>,
    pub task: TaskFaults,
}

impl Plan {
    /// A fault that an earlier one would hide is kept for a later request.
    fn has_room_for(&self, effect: &Effect) -> bool {
        let acts = self.outcome.as_ref().is_none_or(|outcome| outcome.acts);
        match effect {
            Effect::Delay(_) | Effect::Hook(_) => true,
            Effect::Outcome(_) => self.outcome.is_none(),
            Effect::FailTask(..) => acts && self.task.failure.is_none(),
            _ => acts,
        }
    }

    fn add(&mut self, rule: &Rule) {
        let task = &mut self.task;
        match rule.effect.clone() {
            Effect::Outcome(outcome) => self.outcome = Some(outcome),
            Effect::Delay(delay) => self.delay = self.delay.saturating_add(delay),
            Effect::Hook(hook) => self.hooks.push(hook),
            Effect::FailTask(error, log) => task.failure = Some((error, log)),
            Effect::WarnTask(warning) => task.warnings.push(warning),
            Effect::SlowTask(extra) => task.extra_time = task.extra_time.saturating_add(extra),
            Effect::HoldTask => task.holds.push(rule.injection.clone()),
            Effect::TaskHook(hook) => task.hooks.push(hook),
        }
    }
}

#[derive(Debug)]
struct Rule {
    when: When,
    effect: Effect,
    injection: Injection,
}

#[derive(Debug, Default)]
pub(crate) struct Rules(Mutex<Vec<Rule>>);

impl Rules {
    pub fn inject(&self, when: When, fault: Fault) -> Injection {
        let injection = Injection::new();
        lock(&self.0).push(Rule { when, effect: fault.0, injection: injection.clone() });
        injection
    }

    pub fn before_request(&self, when: When, hook: impl FnMut() + Send + 'static) -> Injection {
        self.inject(when, Fault(Effect::Hook(Hook(Arc::new(Mutex::new(hook))))))
    }

    pub fn before_task(&self, when: When, hook: impl FnMut() + Send + 'static) -> Injection {
        self.inject(when, Fault(Effect::TaskHook(Hook(Arc::new(Mutex::new(hook))))))
    }

    pub(super) fn plan(&self, number: u64, request: &Request, base: &str) -> Plan {
        let mut rules = lock(&self.0);
        rules.retain(|rule| {
            !rule.injection.is_cancelled() && rule.injection.hits() < rule.when.times
        });
        let mut plan = Plan::default();
        for rule in rules.iter_mut().filter(|rule| rule.when.matches(number, request, base)) {
            if rule.when.skip > 0 {
                rule.when.skip -= 1;
            } else if plan.has_room_for(&rule.effect) {
                rule.injection.hit();
                plan.add(rule);
            }
        }
        plan
    }
}
