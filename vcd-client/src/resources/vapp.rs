//! `vcd_vapp`.

use iac_core::backend::{
    Found, Intent, Limit, Operation, Reading, Recovery, Resource, Review, Schema, TerraformEntry,
    Verb, async_trait,
};
use iac_core::{Context, Effect, Error, FieldPath, Planned, Result};

use super::checks::{self, listed, newly, require, stored};
use super::creation::{self, Stamped};
use crate::api::{self, Recompose, Status, Stop, Task, VappId};
use crate::connection::Kind;
use crate::{CloudDirector, Connection};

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
    api: &Connection,
    review: &mut Review<'_, R>,
    field: FieldPath,
    name: &Planned<String>,
    prior: Option<(&String, &Option<VappId>)>,
) -> Home {
    let Some(name) = name.known() else { return Home::Unknown };
    if let Some((_, Some(id))) = prior.filter(|(old, _)| *old == name) {
        return Home::Existing(id.clone());
    }
    let found = api.planned_vapp(name).await;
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
    api: &Connection,
    op: &Operation,
    id: &VappId,
    how: Stop,
) -> api::Result<()> {
    match api.perform(op, || api.client().undeploy_vapp(id, how)).await {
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
        api: &Connection,
    ) -> Result<()> {
        let prior = review.prior();
        if let Some(name) = planned.name.known() {
            api.roster().vapps.insert(name.clone(), prior.and_then(|prior| prior.id.clone()));
        }
        if let Some(name) = newly(&planned.name, prior.map(|prior| &prior.name))
            && api.find_vapp(name).await?.is_some()
        {
            review.occupied(Self::NAME, format!("the VDC has a vApp {name:?} already"));
        }
        Ok(())
    }

    async fn check_delete(&self, api: &Connection) -> Result<Vec<String>> {
        let vapp = api.existing_vapp(stored(&self.id)?).await?;
        let roster = api.roster();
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

    async fn create(&self, api: &Connection, op: &Operation) -> Result<Self> {
        let made = creation::create(self, api, op).await?;
        made.update(&made, api, op).await
    }

    async fn read(&self, api: &Connection, _: &Reading) -> Result<Option<Self>> {
        let id = stored(&self.id)?;
        api.roster().stored_vapps.insert(id.clone());
        Self::load(id, api).await
    }

    async fn update(&self, _: &Self, api: &Connection, op: &Operation) -> Result<Self> {
        let id = stored(&self.id)?;
        let _turn = api.take_turn(id).await;
        let mut changes = Recompose::of(&*api.existing_vapp(id).await?);
        changes.name.clone_from(&self.name);
        changes.description = self.description.clone().unwrap_or_default();
        api.perform(op, || api.client().recompose(&changes)).await?;
        Ok(Self::of(&*api.existing_vapp(id).await?))
    }

    async fn delete(&self, api: &Connection, op: &Operation) -> Result<()> {
        let id = stored(&self.id)?;
        let _turn = api.take_turn(id).await;
        let empty = || async {
            let vapp = api.existing_vapp(id).await?;
            match vapp.vms.is_empty() {
                true => Ok(vapp),
                false => Err(api::Error::of_core(not_empty(vapp.vms.iter().map(|vm| &*vm.name)))),
            }
        };
        if empty().await?.deployed {
            undeploy(api, op, id, Stop::PowerOff).await?;
        }
        // Whoever kept it busy may have put a VM in it.
        let delete = || async {
            empty().await?;
            api.client().delete_vapp(id).await
        };
        Ok(api.perform(op, delete).await.map(drop)?)
    }

    async fn recover(&self, api: &Connection, intent: &Intent) -> Result<Recovery<Self>> {
        creation::recover(self, api, intent).await
    }

    async fn import(id: &str, api: &Connection, _: &Reading) -> Result<Option<Self>> {
        let Some(place) = api.locate(Kind::Vapp, id).await? else { return Ok(None) };
        Self::load(&place.id()?, api).await
    }

    async fn adopt(
        entry: TerraformEntry<'_>,
        api: &Connection,
        _: &Reading,
    ) -> Result<Option<Self>> {
        Self::load(&api.adopted(Kind::Vapp, entry, "id").await?, api).await
    }

    async fn import_id(&self, api: &Connection) -> Result<Option<String>> {
        api.import_id(Kind::Vapp, stored(&self.id)?, None).await
    }

    async fn discover(api: &Connection) -> Result<Vec<Found>> {
        api.discover(Kind::Vapp).await
    }
}

impl Vapp {
    async fn load(id: &VappId, api: &Connection) -> Result<Option<Self>> {
        Ok(api.vapp(id).await?.map(|vapp| Self::of(&vapp)))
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

    async fn start(&self, api: &Connection, stamp: &str) -> api::Result<Task> {
        Ok(api.client().create_vapp(api.vdc_id(), &self.name, stamp).await?.1)
    }

    async fn find(&self, api: &Connection, stamp: &str) -> api::Result<Option<VappId>> {
        let Some(id) = api.find_vapp(&self.name).await? else { return Ok(None) };
        Ok(api.vapp(&id).await?.filter(|vapp| vapp.description == stamp).map(|_| id))
    }

    async fn is_broken(&self, api: &Connection) -> Result<bool> {
        let vapp = api.vapp(stored(&self.id)?).await?.context("the vApp has just vanished")?;
        Ok(vapp.status == Status::FailedCreation)
    }
}
