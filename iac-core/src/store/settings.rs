//! Reading a backend's settings, with every mistake reported together and no value quoted.

#![allow(dead_code, reason = "each store uses a part of this, and most are behind features")]

use std::collections::BTreeMap;

use serde_json::Value as Json;

use crate::{Diagnostic, Error, Result, text};

pub(super) struct Settings<'a> {
    kind: &'a str,
    given: &'a BTreeMap<String, Json>,
    environment: &'a BTreeMap<String, String>,
    /// Every name asked for so far, and whether it is worth suggesting.
    known: Vec<(&'static str, bool)>,
    problems: Vec<Diagnostic>,
}

impl<'a> Settings<'a> {
    pub(super) fn new(
        kind: &'a str,
        given: &'a BTreeMap<String, Json>,
        environment: &'a BTreeMap<String, String>,
    ) -> Self {
        Self { kind, given, environment, known: Vec::new(), problems: Vec::new() }
    }

    /// The first of `variables` that is set and not empty.
    pub(super) fn variable(&self, variables: &[&str]) -> Option<String> {
        let mut values = variables.iter().filter_map(|name| self.environment.get(*name));
        values.find(|value| !value.is_empty()).cloned()
    }

    /// The setting as given, even if empty.
    pub(super) fn verbatim(&mut self, name: &'static str) -> Option<String> {
        self.known.push((name, true));
        if self.given.keys().any(|key| key != name && is_within(key, name)) {
            self.reject(name, "takes a single value");
        }
        match self.given.get(name)? {
            Json::Null => None,
            Json::String(text) => Some(text.clone()),
            scalar @ (Json::Bool(_) | Json::Number(_)) => Some(scalar.to_string()),
            Json::Array(_) | Json::Object(_) => {
                self.reject(name, "takes a single value");
                None
            }
        }
    }

    /// The setting, or else the first of `variables`. Empty counts as not set.
    pub(super) fn text(&mut self, name: &'static str, variables: &[&str]) -> Option<String> {
        self.verbatim(name).filter(|text| !text.is_empty()).or_else(|| self.variable(variables))
    }

    pub(super) fn required(&mut self, name: &'static str, variables: &[&str]) -> String {
        self.text(name, variables).unwrap_or_else(|| {
            let or = variables.first().map(|variable| format!(", or {variable}"));
            let summary = format!(
                "the {} backend needs the setting {name:?}{}",
                self.kind,
                or.unwrap_or_default()
            );
            self.problems.push(Diagnostic::error(summary));
            String::new()
        })
    }

    pub(super) fn parsed<T>(
        &mut self,
        name: &'static str,
        variables: &[&str],
        expected: &str,
        parse: impl FnOnce(&str) -> Option<T>,
    ) -> Option<T> {
        let parsed = parse(self.text(name, variables)?.trim());
        if parsed.is_none() {
            let or = self.source(name, variables);
            self.reject(name, &format!("{or}must be {expected}"));
        }
        parsed
    }

    pub(super) fn flag(&mut self, name: &'static str, variables: &[&str]) -> Option<bool> {
        self.parsed(name, variables, "true or false", |text| match &*text.to_lowercase() {
            "true" | "1" => Some(true),
            "false" | "0" => Some(false),
            _ => None,
        })
    }

    pub(super) fn number(&mut self, name: &'static str, variables: &[&str]) -> Option<u32> {
        self.parsed(name, variables, "a whole number", |text| text.parse().ok())
    }

    /// A single value counts as a list of one.
    pub(super) fn list(&mut self, name: &'static str) -> Vec<String> {
        let Some(Json::Array(items)) = self.given.get(name) else {
            return self.text(name, &[]).into_iter().collect();
        };
        self.known.push((name, true));
        if !items.iter().all(Json::is_string) {
            self.reject(name, "takes a list of strings");
        }
        items.iter().filter_map(Json::as_str).map(str::to_owned).collect()
    }

    /// The members of the nested setting `name`.
    pub(super) fn members(&mut self, name: &'static str) -> Vec<(String, String)> {
        self.known.push((name, true));
        if self.given.get(name).is_some_and(|value| !value.is_null()) {
            self.reject(name, "takes an object");
        }
        let members = self.given.iter().filter_map(|(key, value)| {
            let value = value.as_str().map_or_else(|| value.to_string(), str::to_owned);
            Some((key.strip_prefix(name)?.strip_prefix('.')?.to_owned(), value))
        });
        members.collect()
    }

    /// Accepts settings that turn off, or tune, something that we never do.
    pub(super) fn ignore(&mut self, names: &[&'static str]) {
        self.known.extend(names.iter().map(|name| (*name, false)));
    }

    /// Refuses settings of Terraform's that we lack, since going on without them would surprise.
    pub(super) fn refuse(&mut self, names: &[&'static str], advice: &str) {
        self.ignore(names);
        for name in names {
            let asks = |value: &Json| {
                !value.is_null() && value != "" && value != false && value != "false"
            };
            if self.given.iter().any(|(key, value)| is_within(key, name) && asks(value)) {
                let summary = format!("the {} backend does not support {name:?}", self.kind);
                self.problems.push(Diagnostic::error(summary).with_detail(advice));
            }
        }
    }

    pub(super) fn refuse_variables(&mut self, variables: &[&str], advice: &str) {
        for variable in variables {
            if self.variable(&[variable]).is_some() {
                let summary = format!("the {} backend does not support {variable}", self.kind);
                self.problems.push(Diagnostic::error(summary).with_detail(advice));
            }
        }
    }

    pub(super) fn reject(&mut self, name: &str, complaint: &str) {
        let summary = format!("the setting {name:?} of the {} backend {complaint}", self.kind);
        self.problems.push(Diagnostic::error(summary));
    }

    /// Fails with every problem so far, and with each setting that nothing asked for.
    pub(super) fn finish(&mut self) -> Result<()> {
        let is_known = |key: &str| self.known.iter().any(|(name, _)| is_within(key, name));
        let unknown = self.given.keys().filter(|key| !is_known(key)).map(|key| {
            let useful = self.known.iter().filter(|(_, useful)| *useful).map(|(name, _)| *name);
            let advice = match text::nearest(key, self.known.iter().map(|(name, _)| *name)) {
                Some(nearest) => format!("Did you mean {nearest:?}?"),
                None => text::choices(key, useful),
            };
            Diagnostic::error(format!("the {} backend has no setting {key:?}", self.kind))
                .with_detail(advice)
        });
        let mut problems: Vec<_> = unknown.collect();
        problems.append(&mut self.problems);
        Error::check(problems)
    }

    /// Names the variable that a value came from, if it came from one.
    fn source(&self, name: &str, variables: &[&str]) -> String {
        let is_given = self.given.get(name).is_some_and(|value| !value.is_null() && value != "");
        let variable = variables.iter().find(|name| !is_given && self.variable(&[name]).is_some());
        variable.map(|variable| format!("(from {variable}) ")).unwrap_or_default()
    }
}

fn is_within(key: &str, name: &str) -> bool {
    key.strip_prefix(name).is_some_and(|rest| rest.is_empty() || rest.starts_with('.'))
}
