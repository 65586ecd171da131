//! Node networks and SDN.
//!
//! Proxmox stages edits to both, for all users together, and keeps no record of who made which. So
//! each of ours leaves a *mark*, a digest of what is staged afterwards, in its operation's
//! checkpoint. Whatever is staged without a mark is someone else's, and stops the run.

mod commit;
mod edit;
mod interfaces;
mod ownership;
mod place;
mod plugged;
mod present;
mod rewrite;
mod sdn;
mod staged;

pub(crate) use commit::commit;
use iac_core::backend::Types;
pub use interfaces::*;
pub use sdn::*;

use crate::Proxmox;

/// One group for both, since an SDN commit reloads every node as well.
const COMMIT_GROUP: &str = "network";

pub(super) fn register(types: &mut Types<Proxmox>) {
    types.add::<LinuxBond>().add::<LinuxBridge>().add::<LinuxVlan>();
    types.add::<SdnZoneSimple>().add::<SdnZoneVlan>().add::<SdnZoneQinq>();
    types.add::<SdnZoneVxlan>().add::<SdnZoneEvpn>();
    types.add::<SdnVnet>().add::<SdnSubnet>();
}
