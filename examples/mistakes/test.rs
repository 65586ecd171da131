//! Pins what the compiler says about each mistake in `lib.rs`.

use std::collections::BTreeMap;
use std::process::Command;

use serde_json::Value as Json;

/// By line of `lib.rs`.
fn compiler_errors() -> BTreeMap<usize, String> {
    // The whole workspace is selected, so that the libraries are those that the tests have built.
    let output = Command::new(env!("CARGO"))
        .args(["build", "--offline", "--workspace", "--example=mistakes"])
        .args(["--features=examples/mistakes", "--message-format=json"])
        .output()
        .unwrap();
    let mut errors = BTreeMap::<_, String>::new();
    for line in String::from_utf8_lossy(&output.stdout).lines() {
        let event: Json = serde_json::from_str(line).unwrap();
        let message = &event["message"];
        let mut spans = message["spans"].as_array().into_iter().flatten();
        if message["level"] == "error"
            && let Some(span) = spans.find(|span| span["is_primary"] == true)
        {
            // Not the rendered form, which may quote the comment that holds the expected words.
            let notes = message["children"].as_array().unwrap().iter().map(|note| &note["message"]);
            let words = [&message["message"], &span["label"]].into_iter().chain(notes);
            let said = errors.entry(span["line_start"].as_u64().unwrap() as usize).or_default();
            said.extend(words.filter_map(Json::as_str).flat_map(|text| [text, "\n"]));
        }
    }
    assert!(!errors.is_empty(), "{}", String::from_utf8_lossy(&output.stderr));
    errors
}

#[test]
fn each_mistake_is_refused_with_words_that_say_what_to_do() {
    let mut errors = compiler_errors();
    for (line, comment) in (2..).zip(include_str!("lib.rs").lines()) {
        if let Some(expected) = comment.trim().strip_prefix("// error: ") {
            let said = errors.remove(&line).unwrap_or_default();
            assert!(said.contains(expected), "line {line} lacks {expected:?}:\n{said}");
        }
    }
    assert!(errors.is_empty(), "errors that no comment expects: {errors:#?}");
}
