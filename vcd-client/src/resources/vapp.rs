//! `vcd_vapp`.

use iac_core::backend::{
    Found, Intent, Limit, Operation, Reading, Recovery, Resource, Review, Schema, TerraformEntry,
    Verb, async_trait,
};
use iac_core::{Context, Effect, Error, FieldPath, Planned, Result};

use super::checks::{self, listed, newly, require, stored};
use super::creation::{self, Stamped};
use super::tenant::Kind;
use super::{CloudDirector, Tenant};
use crate::api::{self, Recompose, Status, Stop, Task, VappId};

/// `vcd_vapp`: a group of VMs with their networks. Each VM has its own power state.
#[derive(Clone, Debug, Schema)]
#[non_exhaustive]
pub struct Vapp {
    /// Its name, unique in the VDC. It is renamed in place, and its VMs are left alone.
    #[iac(identity)]
    pub name: String,
    /// Its description.
    pub description: Option<String>,
    /// Its id.
    #[iac(output)]
    pub id: Option<VappId>,
}

/// A vApp takes one change at a time.
pub(super) fn limits(vapp_name: &str) -> Vec<Limit> {
    vec![Limit::new(format!("vapp {vapp_name}"), 1)]
}

/// Checks the `field` by which a member names its vApp, and gives that vApp if it exists already.
///
/// `prior` is the name and id of the vApp that the member is in. A new name for the same vApp
/// replaces nothing.
pub(super) async fn check_home<R>(
    tenant: &Tenant,
    review: &mut Review<'_, R>,
    field: FieldPath,
    name: &Planned<String>,
    prior: Option<(&String, &Option<VappId>)>,
) -> Home {
    let Some(name) = name.known() else { return Home::Unknown };
    if let Some((_, Some(id))) = prior.filter(|(old, _)| *old == name) {
        return Home::Existing(id.clone());
    }
    let found = tenant.planned_vapp(name).await;
    match require(review, &field, found) {
        None => Home::Unknown,
        Some(None) => Home::Planned,
        Some(Some(id)) => {
            if prior.is_some_and(|(_, old)| old.as_ref() == Some(&id)) {
                review.effect(&field, Effect::Live);
                review.note(&field, "the same vApp, renamed");
            }
            Home::Existing(id)
        }
    }
}

pub(super) enum Home {
    Existing(VappId),
    Planned,
    Unknown,
}

/// Stops a vApp, unless it has stopped by itself in the meantime.
pub(super) async fn undeploy(
    tenant: &Tenant,
    op: &Operation,
    id: &VappId,
    how: Stop,
) -> api::Result<()> {
    match tenant.perform(op, || tenant.client().undeploy_vapp(id, how)).await {
        Err(error) if !error.message().contains("is not running") => Err(error),
        _ => Ok(()),
    }
}

fn not_empty<'a>(names: impl IntoIterator<Item = &'a str>) -> Error {
    Error::new(format!("deleting the vApp would destroy the VMs {}", listed(names))).with_detail(
        "Delete them or move them first, or `forget` the vApp. A VM of this stack has to take its \
         `vapp_name` from the vApp's `name()`, so that it is deleted first.",
    )
}

