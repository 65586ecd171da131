//! Real OpenTofu beside us, on one state file. It needs no provider, and so no network.

use std::process::{Command, Stdio};

use serde_json::Value as Json;

use super::{Project, Running, finish};
use crate::harness::assert_has;

fn tofu(project: &Project, words: &str) -> Command {
    let mut command = Command::new("tofu");
    command.args(words.split(' ')).current_dir(project.path(""));
    command.env("CHECKPOINT_DISABLE", "1").env("AWS_EC2_METADATA_DISABLED", "true");
    command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped());
    command
}

#[test]
#[ignore = "needs tofu"]
fn tofu_reads_our_state_and_we_read_it_back() {
    let project = Project::new();
    project.ok(r#"apply -auto-approve -var count=2 -var chained=true -var files=["a","b\"$${c}"]"#);
    let run = |words| finish(tofu(&project, words).spawn().unwrap());
    let json = |text: String| serde_json::from_str::<Json>(&text).unwrap();
    assert_eq!(json(run("output -json").out), json(project.ok("output -json")));
    assert_eq!(run("state list").out, project.ok("state list"));

    assert_eq!(run("state rm folder_note.note[\"a\"]").code, 0);
    let plan = project.ok(r#"plan -var count=2 -var chained=true -var files=["b\"$${c}"]"#);
    assert_has(plan, &["Changes to Outputs"]);
    assert_eq!(project.ok("state list").lines().count(), 3);
}

#[test]
#[ignore = "needs tofu"]
fn tofu_refuses_an_encrypted_state_instead_of_reading_it_as_empty() {
    let project = Project::new().with("IAC_PASSPHRASE", "open sesame");
    project.ok("apply -auto-approve");
    let ran = finish(tofu(&project, "state list -no-color").spawn().unwrap());
    assert_has(ran.err, &["Unsupported state file format"]);
}

#[test]
#[ignore = "needs tofu"]
fn tofu_and_we_share_workspaces_and_their_selection() {
    let project = Project::new();
    let run = |words| finish(tofu(&project, words).spawn().unwrap()).out;
    run("workspace new stg");
    project.ok("apply -auto-approve");
    assert_has(run("output -no-color"), &["workspace = \"stg\""]);
    project.ok("workspace new prod");
    assert_has(run("workspace list -no-color"), &[&project.ok("workspace list"), "* prod"]);
}

#[test]
#[ignore = "needs tofu"]
fn our_lock_and_tofus_exclude_each_other() {
    let project = Project::new();
    let mut ours = project.held_apply();
    let refused = finish(tofu(&project, "state rm -no-color folder_note.note").spawn().unwrap());
    assert_has(refused.err, &["Error acquiring the state lock", "OperationTypeApply"]);
    project.let_go();
    assert_eq!(ours.exit_code(), Some(0));

    let project = Project::new();
    project.write("main.tf", "variable \"greeting\" {}\nvariable \"files\" {}\nresource \"terraform_data\" \"theirs\" {}\n");
    let mut theirs = Running::new(tofu(&project, "apply -no-color"));
    theirs.wait_for("Only 'yes'");
    assert_has(project.error("plan"), &["Error acquiring the state lock", "OperationTypeApply"]);
    std::io::Write::write_all(theirs.child.stdin.as_mut().unwrap(), b"yes\n").unwrap();
    assert_eq!(theirs.exit_code(), Some(0));

    project.ok("apply -auto-approve");
    project.ok("destroy -auto-approve");
    assert_eq!(finish(tofu(&project, "plan -detailed-exitcode").spawn().unwrap()).code, 0);
}

#[test]
#[ignore = "needs tofu"]
fn tofu_does_not_wait_for_a_file_that_we_are_about_to_replace() {
    let project = Project::applied();
    project.write("hold", "");
    let mut ours = Running::new(project.command("apply -auto-approve -var greeting=hi"));
    ours.wait_for("held");
    let waiting = tofu(&project, "state rm -no-color -lock-timeout=1m folder_note.note").spawn();
    // It gives up at once on a holder without an id.
    assert_has(finish(waiting.unwrap()).err, &["OperationTypeApply", "ID:        \n"]);
}

#[test]
#[ignore = "needs tofu"]
fn state_edits_print_and_leave_what_tofus_do() {
    let (ours, theirs) = (Project::applied(), Project::new());
    theirs.write("pulled", &ours.ok("state pull"));
    for words in [
        "state push pulled",
        "state mv -dry-run folder_note.note[\"a\"] folder_note.other",
        "state mv folder_note.note[\"a\"] module.m.folder_note.one[0]",
        "state mv module.m module.n[\"x\"]",
        "state list",
        "state rm -dry-run folder_note.note",
        "state rm module.n[\"x\"]",
        "state list",
    ] {
        ours.write("pulled", &theirs.read("pulled"));
        let ran = finish(tofu(&theirs, words).spawn().unwrap());
        // It names a module that moves, where we name each instance.
        if !words.starts_with("state mv module") {
            assert_eq!(ran.out, ours.ok(words), "{words}: {}", ran.err);
        } else {
            ours.ok(words);
        }
    }
}

#[test]
#[ignore = "needs tofu"]
fn tofu_still_works_in_a_folder_that_we_have_initialized() {
    let project = Project::new();
    project.ok("init -backend-config=path=ours");
    project.write("main.tf", "variable \"greeting\" {}\nvariable \"files\" {}\n");
    let ran = finish(tofu(&project, "plan -no-color").spawn().unwrap());
    assert_eq!(ran.code, 0, "{ran:?}");
}
