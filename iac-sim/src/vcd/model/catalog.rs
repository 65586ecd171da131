//! What a tenant can use and not change: templates, storage profiles and sizing policies.

use super::State;
use super::table::entity;
use crate::vcd::wire::error::{Result, require};
use crate::vcd::wire::urn;
use crate::vcd::{SizingPolicy, Vm};

pub const DEFAULT_POLICY: &str = "System Default";

#[derive(Clone, Debug)]
pub struct Named {
    pub id: String,
    pub name: String,
}

impl Named {
    pub fn new(kind: &str, name: &str) -> Self {
        Self { id: urn::new(kind), name: name.to_owned() }
    }
}

#[derive(Debug)]
pub struct VappTemplate {
    pub id: String,
    pub name: String,
    pub catalog: String,
    /// The catalog item, whose UUID is not the template's.
    pub item: String,
    pub vms: Vec<Vm>,
}

#[derive(Debug)]
pub struct StorageProfile {
    pub id: String,
    pub name: String,
    pub vdc: String,
}

#[derive(Debug)]
pub struct Policy {
    pub id: String,
    pub name: String,
    pub cpus: Option<u32>,
    pub cores_per_socket: Option<u32>,
    pub memory_mb: Option<u64>,
}

entity!(Named, "VDC");
entity!(VappTemplate, "template");
entity!(StorageProfile, "storage profile");
entity!(Policy, "sizing policy");

impl Policy {
    pub fn new(policy: SizingPolicy) -> Self {
        let SizingPolicy { name, cpus, cores_per_socket, memory_mb } = policy;
        Self { id: urn::new("vdcComputePolicy"), name, cpus, cores_per_socket, memory_mb }
    }

    pub fn is_met_by(&self, vm: &Vm) -> bool {
        self.cpus.is_none_or(|cpus| cpus == vm.cpus)
            && self.cores_per_socket.is_none_or(|cores| cores == vm.cores_per_socket)
            && self.memory_mb.is_none_or(|memory| memory == vm.memory_mb)
    }

    pub fn impose_on(&self, vm: &mut Vm) {
        vm.cpus = self.cpus.unwrap_or(vm.cpus);
        vm.cores_per_socket = self.cores_per_socket.unwrap_or(vm.cores_per_socket);
        vm.memory_mb = self.memory_mb.unwrap_or(vm.memory_mb);
    }
}

impl State {
    pub fn template_vm(&self, id: &str) -> Option<&Vm> {
        self.templates.iter().flat_map(|template| &template.vms).find(|vm| vm.id == id)
    }

    pub fn default_storage_profile(&self) -> &str {
        self.config.storage_profiles.first().map_or("", String::as_str)
    }

    pub fn storage_profile_in(&self, vdc: &str, name: &str) -> Option<&StorageProfile> {
        self.storage_profiles.iter().find(|profile| profile.vdc == vdc && profile.name == name)
    }

    /// The name of the profile with this URN, which must be one of this VDC's.
    pub fn storage_profile_name(&self, vdc: &str, id: &str) -> Result<String> {
        let profile = self.storage_profiles.get(id)?;
        require!(profile.vdc == vdc, "Storage policy \"{}\" is in another VDC.", profile.name);
        Ok(profile.name.clone())
    }

    pub fn is_compliant(&self, vm: &Vm) -> bool {
        self.policies.find(&vm.sizing_policy).is_none_or(|policy| policy.is_met_by(vm))
    }
}
