//! Reads the fields of JSON bodies, in which `null` is the same as nothing.

use serde::de::DeserializeOwned;
use serde_json::Value;

use crate::vcd::wire::error::{ApiError, Result, require};

#[derive(Clone, Copy)]
pub struct Fields<'a>(&'a Value);

impl<'a> Fields<'a> {
    /// An object that has no fields but those in `known`, which spaces separate.
    pub fn of(value: &'a Value, known: &str) -> Result<Self> {
        let object =
            value.as_object().ok_or_else(|| ApiError::bad("Bad request: expected an object."))?;
        for key in object.keys() {
            require!(known.split_whitespace().any(|it| it == key), "Unrecognized field \"{key}\".");
        }
        Ok(Self(value))
    }

    fn at(self, path: &str) -> &'a Value {
        path.split('.').fold(self.0, |value, key| &value[key])
    }

    pub fn get<T: DeserializeOwned>(self, path: &str) -> Result<Option<T>> {
        serde_json::from_value(self.at(path).clone())
            .map_err(|error| ApiError::bad(format!("Invalid value for field \"{path}\": {error}")))
    }

    pub fn required<T: DeserializeOwned>(self, path: &str) -> Result<T> {
        self.get(path)?.ok_or_else(|| ApiError::bad(format!("Field \"{path}\" must not be null.")))
    }

    /// Empty if it is missing.
    pub fn text(self, path: &str) -> Result<String> {
        self.get(path).map(Option::unwrap_or_default)
    }

    /// The text, unless it is missing or empty.
    pub fn filled(self, path: &str) -> Result<Option<String>> {
        self.text(path).map(|text| Some(text).filter(|text| !text.is_empty()))
    }

    pub fn list(self, path: &str) -> Result<Vec<Value>> {
        self.get(path).map(Option::unwrap_or_default)
    }

    /// One of the words in `choices`, from the first of `paths` that has a value.
    pub fn choice(self, paths: &[&str], choices: &str) -> Result<Option<String>> {
        for path in paths {
            if let Some(word) = self.filled(path)? {
                let is_known = choices.split_whitespace().any(|choice| choice == word);
                require!(is_known, "Field \"{path}\" is \"{word}\", not one of: {choices}.");
                return Ok(Some(word));
            }
        }
        Ok(None)
    }
}
