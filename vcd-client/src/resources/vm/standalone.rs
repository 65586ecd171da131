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
use crate::resources::checks::stored;
use crate::resources::creation::{self, Checkpoint, Stamped};
use crate::resources::tenant::Kind;
use crate::{CloudDirector, Tenant};

#[async_trait]
impl Resource for Vm {
    const TYPE_NAME: &'static str = "vcd_vm";
    const IMPORT_FORMS: &'static [&'static str] = &["ORG.VDC.VM", "ORG.VDC.UUID", "UUID"];
    const TERRAFORM_IGNORES: &'static [&'static str] = takeover::TERRAFORM_IGNORES;
    type Provider = CloudDirector;

    fn review(planned: &VmPlan, review: &mut Review<'_, Self>) {
        review::review(planned, review);
    }

    async fn check(planned: &VmPlan, review: &mut Review<'_, Self>, tenant: &Tenant) -> Result<()> {
        check::check(planned, review, tenant, async { tenant.planned_networks().await.map(Some) })
            .await
    }

    fn hosts(&self) -> Vec<Host> {
        vec![self.host()]
    }

    fn timeout(&self, _: Verb) -> Duration {
        super::TIMEOUT
    }

    async fn create(&self, tenant: &Tenant, op: &Operation) -> Result<Self> {
        creation::create(self, tenant, op).await?.reach(None, tenant, op).await
    }

    async fn read(&self, tenant: &Tenant, _: &Reading) -> Result<Option<Self>> {
        match tenant.vm(stored(&self.id)?).await? {
            Some(found) => Ok(Some(self.refreshed(tenant, &found).await?)),
            None => Ok(None),
        }
    }

    async fn update(&self, prior: &Self, tenant: &Tenant, op: &Operation) -> Result<Self> {
        tenant.forget();
        self.reach(Some(prior.clone()), tenant, op).await
    }

    async fn delete(&self, tenant: &Tenant, op: &Operation) -> Result<()> {
        tenant.forget();
        let Some(vm) = tenant.vm(stored(&self.id)?).await? else { return Ok(()) };
        batch::release(tenant, op, &vm).await?;
        Ok(tenant.perform(op, || tenant.client().delete_vm(&vm.id)).await.map(drop)?)
    }

    async fn recover(&self, tenant: &Tenant, intent: &Intent) -> Result<Recovery<Self>> {
        creation::recover(&self.with_added(&Checkpoint::of(intent)?.parts), tenant, intent).await
    }

    async fn import(id: &str, tenant: &Tenant, _: &Reading) -> Result<Option<Self>> {
        let Some(place) = tenant.locate(Kind::StandaloneVm, id).await? else { return Ok(None) };
        Self::imported(&place.id()?, tenant).await
    }

    async fn adopt(
        entry: TerraformEntry<'_>,
        tenant: &Tenant,
        _: &Reading,
    ) -> Result<Option<Self>> {
        Self::load(&tenant.adopted(Kind::StandaloneVm, entry, "id").await?, tenant).await
    }

    async fn align(&self, planned: &VmPlan, tenant: &Tenant) -> Result<Option<Self>> {
        self.aligned(planned, tenant).await.map(Some)
    }

    async fn import_id(&self, tenant: &Tenant) -> Result<Option<String>> {
        tenant.import_id(Kind::StandaloneVm, stored(&self.id)?, None).await
    }

    async fn discover(tenant: &Tenant) -> Result<Vec<Found>> {
        takeover::discover(Kind::StandaloneVm, tenant).await
    }
}

impl Vm {
    async fn reach(&self, prior: Option<Self>, tenant: &Tenant, op: &Operation) -> Result<Self> {
        let target = Target { op, id: stored(&self.id)?.clone(), desired: self.clone(), prior };
        Ok(converge(tenant, None, vec![target]).await.pop().context("the VM is gone")??)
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

    async fn start(&self, tenant: &Tenant, stamp: &str) -> api::Result<Task> {
        let request = Goal::request(tenant, self.clone(), stamp.to_owned()).await?;
        tenant.client().create_vm(&*tenant.vdc().await?, &request).await
    }

    // The task's owner is the hidden vApp.
    async fn made_by(tenant: &Tenant, task: &Task) -> api::Result<Option<VmId>> {
        let owner: Option<VappId> = task.owner.as_ref().and_then(|owner| owner.parse().ok());
        let Some(owner) = owner else { return Ok(None) };
        Ok(tenant.client().vapp(&owner).await?.vms.pop().map(|vm| vm.id))
    }

    async fn find(&self, tenant: &Tenant, stamp: &str) -> api::Result<Option<VmId>> {
        for record in tenant.client().vms(Some(&self.name)).await? {
            if tenant.vm(&record.id).await?.is_some_and(|vm| vm.description == stamp) {
                return Ok(Some(record.id));
            }
        }
        Ok(None)
    }

    async fn is_broken(&self, tenant: &Tenant) -> Result<bool> {
        let vm = tenant.vm(stored(&self.id)?).await?;
        Ok(vm.is_some_and(|vm| vm.status == Status::FailedCreation))
    }
}
