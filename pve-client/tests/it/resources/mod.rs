//! The resources, applied to the simulator over HTTPS.

mod clones;
mod cloud_init;
mod data;
mod disks;
mod downloads;
mod guest_addresses;
mod high_availability;
mod interruptions;
pub mod lab;
mod mistakes;
mod random_stacks;
mod restarts;
mod rivals;
mod vms;
