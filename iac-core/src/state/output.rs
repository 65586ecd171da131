//! The outputs in state.

use std::fmt;

use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use serde_json::{Value as Json, json};

use crate::{Context, Result};

#[derive(Clone, PartialEq, Serialize, Deserialize)]
pub(crate) struct StoredOutput {
    pub value: Json,
    #[serde(rename = "type", default)]
    terraform_type: Json,
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub sensitive: bool,
    /// Terraform wrote it and the stack has never declared it, so it is not ours to remove.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub inherited: bool,
}

impl StoredOutput {
    pub(crate) fn new(value: Json, sensitive: bool) -> Self {
        Self { terraform_type: terraform_type(&value), value, sensitive, inherited: false }
    }
}

pub(crate) fn terraform_type(value: &Json) -> Json {
    match value {
        Json::Null => json!("dynamic"),
        Json::Bool(_) => json!("bool"),
        Json::Number(_) => json!("number"),
        Json::String(_) => json!("string"),
        Json::Array(items) => json!(["tuple", items.iter().map(terraform_type).collect::<Json>()]),
        Json::Object(entries) => {
            let types = entries.iter().map(|(key, value)| (key.as_str(), terraform_type(value)));
            json!(["object", types.collect::<Json>()])
        }
    }
}

/// One output in [`State`](super::State).
#[derive(Clone, Copy)]
pub struct Output<'a> {
    pub(super) name: &'a str,
    pub(super) stored: &'a StoredOutput,
}

impl<'a> Output<'a> {
    /// The output's name.
    pub fn name(&self) -> &'a str {
        self.name
    }

    /// Whether it was declared with `sensitive_output`.
    pub fn is_sensitive(&self) -> bool {
        self.stored.sensitive
    }

    /// The value, revealed if it is sensitive.
    pub fn value<T: DeserializeOwned>(&self) -> Result<T> {
        let doing = format_args!("cannot read the output {}", self.name);
        match T::deserialize(&self.stored.value) {
            Err(_) if self.is_sensitive() => {
                None.context(format_args!("{doing}: it has another type"))
            }
            value => value.context(doing),
        }
    }

    /// The entry that `output -json` prints: the revealed value, its type and its sensitivity.
    pub fn to_json(&self) -> Result<Json> {
        let value: Json = self.value()?;
        let terraform_type = match &self.stored.terraform_type {
            Json::Null => terraform_type(&value),
            stored => stored.clone(),
        };
        Ok(json!({ "sensitive": self.is_sensitive(), "type": terraform_type, "value": value }))
    }
}

impl fmt::Debug for Output<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Output").field("name", &self.name).finish_non_exhaustive()
    }
}
