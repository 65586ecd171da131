//! Deciding what to do, from what is declared and what was read. Only `saved` does I/O.

mod case;
mod change;
mod conflicts;
mod existing;
mod moves;
mod options;
mod outcomes;
mod outputs;
mod planner;
mod policy;
mod pretence;
mod saved;
mod selection;
mod stand_in;

use std::collections::HashSet;
use std::fmt;
use std::sync::Arc;

pub(crate) use case::{Case, Verdict};
pub(crate) use change::Desired;
pub use change::{Action, Change, Drift, Reason};
pub(crate) use conflicts::{Claims, Identity};
pub(crate) use existing::{Existing, Takeover};
pub(crate) use moves::{Placed, Relocation};
pub use options::PlanOptions;
pub(crate) use options::Reach;
pub(crate) use outcomes::Outcomes;
pub use outputs::OutputChange;
pub(crate) use outputs::evaluate_output;
pub(crate) use planner::{Planner, Query, Seen, Survey, Witness};
#[cfg(feature = "cli")]
pub(crate) use saved::Input;
pub(crate) use saved::Origin;
pub use saved::SavedPlan;
pub(crate) use selection::{Holding, Selection, unmatched};
pub(crate) use stand_in::with_stand_ins;

use crate::backend::erased::Links;
use crate::backend::{Resource, Schema};
use crate::stack::{Graph, NodeKind};
use crate::state::{ObjectId, State};
use crate::{Address, Context, Diagnostic, Error, Result, text};

/// What an apply would do, and what was found on the way.
///
/// `Display` gives the text that the command line prints, without colour.
pub struct Plan {
    pub(crate) is_destroy: bool,
    pub(crate) options: PlanOptions,
    pub(crate) is_offline: bool,
    /// Every resource, those without a change included.
    pub(crate) resources: Vec<Change>,
    pub(crate) drift: Vec<Drift>,
    pub(crate) outputs: Vec<OutputChange>,
    /// The outputs that stay as state has them, whatever the stack says.
    pub(crate) untouched_outputs: HashSet<String>,
    pub(crate) warnings: Vec<Diagnostic>,
    pub(crate) graph: Arc<Graph>,
    pub(crate) outcomes: Outcomes,
    pub(crate) claims: Claims,
    pub(crate) links: Links,
    pub(crate) state: Arc<State>,
    pub(crate) origin: Origin,
}

/// The counts in a plan's or an apply's last line. A replacement adds one and destroys one.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, serde::Serialize)]
#[non_exhaustive]
pub struct Summary {
    /// Objects imported by their id.
    pub import: usize,
    /// Objects adopted from Terraform's entries.
    pub adopt: usize,
    /// Objects created.
    pub add: usize,
    /// Objects updated in place.
    pub change: usize,
    /// Objects destroyed.
    pub destroy: usize,
    /// Objects dropped from state and left as they are.
    pub forget: usize,
}

impl Plan {
    /// Whether there is nothing to do: no object, address, protection or output changes. For a
    /// [refresh-only](PlanOptions::refresh_only) plan, drift is something to do.
    pub fn is_empty(&self) -> bool {
        self.changes().next().is_none()
            && self.outputs.is_empty()
            && (!self.options.refresh_only || self.drift.is_empty())
    }

    /// The options that it was made with.
    pub fn options(&self) -> &PlanOptions {
        &self.options
    }

    /// Terraform's instances that leave its entries: those adopted, and those found gone.
    pub(crate) fn released(&self) -> HashSet<ObjectId> {
        let existing = self.resources.iter().filter_map(|change| change.existing.as_ref());
        let adopted = existing.filter(|it| it.takeover == Some(Takeover::Adoption));
        adopted.map(|it| it.stored_as.clone()).collect()
    }

    /// Everything that is not to stay as it is.
    pub fn changes(&self) -> impl Iterator<Item = &Change> {
        self.resources.iter().filter(|change| change.is_visible())
    }

    /// The entry for `address`, whether or not it changes, or an error that lists the addresses.
    pub fn resource(&self, address: &str) -> Result<&Change> {
        let wanted = address.parse::<Address>().ok();
        self.resources.iter().find(|change| Some(change.address()) == wanted.as_ref()).ok_or_else(
            || {
                let addresses = self.resources.iter().map(|change| change.address().as_str());
                let advice = match addresses.clone().find(|it| it.ends_with(&format!(".{address}")))
                {
                    Some(whole) => format!("Did you mean {whole}?"),
                    None => text::choices(address, addresses),
                };
                Error::new(format!("the plan has no {address}")).with_detail(advice)
            },
        )
    }

    /// Each `R` that will be created, replacements included.
    pub fn created<R: Resource>(&self) -> impl Iterator<Item = <R as Schema>::Planned> {
        self.resources
            .iter()
            .filter(|change| change.action.creates())
            .filter_map(Change::after::<R>)
    }

    /// Each `R` that the stack declares, as it will be, whether or not it changes.
    pub fn declared<R: Resource>(&self) -> impl Iterator<Item = (&Change, <R as Schema>::Planned)> {
        self.resources.iter().filter_map(|change| Some((change, change.after::<R>()?)))
    }

    /// The `R` at `address`, as it will be.
    pub fn get<R: Resource>(&self, address: &str) -> Result<<R as Schema>::Planned> {
        let planned = self.resource(address)?.after::<R>();
        planned.context(format_args!("{address} is not declared as a {}", R::TYPE_NAME))
    }

    /// The resources and data sources that `address` refers to or is ordered after, sorted.
    pub fn dependencies(&self, address: &str) -> Result<Vec<&Address>> {
        let node = self.graph.node_at(self.resource(address)?.address());
        let nodes = &self.graph.nodes;
        let direct = node.into_iter().flat_map(|node| &node.after);
        let mut found: Vec<&Address> = direct
            .flat_map(|index| match nodes[*index].kind {
                NodeKind::Group => nodes[*index].after.as_slice(),
                _ => std::slice::from_ref(index),
            })
            .map(|index| nodes[*index].address())
            .collect();
        found.sort();
        found.dedup();
        Ok(found)
    }

    /// What changed outside this stack since the last apply.
    pub fn drift(&self) -> &[Drift] {
        &self.drift
    }

    /// The outputs that change.
    pub fn outputs(&self) -> &[OutputChange] {
        &self.outputs
    }

    /// What deserves a look, but does not stop an apply.
    pub fn warnings(&self) -> &[Diagnostic] {
        &self.warnings
    }

    /// How many objects are imported, adopted, added, changed, destroyed and forgotten.
    pub fn summary(&self) -> Summary {
        let count = |counts: fn(Action) -> bool| {
            self.changes().filter(|change| counts(change.action)).count()
        };
        Summary {
            import: self.changes().filter(|change| change.import_id().is_some()).count(),
            adopt: self.changes().filter(|change| change.is_adopted()).count(),
            add: count(Action::creates),
            change: count(|action| action == Action::Update),
            destroy: count(Action::deletes),
            forget: count(|action| action == Action::Forget),
        }
    }
}

impl fmt::Debug for Plan {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_list().entries(self.changes()).finish()
    }
}
