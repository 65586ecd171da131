//! Reconfiguring a VM, and what of that needs it off.

use std::collections::{BTreeMap, BTreeSet};

use super::State;
use super::catalog::DEFAULT_POLICY;
use crate::vcd::wire::error::{ApiError, Result, require};
use crate::vcd::{Customization, Nic, Step, Vm, VmDisk};

/// What a request says about a VM. Each part that is there replaces the VM's own.
#[derive(Clone, Debug, Default)]
pub struct Change {
    pub name: Option<String>,
    pub description: Option<String>,
    pub cpus: Option<u32>,
    pub cores_per_socket: Option<u32>,
    pub memory_mb: Option<u64>,
    pub os_type: Option<String>,
    pub firmware: Option<String>,
    pub hardware_version: Option<String>,
    pub cpu_hot_add: Option<bool>,
    pub memory_hot_add: Option<bool>,
    pub nested_hypervisor: Option<bool>,
    /// Their storage profiles are URNs.
    pub disks: Option<Vec<VmDisk>>,
    /// With the primary index.
    pub nics: Option<(Vec<Nic>, u32)>,
    pub customization: Option<Customization>,
    pub needs_customization: Option<bool>,
    /// With the keys that were sent as defaults.
    pub properties: Option<(BTreeMap<String, String>, BTreeSet<String>)>,
    pub boot_options: BTreeMap<String, String>,
    /// A URN.
    pub storage_profile: Option<String>,
    pub policy: PolicyChange,
}

#[derive(Clone, Debug, Default)]
pub enum PolicyChange {
    /// The request is for one section, and has no place for a policy.
    #[default]
    Keep,
    /// The request could have named the policy and did not.
    Omitted,
    /// A URN, or none for the VDC's default.
    Set(Option<String>),
}

fn replace<T: Clone>(field: &mut T, new: &Option<T>) {
    if let Some(new) = new {
        field.clone_from(new);
    }
}

impl Vm {
    /// Refuses what cannot be done to a running VM.
    pub(super) fn check_hot(&self, new: &Self) -> Result<()> {
        let has_primary = |vm: &Self| vm.nics.iter().any(|nic| nic.index == self.primary_nic);
        let cold = [
            (new.memory_mb < self.memory_mb, "memory cannot be decreased"),
            (new.memory_mb > self.memory_mb && !self.memory_hot_add, "memory hot add is off"),
            (new.cpus < self.cpus, "CPUs cannot be removed"),
            (new.cpus > self.cpus && !self.cpu_hot_add, "CPU hot add is off"),
            (new.cores_per_socket != self.cores_per_socket, "cores per socket cannot change"),
            (new.cpu_hot_add != self.cpu_hot_add, "CPU hot add cannot be switched"),
            (new.memory_hot_add != self.memory_hot_add, "memory hot add cannot be switched"),
            (new.hardware_version != self.hardware_version, "the hardware version cannot change"),
            (new.os_type != self.os_type, "the operating system cannot change"),
            (new.firmware != self.firmware, "the firmware cannot change"),
            (new.secure_boot() != self.secure_boot(), "secure boot cannot be switched"),
            (new.nested_hypervisor != self.nested_hypervisor, "nesting cannot be switched"),
            (has_primary(self) && !has_primary(new), "the primary NIC cannot be removed"),
            (new.ide_disks() != self.ide_disks(), "IDE disks cannot change"),
        ];
        match cold.iter().find(|(applies, _)| *applies && self.powered_on) {
            Some((_, reason)) => {
                Err(ApiError::stop_the_vm(&self.name, &format!("{reason} while it is powered on")))
            }
            None => Ok(()),
        }
    }
}

