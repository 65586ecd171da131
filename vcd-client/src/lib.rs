//! VMware Cloud Director for [`iac_core`]: vApps, VMs in batches, disks and NSX-T networking.
//!
//! ```
//! use iac_core::prelude::*;
//! use vcd_client::{CloudDirector, Customization, Nic, VappVm, data};
//!
//! fn stack(s: &Scope, names: &Vec<String>) -> Result<()> {
//!     s.provider(CloudDirector::from_env());
//!
//!     let catalog = s.data("templates", data::Catalog::named("templates"));
//!     let alma = s.data("alma", data::VappTemplate::builder().catalog_id(catalog.id()).name("alma-9"));
//!
//!     s.for_each("web", names, |name, _| {
//!         VappVm::builder()
//!             .vapp_name("demo")
//!             .name(name)
//!             .vapp_template_id(alma.id())
//!             .memory(GiB(4))
//!             .nic(Nic::pool("app-net"))
//!             .customization(Customization::once().initscript("#!/bin/sh\ntouch /ready\n"))
//!     });
//!     Ok(())
//! }
//!
//! let plan = iac_core::testing::plan(stack, vec!["a".to_owned(), "b".to_owned()])?;
//! assert!(plan.created::<VappVm>().all(|vm| vm.memory == Known(MiB(4096))));
//! # Ok::<(), Error>(())
//! ```
//!
//! Each kind of id has its own type. This takes a template's id:
//!
//! ```
//! fn vm(template: vcd_client::data::VappTemplateRef) {
//!     let _ = vcd_client::Vm::builder().vapp_template_id(template.id());
//! }
//! ```
//!
//! A catalog's id in its place does not compile:
//!
//! ```compile_fail
//! fn vm(catalog: vcd_client::data::CatalogRef) {
//!     let _ = vcd_client::Vm::builder().vapp_template_id(catalog.id());
//! }
//! ```
//!
//! | | |
//! |---|---|
//! | Provider | [`CloudDirector`] |
//! | Resources | [`Vapp`], [`VappOrgNetwork`], [`VappVm`], [`Vm`] |
//! | Disks | [`IndependentDisk`], [`DiskAttachment`] |
//! | NSX-T | [`RoutedNetwork`], [`NatRule`], [`IpSet`], [`Firewall`] |
//! | Data sources | [`data`] |
//! | The HTTP client alone | [`api`] |

pub mod api;
mod connection;
pub mod data;
mod inspection;
mod provider;
mod resources;

pub use api::{
    Addresses, AllocationMode, Bus, CatalogId, Direction, DiskBus, DiskId, EdgeGatewayId,
    FirewallAction, FirewallMatch, IpProtocol, IpRange, IpSetId, NatRuleId, NatType, NetworkId,
    PortProfileId, SizingPolicyId, Slot, StorageProfileId, TemplateId, VappId, VdcId, VmId,
};
pub use connection::Connection;
pub use provider::CloudDirector;
pub use resources::*;
