//! Operations that run together, and limits on those that must not.

use super::{Connection, Operation, Resource};
use crate::Result;

const DEFAULT_BATCH_SIZE: usize = 50;

/// Ready operations of one type with the same key reach the backend together, and count as one
/// against `-parallelism` and against each limit that any of them has.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Batch {
    pub(crate) key: String,
    pub(crate) most: usize,
}

impl Batch {
    /// A batch of up to 50 objects.
    pub fn new(key: impl Into<String>) -> Self {
        Self { key: key.into(), most: DEFAULT_BATCH_SIZE }
    }

    /// Sets the most operations that are handed over at once. Reads always come all together.
    #[must_use]
    pub fn at_most(mut self, most: usize) -> Self {
        self.most = most.max(1);
        self
    }
}

/// A cap on the operations, or batches, that run at once under one key.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Limit {
    pub(crate) key: String,
    pub(crate) at_once: usize,
}

impl Limit {
    /// At most `at_once` operations with this `key`, on one platform.
    pub fn new(key: impl Into<String>, at_once: usize) -> Self {
        Self { key: key.into(), at_once: at_once.max(1) }
    }
}

/// What a [`Job`] asks for. A backend has to handle all of it, so this will not grow.
#[derive(Clone, Debug)]
pub enum Work<R> {
    /// Create this object.
    Create(R),
    /// Change one into the other.
    Update {
        /// The object as it is.
        prior: R,
        /// The object as it should be.
        desired: R,
    },
    /// Delete this object.
    Delete(R),
}

/// One operation of a batch. One that is dropped unfinished fails as uncertain.
#[derive(Debug)]
pub struct Job<R> {
    pub(crate) work: Work<R>,
    pub(crate) operation: Operation,
}

impl<R: Resource> Job<R> {
    /// What to do.
    pub fn work(&self) -> &Work<R> {
        &self.work
    }

    /// The operation's handle.
    pub fn operation(&self) -> &Operation {
        &self.operation
    }

    /// Records the outcome at once: the object as it now is, or `None` after a delete.
    pub fn finish(self, outcome: Result<Option<R>>) {
        let encoded = outcome.and_then(|object| {
            object.as_ref().map(R::encode).transpose().map_err(crate::Error::uncertain)
        });
        self.operation.supervisor.finish(encoded);
    }

    /// Does the work alone, through `create`, `update` or `delete`, and finishes.
    pub async fn run(self, api: &Connection<R::Provider>) {
        let op = &self.operation;
        let outcome = match &self.work {
            Work::Create(desired) => desired.create(api, op).await.map(Some),
            Work::Update { prior, desired } => desired.update(prior, api, op).await.map(Some),
            Work::Delete(prior) => prior.delete(api, op).await.map(|()| None),
        };
        self.finish(outcome);
    }
}
