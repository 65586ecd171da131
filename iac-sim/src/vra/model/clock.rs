//! The tenant's time, and how far a task has come in it.

use std::time::{Duration, SystemTime};

use super::{Meta, State};
use crate::Injection;
use crate::server::TaskFaults;
use crate::vra::wire::new_id;
use crate::vra::wire::stamp::Stamp;

/// A task goes through the stages from 0 to this, at which it has ended.
pub const LAST_STAGE: u32 = 8;
/// The stage at which a slow or held task waits.
const HELD_STAGE: u32 = 5;

#[derive(Default)]
pub struct Clock {
    pub now: Stamp,
    pub ahead: Duration,
    /// How many `GET`s have been answered.
    pub reads: u64,
}

impl Clock {
    /// Catches up with real time, and always moves forward.
    pub fn tick(&mut self) -> Stamp {
        let real = Stamp::from(SystemTime::now()).plus(self.ahead);
        self.now = real.max(self.now.plus(Duration::from_micros(1)));
        self.now
    }

    /// For a record made now.
    pub fn meta(&mut self, name: &str) -> Meta {
        let now = self.tick();
        Meta { id: new_id(), name: name.to_owned(), created: now, updated: now }
    }
}

/// The timing and the fate of a task. The default has ended, and well.
#[derive(Clone, Default)]
pub struct Task {
    started: Stamp,
    time: Duration,
    extra_time: Duration,
    reads_before: u64,
    reads: u32,
    holds: Vec<Injection>,
    pub failure: Option<String>,
    pub log: Vec<String>,
}

impl State {
    pub fn task(&self, faults: &TaskFaults) -> Task {
        let (failure, log) = faults.failure.clone().unzip();
        Task {
            started: self.clock.now,
            time: self.config.task_time,
            extra_time: faults.extra_time,
            reads_before: self.clock.reads,
            reads: self.config.task_reads,
            holds: faults.holds.clone(),
            failure,
            log: [faults.warnings.clone(), log.unwrap_or_default()].concat(),
        }
    }
}

impl Task {
    pub fn stage(&self, clock: &Clock) -> u32 {
        let share = |done: u128, whole: u128| {
            let stage = (done * u128::from(LAST_STAGE)).checked_div(whole);
            stage.map_or(LAST_STAGE, |stage| stage.min(LAST_STAGE.into()) as u32)
        };
        let elapsed = clock.now.since(self.started);
        let by_time = share(elapsed.as_micros(), self.time.as_micros());
        let by_reads = share((clock.reads - self.reads_before).into(), self.reads.into());
        let slow =
            !self.extra_time.is_zero() && elapsed < self.time.saturating_add(self.extra_time);
        let held = slow || self.holds.iter().any(|hold| !hold.is_cancelled());
        by_time.min(by_reads).min(if held { HELD_STAGE } else { LAST_STAGE })
    }

    pub fn has_ended(&self, clock: &Clock) -> bool {
        self.stage(clock) == LAST_STAGE
    }
}
