//! Cases with the answers of OpenTofu 1.11.5. `fixtures/README.md` gives their layout.

use std::fs;
use std::path::{Path, PathBuf};

use iac_core::inputs::Variables;
use iac_core::template::Template;
use iac_core::{Error, Location};
use serde_json::{Value, json};

use super::load;

fn fixture(name: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/it/inputs/fixtures").join(name)
}

fn cases(folder: &str, ending: &str) -> Vec<PathBuf> {
    let all = fs::read_dir(fixture(folder)).unwrap().map(|entry| entry.unwrap().path());
    let cases: Vec<PathBuf> = all.filter(|path| path.extension().unwrap() == ending).collect();
    assert!(cases.len() > 10);
    cases
}

fn beside(case: &Path, ending: &str) -> Option<String> {
    fs::read_to_string(case.with_extension(ending)).ok()
}

fn json_lines(name: &str) -> Vec<Value> {
    let text = fs::read_to_string(fixture(name)).unwrap();
    text.lines().map(|line| serde_json::from_str(line).unwrap()).collect()
}

fn line_of(error: &Error) -> usize {
    error.diagnostics()[0].location().and_then(Location::line).unwrap_or(1)
}

#[test]
fn tfvars_files() {
    for case in cases("tfvars", "tfvars") {
        match Variables::new().file(&case).load::<Value>() {
            Ok(loaded) => {
                let expected: Value = beside(&case, "json").unwrap().parse().unwrap();
                // serde_json reads a number beyond 64 bits less exactly than we do.
                assert_eq!(
                    loaded.value.to_string().parse::<Value>().unwrap(),
                    expected,
                    "{case:?}"
                );
            }
            Err(error) => {
                let refusal = beside(&case, "error").unwrap_or_else(|| panic!("{error}"));
                assert!(refusal.contains(&format!("line {}:", line_of(&error))), "{error}");
            }
        }
    }
}

#[test]
fn template_files() {
    for case in cases("templates", "tftpl") {
        let variables: Value = beside(&case, "vars.json").unwrap().parse().unwrap();
        match Template::read(&case).and_then(|template| template.render(&variables)) {
            Ok(text) => assert_eq!(Some(text), beside(&case, "out"), "{case:?}"),
            Err(error) => {
                let refusal = beside(&case, "error").unwrap_or_else(|| panic!("{error}"));
                assert!(refusal.contains(&format!(".tftpl:{},", line_of(&error))), "{error}");
            }
        }
    }
}

#[test]
fn short_variable_files() {
    let mut wrong = Vec::new();
    for case in json_lines("variables.jsonl") {
        let (file, text) = (case["file"].as_str().unwrap(), case["text"].as_str().unwrap());
        let ours = match load::<Value>(file, text) {
            Ok(loaded) => {
                let a = loaded.value.get("a").cloned().unwrap_or(json!("unset"));
                json!({ "file": file, "text": text, "a": a })
            }
            Err(error) => json!({ "file": file, "text": text, "refused_on_line": line_of(&error) }),
        };
        if ours != case {
            wrong.push(format!("tofu {case}\nours {ours}"));
        }
    }
    assert!(wrong.is_empty(), "{}", wrong.join("\n"));
}

#[test]
fn short_templates() {
    let cases = json_lines("templates.jsonl");
    let mut wrong = Vec::new();
    for case in &cases[1..] {
        let template = Template::parse("case", case["template"].as_str().unwrap());
        let ours = template.and_then(|template| template.render(&cases[0]["variables"]));
        if ours.as_deref().ok() != case["text"].as_str() {
            wrong.push(format!("tofu {case}\nours {ours:?}"));
        }
    }
    assert!(wrong.is_empty(), "{}", wrong.join("\n"));
}

/// Differences that `docs/inputs.md` lists.
#[test]
fn known_differences() {
    let text = |expression| super::render(&format!("${{jsonencode({expression})}}"));
    assert_eq!(text(r#"split(",", "a") == ["a"]"#).unwrap(), "true");
    assert_eq!(text(r#"concat(split(",", "a"), tolist([1]))"#).unwrap(), r#"["a",1]"#);
    assert!(text(r#"regex("\\pL", "a")"#).unwrap_err().to_string().contains("Unicode"));
    assert!(text("timestamp()").unwrap_err().to_string().contains("compute the value in Rust"));

    let (long, digits) = ("a = 123456789012345678901234567890", "123456789012345678901234567890");
    let untyped = load::<Value>("x.tfvars", long).unwrap();
    let has_arbitrary_precision = serde_json::Number::from_i128(i128::MAX).is_some();
    let expected =
        if has_arbitrary_precision { (digits, 0) } else { ("1.2345678901234568e+29", 1) };
    assert_eq!((untyped.value["a"].to_string().as_str(), untyped.warnings.len()), expected);
    let exact = load::<std::collections::BTreeMap<String, u128>>("x.tfvars", long).unwrap();
    assert_eq!(exact.strict().unwrap()["a"].to_string(), digits);
}
