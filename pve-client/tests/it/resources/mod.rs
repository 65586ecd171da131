//! The resources, applied to the simulator over HTTPS.

mod clones;
mod cloud_init;
mod disks;
mod downloads;
mod guest_addresses;
mod interruptions;
mod lab;
mod lookups;
mod mistakes;
mod random_stacks;
mod restarts;
mod rivals;
mod vms;
