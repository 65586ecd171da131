//! The shared state, and the passing of a task's time.

use std::sync::{Arc, Mutex, MutexGuard};

use super::model::State;
use super::model::task::Started;
use super::wire::error::ApiError;
use crate::server::{TaskFaults, lock};

pub(super) struct World(Mutex<State>);

impl World {
    pub fn new(state: State) -> Self {
        Self(Mutex::new(state))
    }

    pub fn state(&self) -> MutexGuard<'_, State> {
        lock(&self.0)
    }

    /// Runs a task to its end in the background. One that takes no time has ended on return.
    pub async fn run(self: Arc<Self>, task: Started, mut faults: TaskFaults) {
        faults.run_hooks().await;
        let instant = task.time.is_zero() && faults.extra_time.is_zero() && faults.holds.is_empty();
        let work = async move {
            faults.wait(task.time).await;
            let failure = faults.failure.map(|(message, _)| ApiError::internal(message));
            self.state().finish(task, failure);
        };
        if instant {
            work.await;
        } else {
            tokio::spawn(work);
        }
    }
}
