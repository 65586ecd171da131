//! Checks parameters, with the server's own messages.

use std::collections::BTreeMap;

use serde_json::Value;

use super::error::{ApiError, Result};
use super::form::RawParams;
use super::property::Properties;
use super::schema::{Field, Fields, Kind, each, find, split_list};

impl Kind {
    fn type_name(self) -> &'static str {
        match self {
            Self::Bool => "boolean",
            Self::Int(..) => "integer",
            Self::Number(..) => "number",
            _ => "string",
        }
    }

    fn wrong_type(self, got: &str) -> String {
        format!("type check ('{}') failed - got '{got}'", self.type_name())
    }

    pub fn check(self, name: &str, text: &str) -> Result<(), String> {
        match self {
            Self::Text => Ok(()),
            Self::Bool if text == "0" || text == "1" => Ok(()),
            Self::Bool => Err(self.wrong_type(text)),
            Self::Int(low, high) => {
                within(text.parse().map_err(|_| self.wrong_type(text))?, low, high)
            }
            Self::Number(low, high) => {
                let number = text.parse().ok().filter(|number: &f64| number.is_finite());
                within(number.ok_or_else(|| self.wrong_type(text))?, low, high)
            }
            Self::OneOf(choices) if choices.split(' ').any(|choice| choice == text) => Ok(()),
            Self::OneOf(choices) => Err(format!(
                "value '{text}' does not have a value in the enumeration '{}'",
                choices.replace(' ', ", ")
            )),
            Self::Pattern(matches) | Self::Format(matches, _) if matches(text) => Ok(()),
            Self::Pattern(_) => Err("value does not match the regex pattern".into()),
            Self::Format(_, complaint) => {
                Err(format!("invalid format - {}\n", complaint.replace("{}", text)))
            }
            Self::List(item) => split_list(text).try_for_each(|text| item.check(name, text)),
            Self::Array(item) => text.split('\0').try_for_each(|text| item.check(name, text)),
            Self::Properties(fields) => {
                let parsed = Properties::parse(fields, text)
                    .map_err(|why| format!("invalid format - {why}\n"))?;
                let errors = check_all(fields, &parsed.0);
                let lines: String = errors
                    .iter()
                    .map(|(key, why)| format!("{name}.{key}: {}\n", why.trim_end()))
                    .collect();
                if lines.is_empty() {
                    Ok(())
                } else {
                    Err(format!("invalid format - format error\n{lines}"))
                }
            }
        }
    }
}

fn within<T: PartialOrd + std::fmt::Display>(value: T, low: T, high: T) -> Result<(), String> {
    if value < low {
        Err(format!("value must have a minimum value of {low}"))
    } else if value > high {
        Err(format!("value must have a maximum value of {high}"))
    } else {
        Ok(())
    }
}

impl Field {
    fn check(&self, name: &str, text: &str) -> Result<(), String> {
        self.kind.check(name, text)?;
        if text.chars().count() > self.longest {
            return Err(format!("value may only be {} characters long", self.longest));
        }
        Ok(())
    }
}

fn check_all(fields: Fields, values: &BTreeMap<String, String>) -> BTreeMap<String, String> {
    const UNKNOWN: &str =
        "property is not defined in schema and the schema does not allow additional properties";
    let mut errors = BTreeMap::new();
    for (name, text) in values {
        let Some(field) = find(fields, name) else {
            errors.insert(name.clone(), UNKNOWN.to_owned());
            continue;
        };
        if let Err(why) = field.check(name, text) {
            errors.insert(name.clone(), why);
        }
        if let Some(other) = field.needs.filter(|other| !values.contains_key(*other)) {
            errors.insert(
                other.into(),
                format!("missing property - '{name}' requires this property"),
            );
        }
    }
    for field in each(fields).filter(|field| field.required && !values.contains_key(field.name)) {
        errors.insert(field.name.into(), "property is missing and it is not optional".into());
    }
    errors
}

/// Checks every parameter, and reports all that are wrong at once.
pub fn validate(fields: Fields, raw: RawParams) -> Result<Params> {
    let mut values = BTreeMap::new();
    let mut wrong_types = BTreeMap::new();
    for (name, value) in raw {
        let kind = find(fields, &name).map(|field| field.kind);
        let text = match (value, kind) {
            (Value::Null, Some(_)) => continue,
            (Value::Bool(on), Some(Kind::Bool)) => u8::from(on).to_string(),
            (Value::Array(items), Some(Kind::List(_))) => {
                items.iter().map(plain_text).collect::<Vec<_>>().join(",")
            }
            (Value::Array(items), Some(Kind::Array(_))) if items.is_empty() => continue,
            (Value::Array(items), Some(Kind::Array(_))) => {
                items.iter().map(plain_text).collect::<Vec<_>>().join("\0")
            }
            (value @ (Value::Bool(_) | Value::Array(_) | Value::Object(_)), Some(kind)) => {
                let got = match value {
                    Value::Array(_) => "ARRAY",
                    Value::Object(_) => "HASH",
                    _ => "JSON::PP::Boolean",
                };
                wrong_types.insert(
                    name,
                    format!("type check ('{}') failed - got {got}", kind.type_name()),
                );
                continue;
            }
            (value, _) => plain_text(&value),
        };
        values.insert(name, text);
    }
    let mut errors = check_all(fields, &values);
    errors.extend(wrong_types);
    if errors.is_empty() { Ok(Params(values)) } else { Err(ApiError::parameters(errors)) }
}

/// A scalar as Perl would print it, so `2.0` is `2`.
pub fn plain_text(value: &Value) -> String {
    match value {
        Value::String(text) => text.clone(),
        Value::Number(number) if number.is_f64() => number.as_f64().unwrap_or_default().to_string(),
        other => other.to_string(),
    }
}

/// Parameters that passed validation.
#[derive(Clone, Debug, Default)]
pub struct Params(pub BTreeMap<String, String>);

impl Params {
    pub fn get(&self, name: &str) -> Option<&str> {
        self.0.get(name).map(String::as_str)
    }

    /// Empty if absent, which a required parameter never is.
    pub fn text(&self, name: &str) -> &str {
        self.get(name).unwrap_or_default()
    }

    pub fn flag(&self, name: &str) -> bool {
        self.get(name) == Some("1")
    }

    pub fn number<T: std::str::FromStr>(&self, name: &str) -> Option<T> {
        self.get(name)?.parse().ok()
    }

    pub fn list(&self, name: &str) -> impl Iterator<Item = &str> {
        split_list(self.text(name))
    }
}
