//! The record of one managed object.

use std::cmp::Ordering;
use std::fmt;
use std::sync::Arc;

use serde_json::Value as Json;

use crate::backend::Verb;
use crate::backend::erased::ResourceKind;
use crate::data::{Attributes, Data, FieldSet, Kept, from_json};
use crate::text::printable;
use crate::{Address, Error, Result};

/// An instance, or an old object of it that `create_before_destroy` has yet to delete.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) struct ObjectId {
    pub address: Address,
    pub deposed: Option<String>,
}

impl ObjectId {
    pub(crate) fn current(address: Address) -> Self {
        Self { address, deposed: None }
    }

    /// Where this object goes while the create with `token` makes its replacement.
    pub(crate) fn deposed_by(&self, token: &str) -> Self {
        Self { address: self.address.clone(), deposed: Some(token.chars().take(8).collect()) }
    }
}

impl fmt::Display for ObjectId {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}", self.address)?;
        self.deposed
            .as_ref()
            .map_or(Ok(()), |key| write!(f, " (deposed object {})", printable(key)))
    }
}

#[derive(Clone, PartialEq)]
pub(crate) struct OpenIntent {
    pub verb: Verb,
    pub token: String,
    pub checkpoint: Json,
}

/// What the engine keeps about an object beside its attributes.
#[derive(Clone, Default, PartialEq)]
pub(crate) struct Notes {
    pub managed: FieldSet,
    /// Addresses of instances, or of resources where it depends on every instance.
    pub dependencies: Vec<Address>,
    pub prevent_destroy: bool,
    pub create_before_destroy: bool,
    pub platform: Option<Arc<str>>,
    /// Changes with each create and update, for `replace_triggered_by` to watch.
    pub revision: String,
    /// A fingerprint of each `replace_triggered_by`.
    pub triggers: Vec<String>,
    /// It exists, but the operation that made it so did not reach its end.
    pub unfinished: bool,
    pub tainted: bool,
    pub intent: Option<Box<OpenIntent>>,
    /// They stay out of the attributes, so that nothing which shows those can give them away.
    pub kept: Kept,
    /// Whether the stack allows `kept` in a state that is not encrypted.
    pub kept_in_clear: bool,
}

impl Notes {
    /// Takes note that the object of the open intent, if there is one, has been found.
    pub(crate) fn close_intent(&mut self, needs_commit: bool) {
        let Some(intent) = self.intent.take() else { return };
        self.unfinished |= intent.verb == Verb::Create || needs_commit;
        if intent.verb != Verb::Delete {
            self.revision = intent.token;
        }
    }
}

#[derive(Clone, PartialEq)]
pub(crate) struct Object {
    /// The provider's name, with its alias after a dot.
    pub provider: Arc<str>,
    pub schema_version: u64,
    pub attributes: Attributes,
    pub notes: Notes,
}

impl Object {
    /// Saves memory by using `sibling`'s copy of what is the same.
    pub(super) fn share_with(&mut self, sibling: &Self) {
        self.attributes.share_with(&sibling.attributes);
        if self.notes.managed == sibling.notes.managed {
            self.notes.managed = sibling.notes.managed.clone();
        }
    }

    /// The object as it was stored, in the layout that `kind` has today.
    pub(crate) fn data(&self, kind: &dyn ResourceKind) -> Result<Data> {
        let info = kind.info();
        let (stored, current) = (self.schema_version, info.schema_version);
        let data = match stored.cmp(&current) {
            Ordering::Equal => self.attributes.to_data(info.spec),
            Ordering::Less => {
                from_json(info.spec, &kind.upgrade(stored, self.attributes.to_json())?)
            }
            Ordering::Greater => Err(Error::new(format!(
                "a newer program stored this with schema version {stored}; this one knows {current}"
            ))
            .with_detail("Update the backend crate and build again.")),
        };
        Ok(data?.with_kept(info.spec, &self.notes.kept))
    }
}
