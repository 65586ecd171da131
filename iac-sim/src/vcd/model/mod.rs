//! The tenant's objects and the rules for changing them, which know nothing of HTTP.

pub mod access;
pub mod catalog;
pub mod change;
pub mod compose;
pub mod customization;
pub mod disks;
pub mod edge;
pub mod metadata;
pub mod network;
pub mod nics;
pub mod power;
mod seed;
pub mod table;
pub mod task;
pub mod vapp;
pub mod vm;

use std::cell::Cell;
use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::net::Ipv4Addr;
use std::time::SystemTime;

use self::catalog::{Named, Policy, StorageProfile, VappTemplate};
use self::table::Table;
use super::wire::error::{ApiError, Result, require};
use super::wire::urn;
use super::wire::version::Version;
use super::{Config, EdgeGateway, IndependentDisk, IpSet, Network, Quirk, Task, Vapp, Vm};

const LONGEST_NAME: usize = 128;

pub struct State {
    pub config: Config,
    /// The newest API version, which stands for the product's release.
    pub release: Version,
    pub versions_used: BTreeSet<Version>,
    pub started: SystemTime,
    pub access: access::Access,
    pub org: Named,
    home_vdc: Named,
    pub vdcs: Table<Named>,
    pub catalogs: Table<Named>,
    pub templates: Table<VappTemplate>,
    pub storage_profiles: Table<StorageProfile>,
    pub policies: Table<Policy>,
    pub port_profiles: Table<Named>,
    pub vapps: Table<Vapp>,
    pub vms: Table<Vm>,
    pub disks: Table<IndependentDisk>,
    pub networks: Table<Network>,
    pub edges: Table<EdgeGateway>,
    pub ip_sets: Table<IpSet>,
    pub tasks: Table<Task>,
    pub locks: task::Locks,
    pub sabotage: Vec<vm::Sabotage>,
    /// The URNs that a test has taken the rights to.
    pub forbidden: Vec<String>,
    /// For each network, which VM has which address.
    pub addresses: HashMap<String, BTreeMap<Ipv4Addr, String>>,
    /// The `xsi:type` of metadata, by owner and key.
    metadata_types: HashMap<(String, String), String>,
    last_mac: Cell<u32>,
}

impl State {
    pub fn has(&self, quirk: Quirk) -> bool {
        self.config.quirks.contains(&quirk)
    }

    pub fn home_vdc(&self) -> &Named {
        &self.home_vdc
    }

    pub fn name_of(&self, id: &str) -> Option<&str> {
        match urn::kind(id) {
            "org" => Some(self.org.name.as_str()).filter(|_| self.org.id == id),
            "vdc" => self.vdcs.name_of(id),
            "catalog" => self.catalogs.name_of(id),
            "catalogitem" => Some(&self.templates.iter().find(|it| it.item == id)?.name),
            "vapptemplate" => self.templates.name_of(id),
            "vdcstorageProfile" => self.storage_profiles.name_of(id),
            "vdcComputePolicy" => self.policies.name_of(id),
            "applicationPortProfile" => self.port_profiles.name_of(id),
            "vapp" => self.vapps.name_of(id),
            "vm" => self.vms.name_of(id).or_else(|| Some(&self.template_vm(id)?.name)),
            "disk" => self.disks.name_of(id),
            "network" => self.networks.name_of(id),
            "gateway" => self.edges.name_of(id),
            "firewallGroup" => self.ip_sets.name_of(id),
            "task" => self.tasks.name_of(id),
            _ => None,
        }
    }

    /// Deletes an object in any power state. One that others refer to is refused.
    pub fn remove(&mut self, id: &str) -> Result<()> {
        match urn::kind(id) {
            "vm" => self.remove_vm(id),
            "vapp" => self.remove_vapp(id),
            "disk" => self.remove_disk(id),
            "network" => {
                self.check_network_unused(id)?;
                self.networks.remove(id);
            }
            "firewallGroup" => {
                self.check_ip_set_unused(id)?;
                self.ip_sets.remove(id);
            }
            kind => return Err(ApiError::bad(format!("A tenant cannot delete a {kind}."))),
        }
        Ok(())
    }
}

fn check_name(name: &str) -> Result<()> {
    require!(
        !name.trim().is_empty() && name.chars().count() <= LONGEST_NAME,
        "Validation error on field 'name': it must have 1 to {LONGEST_NAME} characters."
    );
    Ok(())
}
