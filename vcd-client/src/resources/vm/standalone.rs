//! `vcd_vm` as a resource.

use std::time::Duration;

use iac_core::backend::{
    Found, Host, Intent, Operation, Reading, Recovery, Resource, Review, TerraformEntry, Verb,
    async_trait,
};
use iac_core::{Context, Result};

use super::converge::converge;
use super::member::Target;
use super::shape::Goal;
use super::{Vm, VmPlan, batch, check, review, takeover};
use crate::api::{self, Status, Task, VappId, VmId};
use crate::connection::Kind;
use crate::resources::checks::stored;
use crate::resources::creation::{self, Checkpoint, Stamped};
use crate::{CloudDirector, Connection};

#[async_trait]
impl Resource for Vm {
    const TYPE_NAME: &'static str = "vcd_vm";
    const IMPORT_FORMS: &'static [&'static str] = &["ORG.VDC.VM", "ORG.VDC.UUID", "UUID"];
    const TERRAFORM_IGNORES: &'static [&'static str] = takeover::TERRAFORM_IGNORES;
    type Provider = CloudDirector;

    fn review(planned: &VmPlan, review: &mut Review<'_, Self>) {
        review::review(planned, review);
    }

    async fn check(
        planned: &VmPlan,
        review: &mut Review<'_, Self>,
        api: &Connection,
    ) -> Result<()> {
        check::check(planned, review, api, async { api.planned_networks().await.map(Some) }).await
    }

    fn hosts(&self) -> Vec<Host> {
        vec![self.host()]
    }

    fn timeout(&self, _: Verb) -> Duration {
        super::TIMEOUT
    }

    async fn create(&self, api: &Connection, op: &Operation) -> Result<Self> {
        creation::create(self, api, op).await?.reach(None, api, op).await
    }

    async fn read(&self, api: &Connection, _: &Reading) -> Result<Option<Self>> {
        match api.vm(stored(&self.id)?).await? {
            Some(found) => Ok(Some(self.refreshed(api, &found).await?)),
            None => Ok(None),
        }
    }

    async fn update(&self, prior: &Self, api: &Connection, op: &Operation) -> Result<Self> {
        api.forget();
        self.reach(Some(prior.clone()), api, op).await
    }

    async fn delete(&self, api: &Connection, op: &Operation) -> Result<()> {
        api.forget();
        let Some(vm) = api.vm(stored(&self.id)?).await? else { return Ok(()) };
        batch::release(api, op, &vm).await?;
        Ok(api.perform(op, || api.client().delete_vm(&vm.id)).await.map(drop)?)
    }

    async fn recover(&self, api: &Connection, intent: &Intent) -> Result<Recovery<Self>> {
        creation::recover(&self.with_added(&Checkpoint::of(intent)?.parts), api, intent).await
    }

    async fn import(id: &str, api: &Connection, _: &Reading) -> Result<Option<Self>> {
        let Some(place) = api.locate(Kind::StandaloneVm, id).await? else { return Ok(None) };
        Self::imported(&place.id()?, api).await
    }

    async fn adopt(
        entry: TerraformEntry<'_>,
        api: &Connection,
        _: &Reading,
    ) -> Result<Option<Self>> {
        Self::load(&api.adopted(Kind::StandaloneVm, entry, "id").await?, api).await
    }

    async fn align(&self, planned: &VmPlan, api: &Connection) -> Result<Option<Self>> {
        self.aligned(planned, api).await.map(Some)
    }

    async fn import_id(&self, api: &Connection) -> Result<Option<String>> {
        api.import_id(Kind::StandaloneVm, stored(&self.id)?, None).await
    }

    async fn discover(api: &Connection) -> Result<Vec<Found>> {
        takeover::discover(Kind::StandaloneVm, api).await
    }
}

impl Vm {
    async fn reach(&self, prior: Option<Self>, api: &Connection, op: &Operation) -> Result<Self> {
        let target = Target { op, id: stored(&self.id)?.clone(), desired: self.clone(), prior };
        Ok(converge(api, None, vec![target]).await.pop().context("the VM is gone")??)
    }
}

#[async_trait]
impl Stamped for Vm {
    type Id = VmId;

    fn id(&self) -> Option<&VmId> {
        self.id.as_ref()
    }

    fn with_id(&self, id: VmId) -> Self {
        Self { id: Some(id), ..self.clone() }
    }

    fn name(&self) -> &str {
        &self.name
    }

    async fn start(&self, api: &Connection, stamp: &str) -> api::Result<Task> {
        let request = Goal::request(api, self.clone(), stamp.to_owned()).await?;
        api.client().create_vm(&*api.vdc().await?, &request).await
    }

    // The task's owner is the hidden vApp.
    async fn made_by(api: &Connection, task: &Task) -> api::Result<Option<VmId>> {
        let owner: Option<VappId> = task.owner.as_ref().and_then(|owner| owner.parse().ok());
        let Some(owner) = owner else { return Ok(None) };
        Ok(api.client().vapp(&owner).await?.vms.pop().map(|vm| vm.id))
    }

    async fn find(&self, api: &Connection, stamp: &str) -> api::Result<Option<VmId>> {
        for record in api.client().vms(Some(&self.name)).await? {
            if api.vm(&record.id).await?.is_some_and(|vm| vm.description == stamp) {
                return Ok(Some(record.id));
            }
        }
        Ok(None)
    }

    async fn is_broken(&self, api: &Connection) -> Result<bool> {
        let vm = api.vm(stored(&self.id)?).await?;
        Ok(vm.is_some_and(|vm| vm.status == Status::FailedCreation))
    }
}
