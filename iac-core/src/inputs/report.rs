//! The errors and warnings of one load, and the sources that they point into.

use std::collections::HashSet;

use super::Loaded;
use super::limits::MOST_REPORTED;
use super::node::{Flaw, Place};
use crate::{Diagnostic, Error, Location, Result, Severity};

/// How a warning ends when it is about something that was passed over.
pub(crate) const IGNORED: &str = ", and is ignored";

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Origin {
    File,
    Environment,
    Assignment,
}

#[derive(Default)]
pub(crate) struct Report {
    sources: Vec<(String, Origin)>,
    errors: Vec<Diagnostic>,
    warnings: Vec<Diagnostic>,
    /// Places of YAML anchors that an alias uses: their keys are there for that purpose.
    pub(crate) anchors: HashSet<Place>,
}

impl Report {
    pub(crate) fn add_source(&mut self, name: impl ToString, origin: Origin) -> Place {
        self.sources.push((name.to_string(), origin));
        Place { source: self.sources.len() as u32, line: 0 }
    }

    fn source(&self, at: Place) -> Option<&(String, Origin)> {
        self.sources.get((at.source as usize).checked_sub(1)?)
    }

    pub(crate) fn origin(&self, at: Place) -> Origin {
        self.source(at).map_or(Origin::File, |(_, origin)| *origin)
    }

    pub(crate) fn location(&self, at: Place) -> Option<Location> {
        let (name, origin) = self.source(at)?;
        let location = Location::new(name);
        let has_line = at.line > 0 && *origin == Origin::File;
        Some(if has_line { location.with_line(at.line as usize) } else { location })
    }

    pub(crate) fn add(&mut self, diagnostic: Diagnostic, at: Place) {
        let location = self.location(at);
        let list = match diagnostic.severity() {
            Severity::Error => &mut self.errors,
            Severity::Warning => &mut self.warnings,
        };
        // One more than is shown, to know that there are more.
        if list.len() <= MOST_REPORTED {
            list.push(location.into_iter().fold(diagnostic, Diagnostic::with_location));
        }
    }

    pub(crate) fn add_flaw(&mut self, flaw: Flaw) {
        self.add(Diagnostic::error(flaw.message), flaw.at);
    }

    /// Names both places of something that is set twice.
    pub(crate) fn add_repeat(&mut self, diagnostic: Diagnostic, first: Place, second: Place) {
        let first = self.location(first).map(|first| format!("It is first set at {first}."));
        self.add(first.into_iter().fold(diagnostic, Diagnostic::with_detail), second);
    }

    pub(crate) fn add_repeated_key(&mut self, key: &str, first: Place, second: Place) {
        let summary = format!("the key {} is set twice", quoted_key(key));
        self.add_repeat(Diagnostic::error(summary), first, second);
    }

    pub(crate) fn has_errors(&self) -> bool {
        !self.errors.is_empty()
    }

    pub(crate) fn is_full(&self) -> bool {
        self.errors.len() > MOST_REPORTED
    }

    /// `value` with the warnings, or else the errors followed by the warnings.
    pub(crate) fn finish<T>(self, value: Option<T>) -> Result<Loaded<T>> {
        match value {
            Some(value) if !self.has_errors() => {
                Ok(Loaded { value, warnings: capped(self.warnings, "warnings") })
            }
            _ => Err(self.into_error()),
        }
    }

    pub(crate) fn failing_with(mut self, flaw: Flaw) -> Error {
        self.add_flaw(flaw);
        self.into_error()
    }

    fn into_error(self) -> Error {
        let all = [capped(self.errors, "errors"), capped(self.warnings, "warnings")].concat();
        Error::check(all).err().unwrap_or_else(|| Error::new("the input could not be read"))
    }
}

fn capped(mut diagnostics: Vec<Diagnostic>, plural: &str) -> Vec<Diagnostic> {
    if diagnostics.len() > MOST_REPORTED {
        diagnostics.truncate(MOST_REPORTED);
        let summary = format!("there are more {plural} than the first {MOST_REPORTED} shown");
        diagnostics.push(Diagnostic::warning(summary));
    }
    diagnostics
}

/// `text` in quotes, cut short if it is long.
pub(crate) fn quoted(text: &str) -> String {
    match text.char_indices().nth(80) {
        Some((end, _)) => format!("{:?}", format!("{}…", &text[..end])),
        None => format!("{text:?}"),
    }
}

/// Like [`quoted`], without what follows a separator: `{password:hunter2}` is one key in YAML.
pub(crate) fn quoted_key(key: &str) -> String {
    match key.find([':', '=']) {
        Some(end) if end + 1 < key.len() => quoted(&format!("{}…", &key[..=end])),
        _ => quoted(key),
    }
}
