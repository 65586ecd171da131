//! Simulated infrastructure platforms, served over HTTPS on loopback.
//!
//! A simulator keeps state and answers as the real platform does, oddities included. A test starts
//! one on a free port, points a client at it, and then inspects it, changes it behind the client's
//! back or makes it fail. There is one each for Proxmox VE ([`pve`]), VMware Cloud Director ([`vcd`])
//! and vRealize Automation ([`vra`]).
//!
//! ```
//! use iac_sim::{Fault, When, pve};
//!
//! let sim = pve::Simulator::start(pve::Config::default())?;
//! sim.create_vm("pve1", 100, &[("name", "web"), ("scsi0", "local-lvm:8")])?;
//! sim.inject(When::request("POST", "/nodes/*/qemu"), Fault::lose_reply());
//!
//! // Run a client against `sim.endpoint()`, with `sim.api_token()` and `sim.ca_pem()`.
//!
//! let vm = sim.vm(100).unwrap();
//! assert_eq!(vm.option("scsi0"), Some("local-lvm:vm-100-disk-0,size=8G"));
//! # Ok::<(), iac_sim::Error>(())
//! ```

mod error;
pub mod pve;
mod server;
pub mod vcd;
pub mod vra;

pub use error::Error;
pub use server::{Exchange, Fault, Injection, When};
