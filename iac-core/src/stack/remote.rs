//! Another stack's outputs, and what else a stack function is told about its run.

use std::collections::{BTreeMap, HashMap, btree_map};
use std::fmt;
use std::sync::Arc;

use serde::de::value::StrDeserializer;
use serde::de::{DeserializeOwned, DeserializeSeed, Deserializer, Error as _, MapAccess, Visitor};
use serde_json::Value as Json;

use crate::secret::SERDE_NAME;
use crate::state::StoredOutput;
use crate::store::{DEFAULT_WORKSPACE, Store, StoreConfig};
use crate::{Address, Encryption, Error, Result, text};

pub(crate) type Outputs = BTreeMap<String, StoredOutput>;

#[derive(Clone, Default)]
pub(crate) struct Surroundings {
    pub workspace: String,
    /// Whether nothing is read, so that a missing answer is no fault.
    pub is_outline: bool,
    /// What has been read of other stacks, by the address that asked.
    pub remote: HashMap<Address, Result<Arc<Outputs>>>,
}

/// Where another stack keeps its state, for [`Scope::remote_outputs`](crate::Scope::remote_outputs).
#[derive(Clone)]
#[must_use]
pub struct RemoteState {
    place: Place,
    pub(crate) workspace: String,
    pub(crate) encryption: Option<Encryption>,
}

#[derive(Clone)]
enum Place {
    Store(Arc<dyn Store>),
    /// Opened only when it is read, so that a unit test needs no credentials.
    Config(StoreConfig),
}

impl RemoteState {
    /// The state in `store`.
    pub fn store(store: impl Store) -> Self {
        Self::at(Place::Store(Arc::new(store)))
    }

    /// The state in the store with these settings.
    pub fn backend(config: StoreConfig) -> Self {
        Self::at(Place::Config(config))
    }

    /// Reads this workspace, and not the default one.
    pub fn workspace(self, name: impl Into<String>) -> Self {
        Self { workspace: name.into(), ..self }
    }

    /// What that state is encrypted with, if not with this stack's own passphrase or key.
    pub fn encryption(self, encryption: Encryption) -> Self {
        Self { encryption: Some(encryption), ..self }
    }

    pub(crate) fn open(&self) -> Result<Arc<dyn Store>> {
        match &self.place {
            Place::Store(store) => Ok(store.clone()),
            Place::Config(config) => config.open(),
        }
    }

    fn at(place: Place) -> Self {
        Self { place, workspace: DEFAULT_WORKSPACE.to_owned(), encryption: None }
    }
}

impl fmt::Debug for RemoteState {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("RemoteState").field("workspace", &self.workspace).finish_non_exhaustive()
    }
}

/// Fills `T` from `outputs`, each under its name.
pub(super) fn typed<T: DeserializeOwned>(outputs: &Outputs) -> Result<T> {
    let reader = Reader { rest: outputs.iter(), current: None };
    T::deserialize(serde::de::value::MapAccessDeserializer::new(reader)).map_err(|cause| {
        let message = cause.to_string();
        match message.strip_prefix("missing field `").and_then(|rest| rest.strip_suffix('`')) {
            Some(name) => Error::new(format!("that stack has no output {name:?}"))
                .with_detail(text::choices(name, outputs.keys().map(String::as_str))),
            None => Error::new(message),
        }
    })
}

struct Reader<'a> {
    rest: btree_map::Iter<'a, String, StoredOutput>,
    current: Option<(&'a String, &'a StoredOutput)>,
}

impl<'de> MapAccess<'de> for Reader<'de> {
    type Error = serde_json::Error;

    fn next_key_seed<K: DeserializeSeed<'de>>(
        &mut self,
        seed: K,
    ) -> serde_json::Result<Option<K::Value>> {
        self.current = self.rest.next();
        self.current.map(|(name, _)| seed.deserialize(StrDeserializer::new(name))).transpose()
    }

    fn next_value_seed<V: DeserializeSeed<'de>>(
        &mut self,
        seed: V,
    ) -> serde_json::Result<V::Value> {
        let (name, output) =
            self.current.ok_or_else(|| Self::Error::custom("no output is left"))?;
        let value = match output.sensitive {
            true => seed.deserialize(Sensitive(&output.value)),
            false => seed.deserialize(&output.value),
        };
        value.map_err(|cause| Self::Error::custom(format_args!("the output {name}: {cause}")))
    }
}

/// A value that only a `Secret` gets to see.
struct Sensitive<'a>(&'a Json);

impl<'de> Deserializer<'de> for Sensitive<'de> {
    type Error = serde_json::Error;

    fn deserialize_any<V: Visitor<'de>>(self, _: V) -> serde_json::Result<V::Value> {
        Err(Self::Error::custom("it is sensitive, so its field has to be a `Secret`"))
    }

    fn deserialize_newtype_struct<V: Visitor<'de>>(
        self,
        name: &'static str,
        visitor: V,
    ) -> serde_json::Result<V::Value> {
        if name != SERDE_NAME {
            return visitor.visit_newtype_struct(self);
        }
        // serde's own message would quote the value.
        visitor.visit_newtype_struct(self.0).map_err(|_| Self::Error::custom("it has another type"))
    }

    fn deserialize_option<V: Visitor<'de>>(self, visitor: V) -> serde_json::Result<V::Value> {
        visitor.visit_some(self)
    }

    fn deserialize_ignored_any<V: Visitor<'de>>(self, visitor: V) -> serde_json::Result<V::Value> {
        visitor.visit_unit()
    }

    serde::forward_to_deserialize_any! {
        bool i8 i16 i32 i64 i128 u8 u16 u32 u64 u128 f32 f64 char str string bytes byte_buf unit
        unit_struct seq tuple tuple_struct map struct enum identifier
    }
}
