//! Runs each workload for us, OpenTofu and Terraform in turn. See `docs/performance.md`.

mod project;
mod race;
mod stopwatch;
mod workloads;

use std::path::PathBuf;
use std::time::Duration;

use clap::{Arg, ArgAction, Command, value_parser};
use iac_core::{Context, Result};

use crate::project::Side;
use crate::workloads::WORKLOADS;

struct Settings {
    /// Ours comes first.
    sides: Vec<Side>,
    plugins: Option<PathBuf>,
    rounds: usize,
    cap: Duration,
}

fn main() -> Result<()> {
    if let Some(outcome) = stopwatch::run_if_asked() {
        return outcome;
    }
    let given = command_line().get_matches();
    let peers = given.get_many::<String>("peer").into_iter().flatten();
    let peers = peers.filter(|_| !given.get_flag("alone")).cloned().map(Side::Peer);
    let plugins = given.get_one::<PathBuf>("plugins").map(|folder| folder.canonicalize());
    let settings = Settings {
        sides: [Side::Ours].into_iter().chain(peers).collect(),
        plugins: plugins.transpose().context("--plugins")?,
        rounds: given.get_one::<u16>("rounds").copied().unwrap_or(1).into(),
        cap: Duration::from_secs(given.get_one("cap").copied().unwrap_or_default()),
    };
    let chosen: Vec<&String> = given.get_many("workload").into_iter().flatten().collect();
    for (name, run) in WORKLOADS {
        if chosen.is_empty() || chosen.iter().any(|one| *one == name) {
            run(&settings).context(name)?;
        }
    }
    Ok(())
}

fn command_line() -> Command {
    let option = |name: &'static str, help: &'static str| Arg::new(name).long(name).help(help);
    Command::new("compare").args([
        Arg::new("workload").num_args(0..).value_parser(WORKLOADS.map(|(name, _)| name)),
        option("plugins", "The peers' providers, laid out as for `init -plugin-dir`")
            .value_parser(value_parser!(PathBuf)),
        option("peer", "A program to compare with")
            .action(ArgAction::Append)
            .default_values(["tofu", "terraform"]),
        option("alone", "Compare with nothing").action(ArgAction::SetTrue),
        option("rounds", "How often to run each side, unless it uses up the cap first")
            .value_parser(value_parser!(u16).range(1..))
            .default_value("5"),
        option("cap", "Seconds after which a run is stopped")
            .value_parser(value_parser!(u64).range(1..))
            .default_value("120"),
        // Cargo passes it.
        option("bench", "").action(ArgAction::SetTrue).hide(true),
    ])
}
