//! What follows from leaving a part of the stack out, and which outputs a plan leaves alone.

use std::collections::HashSet;

use super::Planner;
use crate::plan::{Reason, evaluate_output};
use crate::stack::OutputNode;
use crate::{Diagnostic, text};

impl Planner {
    pub(super) fn check_replaced(&self, problems: &mut Vec<Diagnostic>) {
        let changes = || self.changes.iter().flatten();
        for address in &self.replaced {
            let own = changes().find(|change| change.address() == address);
            if own.is_none_or(|change| {
                !change.reasons.contains(&Reason::Requested) && !change.action.creates()
            }) {
                let choices = changes().map(|change| change.address().as_str());
                problems.push(
                    Diagnostic::warning(format!(
                        "-replace {address} matches no instance in this plan"
                    ))
                    .with_detail(text::choices(address.as_str(), choices)),
                );
            }
        }
    }

    pub(super) fn untouched_outputs(&self) -> HashSet<String> {
        let (graph, options) = (&self.graph, &self.options);
        let is_all_destroyed = options.destroy && self.left_to_terraform().next().is_none();
        let undeclared = self.state.outputs.iter().filter(|(name, stored)| {
            !graph.outputs.contains_key(*name)
                && (options.is_narrowed() || (stored.inherited && !is_all_destroyed))
        });
        let declared = graph.outputs.iter().filter(|(name, output)| !self.settles(name, output));
        undeclared.map(|(name, _)| name).chain(declared.map(|(name, _)| name)).cloned().collect()
    }

    /// Whether this plan gives the output its new value, or destroys it.
    fn settles(&self, name: &str, output: &OutputNode) -> bool {
        let sources = output.value.value.dependencies().handles();
        let mut selected = sources.iter().map(|source| self.selection.has_node(source.index()));
        if self.options.destroy {
            return !self.options.is_narrowed() || selected.any(|selected| selected);
        }
        // As in Terraform, a constant belongs to no target.
        let is_reached = selected.all(|selected| selected)
            && (self.options.targets.is_empty() || !sources.is_empty());
        let is_unknown = || {
            evaluate_output(name, output, &self.outcomes, &self.state)
                .is_ok_and(|(value, _)| value.has_unknowns())
        };
        is_reached && !(self.options.refresh_only && is_unknown())
    }
}
