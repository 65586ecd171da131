//! Chooses which ready operations start, under parallelism, limits and batches.

use std::collections::{HashMap, VecDeque};
use std::sync::Arc;

use crate::backend::erased::Link;
use crate::backend::{Batch, Limit};

/// A platform, and the key of a limit on it.
pub(super) type LimitKey = (Arc<str>, String);

/// A provider's name, a type's name, and a batch of that type.
type BatchKey = (Arc<str>, &'static str, Batch);

struct Waiting {
    batch: Option<BatchKey>,
    limits: Vec<(LimitKey, usize)>,
}

/// Steps that start together. They hold one slot, and one place under each of the limits.
pub(super) struct Start {
    pub steps: Vec<usize>,
    pub limits: Vec<LimitKey>,
}

/// A step that finds a limit full is set aside until that limit has room, so that choosing stays
/// cheap however many wait. The lists may still name steps that a batch has taken along.
#[derive(Default)]
pub(super) struct Queue {
    free_slots: usize,
    waiting: HashMap<usize, Waiting>,
    single: VecDeque<usize>,
    batched: VecDeque<usize>,
    batches: HashMap<BatchKey, VecDeque<usize>>,
    in_use: HashMap<LimitKey, usize>,
    set_aside: HashMap<LimitKey, VecDeque<usize>>,
    /// Limits that have had a place freed.
    eased: Vec<LimitKey>,
}

impl Queue {
    pub(super) fn new(parallelism: usize) -> Self {
        Self { free_slots: parallelism, ..Self::default() }
    }

    pub(super) fn push(
        &mut self,
        step: usize,
        link: &Link,
        type_name: &'static str,
        batch: Option<Batch>,
        limits: Vec<Limit>,
    ) {
        let batch = batch.map(|batch| (link.name.clone(), type_name, batch));
        match &batch {
            Some(key) => {
                self.batches.entry(key.clone()).or_default().push_back(step);
                self.batched.push_back(step);
            }
            None => self.single.push_back(step),
        }
        let limits = limits.into_iter().map(|l| ((link.realm.clone(), l.key), l.at_once)).collect();
        self.waiting.insert(step, Waiting { batch, limits });
    }

    /// What to start next. While `more_coming`, batches wait so that they fill up.
    pub(super) fn pop(&mut self, more_coming: bool) -> Option<Start> {
        while self.free_slots > 0 {
            let step = self.next_candidate(more_coming)?;
            let Some(waiting) = self.waiting.get(&step) else { continue };
            if let Some(full) = self.full_limit(waiting, &[]).cloned() {
                self.set_aside.entry(full).or_default().push_back(step);
            } else if more_coming && waiting.batch.is_some() {
                self.batched.push_front(step);
            } else {
                return Some(self.start(step));
            }
        }
        None
    }

    pub(super) fn release_limits(&mut self, limits: Vec<LimitKey>) {
        for key in limits {
            self.in_use.entry(key.clone()).and_modify(|count| *count -= 1);
            self.eased.push(key);
        }
    }

    pub(super) fn release_slot(&mut self) {
        self.free_slots += 1;
    }

    fn next_candidate(&mut self, more_coming: bool) -> Option<usize> {
        while let Some(key) = self.eased.last() {
            let used = self.in_use.get(key).copied().unwrap_or(0);
            let is_held_up = |waiting: &Waiting| {
                waiting.limits.iter().any(|(own, at_once)| own == key && used >= *at_once)
            };
            let steps = self.set_aside.get_mut(key);
            match steps.filter(|steps| {
                steps.front().is_some_and(|step| !self.waiting.get(step).is_some_and(is_held_up))
            }) {
                Some(steps) => return steps.pop_front(),
                None => drop(self.eased.pop()),
            }
        }
        let batched = if more_coming { None } else { self.batched.pop_front() };
        batched.or_else(|| self.single.pop_front())
    }

    /// A limit of `waiting` that has no room, other than those already `held`.
    fn full_limit<'a>(&self, waiting: &'a Waiting, held: &[LimitKey]) -> Option<&'a LimitKey> {
        let is_full = |(key, at_once): &&(LimitKey, usize)| {
            self.in_use.get(key).is_some_and(|used| used >= at_once) && !held.contains(key)
        };
        waiting.limits.iter().find(is_full).map(|(key, _)| key)
    }

    /// Starts `first`, and all of its batch that the limits allow.
    fn start(&mut self, first: usize) -> Start {
        let mut start = Start { steps: Vec::new(), limits: Vec::new() };
        self.free_slots -= 1;
        let Some(key) = self.take(first, &mut start) else { return start };
        let mut others = self.batches.remove(&key).unwrap_or_default();
        let mut held_up = Vec::new();
        while start.steps.len() < key.2.most
            && let Some(step) = others.pop_front()
        {
            match self.waiting.get(&step).map(|waiting| self.full_limit(waiting, &start.limits)) {
                Some(None) => drop(self.take(step, &mut start)),
                Some(Some(_)) => held_up.push(step),
                None => {}
            }
        }
        others.extend(held_up);
        self.batches.insert(key, others);
        start
    }

    /// Adds `step` to `start`, and gives its batch.
    fn take(&mut self, step: usize, start: &mut Start) -> Option<BatchKey> {
        let Waiting { batch, limits } = self.waiting.remove(&step)?;
        start.steps.push(step);
        for (key, _) in limits {
            if !start.limits.contains(&key) {
                *self.in_use.entry(key.clone()).or_default() += 1;
                start.limits.push(key);
            }
        }
        batch
    }
}
