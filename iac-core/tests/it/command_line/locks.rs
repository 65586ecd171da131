//! `-lock`, `-lock-timeout` and `force-unlock`.

use super::{Project, Running};
use crate::harness::assert_has;

#[test]
fn a_run_waits_for_the_lock_and_then_sees_what_its_holder_did() {
    let project = Project::new();
    let mut first = project.held_apply();
    assert_has(project.error("plan -lock-timeout=200ms"), &["Error acquiring the state lock"]);
    let mut second = Running::new(project.command("apply -lock=true -lock-timeout=10m"));
    second.wait_for("Waiting for the state lock, which ");
    project.let_go();
    assert_eq!(first.exit_code(), Some(0));
    second.wait_for("No changes.");
    assert_eq!(second.exit_code(), Some(0));
}

#[test]
fn only_a_plan_goes_on_without_the_lock() {
    let project = Project::new();
    let _first = project.held_apply();
    assert_has(project.ok("plan -lock=false -lock-timeout=0s"), &["Plan: 1 to add"]);
    assert_has(project.error("apply -auto-approve -lock=false"), &["spares only a plan"]);
}

#[test]
fn force_unlock_asks_and_leaves_a_living_process_its_lock() {
    let project = Project::new();
    assert_has(project.error("force-unlock -force some-id"), &["is not locked"]);
    let _first = project.held_apply();
    assert_has(project.answering("force-unlock some-id", "no\n").err, &["cancelled"]);
    assert_has(project.answering("force-unlock some-id", "yes\n").err, &["still running"]);
}
