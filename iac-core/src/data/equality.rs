//! When two values count as the same.

use serde_json::Value as Json;

use super::{Data, FieldSpec, flags};

impl Data {
    /// Whether there is no value, or an empty text, list or map, which platforms rarely tell apart.
    pub(crate) fn is_blank(&self) -> bool {
        match self.json() {
            Some(Json::String(text)) => text.is_empty(),
            Some(Json::Array(items)) => items.is_empty(),
            Some(Json::Object(entries)) => entries.is_empty(),
            Some(_) => false,
            None => self.is_absent(),
        }
    }

    /// Whether two leaves of `field` mean the same. An unknown value equals nothing.
    pub(crate) fn same(&self, other: &Self, field: &FieldSpec) -> bool {
        match (self.json(), other.json()) {
            (Some(Json::Array(a)), Some(Json::Array(b))) if field.has(flags::UNORDERED) => {
                let covers = |a: &[Json], b: &[Json]| {
                    a.iter().all(|item| b.iter().any(|twin| same_json(item, twin)))
                };
                covers(a, b) && covers(b, a)
            }
            (Some(a), Some(b)) => same_json(a, b),
            _ => match (self, other) {
                (Self::Digest(a), Self::Digest(b)) => a == b,
                // Plain text that only looks like a digest is read back from state as one.
                (Self::Known(text), Self::Digest(digest)) => **text == *digest,
                _ => self.is_blank() && other.is_blank(),
            },
        }
    }

    /// Whether `later` holds every value that was known here.
    pub(crate) fn is_kept_by(&self, later: &Self) -> bool {
        match (self, later) {
            (Self::Unknown { .. }, _) => true,
            (Self::Block(a), Self::Block(b)) | (Self::Members(a), Self::Members(b)) => {
                a.len() == b.len() && a.iter().zip(b).all(|(a, b)| a.is_kept_by(b))
            }
            _ => match (self.json(), later.json()) {
                (Some(a), Some(b)) => same_json(a, b),
                _ => self == later,
            },
        }
    }
}

/// Equality in which `30` and `30.0` are one number.
pub(crate) fn same_json(a: &Json, b: &Json) -> bool {
    match (a, b) {
        _ if std::ptr::eq(a, b) => true,
        (Json::Number(a), Json::Number(b)) if a.is_f64() || b.is_f64() => a.as_f64() == b.as_f64(),
        (Json::Array(a), Json::Array(b)) => {
            a.len() == b.len() && a.iter().zip(b).all(|(a, b)| same_json(a, b))
        }
        (Json::Object(a), Json::Object(b)) => {
            a.len() == b.len()
                && a.iter().all(|(key, a)| b.get(key).is_some_and(|b| same_json(a, b)))
        }
        _ => a == b,
    }
}

/// Text that is the same for equal values, whichever way serde_json orders its maps.
pub(crate) fn canonical(json: &Json) -> String {
    let mut sorted = json.clone();
    sorted.sort_all_objects();
    sorted.to_string()
}