impl State {
    /// The VM as the change would leave it, whatever its power state.
    pub(super) fn revised(&self, old: &Vm, change: &Change) -> Result<Vm> {
        let mut vm = old.clone();
        replace(&mut vm.name, &change.name);
        replace(&mut vm.description, &change.description);
        replace(&mut vm.cpus, &change.cpus);
        replace(&mut vm.cores_per_socket, &change.cores_per_socket);
        replace(&mut vm.memory_mb, &change.memory_mb);
        replace(&mut vm.os_type, &change.os_type);
        replace(&mut vm.firmware, &change.firmware);
        replace(&mut vm.hardware_version, &change.hardware_version);
        replace(&mut vm.cpu_hot_add, &change.cpu_hot_add);
        replace(&mut vm.memory_hot_add, &change.memory_hot_add);
        replace(&mut vm.nested_hypervisor, &change.nested_hypervisor);
        replace(&mut vm.customization, &change.customization);
        replace(&mut vm.needs_customization, &change.needs_customization);
        vm.boot_options.extend(change.boot_options.clone());
        if let Some(properties) = &change.properties {
            (vm.guest_properties, vm.default_properties) = properties.clone();
        }
        if let Some(id) = &change.storage_profile {
            vm.storage_profile = self.storage_profile_name(&self.vapps.get(&vm.vapp)?.vdc, id)?;
        }
        if let Some(disks) = &change.disks {
            vm.disks = self.replaced_disks(old, disks)?;
        }
        if let Some(nics) = &change.nics {
            (vm.nics, vm.primary_nic) = nics.clone();
            for nic in &mut vm.nics {
                nic.succeed(old.nics.iter().find(|old| old.index == nic.index));
            }
        }
        if vm.customization.computer_name.is_empty() {
            vm.customization.computer_name.clone_from(&old.customization.computer_name);
        }
        self.apply_policy(&mut vm, change)?;

        let mut vm = self.settled(vm)?;
        require!(
            vm.hardware_number() >= old.hardware_number() || self.vms.lookup(&vm.id).is_none(),
            "The hardware version of VM \"{}\" cannot be lowered.",
            vm.name
        );
        vm.needs_customization |= vm.customization.computer_name != old.customization.computer_name
            || vm.nics.iter().map(Nic::guest_settings).ne(old.nics.iter().map(Nic::guest_settings));
        if !vm.customization.enabled {
            self.interrupt_customization(&mut vm);
        }
        Ok(vm)
    }

    fn apply_policy(&self, vm: &mut Vm, change: &Change) -> Result<()> {
        match &change.policy {
            PolicyChange::Omitted if !self.is_compliant(vm) => {
                vm.sizing_policy = DEFAULT_POLICY.into();
            }
            PolicyChange::Keep | PolicyChange::Omitted => {}
            PolicyChange::Set(None) => vm.sizing_policy = DEFAULT_POLICY.into(),
            PolicyChange::Set(Some(id)) => {
                let policy = self.policies.get(id)?;
                let is_resized = change.cpus.is_some() || change.memory_mb.is_some();
                if policy.name != vm.sizing_policy || is_resized {
                    policy.impose_on(vm);
                }
                vm.sizing_policy.clone_from(&policy.name);
            }
        }
        Ok(())
    }

    /// What is checked before a task starts. A policy that needs the VM off is not noticed here.
    pub fn check_change(&self, id: &str, change: &Change) -> Result<()> {
        let old = self.vms.get(id)?;
        old.check_ready()?;
        let new = self.revised(old, change)?;
        let has_new_policy = new.sizing_policy != old.sizing_policy;
        if has_new_policy && new.sizing_policy != DEFAULT_POLICY {
            Ok(())
        } else {
            old.check_hot(&new)
        }
    }

    pub fn reconfigure(&mut self, id: &str, change: &Change) -> Result<()> {
        self.attempt(Step::Reconfigure, id)?;
        let old = self.vms.get(id)?;
        let new = self.revised(old, change)?;
        if let Err(error) = old.check_hot(&new) {
            // The policy has been stored by the time vCenter refuses the hardware.
            self.vms.get_mut(id)?.sizing_policy = new.sizing_policy;
            return Err(ApiError::internal(format!("Internal Server Error - {}", error.message)));
        }
        self.store_vm(new);
        Ok(())
    }

    /// The networks whose lock a change of NICs needs.
    pub fn networks_touched(&self, vapp: &str, change: &Change) -> Vec<String> {
        let nics = change.nics.iter().flat_map(|(nics, _)| nics);
        let id = |nic: &Nic| Some(self.subnet_of(self.vapps.lookup(vapp)?, &nic.network)?.0.into());
        nics.filter_map(id).collect()
    }
}
