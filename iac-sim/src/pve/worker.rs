//! Work that takes time: tasks, and the locks that they wait for.
//!
//! All timing is in units of the configured task time, which stands for eight real seconds.

use std::collections::HashMap;
use std::future::poll_fn;
use std::pin::Pin;
use std::sync::{Arc, Mutex, MutexGuard};
use std::task::Poll;
use std::time::{Duration, Instant};

use tokio::sync::{OwnedRwLockReadGuard, OwnedRwLockWriteGuard, RwLock};

use super::Config;
use super::model::State;
use super::model::task::{TaskRecord, Tasks};
use super::wire::error::{ApiError, Result, fail};
use crate::server::{Identity, TaskFaults, lock, pause};

const SECONDS_PER_TASK: u32 = 8;
/// How long most operations wait for a lock, in simulated seconds.
pub const LOCK_WAIT: u32 = 10;

type GuestLock = Arc<RwLock<()>>;
pub type Later<T> = Pin<Box<dyn Future<Output = Result<T>> + Send>>;
pub type Job = Box<dyn FnOnce(Worker) -> Later<()> + Send>;

pub fn job<F>(work: impl FnOnce(Worker) -> F + Send + 'static) -> Job
where
    F: Future<Output = Result<()>> + Send + 'static,
{
    Box::new(|worker| Box::pin(work(worker)))
}

/// Everything that one simulated cluster is.
#[derive(Debug)]
pub struct World {
    pub config: Config,
    pub identity: Identity,
    state: Mutex<State>,
    tasks: Mutex<Tasks>,
    guest_locks: Mutex<HashMap<(String, u32), GuestLock>>,
    /// When each storage lock will have served everyone who is queued for it. Keeping a time
    /// instead of a real queue makes the outcome independent of how busy the test's machine is.
    storage_locks: Mutex<HashMap<(String, String), Instant>>,
}

impl World {
    pub fn new(config: Config, identity: Identity) -> Self {
        Self {
            state: Mutex::new(State::new(&config)),
            tasks: Mutex::default(),
            guest_locks: Mutex::default(),
            storage_locks: Mutex::default(),
            config,
            identity,
        }
    }

    pub fn state(&self) -> MutexGuard<'_, State> {
        let mut state = lock(&self.state);
        state.run_ha_requests(self.config.ha_delay);
        state
    }

    /// Take the state first, if both are needed.
    pub fn tasks(&self) -> MutexGuard<'_, Tasks> {
        lock(&self.tasks)
    }

    pub fn simulated_seconds(&self, seconds: u32) -> Duration {
        (self.config.task_time / SECONDS_PER_TASK).saturating_mul(seconds)
    }
}

/// What a job runs with: inside a task, or inside the request itself.
#[derive(Clone, Debug)]
pub struct Worker {
    world: Arc<World>,
    node: Arc<str>,
    task: Option<usize>,
    faults: Arc<TaskFaults>,
}

impl Worker {
    pub fn for_request(world: Arc<World>, node: &str) -> Self {
        Self { world, node: node.into(), task: None, faults: Arc::default() }
    }

    pub fn for_task(world: Arc<World>, node: &str, task: usize, faults: TaskFaults) -> Self {
        Self { world, node: node.into(), task: Some(task), faults: Arc::new(faults) }
    }

    /// Runs a task as far as it goes without waiting, and leaves the rest to the background.
    pub async fn launch(self, job: Job) -> Option<tokio::task::JoinHandle<()>> {
        let mut running = Box::pin(tokio::task::unconstrained(async move {
            let mut error = job(self.clone()).await.err().map(|error| error.to_string());
            if let Some((injected, lines)) = &self.faults.failure {
                lines.iter().for_each(|line| self.log(line));
                error = Some(injected.clone());
            }
            self.faults.warnings.iter().for_each(|warning| self.warn(warning));
            self.record(|task| task.finish(error));
        }));
        let first_step = poll_fn(|context| Poll::Ready(running.as_mut().poll(context))).await;
        first_step.is_pending().then(|| tokio::spawn(running))
    }

    /// Starts a task of root's on `node`, as `pvesh` does, and does not wait for it.
    pub async fn fork(&self, node: &str, kind: &'static str, id: &str, job: Job) {
        let task = self.world.tasks().begin(node, kind, id, "root@pam");
        Self::for_task(Arc::clone(&self.world), node, task, TaskFaults::default())
            .launch(job)
            .await;
    }

