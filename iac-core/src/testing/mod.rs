//! Tests for stacks and backends. Nothing here is global or async, so plain `#[test]`s run in
//! parallel.
//!
//! | To | Use |
//! |---|---|
//! | Plan with no server and no credentials | [`plan`], or [`Offline`] to answer data sources |
//! | Plan one version of a stack against another | [`after`] |
//! | Apply on a simulator | [`Online`] |
//! | Test a resource of your own | [`Lifecycle`] |
//!
//! Each plan has assertions, such as [`Plan::assert_replaces_nothing`], and a
//! [`snapshot`](Plan::snapshot).

mod assertions;
mod lifecycle;
mod mortal_store;
mod offline;
mod online;
mod snapshot;
mod trial;

pub use lifecycle::Lifecycle;
pub use offline::Offline;
pub use online::Online;

use crate::{Plan, Result, Scope};

/// Plans `stack` as if nothing existed yet.
///
/// Every check that needs no platform runs, and so does every policy. Data sources are not read, so
/// their answers are unknown, unless [`Offline::answer`] gives them.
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
/// plan.assert_all::<RandomId>(|id| id.byte_length == Known(4) && id.hex == Unknown);
/// assert!(iac_core::testing::plan(stack, 0).is_err());
/// # Ok::<(), iac_core::Error>(())
/// ```
pub fn plan<V: Sync>(
    stack: impl Fn(&Scope, &V) -> Result<()> + Sync,
    variables: V,
) -> Result<Plan> {
    Offline::new().plan(stack, variables)
}

/// Pretends that `stack` has been applied, so that another version can be planned against it.
///
/// What only a platform could tell, such as ids and addresses, is made up, unless
/// [`Offline::answer`] gives it. A backend's checks that need the platform do not run.
///
/// ```
/// use iac_core::{prelude::*, testing};
///
/// fn stack(s: &Scope, size: &usize) -> Result<()> {
///     s.count("suffix", *size, |_| RandomId::builder().byte_length(4));
///     Ok(())
/// }
///
/// testing::after(stack, 2)?.plan(stack, 3)?.assert_replaces_nothing();
/// assert_eq!(testing::after(stack, 3)?.plan(stack, 2)?.summary().destroy, 1);
/// # Ok::<(), iac_core::Error>(())
/// ```
pub fn after<V: Sync>(
    stack: impl Fn(&Scope, &V) -> Result<()> + Sync,
    variables: V,
) -> Result<Offline> {
    Offline::new().after(stack, variables)
}
