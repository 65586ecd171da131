//! From the words that Terraform's users type to those that clap reads.

use std::ffi::OsString;

use clap::Command;

use crate::{Context, Result};

const EXTRA: &str = "TF_CLI_ARGS";

pub(super) struct Words {
    /// The program's name comes first.
    pub all: Vec<OsString>,
    /// The command, such as `state` and `list`, as far as it is known.
    pub command: Vec<String>,
}

impl Words {
    pub(super) fn new(typed: impl Iterator<Item = OsString>, grammar: &Command) -> Result<Self> {
        let flags = flags(grammar);
        let mut typed: Vec<OsString> = typed.collect();
        let (mut command, mut level) = (Vec::new(), grammar);
        let (mut at, mut end) = (1, typed.len());
        while let Some(word) = typed.get(at).filter(|_| level.has_subcommands()) {
            let word = word.to_string_lossy().into_owned();
            if let Some(inner) = level.find_subcommand(&word) {
                command.push(word);
                (level, end) = (inner, at + 1);
            } else if !word.starts_with('-') && word != "help" {
                break;
            } else if command.is_empty() && matches!(flag_name(&word), "v" | "version") {
                typed[at] = "version".into();
                continue;
            } else if command.is_empty() && matches!(flag_name(&word), "list" | "host") {
                // This is how Ansible calls a dynamic inventory.
                typed.insert(at, "inventory".into());
                continue;
            } else if takes_value(&word, &flags) {
                at += 1;
            }
            at += 1;
        }
        let wants_help = typed.iter().take(end).skip(1).any(|word| word == "help");
        if !level.has_subcommands() && !wants_help {
            // As in Terraform, the general ones come later and so win.
            let own = format!("{EXTRA}_{}", command.join("_").replace('-', "_"));
            let extra = [from_environment(&own)?, from_environment(EXTRA)?].concat();
            typed.splice(end..end, extra);
        }
        Ok(Self { all: with_double_dashes(typed, &flags), command })
    }

    /// The name that the program was called by.
    pub(super) fn program(&self) -> String {
        let path = std::path::Path::new(self.all.first().map_or("".as_ref(), OsString::as_os_str));
        path.file_name().map_or("stack".into(), |name| name.to_string_lossy().into_owned())
    }
}

fn from_environment(variable: &str) -> Result<Vec<OsString>> {
    let text = std::env::var_os(variable).unwrap_or_default();
    let text = text.to_str().context(format_args!("{variable} is not valid UTF-8"))?;
    let words = shlex::split(text);
    let words = words.context(format_args!("{variable} has a quote that is never closed"))?;
    Ok(words.into_iter().map(Into::into).collect())
}

/// Every long flag, and whether a separate value follows it.
fn flags(command: &Command) -> Vec<(&str, bool)> {
    let own = command
        .get_arguments()
        .filter_map(|arg| Some((arg.get_long()?, !arg.is_require_equals_set())));
    own.chain(command.get_subcommands().flat_map(flags)).collect()
}

fn flag_name(word: &str) -> &str {
    word.trim_start_matches('-').split('=').next().unwrap_or_default()
}

fn takes_value(word: &str, flags: &[(&str, bool)]) -> bool {
    word.starts_with('-') && flags.contains(&(word.trim_start_matches('-'), true))
}

/// Terraform's long flags have one dash, which clap would read as a bundle of short ones.
fn with_double_dashes(words: Vec<OsString>, flags: &[(&str, bool)]) -> Vec<OsString> {
    let (mut is_value, mut flags_ended) = (true, false);
    let rewrite = |word: OsString| {
        let text = word.to_string_lossy().into_owned();
        if std::mem::take(&mut is_value) || flags_ended || !text.starts_with('-') {
            return word;
        }
        flags_ended = text == "--";
        is_value = takes_value(&text, flags);
        let mut rewritten =
            OsString::from(if text.starts_with("--") || text.len() <= 2 { "" } else { "-" });
        rewritten.push(word);
        rewritten
    };
    words.into_iter().map(rewrite).collect()
}

/// `text` from clap, with the flags spelt as Terraform spells them.
pub(super) fn with_single_dashes(text: &str) -> String {
    let mut pieces = text.split("--");
    let mut spelt = pieces.next().unwrap_or_default().to_owned();
    for piece in pieces {
        let starts_flag = piece.starts_with(|c: char| c.is_ascii_lowercase())
            && !spelt.ends_with(char::is_alphanumeric);
        spelt.extend([if starts_flag { "-" } else { "--" }, piece]);
    }
    spelt
}
