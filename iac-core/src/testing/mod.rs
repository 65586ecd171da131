//! Unit tests for stacks: no server, no credentials and no async.

mod lifecycle;
mod mortal_store;
mod trial;

use std::sync::Arc;

use futures_util::FutureExt;
pub use lifecycle::Lifecycle;
use serde_json::Value as Json;

use crate::event::Listeners;
use crate::read::{self, GivenAnswers};
use crate::stack::Node;
use crate::state::State;
use crate::store::DEFAULT_WORKSPACE;
use crate::{Address, Context, Encryption, Error, Plan, PlanOptions, Result, Scope, text};

/// Plans `stack` as if nothing existed yet.
///
/// Every check that needs no platform runs. Data sources are not read, so their answers are unknown,
/// unless [`plan_with`] gives them.
///
/// ```
/// use iac_core::prelude::*;
///
/// fn stack(s: &Scope, bytes: &usize) -> Result<()> {
///     s.count("suffix", 3, |_| RandomId::builder().byte_length(bytes));
///     Ok(())
/// }
///
/// let plan = iac_core::testing::plan(stack, 4)?;
/// assert_eq!(plan.summary().add, 3);
/// assert!(plan.created::<RandomId>().all(|id| id.byte_length == Known(4) && id.hex == Unknown));
/// assert!(iac_core::testing::plan(stack, 0).is_err());
/// # Ok::<(), iac_core::Error>(())
/// ```
pub fn plan<V: Sync>(
    stack: impl Fn(&Scope, &V) -> Result<()> + Sync,
    variables: V,
) -> Result<Plan> {
    plan_with(stack, variables, [])
}

/// As [`plan`], with the answers of data sources: each one's address, and its outputs by name.
///
/// An answer looks like `("data.cloud_servers.old", json!({ "names": ["web1", "web2"] }))`.
pub fn plan_with<'a, V: Sync>(
    stack: impl Fn(&Scope, &V) -> Result<()> + Sync,
    variables: V,
    answers: impl IntoIterator<Item = (&'a str, Json)>,
) -> Result<Plan> {
    let test = answers.into_iter().fold(Offline::new(), |test, (at, given)| test.answer(at, given));
    test.plan(stack, variables)
}

/// The circumstances of an offline plan: its workspace, and what look-ups answer.
#[derive(Clone, Debug)]
#[must_use]
pub struct Offline {
    workspace: String,
    answers: Vec<(String, Json)>,
}

impl Offline {
    /// The default workspace, and no answers.
    pub fn new() -> Self {
        Self { workspace: DEFAULT_WORKSPACE.to_owned(), answers: Vec::new() }
    }

    /// What [`Scope::workspace`] gives.
    pub fn workspace(self, name: impl Into<String>) -> Self {
        Self { workspace: name.into(), ..self }
    }

    /// The outputs of the data source at `address`, as for [`plan_with`]. Those of
    /// [another stack](Scope::remote_outputs) have the address `data.terraform_remote_state.NAME`.
    pub fn answer(mut self, address: impl Into<String>, outputs: Json) -> Self {
        self.answers.push((address.into(), outputs));
        self
    }

    /// As [`plan`].
    pub fn plan<V: Sync>(
        &self,
        stack: impl Fn(&Scope, &V) -> Result<()> + Sync,
        variables: V,
    ) -> Result<Plan> {
        let answers = self.answers.iter().map(|(at, outputs)| Ok((at.parse()?, outputs.clone())));
        let answers = answers.collect::<Result<_>>()?;
        plan_offline(&|scope| stack(scope, &variables), &self.workspace, &answers)
    }
}

impl Default for Offline {
    fn default() -> Self {
        Self::new()
    }
}

fn plan_offline(
    stack: &(dyn Fn(&Scope) -> Result<()> + Sync),
    workspace: &str,
    answers: &GivenAnswers,
) -> Result<Plan> {
    let request = read::Request {
        stack,
        // Nothing is stored, so sensitive outputs need no real key.
        state: Arc::new(State::empty(Some(&Encryption::key([0; 32])))?),
        workspace,
        encryption: None,
        options: &PlanOptions::new(),
        offline: Some(answers),
        accept_new_platform: false,
        parallelism: 1,
        listeners: &Listeners::default(),
    };
    let plan = read::plan(&request).now_or_never().context("an offline plan tried to wait")??;
    let declared = || {
        let lookups = plan.graph.nodes.iter().map(Node::address).filter(|at| at.is_data());
        lookups.chain(plan.graph.remote_states.iter().map(|(address, _)| address))
    };
    if let Some(stray) = answers.keys().find(|given| declared().all(|at| at != *given)) {
        return Err(Error::new(format!("the stack declares no data source {stray}"))
            .with_detail(text::choices(stray.as_str(), declared().map(Address::as_str))));
    }
    Ok(Plan { is_offline: true, ..plan })
}
