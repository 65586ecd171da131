//! What the rest of the stack has and will have, as far as the plan has come.
//!
//! Every object in state is read before any declaration is checked, and a declaration is checked
//! after those that it refers to.

use std::collections::{HashMap, HashSet};
use std::net::IpAddr;

use iac_core::Address;

use super::NetworkFacts;
use crate::api::{Slot, VappId, VmId};

#[derive(Default)]
pub(crate) struct Roster {
    /// The declared vApps by name, with the ids of those that exist and stay.
    pub vapps: HashMap<String, Option<VappId>>,
    /// The declared networks of the organization, by name.
    pub networks: HashMap<String, NetworkFacts>,
    /// The networks that are yet to be attached, by the name of their vApp.
    pub attachments: HashMap<String, Vec<NetworkFacts>>,
    /// The vApps in state.
    pub stored_vapps: HashSet<VappId>,
    /// The VMs in state.
    pub stored_vms: HashSet<VmId>,
    /// The addresses that the VMs in state have, each with its network's name.
    pub stored_addresses: HashSet<(String, IpAddr)>,
    /// The VMs in state that are still declared, and not replaced.
    pub staying_vms: HashMap<Address, VmId>,
    /// The networks that the NICs of existing VMs are declared on.
    pub declared_networks: HashMap<VmId, Vec<String>>,
    /// Of VMs that move to another storage profile, the disks that are declared with their own.
    pub placed_disks: HashMap<VmId, Vec<Slot>>,
    /// The VMs that were running when the plan said that their vApp would be stopped.
    pub may_stop: HashSet<VmId>,
}

impl Roster {
    pub(crate) fn deletes_vapp(&self, id: &VappId) -> bool {
        self.stored_vapps.contains(id) && !self.vapps.values().flatten().any(|stays| stays == id)
    }

    pub(crate) fn deletes_vm(&self, id: &VmId) -> bool {
        self.stored_vms.contains(id) && !self.staying_vms.values().any(|stays| stays == id)
    }
}
