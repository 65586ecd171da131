//! The environment variables that configure a client.

use crate::{Result, Secret};

/// Some variables, as they were when they were read. `Debug` shows none of their values.
#[derive(Clone, Debug, Default)]
pub struct Environment(Vec<(&'static str, Secret)>);

impl Environment {
    /// Asks `lookup` for each of `names`. An empty variable counts as unset.
    pub fn read(names: &[&'static str], lookup: impl Fn(&str) -> Option<String>) -> Self {
        let find = |&name| Some((name, lookup(name).filter(|value| !value.is_empty())?.into()));
        Self(names.iter().filter_map(find).collect())
    }

    /// The variable exactly as it is.
    pub fn secret(&self, name: &str) -> Option<Secret> {
        self.0.iter().find(|(found, _)| *found == name).map(|(_, value)| value.clone())
    }

    /// The variable without the white space around it.
    pub fn text(&self, name: &str) -> Option<String> {
        self.secret(name).map(|value| value.expose().trim().to_owned())
    }

    /// The variable as `parse` reads it, or an error that says what is `expected`.
    pub fn parsed<T>(
        &self,
        name: &str,
        expected: &str,
        parse: impl FnOnce(&str) -> Option<T>,
    ) -> Result<Option<T>> {
        let refuse = |text| format!("{name} is {text:?}, not {expected}").into();
        self.text(name).map(|text| parse(&text).ok_or_else(|| refuse(text))).transpose()
    }

    /// Whether the variable is true, in any spelling that Terraform's providers take.
    pub fn flag(&self, name: &str) -> Result<bool> {
        let parse = |text: &str| match text.to_ascii_lowercase().as_str() {
            "true" | "t" | "1" => Some(true),
            "false" | "f" | "0" => Some(false),
            _ => None,
        };
        self.parsed(name, "true or false", parse).map(|flag| flag.unwrap_or(false))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_flag_is_true_false_or_an_error() {
        let flag = |value: &str| Environment::read(&["A"], |_| Some(value.to_owned())).flag("A");
        assert_eq!([flag(" True\n"), flag("0"), flag("")], [Ok(true), Ok(false), Ok(false)]);
        assert_eq!(flag("yes").unwrap_err().to_string(), r#"A is "yes", not true or false"#);
    }
}
