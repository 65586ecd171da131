//! Lays a declaration over a VM as the server has it. Nothing here does I/O.

use iac_core::Secret;

use super::{CustomizationMode, Disk, Nic, Vm};
use crate::api::{
    self, AllocationMode, Bus, Error, Hardware, Named, Result, Slot, StorageProfileId, Template,
    TemplateVm,
};
use crate::connection::unknown;
use crate::resources::checks::listed;

impl Vm {
    pub(super) fn nic(&self, index: usize) -> Option<&Nic> {
        self.nics.iter().find(|nic| nic.index == Some(index))
    }

    pub(super) fn disk(&self, slot: Slot) -> Option<&Disk> {
        self.disks.iter().find(|disk| disk.slot == slot)
    }

    pub(super) fn force(&self) -> Option<&String> {
        self.customization.as_ref()?.force.as_ref()
    }

    pub(super) fn mode(&self) -> Option<CustomizationMode> {
        self.customization.as_ref().map(|block| block.mode)
    }
}

/// The template's VM of this name, or its only one.
pub(super) fn source<'a>(template: &'a Template, name: Option<&String>) -> Result<&'a TemplateVm> {
    let names = || template.vms.iter().map(|vm| &*vm.settings.name);
    match (name, template.vms.as_slice()) {
        (Some(name), vms) => (vms.iter().find(|vm| vm.settings.name == *name))
            .ok_or_else(|| unknown("template VM", name, names())),
        (None, [only]) => Ok(only),
        (None, []) => Err(Error::invalid(format!("the template {:?} has no VM", template.name))),
        (None, _) => Err(Error::invalid(format!(
            "the template {:?} has the VMs {}: name one",
            template.name,
            listed(names())
        ))),
    }
}

pub(super) fn is_hot_resize(before: u64, after: u64, hot_add: bool) -> bool {
    after == before || (after > before && hot_add)
}

/// Whether only a VM that is off can be changed from `before` to `after`.
pub(super) fn needs_off(before: &api::Vm, after: &api::Vm) -> bool {
    let hot_add = before.hot_add.unwrap_or_default();
    let is_cold = |(old, new): (&Hardware, &Hardware)| {
        old.cpu_cores != new.cpu_cores
            || !is_hot_resize(old.memory.0, new.memory.0, hot_add.memory)
            || !is_hot_resize(old.cpus.into(), new.cpus.into(), hot_add.cpu)
    };
    let is_ide = |disk: &&api::Disk| disk.slot.bus == Bus::Ide;
    hot_add != after.hot_add.unwrap_or_default()
        || before.hardware.as_ref().zip(after.hardware.as_ref()).is_some_and(is_cold)
        || before.primary_nic.is_some_and(|index| after.nics.iter().all(|nic| nic.index != index))
        || before.disks().iter().filter(is_ide).ne(after.disks().iter().filter(is_ide))
}

/// Whether the script is the same but for what servers do to line ends.
pub(super) fn is_same_script(a: &str, b: &str) -> bool {
    a.trim_end().lines().eq(b.trim_end().lines())
}

/// A VM as it should be, and as the plan saw it.
///
/// Only what differs between the two is applied, so that the rest stays as it is by then.
#[derive(Clone)]
pub(super) struct Goal {
    pub desired: Vm,
    /// `None` for a VM that has never been configured.
    pub prior: Option<Vm>,
    pub profiles: Vec<Named<StorageProfileId>>,
    /// The disks that are declared with a storage profile, and so do not move with the VM.
    pub placed_disks: Vec<Slot>,
}

