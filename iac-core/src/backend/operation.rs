//! What the engine hands a backend together with a call.

use std::fmt;
use std::sync::Arc;
use std::time::Duration;

use async_trait::async_trait;
use serde::{Deserialize, Serialize};
use serde_json::Value as Json;

use crate::data::{Data, FieldSet};
use crate::{Address, FieldChange, FieldPath, Result};

/// The kind of an operation. There will be no others.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Verb {
    /// Make a new object.
    Create,
    /// Change an object in place.
    Update,
    /// Destroy an object.
    Delete,
}

/// Which object is read, and what the stack needs of it.
#[derive(Clone, Debug)]
pub struct Reading {
    pub(crate) address: Address,
    pub(crate) wanted: Vec<&'static str>,
}

impl Reading {
    /// The object's address.
    pub fn address(&self) -> &Address {
        &self.address
    }

    /// Whether the stack refers to `field`. Fetch a costly output only if it does.
    pub fn wants(&self, field: impl Into<FieldPath>) -> bool {
        field.into().top_field().is_some_and(|name| self.wanted.contains(&name))
    }
}

/// The executor's side of an [`Operation`].
#[async_trait]
pub(crate) trait Supervisor: Send + Sync {
    async fn checkpoint(&self, progress: Json) -> Result<()>;
    fn progress(&self, message: &str);
    fn release_limits(&self);
    fn finish(&self, outcome: Result<Option<Data>>);
}

/// The facts of one operation.
pub(crate) struct Ticket {
    pub reading: Reading,
    pub token: String,
    pub changes: Vec<FieldChange>,
    pub managed: FieldSet,
    pub timeout: Duration,
    pub resumes: bool,
}

/// The handle of one create, update or delete.
pub struct Operation {
    pub(crate) ticket: Ticket,
    pub(crate) supervisor: Arc<dyn Supervisor>,
}

impl Operation {
    /// The object's address.
    pub fn address(&self) -> &Address {
        self.ticket.reading.address()
    }

    /// Whether the stack refers to `field`. Wait for a slow output only if it does.
    pub fn wants(&self, field: impl Into<FieldPath>) -> bool {
        self.ticket.reading.wants(field)
    }

    /// A UUID that is durable already. Stamp it on a new object, as proof for `recover`.
    pub fn token(&self) -> &str {
        &self.ticket.token
    }

    /// The fields that an update changes, as they were reviewed.
    pub fn changes(&self) -> &[FieldChange] {
        &self.ticket.changes
    }

    /// Whether the stack sets `field`, or did when it last declared the object that is deleted.
    pub fn manages(&self, field: impl Into<FieldPath>) -> bool {
        self.ticket.managed.contains(&field.into().to_string())
    }

    /// Whether this update completes a creation that was interrupted.
    pub fn resumes(&self) -> bool {
        self.ticket.resumes
    }

    /// The time after which the engine gives the operation up.
    pub fn timeout(&self) -> Duration {
        self.ticket.timeout
    }

    /// Makes `progress`, such as an object's or a task's id, durable for `recover`.
    ///
    /// It replaces the last checkpoint, and must hold no secret. If it fails, send nothing more.
    pub async fn checkpoint(&self, progress: &(impl Serialize + Sync)) -> Result<()> {
        self.supervisor.checkpoint(serde_json::to_value(progress)?).await
    }

    /// Tells the user what is going on, or what is being waited for.
    pub fn progress(&self, message: impl AsRef<str>) {
        self.supervisor.progress(message.as_ref());
    }

    /// Stops counting against the operation's limits, because the limited part is over.
    pub fn release_limits(&self) {
        self.supervisor.release_limits();
    }
}

impl fmt::Debug for Operation {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Operation").field("address", self.address()).finish_non_exhaustive()
    }
}
