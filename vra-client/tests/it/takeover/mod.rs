//! Objects that the stack did not create.

mod adoption;
mod discovery;
#[path = "../../../../iac-sim/tests/shared/fixtures.rs"]
mod fixtures;
mod imports;
mod with_plugins;

use iac_core::Plan;

use crate::lab::{Lab, Stack};

/// Applies `stack`, which must only record objects and leave nothing to do, and gives its plan.
async fn take_over(lab: &Lab, stack: impl Stack) -> Plan {
    let (writes, plan) = (lab.writes(), lab.plan(stack.clone()).await);
    let summary = plan.summary();
    assert_eq!((summary.add, summary.change, summary.destroy), (0, 0, 0), "{plan}");
    lab.apply(stack).await;
    assert_eq!(lab.writes(), writes);
    plan
}
