//! Finding out what became of an interrupted operation.

use serde::de::DeserializeOwned;
use serde_json::Value as Json;

use super::{Reading, Verb};
use crate::{Context, Result};

/// An operation that was begun, and whose end was not recorded.
#[derive(Clone, Debug)]
pub struct Intent {
    pub(crate) verb: Verb,
    pub(crate) token: String,
    pub(crate) checkpoint: Json,
    pub(crate) reading: Reading,
}

impl Intent {
    /// What was being done.
    pub fn verb(&self) -> Verb {
        self.verb
    }

    /// The operation's [token](super::Operation::token).
    pub fn token(&self) -> &str {
        &self.token
    }

    /// The operation's last [checkpoint](super::Operation::checkpoint), if it made one.
    ///
    /// In a commit group, a replacement's creation starts with the checkpoint of its staged deletion.
    pub fn checkpoint<T: DeserializeOwned>(&self) -> Result<Option<T>> {
        serde::Deserialize::deserialize(&self.checkpoint).context("cannot read the checkpoint")
    }

    /// What to pass on to `read`.
    pub fn reading(&self) -> &Reading {
        &self.reading
    }
}

/// The platform's answer about an [`Intent`].
#[derive(Clone, Debug)]
#[non_exhaustive]
pub enum Recovery<R> {
    /// The object exists and is this stack's. The next plan carries on from this state of it.
    Ours(R),
    /// The object is this stack's, but has failed for good. It is tainted, and so replaced.
    Broken(R),
    /// No object of ours exists.
    Absent,
    /// The platform is still at work on what the text names. The engine waits and asks again.
    Running(String),
    /// There is no telling, for the reason given. The engine stops and explains.
    Ambiguous(String),
}
