//! The values given to a blueprint.

use std::fmt;

use serde::{Deserialize, Serialize};
use serde_json::{Map, Value as Json};

use super::{Error, Result};

/// A deployment's inputs, as native JSON. `Debug` shows only their names.
#[derive(Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(transparent)]
pub struct Inputs(Map<String, Json>);

impl Inputs {
    /// No inputs.
    pub fn new() -> Self {
        Self::default()
    }

    /// The fields of a struct or the entries of a map. One that is `None` is left out.
    pub fn of(value: &impl Serialize) -> Result<Self> {
        match serde_json::to_value(value) {
            Ok(Json::Null) => Ok(Self::new()),
            Ok(Json::Object(entries)) => Ok(entries.into_iter().collect()),
            Ok(_) => Err(Error::invalid("the inputs must be a struct or a map")),
            Err(cause) => Err(Error::invalid(format!("the inputs are not JSON: {cause}"))),
        }
    }

    /// Sets one input. Null removes it.
    pub fn insert(&mut self, name: impl Into<String>, value: impl Into<Json>) {
        match value.into() {
            Json::Null => self.0.remove(&name.into()),
            value => self.0.insert(name.into(), value),
        };
    }

    /// The value of one input.
    pub fn get(&self, name: &str) -> Option<&Json> {
        self.0.get(name)
    }

    /// Each name and value.
    pub fn iter(&self) -> impl Iterator<Item = (&str, &Json)> {
        self.0.iter().map(|(name, value)| (name.as_str(), value))
    }
}

impl<N: Into<String>> FromIterator<(N, Json)> for Inputs {
    fn from_iter<I: IntoIterator<Item = (N, Json)>>(entries: I) -> Self {
        let mut inputs = Self::new();
        entries.into_iter().for_each(|(name, value)| inputs.insert(name, value));
        inputs
    }
}

impl fmt::Debug for Inputs {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_set().entries(self.0.keys()).finish()
    }
}