impl Goal {
    /// The desired value of a field, if it is to be written.
    fn changed<'a, T: PartialEq + ?Sized>(
        &'a self,
        field: impl Fn(&'a Vm) -> Option<&'a T>,
    ) -> Option<&'a T> {
        field(&self.desired).filter(|new| self.prior.as_ref().and_then(&field) != Some(new))
    }

    /// As [`changed`](Self::changed), with the default for a field that is no longer set.
    fn changed_or_reset<'a, T: PartialEq + Clone + Default + 'a>(
        &'a self,
        field: impl Fn(&'a Vm) -> Option<&'a T>,
    ) -> Option<T> {
        let is_reset =
            field(&self.desired).is_none() && self.prior.as_ref().and_then(&field).is_some();
        if is_reset { Some(T::default()) } else { self.changed(field).cloned() }
    }

    pub(super) fn forces_customization(&self) -> bool {
        self.prior.is_some() && self.changed(Vm::force).is_some()
    }

    /// What to ask for in the request that copies `source`.
    pub(super) fn copy_of(&self, source: &TemplateVm, stamp: String) -> Result<TemplateVm> {
        let mut copy = source.clone();
        (copy.settings.nics, copy.settings.primary_nic) = (Vec::new(), None);
        self.place(&mut copy.settings)?;
        copy.settings.description = stamp;
        Ok(copy)
    }

    /// `vm` as it should be.
    pub(super) fn applied_to(&self, vm: &api::Vm) -> Result<api::Vm> {
        let mut vm = vm.clone();
        self.place(&mut vm)?;
        if self.prior.is_none() {
            vm.description.clear();
        }
        set(&mut vm.description, self.changed_or_reset(|vm| vm.description.as_ref()));
        let hardware = vm.hardware.as_mut();
        let hardware =
            hardware.ok_or_else(|| Error::invalid("the server reports no hardware for the VM"))?;
        set(&mut hardware.memory, self.changed(|vm| vm.memory.as_ref()).copied());
        set(&mut hardware.cpus, self.changed(|vm| vm.cpus.as_ref()).copied());
        set(&mut hardware.cpu_cores, self.changed(|vm| vm.cpu_cores.as_ref()).copied());
        self.disks(hardware)?;
        self.customization(&mut vm.customization);
        Ok(vm)
    }

    /// The settings that a copy can be given from the start.
    fn place(&self, vm: &mut api::Vm) -> Result<()> {
        set(&mut vm.name, self.changed(|vm| Some(&vm.name)).cloned());
        if let Some(id) = self.changed(|vm| vm.sizing_policy_id.as_ref()) {
            vm.sizing_policy = Some(id.clone());
        }
        self.store(&mut vm.storage_profile, self.changed(|vm| vm.storage_profile.as_ref()))?;
        if let Some(enabled) = self.changed_or_reset(|vm| vm.memory_hot_add_enabled.as_ref()) {
            vm.hot_add.get_or_insert_default().memory = enabled;
        }
        if let Some(enabled) = self.changed_or_reset(|vm| vm.cpu_hot_add_enabled.as_ref()) {
            vm.hot_add.get_or_insert_default().cpu = enabled;
        }
        self.nics(vm);
        Ok(())
    }

    fn store(
        &self,
        place: &mut Option<Named<StorageProfileId>>,
        name: Option<&String>,
    ) -> Result<()> {
        let Some(name) = name else { return Ok(()) };
        let profile = self.profiles.iter().find(|profile| profile.name == *name);
        let names = self.profiles.iter().map(|profile| &*profile.name);
        let profile = profile.ok_or_else(|| unknown("storage profile", name, names))?;
        if place.as_ref().is_none_or(|now| now.id != profile.id) {
            *place = Some(profile.clone());
        }
        Ok(())
    }

    fn nics(&self, vm: &mut api::Vm) {
        let was_managed =
            |index| self.prior.as_ref().is_none_or(|prior| prior.nic(index).is_some());
        vm.nics.retain(|nic| self.desired.nic(nic.index).is_some() || !was_managed(nic.index));
        for index in self.desired.nics.iter().filter_map(|nic| nic.index) {
            let Some(declared) = self.changed(|vm| vm.nic(index)) else { continue };
            let position =
                vm.nics.binary_search_by_key(&index, |nic| nic.index).unwrap_or_else(|at| {
                    let mut new = api::Nic::new(index);
                    new.adapter_type.clone_from(&declared.adapter_type);
                    vm.nics.insert(at, new);
                    at
                });
            let nic = &mut vm.nics[position];
            if declared.mode == AllocationMode::Manual {
                nic.ip = declared.ip;
            } else if nic.mode != declared.mode || nic.network != declared.network {
                nic.ip = None;
            }
            (nic.mode, nic.connected) = (declared.mode, declared.connected);
            nic.network.clone_from(&declared.network);
            if let Some(mac) = &declared.mac
                && !nic.mac.as_ref().is_some_and(|now| now.eq_ignore_ascii_case(mac))
            {
                nic.mac = Some(mac.to_ascii_lowercase());
            }
        }
        if let Some(index) = self.changed(|vm| vm.primary_nic.as_ref()) {
            vm.primary_nic = Some(*index);
        }
    }

    fn disks(&self, hardware: &mut Hardware) -> Result<()> {
        let is_dropped = |slot| {
            let old = self.prior.as_ref().and_then(|prior| prior.disk(slot));
            old.is_some_and(|old| old.added) && self.desired.disk(slot).is_none()
        };
        hardware.disks.retain(|disk| disk.independent.is_some() || !is_dropped(disk.slot));
        for slot in self.desired.disks.iter().map(|disk| disk.slot) {
            let Some(declared) = self.changed(|vm| vm.disk(slot)) else { continue };
            let disk = match hardware.disks.iter().position(|disk| disk.slot == slot) {
                Some(position) => &mut hardware.disks[position],
                None => hardware.add_disk(slot, declared.size),
            };
            if disk.independent.is_some() {
                return Err(Error::invalid(format!("an independent disk is attached at {slot}")));
            }
            if declared.size < disk.size {
                let (now, size) = (disk.size, declared.size);
                return Err(Error::invalid(format!(
                    "the disk {slot} cannot shrink from {now} to {size}"
                )));
            }
            disk.size = declared.size;
            let profile = self.changed(|vm| vm.disk(slot)?.storage_profile.as_ref());
            self.store(&mut disk.storage_profile, profile)?;
        }
        let placed = |disk: &&mut api::Disk| self.placed_disks.contains(&disk.slot);
        hardware.disks.iter_mut().filter(placed).for_each(api::Disk::keep_storage_profile);
        Ok(())
    }

    fn customization(&self, section: &mut api::Customization) {
        set(&mut section.computer_name, self.changed(|vm| vm.computer_name.as_ref()).cloned());
        match self.desired.mode() {
            Some(CustomizationMode::On) => section.enabled = true,
            Some(CustomizationMode::Off) => section.enabled = false,
            Some(CustomizationMode::Once) => {
                section.enabled |= self.prior.is_none() || self.forces_customization();
            }
            None => section.enabled &= self.prior.as_ref().and_then(Vm::mode).is_none(),
        }
        if let Some(script) =
            self.changed_or_reset(|vm| vm.customization.as_ref()?.initscript.as_ref())
        {
            section.script = Secret::new(script);
        }
        set(
            &mut section.change_sid,
            self.changed(|vm| vm.customization.as_ref()?.change_sid.as_ref()).copied(),
        );
        let password =
            self.changed_or_reset(|vm| vm.customization.as_ref()?.admin_password.as_ref());
        set(
            &mut section.admin_password,
            password.map(|new| Some(new).filter(|new| !new.expose().is_empty())),
        );
    }
}

fn set<T>(place: &mut T, value: Option<T>) {
    if let Some(value) = value {
        *place = value;
    }
}
