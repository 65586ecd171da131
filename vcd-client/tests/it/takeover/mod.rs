//! Objects that the stack did not create.

mod adoption;
mod discovery;
#[path = "../../../../iac-sim/tests/shared/fixtures.rs"]
mod fixtures;
mod imports;
mod with_plugins;

use iac_core::Plan;

use crate::lab::{Lab, Stack, block_on};

/// Applies `stack`, which must only record objects and leave nothing to do, and gives its plan.
#[track_caller]
fn take_over(lab: &Lab, stack: &Stack) -> Plan {
    let plan = lab.plan(stack);
    let summary = plan.summary();
    assert_eq!((summary.add, summary.change, summary.destroy), (0, 0, 0), "{plan}");
    let mut writes = lab.requests(|| lab.apply(stack));
    writes.retain(|exchange| exchange.is_write() && !exchange.path.ends_with("/sessions"));
    assert_eq!(writes, []);
    plan
}

fn import_blocks(lab: &Lab, stack: &Stack) -> String {
    block_on(lab.engine(stack).import_blocks()).unwrap()
}
