//! `vcd_independent_disk`.

use iac_core::backend::{
    Found, Intent, Limit, Operation, Reading, Recovery, Resource, Review, Schema, TerraformEntry,
    Verb, async_trait,
};
use iac_core::{Context, Error, MiB, Result};

use super::checks::{self, listed, newly, require, stored};
use super::creation::{self, Stamped};
use super::disk_attachment;
use crate::api::{self, DiskBus, DiskId, Status, Task};
use crate::connection::{Kind, unless_gone};
use crate::{CloudDirector, Connection};

/// `vcd_independent_disk`: a disk that outlives the VMs that it is attached to.
///
/// The server changes only a detached disk. An attached one is detached for the change and then
/// attached in the same place, and the plan warns of that.
#[derive(Clone, Debug, Schema)]
#[non_exhaustive]
pub struct IndependentDisk {
    /// Its name.
    pub name: String,
    /// Its description.
    pub description: Option<String>,
    /// Its size. It grows in place, and cannot shrink.
    #[iac(unit = "MiB")]
    pub size: MiB,
    /// The controller that it is made for.
    #[iac(computed, nullable, replace)]
    pub bus: Option<DiskBus>,
    /// Where it is stored.
    #[iac(computed)]
    pub storage_profile: Option<String>,
    /// Its id.
    #[iac(output)]
    pub id: Option<DiskId>,
}

#[async_trait]
impl Resource for IndependentDisk {
    const TYPE_NAME: &'static str = "vcd_independent_disk";
    const IMPORT_FORMS: &'static [&'static str] = &["ORG.VDC.UUID", "ORG.VDC.DISK", "UUID"];
    const TERRAFORM_IGNORES: &'static [&'static str] = &["org", "vdc"];
    type Provider = CloudDirector;

    fn review(planned: &IndependentDiskPlan, review: &mut Review<'_, Self>) {
        checks::name(review, Self::NAME, &planned.name);
        checks::text(review, Self::DESCRIPTION, planned.description.known());
        checks::disk_size(
            review,
            Self::SIZE,
            &planned.size,
            review.prior().map(|prior| prior.size),
        );
    }

    async fn check(
        planned: &IndependentDiskPlan,
        review: &mut Review<'_, Self>,
        api: &Connection,
    ) -> Result<()> {
        let prior = review.prior();
        let stored_on = prior.and_then(|prior| prior.storage_profile.as_ref());
        if let Some(name) = newly(&planned.storage_profile, stored_on) {
            require(review, Self::STORAGE_PROFILE, api.storage_profile(name).await);
        }
        if let (Some(prior), Some(change)) = (prior, review.changes().first()) {
            let vms = api.client().attached_vms(stored(&prior.id)?).await?;
            if !vms.is_empty() {
                let names = listed(vms.iter().map(|vm| &*vm.name));
                review.note(change.path(), "detaches the disk for a moment");
                let warning =
                    format!("the disk is detached from {names} for this change: unmount it first");
                review.warn(change.path(), warning);
            }
        }
        Ok(())
    }

    fn limits(&self, _: Verb) -> Vec<Limit> {
        self.id.iter().map(disk_attachment::disk_limit).collect()
    }

    async fn create(&self, api: &Connection, op: &Operation) -> Result<Self> {
        let made = creation::create(self, api, op).await?;
        made.update(&made, api, op).await
    }

    async fn read(&self, api: &Connection, _: &Reading) -> Result<Option<Self>> {
        Self::load(stored(&self.id)?, api).await
    }

    async fn update(&self, _: &Self, api: &Connection, op: &Operation) -> Result<Self> {
        let (id, client) = (stored(&self.id)?, api.client());
        let disk = self.wire(api, self.description.as_deref().unwrap_or_default()).await?;
        let vms = client.attached_vms(id).await?;
        if !vms.is_empty() && op.changes().iter().all(|change| change.note().is_none()) {
            return Err(Error::new(
                "the disk would have to be detached, which the plan did not show",
            )
            .with_detail("Nothing was done to it. Plan again."));
        }
        let mut places = Vec::new();
        let changed = async {
            for vm in &vms {
                let slot = disk_attachment::detach(api, op, &vm.id, id).await?;
                places.push((&vm.id, slot.map(|slot| (slot.controller, slot.unit))));
            }
            api.perform(op, || client.update_disk(id, &disk)).await
        };
        let changed = changed.await;
        for (vm, place) in places {
            disk_attachment::attach(api, op, vm, id, place).await?;
        }
        changed?;
        Ok(Self::of(id, client.disk(id).await?))
    }

    async fn delete(&self, api: &Connection, op: &Operation) -> Result<()> {
        let id = stored(&self.id)?;
        Ok(api.perform(op, || api.client().delete_disk(id)).await.map(drop)?)
    }

    async fn recover(&self, api: &Connection, intent: &Intent) -> Result<Recovery<Self>> {
        creation::recover(self, api, intent).await
    }

    async fn import(id: &str, api: &Connection, _: &Reading) -> Result<Option<Self>> {
        let Some(place) = api.locate(Kind::Disk, id).await? else { return Ok(None) };
        Self::load(&place.id()?, api).await
    }

    async fn adopt(
        entry: TerraformEntry<'_>,
        api: &Connection,
        _: &Reading,
    ) -> Result<Option<Self>> {
        Self::load(&api.adopted(Kind::Disk, entry, "id").await?, api).await
    }

    async fn import_id(&self, api: &Connection) -> Result<Option<String>> {
        api.import_id(Kind::Disk, stored(&self.id)?, None).await
    }

    async fn discover(api: &Connection) -> Result<Vec<Found>> {
        api.discover(Kind::Disk).await
    }
}

