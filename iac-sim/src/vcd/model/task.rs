//! Tasks, and the locks that they hold.

use std::collections::HashMap;
use std::time::{Duration, SystemTime};

use super::State;
use super::table::entity;
use crate::vcd::Quirk;
use crate::vcd::wire::error::{ApiError, Result};
use crate::vcd::wire::urn;

/// One task.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Task {
    /// Its URN.
    pub id: String,
    /// Its `operationName`, such as `vdcRecomposeVapp`, `vappUpdateVm` or `vappDeploy`.
    pub operation: String,
    /// The URN of the object that it works on.
    pub owner: String,
    /// That object's name when the task began.
    pub owner_name: String,
    /// How many VMs it handles, or 1.
    pub items: usize,
    /// How long it was given, before any injected delay.
    pub time: Duration,
    /// Whether it has ended.
    pub finished: bool,
    /// Why it failed or was aborted.
    pub error: Option<String>,
    pub(crate) failure: Option<ApiError>,
    pub(crate) cancelled: bool,
    /// It only reports that its owner was busy.
    pub(crate) refused: bool,
    pub(crate) started: SystemTime,
    pub(crate) ended: Option<SystemTime>,
}

entity!(Task, "task", operation);

impl Task {
    pub(crate) fn cancel(&mut self) {
        self.cancelled |= !self.finished;
    }

    fn end(&mut self, failure: Option<ApiError>) {
        (self.finished, self.ended) = (true, Some(SystemTime::now()));
        self.error = failure.as_ref().map(|failure| failure.message.clone());
        self.failure = failure;
    }
}

#[derive(Debug, Default)]
pub struct Locks {
    held: HashMap<String, usize>,
    /// For each object, its unfinished tasks and those that failed.
    shown: HashMap<String, Vec<String>>,
    running: usize,
    pub most_running: usize,
    pub refusals: usize,
}

impl Locks {
    pub fn acquire(&mut self, id: &str) {
        *self.held.entry(id.to_owned()).or_default() += 1;
    }

    pub fn release(&mut self, id: &str) {
        if let Some(count) = self.held.remove(id).filter(|count| *count > 1) {
            self.held.insert(id.to_owned(), count - 1);
        }
    }

    pub fn is_held(&self, id: &str) -> bool {
        self.held.contains_key(id)
    }
}

type Work = Box<dyn FnOnce(&mut State) -> Result<()> + Send>;
type Undo = Box<dyn FnOnce(&mut State) + Send>;

/// A task that may start: nothing that it needs is busy.
#[must_use]
pub struct Job {
    operation: &'static str,
    owner: String,
    holds: Vec<String>,
    items: usize,
    undo: Undo,
}

impl Job {
    pub fn items(self, items: usize) -> Self {
        Self { items: items.max(1), ..self }
    }

    /// What takes back the request's preparations, if the work never runs.
    pub fn undo(self, undo: impl FnOnce(&mut State) + Send + 'static) -> Self {
        Self { undo: Box::new(undo), ..self }
    }
}

pub struct Started {
    pub id: String,
    pub time: Duration,
    job: Job,
    work: Work,
}

impl State {
    /// The task will hold `owner` and `holds`. Whatever it `needs` must only be free now.
    pub fn admit(
        &self,
        operation: &'static str,
        owner: &str,
        holds: &[String],
        needs: &[String],
    ) -> Result<Job> {
        let mut holds = [&[owner.to_owned()], holds].concat();
        let vapp = self.vms.lookup(owner).map(|vm| &vm.vapp);
        let mut all = vapp.into_iter().chain(&holds).chain(needs);
        if let Some(id) = all.find(|id| self.locks.is_held(id)) {
            return Err(ApiError::busy(id, self.name_of(id).unwrap_or_default()));
        }
        if self.locks.running >= self.config.operation_limit {
            let error = ApiError::over_limit(&self.org.name);
            return Err(ApiError { subject: Some(owner.to_owned()), ..error });
        }
        holds.extend(vapp.filter(|_| self.has(Quirk::SiblingsShareLock)).cloned());
        Ok(Job { operation, owner: owner.to_owned(), holds, items: 1, undo: Box::new(|_| ()) })
    }

    /// Takes the locks. The work is done when the task's time has passed.
    pub fn start(
        &mut self,
        job: Job,
        work: impl FnOnce(&mut Self) -> Result<()> + Send + 'static,
    ) -> Started {
        let extra = u32::try_from(job.items - 1).unwrap_or(u32::MAX);
        let percent = extra.saturating_mul(self.config.extra_vm_percent).saturating_add(100);
        let time = self.config.task_time.saturating_mul(percent) / 100;
        let task = Task { items: job.items, time, ..self.new_task(job.operation, &job.owner) };
        let id = task.id.clone();
        self.tasks.put(task);
        job.holds.iter().for_each(|held| self.locks.acquire(held));
        self.locks.shown.entry(job.owner.clone()).or_default().push(id.clone());
        self.locks.running += 1;
        self.locks.most_running = self.locks.most_running.max(self.locks.running);
        Started { id, time, job, work: Box::new(work) }
    }

    pub fn finish(&mut self, Started { id, job, work, .. }: Started, injected: Option<ApiError>) {
        let cancelled = self.tasks.lookup(&id).is_some_and(|task| task.cancelled);
        let failure = match injected.or(cancelled.then(|| ApiError::internal("Aborted."))) {
            Some(failure) => {
                (job.undo)(self);
                Some(failure)
            }
            None => work(self).err(),
        };
        job.holds.iter().for_each(|held| self.locks.release(held));
        self.locks.running -= 1;
        if failure.is_none() {
            self.locks.shown.entry(job.owner).or_default().retain(|shown| *shown != id);
        }
        if let Ok(task) = self.tasks.get_mut(&id) {
            task.end(failure);
        }
    }

    /// A task that has already failed with this error, and changed nothing. Returns its URN.
    pub fn refuse_in_task(&mut self, error: ApiError) -> String {
        let owner = error.subject.clone().unwrap_or_else(|| self.org.id.clone());
        let mut task = Task { refused: true, ..self.new_task("jobRefused", &owner) };
        task.end(Some(error));
        let id = task.id.clone();
        self.tasks.put(task);
        id
    }

    /// The tasks in an object's own document.
    pub fn tasks_shown_on(&self, owner: &str) -> impl Iterator<Item = &Task> {
        self.locks.shown.get(owner).into_iter().flatten().filter_map(|id| self.tasks.lookup(id))
    }

    fn new_task(&self, operation: &str, owner: &str) -> Task {
        Task {
            id: urn::new("task"),
            operation: operation.to_owned(),
            owner: owner.to_owned(),
            owner_name: self.name_of(owner).unwrap_or_default().to_owned(),
            items: 1,
            time: Duration::ZERO,
            finished: false,
            error: None,
            failure: None,
            cancelled: false,
            refused: false,
            started: SystemTime::now(),
            ended: None,
        }
    }
}
