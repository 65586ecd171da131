//! What the engine knows about the objects that it manages.

mod edit;
mod encryption;
mod foreign;
mod format;
pub(crate) mod journal;
mod object;
mod opening;
mod output;
mod sealed;
mod vault;

use std::collections::BTreeMap;
use std::fmt;

use serde_json::Value as Json;

pub use encryption::Encryption;
#[cfg(feature = "cli")]
pub(crate) use encryption::random;
pub(crate) use foreign::{Foreign, ForeignObject};
pub(crate) use format::{damaged, utf8};
pub(crate) use object::{Notes, Object, ObjectId, OpenIntent};
pub(crate) use opening::Access;
pub use output::Output;
pub(crate) use output::{StoredOutput, terraform_type};
pub(crate) use sealed::{Label, Sealed};
pub(crate) use vault::Vault;

use crate::backend::Resource;
use crate::backend::erased::resource_kind;
use crate::{Address, Context, Error, Result, text};

/// One change to state. A list of them takes effect whole or not at all.
#[derive(Clone)]
#[allow(clippy::large_enum_variant, reason = "nearly every record is a `Put`")]
pub(crate) enum Record {
    Put(ObjectId, Object),
    Remove(ObjectId),
    Outputs(BTreeMap<String, StoredOutput>),
}

/// The recorded state of a stack, with its journal replayed.
#[derive(Clone)]
pub struct State {
    pub(crate) lineage: String,
    pub(crate) serial: u64,
    pub(crate) objects: BTreeMap<ObjectId, Object>,
    pub(crate) outputs: BTreeMap<String, StoredOutput>,
    pub(crate) foreign: Vec<Foreign>,
    /// Top-level keys that only other tools use.
    extra: serde_json::Map<String, Json>,
    pub(crate) vault: Vault,
}

impl State {
    pub(crate) fn apply(&mut self, record: Record) {
        match record {
            Record::Put(id, object) => drop(self.objects.insert(id, object)),
            Record::Remove(id) => drop(self.objects.remove(&id)),
            Record::Outputs(outputs) => self.outputs = outputs,
        }
    }

    /// Whether both were read from the same stored state, or both from none.
    pub(crate) fn is_same_as(&self, other: &Self) -> bool {
        if std::ptr::eq(self, other) {
            return true;
        }
        self.serial == other.serial
            && (self.serial == 0 || self.lineage == other.lineage)
            && self.has_content_of(other)
    }

    /// Whether both say the same, and both are encrypted or neither is.
    pub(crate) fn has_content_of(&self, other: &Self) -> bool {
        let foreign = self.foreign.iter().map(|entry| &entry.instances);
        self.objects == other.objects
            && self.outputs == other.outputs
            && foreign.eq(other.foreign.iter().map(|entry| &entry.instances))
            && self.is_encrypted() == other.is_encrypted()
    }

    pub(crate) fn is_encrypted(&self) -> bool {
        self.vault.cipher().is_some()
    }

    /// Whether `record` would change nothing.
    pub(crate) fn holds(&self, record: &Record) -> bool {
        match record {
            Record::Put(id, object) => self.objects.get(id) == Some(object),
            Record::Remove(id) => !self.objects.contains_key(id),
            Record::Outputs(outputs) => self.outputs == *outputs,
        }
    }

    /// The number that rises with each write. It is 0 until the first one.
    pub fn serial(&self) -> u64 {
        self.serial
    }

    /// The address of every instance, in order, those of other tools included.
    pub fn addresses(&self) -> Vec<&Address> {
        let foreign =
            self.foreign.iter().flat_map(|entry| &entry.instances).map(|(address, _)| address);
        let mut addresses: Vec<_> =
            self.objects.keys().map(|id| &id.address).chain(foreign).collect();
        addresses.sort();
        addresses.dedup();
        addresses
    }

    /// The stored attributes of the instance at `address`. A secret reads as its digest.
    pub fn attributes(&self, address: impl AsRef<str>) -> Option<Json> {
        let address = &address.as_ref().parse::<Address>().ok()?;
        let own = self.objects.get(&ObjectId::current(address.clone()));
        own.map(|object| object.attributes.to_json()).or_else(|| {
            let mut foreign = self.foreign.iter().flat_map(|entry| &entry.instances);
            foreign.find(|(found, _)| found == address).map(|(_, attributes)| attributes.clone())
        })
    }

    /// The resource at `address`, as it was last seen.
    pub fn get<R: Resource>(&self, address: &str) -> Result<R> {
        let id = ObjectId::current(address.parse()?);
        let object = self.objects.get(&id).filter(|_| id.address.type_name() == R::TYPE_NAME);
        let object = object.context(format_args!("state has no {} at {address}", R::TYPE_NAME))?;
        R::decode(&object.data(resource_kind::<R>())?)
    }

    /// Every output, by name.
    pub fn outputs(&self) -> impl Iterator<Item = Output<'_>> {
        self.outputs.iter().map(|(name, stored)| Output { name, stored })
    }

    /// The output with this name, or an error that lists the names.
    pub fn output(&self, name: &str) -> Result<Output<'_>> {
        self.outputs().find(|output| output.name == name).ok_or_else(|| {
            Error::new(format!("state has no output {name:?}"))
                .with_detail(text::choices(name, self.outputs.keys().map(String::as_str)))
        })
    }
}

impl fmt::Debug for State {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut shown = f.debug_struct("State");
        shown
            .field("serial", &self.serial)
            .field("addresses", &self.addresses())
            .finish_non_exhaustive()
    }
}
