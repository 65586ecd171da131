//! One instance as it is stored, in the snapshot and in the journal.
//!
//! These types are the file format. They stay apart from the in-memory ones, so that a refactor
//! cannot change what is written.

use std::borrow::Cow;
use std::ops::Not;
use std::sync::Arc;

use base64::prelude::{BASE64_STANDARD, Engine};
use serde::{Deserialize, Serialize};
use serde_json::{Value as Json, json};

use crate::backend::Verb;
use crate::data::{Attributes, Kept, is_digest};
use crate::state::{Notes, Object, ObjectId, OpenIntent};
use crate::{Address, Context, Key, Result};

const PRIVATE_VERSION: u64 = 1;
const TAINTED: &str = "tainted";

#[derive(Serialize, Deserialize)]
pub(in crate::state) struct Instance {
    #[serde(default, skip_serializing_if = "Json::is_null")]
    index_key: Json,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    status: Option<String>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub deposed: Option<String>,
    schema_version: u64,
    attributes: Attributes,
    #[serde(default)]
    sensitive_attributes: Vec<Json>,
    private: String,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    dependencies: Vec<String>,
    #[serde(default, skip_serializing_if = "Not::not")]
    create_before_destroy: bool,
}

/// The engine's own data. It goes in `private`, because Terraform drops keys that it does not know.
///
/// An unknown key is refused: it is a later release's, and writing the object again would drop it.
#[derive(Default, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
struct Private<'a> {
    version: u64,
    /// Only where it differs from the entry's.
    #[serde(skip_serializing_if = "Option::is_none")]
    provider: Option<Cow<'a, str>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    platform: Option<Cow<'a, str>>,
    managed: Cow<'a, [String]>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    dependencies: Vec<Cow<'a, str>>,
    revision: Cow<'a, str>,
    #[serde(skip_serializing_if = "<[_]>::is_empty")]
    triggers: Cow<'a, [String]>,
    #[serde(skip_serializing_if = "Not::not")]
    prevent_destroy: bool,
    #[serde(skip_serializing_if = "Not::not")]
    unfinished: bool,
    #[serde(skip_serializing_if = "Option::is_none")]
    intent: Option<Intent>,
    #[serde(skip_serializing_if = "Kept::is_empty")]
    kept: Kept,
    #[serde(skip_serializing_if = "Not::not")]
    kept_in_clear: bool,
}

#[derive(Serialize, Deserialize)]
struct Intent {
    verb: Verb,
    token: String,
    checkpoint: Json,
}

impl Private<'_> {
    fn decode(bytes: &[u8]) -> Result<Self> {
        let cause = match serde_json::from_slice::<Self>(bytes) {
            Ok(private) if private.version == PRIVATE_VERSION => return Ok(private),
            other => other.err().map(|cause| cause.to_string()).unwrap_or_default(),
        };
        let json: Json = serde_json::from_slice(bytes).unwrap_or_default();
        Err(match json["version"].as_u64() {
            Some(version) if version > PRIVATE_VERSION => format!(
                "a newer program stored it as version {version}, and this one reads {PRIVATE_VERSION}"
            )
            .into(),
            Some(PRIVATE_VERSION) if cause.starts_with("unknown ") => {
                "a newer program stored it, using a feature that this one lacks".into()
            }
            _ => "its `private` is damaged".into(),
        })
    }
}

