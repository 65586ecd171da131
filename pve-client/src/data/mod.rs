//! The data sources.

mod datastores;
mod nodes;
mod vms;

pub use datastores::*;
pub use nodes::*;
pub use vms::*;

const MIB: u64 = 1 << 20;
const GIB: u64 = 1 << 30;
