//! Fills a serde type from a [`Node`], and finds every error on the way.
//!
//! Serde stops at the first error. So each failed pass leaves a lesson, such as a value to leave
//! out or a missing field to stand in for, and the next pass gets further. Passes are bounded by
//! the number of errors shown and by the size of the type, never by the size of the input.

mod buffered;
mod deserializer;
mod fault;
mod forward;
mod members;
mod names;
mod presented;
mod probe;
mod progress;
mod reader;
mod scalars;
mod session;
mod stand_in;
mod unknown;
mod variant;

use indexmap::IndexMap;

use fault::{Blame, Problem};
use names::Fields;
pub(crate) use names::entry_for;
#[cfg(feature = "csv")]
pub(crate) use names::folded;
pub(crate) use reader::{Attempt, Reader};
use session::Session;

use super::limits::MOST_REPORTED;
use super::node::{Node, Place, Role};
use super::report::Report;
use crate::{Diagnostic, Severity};

/// Far more than a full report takes. It ends the passes over a type that fails unpredictably.
const MOST_PASSES: usize = 2000;

/// What was wrong. The attempt's result stands only if there is no error and nothing missing.
#[derive(Default)]
pub(crate) struct Findings {
    diagnostics: Vec<(Diagnostic, Place)>,
    /// Each required variable that has no value, and whether it may be a secret.
    pub(crate) missing: IndexMap<&'static str, bool>,
}

impl Findings {
    pub(crate) fn has_errors(&self) -> bool {
        self.diagnostics.iter().any(|(diagnostic, _)| diagnostic.severity() == Severity::Error)
    }

    pub(crate) fn add_to(mut self, report: &mut Report) {
        self.diagnostics.sort_by_key(|(_, at)| (at.source, at.line));
        for (diagnostic, at) in self.diagnostics {
            report.add(diagnostic, at);
        }
    }
}

pub(crate) fn decode(root: &Node, report: &Report, attempt: Attempt<'_>) -> Findings {
    let mut session = Session::default();
    let mut findings = Findings::default();
    for _ in 0..MOST_PASSES {
        session.unknown.get_mut().begin_pass();
        session.rounded.get_mut().clear();
        session.buffers.begin_pass();
        let reader = Reader::root(root, &session);
        let mark = reader.mark();
        let Err(fault) = attempt(reader) else {
            if findings.diagnostics.is_empty() && findings.missing.is_empty() {
                probe::find_dropped_keys(root, &mut session, attempt);
            }
            break;
        };
        let (problem, blame) = fault.into_parts(|| reader.blame(mark));
        session.learn(problem, blame, report, &mut findings);
        session.progress.is_doomed = findings.has_errors();
        if findings.diagnostics.len() > MOST_REPORTED || session.failed.contains(&root.identity()) {
            break;
        }
    }

    for (name, secret) in &mut findings.missing {
        *secret = session.secret_variables.get_mut().get(name).copied().unwrap_or(true);
    }
    if session.progress.has_skipped.get() {
        session.unknown.get_mut().forget_counts();
    }
    findings.diagnostics.extend(session.unknown.into_inner().diagnostics(report));
    findings.diagnostics.append(session.rounded.get_mut());
    findings
}

impl Session {
    /// Every path through here changes what the next pass does.
    fn learn(
        &mut self,
        problem: Problem,
        mut blame: Blame,
        report: &Report,
        findings: &mut Findings,
    ) {
        match problem {
            Problem::StandInRefused(type_name) => {
                let refused = self.refused.entry(type_name).or_default();
                *refused += 1;
                if *refused >= stand_in::TEXTS.len() {
                    self.failed.insert(blame.identity);
                }
            }
            Problem::Missing(field, fields) => {
                self.learn_missing(field, fields, &blame, findings);
            }
            Problem::UnknownField(key, fields)
                if blame.name.as_ref() == Some(&key) && !self.ignored.contains(&blame.identity) =>
            {
                self.ignored.insert(blame.identity);
                findings.diagnostics.extend(unknown::refused(&key, fields, &blame, report));
            }
            Problem::ExpectedCollection(..)
                if blame.node.parsed().is_null()
                    && !blame.node.is_null()
                    && self.nulls.insert(blame.identity) => {}
            // A variable that cannot be null takes its default, as with `nullable = false`.
            _ if blame.is_variable
                && blame.node.is_null()
                && self.ignored.insert(blame.identity) => {}
            _ if self.buffers.learn_conversion(&problem, &blame.node) => {}
            _ => {
                if self.failed.insert(blame.identity) && !blame.after_patch {
                    buffered::narrow(&problem, &mut blame);
                    findings.diagnostics.push((blame.explain(&problem), blame.node.at));
                }
            }
        }
    }

    fn learn_missing(
        &mut self,
        field: &'static str,
        fields: Fields,
        blame: &Blame,
        findings: &mut Findings,
    ) {
        let is_variable = blame.node.role() == Role::Variables;
        let given = entry_for(blame.node.parsed(), field);
        let is_null = given.is_some_and(Node::is_null);
        if is_null && !is_variable && self.takes_null.insert((fields.as_ptr().addr(), field)) {
            return;
        }
        let absent = self.absent.entry(blame.node_read_as_map()).or_default();
        if absent.contains(&field) {
            self.failed.insert(blame.identity);
            return;
        }
        absent.push(field);
        let (diagnostic, at) = match given {
            Some(given) if self.failed.contains(&given.identity()) => return,
            Some(null) if is_null => (Diagnostic::error("expected a value, found null"), null.at),
            None if is_variable => return findings.missing.extend([(field, true)]),
            _ => (
                Diagnostic::error(format!("the required field {field:?} has no value")),
                blame.node.at,
            ),
        };
        findings.diagnostics.push((diagnostic.with_field(names::joined(&blame.path, field)), at));
    }
}
