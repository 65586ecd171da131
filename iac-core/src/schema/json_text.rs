//! A field's value, written as JSON.

use serde_json::Value as Json;

use super::Attribute;
use crate::{Context, IntoJson, IntoOptional, IntoValue, Result, Value};

/// Fills a field of any type from JSON. A mistake in it fails the plan.
///
/// `discover` writes this for a value that has no shorter form.
///
/// ```
/// use iac_core::{builtin::TerraformData, from_json};
///
/// let data = TerraformData::builder().input(from_json(r#"{"ports": [80, 443]}"#));
/// ```
pub fn from_json(text: &str) -> JsonText {
    JsonText(serde_json::from_str(text).context("the text is not JSON"))
}

/// What [`from_json`] gives. Every setter takes it.
#[derive(Clone, Debug)]
pub struct JsonText(Result<Json>);

impl<T: Attribute> IntoValue<T> for JsonText {
    fn into_value(self) -> Value<T> {
        self.0.and_then(|json| T::from_json(&json)).map_or_else(Value::error, Value::new)
    }
}

impl<T: Attribute> IntoOptional<T> for JsonText {
    fn into_optional(self) -> Value<Option<T>> {
        self.0.and_then(|json| T::from_json(&json).map(Some)).map_or_else(Value::error, Value::new)
    }
}

impl IntoJson for JsonText {
    fn into_json(self) -> Value<Json> {
        self.into_value()
    }
}
