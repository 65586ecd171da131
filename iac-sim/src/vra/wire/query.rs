//! Query parameters. As on a real server, unknown ones are ignored.

use super::error::{ApiError, Result, bad_request};

pub struct Query(Vec<(String, String)>);

impl Query {
    pub fn parse(text: &[u8]) -> Self {
        Self(url::form_urlencoded::parse(text).into_owned().collect())
    }

    pub fn get(&self, name: &str) -> Option<&str> {
        self.0.iter().find(|(key, _)| key == name).map(|(_, value)| value.as_str())
    }

    /// An array, whether repeated or separated by commas.
    pub fn list(&self, name: &str) -> Vec<&str> {
        let values = self.0.iter().filter(|(key, _)| key == name);
        values.flat_map(|(_, value)| value.split(',')).filter(|item| !item.is_empty()).collect()
    }

    pub fn number(&self, name: &str) -> Result<Option<usize>> {
        let parse = |text: &str| text.parse::<i32>().ok()?.try_into().ok();
        self.parsed(name, "a whole number that is not negative", parse)
    }

    pub fn flag(&self, name: &str) -> Result<Option<bool>> {
        self.parsed(name, "true or false", |text| text.to_lowercase().parse().ok())
    }

    fn parsed<T>(&self, name: &str, kind: &str, parse: fn(&str) -> Option<T>) -> Result<Option<T>> {
        let refuse = |text| bad_request(format!("'{name}' must be {kind}, but is '{text}'"));
        self.get(name).map(|text| parse(text).ok_or_else(|| refuse(text))).transpose()
    }

    /// Whether the parameter is absent or equal to `value`.
    pub fn is(&self, name: &str, value: &str) -> bool {
        self.get(name).is_none_or(|wanted| wanted == value)
    }

    /// Whether the array is absent or holds `value`.
    pub fn admits(&self, name: &str, value: &str) -> bool {
        self.admits_any(name, [value])
    }

    pub fn admits_any<'a>(&self, name: &str, values: impl IntoIterator<Item = &'a str>) -> bool {
        let wanted = self.list(name);
        wanted.is_empty() || values.into_iter().any(|value| wanted.contains(&value))
    }

    /// Whether the parameter is absent or part of one of `texts`, in any case.
    pub fn finds<'a>(&self, name: &str, texts: impl IntoIterator<Item = &'a str>) -> bool {
        self.get(name).map(str::to_lowercase).is_none_or(|wanted| {
            texts.into_iter().any(|text| text.to_lowercase().contains(&wanted))
        })
    }

    /// Ignoring a filter that a real server applies would give a wrong answer.
    pub fn not_simulated(&self, names: &[&str]) -> Result<()> {
        match names.iter().find(|name| self.get(name).is_some()) {
            Some(name) => Err(ApiError::not_simulated(&format!("the parameter '{name}'"))),
            None => Ok(()),
        }
    }
}
