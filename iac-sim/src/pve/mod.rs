//! A simulated Proxmox VE 9 cluster.
//!
//! [`Simulator`] is the running server. It dereferences to [`Cluster`], which inspects the cluster
//! and changes it the way an administrator or a failure would.

mod api;
mod config;
mod inspect;
mod model;
mod simulator;
mod tamper;
mod wire;
mod worker;

pub use config::{Config, Datastore};
pub use inspect::{Container, Task, Vm, Volume};
pub use model::remote::Remote;
pub use model::site::firewall::RuleList;
pub use simulator::{Cluster, Simulator};
