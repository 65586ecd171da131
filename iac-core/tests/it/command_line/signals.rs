//! Ctrl-C, SIGTERM and SIGKILL.

use std::process::{Command, Stdio};

use super::{Project, Running};
use crate::harness::assert_has;

pub(super) fn send(signal: &str, running: &Running) {
    let script = format!("kill -{signal} {}", running.child.id());
    assert!(Command::new("sh").args(["-c", &script]).status().unwrap().success());
}

#[test]
fn the_first_signal_lets_running_work_finish() {
    for signal in ["INT", "TERM"] {
        let project = Project::new();
        let mut apply = project.held_apply();
        send(signal, &apply);
        apply.wait_for("Interrupted");
        project.let_go();
        assert_eq!(apply.exit_code(), Some(1));
        assert_has(project.ok("plan"), &["Plan: 1 to add, 0 to change"]);
    }
}

#[test]
fn after_a_second_signal_or_a_kill_the_next_apply_carries_on() {
    for last in ["INT", "KILL"] {
        let project = Project::new();
        let mut apply = project.held_apply();
        send("INT", &apply);
        apply.wait_for("Interrupted");
        send(last, &apply);
        assert_ne!(apply.exit_code(), Some(0));
        project.let_go();
        assert_has(project.ok("show"), &["(interrupted; the next apply carries on)"]);
        assert_has(project.ok("apply -auto-approve"), &["1 added, 1 changed, 0 destroyed"]);
        assert!(!project.path("terraform.tfstate.journal").exists());
    }
}

#[test]
fn a_signal_ends_the_wait_for_the_lock() {
    let project = Project::new();
    let _holder = project.held_apply();
    let mut waiting = Running::new(project.command("plan -lock-timeout=1h"));
    waiting.wait_for("Waiting for the state lock");
    send("INT", &waiting);
    assert_eq!(waiting.exit_code(), Some(1));
}

#[test]
fn a_signal_at_the_prompt_changes_nothing() {
    let project = Project::new();
    let mut command = project.command("apply");
    command.stdin(Stdio::piped());
    let mut apply = Running::new(command);
    apply.wait_for("Only 'yes'");
    send("INT", &apply);
    assert_eq!(apply.exit_code(), Some(1));
    assert_eq!(std::fs::read_dir(project.path("")).unwrap().count(), 1);
}

#[test]
fn a_signal_does_not_kill_the_other_commands_that_lock() {
    let project = Project::new();
    let _apply = project.held_apply();
    for words in ["state rm folder_note.note", "init -force-copy -backend-config=path=moved"] {
        let mut waiting = Running::new(project.command(&format!("{words} -lock-timeout=1h")));
        waiting.wait_for("lock");
        send("INT", &waiting);
        assert_eq!(waiting.exit_code(), Some(1), "{words}");
    }
}
