//! Keeps credentials out of the record of requests.

use serde_json::Value;

const MASK: &str = "REDACTED";
const SECRET_WORDS: [&str; 3] = ["password", "token", "secret"];

fn names_secret(name: &str) -> bool {
    let name = name.to_lowercase();
    SECRET_WORDS.iter().any(|word| name.contains(word)) && !name.ends_with("type")
}

/// Masks the values in JSON or a form whose names speak of passwords, tokens or secrets.
pub fn redact(text: &str) -> String {
    let lower = text.to_lowercase();
    if !SECRET_WORDS.iter().any(|word| lower.contains(word)) {
        return text.to_owned();
    }
    if !text.trim_start().starts_with(['{', '[']) {
        let pairs = text.split('&').map(|pair| match pair.split_once('=') {
            Some((name, value)) if names_secret(name) && !value.is_empty() => {
                format!("{name}={MASK}")
            }
            _ => pair.to_owned(),
        });
        return pairs.collect::<Vec<_>>().join("&");
    }
    match serde_json::from_str(text) {
        Ok(mut json) => {
            mask(&mut json);
            json.to_string()
        }
        // There is no telling where the secret is.
        Err(_) => MASK.to_owned(),
    }
}

fn mask(json: &mut Value) {
    match json {
        Value::Array(items) => items.iter_mut().for_each(mask),
        Value::Object(members) => {
            for (name, member) in members {
                if member.is_string() && names_secret(name) {
                    *member = MASK.into();
                }
                mask(member);
            }
        }
        _ => {}
    }
}
