//! Encryption, and a marker in every kind of secret.

use std::path::{Path, PathBuf};

use base64::prelude::{BASE64_STANDARD, Engine};

use super::Project;
use crate::harness::assert_has;

pub(super) const MARKER: &str = "MARKER";

pub(super) fn files_in(folder: &Path) -> Vec<PathBuf> {
    let paths = std::fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path());
    paths.flat_map(|path| if path.is_dir() { files_in(&path) } else { vec![path] }).collect()
}

/// Whether `wanted` is in `text`, or in any base64 there, such as an instance's `private`.
fn holds(text: &str, wanted: &str) -> bool {
    let decoded = text.split('"').filter_map(|part| BASE64_STANDARD.decode(part).ok());
    let mut decoded = decoded.map(|bytes| String::from_utf8_lossy(&bytes).into_owned());
    text.contains(wanted) || decoded.any(|text| text.contains(wanted))
}

impl Project {
    /// The names of the files that hold `text`, apart from the variable files.
    pub(super) fn files_with(&self, text: &str) -> Vec<String> {
        let mut files = files_in(&self.path(""));
        files.retain(|file| holds(&std::fs::read_to_string(file).unwrap(), text));
        let names =
            files.iter().map(|file| file.file_name().unwrap().to_string_lossy().into_owned());
        let mut names: Vec<_> = names.filter(|name| !name.contains(".tfvars")).collect();
        names.sort();
        names
    }

    /// Runs a command, and fails if it prints or stores the marker.
    #[track_caller]
    pub(super) fn watched(&self, words: &str, code: i32) -> String {
        let ran = self.run(words);
        assert!(ran.code == code && !format!("{ran:?}").contains(MARKER), "{words}: {ran:?}");
        assert_eq!(self.files_with(MARKER), [""; 0], "{words}");
        ran.out + &ran.err
    }
}

/// A project with a secret variable from each source that is read again.
fn marked() -> Project {
    let project = Project::new().with("TF_VAR_password", "MARKER-environment");
    project.write("a.auto.tfvars", "pin = \"MARKER-automatic\"");
    project.write("named.tfvars.json", r#"{"keys": {"admin": "MARKER-named"}}"#);
    project
}

#[test]
fn no_secret_is_in_what_is_printed_or_stored_under_a_passphrase() {
    let project = marked().with("IAC_PASSPHRASE", "MARKER-passphrase");
    let variables = "-var-file=named.tfvars.json -var token=MARKER-flag";
    project.watched(&format!("plan -out=tfplan {variables}"), 0);
    project.watched("show tfplan", 0);
    project.watched("apply -var token=MARKER-other tfplan", 1);
    project.watched("apply tfplan", 0);
    assert_eq!(project.ok("output -raw token"), "MARKER-flag");

    project.write("hold", "");
    let words = format!("apply -auto-approve {variables} -var files=[\"c\"]");
    let mut killed = super::Running::new(project.command(&words));
    killed.wait_for("held");
    drop(killed);
    assert!(project.path("terraform.tfstate.journal").exists());
    assert_eq!(project.files_with("folder_note"), [""; 0]);
    project.let_go();

    for (words, code) in [
        ("show", 0),
        ("output", 0),
        ("plan -var keys=MARKER-not-a-map", 1),
        ("plan -var keys={a=[\"MARKER\"]}", 1),
        ("plan -var MARKER-without-a-name", 1),
        ("apply -auto-approve -var files=[\"no/folder\"]", 1),
        ("destroy -auto-approve", 0),
    ] {
        project.watched(words, code);
    }
    project.with("IAC_PASSPHRASE", "MARKER-wrong").watched("plan", 1);
}

#[test]
fn without_a_key_only_a_var_flag_reaches_a_file_and_only_the_plan() {
    let project = marked();
    project.watched("plan -out=tfplan -var-file=named.tfvars.json", 0);
    project.watched("apply tfplan", 0);
    assert_has(project.read("terraform.tfstate"), &["iac-digest:1:"]);
    let project = project.with("TF_VAR_password", "MARKER-changed");
    project.watched("plan -out=tfplan", 0);
    project.watched("apply tfplan", 0);
    assert_has(project.watched("plan -var token=MARKER-output", 1), &["no safe way"]);

    project.ok("plan -out=tfplan -var password=MARKER-flag");
    project.ok("apply tfplan");
    assert_eq!(project.files_with(MARKER), ["tfplan"]);
}

#[test]
fn state_is_encrypted_rotated_and_decrypted_with_no_old_copy_left() {
    let project = Project::applied();
    assert_has(project.error("state encrypt"), &["no passphrase or key"]);
    let project = project.with("IAC_PASSPHRASE", "first");
    assert_has(project.error("apply -auto-approve"), &["`state encrypt`"]);
    project.ok("state encrypt");
    assert_eq!(project.files_with("folder_note"), [""; 0]);
    project.ok("apply -auto-approve -var token=MARKER");

    let project = project.with("IAC_ENCRYPTION_KEY", &format!("{}\n", "ab".repeat(32)));
    assert_has(project.error("plan"), &["only one of"]);
    let project = project.with("IAC_PASSPHRASE", "");
    assert_has(project.error("state encrypt"), &["IAC_OLD_PASSPHRASE"]);
    let project = project.with("IAC_OLD_PASSPHRASE", "first");
    project.ok("state encrypt");
    assert_eq!(project.files_with("argon2id"), [""; 0]);

    let project = project.with("IAC_ENCRYPTION_KEY", "MARKER-too-short");
    assert_has(project.watched("plan", 1), &["not 32 bytes"]);
    let project = project.with("IAC_ENCRYPTION_KEY", &BASE64_STANDARD.encode([0xab; 32]));
    assert_eq!(project.ok("output -raw token"), MARKER);
    project.watched("state decrypt", 0);
    assert_has(project.with("IAC_ENCRYPTION_KEY", "").ok("plan"), &["No changes."]);
}

#[test]
fn a_key_in_the_code_wins_over_the_environment() {
    let mut project = Project::new().with("TEST_KEY", "1").with("IAC_PASSPHRASE", "unused");
    project.ok("apply -auto-approve");
    project.environment = vec![("IAC_ENCRYPTION_KEY", "ab".repeat(32))];
    assert_has(project.ok("plan"), &["No changes."]);
}
