//! Waiting for a task on behalf of an operation.

use iac_core::backend::Operation;

use crate::Connection;
use crate::api::{Error, Result, Upid};

/// Waits for `task` to succeed, and shows its log as the operation's progress.
pub(crate) async fn finish(api: &Connection, op: &Operation, task: &Upid) -> Result<()> {
    let progress = |line: &str| op.progress(line);
    if api.client().wait_with_progress(task, op.timeout(), progress).await?.warnings > 0 {
        // The task has succeeded, whether or not its log can be read.
        let log = api.client().task_log(task).await.unwrap_or_default();
        log.iter().filter(|line| line.starts_with("WARN")).for_each(|line| op.progress(line));
    }
    Ok(())
}

/// Whether something else held a lock, so that nothing was done.
pub(crate) fn is_contention(error: &Error) -> bool {
    error.is_lock_timeout() || error.is_config_locked()
}

/// Whether a request may or may not have arrived. A task that is known to run is not repeated.
pub(crate) fn is_unanswered(error: &Error) -> bool {
    error.is_uncertain() && !error.is_wait_timeout()
}
