//! Independent disks, which outlive the VMs that they are attached to.

use iac_core::MiB;
use iac_core::http::Method;
use serde::{Deserialize, Serialize};

use super::ids::Id;
use super::xml::Element;
use super::{Client, DiskId, Named, Result, Status, StorageProfileId, Task, VdcId, VmId};
use crate::api::text::as_words;

/// The controller that an independent disk is made for.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
#[allow(missing_docs)]
pub enum DiskBus {
    Ide,
    BusLogic,
    LsiLogic,
    LsiLogicSas,
    Paravirtual,
    Sata,
    Nvme,
}

as_words!(DiskBus, "a bus for an independent disk": Ide BusLogic LsiLogic LsiLogicSas Paravirtual Sata Nvme);

/// Each bus with its `busType` and `busSubType`.
const BUSES: [(DiskBus, &str, &str); 7] = [
    (DiskBus::Ide, "5", "IDE"),
    (DiskBus::BusLogic, "6", "buslogic"),
    (DiskBus::LsiLogic, "6", "lsilogic"),
    (DiskBus::LsiLogicSas, "6", "lsilogicsas"),
    (DiskBus::Paravirtual, "6", "VirtualSCSI"),
    (DiskBus::Sata, "20", "vmware.sata.ahci"),
    (DiskBus::Nvme, "20", "vmware.nvme.controller"),
];

/// An independent disk.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct IndependentDisk {
    /// Its name, which others may have too.
    pub name: String,
    /// Its description.
    pub description: String,
    /// Its size, which can only grow.
    pub size: MiB,
    /// Its controller, which is chosen at creation.
    pub bus: Option<DiskBus>,
    /// Where it is stored.
    pub storage_profile: Option<Named<StorageProfileId>>,
    /// Its state.
    pub status: Status,
    /// The tasks at work on it.
    pub tasks: Vec<Task>,
}

impl IndependentDisk {
    /// A disk to be created, with the VDC's defaults.
    pub fn new(name: impl Into<String>, size: MiB) -> Self {
        Self {
            name: name.into(),
            description: String::new(),
            size,
            bus: None,
            storage_profile: None,
            status: Status::Unresolved,
            tasks: Vec::new(),
        }
    }

    fn read(xml: &Element) -> Result<Self> {
        let size = xml.attribute("sizeMb").and_then(|size| size.parse().ok());
        let sub_type = xml.string("busSubType");
        let bus = BUSES.iter().find(|(_, _, known)| known.eq_ignore_ascii_case(&sub_type));
        Ok(Self {
            name: xml.string("name"),
            description: xml.text("Description").unwrap_or_default().to_owned(),
            size: MiB(size.ok_or_else(|| xml.malformed("sizeMb"))?),
            bus: bus.map(|(bus, ..)| *bus),
            storage_profile: xml
                .child("StorageProfile")
                .map(StorageProfileId::named)
                .transpose()?,
            status: Status::of(xml)?,
            tasks: Task::unfinished_in(xml)?,
        })
    }

    fn write(&self, client: &Client) -> Element {
        Element::new("Disk")
            .with_attribute("name", &self.name)
            .with_attribute("sizeMb", self.size.0)
            .with_text("Description", &self.description)
            .with(
                self.storage_profile.as_ref().map(|profile| client.storage_reference(&profile.id)),
            )
    }
}

impl DiskId {
    fn path(&self) -> String {
        format!("api/disk/{}", self.uuid())
    }
}

impl Client {
    /// The organization's independent disks.
    pub async fn disks(&self) -> Result<Vec<Named<DiskId>>> {
        self.query("disk", "").await?.iter().map(DiskId::named).collect()
    }

    /// Reads an independent disk.
    pub async fn disk(&self, id: &DiskId) -> Result<IndependentDisk> {
        IndependentDisk::read(&self.get(&id.path(), "Disk").await?)
    }

    /// The VMs that a disk is attached to.
    pub async fn attached_vms(&self, id: &DiskId) -> Result<Vec<Named<VmId>>> {
        let vms = self.get(&format!("{}/attachedVms", id.path()), "Vms").await?;
        vms.children("VmReference").map(VmId::named).collect()
    }

    /// Makes an independent disk. It is usable once the task has ended.
    pub async fn create_disk(&self, vdc: &VdcId, disk: &IndependentDisk) -> Result<(DiskId, Task)> {
        let mut xml = disk.write(self);
        if let Some((_, kind, sub_type)) = BUSES.iter().find(|(bus, ..)| Some(*bus) == disk.bus) {
            xml = xml.with_attribute("busType", kind).with_attribute("busSubType", sub_type);
        }
        let body = ("diskCreateParams", Element::new("DiskCreateParams").with(xml));
        let path = format!("{}/disk", vdc.path());
        let made = self.submit(Method::Post, &path, Some(body), "Disk").await?;
        Ok((DiskId::of(&made).map_err(|error| error.uncertain_if(true))?, Task::creating(&made)?))
    }

    /// Changes a disk that is not attached.
    pub async fn update_disk(&self, id: &DiskId, disk: &IndependentDisk) -> Result<Task> {
        self.start(Method::Put, &id.path(), Some(("disk", disk.write(self)))).await
    }

    /// Deletes a disk that is not attached.
    pub async fn delete_disk(&self, id: &DiskId) -> Result<Task> {
        self.start(Method::Delete, &id.path(), None).await
    }

    /// Attaches a disk to a VM, at a controller and unit number or wherever there is room.
    pub async fn attach_disk(
        &self,
        vm: &VmId,
        disk: &DiskId,
        place: Option<(u32, u32)>,
    ) -> Result<Task> {
        self.disk_action("attach", vm, disk, place).await
    }

    /// Detaches a disk from a VM.
    pub async fn detach_disk(&self, vm: &VmId, disk: &DiskId) -> Result<Task> {
        self.disk_action("detach", vm, disk, None).await
    }

    async fn disk_action(
        &self,
        action: &str,
        vm: &VmId,
        disk: &DiskId,
        place: Option<(u32, u32)>,
    ) -> Result<Task> {
        let params = Element::new("DiskAttachOrDetachParams")
            .with(Element::reference("Disk", self.href(&disk.path())))
            .with_optional("BusNumber", place.map(|(controller, _)| controller))
            .with_optional("UnitNumber", place.map(|(_, unit)| unit));
        let path = format!("{}/disk/action/{action}", vm.path());
        self.start(Method::Post, &path, Some(("diskAttachOrDetachParams", params))).await
    }
}
