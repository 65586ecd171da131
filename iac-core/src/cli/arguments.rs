//! Reads the program's arguments.

use std::ffi::OsString;
use std::io::Write;
use std::num::NonZeroUsize;
use std::path::PathBuf;
use std::process::ExitCode;
use std::time::Duration;

use clap::ArgMatches;
use clap::error::{ContextKind, ErrorKind};

use super::grammar::grammar;
use crate::plan::Input;
use crate::text::printable;

pub(super) struct Invocation {
    pub chdir: Option<PathBuf>,
    pub colour: bool,
    pub lock_timeout: Duration,
    pub command: Command,
}

pub(super) enum Command {
    Change(ChangeOptions),
    Init(InitOptions),
    Inspect(Inspection),
    Upkeep(Upkeep),
    Workspace(WorkspaceCommand),
}

pub(super) struct ChangeOptions {
    pub applies: bool,
    pub destroys: bool,
    pub auto_approve: bool,
    pub detailed_exit_code: bool,
    pub may_ask: bool,
    pub locks: bool,
    pub accept_new_platform: bool,
    pub parallelism: Option<NonZeroUsize>,
    /// In the order given, which is their precedence.
    pub variables: Vec<Input>,
    pub save_as: Option<PathBuf>,
    pub saved: Option<PathBuf>,
}

pub(super) struct InitOptions {
    pub settings: Vec<String>,
    pub migrate: bool,
    pub force_copy: bool,
    pub reconfigure: bool,
    pub may_ask: bool,
}

pub(super) enum Inspection {
    Output { name: Option<String>, json: bool, raw: bool },
    Show,
    ShowPlan(PathBuf),
    StateList(Vec<String>),
}

pub(super) enum Upkeep {
    Remove(Vec<String>),
    Encrypt,
    Decrypt,
    ForceUnlock { id: String, force: bool },
}

pub(super) enum WorkspaceCommand {
    List,
    Show,
    New(String),
    Select { name: String, or_create: bool },
    Delete { name: String, force: bool },
}

/// Every long flag, and whether a separate value follows it.
fn flags(command: &clap::Command) -> Vec<(String, bool)> {
    let own = command
        .get_arguments()
        .filter_map(|arg| Some((arg.get_long()?.to_owned(), !arg.is_require_equals_set())));
    own.chain(command.get_subcommands().flat_map(flags)).collect()
}

/// Terraform's long flags have one dash, which clap would read as a bundle of short ones.
fn with_double_dashes(
    words: impl Iterator<Item = OsString>,
    flags: &[(String, bool)],
) -> Vec<OsString> {
    let (mut is_value, mut flags_ended) = (true, false);
    let rewrite = |word: OsString| {
        let text = word.to_string_lossy().into_owned();
        if std::mem::take(&mut is_value) || flags_ended || !text.starts_with('-') {
            return word;
        }
        flags_ended = text == "--";
        is_value = flags
            .iter()
            .any(|(name, takes_value)| *takes_value && name == text.trim_start_matches('-'));
        let mut rewritten =
            OsString::from(if text.starts_with("--") || text.len() <= 2 { "" } else { "-" });
        rewritten.push(word);
        rewritten
    };
    words.map(rewrite).collect()
}

/// On a request for help or a mistake, prints it and gives the exit code.
pub(super) fn parse(words: impl Iterator<Item = OsString>) -> Result<Invocation, ExitCode> {
    let grammar = grammar();
    let words = with_double_dashes(words, &flags(&grammar));
    grammar.try_get_matches_from(words).map(|matches| invocation(&matches)).map_err(
        |mut problem| {
            // Its tip to put `--` before an unknown flag is never what was meant.
            if problem.kind() == ErrorKind::UnknownArgument {
                problem.remove(ContextKind::Suggested);
            }
            let text =
                problem.to_string().replacen("error: ", "Error: ", 1).replace("[=<BOOL>]", "");
            let text = [" --", "'--", "[--"]
                .iter()
                .fold(text, |text, dashes| text.replace(dashes, &dashes[..2]));
            let text: String = text.lines().map(|line| format!("{}\n", printable(line))).collect();
            // clap would exit with 2, which callers of -detailed-exitcode read as "changes pending".
            if problem.use_stderr() {
                let _ = std::io::stderr().write_all(text.as_bytes());
                ExitCode::FAILURE
            } else {
                let _ = std::io::stdout().write_all(text.as_bytes());
                ExitCode::SUCCESS
            }
        },
    )
}

