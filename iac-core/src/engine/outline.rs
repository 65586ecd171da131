//! What can be said about a stack without credentials or state.

use std::collections::HashSet;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::Arc;

use futures_util::FutureExt;

use super::Engine;
use crate::builtin::Builtin;
use crate::read::{self, Given};
use crate::stack::{Graph, Scope, Surroundings};
use crate::state::State;
use crate::{Context, Diagnostic, Encryption, Error, Plan, PlanOptions, Result};

impl Engine {
    /// Runs every check that needs neither a platform nor state, and gives the warnings.
    ///
    /// Where the stack needs an answer to go on, from [`known`](crate::Scope::known) or another
    /// stack's outputs, the rest is left unchecked with a warning.
    pub fn validate(&self) -> Result<Vec<Diagnostic>> {
        let plan = self.outline()?;
        let mut reported = HashSet::new();
        let lacking = plan.graph.nodes.iter().filter_map(|node| {
            let name = node.provider().filter(|name| !plan.graph.providers.contains_key(*name))?;
            reported.insert(name).then(|| node.locate(read::undeclared(name)))
        });
        Error::check(lacking.collect()).map(|()| plan.warnings)
    }

    /// What one run of the stack function declares, however it ends.
    pub(crate) fn declarations(&self) -> Graph {
        let workspace = self.workspace.clone();
        let surroundings = Surroundings { workspace, is_outline: true, ..Surroundings::default() };
        Scope::run(Arc::default(), Arc::new(surroundings), &|scope| {
            scope.provider(Builtin);
            // The variables may be stand-ins, which the stack has no reason to expect.
            catch_unwind(AssertUnwindSafe(|| (self.stack)(scope))).unwrap_or(Ok(()))
        })
    }

    /// A plan as if nothing existed, of as much as the stack declares without any answer.
    pub(crate) fn outline(&self) -> Result<Plan> {
        let request = read::Request {
            stack: &*self.stack,
            // Nothing is stored, so sensitive outputs need no real key.
            state: Arc::new(State::empty(Some(&Encryption::key([0; 32])))?),
            workspace: &self.workspace,
            encryption: None,
            options: &PlanOptions { is_outline: true, ..PlanOptions::for_reading() },
            offline: Some(&Given::default()),
            accept_new_platform: false,
            parallelism: 1,
            listeners: &self.listeners,
        };
        let plan =
            read::plan(&request).now_or_never().context("an offline plan tried to wait")??;
        Ok(Plan { is_offline: true, ..plan })
    }
}
