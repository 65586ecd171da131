//! Unit tests for stacks: no server, no credentials and no async.

use std::sync::Arc;

use futures_util::FutureExt;
use serde_json::Value as Json;

use crate::event::Listeners;
use crate::read::{self, GivenAnswers};
use crate::stack::Node;
use crate::state::State;
use crate::{Address, Context, Error, Plan, Result, Scope, text};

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
    let answers = answers.into_iter().map(|(address, outputs)| Ok((address.parse()?, outputs)));
    plan_offline(&|scope| stack(scope, &variables), &answers.collect::<Result<_>>()?)
}

fn plan_offline(
    stack: &(dyn Fn(&Scope) -> Result<()> + Sync),
    answers: &GivenAnswers,
) -> Result<Plan> {
    let request = read::Request {
        stack,
        // Nothing is stored, so sensitive outputs need no real passphrase.
        state: Arc::new(State::empty(Some("offline".into()))),
        is_destroy: false,
        offline: Some(answers),
        accept_new_platform: false,
        parallelism: 1,
        listeners: &Listeners::default(),
    };
    let plan = read::plan(&request).now_or_never().context("an offline plan tried to wait")??;
    let declared = || plan.graph.nodes.iter().map(Node::address).filter(|at| at.is_data());
    if let Some(stray) = answers.keys().find(|given| declared().all(|at| at != *given)) {
        return Err(Error::new(format!("the stack declares no data source {stray}"))
            .with_detail(text::choices(stray.as_str(), declared().map(Address::as_str))));
    }
    Ok(Plan { is_offline: true, ..plan })
}
