//! YAML 1.1, as Ansible reads it. No crate writes its `!unsafe` tag from plain JSON.

use std::fmt::Write;

use serde_json::{Map, Value as Json};

use super::is_template;
use crate::text::is_hidden;

/// A longer key has to be announced with `?`.
const LONGEST_SIMPLE_KEY: usize = 1000;
const KEYWORDS: [&str; 9] = ["y", "n", "yes", "no", "on", "off", "true", "false", "null"];

pub(super) fn write(document: &Json) -> String {
    let mut text = String::from("---");
    write_value(&mut text, document, 0);
    text
}

/// Goes on after `key:` or `-`, and ends the line.
fn write_value(out: &mut String, value: &Json, indent: usize) {
    let scalar = match value {
        Json::Object(entries) if !entries.is_empty() => return write_map(out, entries, indent),
        Json::Array(items) if !items.is_empty() => {
            out.push('\n');
            for item in items {
                let _ = write!(out, "{:indent$}-", "");
                write_value(out, item, indent + 2);
            }
            return;
        }
        Json::String(text) if is_template(text) => format!("!unsafe {}", string(text)),
        Json::String(text) => string(text),
        Json::Number(number) => self::number(&number.to_string()),
        other => other.to_string(),
    };
    let _ = writeln!(out, " {scalar}");
}

fn write_map(out: &mut String, entries: &Map<String, Json>, indent: usize) {
    out.push('\n');
    for (key, value) in entries {
        let key = string(key);
        let _ = if key.len() > LONGEST_SIMPLE_KEY {
            write!(out, "{0:indent$}? {key}\n{0:indent$}:", "")
        } else {
            write!(out, "{:indent$}{key}:", "")
        };
        write_value(out, value, indent + 2);
    }
}

/// An exponent needs a point before it and a sign, or the number reads as text.
fn number(json: &str) -> String {
    let Some((digits, exponent)) = json.split_once(['e', 'E']) else { return json.to_owned() };
    let point = if digits.contains('.') { "" } else { ".0" };
    let sign = if exponent.starts_with(['+', '-']) { "" } else { "+" };
    format!("{digits}{point}e{sign}{exponent}")
}

fn string(text: &str) -> String {
    let is_word = text.starts_with(|c: char| c.is_ascii_alphabetic())
        && text.chars().all(|c| c.is_ascii_alphanumeric() || "_-.".contains(c))
        && !KEYWORDS.iter().any(|word| word.eq_ignore_ascii_case(text));
    if is_word {
        return text.to_owned();
    }
    let mut quoted = String::new();
    for c in Json::from(text).to_string().chars() {
        if is_hidden(c) || matches!(c, '\u{feff}' | '\u{fffe}' | '\u{ffff}') {
            let _ = write!(quoted, "\\u{:04x}", u32::from(c));
        } else {
            quoted.push(c);
        }
    }
    quoted
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    #[test]
    fn nothing_changes_its_type_or_becomes_a_template() {
        let value =
            json!({ "a": ["No", "1:30", 1e21, [], { "b": "{{ x }}\u{85}\n" }], "on": null });
        let expected = "---\na:\n  - \"No\"\n  - \"1:30\"\n  - 1.0e+21\n  - []\n  -\n    \
                        b: !unsafe \"{{ x }}\\u0085\\n\"\n\"on\": null\n";
        assert_eq!(super::write(&value), expected);
    }
}
