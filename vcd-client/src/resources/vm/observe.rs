//! From a VM as the server has it to a VM as the stack sees it.

use std::collections::BTreeMap;

use super::shape::is_same_script;
use super::{Customization, CustomizationMode, Disk, Entry, Nic, Vm};
use crate::Connection;
use crate::api::{self, Status};
use crate::resources::creation;

impl Vm {
    /// `found`, in the terms of this stored or declared VM.
    ///
    /// Metadata, guest properties and the script are taken only as far as they are declared: they
    /// cost requests, or may hold the secrets of others.
    pub(super) async fn observed(&self, api: &Connection, found: &api::Vm) -> api::Result<Self> {
        let (mut metadata, mut guest_properties) = (Vec::new(), Vec::new());
        if !self.metadata.is_empty() {
            metadata = entries(&self.metadata, api.client().metadata(&found.id).await?);
        }
        if !self.guest_properties.is_empty() {
            let all = api.client().guest_properties(&found.id).await?;
            guest_properties = entries(&self.guest_properties, all);
        }
        let (hardware, hot_add) = (found.hardware.as_ref(), found.hot_add.unwrap_or_default());
        let own_disks = found.disks().iter().filter(|disk| disk.independent.is_none());
        Ok(Self {
            name: found.name.clone(),
            vapp_template_id: self.vapp_template_id.clone(),
            vm_name_in_template: self.vm_name_in_template.clone(),
            consolidate_disks_on_create: self.consolidate_disks_on_create,
            description: creation::description(&found.description),
            computer_name: Some(found.customization.computer_name.clone()),
            memory: hardware.map(|hardware| hardware.memory),
            cpus: hardware.map(|hardware| hardware.cpus),
            cpu_cores: hardware.map(|hardware| hardware.cpu_cores),
            memory_hot_add_enabled: Some(hot_add.memory),
            cpu_hot_add_enabled: Some(hot_add.cpu),
            sizing_policy_id: found.sizing_policy.clone(),
            storage_profile: found.storage_profile.as_ref().map(|profile| profile.name.clone()),
            nics: found.nics.iter().map(|nic| self.observed_nic(nic)).collect(),
            primary_nic: found.primary_nic,
            disks: own_disks.map(|disk| self.observed_disk(disk)).collect(),
            metadata,
            guest_properties,
            customization: self.customization.as_ref().map(|known| known.observed(found)),
            power_on: found.status == Status::PoweredOn,
            id: Some(found.id.clone()),
            vapp_id: found.vapp_id.clone(),
        })
    }

    /// As [`observed`](Self::observed), for a VM in state, which the plan's checks have to know.
    pub(super) async fn refreshed(&self, api: &Connection, found: &api::Vm) -> api::Result<Self> {
        let addresses = found.nics.iter().filter_map(|nic| nic.network.clone().zip(nic.ip));
        api.roster().stored_addresses.extend(addresses);
        api.roster().stored_vms.insert(found.id.clone());
        self.observed(api, found).await
    }

    /// This VM, knowing that the stack has added the disks at `slots`.
    pub(super) fn with_added(&self, slots: &[String]) -> Self {
        let mut vm = self.clone();
        for slot in slots.iter().filter_map(|slot| slot.parse().ok()) {
            vm.disks.retain(|disk| disk.slot != slot);
            vm.disks.push(Disk {
                slot,
                size: Default::default(),
                storage_profile: None,
                added: true,
            });
        }
        vm
    }

    fn observed_nic(&self, found: &api::Nic) -> Nic {
        let known = self.nic(found.index);
        // The server has its own case for these.
        let spelled = |known: Option<&String>, found: &Option<String>| {
            let is_same = |known: &&String| {
                found.as_ref().is_some_and(|found| found.eq_ignore_ascii_case(known))
            };
            known.filter(is_same).or(found.as_ref()).cloned()
        };
        Nic {
            index: Some(found.index),
            network: found.network.clone(),
            mode: found.mode,
            ip: found.ip,
            connected: found.connected,
            mac: spelled(known.and_then(|nic| nic.mac.as_ref()), &found.mac),
            adapter_type: spelled(
                known.and_then(|nic| nic.adapter_type.as_ref()),
                &found.adapter_type,
            ),
        }
    }

    fn observed_disk(&self, found: &api::Disk) -> Disk {
        Disk {
            slot: found.slot,
            size: found.size,
            storage_profile: found.storage_profile.as_ref().map(|profile| profile.name.clone()),
            added: self.disk(found.slot).is_some_and(|known| known.added),
        }
    }
}

impl Customization {
    fn observed(&self, vm: &api::Vm) -> Self {
        let found = &vm.customization;
        let mode = match (self.mode, found.enabled) {
            // It has either had its one run, or is yet to be started for it.
            (CustomizationMode::Once, enabled) if !enabled || vm.status != Status::PoweredOn => {
                CustomizationMode::Once
            }
            (_, true) => CustomizationMode::On,
            (_, false) => CustomizationMode::Off,
        };
        let script = found.script.expose();
        let initscript = (self.initscript.as_ref())
            .map(|known| if is_same_script(known, script) { known } else { script }.clone());
        Self { mode, initscript, change_sid: Some(found.change_sid), ..self.clone() }
    }
}

fn entries(known: &[Entry], mut found: BTreeMap<String, String>) -> Vec<Entry> {
    let pairs = known.iter().filter_map(|entry| found.remove_entry(&entry.key));
    pairs.map(|(key, value)| Entry { key, value }).collect()
}
