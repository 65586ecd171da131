//! One value against its JSON schema. A rule that we cannot judge is left to the server.

use iac_core::Diagnostic;
use iac_core::text::choices;
use regex_lite::Regex;
use serde_json::{Map, Value as Json};

const LONGEST_QUOTED: usize = 80;

pub(super) struct Inspection {
    pub is_secret: bool,
    pub problems: Vec<Diagnostic>,
}

impl Inspection {
    pub(super) fn value(&mut self, path: &str, value: &Json, rules: &Json) {
        // A property group lives on the server.
        if value.is_null() || rules.get("$ref").is_some() {
            return;
        }
        if let Some(wanted) = wrong_type(value, rules) {
            return self.refuse(path, value, wanted);
        }
        self.choices(path, value, rules);
        match value {
            Json::Number(number) => {
                let number = number.as_f64().unwrap_or_default();
                self.bounds(path, value, number, [&rules["minimum"], &rules["maximum"]], "");
            }
            Json::String(text) => self.text(path, value, text, rules),
            Json::Array(items) => self.list(path, value, items, rules),
            Json::Object(fields) => self.object(path, fields, rules),
            Json::Bool(_) | Json::Null => {}
        }
    }

    fn choices(&mut self, path: &str, value: &Json, rules: &Json) {
        let titled = || rules["oneOf"].as_array()?.iter().map(|one| one.get("const")).collect();
        let listed = rules["enum"].as_array().map(|listed| listed.iter().collect());
        let allowed: Vec<&Json> = listed.or_else(titled).unwrap_or_default();
        if allowed.is_empty() || allowed.iter().any(|choice| same_value(choice, value)) {
            return;
        }
        let allowed: Vec<String> = allowed.into_iter().map(plain).collect();
        let given = if self.is_secret { String::new() } else { plain(value) };
        let summary = format!("{} is not one of its choices", self.subject(path, value));
        let advice = choices(&given, allowed.iter().map(String::as_str));
        self.problems.push(Diagnostic::error(summary).with_detail(advice));
    }

    fn text(&mut self, path: &str, value: &Json, text: &str, rules: &Json) {
        // The server counts as Java does.
        let length = text.encode_utf16().count() as f64;
        let limits = [&rules["minLength"], &rules["maxLength"]];
        self.bounds(path, value, length, limits, " characters long");
        // Java's classes within classes and its other letters mean something else here.
        let pattern = rules["pattern"].as_str().filter(|p| !p.contains("&&") && !p.contains("[:"));
        if let Some(pattern) = pattern
            && Regex::new(pattern).is_ok_and(|regex| !regex.is_match(text))
        {
            self.refuse(path, value, &format!("match {pattern}"));
        }
    }

    fn list(&mut self, path: &str, value: &Json, items: &[Json], rules: &Json) {
        let limits = [&rules["minItems"], &rules["maxItems"]];
        self.bounds(path, value, items.len() as f64, limits, " items long");
        let mut seen = std::collections::HashSet::new();
        if rules["uniqueItems"] == true && !items.iter().all(|item| seen.insert(item)) {
            self.refuse(path, value, "hold no item twice");
        }
        for (index, item) in items.iter().enumerate() {
            self.value(&format!("{path}[{index}]"), item, &rules["items"]);
        }
    }

    fn object(&mut self, path: &str, fields: &Map<String, Json>, rules: &Json) {
        let Some(known) = rules["properties"].as_object().filter(|known| !known.is_empty()) else {
            return;
        };
        for (name, value) in fields.iter().filter(|(_, value)| !value.is_null()) {
            match known.get(name) {
                Some(rules) => self.value(&format!("{path}.{name}"), value, rules),
                None if rules["additionalProperties"] == true => {}
                None => self.problems.push(
                    Diagnostic::error(format!("the input {path} has no field {name:?}"))
                        .with_detail(choices(name, known.keys().map(String::as_str))),
                ),
            }
        }
        for name in rules["required"].as_array().into_iter().flatten().filter_map(Json::as_str) {
            let has_default = known.get(name).is_some_and(|rules| rules.get("default").is_some());
            if fields.get(name).is_none_or(Json::is_null) && !has_default {
                self.problems.push(Diagnostic::error(format!("the input {path} needs `{name}`")));
            }
        }
    }

    fn bounds(&mut self, path: &str, value: &Json, size: f64, limits: [&Json; 2], unit: &str) {
        let limit = |json: &Json| json.as_f64().or_else(|| json.as_str()?.parse().ok());
        match limits.map(limit) {
            [Some(least), _] if size < least => {
                self.refuse(path, value, &format!("be at least {least}{unit}"));
            }
            [_, Some(most)] if size > most => {
                self.refuse(path, value, &format!("be at most {most}{unit}"));
            }
            _ => {}
        }
    }

    fn refuse(&mut self, path: &str, value: &Json, rule: &str) {
        self.problems.push(Diagnostic::error(match self.shown(value) {
            Some(shown) => format!("the input {path} is {shown}, but must {rule}"),
            None => format!("the input {path} must {rule}"),
        }));
    }

    fn subject(&self, path: &str, value: &Json) -> String {
        let shown = self.shown(value).map(|shown| format!(" is {shown}, which"));
        format!("the input {path}{}", shown.unwrap_or_default())
    }

    fn shown(&self, value: &Json) -> Option<String> {
        Some(value.to_string()).filter(|text| !self.is_secret && text.len() <= LONGEST_QUOTED)
    }
}

/// The rule that `value` breaks by its type.
fn wrong_type(value: &Json, rules: &Json) -> Option<&'static str> {
    let (fits, rule) = match rules["type"].as_str()? {
        "string" => (value.is_string(), "be text"),
        "integer" => (value.as_f64().is_some_and(|n| n.fract() == 0.0), "be a whole number"),
        "number" => (value.is_number(), "be a number"),
        "boolean" => (value.is_boolean(), "be true or false"),
        "array" => (value.is_array(), "be a list"),
        "object" => (value.is_object(), "be a struct or a map"),
        _ => return None,
    };
    (!fits).then_some(rule)
}

fn plain(value: &Json) -> String {
    value.as_str().map_or_else(|| value.to_string(), str::to_owned)
}

/// Equality as vRA's replies need it: `30`, `30.0` and `"30"` are one value, and a null is absent.
pub(crate) fn same_value(a: &Json, b: &Json) -> bool {
    match (a, b) {
        (Json::Number(x), Json::Number(y)) if x.is_f64() || y.is_f64() => x.as_f64() == y.as_f64(),
        (Json::String(text), other @ (Json::Number(_) | Json::Bool(_)))
        | (other @ (Json::Number(_) | Json::Bool(_)), Json::String(text)) => {
            let read: Json = text.parse().unwrap_or_default();
            !read.is_string() && same_value(&read, other)
        }
        (Json::Array(x), Json::Array(y)) => {
            x.len() == y.len() && x.iter().zip(y).all(|(x, y)| same_value(x, y))
        }
        (Json::Object(x), Json::Object(y)) => {
            x.keys().chain(y.keys()).all(|key| same_value(&a[key], &b[key]))
        }
        _ => a == b,
    }
}
