//! A simulated tenant of vRA 8 (Aria Automation) or VCF Automation 9.
//!
//! [`Simulator`] is the running server. It dereferences to [`Tenant`], which inspects the tenant
//! and changes it the way an administrator or a failure would. Where no source says how a real
//! server behaves, a [`Quirk`] switches to the other possibility.
//!
//! ```
//! use iac_sim::vra::{Config, Simulator};
//! use serde_json::json;
//!
//! let sim = Simulator::start(Config::default())?;
//! let id = sim.deploy_catalog_item("platform", "linux-vm", "web", json!({"vmCount": 2}))?;
//!
//! // Run a client against `sim.endpoint()`, with `sim.refresh_token()` and `sim.ca_pem()`.
//!
//! let machines = sim.deployment(&id).unwrap().machines();
//! assert_eq!(machines[1].name, "vm[1]");
//! assert_eq!(machines[1].text("address"), Some("10.20.0.11"));
//! # Ok::<(), iac_sim::Error>(())
//! ```

mod api;
mod config;
mod inspect;
mod model;
mod quirk;
mod simulator;
mod tamper;
mod template;
mod wire;

pub use config::{Config, Role};
pub use inspect::{
    Blueprint, BlueprintVersion, CatalogItem, CatalogSource, ContentSource, Deployment, Project,
    Request, Resource,
};
pub use quirk::Quirk;
pub use simulator::{Simulator, Tenant};
