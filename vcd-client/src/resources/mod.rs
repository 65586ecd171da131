//! The resources, one file or folder each, and what they share.

mod checks;
mod creation;
mod disk;
mod disk_attachment;
mod edge;
mod vapp;
mod vapp_network;
mod vm;

pub use disk::{IndependentDisk, IndependentDiskBuilder, IndependentDiskPlan, IndependentDiskRef};
pub use disk_attachment::{
    DiskAttachment, DiskAttachmentBuilder, DiskAttachmentPlan, DiskAttachmentRef,
};
pub use edge::*;
pub use vapp::{Vapp, VappBuilder, VappPlan, VappRef};
pub use vapp_network::{
    VappOrgNetwork, VappOrgNetworkBuilder, VappOrgNetworkPlan, VappOrgNetworkRef,
};
pub use vm::*;

pub(crate) fn register(types: &mut iac_core::backend::Types<crate::CloudDirector>) {
    types.add::<Vapp>().add::<VappOrgNetwork>().add::<VappVm>().add::<Vm>();
    types.add::<IndependentDisk>().add::<DiskAttachment>();
    types.add::<RoutedNetwork>().add::<NatRule>().add::<IpSet>().add::<Firewall>();
}
