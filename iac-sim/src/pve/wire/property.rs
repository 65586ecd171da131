//! Property strings (`value,key=value,...`) and the sizes in them.

use std::collections::BTreeMap;

use super::schema::{Fields, Kind, each, find};

const UNITS: [(char, u64); 4] = [('T', 1 << 40), ('G', 1 << 30), ('M', 1 << 20), ('K', 1 << 10)];

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Properties(pub BTreeMap<String, String>);

impl Properties {
    /// Resolves aliases and boolean words, but does not check the values.
    pub fn parse(fields: Fields, text: &str) -> Result<Self, String> {
        let mut parsed = Self::default();
        for part in text.split(',').filter(|part| !part.trim().is_empty()) {
            match part.split_once('=') {
                None => {
                    let field = each(fields)
                        .find(|field| field.is_default_key)
                        .ok_or("value without key, but schema does not define a default key")?;
                    parsed.add(fields, field.name, part)?;
                }
                Some(("", _) | (_, "")) => {
                    return Err("missing key in comma-separated list property".into());
                }
                Some((model, mac)) if is_nic_model(fields, model) => {
                    parsed.add(fields, "model", model)?;
                    parsed.add(fields, "macaddr", mac)?;
                }
                Some((key, value)) => {
                    let aliased = each(fields).find(|field| field.alias == Some(key));
                    parsed.add(fields, aliased.map_or(key, |field| field.name), value)?;
                }
            }
        }
        Ok(parsed)
    }

    fn add(&mut self, fields: Fields, key: &str, value: &str) -> Result<(), String> {
        let is_bool = find(fields, key).is_some_and(|field| matches!(field.kind, Kind::Bool));
        let value = match value.to_ascii_lowercase().as_str() {
            "on" | "yes" | "true" if is_bool => "1",
            "off" | "no" | "false" if is_bool => "0",
            _ => value,
        };
        match self.0.insert(key.to_owned(), value.to_owned()) {
            Some(_) => Err(format!("duplicate key in comma-separated list property: {key}")),
            None => Ok(()),
        }
    }

    pub fn get(&self, key: &str) -> Option<&str> {
        self.0.get(key).map(String::as_str)
    }

    pub fn set(&mut self, key: &str, value: impl Into<String>) {
        self.0.insert(key.to_owned(), value.into());
    }

    pub fn remove(&mut self, key: &str) -> Option<String> {
        self.0.remove(key)
    }

    pub fn differs_in(&self, other: &Self, keys: &[&str]) -> bool {
        keys.iter().any(|key| self.get(key) != other.get(key))
    }

    /// `head`, and then in order the keys that it does not stand for.
    pub fn print(&self, head: &str, in_head: &[&str]) -> String {
        let rest = self.0.iter().filter(|(key, _)| !in_head.contains(&key.as_str()));
        let head = (!head.is_empty()).then(|| head.to_owned());
        let parts = head.into_iter().chain(rest.map(|(key, value)| format!("{key}={value}")));
        parts.collect::<Vec<_>>().join(",")
    }
}

/// On a NIC, `virtio=MAC` is short for `model=virtio,macaddr=MAC`.
fn is_nic_model(fields: Fields, key: &str) -> bool {
    let is_model =
        |kind| matches!(kind, Kind::OneOf(models) if models.split(' ').any(|it| it == key));
    find(fields, "model").is_some_and(|model| is_model(model.kind))
        && find(fields, "macaddr").is_some()
}

/// Bytes, from a number with an optional unit.
pub fn parse_size(text: &str) -> Option<u64> {
    let text = text.strip_suffix("iB").unwrap_or(text);
    let with_unit = UNITS.iter().find_map(|&(unit, bytes)| Some((text.strip_suffix(unit)?, bytes)));
    let (number, bytes) = with_unit.unwrap_or((text, 1));
    Some((number.parse::<f64>().ok()? * bytes as f64) as u64)
}

/// In the largest unit that divides it exactly.
pub fn print_size(size: u64) -> String {
    match UNITS.iter().find(|(_, bytes)| size > 0 && size.is_multiple_of(*bytes)) {
        Some((unit, bytes)) => format!("{}{unit}", size / bytes),
        None => size.to_string(),
    }
}
