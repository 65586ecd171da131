//! Objects that the engine did not create: Terraform's, and those that nobody manages.

use serde_json::Value as Json;

use crate::state::ForeignObject;
use crate::{Context, Result};

/// An instance as a Terraform provider stored it.
#[derive(Clone, Copy)]
pub struct TerraformEntry<'a> {
    pub(crate) type_name: &'a str,
    pub(crate) schema_version: u64,
    pub(crate) attributes: &'a Json,
    sensitive: &'a [String],
}

impl<'a> TerraformEntry<'a> {
    pub(crate) fn of(object: &'a ForeignObject<'a>) -> Self {
        let ForeignObject { id, schema_version, attributes, sensitive, .. } = object;
        Self {
            type_name: id.address.type_name(),
            schema_version: *schema_version,
            attributes,
            sensitive,
        }
    }

    /// Whether Terraform has marked the attribute `name`, or a part of it, as sensitive.
    pub(crate) fn is_sensitive(&self, name: &str) -> bool {
        self.sensitive.iter().any(|marked| marked == name)
    }

    /// The name of its type.
    pub fn type_name(&self) -> &'a str {
        self.type_name
    }

    /// The version of the provider's layout.
    pub fn schema_version(&self) -> u64 {
        self.schema_version
    }

    /// Its attributes. Secrets are in clear, so never quote them.
    pub fn attributes(&self) -> &'a Json {
        self.attributes
    }

    /// The attribute `name` as text, unless it is null or empty. A number is written out.
    pub fn optional(&self, name: &str) -> Option<String> {
        match self.attributes.get(name)? {
            Json::String(text) if !text.is_empty() => Some(text.clone()),
            Json::Number(number) => Some(number.to_string()),
            _ => None,
        }
    }

    /// As [`optional`](Self::optional), with an error that names a missing attribute.
    pub fn text(&self, name: &str) -> Result<String> {
        self.optional(name).context(format_args!("Terraform's entry has no `{name}`"))
    }
}

impl std::fmt::Debug for TerraformEntry<'_> {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("TerraformEntry").field("type_name", &self.type_name).finish_non_exhaustive()
    }
}

/// An object that exists on the platform, as [`discover`](super::Resource::discover) lists it.
#[derive(Clone, Debug)]
pub struct Found {
    pub(crate) id: String,
    pub(crate) name: String,
    pub(crate) tags: Vec<String>,
}

impl Found {
    /// The object that [`import`](super::Resource::import) finds by `id`, and people know as `name`.
    pub fn new(id: impl Into<String>, name: impl Into<String>) -> Self {
        Self { id: id.into(), name: name.into(), tags: Vec::new() }
    }

    /// Adds tags to filter by.
    #[must_use]
    pub fn tags(mut self, tags: impl IntoIterator<Item: Into<String>>) -> Self {
        self.tags.extend(tags.into_iter().map(Into::into));
        self
    }
}
