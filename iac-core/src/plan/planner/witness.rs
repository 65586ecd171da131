//! What a plan got to see, kept whether or not the plan succeeds.

use std::fmt;
use std::sync::{Arc, Mutex};

use super::Planner;
use crate::backend::erased::Links;
use crate::data::Data;
use crate::stack::Graph;
use crate::{Diagnostic, sync};

/// An object that is declared, or that is in state and due to be deleted.
pub(crate) struct Sighting {
    pub provider: Arc<str>,
    pub type_name: &'static str,
    pub data: Data,
}

#[derive(Default)]
pub(crate) struct Seen {
    /// Of the last run of the stack function.
    pub graph: Option<Arc<Graph>>,
    pub links: Links,
    pub objects: Vec<Sighting>,
    /// From earlier runs of the stack function, which would have ended an ordinary plan.
    pub problems: Vec<Diagnostic>,
}

#[derive(Clone, Default)]
pub(crate) struct Witness(Arc<Mutex<Seen>>);

impl Witness {
    /// Takes the place of what earlier runs of the stack function have shown.
    pub(crate) fn watch(&self, planner: &Planner) {
        let declared = planner.graph.nodes.iter().zip(&planner.changes).filter_map(|(node, it)| {
            let (declared, desired) = (node.declared()?, it.as_ref()?.desired.as_ref()?);
            let (provider, type_name) = (declared.provider.clone(), declared.kind.info().name);
            Some(Sighting { provider, type_name, data: Data::clone(&desired.after) })
        });
        let doomed = planner.existing.iter().filter_map(|(id, existing)| {
            planner.graph.node_at(&id.address).is_none().then_some(())?;
            let (provider, data) = (existing.link.as_ref()?.name.clone(), existing.now.clone()?);
            Some(Sighting { provider, type_name: existing.kind.info().name, data })
        });
        let mut seen = sync::lock(&self.0);
        seen.objects = declared.chain(doomed).collect();
        seen.graph = Some(planner.graph.clone());
        seen.links = planner.links.clone();
    }

    pub(crate) fn keep(&self, problems: Vec<Diagnostic>) {
        sync::lock(&self.0).problems.extend(problems);
    }

    pub(crate) fn has_problems(&self) -> bool {
        !sync::lock(&self.0).problems.is_empty()
    }

    pub(crate) fn take(&self) -> Seen {
        std::mem::take(&mut sync::lock(&self.0))
    }
}

impl fmt::Debug for Witness {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("Witness")
    }
}
