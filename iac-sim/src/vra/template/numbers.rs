//! Numbers as expressions see them: of one kind, whole or not.

use serde_json::Value;

/// Equality in which `30` and `30.0` are the same.
pub fn same(left: &Value, right: &Value) -> bool {
    left == right || (left.is_number() && left.as_f64() == right.as_f64())
}

/// A whole number as an integer, so that it can be a count or an index.
pub fn number(value: f64) -> Value {
    if value.fract() == 0.0 && value.abs() < 1e15 { (value as i64).into() } else { value.into() }
}
