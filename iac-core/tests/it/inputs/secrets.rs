//! Whatever is wrong at or near a secret, no message shows it.

use std::collections::BTreeMap;

use iac_core::Secret;
use iac_core::inputs::Variables;
use serde::Deserialize;

use super::load;

#[derive(Debug, Default, Deserialize)]
#[serde(default)]
struct Vars {
    password: Secret,
    pin: Secret<u32>,
    endpoint: Option<Secret<Endpoint>>,
    tokens: Secret<BTreeMap<String, Vec<u8>>>,
    login: Login,
    mode: Option<Secret<Mode>>,
    flat: Option<Flat>,
}

#[derive(Debug, Default, Deserialize)]
#[serde(default)]
struct Login {
    key: Secret,
    pin: Secret<u32>,
    endpoint: Option<Secret<Endpoint>>,
}

#[derive(Debug, Deserialize)]
#[expect(dead_code, reason = "only the errors are looked at")]
struct Flat {
    #[serde(flatten)]
    login: Login,
}

#[derive(Debug, Deserialize)]
enum Mode {
    Open,
}

/// A type whose own error quotes its input.
#[derive(Debug, Deserialize)]
#[serde(try_from = "String")]
struct Endpoint;

impl TryFrom<String> for Endpoint {
    type Error = String;

    fn try_from(text: String) -> Result<Self, String> {
        Err(format!("{text} is not a URL"))
    }
}

#[track_caller]
fn assert_hidden(outcome: iac_core::Result<iac_core::inputs::Loaded<Vars>>, input: &str) {
    let said = match outcome {
        Ok(loaded) => format!("{:?}", loaded.warnings.first().expect(input)),
        Err(error) => error.to_string(),
    };
    assert!(!said.contains("unter2") && !said.contains('§'), "{input}: {said}");
}

#[test]
fn no_file_leaks_one() {
    let tfvars = [
        "password = hunter2",
        "password = hunter2(1)",
        "password = 1.hunter2",
        "password = \"hunter2",
        "password = 'hunter2'",
        "password = \"hunter2\\§\"",
        "password = \"a${hunter2}\"",
        "password = \"a%{hunter2}\"",
        "password = \"a\"hunter2\"",
        "password = <<hunter2\n",
        "password = [\"hunter2\"]",
        "password = \"hunter2\" + 1",
        "password = \"hunter2\"\npassword = \"hunter2\"",
        "pasword = \"hunter2\"",
        "pin = \"hunter2\"",
        "mode = \"hunter2\"",
        "endpoint = \"hunter2\"",
        "tokens = { hunter2 = [\"hunter2\"] }",
        "login = \"hunter2\"",
        "flat = { pin = \"hunter2\" }",
        "flat = { endpoint = \"hunter2\" }",
    ];
    let yaml = [
        "password: *hunter2",
        "password: !hunter2",
        "password: !hunter2!x y",
        "password: @hunter2",
        "password: |hunter2",
        "password: \"hunter2\\§\"",
        "password: hunter2: x",
        "password: {hunter2}",
        "password: hunter2\n  pin: 1",
        "login: {key:hunter2}",
        "password:hunter2",
    ];
    let json = [r#"{"password": hunter2}"#, r#"{"password": "hunter2\§"}"#, r#""hunter2""#];
    let toml = [
        "password = hunter2",
        "password = \"hunter2",
        "password = \"hunter2\\§\"",
        "pin = 1hunter2",
    ];
    let formats =
        [("x.tfvars", &tfvars[..]), ("x.yaml", &yaml), ("x.json", &json), ("x.toml", &toml)];
    for (name, texts) in formats {
        for text in texts {
            assert_hidden(load(name, text), text);
        }
    }
}

#[test]
fn no_assignment_leaks_one() {
    for text in [
        "hunter2",
        "password hunter2=",
        "pin=hunter2",
        "pasword=hunter2",
        "login=hunter2",
        "login={key=hunter2}",
        "login={pin=\"hunter2\"}",
        "flat={endpoint=\"hunter2\"}",
    ] {
        let variables = Variables::new().assignment(text);
        assert!(!format!("{variables:?}").contains("hunter2"));
        assert_hidden(variables.load(), text);
    }
}

#[test]
fn an_error_in_a_secret_still_says_where_and_what() {
    assert_eq!(
        super::refusal(load::<Vars>("x.tfvars", "\npin = \"hunter2\"")),
        ["x.tfvars:2 pin: expected a whole number, found a value that is not shown"]
    );
}
