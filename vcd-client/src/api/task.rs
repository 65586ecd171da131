//! Tasks, and waiting for them and for busy entities.

use std::time::Duration;

use iac_core::http::{Retry, poll};

use super::ids::Id;
use super::xml::Element;
use super::{Client, Error, Result, TaskId};

/// Work that the server has accepted, as it last reported it.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
#[must_use = "a task may still fail: wait for it"]
pub struct Task {
    /// Its id.
    pub id: TaskId,
    /// What it does, such as `vdcRecomposeVapp`.
    pub operation: String,
    /// How it ended, or `None` while it has not.
    pub outcome: Option<Result<()>>,
    /// The id or href of what it works on.
    pub owner: Option<String>,
}

/// A task in a listing.
#[derive(Clone, Debug)]
pub(crate) struct TaskRecord {
    /// What it does.
    pub operation: String,
    /// The href of what it works on.
    pub object: String,
    /// The name of what it works on.
    pub object_name: String,
}

impl Task {
    pub(super) fn queued(id: TaskId) -> Self {
        Self { id, operation: String::new(), outcome: None, owner: None }
    }

    pub(super) fn read(xml: &Element) -> Result<Self> {
        let operation = xml.string("operationName");
        let outcome = match xml.attribute("status").ok_or_else(|| xml.malformed("status"))? {
            "success" => Some(Ok(())),
            ended @ ("error" | "aborted" | "canceled") => {
                let unexplained = || Error::invalid(format!("its status is {ended}"));
                let error = xml.child("Error").map_or_else(unexplained, Error::of_xml);
                Some(Err(error.in_task(&operation)))
            }
            _ => None,
        };
        let owner = xml.child("Owner").and_then(|owner| {
            let texts = ["id", "href"].into_iter().filter_map(|name| owner.attribute(name));
            texts.filter(|text| !text.is_empty()).map(str::to_owned).next()
        });
        Ok(Self { id: TaskId::of(xml)?, operation, outcome, owner })
    }

    /// The tasks at work on an entity. It also lists old failures, which are left out.
    pub(super) fn unfinished_in(entity: &Element) -> Result<Vec<Self>> {
        let tasks = entity.listed("Tasks", "Task").map(Self::read);
        tasks.filter(|task| !task.as_ref().is_ok_and(|task| task.outcome.is_some())).collect()
    }

    /// The task in the reply that announces a new entity.
    pub(super) fn creating(entity: &Element) -> Result<Self> {
        let task = entity.listed("Tasks", "Task").next().ok_or_else(|| entity.malformed("Tasks"));
        task.and_then(Self::read).map_err(|error| error.uncertain_if(true))
    }
}

impl Client {
    /// Reads a task.
    pub async fn task(&self, id: &TaskId) -> Result<Task> {
        Task::read(&self.get(&format!("api/task/{}", id.uuid()), "Task").await?)
    }

    /// The organization's tasks that have not ended.
    pub(crate) async fn unfinished_tasks(&self) -> Result<Vec<TaskRecord>> {
        let records =
            self.query("task", "status==queued,status==preRunning,status==running").await?;
        let read = |record: &Element| TaskRecord {
            operation: record.string("name"),
            object: record.string("object"),
            object_name: record.string("objectName"),
        };
        Ok(records.iter().map(read).collect())
    }

    /// Waits until `task` has succeeded.
    ///
    /// # Errors
    ///
    /// If it fails or is aborted. If it cannot be followed to its end, the error is uncertain.
    pub async fn wait(&self, task: &Task, timeout: Duration) -> Result<Task> {
        let check = |_| async {
            self.task(&task.id).await.map(|task| Some(task).filter(|task| task.outcome.is_some()))
        };
        let ended = poll(timeout, check).await.map_err(|error| error.uncertain_if(true))?;
        let ended = ended.ok_or_else(|| Error::of_wait_timeout(&task.id, timeout))?;
        ended.outcome.clone().transpose().map(|_| ended)
    }

    /// Starts a task and waits for it. While the entity is busy, `start` is called again.
    pub async fn perform<F: Future<Output = Result<Task>>>(
        &self,
        timeout: Duration,
        start: impl Fn() -> F,
    ) -> Result<Task> {
        self.when_free(|_| {}, || async { self.wait(&start().await?, timeout).await }).await
    }

    /// Repeats `attempt` while it fails as [busy](Error::is_busy), up to `max_retry_timeout`.
    ///
    /// `on_busy` is told of the first such failure. An attempt that edits what it has read should
    /// read it each time, since whoever holds the entity is changing it.
    pub(crate) async fn when_free<T, F: Future<Output = Result<T>>>(
        &self,
        on_busy: impl Fn(&Error),
        attempt: impl Fn() -> F,
    ) -> Result<T> {
        let mut backoff = None;
        loop {
            let busy = match attempt().await {
                Err(error) if error.is_busy() => error,
                outcome => return outcome,
            };
            let backoff = backoff.get_or_insert_with(|| {
                on_busy(&busy);
                Retry::new().attempts(u32::MAX).within(self.busy_wait()).start()
            });
            if !backoff.pause().await {
                return Err(busy.with_detail(format!(
                    "It stayed busy for {:?}. Raise `max_retry_timeout` to wait longer.",
                    self.busy_wait()
                )));
            }
        }
    }
}
