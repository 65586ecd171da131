//! Choosing the store, and moving between stores.

use super::Project;
use crate::harness::assert_has;

const UNCHANGED: &str = "No changes.";

#[test]
fn init_is_not_needed_and_changes_nothing_for_the_default_store() {
    let project = Project::applied();
    assert_has(project.ok("init -input=false -no-color"), &["kept in terraform.tfstate"]);
    assert_has(project.ok("plan"), &[UNCHANGED]);
}

#[test]
fn settings_come_from_files_and_flags_in_order_and_are_remembered() {
    let project = Project::new();
    project.write("backend.hcl", "\u{feff}type = \"local\"\r\npath = \"from-file\" # note\r\n");
    assert_has(
        project.ok("init -backend-config path=x -backend-config=backend.hcl"),
        &["from-file"],
    );
    assert_has(
        project.ok("init -backend-config=backend.hcl -backend-config=path=a=b"),
        &["in a=b."],
    );
    std::fs::remove_file(project.path("backend.hcl")).unwrap();
    project.ok("apply -auto-approve");
    assert!(project.path("a=b").exists() && !project.path("terraform.tfstate").exists());
    assert_has(project.ok("init"), &["in a=b."]);
    assert_has(project.ok("plan"), &[UNCHANGED]);
}

#[test]
fn mistakes_in_the_settings_are_named_and_not_remembered() {
    let project = Project::new();
    project.write("broken.hcl", "path = \"a\"\npassword = \"hunter2\n");
    for (flags, message) in [
        ("-backend-config=bucket=b", "-backend-config=type=s3"),
        ("-backend-config=type=s4", "no backend of type \"s4\""),
        ("-backend-config=missing.hcl", "missing.hcl"),
        ("-backend-config=broken.hcl", "broken.hcl:2"),
        ("-migrate-state -reconfigure", "choose one"),
        ("-lock-timeout=soon", "-lock-timeout"),
    ] {
        let error = project.error(&format!("init {flags}"));
        assert_has(&error, &[message]);
        assert!(!error.contains("hunter2") && !project.path(".terraform").exists());
    }
}

#[test]
fn state_moves_only_when_that_is_asked_for_and_approved() {
    let project = Project::applied();
    project.ok("workspace new prod");
    project.ok("apply -auto-approve -var files=[\"c\"]");
    let init = "init -backend-config=path=moved -backend-config=workspace_dir=spaces";
    assert_has(project.error(init), &["from terraform.tfstate to moved", "-migrate-state"]);
    assert_has(project.error(&format!("{init} -migrate-state -input=false")), &["-force-copy"]);
    assert_has(project.answering(&format!("{init} -migrate-state"), "no\n").err, &["cancelled"]);
    assert!(!project.path("moved").exists());

    let ran = project.answering(&format!("{init} -migrate-state"), "yes\n");
    assert_has(ran.out, &["Copied the workspace default", "Copied the workspace prod"]);
    assert!(!project.path("terraform.tfstate").exists());
    assert_eq!(project.ok("state list"), "folder_note.note[\"c\"]\n");
    project.ok("workspace select default");
    assert_has(project.ok("plan"), &[UNCHANGED]);

    assert_has(project.ok("init -reconfigure"), &["kept in terraform.tfstate"]);
    assert_has(project.ok("plan"), &["holds no state, but once did"]);
    project.ok(init);
    project.ok("init -force-copy -backend-config=type=local");
    assert!(project.path("terraform.tfstate").exists());
    assert_has(project.ok("plan"), &[UNCHANGED]);
}

#[test]
fn a_store_that_changes_in_the_code_is_not_read_as_empty() {
    let mut project = Project::applied();
    for (variable, path) in
        [("TEST_BACKEND", "first"), ("TEST_STORE", "second"), ("TEST_BACKEND", "third"), ("", "")]
    {
        project.environment = vec![(variable, path.to_owned())];
        project.environment.retain(|(name, _)| !name.is_empty());
        for words in ["plan", "destroy -auto-approve", "output -json", "init"] {
            assert_has(project.error(words), &["the store has changed", path]);
        }
        project.ok("init -force-copy");
        assert_has(project.ok("plan"), &[UNCHANGED]);
    }
}

#[test]
fn a_store_in_the_code_needs_no_init_and_is_remembered_all_the_same() {
    let project = Project::new().with("TEST_BACKEND", "first");
    project.ok("apply -auto-approve");
    assert_has(project.error("init -backend-config=type=pg"), &["than the code's local"]);
    let project = project.with("TEST_BACKEND", "second");
    assert_has(project.error("plan"), &["from first to second"]);
    project.ok("init -backend-config=path=first");
    assert_has(project.ok("plan"), &[UNCHANGED]);
}

#[test]
fn terraforms_remote_backend_is_not_taken_for_an_empty_local_state() {
    let project = Project::new().with("TF_DATA_DIR", "data");
    std::fs::create_dir(project.path("data")).unwrap();
    project.write("data/terraform.tfstate", r#"{"version":3,"backend":{"type":"s3","config":{}}}"#);
    assert_has(project.error("plan"), &["\"s3\" backend"]);
    assert_has(project.error("init"), &["\"s3\" backend"]);
    project.ok("init -reconfigure");
    project.ok("plan");

    project.write("data/iac-backend.json", "{");
    assert_has(project.error("plan"), &["iac-backend.json", "init -reconfigure"]);
    project.ok("init -reconfigure");
}
