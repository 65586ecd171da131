//! A typed client for the tenant API of Cloud Director 10.4 and later. It needs no stack or state.
//!
//! ```no_run
//! use std::time::Duration;
//! use vcd_client::api::{Client, Config, Recompose};
//!
//! # async fn example(vapp: vcd_client::api::VappId, template: vcd_client::api::TemplateId)
//! # -> vcd_client::api::Result<()> {
//! let client = Client::connect(&Config::from_env()).await?;
//! let (vapp, template) = (client.vapp(&vapp).await?, client.template(&template).await?);
//!
//! let mut recompose = Recompose::of(&vapp);
//! for name in ["web-1", "web-2"] {
//!     let mut vm = template.vms[0].clone();
//!     vm.settings.name = name.to_owned();
//!     recompose.add.push(vm);
//! }
//! client.perform(Duration::from_secs(1800), || client.recompose(&recompose)).await?;
//! # Ok(())
//! # }
//! ```
//!
//! A call that changes something returns its [`Task`] at once, so that it can be recorded before
//! [`Client::wait`]. [`Client::perform`] does both, and waits for a busy entity too. Reads are
//! retried after any passing fault. A write is repeated only when the server is known to have done
//! nothing; otherwise its error [is uncertain](Error::is_uncertain).
//!
//! To change an object, read it, edit its fields and hand it back. Whatever these types have no
//! field for is sent back as it was read.

mod addresses;
mod auth;
mod catalog;
mod census;
mod client;
mod config;
mod disk;
mod edge;
mod error;
mod ids;
mod json;
mod listing;
mod metadata;
mod network;
mod power;
#[cfg(test)]
mod samples;
mod session;
mod task;
pub(crate) mod text;
mod token_file;
mod transport;
mod vapp;
mod vdc;
mod vm;
mod xml;

pub use addresses::{Addresses, IpRange};
pub use catalog::{Template, TemplateVm};
pub(crate) use census::Record;
pub use client::Client;
pub use config::Config;
pub use disk::{DiskBus, IndependentDisk};
pub use edge::{
    Direction, EdgeGateway, FirewallAction, FirewallMatch, FirewallRule, IpProtocol, IpSet,
    NatRule, NatType,
};
pub use error::{Error, Result};
pub use iac_core::http::{RequestLog, Retry};
pub use ids::{
    CatalogId, DiskId, EdgeGatewayId, IpSetId, Named, NatRuleId, NetworkId, OrgId, PortProfileId,
    SizingPolicyId, StorageProfileId, TaskId, TemplateId, VappId, VdcId, VmId,
};
pub use network::{Allocation, OrgNetwork, Subnet};
pub use power::{Status, Stop};
pub use task::Task;
pub use vapp::{Recompose, Vapp, VappNetwork, VappRecord};
pub use vdc::{SizingPolicy, StorageProfile, Vdc};
pub use vm::{
    AllocationMode, Bus, Customization, CustomizationStatus, Disk, Hardware, HotAdd, Nic, Slot, Vm,
    VmRecord,
};
pub(crate) use xml::unwritable;
