//! Reads an option's text, taking what makes no sense for unset.

use std::str::FromStr;

use crate::api::{Params, PropertyString};

pub(crate) fn properties(options: &Params, key: &str, default_key: Option<&str>) -> PropertyString {
    PropertyString::parse(options.get(key).unwrap_or_default(), default_key).unwrap_or_default()
}

pub(crate) fn number<T: FromStr>(text: Option<&str>) -> Option<T> {
    text?.parse().ok()
}
