//! The command line as real processes, on a real server.

use std::io::{BufRead, BufReader};
use std::process::{Child, Command, Stdio};

use serde_json::Value as Json;

use super::given;
use crate::harness::assert_has;
use crate::stores::{lock_error, open};

struct Folder(tempfile::TempDir);

impl Folder {
    fn start(&self, words: &str) -> Child {
        let mut command = Command::new(env!("CARGO_BIN_EXE_test-stack"));
        command.args(words.split(' ')).current_dir(self.0.path());
        command.env_clear().env("HOME", self.0.path());
        command.stdin(Stdio::null()).stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap()
    }

    fn write(&self, name: &str, text: &str) {
        std::fs::write(self.0.path().join(name), text).unwrap();
    }
}

#[track_caller]
fn ok(child: Child) -> String {
    let output = child.wait_with_output().unwrap();
    let text = String::from_utf8([output.stdout, output.stderr].concat()).unwrap();
    assert!(output.status.success() && !text.contains(&given("PASSWORD")), "{text}");
    text
}

/// Moves a local state to the store, races eight applies there, and kills a ninth.
pub async fn migrate_race_and_die(kind: &str, settings: &Json) {
    let (folder, store) = (Folder(tempfile::tempdir().unwrap()), open(kind, settings));
    let apply =
        |files| folder.start(&format!("apply -auto-approve -lock-timeout=10m -var files={files}"));
    ok(apply(r#"["a"]"#));
    let lines =
        settings.as_object().unwrap().iter().map(|(name, value)| format!("{name} = {value}\n"));
    folder.write("team.tfbackend", &format!("type = {kind:?}\n{}", lines.collect::<String>()));
    ok(folder.start("init -backend-config=team.tfbackend -migrate-state -force-copy"));
    assert_has(String::from_utf8_lossy(store.read().await.unwrap().snapshot()), &["folder_note"]);

    let racers: Vec<_> = (0..8).map(|_| apply(r#"["a","b"]"#)).collect();
    let outputs: Vec<_> = racers.into_iter().map(ok).collect();
    assert_eq!(outputs.iter().filter(|text| text.contains("1 added")).count(), 1, "{outputs:#?}");

    folder.write("hold", "");
    let mut doomed = apply(r#"["a","b","c"]"#);
    let mut lines = BufReader::new(doomed.stdout.as_mut().unwrap()).lines();
    assert!(lines.any(|line| line.unwrap().contains("held")));
    let id = lock_error(&*store).await.lock_holder().unwrap().id.clone();
    doomed.kill().unwrap();
    doomed.wait().unwrap();
    std::fs::remove_file(folder.0.path().join("hold")).unwrap();
    if kind == "s3" {
        assert!(!store.read().await.unwrap().journal().is_empty());
        ok(folder.start(&format!("force-unlock -force {id}")));
    }

    // Only a run that has the record of "c" removes it.
    assert!(folder.0.path().join("c").exists());
    ok(apply(r#"["a","b"]"#));
    assert!(!folder.0.path().join("c").exists());
    assert_eq!(ok(folder.start("state list")).lines().count(), 2);
}
