//! What two resources cannot both have.

use std::collections::HashMap;
use std::collections::hash_map::Entry;
use std::sync::Arc;

use crate::backend::Claim;
use crate::backend::erased::{Link, ResourceKind};
use crate::data::Data;
use crate::stack::{Graph, Node};
use crate::{Diagnostic, Location};

/// What tells one object from all others, on any platform.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(crate) struct Identity {
    realm: Option<Arc<str>>,
    type_name: &'static str,
    pub fields: String,
}

impl Identity {
    pub(crate) fn of(link: Option<&Link>, kind: &dyn ResourceKind, object: &Data) -> Option<Self> {
        let (info, realm) = (kind.info(), link.map(|link| link.realm.clone()));
        Some(Self { realm, type_name: info.name, fields: object.identity(info.spec)? })
    }

    pub(crate) fn claim(&self) -> Claim {
        Claim { field: None, what: format!("the {} with {}", self.type_name, self.fields) }
    }
}

/// Which node has claimed what, on which platform.
#[derive(Default)]
pub(crate) struct Claims(HashMap<(Arc<str>, String), usize>);

impl Claims {
    /// Enters `claims`, and reports those that another node has made.
    pub(crate) fn enter(
        &mut self,
        graph: &Graph,
        node: &Node,
        realm: &Arc<str>,
        claims: Vec<Claim>,
        config: &Data,
    ) -> Vec<Diagnostic> {
        let mut problems = Vec::new();
        let mut own = Vec::new();
        for Claim { field, what } in claims {
            let holder = match self.0.entry((realm.clone(), what.clone())) {
                Entry::Occupied(taken) => *taken.get(),
                Entry::Vacant(free) => *free.insert(node.handle.index()),
            };
            let is_repeat = own.contains(&what);
            own.push(what.clone());
            let Some(holder) = graph.nodes.get(holder) else { continue };
            if holder.address() != node.address() || is_repeat {
                let problem =
                    Diagnostic::error(format!("{what} is declared twice")).with_detail(format!(
                        "{} has it too, at {}. Give each its own.",
                        holder.address(),
                        Location::from(holder.caller)
                    ));
                let problem = problem.without_secrets(&config.secrets());
                problems.push(field.into_iter().fold(problem, Diagnostic::with_field));
            }
        }
        problems
    }
}