impl Instance {
    pub(in crate::state) fn new(
        id: &ObjectId,
        object: &Object,
        entry_provider: Option<&Arc<str>>,
    ) -> Result<Self> {
        let notes = &object.notes;
        let private = Private {
            version: PRIVATE_VERSION,
            provider: (entry_provider != Some(&object.provider)).then(|| (*object.provider).into()),
            platform: notes.platform.as_deref().map(Cow::from),
            managed: notes.managed.paths().into(),
            dependencies: notes
                .dependencies
                .iter()
                .map(|address| address.as_str().into())
                .collect(),
            revision: notes.revision.as_str().into(),
            triggers: notes.triggers.as_slice().into(),
            prevent_destroy: notes.prevent_destroy,
            unfinished: notes.unfinished,
            kept: notes.kept.clone(),
            kept_in_clear: notes.kept_in_clear,
            intent: (notes.intent.as_deref().cloned())
                .map(|OpenIntent { verb, token, checkpoint }| Intent { verb, token, checkpoint }),
        };
        let mut dependencies: Vec<String> =
            notes.dependencies.iter().map(Address::without_keys).collect();
        dependencies.sort();
        dependencies.dedup();
        let mut sensitive_attributes = Vec::new();
        let mut path = Vec::new();
        for (name, value) in object.attributes.iter() {
            path.push(Place::Attribute(name));
            find_digests(value, &mut path, &mut sensitive_attributes);
            path.pop();
        }
        Ok(Self {
            index_key: match id.address.key() {
                None => Json::Null,
                Some(Key::Index(index)) => json!(index),
                Some(Key::Name(name)) => json!(name),
            },
            status: notes.tainted.then(|| TAINTED.to_owned()),
            deposed: id.deposed.clone(),
            schema_version: object.schema_version,
            attributes: object.attributes.clone(),
            sensitive_attributes,
            private: BASE64_STANDARD.encode(serde_json::to_vec(&private)?),
            dependencies,
            create_before_destroy: notes.create_before_destroy,
        })
    }

    pub(super) fn key(&self) -> Result<Option<Key>> {
        key_of(&self.index_key)
    }

    pub(in crate::state) fn into_object(self, entry_provider: Option<&Arc<str>>) -> Result<Object> {
        let bytes = BASE64_STANDARD.decode(&self.private).unwrap_or_default();
        let private = Private::decode(&bytes)?;
        let provider = private.provider.map(Arc::from).or_else(|| entry_provider.cloned());
        Ok(Object {
            provider: provider.context("it names no provider")?,
            schema_version: self.schema_version,
            attributes: self.attributes,
            notes: Notes {
                managed: private.managed.into_owned().into(),
                dependencies: private
                    .dependencies
                    .iter()
                    .map(|text| text.parse())
                    .collect::<Result<_>>()?,
                prevent_destroy: private.prevent_destroy,
                create_before_destroy: self.create_before_destroy,
                platform: private.platform.map(Arc::from),
                revision: private.revision.into_owned(),
                triggers: private.triggers.into_owned(),
                unfinished: private.unfinished,
                kept: private.kept,
                kept_in_clear: private.kept_in_clear,
                tainted: self.status.as_deref() == Some(TAINTED),
                intent: (private.intent).map(|Intent { verb, token, checkpoint }| {
                    Box::new(OpenIntent { verb, token, checkpoint })
                }),
            },
        })
    }
}

pub(super) fn key_of(index_key: &Json) -> Result<Option<Key>> {
    match index_key {
        Json::Null => Ok(None),
        Json::String(name) => Ok(Some(name.as_str().into())),
        other => {
            let index = other.as_u64().and_then(|index| usize::try_from(index).ok());
            Ok(Some(index.context("an `index_key` is neither text nor a whole number")?.into()))
        }
    }
}

enum Place<'a> {
    Attribute(&'a str),
    Index(usize),
}

fn find_digests<'a>(json: &'a Json, path: &mut Vec<Place<'a>>, found: &mut Vec<Json>) {
    let mut descend = |place, inner| {
        path.push(place);
        find_digests(inner, path, found);
        path.pop();
    };
    match json {
        Json::Object(entries) => {
            entries.iter().for_each(|(key, inner)| descend(Place::Attribute(key), inner))
        }
        Json::Array(items) => {
            items.iter().enumerate().for_each(|(at, inner)| descend(Place::Index(at), inner))
        }
        _ if is_digest(json) => found.push(
            path.iter()
                .map(|place| match place {
                    Place::Attribute(name) => json!({ "type": "get_attr", "value": name }),
                    Place::Index(at) => {
                        json!({ "type": "index", "value": { "type": "number", "value": at } })
                    }
                })
                .collect(),
        ),
        _ => {}
    }
}
