//! A VM's disks, and independent ones.

use std::collections::BTreeMap;

use super::table::entity;
use super::vm::Stage;
use super::{State, check_name};
use crate::vcd::wire::error::{ApiError, Result, require};
use crate::vcd::{Quirk, Vm};

const LARGEST_MB: u64 = 62 << 20;
const IDE: u8 = 1;
const PARAVIRTUAL: u8 = 5;

/// A kind of disk controller.
pub struct Controller {
    /// As in `AdapterType`.
    pub adapter: u8,
    /// As in an independent disk and the OVF sections, which number them otherwise.
    pub bus_type: &'static str,
    pub bus_sub_type: &'static str,
    first_id: u32,
    buses: u32,
    units: u32,
}

const fn scsi(adapter: u8, bus_sub_type: &'static str) -> Controller {
    Controller { adapter, bus_type: "6", bus_sub_type, first_id: 2000, buses: 4, units: 16 }
}

const fn sata(adapter: u8, bus_sub_type: &'static str, first_id: u32, units: u32) -> Controller {
    Controller { adapter, bus_type: "20", bus_sub_type, first_id, buses: 4, units }
}

pub const CONTROLLERS: [Controller; 7] = [
    Controller {
        adapter: IDE,
        bus_type: "5",
        bus_sub_type: "",
        first_id: 3000,
        buses: 2,
        units: 2,
    },
    scsi(2, "buslogic"),
    scsi(3, "lsilogic"),
    scsi(4, "lsilogicsas"),
    scsi(PARAVIRTUAL, "VirtualSCSI"),
    sata(6, "vmware.sata.ahci", 16000, 30),
    sata(7, "vmware.nvme.controller", 32000, 15),
];

impl Controller {
    fn has(&self, bus: u32, unit: u32) -> bool {
        // Unit 7 of a SCSI bus is the controller itself.
        bus < self.buses && unit < self.units && (self.bus_type, unit) != ("6", 7)
    }

    fn id(&self, bus: u32, unit: u32) -> u32 {
        self.first_id + bus * self.units + unit
    }
}

/// A disk in a VM.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct VmDisk {
    /// Its `DiskId`, which follows from its place: 2000 is SCSI bus 0, unit 0.
    pub id: u32,
    /// 1 IDE, 2 BusLogic, 3 LSI parallel, 4 LSI SAS, 5 paravirtual, 6 SATA or 7 NVMe.
    pub adapter: u8,
    /// The controller's number.
    pub bus: u32,
    /// Its place on the controller.
    pub unit: u32,
    /// Its size.
    pub size_mb: u64,
    /// Whether it is thin-provisioned.
    pub thin: bool,
    /// The name of its storage profile, if that overrides the VM's.
    pub storage_profile: Option<String>,
    /// The URN of the independent disk, if it is one.
    pub independent: Option<String>,
    /// Stands for its data: a disk that is deleted and made again in its place has another.
    pub serial: String,
}

impl VmDisk {
    /// A new, thin disk on a paravirtual controller.
    pub fn paravirtual(bus: u32, unit: u32, size_mb: u64) -> Self {
        Self {
            id: 0,
            adapter: PARAVIRTUAL,
            bus,
            unit,
            size_mb,
            thin: true,
            storage_profile: None,
            independent: None,
            serial: uuid::Uuid::new_v4().to_string(),
        }
    }

    pub(crate) fn controller(&self) -> Option<&'static Controller> {
        CONTROLLERS.iter().find(|controller| controller.adapter == self.adapter)
    }
}

/// A disk that outlives VMs.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct IndependentDisk {
    /// Its URN.
    pub id: String,
    /// Not unique.
    pub name: String,
    /// Empty if it has none.
    pub description: String,
    /// The URN of its VDC.
    pub vdc: String,
    /// Its size.
    pub size_mb: u64,
    /// `5` IDE, `6` SCSI or `20` SATA.
    pub bus_type: String,
    /// Such as `VirtualSCSI`.
    pub bus_sub_type: String,
    /// `None`, `DiskSharing` or `ControllerSharing`.
    pub sharing_type: String,
    /// The profile's name.
    pub storage_profile: String,
    /// Its metadata.
    pub metadata: BTreeMap<String, String>,
    pub(crate) stage: Stage,
}

entity!(IndependentDisk, "disk");

impl IndependentDisk {
    pub(crate) fn is_shareable(&self) -> bool {
        self.sharing_type != "None"
    }

    pub(crate) fn check(&self) -> Result<()> {
        check_name(&self.name)?;
        let sharing = ["None", "DiskSharing", "ControllerSharing"];
        require!(sharing.contains(&&*self.sharing_type), "Invalid sharing type.");
        self.controller()?;
        check_size(self.size_mb)
    }

    fn controller(&self) -> Result<&'static Controller> {
        let Self { bus_type, bus_sub_type, .. } = self;
        let sub_type = if bus_sub_type == "ide" { "" } else { bus_sub_type };
        let found =
            CONTROLLERS.iter().find(|it| it.bus_type == bus_type && it.bus_sub_type == sub_type);
        found.ok_or_else(|| {
            ApiError::bad(format!("Bus type {bus_type} has no subtype \"{bus_sub_type}\"."))
        })
    }
}

fn check_size(size_mb: u64) -> Result<()> {
    require!((1..=LARGEST_MB).contains(&size_mb), "A disk cannot have a size of {size_mb} MB.");
    Ok(())
}

