//! One field's change, and what it does to the object.

use serde_json::Value as Json;

use crate::FieldPath;
use crate::data::{Data, FieldSpec};

/// What changing a field does to the object, from mildest to harshest.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
#[non_exhaustive]
pub enum Effect {
    /// It takes place while the object keeps running.
    Live,
    /// It restarts the guest.
    Restart,
    /// The object stays but loses data, so `prevent_destroy` forbids it.
    Destructive,
    /// The object is destroyed and created again.
    Replace,
}

/// The change of one field, block or list member.
#[derive(Clone, Debug)]
pub struct FieldChange {
    pub(crate) path: FieldPath,
    pub(crate) field: &'static FieldSpec,
    pub(crate) before: Data,
    pub(crate) after: Data,
    pub(crate) effect: Effect,
    pub(crate) note: Option<String>,
    /// Whether the backend cannot tell if it destroys data.
    pub(crate) is_doubtful: bool,
}

impl FieldChange {
    /// Where the field lies.
    pub fn path(&self) -> &FieldPath {
        &self.path
    }

    /// What the change does to the object.
    pub fn effect(&self) -> Effect {
        self.effect
    }

    /// What the backend has to say about the change.
    pub fn note(&self) -> Option<&str> {
        self.note.as_deref()
    }

    /// Whether there was no value before.
    pub fn is_addition(&self) -> bool {
        self.before.is_absent()
    }

    /// Whether there is no value afterwards.
    pub fn is_removal(&self) -> bool {
        self.after.is_absent()
    }

    /// The old value of a plain field, unless it is absent or secret.
    pub fn before(&self) -> Option<&Json> {
        self.before.json().filter(|_| !self.is_secret())
    }

    /// The new value of a plain field, unless it is absent, secret or unknown.
    pub fn after(&self) -> Option<&Json> {
        self.after.json().filter(|_| !self.is_secret())
    }

    pub(crate) fn is_secret(&self) -> bool {
        self.before.is_secret() || self.after.is_secret()
    }
}
