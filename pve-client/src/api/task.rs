//! Asking about tasks.

use std::collections::HashSet;

use serde_json::Value;

use super::call::Call;
use super::reply::Fields;
use super::{Client, Params, Result, Upid};

const PAGE: usize = 500;

/// How a task stands.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum TaskStatus {
    /// It has not ended.
    Running,
    /// It succeeded.
    #[non_exhaustive]
    Succeeded {
        /// How many warnings its log holds.
        warnings: u32,
    },
    /// It failed, with the server's own error text.
    Failed(String),
}

impl TaskStatus {
    fn of_exit(exit: String) -> Self {
        let warnings = exit.strip_prefix("WARNINGS: ").and_then(|count| count.parse().ok());
        match warnings {
            Some(warnings) => Self::Succeeded { warnings },
            None if exit == "OK" => Self::Succeeded { warnings: 0 },
            None => Self::Failed(exit),
        }
    }

    pub(super) fn parse(data: &Value) -> Option<Self> {
        match data.text("status")?.as_str() {
            "running" => Some(Self::Running),
            "stopped" => data.text("exitstatus").map(Self::of_exit),
            _ => None,
        }
    }
}

/// A task in a node's listing.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Task {
    /// Its id, which also gives its type, subject, user and start.
    pub upid: Upid,
    /// How it stands.
    pub status: TaskStatus,
    /// When it ended, in seconds since 1970 by the node's clock.
    pub end_time: Option<u64>,
}

impl Task {
    fn parse(entry: &Value) -> Option<Self> {
        let exit = entry.text("status").filter(|status| !status.eq_ignore_ascii_case("running"));
        Some(Self {
            upid: entry.text("upid")?.parse().ok()?,
            status: exit.map_or(TaskStatus::Running, TaskStatus::of_exit),
            end_time: entry.number("endtime"),
        })
    }
}

/// Which tasks to list. By default all, running or finished.
#[derive(Clone, Debug, Default)]
#[must_use]
pub struct TaskFilter {
    params: Params,
    limit: Option<usize>,
}

impl TaskFilter {
    /// Every task.
    pub fn new() -> Self {
        Self::default()
    }

    /// Only those in the node's list of active tasks. One may have just ended: see its status.
    pub fn active(mut self) -> Self {
        self.params.set("source", "active");
        self
    }

    /// Only those of one type, such as `qmclone`.
    pub fn kind(mut self, kind: &str) -> Self {
        self.params.set("typefilter", kind);
        self
    }

    /// Only those for one guest. A clone counts for its source.
    pub fn vmid(mut self, vmid: u32) -> Self {
        self.params.set("vmid", vmid);
        self
    }

    /// Only those started at `time` or later, in seconds since 1970 by the node's clock.
    pub fn since(mut self, time: u64) -> Self {
        self.params.set("since", time);
        self
    }

    /// Only the newest `count`.
    pub fn limit(mut self, count: usize) -> Self {
        self.limit = Some(count);
        self
    }
}

pub(super) fn task_call(task: &Upid, what: &str) -> Call {
    Call::get(&["nodes", task.node(), "tasks", task.as_str(), what])
}

impl Client {
    /// How `task` stands now.
    pub async fn task_status(&self, task: &Upid) -> Result<TaskStatus> {
        self.send(task_call(task, "status")).await?.parse(TaskStatus::parse)
    }

    /// The whole log of `task`.
    pub async fn task_log(&self, task: &Upid) -> Result<Vec<String>> {
        let call = task_call(task, "log").params(Params::new().with("limit", 0));
        self.send(call).await?.list(log_line)
    }

    /// The tasks of `node`, newest first. Without `Sys.Audit` there, only the caller's own.
    pub async fn tasks(&self, node: &str, filter: &TaskFilter) -> Result<Vec<Task>> {
        let wanted = filter.limit.unwrap_or(usize::MAX);
        let (mut tasks, mut seen, mut start) = (Vec::new(), HashSet::new(), 0);
        while tasks.len() < wanted {
            let limit = PAGE.min(wanted);
            let mut params = Params::new().with("source", "all");
            params.extend(filter.params.iter());
            let params = params.with("start", start).with("limit", limit);
            let call = Call::get(&["nodes", node, "tasks"]).params(params);
            let page = self.send(call).await?.list(Task::parse)?;
            let (length, before) = (page.len(), tasks.len());
            // A task that starts between two pages shifts the second.
            tasks.extend(page.into_iter().filter(|task| seen.insert(task.upid.clone())));
            if length < limit || tasks.len() == before {
                break;
            }
            start += length;
        }
        tasks.truncate(wanted);
        Ok(tasks)
    }
}

pub(super) fn log_line(entry: &Value) -> Option<String> {
    Some(entry.text("t").unwrap_or_default())
}
