//! `-json` on `init`, `plan`, `apply` and `destroy`.

use serde_json::Value as Json;

use super::Project;

/// The exit code and the messages. Nothing else may be printed.
#[track_caller]
fn stream(project: &Project, words: &str) -> (i32, Vec<Json>) {
    let ran = project.run(words);
    assert!(ran.err.is_empty() && !ran.out.contains("hunter2"), "{ran:?}");
    (ran.code, ran.out.lines().map(|line| serde_json::from_str(line).unwrap()).collect())
}

fn kinds(messages: &[Json]) -> String {
    messages.iter().map(|one| one["type"].as_str().unwrap()).collect::<Vec<_>>().join(" ")
}

#[test]
fn a_run_prints_terraforms_messages_in_terraforms_order() {
    let project = Project::new().with("CLICOLOR_FORCE", "1").with("IAC_PASSPHRASE", "key");
    project
        .write("terraform.tfvars", "files = [\"a\"]\ntoken = \"hunter2\"\npassword = \"hunter2\"");
    assert_eq!(kinds(&stream(&project, "init -json").1), "version log");
    let planned = "version planned_change change_summary outputs";
    let (code, messages) = stream(&project, "plan -json -detailed-exitcode -out=tfplan");
    assert_eq!((code, kinds(&messages)), (2, format!("{planned} log")));

    let (code, messages) = stream(&project, "apply -json tfplan");
    let applied = "apply_start apply_complete change_summary outputs";
    assert_eq!((code, kinds(&messages)), (0, format!("{planned} {applied}")));
    assert_eq!(messages[6]["changes"]["add"], 1);

    let (code, messages) = stream(&project, "destroy -json -auto-approve");
    let last = messages.last().unwrap();
    assert_eq!((code, &last["@message"]), (0, &"Destroy complete! Resources: 1 destroyed.".into()));
}

#[test]
fn errors_and_warnings_are_messages_too_and_nothing_is_asked() {
    let project = Project::new();
    let (code, messages) = stream(&project, "apply -json");
    assert_eq!((code, kinds(&messages).as_str()), (1, "version diagnostic"));

    project.write("more.auto.tfvars", "stranger = 1");
    let (code, messages) = stream(&project, r#"apply -json -auto-approve -var files=["no/1"]"#);
    assert_eq!((code, &messages[1]["@level"]), (1, &"warn".into()));
    assert!(kinds(&messages).ends_with("apply_start apply_errored log diagnostic"), "{messages:?}");
}
