//! The command line, through a real process.

mod ansible;
mod check;
mod commands;
mod describing;
#[cfg(unix)]
mod disk;
mod help;
mod init;
mod locks;
#[cfg(target_os = "linux")]
mod opentofu;
mod plan_options;
#[cfg(unix)]
mod remote;
mod saved_plans;
mod secrets;
#[cfg(unix)]
mod signals;
mod state_edits;
mod streams;
mod takeover;
mod workspaces;

use std::io::{BufRead, BufReader, Write};
use std::path::PathBuf;
use std::process::{Child, ChildStdout, Command, Stdio};

use serde_json::Value as Json;
use tempfile::TempDir;

/// A folder in which the program in `tests/stack` runs.
struct Project {
    folder: TempDir,
    environment: Vec<(&'static str, String)>,
}

#[derive(Debug)]
struct Ran {
    code: i32,
    out: String,
    err: String,
}

impl Project {
    fn new() -> Self {
        let project = Self { folder: tempfile::tempdir().unwrap(), environment: Vec::new() };
        project.write("terraform.tfvars", "greeting = \"hello\"\nfiles = [\"a\", \"b\"]\n");
        project
    }

    /// A stack with a module, whose variable `region` is required and unset.
    fn regional() -> Self {
        let project = Self::new().with("TEST_REGIONAL", "1");
        project.write("terraform.tfvars", "");
        project
    }

    fn applied() -> Self {
        let project = Self::new();
        project.ok("apply -auto-approve");
        project
    }

    fn with(mut self, variable: &'static str, value: &str) -> Self {
        self.environment.push((variable, value.to_owned()));
        self
    }

    fn read(&self, name: &str) -> String {
        std::fs::read_to_string(self.path(name)).unwrap()
    }

    fn path(&self, name: &str) -> PathBuf {
        self.folder.path().join(name)
    }

    fn write(&self, name: &str, text: &str) {
        std::fs::write(self.path(name), text).unwrap();
    }

    fn command(&self, words: &str) -> Command {
        let mut command = Command::new(env!("CARGO_BIN_EXE_test-stack"));
        command.args(words.split_whitespace());
        self.prepared(command)
    }

    fn prepared(&self, mut command: Command) -> Command {
        command.current_dir(self.folder.path()).env_clear().envs(self.environment.clone());
        command.stdin(Stdio::null()).stdout(Stdio::piped()).stderr(Stdio::piped());
        command
    }

    fn run(&self, words: &str) -> Ran {
        finish(self.command(words).spawn().unwrap())
    }

    #[track_caller]
    fn ok(&self, words: &str) -> String {
        let ran = self.run(words);
        assert!(ran.code == 0 && ran.err.is_empty(), "{ran:?}");
        ran.out
    }

    #[track_caller]
    fn error(&self, words: &str) -> String {
        let ran = self.run(words);
        assert!(ran.code == 1 && ran.err.contains("Error: "), "{ran:?}");
        ran.err
    }

    #[track_caller]
    fn json(&self, words: &str) -> Json {
        serde_json::from_str(&self.ok(words)).unwrap()
    }

    fn answering(&self, words: &str, answer: &str) -> Ran {
        let mut child = self.command(words).stdin(Stdio::piped()).spawn().unwrap();
        child.stdin.take().unwrap().write_all(answer.as_bytes()).unwrap();
        finish(child)
    }

    /// An apply that has written the file `a` and stays in its creation, with `b` still to come.
    fn held_apply(&self) -> Running {
        self.write("hold", "");
        let mut running = Running::new(self.command("apply -auto-approve -parallelism=1"));
        running.wait_for("held");
        running
    }

    fn let_go(&self) {
        std::fs::remove_file(self.path("hold")).unwrap();
    }
}

fn finish(child: Child) -> Ran {
    let output = child.wait_with_output().unwrap();
    let text = |bytes| String::from_utf8(bytes).unwrap();
    Ran { code: output.status.code().unwrap(), out: text(output.stdout), err: text(output.stderr) }
}

/// A process that is killed if its test fails.
struct Running {
    child: Child,
    out: BufReader<ChildStdout>,
}

impl Running {
    fn new(mut command: Command) -> Self {
        let mut child = command.stdout(Stdio::piped()).spawn().unwrap();
        Self { out: BufReader::new(child.stdout.take().unwrap()), child }
    }

    #[track_caller]
    fn wait_for(&mut self, text: &str) {
        let found = (&mut self.out).lines().any(|line| line.unwrap().contains(text));
        assert!(found, "the program ended without printing {text:?}");
    }

    fn exit_code(&mut self) -> Option<i32> {
        std::io::copy(&mut self.out, &mut std::io::sink()).unwrap();
        self.child.wait().unwrap().code()
    }
}

impl Drop for Running {
    fn drop(&mut self) {
        let _ = self.child.kill();
        let _ = self.child.wait();
    }
}
