//! What inputs a blueprint takes.

use iac_core::Diagnostic;
use iac_core::text::choices;
use serde_json::{Map, Value as Json};

use super::rules::Inspection;

/// The JSON schema of a blueprint's inputs, from the server or from the YAML.
#[derive(Clone, Debug)]
pub(crate) struct InputSchema {
    properties: Map<String, Json>,
    required: Vec<String>,
    /// Whether it says nothing about names that it lacks.
    is_open: bool,
}

impl InputSchema {
    pub(crate) fn of_server(schema: &Json) -> Self {
        let properties = schema["properties"].as_object();
        let required = schema["required"].as_array().into_iter().flatten();
        Self {
            is_open: properties.is_none() || schema["additionalProperties"] == true,
            properties: properties.cloned().unwrap_or_default(),
            required: required.filter_map(Json::as_str).map(str::to_owned).collect(),
        }
    }

    /// From a blueprint's `inputs`. It takes an input without a default to be required, which no
    /// source confirms.
    pub(super) fn of_blueprint(inputs: &Json) -> Self {
        let properties = inputs.as_object().cloned().unwrap_or_default();
        Self { required: properties.keys().cloned().collect(), properties, is_open: false }
    }

    pub(crate) fn takes(&self, name: &str) -> bool {
        self.is_open || self.properties.contains_key(name)
    }

    pub(crate) fn default_of(&self, name: &str) -> Option<&Json> {
        self.properties.get(name)?.get("default").filter(|default| !default.is_null())
    }

    /// Whether the input, or any part of it, is marked `encrypted`.
    pub(crate) fn is_encrypted(&self, name: &str) -> bool {
        self.properties.get(name).is_some_and(has_encrypted_part)
    }

    /// What is wrong with one input. Without a value, only its name is checked.
    pub(crate) fn problems(&self, name: &str, value: Option<&Json>) -> Vec<Diagnostic> {
        self.inspect(name, value, self.is_encrypted(name))
    }

    /// Like [`problems`](Self::problems), in words that give nothing of the value away.
    pub(crate) fn secret_problems(&self, name: &str, value: Option<&Json>) -> Vec<Diagnostic> {
        self.inspect(name, value, true)
    }

    /// An error for each required input that is not given.
    pub(crate) fn missing(&self, is_given: impl Fn(&str) -> bool) -> Vec<Diagnostic> {
        let is_filled = |name: &str| {
            let rules = self.properties.get(name).unwrap_or(&Json::Null);
            ["default", "$dynamicDefault", "$ref"].iter().any(|source| rules.get(source).is_some())
        };
        let missing = self.required.iter().filter(|name| !is_given(name) && !is_filled(name));
        let problem = |name| format!("the input {name} is not given, and has no default");
        missing.map(|name| Diagnostic::error(problem(name))).collect()
    }

    fn inspect(&self, name: &str, value: Option<&Json>, is_secret: bool) -> Vec<Diagnostic> {
        let mut inspection = Inspection { is_secret, problems: Vec::new() };
        match (self.properties.get(name), value) {
            (Some(rules), Some(value)) => inspection.value(name, value, rules),
            (None, _) if !self.is_open => inspection.problems.push(
                Diagnostic::error(format!("the blueprint has no input {name:?}"))
                    .with_detail(choices(name, self.properties.keys().map(String::as_str))),
            ),
            _ => {}
        }
        inspection.problems
    }
}

fn has_encrypted_part(rules: &Json) -> bool {
    let parts = rules["properties"].as_object().into_iter().flat_map(Map::values);
    rules["encrypted"] == true || parts.chain(rules.get("items")).any(has_encrypted_part)
}
