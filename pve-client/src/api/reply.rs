//! Reading replies. The server does not validate its results, so any scalar may be a string.

use serde_json::Value;

use super::{Error, Result, Upid};

/// The body of a successful reply.
pub(super) struct Reply {
    subject: String,
    wrote: bool,
    body: Value,
}

impl Reply {
    pub(super) fn new(subject: String, wrote: bool, body: &[u8]) -> Result<Self> {
        let reply = Self { subject, wrote, body: serde_json::from_slice(body).unwrap_or_default() };
        if reply.body.get("data").is_some() { Ok(reply) } else { Err(reply.unexpected()) }
    }

    pub(super) fn into_data(mut self) -> Value {
        self.body["data"].take()
    }

    /// The whole body, for what stands beside `data`.
    pub(super) fn envelope(&self) -> &Value {
        &self.body
    }

    /// The length of the whole list, of which this reply is a page.
    pub(super) fn total(&self) -> Option<u64> {
        self.body.number("total")
    }

    pub(super) fn parse<T>(&self, parse: impl FnOnce(&Value) -> Option<T>) -> Result<T> {
        parse(&self.body["data"]).ok_or_else(|| self.unexpected())
    }

    /// An entry that cannot be read fails the list: leaving it out would say that it is gone.
    pub(super) fn list<T>(&self, parse: fn(&Value) -> Option<T>) -> Result<Vec<T>> {
        self.parse(|data| data.as_array()?.iter().map(parse).collect())
    }

    pub(super) fn upid(&self) -> Result<Upid> {
        self.parse(|data| data.as_str()?.parse().ok())
    }

    pub(super) fn optional_upid(&self) -> Result<Option<Upid>> {
        if self.body["data"].is_null() { Ok(None) } else { self.upid().map(Some) }
    }

    /// Quotes nothing, since the body may hold a ticket.
    fn unexpected(&self) -> Error {
        Error::unexpected_reply(self.subject.clone()).uncertain_if(self.wrote)
    }
}

/// The fields of an object. One that is missing, null or of a useless type reads as absent.
pub(super) trait Fields {
    fn text(&self, name: &str) -> Option<String>;
    fn number(&self, name: &str) -> Option<u64>;

    fn small_number(&self, name: &str) -> Option<u32> {
        self.number(name)?.try_into().ok()
    }

    fn optional_flag(&self, name: &str) -> Option<bool> {
        parse_flag(&self.text(name)?)
    }

    fn flag(&self, name: &str) -> bool {
        self.optional_flag(name).unwrap_or(false)
    }

    fn words(&self, name: &str) -> Vec<String> {
        let text = self.text(name).unwrap_or_default();
        text.split([',', ';', ' ']).filter(|word| !word.is_empty()).map(str::to_owned).collect()
    }
}

impl Fields for Value {
    fn text(&self, name: &str) -> Option<String> {
        text(self.get(name)?)
    }

    fn number(&self, name: &str) -> Option<u64> {
        number(self.get(name)?)
    }
}

pub(super) fn text(value: &Value) -> Option<String> {
    match value {
        Value::String(text) => Some(text.clone()),
        Value::Number(number) => Some(number.to_string()),
        Value::Bool(flag) => Some(u8::from(*flag).to_string()),
        _ => None,
    }
}

/// The fields of an object that are text, numbers or booleans.
pub(super) fn scalars(object: &Value) -> Option<super::Params> {
    Some(object.as_object()?.iter().filter_map(|(key, value)| Some((key, text(value)?))).collect())
}

pub(super) fn number(value: &Value) -> Option<u64> {
    value.as_u64().or_else(|| {
        let text = text(value)?;
        // Perl prints large numbers with an exponent.
        let float = || text.parse::<f64>().ok().filter(|float| float.is_finite() && *float >= 0.0);
        text.parse().ok().or_else(|| float().map(|float| float as u64))
    })
}

pub(super) fn parse_flag(text: &str) -> Option<bool> {
    match text.to_ascii_lowercase().as_str() {
        "1" | "on" | "yes" | "true" => Some(true),
        "0" | "off" | "no" | "false" => Some(false),
        _ => None,
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn numbers_come_in_many_forms() {
        for given in [json!(2000), json!("2000"), json!(2000.0), json!("2e+03")] {
            assert_eq!(number(&given), Some(2000), "{given}");
        }
        for given in [json!(-1), json!("NaN"), json!("inf"), json!(""), json!(null), json!([1])] {
            assert_eq!(number(&given), None, "{given}");
        }
    }
}
