//! The commands and their flags.

use std::ffi::OsString;
use std::io::Write;
use std::num::NonZeroUsize;
use std::path::PathBuf;
use std::process::ExitCode;

use clap::{Arg, ArgAction, ArgMatches, value_parser};

use crate::text::printable;

pub(super) struct Invocation {
    pub chdir: Option<PathBuf>,
    pub colour: bool,
    pub command: Command,
}

pub(super) enum Command {
    Change(ChangeOptions),
    Inspect(Inspection),
}

pub(super) struct ChangeOptions {
    pub applies: bool,
    pub destroys: bool,
    pub auto_approve: bool,
    pub detailed_exit_code: bool,
    pub may_ask: bool,
    pub accept_new_platform: bool,
    pub parallelism: Option<NonZeroUsize>,
    /// In the order given, which is their precedence.
    pub variables: Vec<VariableSource>,
}

pub(super) enum VariableSource {
    Assignment(String),
    File(PathBuf),
}

pub(super) enum Inspection {
    Output { name: Option<String>, json: bool, raw: bool },
    Show,
    StateList(Vec<String>),
    StateRemove(Vec<String>),
}

/// A flag that may also be written `-flag=false`.
fn switch(name: &'static str, help: &'static str) -> Arg {
    let flag = Arg::new(name).long(name).help(help).value_name("BOOL").hide_possible_values(true);
    let flag = flag.value_parser(clap::builder::BoolishValueParser::new());
    flag.num_args(0..=1).require_equals(true).default_missing_value("true")
}

fn option(name: &'static str, value: &'static str, help: &'static str) -> Arg {
    Arg::new(name).long(name).value_name(value).help(help)
}

fn planning(name: &'static str, about: &'static str) -> clap::Command {
    clap::Command::new(name).about(about).args([
        option("var", "NAME=VALUE", "Set a variable").action(ArgAction::Append),
        option("var-file", "FILE", "Read variables from a file")
            .action(ArgAction::Append)
            .value_parser(value_parser!(PathBuf)),
        option("parallelism", "N", "Run this many operations at once [default: 10]")
            .value_parser(value_parser!(NonZeroUsize)),
        switch("input", "With =false, never ask for anything"),
        switch(
            "accept-new-platform",
            "Go on although a server is not the one that state was written for",
        ),
    ])
}

fn grammar() -> clap::Command {
    let destroy = || switch("destroy", "Destroy everything in state");
    let approve = || switch("auto-approve", "Do not ask for `yes`");
    let addresses = || Arg::new("address").value_name("ADDRESS").action(ArgAction::Append);
    clap::Command::new("stack")
        .about("Plans and applies the infrastructure that this program declares.")
        .subcommand_required(true)
        .arg_required_else_help(true)
        .args_override_self(true)
        .arg(
            option("chdir", "DIR", "Work in this folder")
                .global(true)
                .value_parser(value_parser!(PathBuf)),
        )
        .arg(switch("no-color", "Print no colours").global(true))
        .subcommands([
            planning("plan", "Show what would change").args([
                destroy(),
                switch("detailed-exitcode", "Exit with 2 if anything would change"),
            ]),
            planning("apply", "Show what will change, ask, and do it").args([destroy(), approve()]),
            planning("destroy", "Destroy everything in state").arg(approve()),
            clap::Command::new("output").about("Print the outputs, or reveal one").args([
                Arg::new("name").value_name("NAME"),
                switch("json", "Print JSON, with sensitive values revealed"),
                switch("raw", "Print one text, number or boolean bare")
                    .requires("name")
                    .conflicts_with("json"),
            ]),
            clap::Command::new("show").about("Print the state"),
            clap::Command::new("state")
                .about("Look at or edit the state")
                .subcommand_required(true)
                .subcommands([
                    clap::Command::new("list").about("List addresses").arg(addresses()),
                    clap::Command::new("rm")
                        .about("Drop entries, and leave their objects")
                        .arg(addresses().required(true)),
                ]),
        ])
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
    grammar.try_get_matches_from(words).map(|matches| invocation(&matches)).map_err(|problem| {
        let text = problem.to_string().replacen("error: ", "Error: ", 1).replace("[=<BOOL>]", "");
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
    })
}

fn setting(matches: &ArgMatches, name: &str) -> Option<bool> {
    matches.try_get_one(name).ok().flatten().copied()
}

fn invocation(matches: &ArgMatches) -> Invocation {
    let addresses =
        |matches: &ArgMatches| matches.get_many("address").into_iter().flatten().cloned().collect();
    let command = match matches.subcommand() {
        Some(("output", flags)) => Command::Inspect(Inspection::Output {
            name: flags.get_one("name").cloned(),
            json: setting(flags, "json") == Some(true),
            raw: setting(flags, "raw") == Some(true),
        }),
        Some(("state", state)) => Command::Inspect(match state.subcommand() {
            Some(("rm", flags)) => Inspection::StateRemove(addresses(flags)),
            other => {
                Inspection::StateList(other.map(|(_, flags)| addresses(flags)).unwrap_or_default())
            }
        }),
        Some((name @ ("plan" | "apply" | "destroy"), flags)) => {
            Command::Change(change_options(name, flags))
        }
        _ => Command::Inspect(Inspection::Show),
    };
    Invocation {
        chdir: matches.get_one("chdir").cloned(),
        colour: setting(matches, "no-color") != Some(true),
        command,
    }
}

fn change_options(command: &str, flags: &ArgMatches) -> ChangeOptions {
    let positions = |name| flags.indices_of(name).into_iter().flatten();
    let assignments =
        flags.get_many("var").into_iter().flatten().cloned().map(VariableSource::Assignment);
    let files = flags.get_many("var-file").into_iter().flatten().cloned().map(VariableSource::File);
    let mut variables: Vec<_> =
        positions("var").zip(assignments).chain(positions("var-file").zip(files)).collect();
    variables.sort_by_key(|(position, _)| *position);
    let is_on = |name| setting(flags, name) == Some(true);
    ChangeOptions {
        applies: command != "plan",
        destroys: command == "destroy" || is_on("destroy"),
        auto_approve: is_on("auto-approve"),
        detailed_exit_code: is_on("detailed-exitcode"),
        may_ask: setting(flags, "input") != Some(false),
        accept_new_platform: is_on("accept-new-platform"),
        parallelism: flags.get_one("parallelism").copied(),
        variables: variables.into_iter().map(|(_, source)| source).collect(),
    }
}