/// `None` also where the command has no such flag.
fn value<T: Clone + Send + Sync + 'static>(matches: &ArgMatches, name: &str) -> Option<T> {
    matches.try_get_one(name).ok().flatten().cloned()
}

fn invocation(matches: &ArgMatches) -> Invocation {
    let (mut words, mut flags) = (Vec::new(), matches);
    while let Some((word, inner)) = flags.subcommand() {
        words.push(word);
        flags = inner;
    }
    let is_on = |name| value(flags, name) == Some(true);
    let text = |name| value::<String>(flags, name).unwrap_or_default();
    let texts = |name| flags.get_many(name).into_iter().flatten().cloned().collect();
    let command = match words[..] {
        [name @ ("plan" | "apply" | "destroy")] => Command::Change(change_options(name, flags)),
        ["init"] => Command::Init(InitOptions {
            settings: texts("backend-config"),
            migrate: is_on("migrate-state") || is_on("force-copy"),
            force_copy: is_on("force-copy"),
            reconfigure: is_on("reconfigure"),
            may_ask: value(flags, "input") != Some(false),
        }),
        ["output"] => Command::Inspect(Inspection::Output {
            name: value(flags, "name"),
            json: is_on("json"),
            raw: is_on("raw"),
        }),
        ["state", "list"] => Command::Inspect(Inspection::StateList(texts("address"))),
        ["state", "rm"] => Command::Upkeep(Upkeep::Remove(texts("address"))),
        ["state", "encrypt"] => Command::Upkeep(Upkeep::Encrypt),
        ["state", "decrypt"] => Command::Upkeep(Upkeep::Decrypt),
        ["force-unlock"] => {
            Command::Upkeep(Upkeep::ForceUnlock { id: text("id"), force: is_on("force") })
        }
        ["workspace", verb] => Command::Workspace(match verb {
            "list" => WorkspaceCommand::List,
            "new" => WorkspaceCommand::New(text("name")),
            "select" => {
                WorkspaceCommand::Select { name: text("name"), or_create: is_on("or-create") }
            }
            "delete" => WorkspaceCommand::Delete { name: text("name"), force: is_on("force") },
            _ => WorkspaceCommand::Show,
        }),
        _ => Command::Inspect(value(flags, "plan").map_or(Inspection::Show, Inspection::ShowPlan)),
    };
    Invocation {
        chdir: value(matches, "chdir"),
        colour: value(matches, "no-color") != Some(true),
        lock_timeout: value(flags, "lock-timeout").unwrap_or_default(),
        command,
    }
}

fn change_options(command: &str, flags: &ArgMatches) -> ChangeOptions {
    let positions = |name| flags.indices_of(name).into_iter().flatten();
    let assignments = flags.get_many("var").into_iter().flatten().cloned().map(Input::Var);
    let files = flags.get_many("var-file").into_iter().flatten().cloned().map(Input::VarFile);
    let mut variables: Vec<_> =
        positions("var").zip(assignments).chain(positions("var-file").zip(files)).collect();
    variables.sort_by_key(|(position, _)| *position);
    let is_on = |name| value(flags, name) == Some(true);
    ChangeOptions {
        applies: command != "plan",
        destroys: command == "destroy" || is_on("destroy"),
        auto_approve: is_on("auto-approve"),
        detailed_exit_code: is_on("detailed-exitcode"),
        may_ask: value(flags, "input") != Some(false),
        locks: value(flags, "lock") != Some(false),
        save_as: value(flags, "out"),
        saved: value(flags, "plan"),
        accept_new_platform: is_on("accept-new-platform"),
        parallelism: flags.get_one("parallelism").copied(),
        variables: variables.into_iter().map(|(_, source)| source).collect(),
    }
}
