//! Names that Ansible reads as one name.

use std::net::IpAddr;

use serde_json::Value as Json;

pub(crate) const ALL: &str = "all";

/// `name` for a host or a declared group, without what Ansible takes for a range, a port, a
/// pattern, a template or an option of `ssh`.
pub(crate) fn host(name: &str) -> String {
    if name.parse::<IpAddr>().is_ok() {
        return name.to_owned();
    }
    let plain = keeping(name, "-.");
    match plain.as_str() {
        "" | "_meta" => format!("{plain}_"),
        _ if plain.starts_with('-') => format!("_{plain}"),
        _ => plain,
    }
}

/// A group that is made from `text`, such as `tag_web_1`. Ansible warns of anything but a word.
pub(super) fn group(prefix: &str, text: &str) -> String {
    format!("{prefix}_{}", keeping(text, ""))
}

fn keeping(text: &str, allowed: &str) -> String {
    text.chars().map(|c| if c.is_alphanumeric() || allowed.contains(c) { c } else { '_' }).collect()
}

/// A key anywhere in `value` that makes Ansible decode the map around it as something else.
pub(crate) fn reserved_key(value: &Json) -> Option<&str> {
    match value {
        Json::Array(items) => items.iter().find_map(reserved_key),
        Json::Object(entries) => entries.iter().find_map(|(key, inner)| {
            if key.starts_with("__ansible_") { Some(key.as_str()) } else { reserved_key(inner) }
        }),
        _ => None,
    }
}
