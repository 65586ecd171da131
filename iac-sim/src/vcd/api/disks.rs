//! Requests on independent disks.

use super::{Call, Reply};
use crate::vcd::IndependentDisk;
use crate::vcd::model::State;
use crate::vcd::model::vm::Stage;
use crate::vcd::wire::error::{ApiError, Result, require};
use crate::vcd::wire::read::Node;
use crate::vcd::wire::urn;
use crate::vcd::wire::write::Element;

impl Call<'_> {
    pub(super) fn create_disk(&mut self, vdc: &str) -> Result<Reply> {
        self.state.vdcs.get(vdc)?;
        self.only("POST")?;
        let id = urn::new("disk");
        let defaults = IndependentDisk {
            id: id.clone(),
            name: String::new(),
            description: String::new(),
            vdc: vdc.to_owned(),
            size_mb: 0,
            bus_type: "6".into(),
            bus_sub_type: "lsilogic".into(),
            sharing_type: "None".into(),
            storage_profile: self.state.default_storage_profile().to_owned(),
            metadata: Default::default(),
            stage: Stage::Creating,
        };
        let disk = self.body("DiskCreateParams", "diskCreateParams", |root| {
            self.read_independent(root.required("Disk")?, &defaults)
        })?;
        let failed = id.clone();
        let job = self.state.admit("vdcCreateDisk", &id, &[], &[])?;
        let job = job.undo(move |state| drop(state.disks.remove(&failed)));
        self.state.disks.put(disk.clone());
        let task = self.state.start(job, move |state| {
            state.disks.get_mut(&id).map(|disk| disk.stage = Stage::Ready)
        });
        Ok(Reply::Created(task, "disk", self.view().disk(&disk)))
    }

    pub(super) fn disk(&mut self, id: &str, rest: &[&str]) -> Result<Reply> {
        let (old, view, id) = (self.state.disks.get(id)?, self.view(), id.to_owned());
        match (self.method, rest) {
            ("GET", []) => Ok(Reply::Xml("disk", view.disk(old))),
            ("GET", ["attachedVms"]) => {
                let vms =
                    self.state.vms_with_disk(&id).map(|vm| view.reference("VmReference", &vm.id));
                Ok(Reply::Xml("vms", Element::new("Vms").children(vms)))
            }
            ("PUT", []) => {
                let new = self.body("Disk", "disk", |root| self.read_independent(root, old))?;
                let job = self.state.admit("vdcUpdateDisk", &id, &[], &[])?;
                self.state.check_detached(&id)?;
                self.state.check_growth(old.size_mb, new.size_mb)?;
                require!(
                    (&new.bus_type, &new.bus_sub_type) == (&old.bus_type, &old.bus_sub_type),
                    "The bus of a disk cannot be changed."
                );
                let update =
                    move |state: &mut State| state.disks.get_mut(&id).map(|disk| *disk = new);
                Ok(Reply::Task(self.state.start(job, update)))
            }
            ("DELETE", []) => {
                let job = self.state.admit("vdcDeleteDisk", &id, &[], &[])?;
                self.state.check_detached(&id)?;
                Ok(Reply::Task(self.state.start(job, move |state| state.remove(&id))))
            }
            _ => Err(ApiError::unknown_path()),
        }
    }

    fn read_independent(&self, node: Node, old: &IndependentDisk) -> Result<IndependentDisk> {
        let mut disk = old.clone();
        disk.name = node.required_attr("name")?.to_owned();
        disk.description = node.text("Description").unwrap_or_default();
        node.required_attr("sizeMb")?;
        disk.size_mb = node.attr_value("sizeMb")?.unwrap_or_default();
        if let Some(bus_type) = node.attr("busType") {
            disk.bus_type = bus_type.to_owned();
            disk.bus_sub_type = node.attr("busSubType").unwrap_or_default().to_owned();
        }
        if let Some(sharing_type) = node.attr("sharingType") {
            disk.sharing_type = sharing_type.to_owned();
        }
        if let Some(profile) = node.reference("StorageProfile")? {
            disk.storage_profile = self.state.storage_profile_name(&disk.vdc, &profile)?;
        }
        disk.check().map(|()| disk)
    }

    pub(super) fn attach_or_detach(&mut self, vm: &str, attaches: bool) -> Result<Reply> {
        let (disk, place) =
            self.body("DiskAttachOrDetachParams", "diskAttachOrDetachParams", |root| {
                Ok((
                    root.required("Disk")?.target()?,
                    [root.value("BusNumber")?, root.value("UnitNumber")?],
                ))
            })?;
        let operation = if attaches { "vappAttachDisk" } else { "vappDetachDisk" };
        let (job, vm) =
            (self.state.admit(operation, vm, std::slice::from_ref(&disk), &[])?, vm.to_owned());
        let changed = move |state: &State| {
            if attaches {
                state.with_disk(&vm, &disk, place)
            } else {
                state.without_disk(&vm, &disk)
            }
        };
        changed(self.state)?;
        Ok(Reply::Task(
            self.state.start(job, move |state| changed(state).map(|vm| state.store_vm(vm))),
        ))
    }
}
