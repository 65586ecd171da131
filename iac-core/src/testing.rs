//! Unit tests for stacks: no server, no credentials and no async.

use std::sync::Arc;

use futures_util::FutureExt;

use crate::event::Listeners;
use crate::state::State;
use crate::{Context, Plan, Result, Scope, read};

/// Plans `stack` as if nothing existed yet.
///
/// Every check that needs no platform runs. Data sources are not read, so their answers are unknown.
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
    plan_offline(&|scope| stack(scope, &variables))
}

fn plan_offline(stack: &(dyn Fn(&Scope) -> Result<()> + Sync)) -> Result<Plan> {
    let request = read::Request {
        stack,
        // Nothing is stored, so sensitive outputs need no real passphrase.
        state: Arc::new(State::empty(Some("offline".into()))),
        is_destroy: false,
        offline: true,
        accept_new_platform: false,
        parallelism: 1,
        listeners: &Listeners::default(),
    };
    read::plan(&request).now_or_never().context("an offline plan tried to wait for something")?
}
