//! File modes, a damaged state, and a disk that takes no more.

use std::os::unix::fs::PermissionsExt;
use std::process::Command;

use super::secrets::files_in;
use super::{Project, finish};
use crate::harness::assert_has;

fn projects() -> [Project; 2] {
    [Project::new(), Project::new().with("IAC_ENCRYPTION_KEY", &"ab".repeat(32))]
}

#[test]
fn every_file_is_its_owners_alone() {
    let project = Project::new();
    project.write("tfplan", "");
    project.ok("init");
    project.ok("workspace new prod");
    project.ok("plan -out=tfplan");
    let _apply = project.held_apply();
    let mut files = files_in(&project.path(""));
    files.retain(|file| !["a", "hold", "terraform.tfvars"].iter().any(|own| file.ends_with(own)));
    assert!(files.len() >= 6, "{files:?}");
    for file in files {
        assert_eq!(file.metadata().unwrap().permissions().mode() & 0o777, 0o600, "{file:?}");
    }
}

#[test]
fn a_damaged_state_is_refused_and_its_backup_is_the_way_back() {
    for project in projects() {
        project.ok("apply -auto-approve");
        project.ok("apply -auto-approve -var greeting=later");
        let damaged = project.read("terraform.tfstate")[..200].to_owned();
        project.write("terraform.tfstate", &damaged);
        for words in ["apply -auto-approve", "state rm folder_note.note", "output"] {
            assert_has(project.error(words), &["it ends too early", "terraform.tfstate.backup"]);
        }
        assert_eq!(project.read("terraform.tfstate"), damaged);
        project.write("terraform.tfstate", &project.read("terraform.tfstate.backup"));
        assert_has(project.ok("plan"), &["0 to add, 2 to change"]);
    }
}

/// The kernel cuts each write short at the limit, as it does on a full disk.
#[test]
fn whichever_write_finds_the_disk_full_the_next_apply_loses_nothing() {
    let files: Vec<String> = (0..6).map(|number| format!("note{number}")).collect();
    let mut cut_short = 0;
    for blocks in [0, 1, 2, 4, 8] {
        for project in projects() {
            project.write("terraform.tfvars", &format!("files = {files:?}"));
            let plain = project.command("apply -auto-approve -parallelism=1");
            let mut limited = Command::new("/bin/sh");
            limited.args(["-c", &format!("trap '' XFSZ; ulimit -f {blocks}; exec \"$0\" \"$@\"")]);
            limited.arg(plain.get_program()).args(plain.get_args());
            let ran = finish(project.prepared(limited).spawn().unwrap());
            assert!(ran.code == 1 && ran.err.contains("File too large"), "{blocks}: {ran:?}");

            let made = files.iter().filter(|file| project.path(file).exists()).count();
            cut_short += usize::from(made > 0 && made < files.len());
            assert!(files_in(&project.path("")).iter().all(|file| {
                !file.ends_with("errored.tfstate") || std::fs::read(file).unwrap().ends_with(b"}\n")
            }));
            let added = format!("Resources: {} added", files.len() - made);
            assert_has(project.ok("apply -auto-approve"), &[&added, " 0 destroyed"]);
            assert_has(project.ok("plan"), &["No changes."]);
        }
    }
    assert!(cut_short >= 2, "the limit never struck in the middle of an apply");
}
