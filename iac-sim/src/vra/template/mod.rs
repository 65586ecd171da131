//! A blueprint's YAML: what it declares, and what is wrong with it.

pub mod evaluate;
mod expression;
mod functions;
pub mod inputs;
mod numbers;

use std::collections::BTreeSet;

use serde::de::DeserializeOwned;
use serde_json::{Value, json};

use self::expression::{Part, parse_text};
use super::wire::{Object, compact, plain_text};

const TYPE_FAMILIES: [&str; 5] = ["Cloud.", "Custom.", "Allocations.", "Idem.", "CCI."];
const ROOTS: [&str; 7] = ["input", "resource", "count", "env", "self", "propgroup", "secret"];

#[derive(Debug, Default)]
pub struct Template {
    pub content: String,
    pub inputs: Object,
    /// Each after those that it depends on.
    pub resources: Vec<Declaration>,
    pub messages: Vec<Message>,
}

#[derive(Debug)]
pub struct Declaration {
    pub name: String,
    pub kind: String,
    pub properties: Object,
    pub depends_on: BTreeSet<String>,
}

#[derive(Clone, Debug)]
pub struct Message {
    pub is_error: bool,
    pub resource: Option<String>,
    pub path: String,
    pub text: String,
}

impl Message {
    pub fn error(path: impl Into<String>, text: impl Into<String>) -> Self {
        Self { is_error: true, resource: None, path: path.into(), text: text.into() }
    }

    fn on_resource(name: &str, text: impl Into<String>) -> Self {
        Self { resource: Some(name.into()), ..Self::error(format!("$.resources.{name}"), text) }
    }

    pub fn to_json(&self) -> Value {
        compact(json!({
            "type": if self.is_error { "ERROR" } else { "WARNING" },
            "resourceName": self.resource,
            "path": self.path,
            "message": self.text,
        }))
    }
}

/// The errors among `messages` as one text, if there are any.
pub fn summary(messages: &[Message]) -> Option<String> {
    let errors = messages.iter().filter(|message| message.is_error);
    let texts: Vec<_> = errors.map(|error| format!("{}: {}", error.path, error.text)).collect();
    (!texts.is_empty()).then(|| texts.join("; "))
}

pub fn read_yaml<T: DeserializeOwned>(content: &str) -> Result<T, String> {
    let options = serde_saphyr::options! { strict_booleans: true, with_snippet: false };
    serde_saphyr::from_str_with_options(content, options)
        .map_err(|error| format!("Failed to parse the blueprint: {error}"))
}

/// The same data in another layout and without comments. What cannot be read stays as it is.
pub fn reformat(content: &str) -> String {
    let document = read_yaml::<Value>(content).ok().filter(Value::is_object);
    let written = document.and_then(|document| serde_saphyr::to_string(&Plain(&document)).ok());
    written.unwrap_or_else(|| content.to_owned())
}

/// Under serde_json's `arbitrary_precision`, a number would be written to YAML as a map.
struct Plain<'a>(&'a Value);

impl serde::Serialize for Plain<'_> {
    fn serialize<S: serde::Serializer>(&self, out: S) -> Result<S::Ok, S::Error> {
        match (self.0, self.0.as_i64(), self.0.as_f64()) {
            (_, Some(whole), _) => out.serialize_i64(whole),
            (_, _, Some(fraction)) => out.serialize_f64(fraction),
            (Value::Array(items), ..) => out.collect_seq(items.iter().map(Plain)),
            (Value::Object(entries), ..) => {
                out.collect_map(entries.iter().map(|(key, value)| (key, Plain(value))))
            }
            (other, ..) => other.serialize(out),
        }
    }
}

impl Template {
    /// Never fails, because a server stores invalid content too.
    pub fn parse(content: &str) -> Self {
        let mut template = Self { content: content.to_owned(), ..Self::default() };
        match read_yaml(content) {
            Ok(Value::Object(document)) => template.read(&document),
            Ok(_) => template.messages.push(Message::error("$", "A blueprint must be a mapping")),
            Err(why) => template.messages.push(Message::error("$", why)),
        }
        template
    }

    pub fn is_valid(&self) -> bool {
        !self.messages.iter().any(|message| message.is_error)
    }

