//! The resources, one folder each, and what they share.

pub(crate) mod admin;
mod choice;
pub(crate) mod container;
mod download_file;
pub(crate) mod file;
pub(crate) mod firewall;
mod guest;
mod mapping;
pub(crate) mod network;
mod site;
mod task;
mod vm;
mod volume_id;

pub use admin::*;
pub use container::*;
pub use download_file::*;
pub use file::*;
pub use firewall::*;
pub use network::*;
pub(crate) use site::require_node;
pub use vm::*;
pub use volume_id::VolumeId;

pub(crate) fn register(types: &mut iac_core::backend::Types<crate::Proxmox>) {
    types.add::<DownloadFile>().add::<Vm>();
    admin::register(types);
    container::register(types);
    file::register(types);
    firewall::register(types);
    network::register(types);
}

/// Leaves a default out of an imported object, so that it reads as one would declare it.
fn omit<T: PartialEq>(field: &mut Option<T>, default: T) {
    field.take_if(|value| *value == default);
}
