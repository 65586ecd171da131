//! Waiting for a task on behalf of an operation.

use iac_core::backend::Operation;

use crate::Connection;
use crate::api::{Result, Upid};

/// Waits for `task` to succeed, and shows its log as the operation's progress.
pub(super) async fn finish(api: &Connection, op: &Operation, task: &Upid) -> Result<()> {
    let progress = |line: &str| op.progress(line);
    if api.client().wait_with_progress(task, op.timeout(), progress).await? > 0 {
        // The task has succeeded, whether or not its log can be read.
        let log = api.client().task_log(task).await.unwrap_or_default();
        log.iter().filter(|line| line.starts_with("WARN")).for_each(|line| op.progress(line));
    }
    Ok(())
}