    fn read(&mut self, document: &Object) {
        if let Some(version) = document.get("formatVersion").map(plain_text)
            && !matches!(version.as_str(), "1" | "2")
        {
            let text = format!("Format version '{version}' is not supported");
            self.messages.push(Message::error("$.formatVersion", text));
        }
        self.inputs = self.mapping(document.get("inputs"), "$.inputs");
        for (name, definition) in &self.inputs {
            if let Err(why) = inputs::check_definition(definition) {
                self.messages.push(Message::error(format!("$.inputs.{name}"), why));
            }
        }
        let resources = self.mapping(document.get("resources"), "$.resources");
        let declared = resources.iter().map(|(name, body)| self.declare(name, body, &resources));
        let declared = declared.collect();
        self.order(declared);
    }

    fn mapping(&mut self, value: Option<&Value>, path: &str) -> Object {
        match value {
            Some(Value::Object(members)) => return members.clone(),
            None | Some(Value::Null) => {}
            Some(_) => self.messages.push(Message::error(path, "Must be a mapping")),
        }
        Object::new()
    }

    fn declare(&mut self, name: &str, body: &Value, all: &Object) -> Declaration {
        let kind = plain_text(&body["type"]);
        if kind.is_empty() {
            self.messages.push(Message::on_resource(name, "Resource type is mandatory"));
        } else if !TYPE_FAMILIES.iter().any(|family| kind.starts_with(family)) {
            let text = format!("Resource type '{kind}' not found");
            self.messages.push(Message::on_resource(name, text));
        }
        let path = format!("$.resources.{name}.properties");
        let properties = self.mapping(body.get("properties"), &path);
        let mut depends_on = match &body["dependsOn"] {
            Value::Null => BTreeSet::new(),
            Value::Array(names) => names.iter().map(plain_text).collect(),
            single => [plain_text(single)].into(),
        };
        properties.values().for_each(|value| self.scan(name, value, &mut depends_on));
        for unknown in depends_on.iter().filter(|other| !all.contains_key(*other)) {
            let text = format!("Resource '{unknown}' not found");
            self.messages.push(Message::on_resource(name, text));
        }
        depends_on.retain(|other| all.contains_key(other));
        Declaration { name: name.to_owned(), kind, properties, depends_on }
    }

    /// Checks the expressions in a property, and collects the resources that they name.
    fn scan(&mut self, resource: &str, value: &Value, needed: &mut BTreeSet<String>) {
        match value {
            Value::Array(items) => items.iter().for_each(|it| self.scan(resource, it, needed)),
            Value::Object(map) => map.values().for_each(|it| self.scan(resource, it, needed)),
            Value::String(text) => match parse_text(text) {
                Ok(parts) => self.check_references(resource, &parts, needed),
                Err(why) => self.messages.push(Message::on_resource(resource, why)),
            },
            _ => {}
        }
    }

    fn check_references(&mut self, resource: &str, parts: &[Part], needed: &mut BTreeSet<String>) {
        for reference in parts.iter().flat_map(Part::references) {
            match reference {
                ("resource", Some(name)) => drop(needed.insert(name.to_owned())),
                ("input", Some(name)) if !self.inputs.contains_key(name) => {
                    let text = format!("Input '{name}' not found");
                    self.messages.push(Message::on_resource(resource, text));
                }
                (root, _) if !ROOTS.contains(&root) => {
                    let message = Message::on_resource(resource, format!("'{root}' has no value"));
                    self.messages.push(Message { is_error: false, ..message });
                }
                _ => {}
            }
        }
    }

    fn order(&mut self, mut waiting: Vec<Declaration>) {
        let mut placed = BTreeSet::new();
        while let Some(first) = waiting.first().map(|first| first.name.clone()) {
            let (ready, rest): (Vec<_>, _) =
                waiting.into_iter().partition(|it| it.depends_on.is_subset(&placed));
            if ready.is_empty() {
                return self.messages.push(Message::on_resource(&first, "Cyclic dependency"));
            }
            placed.extend(ready.iter().map(|declaration| declaration.name.clone()));
            self.resources.extend(ready);
            waiting = rest;
        }
    }
}
