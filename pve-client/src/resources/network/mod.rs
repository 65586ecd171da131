//! Node networks and SDN.

use iac_core::backend::Types;

use crate::Proxmox;

pub(super) fn register(_types: &mut Types<Proxmox>) {}

pub(crate) async fn commit(_api: &crate::Connection, group: &str) -> iac_core::Result<()> {
    Err(format!("nothing stages edits in `{group}`").into())
}