impl Vm {
    pub(super) fn settle_disks(&mut self) -> Result<()> {
        for disk in &mut self.disks {
            let VmDisk { adapter, bus, unit, .. } = *disk;
            let controller = disk.controller().filter(|controller| controller.has(bus, unit));
            let controller = controller.ok_or_else(|| {
                ApiError::bad(format!("Adapter type {adapter} has no bus {bus} with unit {unit}."))
            })?;
            disk.id = controller.id(bus, unit);
            check_size(disk.size_mb)?;
        }
        self.disks.sort_by_key(|disk| disk.id);
        for (first, second) in self.disks.iter().zip(self.disks.iter().skip(1)) {
            let VmDisk { bus, unit, .. } = second;
            require!(first.id != second.id, "Two disks are on bus {bus}, unit {unit}.");
            require!(
                first.id - first.unit != second.id - unit || first.adapter == second.adapter,
                "The disks on bus {bus} have different adapter types."
            );
        }
        Ok(())
    }

    pub(super) fn ide_disks(&self) -> Vec<&VmDisk> {
        self.disks.iter().filter(|disk| disk.adapter == IDE).collect()
    }
}

impl State {
    /// The disks of a VM after a `DiskSection`, in which a new disk has the id 0.
    pub(super) fn replaced_disks(&self, vm: &Vm, sent: &[VmDisk]) -> Result<Vec<VmDisk>> {
        let vdc = &self.vapps.get(&vm.vapp)?.vdc;
        let mut disks = Vec::<VmDisk>::new();
        for mut disk in sent.iter().cloned() {
            let profile = disk.storage_profile.map(|id| self.storage_profile_name(vdc, &id));
            disk.storage_profile = profile.transpose()?;
            if disk.id == 0 {
                require!(disk.independent.is_none(), "Attach a named disk with its own action.");
                disks.push(disk);
                continue;
            }
            let old = vm.disks.iter().find(|old| old.id == disk.id).ok_or_else(|| {
                ApiError::bad(format!("VM \"{}\" has no disk with id {}.", vm.name, disk.id))
            })?;
            require!(disks.iter().all(|it| it.id != old.id), "Disk {} is given twice.", old.id);
            if old.independent.is_some() {
                require!(disk.size_mb == old.size_mb, "A named disk cannot be resized in a VM.");
                disks.push(old.clone());
            } else {
                self.check_growth(old.size_mb, disk.size_mb)?;
                disks.push(VmDisk { serial: old.serial.clone(), thin: old.thin, ..disk });
            }
        }
        let unchanged =
            disks.len() == vm.disks.len() && disks.iter().all(|it| vm.disks.contains(it));
        require!(
            !(unchanged && !disks.is_empty() && self.has(Quirk::UnchangedDisksRefused)),
            "The disks of VM \"{}\" cannot be modified as requested.",
            vm.name
        );
        Ok(disks)
    }

    pub fn check_growth(&self, old_mb: u64, new_mb: u64) -> Result<()> {
        require!(
            new_mb >= old_mb || self.has(Quirk::DisksShrink),
            "The size of a disk cannot be decreased, from {old_mb} MB to {new_mb} MB."
        );
        Ok(())
    }

    pub fn vms_with_disk<'a>(&'a self, id: &'a str) -> impl Iterator<Item = &'a Vm> {
        let is_it = move |disk: &VmDisk| disk.independent.as_deref() == Some(id);
        self.vms.iter().filter(move |vm| vm.disks.iter().any(is_it))
    }

    pub fn check_detached(&self, id: &str) -> Result<()> {
        let name = &self.disks.get(id)?.name;
        self.vms_with_disk(id).next().map_or(Ok(()), |vm| {
            Err(ApiError::bad(format!("Disk \"{name}\" is attached to VM \"{}\".", vm.name)))
        })
    }

    /// The VM with the disk in the given place, or else in the first that is free.
    pub fn with_disk(&self, vm: &str, id: &str, place: [Option<u32>; 2]) -> Result<Vm> {
        let (old, disk) = (self.vms.get(vm)?, self.disks.get(id)?);
        old.check_ready()?;
        require!(disk.vdc == self.vapps.get(&old.vapp)?.vdc, "The disk is in another VDC.");
        if !disk.is_shareable() || self.vms_with_disk(id).any(|other| other.id == vm) {
            self.check_detached(id)?;
        }
        let controller = disk.controller()?;
        let attach = |(bus, unit)| {
            let mut new = old.clone();
            new.disks.push(VmDisk {
                adapter: controller.adapter,
                storage_profile: Some(disk.storage_profile.clone()),
                independent: Some(disk.id.clone()),
                serial: disk.id.clone(),
                ..VmDisk::paravirtual(bus, unit, disk.size_mb)
            });
            new.settle_disks().map(|()| new)
        };
        let new = match place {
            [Some(bus), Some(unit)] => attach((bus, unit))?,
            [wanted, None] => (0..controller.buses)
                .filter(|bus| wanted.is_none_or(|wanted| wanted == *bus))
                .flat_map(|bus| (0..controller.units).map(move |unit| (bus, unit)))
                .find_map(|place| attach(place).ok())
                .ok_or_else(|| ApiError::bad("The VM has no free place for the disk."))?,
            [None, Some(_)] => return Err(ApiError::bad("A unit number needs a bus number.")),
        };
        old.check_hot(&new).map(|()| new)
    }

    pub fn without_disk(&self, vm: &str, id: &str) -> Result<Vm> {
        let (old, name) = (self.vms.get(vm)?, &self.disks.get(id)?.name);
        let mut new = old.clone();
        new.disks.retain(|disk| disk.independent.as_deref() != Some(id));
        require!(new.disks != old.disks, "Disk \"{name}\" is not attached to VM \"{}\".", old.name);
        old.check_hot(&new).map(|()| new)
    }

    pub(super) fn remove_disk(&mut self, id: &str) {
        self.disks.remove(id);
        for vm in self.vms.iter_mut() {
            vm.disks.retain(|disk| disk.independent.as_deref() != Some(id));
        }
    }
}
