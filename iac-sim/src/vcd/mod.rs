//! A simulated VMware Cloud Director 10.6, as one tenant sees it.
//!
//! [`Simulator`] is the running server. It dereferences to [`Tenant`], which inspects the
//! organization and changes it the way a colleague, the hosting company or a failure would.
//!
//! ```
//! use iac_sim::{Fault, When, vcd};
//!
//! let sim = vcd::Simulator::start(vcd::Config::default())?;
//! sim.create_vm("demo", "web", "alma-9")?;
//! sim.edit_vm("web", |vm| vm.memory_mb = 8192)?;
//! sim.inject(When::request("POST", "/api/vApp/*/action/recomposeVApp"), Fault::lose_reply());
//!
//! // Run a client against `sim.endpoint()`, with `sim.username()`, `sim.password()` and `sim.ca_pem()`.
//!
//! assert_eq!(sim.vapp("demo").unwrap().networks[0].name, "app-net");
//! assert_eq!(sim.tasks_holding("demo"), 0);
//! # Ok::<(), iac_sim::Error>(())
//! ```

mod api;
mod config;
mod inspect;
mod layout;
mod model;
mod quirk;
mod simulator;
mod tamper;
mod view;
mod wire;
mod worker;

pub use config::Config;
pub use layout::{SizingPolicy, Template};
pub use model::customization::{Customization, CustomizationRun};
pub use model::disks::{IndependentDisk, VmDisk};
pub use model::edge::{EdgeGateway, IpSet};
pub use model::network::{Network, Subnet};
pub use model::nics::{Allocation, Nic};
pub use model::task::Task;
pub use model::vapp::{Vapp, VappNetwork};
pub use model::vm::{Step, Vm};
pub use quirk::Quirk;
pub use simulator::{Simulator, Tenant};
pub use tamper::Hold;
