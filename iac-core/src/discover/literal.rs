//! A field's value as a Rust expression that its setter takes.

use std::any::TypeId;

use serde_json::Value as Json;

use crate::data::Setter;
use crate::text::is_hidden;
use crate::{GiB, MiB};

macro_rules! is_one_of {
    ($setter:expr, $($type:ty),*) => {
        [$(TypeId::of::<$type>()),*].contains(&($setter.type_id)())
    };
}

/// The expression, and the item of `iac_core` that it needs.
pub(super) fn of(setter: &Setter, value: &Json) -> (String, Option<&'static str>) {
    let size = value.as_u64();
    if let Some(size) = size.filter(|_| is_one_of!(setter, MiB, GiB)) {
        return match is_one_of!(setter, GiB) {
            true => (format!("GiB({size})"), Some("GiB")),
            false if size > 0 && size % 1024 == 0 => (format!("GiB({})", size / 1024), Some("GiB")),
            false => (format!("MiB({size})"), Some("MiB")),
        };
    }
    let plain = match value {
        Json::String(text) if setter.takes_text || is_one_of!(setter, Json) => Some(quoted(text)),
        Json::Bool(_) if is_one_of!(setter, bool, Json) => Some(value.to_string()),
        Json::Number(_) if is_one_of!(setter, u8, u16, u32, u64, usize, i8, i16, i32, i64) => {
            Some(value.to_string())
        }
        Json::Number(number) if is_one_of!(setter, Json) => {
            number.as_i64().filter(|whole| i32::try_from(*whole).is_ok()).map(|it| it.to_string())
        }
        Json::Array(items) if !items.is_empty() => list(setter, items),
        _ => None,
    };
    plain.map_or_else(
        || (format!("from_json({})", raw(&value.to_string())), Some("from_json")),
        |plain| (plain, None),
    )
}

/// Whether values of the type say nothing about which object they come from.
pub(super) fn is_commonplace(setter: &Setter) -> bool {
    use std::net::{IpAddr, Ipv4Addr, Ipv6Addr};
    is_one_of!(setter, String, Json, bool, u8, u16, u32, u64, usize, i32, i64, MiB, GiB)
        || is_one_of!(setter, IpAddr, Ipv4Addr, Ipv6Addr, ipnet::IpNet, ipnet::Ipv4Net)
}

fn list(setter: &Setter, items: &[Json]) -> Option<String> {
    let are_numbers = is_one_of!(setter, Vec<u8>, Vec<u16>, Vec<u32>, Vec<u64>);
    let items = items.iter().map(|item| match item {
        Json::String(text) if setter.takes_texts => Some(quoted(text)),
        Json::Number(number) if are_numbers => Some(number.to_string()),
        _ => None,
    });
    Some(format!("[{}]", items.collect::<Option<Vec<_>>>()?.join(", ")))
}

/// A string literal on one line, in which no character is invisible.
pub(super) fn quoted(text: &str) -> String {
    format!("{text:?}")
}

/// As [`quoted`], but raw where that saves escapes.
fn raw(text: &str) -> String {
    if !text.contains('"') || text.contains("\"#") || text.contains(is_hidden) {
        return quoted(text);
    }
    format!("r#\"{text}\"#")
}
