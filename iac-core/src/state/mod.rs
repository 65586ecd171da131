//! What the engine knows about the objects that it manages.

mod format;
pub(crate) mod journal;
mod object;
mod output;
mod vault;

use std::collections::BTreeMap;
use std::fmt;

use serde_json::Value as Json;
use serde_json::value::RawValue;

pub(crate) use object::{Notes, Object, ObjectId, OpenIntent};
pub use output::Output;
pub(crate) use output::StoredOutput;
pub(crate) use vault::Vault;

use crate::backend::Resource;
use crate::data::from_json;
use crate::store::Stored;
use crate::{Address, Context, Error, Result, Secret, text};

/// One change to state. A list of them takes effect whole or not at all.
#[derive(Clone)]
#[allow(clippy::large_enum_variant, reason = "nearly every record is a `Put`")]
pub(crate) enum Record {
    Put(ObjectId, Object),
    Remove(ObjectId),
    Outputs(BTreeMap<String, StoredOutput>),
}

/// A resource entry that another tool wrote. It is carried along as it is.
#[derive(Clone)]
pub(crate) struct Foreign {
    pub text: Box<RawValue>,
    pub provider: String,
    pub instances: Vec<(Address, Json)>,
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
    pub(crate) fn empty(passphrase: Option<Secret>) -> Self {
        let lineage = uuid::Uuid::new_v4().to_string();
        Self {
            vault: Vault::new(&lineage, passphrase),
            lineage,
            serial: 0,
            objects: BTreeMap::new(),
            outputs: BTreeMap::new(),
            foreign: Vec::new(),
            extra: serde_json::Map::new(),
        }
    }

    pub(crate) fn open(stored: &Stored, passphrase: Option<Secret>) -> Result<Self> {
        let mut state = match stored.snapshot() {
            blank if blank.trim_ascii().is_empty() => Self::empty(passphrase),
            snapshot => format::decode(snapshot, passphrase)?,
        };
        journal::replay(&mut state, stored.journal())?;
        Ok(state)
    }

    pub(crate) fn encode(&self) -> Result<Vec<u8>> {
        format::encode(self)
    }

    pub(crate) fn apply(&mut self, record: Record) {
        match record {
            Record::Put(id, object) => drop(self.objects.insert(id, object)),
            Record::Remove(id) => drop(self.objects.remove(&id)),
            Record::Outputs(outputs) => self.outputs = outputs,
        }
    }

    /// Whether both were read from the same stored state, or both from none.
    pub(crate) fn is_same_as(&self, other: &Self) -> bool {
        self.serial == other.serial
            && (self.serial == 0 || self.lineage == other.lineage)
            && self.objects == other.objects
            && self.outputs == other.outputs
            && self.foreign.len() == other.foreign.len()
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
    pub fn attributes(&self, address: &Address) -> Option<&Json> {
        let own = self.objects.get(&ObjectId::current(address.clone()));
        own.map(|object| &*object.attributes).or_else(|| {
            let mut foreign = self.foreign.iter().flat_map(|entry| &entry.instances);
            foreign.find(|(found, _)| found == address).map(|(_, attributes)| attributes)
        })
    }

    /// The resource at `address`, as it was last seen.
    pub fn get<R: Resource>(&self, address: &str) -> Result<R> {
        let id = ObjectId::current(address.parse()?);
        let object = self.objects.get(&id).filter(|_| id.address.type_name() == R::TYPE_NAME);
        let object = object.context(format_args!("state has no {} at {address}", R::TYPE_NAME))?;
        let attributes = object.upgraded(R::SCHEMA_VERSION, R::upgrade)?;
        R::decode(&from_json(R::SPEC, &attributes)?)
    }

    /// Every output, by name.
    pub fn outputs(&self) -> impl Iterator<Item = Output<'_>> {
        self.outputs.iter().map(|(name, stored)| Output { name, stored, vault: &self.vault })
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
