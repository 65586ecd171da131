//! A VM's CPUs, memory and disks.

use std::fmt;
use std::str::FromStr;

use iac_core::MiB;
use iac_core::backend::FromText;
use serde::{Deserialize, Serialize};

use crate::api::ids::Id;
use crate::api::xml::Element;
use crate::api::{Client, DiskId, Error, Named, Result, StorageProfileId};

const ORDER: &[&str] = &[
    "OsType",
    "Firmware",
    "NumCpus",
    "NumCoresPerSocket",
    "CpuResourceMhz",
    "MemoryResourceMb",
    "MediaSection",
    "DiskSection",
    "HardwareVersion",
];

const DISK_ORDER: &[&str] = &[
    "DiskId",
    "SizeMb",
    "UnitNumber",
    "BusNumber",
    "AdapterType",
    "ThinProvisioned",
    "Disk",
    "StorageProfile",
    "overrideVmDefault",
    "iops",
    "IopsAllocation",
    "VirtualQuantityUnit",
    "VirtualQuantity",
    "resizable",
    "encrypted",
    "shareable",
    "sharingType",
];

/// A VM's CPUs, memory and disks.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Hardware {
    /// The number of CPUs in all, which is a multiple of `cpu_cores`.
    pub cpus: u32,
    /// Cores per socket.
    pub cpu_cores: u32,
    /// Its memory, which is a multiple of 4 MiB.
    pub memory: MiB,
    /// Its disks. An internal one that is taken out of the list is deleted.
    pub disks: Vec<Disk>,
    source: Element,
}

/// A disk of a VM.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Disk {
    /// Where it is plugged in.
    pub slot: Slot,
    /// Its size, which can only grow.
    pub size: MiB,
    /// Where it is stored.
    pub storage_profile: Option<Named<StorageProfileId>>,
    /// The independent disk that it is, unless it is the VM's own.
    pub independent: Option<DiskId>,
    source: Element,
}

/// A family of disk controllers.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
#[allow(missing_docs)]
pub enum Bus {
    Ide,
    Scsi,
    Sata,
    Nvme,
}

impl Bus {
    const ALL: [Self; 4] = [Self::Ide, Self::Scsi, Self::Sata, Self::Nvme];

    fn word(self) -> &'static str {
        match self {
            Self::Ide => "ide",
            Self::Scsi => "scsi",
            Self::Sata => "sata",
            Self::Nvme => "nvme",
        }
    }

    /// The `AdapterType`s of the family, starting with the usual one.
    fn adapters(self) -> &'static [&'static str] {
        match self {
            Self::Ide => &["1"],
            Self::Scsi => &["5", "2", "3", "4"],
            Self::Sata => &["6"],
            Self::Nvme => &["7"],
        }
    }
}

/// Where a disk is plugged in, written as in vSphere: `scsi0:1` is unit 1 of SCSI controller 0.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(try_from = "String", into = "String")]
#[non_exhaustive]
pub struct Slot {
    /// The controller's family.
    pub bus: Bus,
    /// The controller's number.
    pub controller: u32,
    /// The disk's number on it.
    pub unit: u32,
}

impl Slot {
    /// The slot with these parts.
    pub fn new(bus: Bus, controller: u32, unit: u32) -> Self {
        Self { bus, controller, unit }
    }
}

impl FromStr for Slot {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        let on = |bus: Bus| {
            let (controller, unit) = text.strip_prefix(bus.word())?.split_once(':')?;
            Some(Self::new(bus, controller.parse().ok()?, unit.parse().ok()?))
        };
        Bus::ALL.into_iter().find_map(on).ok_or_else(|| {
            Error::invalid(format!("{text:?} is not a slot such as scsi0:1, sata0:0 or nvme0:0"))
        })
    }
}

impl FromText for Slot {
    fn from_text(text: &str) -> iac_core::Result<Self> {
        Ok(text.parse()?)
    }
}

impl TryFrom<String> for Slot {
    type Error = Error;

    fn try_from(text: String) -> Result<Self> {
        text.parse()
    }
}

impl From<Slot> for String {
    fn from(slot: Slot) -> Self {
        slot.to_string()
    }
}

impl fmt::Display for Slot {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}{}:{}", self.bus.word(), self.controller, self.unit)
    }
}

