//! Virtual machines, and what makes one valid.

use std::collections::{BTreeMap, BTreeSet};
use std::time::{Instant, SystemTime};

use super::catalog::DEFAULT_POLICY;
use super::customization::Progress;
use super::table::entity;
use super::{State, check_name};
use crate::Injection;
use crate::vcd::wire::error::{ApiError, Result, require};
use crate::vcd::wire::urn;
use crate::vcd::{Customization, CustomizationRun, Nic, VmDisk};

pub const HARDWARE_VERSIONS: std::ops::RangeInclusive<u32> = 13..=21;
/// With their defaults. All but the first two need API 37.1.
pub const BOOT_OPTIONS: [(&str, &str); 6] = [
    ("BootDelay", "0"),
    ("EnterBIOSSetup", "false"),
    ("BootRetryEnabled", "false"),
    ("BootRetryDelay", "10000"),
    ("EfiSecureBootEnabled", "false"),
    ("NetworkBootProtocol", "IPv4"),
];
const MOST_CPUS: u32 = 768;
const MOST_MEMORY_MB: u64 = 24 << 20;

/// One VM.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Vm {
    /// Its URN.
    pub id: String,
    /// Unique in its vApp.
    pub name: String,
    /// Empty if it has none.
    pub description: String,
    /// The URN of its vApp, which is a hidden one for a standalone VM.
    pub vapp: String,
    /// The URN of the template that it was made from.
    pub template: Option<String>,
    /// Whether it runs.
    pub powered_on: bool,
    /// Whether it has resources reserved, which it can while it is off.
    pub deployed: bool,
    /// How often it has been started or restarted.
    pub boots: usize,
    /// In all.
    pub cpus: u32,
    /// Divides `cpus`.
    pub cores_per_socket: u32,
    /// A multiple of 4.
    pub memory_mb: u64,
    /// Whether CPUs can be added while it runs.
    pub cpu_hot_add: bool,
    /// Whether memory can be added while it runs.
    pub memory_hot_add: bool,
    /// Whether the guest sees hardware virtualization.
    pub nested_hypervisor: bool,
    /// Such as `rhel9_64Guest`.
    pub os_type: String,
    /// Such as `vmx-19`.
    pub hardware_version: String,
    /// `bios` or `efi`.
    pub firmware: String,
    /// By element name, such as `BootDelay`.
    pub boot_options: BTreeMap<String, String>,
    /// The policy's name.
    pub sizing_policy: String,
    /// The profile's name.
    pub storage_profile: String,
    /// Its own disks and the attached independent ones, in order of id.
    pub disks: Vec<VmDisk>,
    /// In order of index.
    pub nics: Vec<Nic>,
    /// The index of the primary NIC.
    pub primary_nic: u32,
    /// Without the keys that the server adds itself.
    pub metadata: BTreeMap<String, String>,
    /// The values in its `ProductSection`.
    pub guest_properties: BTreeMap<String, String>,
    /// In lower case.
    pub security_tags: BTreeSet<String>,
    /// Whether the guest has VMware Tools.
    pub tools: bool,
    /// The settings for guest customization.
    pub customization: Customization,
    /// Whether customization, if enabled, runs at the next power-on.
    pub needs_customization: bool,
    /// Each time that customization has run, oldest first.
    pub customization_runs: Vec<CustomizationRun>,
    pub(crate) stage: Stage,
    pub(crate) progress: Progress,
    pub(crate) booted: Option<Instant>,
    pub(crate) created: SystemTime,
    /// The guest properties that were sent as a default, without a `Value` element.
    pub(crate) default_properties: BTreeSet<String>,
}

entity!(Vm, "VM");

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Stage {
    Creating,
    Ready,
    Failed,
}

/// What [`Tenant::fail_vm`](crate::vcd::Tenant::fail_vm) makes fail.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Step {
    /// Adding it to a vApp, or creating it standalone.
    Create,
    /// Any change to its hardware, name or sections.
    Reconfigure,
    /// Starting it.
    PowerOn,
    /// Guest customization: the script runs and the status ends as `GC_FAILED`. No task fails.
    Customize,
    /// Deleting it.
    Delete,
}

pub struct Sabotage {
    pub vm: String,
    pub step: Step,
    pub message: String,
    pub injection: Injection,
}

impl Vm {
    pub(crate) fn blank(name: &str, parent: &str, storage_profile: &str) -> Self {
        Self {
            id: urn::new("vm"),
            name: name.to_owned(),
            description: String::new(),
            vapp: parent.to_owned(),
            template: None,
            powered_on: false,
            deployed: false,
            boots: 0,
            cpus: 1,
            cores_per_socket: 1,
            memory_mb: 1024,
            cpu_hot_add: false,
            memory_hot_add: false,
            nested_hypervisor: false,
            os_type: "otherGuest64".into(),
            hardware_version: "vmx-19".into(),
            firmware: "bios".into(),
            boot_options: BOOT_OPTIONS.map(|(name, value)| (name.into(), value.into())).into(),
            sizing_policy: DEFAULT_POLICY.into(),
            storage_profile: storage_profile.to_owned(),
            disks: Vec::new(),
            nics: Vec::new(),
            primary_nic: 0,
            metadata: BTreeMap::new(),
            guest_properties: BTreeMap::new(),
            security_tags: BTreeSet::new(),
            tools: false,
            customization: Customization::for_vm(name),
            needs_customization: true,
            customization_runs: Vec::new(),
            stage: Stage::Ready,
            progress: Progress::Pending,
            booted: None,
            created: SystemTime::now(),
            default_properties: BTreeSet::new(),
        }
    }

