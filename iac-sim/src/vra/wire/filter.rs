//! The part of OData's `$filter` that look-ups use.

use std::sync::LazyLock;

use regex_lite::Regex;

use super::error::{Result, bad_request};

static FORMS: LazyLock<[(Test, Regex); 3]> = LazyLock::new(|| {
    let (field, text) = ("(?<field>name|id)", "'(?<text>(?:[^']|'')*)'");
    [
        (Test::Equals, format!("^{field} +eq +{text}$")),
        (Test::StartsWith, format!(r"^startswith\({field}, *{text}\)$")),
        (Test::Contains, format!(r"^substringof\({text}, *{field}\)$")),
    ]
    .map(|(test, pattern)| (test, Regex::new(&pattern).expect("a valid pattern")))
});

#[derive(Clone, Copy)]
enum Test {
    Equals,
    StartsWith,
    Contains,
}

pub struct Filter {
    test: Test,
    on_id: bool,
    text: String,
}

impl Filter {
    pub fn parse(filter: &str, doubled_quotes: bool) -> Result<Self> {
        let found = FORMS.iter().find_map(|(test, form)| Some((*test, form.captures(filter)?)));
        match found {
            Some((test, parts)) if doubled_quotes || !parts["text"].contains('\'') => Ok(Self {
                test,
                on_id: &parts["field"] == "id",
                text: parts["text"].replace("''", "'"),
            }),
            _ => Err(bad_request(format!("Invalid $filter: {filter}"))),
        }
    }

    pub fn admits(&self, id: &str, name: &str) -> bool {
        let value = if self.on_id { id } else { name };
        match self.test {
            Test::Equals => value == self.text,
            Test::StartsWith => value.starts_with(&self.text),
            Test::Contains => value.contains(&self.text),
        }
    }
}
