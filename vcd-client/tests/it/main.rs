//! The client and the resources, against the simulator over HTTPS.

mod batches;
mod check;
mod connection;
mod customization;
mod disks;
mod faults;
mod lab;
mod lifecycles;
mod networking;
mod plan_errors;
mod quirks;
mod scenarios;
mod site;
mod takeover;
mod vapps;
mod vms;
