//! Writing YAML that parsers of version 1.1 and 1.2 read alike.

use std::fmt::Write;

use indexmap::IndexMap;
use serde_json::Value as Json;

/// Plain, these are booleans or null in YAML 1.1, which vRA reads.
const KEYWORDS: [&str; 9] = ["y", "n", "yes", "no", "on", "off", "true", "false", "null"];

/// A value whose maps keep their order: a request form lists inputs as they are written.
#[derive(Clone, Debug)]
pub(super) enum Node {
    Scalar(Json),
    List(Vec<Node>),
    Map(Fields),
}

pub(super) type Fields = IndexMap<String, Node>;

impl<T: Into<Json>> From<T> for Node {
    fn from(value: T) -> Self {
        match value.into() {
            Json::Array(items) => Self::List(items.into_iter().map(Self::from).collect()),
            Json::Object(fields) => {
                Self::Map(fields.into_iter().map(|(key, value)| (key, value.into())).collect())
            }
            scalar => Self::Scalar(scalar),
        }
    }
}

pub(super) fn document(fields: &Fields) -> String {
    let mut text = String::new();
    write_map(&mut text, fields, "", "");
    text
}

/// `first` leads the first line, and `indent` the others.
fn write_map(text: &mut String, fields: &Fields, first: &str, indent: &str) {
    for (index, (key, value)) in fields.iter().enumerate() {
        let lead = if index == 0 { first } else { indent };
        text.push_str(&format!("{lead}{}:", quoted(key)));
        write_value(text, value, &format!("{indent}  "));
    }
}

fn write_value(text: &mut String, node: &Node, indent: &str) {
    match node {
        Node::Map(fields) if fields.is_empty() => text.push_str(" {}\n"),
        Node::List(items) if items.is_empty() => text.push_str(" []\n"),
        Node::Map(fields) => {
            text.push('\n');
            write_map(text, fields, indent, indent);
        }
        Node::List(items) => {
            text.push('\n');
            let inner = format!("{indent}  ");
            for item in items {
                match item {
                    Node::Map(fields) if !fields.is_empty() => {
                        write_map(text, fields, &format!("{indent}- "), &inner);
                    }
                    item => {
                        text.push_str(&format!("{indent}-"));
                        write_value(text, item, &inner);
                    }
                }
            }
        }
        Node::Scalar(Json::String(lines)) if fits_a_block(lines) => {
            text.push_str(if lines.ends_with('\n') { " |\n" } else { " |-\n" });
            for line in lines.lines() {
                text.push_str(&format!("{}{line}\n", if line.is_empty() { "" } else { indent }));
            }
        }
        Node::Scalar(Json::String(line)) => text.push_str(&format!(" {}\n", quoted(line))),
        Node::Scalar(other) => text.push_str(&format!(" {other}\n")),
    }
}

fn fits_a_block(text: &str) -> bool {
    let body = text.strip_suffix('\n').unwrap_or(text);
    body.contains('\n') && body.trim() == body && body.chars().all(|c| c == '\n' || is_printable(c))
}

fn is_printable(c: char) -> bool {
    !c.is_control() && !matches!(c, '\u{2028}' | '\u{2029}' | '\u{feff}' | '\u{fffe}' | '\u{ffff}')
}

fn quoted(text: &str) -> String {
    let is_word = text.starts_with(|c: char| c.is_ascii_alphabetic())
        && text.chars().all(|c| c.is_ascii_alphanumeric() || matches!(c, '_' | '-' | '.'));
    if is_word && !KEYWORDS.contains(&text.to_ascii_lowercase().as_str()) {
        return text.to_owned();
    }
    if text.chars().all(is_printable) {
        return format!("'{}'", text.replace('\'', "''"));
    }
    let mut escaped = String::from('"');
    for c in text.chars() {
        let _ = match c {
            '"' | '\\' => write!(escaped, "\\{c}"),
            '\n' => escaped.write_str("\\n"),
            c if is_printable(c) => escaped.write_char(c),
            c => write!(escaped, "\\u{:04x}", u32::from(c)),
        };
    }
    escaped + "\""
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    proptest::proptest! {
        #[test]
        fn any_text_stays_text(text in "([ \n\t\r:#'\"\\\\|>&*!%@`{\\[,?<=~.\\-0aN]|\\PC|\u{85}|\u{2028}){0,12}") {
            let value = json!({"a": text, &text: [text, [text], {"b": text, "c": []}]});
            let Node::Map(fields) = value.clone().into() else { unreachable!() };
            let read: Json = serde_saphyr::from_str(&document(&fields)).unwrap();
            proptest::prop_assert_eq!(read, value);
        }
    }

    #[test]
    fn what_an_older_parser_would_convert_is_quoted() {
        for text in ["no", "On", "NULL", "1.10", "0755", "1:20", "2030-01-31", "~", "<<", ".inf"] {
            assert_eq!(quoted(text), format!("'{text}'"));
        }
    }
}