impl IndependentDisk {
    async fn load(id: &DiskId, api: &Connection) -> Result<Option<Self>> {
        let is_listed = async { Ok(api.client().disks().await?.iter().any(|disk| disk.id == *id)) };
        Ok(unless_gone(api.client().disk(id).await, is_listed)
            .await?
            .map(|disk| Self::of(id, disk)))
    }

    fn of(id: &DiskId, disk: api::IndependentDisk) -> Self {
        Self {
            description: creation::description(&disk.description),
            name: disk.name,
            size: disk.size,
            bus: disk.bus,
            storage_profile: disk.storage_profile.map(|profile| profile.name),
            id: Some(id.clone()),
        }
    }

    async fn wire(&self, api: &Connection, description: &str) -> api::Result<api::IndependentDisk> {
        let mut disk = api::IndependentDisk::new(&self.name, self.size);
        (disk.description, disk.bus) = (description.to_owned(), self.bus);
        if let Some(name) = &self.storage_profile {
            disk.storage_profile = Some(api.storage_profile(name).await?);
        }
        Ok(disk)
    }
}

#[async_trait]
impl Stamped for IndependentDisk {
    type Id = DiskId;

    fn id(&self) -> Option<&DiskId> {
        self.id.as_ref()
    }

    fn with_id(&self, id: DiskId) -> Self {
        Self { id: Some(id), ..self.clone() }
    }

    fn name(&self) -> &str {
        &self.name
    }

    async fn start(&self, api: &Connection, stamp: &str) -> api::Result<Task> {
        Ok(api.client().create_disk(api.vdc_id(), &self.wire(api, stamp).await?).await?.1)
    }

    async fn find(&self, api: &Connection, stamp: &str) -> api::Result<Option<DiskId>> {
        for disk in api.client().disks().await? {
            if disk.name == self.name && api.client().disk(&disk.id).await?.description == stamp {
                return Ok(Some(disk.id));
            }
        }
        Ok(None)
    }

    async fn is_broken(&self, api: &Connection) -> Result<bool> {
        let disk = api.client().disk(stored(&self.id)?).await.context("reading the new disk")?;
        Ok(disk.status == Status::FailedCreation)
    }
}
