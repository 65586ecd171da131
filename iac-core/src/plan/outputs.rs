//! Planning the outputs.

use std::collections::HashSet;

use serde_json::Value as Json;

use super::Outcomes;
use crate::data::{Data, same_json};
use crate::schema::evaluate_leaf;
use crate::stack::{Graph, OutputNode};
use crate::state::{State, StoredOutput};
use crate::{Diagnostic, Error, Planned, Result};

pub(super) const SAFE_WAYS: &str = "Either encrypt the state, with IAC_PASSPHRASE (or \
    `Engine::encryption`), or call `store_secrets_in_clear()` on the scope.";

/// An output that changes.
#[derive(Clone, Debug)]
pub struct OutputChange {
    pub(crate) name: String,
    pub(crate) before: Data,
    pub(crate) after: Data,
}

impl OutputChange {
    /// The output's name.
    pub fn name(&self) -> &str {
        &self.name
    }

    /// Whether it is sensitive, before or after.
    pub fn is_sensitive(&self) -> bool {
        self.before.is_secret() || self.after.is_secret()
    }

    /// The new value. A sensitive one reads as unknown.
    pub fn after(&self) -> Planned<&Json> {
        match &self.after {
            Data::Known(json) => Planned::Known(json),
            data if data.is_absent() => Planned::Unset,
            _ => Planned::Unknown,
        }
    }
}

/// An output's value, and whether state holds it already.
pub(crate) fn evaluate_output(
    name: &str,
    output: &OutputNode,
    outcomes: &Outcomes,
    state: &State,
) -> Result<(Data, bool)> {
    let evaluated = || {
        let value = match evaluate_leaf(&output.value, outcomes)? {
            value if value.is_secret() && !output.sensitive => {
                return Err(Error::new("this output is made from a secret").with_detail(
                    "Declare it with `sensitive_output`, or pass the value's `.reveal()`.",
                ));
            }
            Data::Known(json) if output.sensitive => Data::Secret(json),
            Data::Unknown { .. } => Data::Unknown { secret: output.sensitive },
            value => value,
        };
        let is_stored = match (state.outputs.get(name), value.json()) {
            (Some(stored), Some(json)) => {
                same_json(&stored.value, json) && stored.sensitive == output.sensitive
            }
            (stored, _) => stored.is_none() && value.is_absent(),
        };
        Ok((value, is_stored))
    };
    evaluated().map_err(|error| error.map(|problem| locate(problem, name, output)))
}

fn locate(problem: Diagnostic, name: &str, output: &OutputNode) -> Diagnostic {
    problem.with_address(format_args!("output.{name}")).with_location(output.caller)
}

fn shown(stored: Option<&StoredOutput>) -> Data {
    stored.map_or(Data::Null, |stored| Data::leaf(stored.value.clone(), stored.sensitive))
}

pub(super) fn declared_changes(
    graph: &Graph,
    outcomes: &Outcomes,
    state: &State,
    untouched: &HashSet<String>,
    problems: &mut Vec<Diagnostic>,
) -> Vec<OutputChange> {
    let mut changes = Vec::new();
    for (name, output) in graph.outputs.iter().filter(|(name, _)| !untouched.contains(*name)) {
        if output.sensitive && !state.is_encrypted() && !graph.secrets_in_clear {
            let problem =
                Diagnostic::error("a sensitive output has to be stored, and there is no safe way")
                    .with_detail(SAFE_WAYS);
            problems.push(locate(problem, name, output));
            continue;
        }
        match evaluate_output(name, output, outcomes, state) {
            Ok((_, true)) => {}
            Ok((after, false)) => {
                changes.push(OutputChange {
                    name: name.clone(),
                    before: shown(state.outputs.get(name)),
                    after,
                });
            }
            Err(error) => problems.extend(error.into_diagnostics()),
        }
    }
    changes
}

pub(super) fn removals(state: &State, stays: impl Fn(&str) -> bool) -> Vec<OutputChange> {
    let removed = state.outputs.iter().filter(|(name, _)| !stays(name));
    removed
        .map(|(name, stored)| OutputChange {
            name: name.clone(),
            before: shown(Some(stored)),
            after: Data::Null,
        })
        .collect()
}
