//! Machines, as an inventory lists them.

use std::collections::BTreeMap;

use serde_json::Value as Json;

/// A machine that a resource stands for.
#[derive(Clone, Debug)]
#[must_use]
pub struct Host {
    pub(crate) name: String,
    pub(crate) address: Option<String>,
    pub(crate) tags: Vec<String>,
    pub(crate) variables: BTreeMap<String, Json>,
}

impl Host {
    /// The machine that the platform calls `name`.
    pub fn new(name: impl Into<String>) -> Self {
        Self { name: name.into(), address: None, tags: Vec::new(), variables: BTreeMap::new() }
    }

    /// Where to reach it, if that is known.
    pub fn address(self, address: Option<impl ToString>) -> Self {
        Self { address: address.map(|address| address.to_string()), ..self }
    }

    /// Adds tags, each of which makes a group.
    pub fn tags(mut self, tags: impl IntoIterator<Item: Into<String>>) -> Self {
        self.tags.extend(tags.into_iter().map(Into::into));
        self
    }

    /// Adds a host variable, such as `proxmox_node`. It must hold no secret.
    pub fn variable(mut self, name: impl Into<String>, value: impl Into<Json>) -> Self {
        self.variables.insert(name.into(), value.into());
        self
    }
}