impl Hardware {
    pub(super) fn read(xml: &Element) -> Result<Self> {
        let memory =
            xml.child("MemoryResourceMb").ok_or_else(|| xml.malformed("MemoryResourceMb"))?;
        Ok(Self {
            cpus: xml.required("NumCpus")?,
            cpu_cores: xml.value("NumCoresPerSocket")?.unwrap_or(1),
            memory: MiB(memory.required("Configured")?),
            disks: xml
                .listed("DiskSection", "DiskSettings")
                .map(Disk::read)
                .collect::<Result<_>>()?,
            source: xml.clone().without("DiskSection"),
        })
    }

    /// Adds a thin disk. It uses the controller model that the VM has already, if it has one.
    pub fn add_disk(&mut self, slot: Slot, size: MiB) -> &mut Disk {
        let family = self.disks.iter().filter(|disk| disk.slot.bus == slot.bus);
        let nearest = family.min_by_key(|disk| disk.slot.controller != slot.controller);
        let adapter = nearest.and_then(|disk| disk.source.text("AdapterType"));
        let source = Element::new("DiskSettings")
            .with_text("UnitNumber", slot.unit)
            .with_text("BusNumber", slot.controller)
            .with_text("AdapterType", adapter.unwrap_or(slot.bus.adapters()[0]))
            .with_text("ThinProvisioned", true)
            .with_text("overrideVmDefault", false);
        let position = self.disks.len();
        self.disks.push(Disk { slot, size, storage_profile: None, independent: None, source });
        &mut self.disks[position]
    }

    pub(super) fn write(
        &self,
        before: &Self,
        vm_profile: Option<&StorageProfileId>,
        client: &Client,
    ) -> Element {
        let mut xml = self.source.clone().with_attribute("Modified", true);
        xml.set(ORDER, "NumCpus", Some(self.cpus));
        xml.set(ORDER, "NumCoresPerSocket", Some(self.cpu_cores));
        if let Some(memory) = xml.child_mut("MemoryResourceMb") {
            memory.set(&[], "Configured", Some(self.memory.0));
        }
        if self.disks != before.disks {
            let disks = self.disks.iter().map(|disk| disk.write(vm_profile, client));
            xml.put(ORDER, Element::new("DiskSection").with_all(disks));
        }
        xml
    }
}

impl Disk {
    fn read(xml: &Element) -> Result<Self> {
        let adapter = xml.text("AdapterType").unwrap_or_default();
        let bus = Bus::ALL.into_iter().find(|bus| bus.adapters().contains(&adapter));
        let bus = bus.ok_or_else(|| xml.malformed("AdapterType"))?;
        Ok(Self {
            slot: Slot::new(bus, xml.required("BusNumber")?, xml.required("UnitNumber")?),
            size: MiB(xml.required("SizeMb")?),
            storage_profile: xml
                .child("StorageProfile")
                .map(StorageProfileId::named)
                .transpose()?,
            independent: xml.child("Disk").map(DiskId::of).transpose()?,
            source: xml.clone(),
        })
    }

    /// Keeps it from following its VM to another storage profile.
    pub(crate) fn keep_storage_profile(&mut self) {
        if self.source.flag("overrideVmDefault") != Some(true) {
            self.source.set(DISK_ORDER, "overrideVmDefault", Some(true));
        }
    }

    fn write(&self, vm_profile: Option<&StorageProfileId>, client: &Client) -> Element {
        let mut xml = self.source.clone();
        if xml.value("SizeMb") != Ok(Some(self.size.0)) {
            xml = xml.without("VirtualQuantity").without("VirtualQuantityUnit");
            xml.set(DISK_ORDER, "SizeMb", Some(self.size.0));
        }
        let stored = xml.child("StorageProfile").and_then(|found| StorageProfileId::of(found).ok());
        if let Some(profile) = &self.storage_profile
            && stored.as_ref() != Some(&profile.id)
        {
            xml.put(DISK_ORDER, client.storage_reference(&profile.id));
            xml.set(DISK_ORDER, "overrideVmDefault", Some(true));
        } else if let (None, Some(profile)) = (stored, vm_profile) {
            // The vendor's SDK takes a profile for required, also where a new disk follows its VM.
            xml.put(DISK_ORDER, client.storage_reference(profile));
        }
        xml
    }
}
