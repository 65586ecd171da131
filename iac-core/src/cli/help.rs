//! Help, complaints about the arguments, completions and the version.

use std::env::consts::{ARCH, OS};
use std::io::Write;
use std::process::ExitCode;

use clap::error::{ContextKind, ErrorKind};
use clap_complete::Shell;
use serde_json::json;

use super::console::Console;
use super::grammar::{grammar, with_bare_switches};
use super::words::{Words, with_single_dashes};
use crate::documents::TERRAFORM_VERSION;
use crate::text::printable;
use crate::{Context, Result};

/// Prints the help that was asked for, or what is wrong with `words`.
pub(super) fn explain(mut problem: clap::Error, words: &Words) -> ExitCode {
    // clap would exit with 2, which callers of -detailed-exitcode read as "changes pending".
    let is_mistake = problem.use_stderr();
    let text = match problem.kind() {
        ErrorKind::DisplayHelp | ErrorKind::DisplayHelpOnMissingArgumentOrSubcommand => help(words),
        kind => {
            // Its tip to put `--` before an unknown flag is never what was meant.
            if kind == ErrorKind::UnknownArgument {
                problem.remove(ContextKind::Suggested);
            }
            problem.to_string().replacen("error: ", "Error: ", 1).replace("[=<BOOL>]", "")
        }
    };
    let text = with_single_dashes(&text);
    let text: String = text.lines().map(|line| format!("{}\n", printable(line))).collect();
    if is_mistake {
        let _ = std::io::stderr().write_all(text.as_bytes());
        ExitCode::FAILURE
    } else {
        let _ = std::io::stdout().write_all(text.as_bytes());
        ExitCode::SUCCESS
    }
}

fn help(words: &Words) -> String {
    let asking = [vec![words.program()], words.command.clone(), vec!["--help".to_owned()]].concat();
    let answer = with_bare_switches(grammar()).try_get_matches_from(asking);
    answer.err().map(|help| help.to_string()).unwrap_or_default()
}

pub(super) fn completions(shell: &str, program: &str, console: Console) -> Result<()> {
    // The name goes into the script as it is.
    if !program.chars().all(|c| c.is_alphanumeric() || "-_.".contains(c)) {
        return Err(format!("a shell cannot complete a program named {program:?}").into());
    }
    let shell: Shell = shell.parse().ok().context("there are no completions for this shell")?;
    let mut script = Vec::new();
    // clap's script for bash completes nothing if the name that it is given has a dash.
    let name = if shell == Shell::Bash { program.replace(['-', '.'], "_") } else { program.into() };
    clap_complete::generate(shell, &mut with_bare_switches(grammar()), &name, &mut script);
    let script = String::from_utf8_lossy(&script);
    let respelt = script.lines().map(|line| match shell {
        Shell::Fish if line.starts_with("complete ") => line.replace(" -l ", " -o ") + "\n",
        Shell::Fish => format!("{line}\n"),
        Shell::Bash if line.trim_start().starts_with("complete ") => {
            format!("{}{program}\n", line.strip_suffix(&name).unwrap_or(line))
        }
        _ => with_single_dashes(line) + "\n",
    });
    console.answer(respelt.collect::<String>())
}

/// Callers choose their flags by Terraform's version, so ours comes second.
pub(super) fn version(json: bool, console: Console) -> Result<()> {
    let own = env!("CARGO_PKG_VERSION");
    let platform = format!("{}_{}", as_in_go(OS), as_in_go(ARCH));
    if json {
        return console.answer_json(&json!({
            "terraform_version": TERRAFORM_VERSION,
            "iac_version": own,
            "platform": platform,
            "provider_selections": {},
            "terraform_outdated": false,
        }));
    }
    console.answer(format_args!(
        "Terraform v{TERRAFORM_VERSION} compatible (iac-core {own})\non {platform}\n"
    ))
}

fn as_in_go(name: &str) -> &str {
    match name {
        "macos" => "darwin",
        "x86_64" => "amd64",
        "aarch64" => "arm64",
        "x86" => "386",
        other => other,
    }
}
