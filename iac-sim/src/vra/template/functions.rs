//! The functions that expressions can call.

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use serde_json::Value::{Array, Null, Number, Object, String as Text};
use serde_json::{Value, json};

use super::numbers::{number, same};
use crate::vra::wire::plain_text;

const LONGEST_TEXT: usize = 1 << 20;

pub fn call(name: &str, arguments: &[Value]) -> Result<Value, String> {
    apply(name, arguments).ok_or_else(|| {
        format!("Function '{name}' is not simulated, or does not take {}", Value::from(arguments))
    })
}

fn apply(name: &str, arguments: &[Value]) -> Option<Value> {
    Some(match (name, arguments) {
        ("length", [Null]) => 0.into(),
        ("length", [Array(items)]) => items.len().into(),
        ("length", [Object(members)]) => members.len().into(),
        ("length", [Text(text)]) => text.chars().count().into(),
        ("contains", [Array(items), wanted]) => items.iter().any(|it| same(it, wanted)).into(),
        ("contains", [Text(text), Text(part)]) => text.contains(part).into(),
        ("starts_with", [Text(text), Text(part)]) => text.starts_with(part).into(),
        ("ends_with", [Text(text), Text(part)]) => text.ends_with(part).into(),
        ("to_upper", [text]) => plain_text(text).to_uppercase().into(),
        ("to_lower", [text]) => plain_text(text).to_lowercase().into(),
        ("trim", [text]) => plain_text(text).trim().into(),
        ("to_string", [value]) => plain_text(value).into(),
        ("to_number", [value]) => number(plain_text(value).trim().parse().ok()?),
        ("to_json", [value]) => value.to_string().into(),
        ("from_json", [Text(text)]) => serde_json::from_str(text).ok()?,
        ("base64_encode", [text]) => STANDARD.encode(plain_text(text)).into(),
        ("base64_decode", [Text(text)]) => {
            String::from_utf8(STANDARD.decode(text).ok()?).ok()?.into()
        }
        ("replace", [Text(text), Text(old), Text(new)]) => {
            let growth = text.matches(old).count().saturating_mul(new.len());
            (growth <= LONGEST_TEXT).then(|| text.replace(old, new))?.into()
        }
        ("split", [Text(text), Text(separator)]) => text.split(separator).collect(),
        ("join", [Array(items), Text(separator)]) => {
            let growth = items.len().saturating_mul(separator.len());
            let texts: Vec<_> = items.iter().map(plain_text).collect();
            (growth <= LONGEST_TEXT).then(|| texts.join(separator))?.into()
        }
        ("substring", [Text(text), from, to]) => {
            let chars: Vec<char> = text.chars().collect();
            slice(&chars, from, to)?.iter().collect::<String>().into()
        }
        ("slice", [Array(items), from, to]) => slice(items, from, to)?.into(),
        ("reverse", [Array(items)]) => items.iter().rev().cloned().collect(),
        ("keys", [Object(members)]) => members.keys().cloned().collect(),
        ("values", [Object(members)]) => members.values().cloned().collect(),
        ("merge", [Object(first), Object(second)]) => {
            first.clone().into_iter().chain(second.clone()).collect()
        }
        ("map_to_object", [Array(items), Text(key)]) => {
            items.iter().map(|item| json!({key: item})).collect()
        }
        ("not_null", [Array(items)]) => {
            items.iter().find(|item| !item.is_null()).cloned().unwrap_or_default()
        }
        ("abs", [Number(value)]) => number(value.as_f64()?.abs()),
        ("ceil", [Number(value)]) => number(value.as_f64()?.ceil()),
        ("floor", [Number(value)]) => number(value.as_f64()?.floor()),
        ("sum", [Array(items)]) => fold(items, |a, b| a + b)?,
        ("min", [Array(items)]) => fold(items, f64::min)?,
        ("max", [Array(items)]) => fold(items, f64::max)?,
        _ => return None,
    })
}

fn slice<'a, T>(items: &'a [T], from: &Value, to: &Value) -> Option<&'a [T]> {
    let bound = |bound: &Value| Some(usize::try_from(bound.as_u64()?).ok()?.min(items.len()));
    items.get(bound(from)?..bound(to)?)
}

fn fold(items: &[Value], combine: fn(f64, f64) -> f64) -> Option<Value> {
    let numbers: Option<Vec<f64>> = items.iter().map(Value::as_f64).collect();
    numbers?.into_iter().reduce(combine).map(number)
}
