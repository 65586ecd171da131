//! The resources, one folder each, and what they share.

mod choice;
mod download_file;
mod site;
mod task;
mod vm;
mod volume_id;

pub use download_file::*;
pub(crate) use site::require_node;
pub use vm::*;
pub use volume_id::VolumeId;
