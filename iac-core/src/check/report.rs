//! The outcome of a check, and its text.

use std::fmt;

use super::Platform;
use crate::Diagnostic;
use crate::render::folded;
use crate::text::{listed, printable};

/// A privilege that is missing on each of a thousand VMs is not a thousand pieces of news.
const MOST_PERMISSIONS_SHOWN: usize = 30;

/// What [`Engine::check`](crate::Engine::check) found. `Display` gives what the command prints.
#[derive(Clone, Debug)]
#[must_use]
#[non_exhaustive]
pub struct Report {
    /// One for each declared provider that has a platform, in the order declared.
    pub platforms: Vec<Platform>,
    /// Replies that a backend could not understand. Each names its request, and not its body.
    pub unreadable_replies: Vec<Diagnostic>,
    /// All other errors, and the warnings.
    pub diagnostics: Vec<Diagnostic>,
}

impl Report {
    /// Whether there is no missing permission, no unreadable reply and no other error.
    pub fn passed(&self) -> bool {
        self.failures().is_empty()
    }

    fn failures(&self) -> Vec<String> {
        let missing = self.platforms.iter().map(|it| it.missing_permissions.len()).sum();
        let errors = self.diagnostics.iter().filter(|it| it.is_error()).count();
        let counts = [
            (missing, "missing permission", "missing permissions"),
            (self.unreadable_replies.len(), "unreadable reply", "unreadable replies"),
            (errors, "error", "errors"),
        ];
        let counts = counts.into_iter().filter(|(count, ..)| *count > 0);
        counts.map(|(n, one, many)| format!("{n} {}", if n == 1 { one } else { many })).collect()
    }
}

impl fmt::Display for Report {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        for platform in &self.platforms {
            writeln!(f, "provider {}", printable(&platform.provider))?;
            for (label, text) in rows(platform) {
                writeln!(f, "  {label:9}  {}", printable(&text))?;
            }
            writeln!(f)?;
        }
        for reply in folded(&self.unreadable_replies) {
            writeln!(f, "Unreadable reply: {reply}\n")?;
        }
        for other in folded(&self.diagnostics) {
            writeln!(f, "{}: {other}\n", if other.is_error() { "Error" } else { "Warning" })?;
        }
        match self.failures() {
            none if none.is_empty() => writeln!(f, "The check passed. Nothing was changed."),
            some => writeln!(f, "The check failed, with {}. Nothing was changed.", listed(some)),
        }
    }
}

fn rows(platform: &Platform) -> Vec<(&'static str, String)> {
    if !platform.is_connected {
        return vec![("login", "failed".to_owned())];
    }
    let version = platform.version.as_ref().zip(platform.written_for.as_ref());
    let version = version.map(|(found, ours)| format!("{found} (written for {ours})"));
    let mut rows = vec![
        ("version", version.unwrap_or_else(|| "unknown".to_owned())),
        ("login", platform.user.clone().unwrap_or_else(|| "accepted".to_owned())),
    ];
    let missing = &platform.missing_permissions;
    rows.extend(missing.iter().take(MOST_PERMISSIONS_SHOWN).map(|(permission, types)| {
        let types = listed(types.iter().map(ToString::to_string).collect());
        ("missing", format!("{permission}, for {types}"))
    }));
    let more = missing.len().saturating_sub(MOST_PERMISSIONS_SHOWN);
    rows.extend((more > 0).then(|| ("missing", format!("{more} more, which -json lists"))));
    rows.extend(platform.unchecked.iter().map(|what| ("unchecked", what.clone())));
    rows
}
