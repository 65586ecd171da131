//! One side's folder for one workload.

use std::path::PathBuf;
use std::time::Duration;
use std::{env, fmt, fs};

use iac_core::{Context, Result};
use serde_json::Value as Json;
use tempfile::TempDir;

use crate::Settings;
use crate::stopwatch::{self, Timing};

const STATE: &str = "terraform.tfstate";
/// For the runs that only prepare a workload.
pub const PATIENCE: Duration = Duration::from_secs(3600);

#[derive(Clone, PartialEq)]
pub enum Side {
    Ours,
    Peer(String),
}

impl fmt::Display for Side {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(if let Self::Peer(program) = self { program } else { "iac-core" })
    }
}

/// The same infrastructure, in both languages.
pub struct Stack {
    /// What `BENCH_STACK` calls ours.
    pub name: &'static str,
    pub hcl: &'static str,
    pub variables: Json,
}

pub struct Project {
    pub side: Side,
    folder: TempDir,
    environment: Vec<(String, String)>,
}

impl Project {
    pub fn new(settings: &Settings, side: &Side, stack: &Stack) -> Result<Self> {
        // Not in the system's temporary folder, which may be in memory: durability has to cost.
        let folder = TempDir::new_in(env!("CARGO_TARGET_TMPDIR"))?;
        let environment = vec![("BENCH_STACK".to_owned(), stack.name.to_owned())];
        let project = Self { side: side.clone(), folder, environment };
        fs::write(project.path("terraform.tfvars.json"), stack.variables.to_string())?;
        if *side != Side::Ours {
            fs::write(project.path("main.tf"), stack.hcl)?;
            let plugins = settings.plugins.clone().unwrap_or_else(|| project.path(""));
            project.run(&["init", &format!("-plugin-dir={}", plugins.display())], PATIENCE)?;
        }
        Ok(project)
    }

    /// With a simulator's `env()`.
    pub fn on(mut self, environment: Vec<(String, String)>) -> Self {
        self.environment.extend(environment);
        self
    }

    pub fn run(&self, words: &[&str], cap: Duration) -> Result<Timing> {
        let mut command = stopwatch::command(match &self.side {
            Side::Ours => env!("CARGO_BIN_EXE_bench-stack"),
            Side::Peer(program) => program,
        })?;
        // Nothing of the caller's own: no credentials, no proxy, no CLI configuration.
        (command.args(words).arg("-no-color").current_dir(&self.folder).env_clear())
            .env("PATH", env::var_os("PATH").unwrap_or_default())
            .env("HOME", self.folder.path())
            .envs([("CHECKPOINT_DISABLE", "1"), ("AWS_EC2_METADATA_DISABLED", "true")])
            .envs(self.environment.iter().cloned());
        stopwatch::time(&mut command, cap)
    }

    /// A plan that has to add exactly `count` resources.
    pub fn plan(&self, count: usize, cap: Duration) -> Result<Timing> {
        let expected = match count {
            0 => "No changes.".to_owned(),
            _ => format!("Plan: {count} to add, 0 to change, 0 to destroy."),
        };
        checked(self.run(&["plan"], cap)?, &expected)
    }

    /// An apply that has to add exactly `count` resources, and to record them.
    pub fn apply(&self, count: usize, parallelism: usize, cap: Duration) -> Result<Timing> {
        let words = ["apply", "-auto-approve", &format!("-parallelism={parallelism}")];
        checked(self.run(&words, cap)?, &format!(" {count} added, 0 changed, 0 destroyed."))
    }

    pub fn state(&self) -> Result<Json> {
        serde_json::from_slice(&fs::read(self.path(STATE))?).context("the state")
    }

    pub fn set_state(&self, state: &Json) -> Result<()> {
        Ok(fs::write(self.path(STATE), serde_json::to_vec_pretty(state)?)?)
    }

    pub fn recorded(&self) -> Result<usize> {
        let state = self.state()?;
        let entries = state["resources"].as_array().into_iter().flatten();
        let managed = entries.filter(|entry| entry["mode"] == "managed");
        Ok(managed.filter_map(|entry| entry["instances"].as_array()).map(Vec::len).sum())
    }

    fn path(&self, name: &str) -> PathBuf {
        self.folder.path().join(name)
    }
}

fn checked(timing: Timing, expected: &str) -> Result<Timing> {
    match timing.is_capped || timing.summary.contains(expected) {
        true => Ok(timing),
        false => Err(format!("expected {expected:?}, and got {:?}", timing.summary).into()),
    }
}

/// Fails unless a run that ended by itself left `expected` of something.
pub fn require_count(timing: &Timing, what: &str, found: usize, expected: usize) -> Result<()> {
    match timing.is_capped || found == expected {
        true => Ok(()),
        false => Err(format!("there are {found} {what}, not {expected}").into()),
    }
}
