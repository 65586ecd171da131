//! An object's attributes, as state holds them in memory.

use std::collections::BTreeMap;
use std::ops::Deref;
use std::sync::Arc;

use serde::{Deserialize, Deserializer, Serialize, Serializer};
use serde_json::Value as Json;

use super::stored::{Digester, field_from_json, field_to_json};
use super::{BlockSpec, Data};
use crate::Result;

/// A JSON object, sorted by name. It shares its values with the [`Data`] on either side of it,
/// because even a small JSON object takes most of a kilobyte.
#[derive(Clone, PartialEq)]
pub(crate) struct Attributes(Arc<[(Name, Arc<Json>)]>);

#[derive(Clone)]
enum Name {
    Declared(&'static str),
    Read(Arc<str>),
}

impl Deref for Name {
    type Target = str;

    fn deref(&self) -> &str {
        match self {
            Self::Declared(name) => name,
            Self::Read(name) => name,
        }
    }
}

impl PartialEq for Name {
    fn eq(&self, other: &Self) -> bool {
        **self == **other
    }
}

impl Attributes {
    /// What to store, with what `digest` gives in place of each secret.
    pub(crate) fn new(spec: &BlockSpec, object: &Data, digest: Digester<'_>) -> Result<Self> {
        let entries = spec.fields.iter().enumerate().map(|(index, field)| {
            let value = match object.field(index) {
                Data::Known(json) => json.clone(),
                other => Arc::new(field_to_json(spec, field, other, digest)?),
            };
            Ok((Name::Declared(field.name), value))
        });
        let mut entries: Vec<_> = entries.collect::<Result<_>>()?;
        entries.sort_unstable_by(|a, b| a.0.cmp(&b.0));
        Ok(Self(entries.into()))
    }

    pub(crate) fn to_data(&self, spec: &BlockSpec) -> Result<Data> {
        let fields = spec.fields.iter().map(|field| {
            match self.0.binary_search_by(|(name, _)| (**name).cmp(field.name)) {
                Ok(at) => field_from_json(field, &self.0[at].1, || self.0[at].1.clone()),
                Err(_) => field_from_json(field, &Json::Null, Arc::default),
            }
        });
        fields.collect::<Result<_>>().map(Data::Block)
    }

    /// Saves memory by using `sibling`'s copy of each name and value that is the same.
    pub(crate) fn share_with(&mut self, sibling: &Self) {
        for (ours, theirs) in Arc::make_mut(&mut self.0).iter_mut().zip(sibling.0.iter()) {
            if ours.0 == theirs.0 {
                ours.0 = theirs.0.clone();
            }
            if ours.1 == theirs.1 {
                ours.1 = theirs.1.clone();
            }
        }
    }

    pub(crate) fn to_json(&self) -> Json {
        self.iter().map(|(name, value)| (name, value.clone())).collect()
    }

    pub(crate) fn iter(&self) -> impl Iterator<Item = (&str, &Json)> {
        self.0.iter().map(|(name, value)| (&**name, &**value))
    }

    pub(crate) fn values_mut(&mut self) -> impl Iterator<Item = &mut Json> {
        Arc::make_mut(&mut self.0).iter_mut().map(|(_, value)| Arc::make_mut(value))
    }
}

impl Serialize for Attributes {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_map(self.iter())
    }
}

impl<'de> Deserialize<'de> for Attributes {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let read = BTreeMap::<String, Json>::deserialize(deserializer)?;
        let mut entries: Vec<(Name, Arc<Json>)> = Vec::with_capacity(read.len());
        for (name, value) in read {
            // An output often repeats the input before it.
            let twin =
                entries.last().map(|(_, last)| last).filter(|last| ***last == value).cloned();
            entries.push((Name::Read(name.into()), twin.unwrap_or_else(|| Arc::new(value))));
        }
        Ok(Self(entries.into()))
    }
}
