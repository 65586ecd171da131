//! Runs one batch of operations, and reports back to the scheduler.

use std::panic::AssertUnwindSafe;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;

use async_trait::async_trait;
use futures_util::FutureExt;
use serde_json::Value as Json;
use tokio::sync::mpsc::UnboundedSender;

use super::recorder::Recorder;
use crate::backend::erased::{Link, ResourceKind};
use crate::backend::{Draft, Operation, Recovery, Supervisor, Work};
use crate::data::Data;
use crate::event::Listeners;
use crate::secret::without_secrets;
use crate::state::{ObjectId, Record};
use crate::{Error, Event, Result};

/// What background work tells the scheduler. The numbers are steps, or launches where named so.
pub(super) enum Message {
    Finished(usize, Result<Option<Data>>),
    LimitsReleased { launch: usize },
    Ended { launch: usize },
    Reviewed(usize, Result<Box<Draft>>),
    Answered(usize, Result<Data>),
    Settled(usize, Error, Result<Recovery<Data>>),
    Committed(Result<()>),
}

/// What an operation's handle needs to reach.
pub(super) struct Shared {
    pub recorder: Arc<Recorder>,
    pub listeners: Listeners,
    pub messages: UnboundedSender<Message>,
}

impl Shared {
    pub(super) fn send(&self, message: Message) {
        // Nobody listens once the apply has been dropped.
        let _ = self.messages.send(message);
    }
}

pub(super) struct Handle {
    pub shared: Arc<Shared>,
    pub step: usize,
    pub launch: usize,
    pub id: ObjectId,
    pub secrets: Vec<String>,
    pub checkpointed: AtomicBool,
    pub released: AtomicBool,
    pub finished: AtomicBool,
}

#[async_trait]
impl Supervisor for Handle {
    async fn checkpoint(&self, progress: Json) -> Result<()> {
        self.checkpointed.store(true, Ordering::SeqCst);
        let recorder = &self.shared.recorder;
        if let Some(mut object) = recorder.with_state(|state| state.objects.get(&self.id).cloned())
            && let Some(intent) = &mut object.notes.intent
        {
            intent.checkpoint = progress;
            recorder.record(vec![Record::Put(self.id.clone(), object)]);
        }
        recorder.flush().await.map_err(|_| unrecorded())
    }

    fn progress(&self, message: &str) {
        let (address, message) = (self.id.address.clone(), without_secrets(message, &self.secrets));
        self.shared.listeners.tell(&Event::Progress { address, message });
    }

    fn release_limits(&self) {
        if !self.released.swap(true, Ordering::SeqCst) {
            self.shared.send(Message::LimitsReleased { launch: self.launch });
        }
    }

    fn finish(&self, outcome: Result<Option<Data>>) {
        if self.finished.swap(true, Ordering::SeqCst) {
            return;
        }
        let outcome = outcome.map_err(|error| {
            let error = error.map(|problem| problem.without_secrets(&self.secrets));
            if self.checkpointed.load(Ordering::SeqCst) { error.uncertain() } else { error }
        });
        self.shared.send(Message::Finished(self.step, outcome));
    }
}

fn unrecorded() -> Error {
    Error::new("stopped, because state cannot be written")
}

pub(super) struct Launch {
    pub shared: Arc<Shared>,
    pub number: usize,
    pub kind: &'static dyn ResourceKind,
    pub link: Link,
    pub timeout: Duration,
    pub jobs: Vec<(Work<Data>, Operation)>,
}

impl Launch {
    pub(super) async fn run(self) {
        let Self { shared, number, kind, link, timeout, jobs } = self;
        let handles: Vec<_> =
            jobs.iter().map(|(_, operation)| operation.supervisor.clone()).collect();
        let leftover = if !kind.info().state_only && shared.recorder.flush().await.is_err() {
            unrecorded()
        } else {
            let cause = match tokio::time::timeout(
                timeout,
                unless_it_panics(kind.apply(&link, jobs).map(Ok)),
            )
            .await
            {
                Err(_) => {
                    format!("it did not finish within {}", humantime::format_duration(timeout))
                        .into()
                }
                Ok(Err(panic)) => panic,
                Ok(Ok(())) => Error::new("the backend did not finish this operation"),
            };
            cause.uncertain()
        };
        handles.iter().for_each(|handle| handle.finish(Err(leftover.clone())));
        shared.send(Message::Ended { launch: number });
    }
}

/// A panic in one backend call must not lose what the others have done.
pub(super) async fn unless_it_panics<T>(call: impl Future<Output = Result<T>>) -> Result<T> {
    AssertUnwindSafe(call)
        .catch_unwind()
        .await
        .unwrap_or_else(|_| Err("the backend panicked".into()))
}
