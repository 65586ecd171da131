//! Plans without a platform, from nothing or from an earlier version of the stack.

use std::fmt;
use std::sync::Arc;

use futures_util::FutureExt;
use serde_json::Value as Json;

use crate::event::Listeners;
use crate::read::{self, Given};
use crate::stack::Node;
use crate::state::State;
use crate::store::DEFAULT_WORKSPACE;
use crate::{Address, Context, Encryption, Error, Plan, PlanOptions, Result, Scope, text};

/// The circumstances of an offline plan: its workspace, what look-ups answer, and what has been
/// applied before.
#[derive(Clone)]
#[must_use]
pub struct Offline {
    workspace: String,
    answers: Vec<(String, Json)>,
    /// The plan whose apply is pretended, and the state that it leaves.
    earlier: Option<(Arc<Plan>, Arc<State>)>,
}

impl Offline {
    /// The default workspace, with no answers and nothing applied.
    pub fn new() -> Self {
        Self { workspace: DEFAULT_WORKSPACE.to_owned(), answers: Vec::new(), earlier: None }
    }

    /// What [`Scope::workspace`] gives.
    pub fn workspace(self, name: impl Into<String>) -> Self {
        Self { workspace: name.into(), ..self }
    }

    /// The outputs of the data source at `address`, by name: `json!({ "names": ["web1"] })`. Those
    /// of [another stack](Scope::remote_outputs) have the address
    /// `data.terraform_remote_state.NAME`. A resource's outputs are used by [`after`](Self::after).
    pub fn answer(mut self, address: impl Into<String>, outputs: Json) -> Self {
        self.answers.push((address.into(), outputs));
        self
    }

    /// Pretends that `stack` has been applied. See [`after`](super::after).
    pub fn after<V: Sync>(
        self,
        stack: impl Fn(&Scope, &V) -> Result<()> + Sync,
        variables: V,
    ) -> Result<Self> {
        let plan = self.plan_erased(&|scope| stack(scope, &variables), true)?;
        let state = Arc::new(plan.pretended_state()?);
        Ok(Self { earlier: Some((Arc::new(plan), state)), ..self })
    }

    /// Plans `stack`. See [`plan`](super::plan).
    pub fn plan<V: Sync>(
        &self,
        stack: impl Fn(&Scope, &V) -> Result<()> + Sync,
        variables: V,
    ) -> Result<Plan> {
        let plan = self.plan_erased(&|scope| stack(scope, &variables), false)?;
        self.check_answers(&plan).map(|()| plan)
    }

    fn plan_erased(
        &self,
        stack: &(dyn Fn(&Scope) -> Result<()> + Sync),
        pretends: bool,
    ) -> Result<Plan> {
        let answers = self.answers.iter().map(|(at, outputs)| Ok((at.parse()?, outputs.clone())));
        let (types, state) = match &self.earlier {
            Some((plan, state)) => (plan.graph.types.clone(), state.clone()),
            // Nothing is stored, so sensitive outputs need no real key.
            None => (Default::default(), Arc::new(State::empty(Some(&Encryption::key([0; 32])))?)),
        };
        let earlier = self.earlier.iter().flat_map(|(plan, _)| &plan.resources);
        let declarations = earlier
            .filter_map(|it| Some((it.address().clone(), it.desired.as_ref()?.config.clone())));
        let given = Given {
            answers: answers.collect::<Result<_>>()?,
            types,
            declarations: declarations.collect(),
            invents_answers: pretends || self.earlier.is_some(),
            pretends,
        };
        let request = read::Request {
            stack,
            state,
            workspace: &self.workspace,
            encryption: None,
            options: &PlanOptions { skips_policies: pretends, ..PlanOptions::new() },
            offline: Some(&given),
            accept_new_platform: false,
            parallelism: 1,
            listeners: &Listeners::default(),
        };
        let plan =
            read::plan(&request).now_or_never().context("an offline plan tried to wait")??;
        Ok(Plan { is_offline: true, ..plan })
    }

    /// A misspelt address would otherwise be an answer that nothing hears.
    fn check_answers(&self, plan: &Plan) -> Result<()> {
        let earlier = self.earlier.iter().map(|(earlier, _)| &earlier.graph);
        let mut takers: Vec<&Address> =
            plan.graph.nodes.iter().map(Node::address).filter(|at| at.is_data()).collect();
        takers.extend(earlier.clone().flat_map(|graph| graph.by_address.keys()));
        let remote = earlier.chain([&plan.graph]).flat_map(|graph| &graph.remote_states);
        takers.extend(remote.map(|(address, _)| address));
        for (given, _) in &self.answers {
            if !takers.contains(&&given.parse()?) {
                return Err(Error::new(format!("the stack declares no data source {given}"))
                    .with_detail(text::choices(given, takers.iter().map(|at| at.as_str()))));
            }
        }
        Ok(())
    }
}

impl Default for Offline {
    fn default() -> Self {
        Self::new()
    }
}

impl fmt::Debug for Offline {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Offline").field("workspace", &self.workspace).finish_non_exhaustive()
    }
}
