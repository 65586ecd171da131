//! Taking credentials out of what is logged.

use serde_json::Value;
use url::form_urlencoded;

pub(super) const HIDDEN: &str = "REDACTED";

const SECRET_WORDS: [&str; 14] = [
    "apikey",
    "assertion",
    "authorization",
    "cookie",
    "credential",
    "customizationscript",
    "passphrase",
    "passw",
    "privatekey",
    "secret",
    "signature",
    "tfachallenge",
    "ticket",
    "token",
];

fn sounds_secret(name: &str) -> bool {
    let name = name.to_ascii_lowercase().replace(['-', '_'], "");
    // Only at the end, or it would match "hotplug".
    name.ends_with("otp") || SECRET_WORDS.iter().any(|word| name.contains(word))
}

pub(super) fn header<'a>(name: &str, value: &'a str) -> &'a str {
    if sounds_secret(name) {
        HIDDEN
    } else if name.eq_ignore_ascii_case("location") {
        value.split(['?', '#']).next().unwrap_or_default()
    } else {
        value
    }
}

/// A body whose structure we cannot follow is hidden whole.
pub(super) fn body(content_type: &str, body: &[u8]) -> String {
    let content_type = content_type.to_ascii_lowercase();
    if body.is_empty() {
        String::new()
    } else if content_type.contains("x-www-form-urlencoded") {
        form(body)
    } else if content_type.contains("xml") {
        xml(&String::from_utf8_lossy(body))
    } else if let Ok(mut value @ (Value::Object(_) | Value::Array(_))) =
        serde_json::from_slice(body)
    {
        json(&mut value);
        value.to_string()
    } else {
        HIDDEN.to_owned()
    }
}

pub(super) fn form(form: &[u8]) -> String {
    let mut shown = form_urlencoded::Serializer::new(String::new());
    for (name, value) in form_urlencoded::parse(form) {
        shown.append_pair(&name, if sounds_secret(&name) { HIDDEN } else { &value });
    }
    shown.finish()
}

fn json(value: &mut Value) {
    match value {
        Value::Array(items) => items.iter_mut().for_each(json),
        Value::Object(fields) => {
            let label = |field| fields.get(field).and_then(Value::as_str);
            let is_secret_pair = ["key", "name"].into_iter().filter_map(label).any(sounds_secret);
            for (name, value) in fields {
                if sounds_secret(name) || (is_secret_pair && name == "value") {
                    *value = HIDDEN.into();
                } else {
                    json(value);
                }
            }
        }
        _ => {}
    }
}

/// Empties each element whose start tag sounds secret, by its name or by an attribute.
fn xml(mut rest: &str) -> String {
    let mut shown = String::new();
    while let Some(start) = rest.find('<') {
        let (tag, after) = rest[start..].split_at(tag_length(&rest[start..]));
        shown.push_str(&rest[..start]);
        rest = after;
        if tag.starts_with("</") || !sounds_secret(tag) {
            shown.push_str(tag);
            continue;
        }
        let name = tag[1..].split([' ', '\t', '\r', '\n', '/', '>']).next().unwrap_or_default();
        if name.starts_with('!') {
            shown.push_str(HIDDEN);
            continue;
        }
        shown.push_str(&format!("<{name}>{HIDDEN}</{name}>"));
        if !tag.ends_with("/>") {
            rest = rest.split_once(&format!("</{name}>")).map_or("", |(_, after)| after);
        }
    }
    shown + rest
}

/// The length of the tag or CDATA section that `text` starts with.
fn tag_length(text: &str) -> usize {
    if text.starts_with("<![CDATA[") {
        return text.find("]]>").map_or(text.len(), |end| end + 3);
    }
    let mut quote = None;
    for (index, c) in text.char_indices() {
        match (quote, c) {
            (None, '>') => return index + 1,
            (None, '"' | '\'') => quote = Some(c),
            (Some(open), _) if open == c => quote = None,
            _ => {}
        }
    }
    text.len()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn forms_lose_only_their_secrets() {
        assert_eq!(
            form(b"name=web&cipassword=x&hotplug=disk&otp=1&refresh_token=y"),
            "name=web&cipassword=REDACTED&hotplug=disk&otp=REDACTED&refresh_token=REDACTED",
        );
    }

    #[test]
    fn json_loses_secrets_at_any_depth() {
        let given = br#"{"a":[{"accessToken":{"b":"x"}},{"key":"db_password","value":"x"}],"n":1}"#;
        assert_eq!(
            body("application/json", given),
            r#"{"a":[{"accessToken":"REDACTED"},{"key":"db_password","value":"REDACTED"}],"n":1}"#,
        );
    }

    #[test]
    fn xml_loses_secret_elements_and_properties() {
        let given = r#"<Vm name="a"><v:AdminPassword><![CDATA[x<y]]></v:AdminPassword>
            <Property value="x>y" key="password"/><Cpu>2</Cpu><Secret>cut off"#;
        let expected = r#"<Vm name="a"><v:AdminPassword>REDACTED</v:AdminPassword>
            <Property>REDACTED</Property><Cpu>2</Cpu><Secret>REDACTED</Secret>"#;
        assert_eq!(body("application/vnd.vmware.vcloud.vm+xml", given.as_bytes()), expected);
    }

    #[test]
    fn other_bodies_are_hidden_whole() {
        assert_eq!(body("text/plain", b"password: x"), HIDDEN);
        assert_eq!(body("application/json", br#"{"password": "x"#), HIDDEN);
    }

    proptest::proptest! {
        #[test]
        fn broken_xml_never_shows_a_secret_element(tail in "[<>/!\"' aé]{0,20}") {
            let shown = xml(&format!("<Password>marker{tail}"));
            proptest::prop_assert!(!shown.contains("marker"));
            let shown = xml(&format!("<kept>{tail}token{tail}"));
            proptest::prop_assert!(shown.starts_with("<kept>"));
        }
    }
}
