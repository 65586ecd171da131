//! The resources, applied to the simulator over HTTPS.

mod adoption;
mod check;
mod checksum_lists;
mod clones;
mod cloud_init;
mod costs;
mod custom_data;
mod data;
mod devices;
mod discovery;
mod disks;
mod downloads;
mod guest_addresses;
mod high_availability;
mod imports;
mod interruptions;
pub mod lab;
mod least_privilege;
mod lifecycle;
mod mistakes;
mod outside_readers;
mod placement;
mod random_stacks;
mod restarts;
mod rivals;
mod uploads;
mod vms;
