//! The blocks inside a VM.

use std::net::IpAddr;

use iac_core::backend::Schema;
use iac_core::{IntoOptional, IntoValue, MiB, Missing, Secret, Set};
use serde::{Deserialize, Serialize};

use crate::api::text::as_words;
use crate::api::{AllocationMode, Bus, Slot};

/// A network card. Start with [`pool`](Self::pool), [`manual`](Self::manual),
/// [`dhcp`](Self::dhcp) or [`none`](Self::none).
#[derive(Clone, Debug, PartialEq, Schema)]
#[non_exhaustive]
pub struct Nic {
    /// What it is matched by. The default is its position, from 0.
    #[iac(key)]
    pub index: Option<usize>,
    /// The name of its network.
    pub network: Option<String>,
    /// How it gets its address.
    pub mode: AllocationMode,
    /// Its address. Under DHCP it is known only once the guest reports it.
    #[iac(computed, nullable)]
    pub ip: Option<IpAddr>,
    /// Whether its cable is plugged in. The default is `true`.
    #[iac(default = true)]
    pub connected: bool,
    /// Its MAC address.
    #[iac(computed)]
    pub mac: Option<String>,
    /// Its model, such as `VMXNET3`. It cannot be changed later.
    #[iac(computed)]
    pub adapter_type: Option<String>,
}

impl Nic {
    /// A NIC with an address from the network's static pool.
    pub fn pool(network: impl IntoOptional<String>) -> NicBuilder {
        Self::builder().network(network).mode(AllocationMode::Pool)
    }

    /// A NIC with the address `ip`.
    pub fn manual(network: impl IntoOptional<String>, ip: impl IntoOptional<IpAddr>) -> NicBuilder {
        Self::builder().network(network).mode(AllocationMode::Manual).ip(ip)
    }

    /// A NIC that asks a DHCP server.
    pub fn dhcp(network: impl IntoOptional<String>) -> NicBuilder {
        Self::builder().network(network).mode(AllocationMode::Dhcp)
    }

    /// A NIC that is on no network.
    pub fn none() -> NicBuilder {
        Self::builder().mode(AllocationMode::None).connected(false)
    }
}

/// One of a VM's own disks: `Disk::scsi(0, 0).size(GiB(80))`.
#[derive(Clone, Debug, PartialEq, Schema)]
#[non_exhaustive]
pub struct Disk {
    /// Where it is plugged in, which is what it is matched by.
    #[iac(key)]
    pub slot: Slot,
    /// Its size. It grows in place, and cannot shrink.
    #[iac(unit = "MiB")]
    pub size: MiB,
    /// Where it is stored. The default is the VM's profile.
    #[iac(computed)]
    pub storage_profile: Option<String>,
    /// Whether this stack added it. Only such a disk is deleted when it is no longer declared.
    #[iac(output)]
    pub added: bool,
}

impl Disk {
    /// The disk at a unit of a SCSI controller. A template's first disk is usually `scsi(0, 0)`.
    pub fn scsi(controller: u32, unit: u32) -> DiskBuilder<Set, Missing> {
        Self::builder().slot(Slot::new(Bus::Scsi, controller, unit))
    }

    /// The disk at a unit of a SATA controller.
    pub fn sata(controller: u32, unit: u32) -> DiskBuilder<Set, Missing> {
        Self::builder().slot(Slot::new(Bus::Sata, controller, unit))
    }

    /// The disk at a unit of an NVMe controller.
    pub fn nvme(controller: u32, unit: u32) -> DiskBuilder<Set, Missing> {
        Self::builder().slot(Slot::new(Bus::Nvme, controller, unit))
    }

    /// The disk at a unit of an IDE controller. Any change of it restarts the VM.
    pub fn ide(controller: u32, unit: u32) -> DiskBuilder<Set, Missing> {
        Self::builder().slot(Slot::new(Bus::Ide, controller, unit))
    }
}

/// One key of a VM's metadata or guest properties.
#[derive(Clone, Debug, PartialEq, Schema)]
#[non_exhaustive]
pub struct Entry {
    /// The key.
    #[iac(key)]
    pub key: String,
    /// The value, which may be a secret.
    #[iac(sensitive)]
    pub value: String,
}

impl Entry {
    /// An entry with this key and value.
    #[allow(clippy::new_ret_no_self)]
    pub fn new(key: impl IntoValue<String>, value: impl IntoValue<String>) -> EntryBuilder {
        Self::builder().key(key).value(value)
    }
}

/// When a guest is customized.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum CustomizationMode {
    /// Never.
    Off,
    /// At its first start, and again at the start after a change of its name or network.
    On,
    /// At its first start. The apply waits for that, and then switches customization off.
    Once,
}

as_words!(CustomizationMode, "a time to customize a guest": Off On Once);

/// How a guest is customized. What is not set here keeps the template's value.
#[derive(Clone, Debug, PartialEq, Schema)]
#[non_exhaustive]
pub struct Customization {
    /// When it happens.
    pub mode: CustomizationMode,
    /// A script, which the guest runs with `precustomization` and then with `postcustomization`.
    #[iac(sensitive)]
    pub initscript: Option<String>,
    /// The administrator's password.
    #[iac(write_only)]
    pub admin_password: Option<Secret>,
    /// Whether a Windows guest gets a new SID.
    #[iac(computed)]
    pub change_sid: Option<bool>,
    /// Any text, such as a date. Giving it a new value restarts the VM and customizes it again.
    #[iac(write_only)]
    pub force: Option<String>,
}

impl Customization {
    /// See [`CustomizationMode::Once`].
    pub fn once() -> CustomizationBuilder {
        Self::builder().mode(CustomizationMode::Once)
    }

    /// See [`CustomizationMode::On`].
    pub fn on() -> CustomizationBuilder {
        Self::builder().mode(CustomizationMode::On)
    }

    /// See [`CustomizationMode::Off`].
    pub fn off() -> CustomizationBuilder {
        Self::builder().mode(CustomizationMode::Off)
    }
}
