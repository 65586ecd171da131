//! Keys that no field takes. Each is reported once for its struct, however many entries have it.

use indexmap::IndexMap;

use super::fault::Blame;
use super::names::{Fields, entry_for};
use crate::Diagnostic;
use crate::inputs::node::{Node, Place};
use crate::inputs::report::{IGNORED, Origin, Report, quoted_key};
use crate::text::{choices, nearest};

/// Well above what a report shows.
const MOST_NOTED: usize = 1000;

#[derive(Default)]
pub(super) struct Keys(IndexMap<(usize, String), Unknown>);

pub(super) struct Unknown {
    key: String,
    fields: Fields,
    path: String,
    at: Place,
    is_variable: bool,
    secret: bool,
    /// Whether a field that is not set has nearly this name.
    misspelt: bool,
    /// What to suggest where the fields are not listed.
    suggestion: Option<String>,
    uses_this_pass: usize,
    uses: usize,
}

impl Keys {
    pub(super) fn begin_pass(&mut self) {
        self.0.values_mut().for_each(|unknown| unknown.uses_this_pass = 0);
    }

    pub(super) fn forget_counts(&mut self) {
        self.0.values_mut().for_each(|unknown| unknown.uses = 0);
    }

    pub(super) fn note(&mut self, key: &str, fields: Fields, first: impl FnOnce() -> Unknown) {
        let name = (fields.as_ptr().addr(), key.to_owned());
        if self.0.len() < MOST_NOTED || self.0.contains_key(&name) {
            let unknown = self.0.entry(name).or_insert_with(first);
            unknown.uses_this_pass += 1;
            unknown.uses = unknown.uses.max(unknown.uses_this_pass);
        }
    }

    pub(super) fn add(&mut self, unknown: Unknown) {
        self.0.insert((0, unknown.path.clone()), unknown);
    }

    pub(super) fn diagnostics(self, report: &Report) -> impl Iterator<Item = (Diagnostic, Place)> {
        self.0.into_values().filter_map(|unknown| unknown.diagnostic(false, report))
    }
}

/// The error for a key that `deny_unknown_fields` refused.
pub(super) fn refused(
    key: &str,
    fields: Fields,
    blame: &Blame,
    report: &Report,
) -> Option<(Diagnostic, Place)> {
    let unknown = Unknown {
        key: key.to_owned(),
        fields,
        path: blame.path.clone(),
        at: blame.node.at,
        is_variable: blame.is_variable,
        secret: blame.secret,
        misspelt: nearest(key, fields.iter().copied()).is_some(),
        suggestion: None,
        uses_this_pass: 1,
        uses: 1,
    };
    unknown.diagnostic(true, report)
}

impl Unknown {
    pub(super) fn new(value: Blame, map: &Node, fields: Fields) -> Self {
        let key = value.name.as_deref().unwrap_or_default();
        // A value from a defaults file or an anchor is one that this key was meant to override.
        let is_inherited =
            |entry: &Node| entry.at.source != value.node.at.source || entry.at.line < map.at.line;
        let is_unset = |field: &&str| entry_for(map, field).is_none_or(is_inherited);
        // Any two names of two letters are near each other.
        let near = nearest(key, fields.iter().copied().filter(is_unset));
        Self {
            key: key.to_owned(),
            fields,
            path: value.path,
            at: value.node.at,
            is_variable: value.is_variable,
            secret: value.secret,
            misspelt: near.is_some_and(|near| near.len() > 2 || near.eq_ignore_ascii_case(key)),
            suggestion: None,
            uses_this_pass: 0,
            uses: 0,
        }
    }

    pub(super) fn suggesting(self, keys: &[String]) -> Self {
        let near = nearest(&self.key, keys.iter().map(String::as_str));
        let near = near.filter(|near| *near != self.key && !self.secret);
        Self { suggestion: near.map(str::to_owned), ..self }
    }

    fn diagnostic(self, denied: bool, report: &Report) -> Option<(Diagnostic, Place)> {
        let is_error = match report.origin(self.at) {
            _ if report.anchors.contains(&self.at) && !self.misspelt => return None,
            _ if !self.is_variable => denied || self.misspelt,
            // The environment is shared with other stacks.
            Origin::Environment if !self.misspelt => return None,
            Origin::Environment => false,
            Origin::Assignment => true,
            Origin::File => denied,
        };
        let summary = match (self.is_variable, self.secret) {
            (true, _) => format!("the variable {} is not declared", quoted_key(&self.key)),
            (_, true) => "a key in this secret is not known".to_owned(),
            _ => format!("the key {} is not known", quoted_key(&self.key)),
        };
        let mut diagnostic = if is_error {
            Diagnostic::error(summary)
        } else {
            Diagnostic::warning(format!("{summary}{IGNORED}"))
        };
        if !self.fields.is_empty() {
            diagnostic = diagnostic.with_detail(choices(&self.key, self.fields.iter().copied()));
        }
        if let Some(near) = &self.suggestion {
            diagnostic = diagnostic.with_detail(format!("Did you mean {}?", quoted_key(near)));
        }
        if self.uses > 1 {
            diagnostic = diagnostic.with_detail(format!("It is used {} times.", self.uses));
        }
        Some((
            if self.is_variable { diagnostic } else { diagnostic.with_field(self.path) },
            self.at,
        ))
    }
}
