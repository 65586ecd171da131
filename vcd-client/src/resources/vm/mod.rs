//! `vcd_vapp_vm` and `vcd_vm`.
//!
//! The two differ only in where the VM lives. What they share works on a [`Vm`].

mod batch;
mod check;
mod converge;
mod effects;
mod host;
mod in_vapp;
mod member;
mod narrow;
mod observe;
mod parts;
mod review;
mod schema;
mod shape;
mod standalone;
mod takeover;

pub(super) use member::stop;
pub use parts::*;
pub use schema::{VappVm, VappVmBuilder, VappVmPlan, VappVmRef, Vm, VmBuilder, VmPlan, VmRef};

/// A batch copies up to 50 VMs, and then waits for their guests.
const TIMEOUT: std::time::Duration = std::time::Duration::from_secs(2 * 60 * 60);
