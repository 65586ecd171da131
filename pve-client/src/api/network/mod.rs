//! Node networks and SDN.
//!
//! Proxmox only stages edits to either. A reload or a commit puts them into effect, together with
//! whatever anyone else has staged.

mod interfaces;
mod sdn;

pub use interfaces::{Interface, NetworkHandle, NodeNetwork};
pub use sdn::{SdnCollection, SdnObject, ZoneStatus};