    pub fn node(&self) -> &str {
        &self.node
    }

    pub fn state(&self) -> MutexGuard<'_, State> {
        self.world.state()
    }

    fn record(&self, change: impl FnOnce(&mut TaskRecord)) {
        let mut tasks = self.world.tasks();
        if let Some(task) = self.task.and_then(|index| tasks.records.get_mut(index)) {
            change(task);
        }
    }

    pub fn log(&self, line: impl Into<String>) {
        self.record(|task| task.log.push(line.into()));
    }

    pub fn warn(&self, warning: &str) {
        self.log(format!("WARN: {warning}"));
        self.record(|task| task.warnings += 1);
    }

    pub async fn wait(&self, seconds: u32) {
        pause(self.world.simulated_seconds(seconds)).await;
    }

    pub async fn lock_guest(&self, vmid: u32, seconds: u32) -> Result<OwnedRwLockWriteGuard<()>> {
        self.acquire(vmid, seconds, self.guest_lock(vmid).write_owned()).await
    }

    pub async fn share_guest(&self, vmid: u32, seconds: u32) -> Result<OwnedRwLockReadGuard<()>> {
        self.acquire(vmid, seconds, self.guest_lock(vmid).read_owned()).await
    }

    fn guest_lock(&self, vmid: u32) -> GuestLock {
        Arc::clone(lock(&self.world.guest_locks).entry((self.node.to_string(), vmid)).or_default())
    }

    async fn acquire<G>(
        &self,
        vmid: u32,
        seconds: u32,
        guard: impl Future<Output = G>,
    ) -> Result<G> {
        tokio::time::timeout(self.world.simulated_seconds(seconds), guard).await.map_err(|_| {
            self.log("trying to acquire lock...");
            let path = if self.state().container(&self.node, vmid).is_ok() {
                format!("/run/lock/lxc/pve-config-{vmid}.lock")
            } else {
                format!("/var/lock/qemu-server/lock-{vmid}.conf")
            };
            ApiError::failed(format!("can't lock file '{path}' - got timeout"))
        })
    }

    /// Spends the task's time. An injected failure strikes here, before any effect has landed.
    pub async fn work(&self) -> Result<()> {
        self.allocate(self.node(), Vec::new()).await
    }

    /// Like [`work`](Self::work), with the first half spent holding these datastores' locks in turn.
    pub async fn allocate(&self, node: &str, mut storages: Vec<String>) -> Result<()> {
        let config = &self.world.config;
        let mut remaining = if self.task.is_some() { config.task_time } else { Duration::ZERO };
        storages.sort();
        storages.dedup();
        if config.storage_contention && !config.task_time.is_zero() {
            for storage in &storages {
                let hold = config.task_time / 2 / storages.len() as u32;
                self.hold_storage(node, storage, hold).await?;
                remaining = remaining.saturating_sub(hold);
            }
        }
        pause(remaining.saturating_add(self.faults.extra_time)).await;
        for hold in &self.faults.holds {
            hold.cancelled().await;
        }
        match &self.faults.failure {
            Some((error, _)) => fail!("{error}"),
            None => Ok(()),
        }
    }

    async fn hold_storage(&self, node: &str, storage: &str, hold: Duration) -> Result<()> {
        let shared = self.state().storage.is_shared(storage);
        let patience = self.world.simulated_seconds(LOCK_WAIT);
        let wait = {
            let now = Instant::now();
            let mut locks = lock(&self.world.storage_locks);
            let free_at =
                locks.entry((storage.into(), if shared { "" } else { node }.into())).or_insert(now);
            let wait = free_at.saturating_duration_since(now);
            if wait <= patience {
                *free_at = now + wait + hold;
            }
            wait
        };
        if wait <= patience {
            pause(wait + hold).await;
            return Ok(());
        }
        self.log("trying to acquire lock...");
        pause(patience).await;
        if shared {
            fail!("cfs-lock 'storage-{storage}' error: got lock request timeout");
        }
        fail!("can't lock file '/var/lock/pve-manager/pve-storage-{storage}' - got timeout")
    }
}
