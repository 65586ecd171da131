//! An entry of a configuration file.

use std::collections::BTreeMap;
use std::ops::{Deref, DerefMut};

use serde_json::Value;

use crate::pve::wire::params::Params;
use crate::pve::wire::schema::{Fields, Kind, each, find};

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Record(BTreeMap<String, String>);

impl Record {
    /// Those of the parameters that are among these fields.
    pub fn pick(params: &Params, fields: Fields) -> Self {
        each(fields).filter_map(|field| Some((field.name, params.get(field.name)?))).collect()
    }

    /// Empty if absent.
    pub fn text(&self, key: &str) -> &str {
        self.0.get(key).map_or("", String::as_str)
    }

    /// The value, unless Perl takes it for false.
    pub fn truthy(&self, key: &str) -> Option<&str> {
        Some(self.text(key)).filter(|text| is_truthy(text))
    }

    pub fn has(&self, key: &str) -> bool {
        self.truthy(key).is_some()
    }

    pub fn set(&mut self, key: &str, value: impl Into<String>) {
        self.0.insert(key.into(), value.into());
    }

    pub fn update(&mut self, changes: &Self) {
        self.0.extend(changes.0.clone());
    }

    /// Booleans and integers among `fields` become numbers, arrays arrays, and the rest is text.
    pub fn to_json(&self, fields: Fields) -> Value {
        let typed = |key: &str, text: &str| match find(fields, key).map(|field| field.kind) {
            Some(Kind::Bool | Kind::Int(..)) => {
                text.parse::<i64>().map_or_else(|_| text.into(), Value::from)
            }
            Some(Kind::Array(_)) => text.split('\0').collect(),
            _ => text.into(),
        };
        self.iter().map(|(key, text)| (key, typed(key, text))).collect()
    }

    /// As a section of a file reads back: values are trimmed, and empty ones are gone.
    pub fn tidy(&mut self) {
        self.0.retain(|_, value| {
            *value = value.trim().to_owned();
            !value.is_empty()
        });
    }
}

impl Deref for Record {
    type Target = BTreeMap<String, String>;

    fn deref(&self) -> &Self::Target {
        &self.0
    }
}

impl DerefMut for Record {
    fn deref_mut(&mut self) -> &mut Self::Target {
        &mut self.0
    }
}

impl<K: Into<String>, V: Into<String>> FromIterator<(K, V)> for Record {
    fn from_iter<I: IntoIterator<Item = (K, V)>>(pairs: I) -> Self {
        Self(pairs.into_iter().map(|(key, value)| (key.into(), value.into())).collect())
    }
}

pub fn is_truthy(text: &str) -> bool {
    !matches!(text, "" | "0")
}

pub fn is_among(words: &str, word: &str) -> bool {
    words.split_whitespace().any(|known| known == word)
}

pub fn sorted_list<'a>(items: impl Iterator<Item = &'a str>, separator: &str) -> String {
    let mut items: Vec<_> = items.collect();
    items.sort_unstable();
    items.dedup();
    items.join(separator)
}
