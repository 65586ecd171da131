//! The provider, its resources and its data sources.

mod checks;
mod creation;
pub mod data;
mod disk;
mod disk_attachment;
mod edge;
mod inspection;
mod provider;
mod tenant;
mod vapp;
mod vapp_network;
mod vm;

pub use disk::{IndependentDisk, IndependentDiskBuilder, IndependentDiskPlan, IndependentDiskRef};
pub use disk_attachment::{
    DiskAttachment, DiskAttachmentBuilder, DiskAttachmentPlan, DiskAttachmentRef,
};
pub use edge::*;
pub use provider::CloudDirector;
pub use tenant::Tenant;
pub use vapp::{Vapp, VappBuilder, VappPlan, VappRef};
pub use vapp_network::{
    VappOrgNetwork, VappOrgNetworkBuilder, VappOrgNetworkPlan, VappOrgNetworkRef,
};
pub use vm::*;
