//! Node networks and SDN.
//!
//! Proxmox only stages edits to either. A reload or a commit puts them into effect, together with
//! whatever anyone else has staged.

mod interfaces;
mod sdn;

pub(crate) use interfaces::{Interface, NodeNetwork};
pub(crate) use sdn::{SdnCollection, SdnObject, ZoneStatus};