    /// Whether its creation has ended, and well.
    pub fn is_ready(&self) -> bool {
        self.stage == Stage::Ready
    }

    /// How often a customization script has run in it.
    pub fn script_runs(&self) -> usize {
        self.customization_runs.iter().filter(|run| run.script.is_some()).count()
    }

    pub(crate) fn check_ready(&self) -> Result<()> {
        require!(self.is_ready(), "VM \"{}\" has not been created successfully.", self.name);
        Ok(())
    }

    pub(crate) fn secure_boot(&self) -> bool {
        self.boot_options.get("EfiSecureBootEnabled").is_some_and(|value| value == "true")
    }
}

impl State {
    /// Checks a VM, and gives its new NICs and disks their addresses and ids.
    pub fn settled(&self, mut vm: Vm) -> Result<Vm> {
        let vapp = self.vapps.get(&vm.vapp)?;
        if self.vms.name_of(&vm.id) != Some(&vm.name) {
            check_name(&vm.name)?;
            if self.vms_of(vapp).any(|other| other.name == vm.name) {
                return Err(ApiError::duplicate(&vm.name));
            }
        }
        self.check_hardware(&vm)?;
        self.check_customization(&vm)?;
        vm.settle_disks()?;
        self.settle_nics(vapp, &mut vm)?;
        Ok(vm)
    }

    pub(super) fn check_hardware(&self, vm: &Vm) -> Result<()> {
        let Vm { name, cpus, cores_per_socket, memory_mb, hardware_version, .. } = vm;
        require!(
            (1..=MOST_CPUS).contains(cpus) && cpus.checked_rem(*cores_per_socket) == Some(0),
            "VM \"{name}\" cannot have {cpus} CPUs with {cores_per_socket} cores per socket: the \
             number of CPUs must be a multiple of the cores per socket, up to {MOST_CPUS}."
        );
        require!(
            (4..=MOST_MEMORY_MB).contains(memory_mb) && memory_mb % 4 == 0,
            "VM \"{name}\" cannot have {memory_mb} MB of memory: it must be a multiple of 4 MB, \
             up to {MOST_MEMORY_MB}."
        );
        require!(
            vm.hardware_number().is_some_and(|number| HARDWARE_VERSIONS.contains(&number)),
            "Hardware version \"{hardware_version}\" is not supported by this VDC."
        );
        require!(["bios", "efi"].contains(&&*vm.firmware), "Invalid firmware {}.", vm.firmware);
        require!(vm.firmware == "efi" || !vm.secure_boot(), "Secure boot needs EFI firmware.");
        let policy = &vm.sizing_policy;
        require!(self.policies.find(policy).is_some(), "There is no sizing policy \"{policy}\".");
        let of_disks = vm.disks.iter().filter_map(|disk| disk.storage_profile.as_ref());
        for profile in of_disks.chain([&vm.storage_profile]) {
            let exists = self.config.storage_profiles.contains(profile);
            require!(exists, "There is no storage policy \"{profile}\".");
        }
        Ok(())
    }

    /// Takes a VM that has been [settled](Self::settled).
    pub fn store_vm(&mut self, vm: Vm) {
        self.release_addresses(&vm.id);
        let (id, vapp) = (vm.id.clone(), vm.vapp.clone());
        if self.vms.put(vm).is_none()
            && let Ok(vapp) = self.vapps.get_mut(&vapp)
        {
            vapp.vms.push(id.clone());
        }
        self.follow_standalone_vm(&vapp);
        self.claim_addresses(&id);
    }

    pub fn remove_vm(&mut self, id: &str) {
        self.release_addresses(id);
        let Some(vm) = self.vms.remove(id) else { return };
        if let Ok(vapp) = self.vapps.get_mut(&vm.vapp) {
            vapp.vms.retain(|other| other != id);
            if vapp.hidden {
                self.vapps.remove(&vm.vapp);
            }
        }
    }

    pub fn check_vm_removable(&self, id: &str) -> Result<()> {
        let vm = self.vms.get(id)?;
        if vm.deployed {
            return Err(ApiError::stop_the_vm(&vm.name, "it is deployed"));
        }
        require!(
            vm.disks.iter().all(|disk| disk.independent.is_none()),
            "VM \"{}\" has a named disk attached. Detach it and try again.",
            vm.name
        );
        Ok(())
    }

    /// Fails if a test has asked for this step to fail on this VM.
    pub fn attempt(&self, step: Step, id: &str) -> Result<()> {
        let name = &self.vms.get(id)?.name;
        let mut set = self.sabotage.iter().filter(|it| it.step == step && it.vm == *name);
        set.find(|it| it.injection.hit()).map_or(Ok(()), |it| Err(ApiError::internal(&it.message)))
    }
}

impl Vm {
    pub(crate) fn hardware_number(&self) -> Option<u32> {
        self.hardware_version.strip_prefix("vmx-")?.parse().ok()
    }
}
