//! Waiting for a task.

use std::time::Duration;

use iac_core::http::{Retry, poll};
use iac_core::text::printable;
use tokio::sync::Mutex;

use super::task::{log_line, task_call};
use super::{Client, Error, Params, Result, TaskStatus, Upid};

const TAIL_LINES: usize = 10;
const LOG_PAGE: usize = 200;

/// The time between two looks at the log, and before the first.
const PROGRESS_INTERVAL: Duration = Duration::from_secs(2);

/// Long enough for a node's API to restart, and shorter than most timeouts.
const LONGEST_OUTAGE: Duration = Duration::from_secs(300);

type Progress<'a> = &'a (dyn Fn(&str) + Sync);

/// A task that has succeeded.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Finished {
    /// How many warnings its log holds.
    pub warnings: u32,
}

#[derive(Default)]
struct Watch {
    /// When polls began to fail, and the latest failure.
    outage: Option<(Duration, Error)>,
    log_read_at: Duration,
    log_length: usize,
    reported: String,
}

impl Client {
    /// Waits for `task` to succeed.
    ///
    /// Faults that may pass are ridden out for up to five minutes at a stretch.
    ///
    /// # Errors
    ///
    /// If the task fails, with the server's text and the end of the log. Any other error, such as
    /// [a timeout](Error::is_wait_timeout), leaves the task running and is uncertain.
    pub async fn wait(&self, task: &Upid, timeout: Duration) -> Result<Finished> {
        self.watch(task, timeout, None).await
    }

    /// Like [`wait`](Self::wait), and passes the newest line of the log to `progress` as it changes.
    ///
    /// The log is read every two seconds, so a shorter task costs no extra request.
    pub async fn wait_with_progress(
        &self,
        task: &Upid,
        timeout: Duration,
        progress: impl Fn(&str) + Send + Sync,
    ) -> Result<Finished> {
        self.watch(task, timeout, Some(&progress)).await
    }

    async fn watch(
        &self,
        task: &Upid,
        timeout: Duration,
        progress: Option<Progress<'_>>,
    ) -> Result<Finished> {
        let watch = &Mutex::new(Watch::default());
        let outcome = poll(timeout, |waited| async move {
            let mut watch = watch.lock().await;
            let retry = self.retry().within(timeout.saturating_sub(waited).min(LONGEST_OUTAGE));
            let reply = self.send(task_call(task, "status").retry(retry)).await;
            match reply.and_then(|reply| reply.parse(TaskStatus::parse)) {
                Ok(TaskStatus::Succeeded { warnings }) => return Ok(Some(warnings)),
                Ok(TaskStatus::Failed(message)) => return Err(self.failure(task, message).await),
                Ok(TaskStatus::Running) => {
                    watch.outage = None;
                    if let Some(progress) = progress
                        && waited >= watch.log_read_at + PROGRESS_INTERVAL
                    {
                        watch.log_read_at = waited;
                        self.report(task, &mut watch, progress).await;
                    }
                }
                Err(error) => {
                    let since = watch.outage.as_ref().map_or(waited, |(since, _)| *since);
                    if !error.may_pass() || waited - since >= LONGEST_OUTAGE {
                        let detail = format!("The outcome of {} is unknown.", task.describe());
                        return Err(error.with_detail(detail).uncertain_if(true));
                    }
                    watch.outage = Some((since, error));
                }
            }
            Ok(None)
        });
        if let Some(warnings) = outcome.await? {
            return Ok(Finished { warnings });
        }
        let error = Error::of_wait_timeout(task, timeout);
        Err(match watch.lock().await.outage.take() {
            Some((_, fault)) => error.with_detail(format!("The last poll failed: {fault}")),
            None => error,
        })
    }

    async fn failure(&self, task: &Upid, message: String) -> Error {
        // The task's own error matters more than one in reading its log.
        let (mut lines, _) =
            self.log_end(task, 0, self.retry().attempts(3)).await.unwrap_or_default();
        lines.pop_if(|last| last.strip_prefix("TASK ERROR: ") == Some(&message));
        lines.drain(..lines.len().saturating_sub(TAIL_LINES));
        Error::of_task(task, message, lines)
    }

    async fn report(&self, task: &Upid, watch: &mut Watch, progress: Progress<'_>) {
        // The last line is read again, since it may have been unfinished.
        let from = watch.log_length.saturating_sub(1);
        let Ok((mut lines, length)) = self.log_end(task, from, self.retry().attempts(1)).await
        else {
            return;
        };
        watch.log_length = length;
        if let Some(line) = lines.pop().filter(|line| *line != watch.reported) {
            progress(&printable(line.trim()));
            watch.reported = line;
        }
    }

    /// The last lines from `start` on, and the log's length, in two requests at most.
    async fn log_end(
        &self,
        task: &Upid,
        start: usize,
        retry: Retry,
    ) -> Result<(Vec<String>, usize)> {
        let page = |start: usize| {
            let params = Params::new().with("start", start).with("limit", LOG_PAGE);
            self.send(task_call(task, "log").params(params).retry(retry))
        };
        let reply = page(start).await?;
        let mut lines = reply.list(log_line)?;
        let read = start.saturating_add(lines.len());
        let length = reply.total().and_then(|total| total.try_into().ok()).unwrap_or(read);
        if length > read {
            lines = page(length.saturating_sub(2 * TAIL_LINES)).await?.list(log_line)?;
        }
        // "no content" is what an empty log reads as.
        lines.retain(|line| !matches!(line.trim(), "" | "no content"));
        Ok((lines, length))
    }
}
