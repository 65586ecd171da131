//! Chooses which ready operations start, under parallelism, limits and batches.

use std::collections::{HashMap, VecDeque};
use std::sync::Arc;

use crate::backend::{Batch, Limit};

/// Operations that are interchangeable as far as starting goes.
#[derive(Clone, PartialEq, Eq, Hash)]
pub(super) struct Lane {
    pub provider: Arc<str>,
    pub realm: Arc<str>,
    pub type_name: &'static str,
    pub batch: Option<Batch>,
    pub limits: Vec<Limit>,
}

pub(super) struct Queue {
    free_slots: usize,
    turns: VecDeque<Arc<Lane>>,
    waiting: HashMap<Arc<Lane>, VecDeque<usize>>,
    in_use: HashMap<(Arc<str>, String), usize>,
}

impl Queue {
    pub(super) fn new(parallelism: usize) -> Self {
        Self {
            free_slots: parallelism,
            turns: VecDeque::new(),
            waiting: HashMap::new(),
            in_use: HashMap::new(),
        }
    }

    pub(super) fn push(&mut self, lane: Lane, step: usize) {
        let steps = self.waiting.entry(Arc::new(lane)).or_insert_with_key(|lane| {
            self.turns.push_back(lane.clone());
            VecDeque::new()
        });
        steps.push_back(step);
    }

    /// The next steps to start together. They hold a slot and their lane's limits.
    ///
    /// While `more_coming`, batches wait so that they fill up.
    pub(super) fn pop(&mut self, more_coming: bool) -> Option<(Arc<Lane>, Vec<usize>)> {
        if self.free_slots == 0 {
            return None;
        }
        let may_start = |lane: &Arc<Lane>| {
            let in_use =
                |limit: &Limit| self.in_use.get(&(lane.realm.clone(), limit.key.clone())).copied();
            !(more_coming && lane.batch.is_some())
                && lane.limits.iter().all(|limit| in_use(limit).unwrap_or(0) < limit.at_once)
        };
        let lane = self.turns.remove(self.turns.iter().position(may_start)?)?;
        let waiting = self.waiting.get_mut(&lane)?;
        let count = waiting.len().min(lane.batch.as_ref().map_or(1, |batch| batch.most));
        let steps = waiting.drain(..count).collect();
        if waiting.is_empty() {
            self.waiting.remove(&lane);
        } else {
            self.turns.push_back(lane.clone());
        }
        self.free_slots -= 1;
        for limit in &lane.limits {
            *self.in_use.entry((lane.realm.clone(), limit.key.clone())).or_default() += 1;
        }
        Some((lane, steps))
    }

    pub(super) fn release_limits(&mut self, lane: &Lane) {
        for limit in &lane.limits {
            self.in_use
                .entry((lane.realm.clone(), limit.key.clone()))
                .and_modify(|count| *count -= 1);
        }
    }

    pub(super) fn release_slot(&mut self) {
        self.free_slots += 1;
    }
}
