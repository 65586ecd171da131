//! The forms that errors, parameters, pages and times take on the wire.

pub mod error;
pub mod filter;
pub mod paging;
pub mod query;
pub mod redact;
pub mod stamp;

use serde_json::Value;

pub type Object = serde_json::Map<String, Value>;

/// Leaves out an object's null members, as the server does with unset fields.
pub fn compact(mut value: Value) -> Value {
    if let Some(members) = value.as_object_mut() {
        members.retain(|_, member| !member.is_null());
    }
    value
}

/// A string as it is, null as nothing, and anything else as JSON.
pub fn plain_text(value: &Value) -> String {
    match value {
        Value::Null => String::new(),
        Value::String(text) => text.clone(),
        other => other.to_string(),
    }
}

/// Adds members to an object.
pub fn extend(object: &mut Value, more: Value) {
    if let (Some(object), Value::Object(more)) = (object.as_object_mut(), compact(more)) {
        object.extend(more);
    }
}

pub fn new_id() -> String {
    uuid::Uuid::new_v4().to_string()
}

pub fn is_uuid(text: &str) -> bool {
    text.len() == 36 && uuid::Uuid::try_parse(text).is_ok()
}