#[async_trait]
impl Resource for Vapp {
    const TYPE_NAME: &'static str = "vcd_vapp";
    const IMPORT_FORMS: &'static [&'static str] = &["ORG.VDC.VAPP", "UUID"];
    const TERRAFORM_IGNORES: &'static [&'static str] = &["org", "vdc"];
    type Provider = CloudDirector;

    fn review(planned: &VappPlan, review: &mut Review<'_, Self>) {
        checks::name(review, Self::NAME, &planned.name);
        checks::text(review, Self::DESCRIPTION, planned.description.known());
    }

    async fn check(
        planned: &VappPlan,
        review: &mut Review<'_, Self>,
        tenant: &Tenant,
    ) -> Result<()> {
        let prior = review.prior();
        if let Some(name) = planned.name.known() {
            tenant.roster().vapps.insert(name.clone(), prior.and_then(|prior| prior.id.clone()));
        }
        if let Some(name) = newly(&planned.name, prior.map(|prior| &prior.name))
            && tenant.find_vapp(name).await?.is_some()
        {
            review.occupied(Self::NAME, format!("the VDC has a vApp {name:?} already"));
        }
        Ok(())
    }

    async fn check_delete(&self, tenant: &Tenant) -> Result<Vec<String>> {
        let vapp = tenant.existing_vapp(stored(&self.id)?).await?;
        let roster = tenant.roster();
        let others: Vec<_> =
            vapp.vms.iter().filter(|vm| !roster.stored_vms.contains(&vm.id)).collect();
        match others.is_empty() {
            true => Ok(Vec::new()),
            false => Err(not_empty(others.iter().map(|vm| &*vm.name))),
        }
    }

    fn limits(&self, _: Verb) -> Vec<Limit> {
        limits(&self.name)
    }

    async fn create(&self, tenant: &Tenant, op: &Operation) -> Result<Self> {
        let made = creation::create(self, tenant, op).await?;
        made.update(&made, tenant, op).await
    }

    async fn read(&self, tenant: &Tenant, _: &Reading) -> Result<Option<Self>> {
        let id = stored(&self.id)?;
        tenant.roster().stored_vapps.insert(id.clone());
        Self::load(id, tenant).await
    }

    async fn update(&self, _: &Self, tenant: &Tenant, op: &Operation) -> Result<Self> {
        let id = stored(&self.id)?;
        let _turn = tenant.take_turn(id).await;
        let mut changes = Recompose::of(&*tenant.existing_vapp(id).await?);
        changes.name.clone_from(&self.name);
        changes.description = self.description.clone().unwrap_or_default();
        tenant.perform(op, || tenant.client().recompose(&changes)).await?;
        Ok(Self::of(&*tenant.existing_vapp(id).await?))
    }

    async fn delete(&self, tenant: &Tenant, op: &Operation) -> Result<()> {
        let id = stored(&self.id)?;
        let _turn = tenant.take_turn(id).await;
        let empty = || async {
            let vapp = tenant.existing_vapp(id).await?;
            match vapp.vms.is_empty() {
                true => Ok(vapp),
                false => Err(api::Error::from(not_empty(vapp.vms.iter().map(|vm| &*vm.name)))),
            }
        };
        if empty().await?.deployed {
            undeploy(tenant, op, id, Stop::PowerOff).await?;
        }
        // Whoever kept it busy may have put a VM in it.
        let delete = || async {
            empty().await?;
            tenant.client().delete_vapp(id).await
        };
        Ok(tenant.perform(op, delete).await.map(drop)?)
    }

    async fn recover(&self, tenant: &Tenant, intent: &Intent) -> Result<Recovery<Self>> {
        creation::recover(self, tenant, intent).await
    }

    async fn import(id: &str, tenant: &Tenant, _: &Reading) -> Result<Option<Self>> {
        let Some(place) = tenant.locate(Kind::Vapp, id).await? else { return Ok(None) };
        Self::load(&place.id()?, tenant).await
    }

    async fn adopt(
        entry: TerraformEntry<'_>,
        tenant: &Tenant,
        _: &Reading,
    ) -> Result<Option<Self>> {
        Self::load(&tenant.adopted(Kind::Vapp, entry, "id").await?, tenant).await
    }

    async fn import_id(&self, tenant: &Tenant) -> Result<Option<String>> {
        tenant.import_id(Kind::Vapp, stored(&self.id)?, None).await
    }

    async fn discover(tenant: &Tenant) -> Result<Vec<Found>> {
        tenant.discover(Kind::Vapp).await
    }
}

impl Vapp {
    async fn load(id: &VappId, tenant: &Tenant) -> Result<Option<Self>> {
        Ok(tenant.vapp(id).await?.map(|vapp| Self::of(&vapp)))
    }

    fn of(vapp: &api::Vapp) -> Self {
        Self {
            name: vapp.name.clone(),
            description: creation::description(&vapp.description),
            id: Some(vapp.id.clone()),
        }
    }
}

#[async_trait]
impl Stamped for Vapp {
    type Id = VappId;

    fn id(&self) -> Option<&VappId> {
        self.id.as_ref()
    }

    fn with_id(&self, id: VappId) -> Self {
        Self { id: Some(id), ..self.clone() }
    }

    fn name(&self) -> &str {
        &self.name
    }

    async fn start(&self, tenant: &Tenant, stamp: &str) -> api::Result<Task> {
        Ok(tenant.client().create_vapp(tenant.vdc_id(), &self.name, stamp).await?.1)
    }

    async fn find(&self, tenant: &Tenant, stamp: &str) -> api::Result<Option<VappId>> {
        let Some(id) = tenant.find_vapp(&self.name).await? else { return Ok(None) };
        Ok(tenant.vapp(&id).await?.filter(|vapp| vapp.description == stamp).map(|_| id))
    }

    async fn is_broken(&self, tenant: &Tenant) -> Result<bool> {
        let vapp = tenant.vapp(stored(&self.id)?).await?.context("the vApp has just vanished")?;
        Ok(vapp.status == Status::FailedCreation)
    }
}
