//! `vcd_independent_disk_attachment`.

use iac_core::backend::{
    Found, Intent, Limit, Operation, Reading, Recovery, Resource, Review, Schema, Verb, async_trait,
};
use iac_core::{Context, Result};
use tokio::sync::OwnedMutexGuard;

use super::creation::{Checkpoint, awaited};
use crate::api::{self, DiskId, Slot, VmId};
use crate::connection::Kind;
use crate::{CloudDirector, Connection};

/// `vcd_independent_disk_attachment`: plugs an independent disk into a VM.
#[derive(Clone, Debug, Schema)]
#[non_exhaustive]
pub struct DiskAttachment {
    /// The disk.
    #[iac(parent, identity)]
    pub disk_id: DiskId,
    /// The VM.
    #[iac(parent)]
    pub vm_id: VmId,
    /// The controller's number. Give it together with `unit_number`, or neither.
    #[iac(computed, replace)]
    pub bus_number: Option<u32>,
    /// The disk's number on the controller.
    #[iac(computed, replace)]
    pub unit_number: Option<u32>,
}

#[async_trait]
impl Resource for DiskAttachment {
    const TYPE_NAME: &'static str = "vcd_independent_disk_attachment";
    const IMPORT_FORMS: &'static [&'static str] =
        &["ORG.VDC.DISK_UUID", "ORG.VDC.DISK", "DISK_UUID"];
    // Terraform's provider has a `disk` block in the VM instead.
    const TERRAFORM_SOURCE: Option<&'static str> = None;
    type Provider = CloudDirector;

    fn review(planned: &DiskAttachmentPlan, review: &mut Review<'_, Self>) {
        if planned.bus_number.is_unset() != planned.unit_number.is_unset() {
            review.error(
                Self::UNIT_NUMBER,
                "give `bus_number` and `unit_number` together, or neither",
            );
        }
    }

    async fn check(
        planned: &DiskAttachmentPlan,
        review: &mut Review<'_, Self>,
        api: &Connection,
    ) -> Result<()> {
        if let (None, Some(disk)) = (review.prior(), planned.disk_id.known())
            && let Some(vm) = api.client().attached_vms(disk).await?.first()
        {
            review
                .occupied(Self::DISK_ID, format!("the disk is attached to {:?} already", vm.name));
        }
        Ok(())
    }

    fn limits(&self, _: Verb) -> Vec<Limit> {
        vec![Limit::new(self.vm_id.to_string(), 1), disk_limit(&self.disk_id)]
    }

    async fn create(&self, api: &Connection, op: &Operation) -> Result<Self> {
        api.forget();
        if self.observe(api).await?.is_some() {
            return Err("the disk is attached to this VM already".into());
        }
        // It is absent now, so if it is there after this, this operation put it there.
        op.checkpoint(&Checkpoint::default()).await?;
        attach(api, op, &self.vm_id, &self.disk_id, self.bus_number.zip(self.unit_number)).await?;
        self.observe(api).await?.context("the task succeeded, but the VM lacks the disk")
    }

    async fn read(&self, api: &Connection, _: &Reading) -> Result<Option<Self>> {
        self.observe(api).await
    }

    async fn delete(&self, api: &Connection, op: &Operation) -> Result<()> {
        Ok(detach(api, op, &self.vm_id, &self.disk_id).await.map(drop)?)
    }

    async fn recover(&self, api: &Connection, intent: &Intent) -> Result<Recovery<Self>> {
        api.forget();
        if intent.verb() == Verb::Create && intent.checkpoint::<Checkpoint>()?.is_none() {
            return Ok(Recovery::Absent);
        }
        if let Some(task) = api.vm(&self.vm_id).await?.and_then(|mut vm| vm.tasks.pop()) {
            return Ok(Recovery::Running(awaited(&task.operation)));
        }
        Ok(self.observe(api).await?.map_or(Recovery::Absent, Recovery::Ours))
    }

    async fn import(id: &str, api: &Connection, _: &Reading) -> Result<Option<Self>> {
        let Some(place) = api.locate(Kind::Disk, id).await? else { return Ok(None) };
        let disk_id = place.id()?;
        let mut vms = api.client().attached_vms(&disk_id).await?;
        if vms.len() > 1 {
            return Err("the disk is shared by several VMs, and an attachment has only one".into());
        }
        let Some(vm) = vms.pop() else { return Ok(None) };
        Self { disk_id, vm_id: vm.id, bus_number: None, unit_number: None }.observe(api).await
    }

    async fn import_id(&self, api: &Connection) -> Result<Option<String>> {
        api.import_id(Kind::Disk, &self.disk_id, None).await
    }

    async fn discover(api: &Connection) -> Result<Vec<Found>> {
        let mut attached = Vec::new();
        for (found, place) in api.survey(Kind::Disk).await? {
            if !api.client().attached_vms(&place.id()?).await?.is_empty() {
                attached.push(found);
            }
        }
        Ok(attached)
    }
}

impl DiskAttachment {
    async fn observe(&self, api: &Connection) -> Result<Option<Self>> {
        Ok(slot_of(api, &self.vm_id, &self.disk_id).await?.map(|slot| Self {
            bus_number: Some(slot.controller),
            unit_number: Some(slot.unit),
            ..self.clone()
        }))
    }
}

/// A disk is detached while it is changed, and its attachment must not take that for its own end.
pub(super) fn disk_limit(disk: &DiskId) -> Limit {
    Limit::new(disk.to_string(), 1)
}

async fn slot_of(api: &Connection, vm: &VmId, disk: &DiskId) -> api::Result<Option<Slot>> {
    let Some(vm) = api.vm(vm).await? else { return Ok(None) };
    Ok(vm
        .disks()
        .iter()
        .find(|found| found.independent.as_ref() == Some(disk))
        .map(|found| found.slot))
}

async fn take_turn(api: &Connection, vm: &VmId) -> api::Result<Option<OwnedMutexGuard<()>>> {
    Ok(match api.vm(vm).await?.and_then(|vm| vm.vapp_id) {
        Some(vapp) => Some(api.take_turn(&vapp).await),
        None => None,
    })
}

pub(super) async fn attach(
    api: &Connection,
    op: &Operation,
    vm: &VmId,
    disk: &DiskId,
    place: Option<(u32, u32)>,
) -> api::Result<()> {
    let _turn = take_turn(api, vm).await?;
    api.perform(op, || api.client().attach_disk(vm, disk, place)).await.map(drop)
}

/// Detaches the disk if it is attached, and says where it was.
pub(super) async fn detach(
    api: &Connection,
    op: &Operation,
    vm: &VmId,
    disk: &DiskId,
) -> api::Result<Option<Slot>> {
    let _turn = take_turn(api, vm).await?;
    let slot = slot_of(api, vm, disk).await?;
    if slot.is_some() {
        api.perform(op, || api.client().detach_disk(vm, disk)).await?;
    }
    Ok(slot)
}
