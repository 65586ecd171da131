//! `-target`, `-exclude`, `-replace` and the refresh flags.

use super::Project;
use crate::harness::assert_has;

const A: &str = "folder_note.note[\"a\"]";
const B: &str = "folder_note.note[\"b\"]";

#[test]
fn a_part_of_the_stack_is_applied_replaced_and_destroyed() {
    let project = Project::new();
    assert_has(project.ok(&format!("apply -auto-approve -exclude {B}")), &["1 added"]);
    assert!(project.path("a").exists() && !project.path("b").exists());
    assert_has(project.ok(&format!("apply -auto-approve -target={B}")), &["1 added"]);
    let replaced = project.ok(&format!("apply -auto-approve -replace {A} -replace {B}"));
    assert_has(replaced, &["2 added, 0 changed, 2 destroyed"]);
    assert_has(project.ok(&format!("destroy -auto-approve -target {A}")), &["1 destroyed"]);
    assert!(!project.path("a").exists() && project.path("b").exists());

    assert_has(project.error("plan -target=a..b"), &["-target", "not an address"]);
    assert_has(project.error("plan -destroy -refresh-only"), &["cannot be used together"]);
}

#[test]
fn drift_is_recorded_without_a_change_or_not_looked_for() {
    let project = Project::applied();
    project.write("a", "edited");
    assert_eq!(project.run("plan -detailed-exitcode -refresh=false").code, 0);
    assert_eq!(project.run("plan -detailed-exitcode -refresh-only").code, 2);
    assert_has(project.answering("apply -refresh-only", "no\n").out, &["record these changes"]);
    assert_has(project.ok("refresh"), &["0 added, 0 changed, 0 destroyed"]);
    assert_eq!(project.read("a"), "edited");
    assert_eq!(project.run("plan -detailed-exitcode -refresh-only").code, 0);
    assert_has(project.ok("plan -refresh=false"), &["1 to change"]);
}

#[test]
fn a_saved_plan_keeps_its_reach_whatever_its_apply_is_given() {
    let project = Project::new();
    project.ok(&format!("plan -out=tfplan -target {A}"));
    for flag in [&format!("-exclude {A}"), &format!("-replace {A}"), "-refresh-only"] {
        assert_has(project.error(&format!("apply {flag} tfplan")), &["made without it"]);
    }
    assert_has(project.ok(&format!("apply -target {B} tfplan")), &["does not change", "1 added"]);
    assert!(project.path("a").exists() && !project.path("b").exists());
}
