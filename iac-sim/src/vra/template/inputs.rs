//! A blueprint's inputs: their published schema, and the checking of values against it.

use regex_lite::Regex;
use serde_json::{Value, json};

use super::Message;
use super::numbers::same;
use crate::vra::wire::{Object, extend, plain_text};

const TYPES: [&str; 6] = ["string", "integer", "number", "boolean", "array", "object"];
const TEXTS: [&str; 8] =
    ["type", "title", "description", "format", "pattern", "$ref", "$data", "$dynamicDefault"];
const FLAGS: [&str; 3] = ["encrypted", "readOnly", "uniqueItems"];
const SIZES: [&str; 4] = ["minLength", "maxLength", "minItems", "maxItems"];

pub fn check_definition(definition: &Value) -> Result<(), String> {
    let kind = plain_text(&definition["type"]);
    if !definition.is_object() {
        Err("An input must be a mapping".into())
    } else if !kind.is_empty() && !TYPES.contains(&kind.as_str()) {
        Err(format!("Type '{kind}' is not one of {}", TYPES.join(", ")))
    } else {
        Ok(())
    }
}

pub fn schema(inputs: &Object, float_bounds: bool, all_optional: bool) -> Value {
    let needed = inputs.iter().filter(|(_, input)| !all_optional && is_required(input));
    let properties = inputs.iter().map(|(name, input)| {
        let mut shown = json!({"type": "string", "encrypted": false});
        extend(&mut shown, published(input, float_bounds));
        (name.clone(), shown)
    });
    json!({
        "type": "object",
        "encrypted": false,
        "required": needed.map(|(name, _)| name).collect::<Vec<_>>(),
        "properties": properties.collect::<Object>(),
    })
}

/// A property group's members have defaults of their own, which the blueprint does not show.
fn is_required(input: &Value) -> bool {
    ["default", "$dynamicDefault", "$ref"].iter().all(|key| input.get(key).is_none())
}

/// The server reads a definition into a fixed set of fields, and so drops any others.
fn published(definition: &Value, float_bounds: bool) -> Value {
    let nested = |inner| published(inner, float_bounds);
    let members = definition.as_object().into_iter().flatten().filter_map(|(key, value)| {
        let shown = match (key.as_str(), value) {
            ("minimum" | "maximum", Value::Number(bound)) if float_bounds => bound.as_f64().into(),
            ("minimum" | "maximum", Value::Number(_))
            | ("default" | "const", _)
            | ("enum", Value::Array(_)) => value.clone(),
            ("required", Value::Array(names)) => names.iter().map(plain_text).collect(),
            ("items", Value::Object(_)) => nested(value),
            ("oneOf", Value::Array(choices)) => choices.iter().map(nested).collect(),
            ("properties", Value::Object(members)) => {
                members.iter().map(|(name, member)| (name.clone(), nested(member))).collect()
            }
            (key, _) if TEXTS.contains(&key) => plain_text(value).into(),
            (key, Value::Bool(_)) if FLAGS.contains(&key) => value.clone(),
            (key, _) if SIZES.contains(&key) && value.is_u64() => value.clone(),
            _ => return None,
        };
        Some((key.clone(), shown))
    });
    members.collect()
}

/// The values that a deployment gets: converted, with defaults, and without undeclared ones.
pub fn accept(inputs: &Object, given: &Object, all_optional: bool) -> Result<Object, Vec<Message>> {
    let (mut accepted, mut errors) = (Object::new(), Vec::new());
    for (name, input) in inputs {
        let path = format!("$.inputs.{name}");
        match given.get(name).filter(|value| !value.is_null()) {
            Some(value) => match conform(input, value, &path) {
                Ok(value) => drop(accepted.insert(name.clone(), value)),
                Err(error) => errors.push(error),
            },
            None if is_required(input) && !all_optional => {
                errors.push(Message::error(path, "A value is required"));
            }
            None => accepted.extend(default_of(name, input)),
        }
    }
    if errors.is_empty() { Ok(accepted) } else { Err(errors) }
}

fn default_of(name: &str, definition: &Value) -> Option<(String, Value)> {
    let default = definition.get("default").filter(|default| !default.is_null())?;
    Some((name.to_owned(), convert(definition, default).unwrap_or_else(|| default.clone())))
}

fn conform(definition: &Value, value: &Value, path: &str) -> Result<Value, Message> {
    let mut value = convert(definition, value).ok_or_else(|| {
        Message::error(path, format!("Must be of type {}", plain_text(&definition["type"])))
    })?;
    if let Some(why) = violation(definition, &value) {
        return Err(Message::error(path, why));
    }
    match &mut value {
        Value::Array(items) => {
            for (index, item) in items.iter_mut().enumerate() {
                *item = conform(&definition["items"], item, &format!("{path}[{index}]"))?;
            }
        }
        Value::Object(members) => {
            for (name, inner) in definition["properties"].as_object().into_iter().flatten() {
                match members.get_mut(name).filter(|member| !member.is_null()) {
                    Some(member) => *member = conform(inner, member, &format!("{path}.{name}"))?,
                    None => members.extend(default_of(name, inner)),
                }
            }
        }
        _ => {}
    }
    Ok(value)
}

/// Numbers and booleans may come as strings, which is how the Terraform provider sends them with
/// inline content.
fn convert(definition: &Value, value: &Value) -> Option<Value> {
    let kind = definition["type"].as_str().unwrap_or_default();
    let value = match (kind, value) {
        ("integer" | "number" | "boolean", Value::String(text)) => text.parse().ok()?,
        ("string", Value::Number(_) | Value::Bool(_)) => value.to_string().into(),
        _ => value.clone(),
    };
    let fits = match kind {
        "string" => value.is_string(),
        "integer" => value.as_f64().is_some_and(|number| number.fract() == 0.0),
        "number" => value.is_number(),
        "boolean" => value.is_boolean(),
        "array" => value.is_array(),
        "object" => value.is_object(),
        _ => true,
    };
    fits.then_some(value)
}

fn violation(definition: &Value, value: &Value) -> Option<String> {
    let listed = |key: &str| definition[key].as_array().into_iter().flatten();
    let constants = listed("oneOf").filter_map(|choice| choice.get("const"));
    let choices: Vec<&Value> = listed("enum").chain(constants).collect();
    if !choices.is_empty() && !choices.iter().any(|it| is_choice(definition, it, value)) {
        let choices: Vec<_> = choices.into_iter().map(plain_text).collect();
        return Some(format!("Must be one of [{}]", choices.join(", ")));
    }
    // A Java pattern that this engine cannot read is not held against the value.
    if let (Some(pattern), Some(text)) = (definition["pattern"].as_str(), value.as_str())
        && Regex::new(pattern).is_ok_and(|pattern| !pattern.is_match(text))
    {
        return Some(format!("Must match the pattern {pattern}"));
    }
    let (size, [least, most], unit) = match value {
        Value::Number(number) => (number.as_f64()?, ["minimum", "maximum"], ""),
        Value::String(it) => (it.chars().count() as f64, ["minLength", "maxLength"], " characters"),
        Value::Array(items) => (items.len() as f64, ["minItems", "maxItems"], " items"),
        _ => return None,
    };
    if let Some(least) = definition[least].as_f64().filter(|&least| size < least) {
        return Some(format!("Must not be less than {least}{unit}"));
    }
    let most = definition[most].as_f64().filter(|&most| size > most)?;
    Some(format!("Must not be more than {most}{unit}"))
}

fn is_choice(definition: &Value, choice: &Value, value: &Value) -> bool {
    convert(definition, choice).is_some_and(|choice| same(&choice, value))
}
