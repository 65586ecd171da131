//! `vcd_vapp_vm` as a resource.

use std::collections::BTreeMap;
use std::time::Duration;

use futures_util::FutureExt;
use iac_core::backend::{
    Batch, Found, Host, Intent, Job, Limit, Operation, Reading, Recovery, Resource, Review,
    TerraformEntry, Verb, Work, async_trait,
};
use iac_core::{Context, Error, Result};

use super::schema::Machine;
use super::{VappVm, VappVmPlan, Vm, batch, check, review, takeover};
use crate::api::{self, Status, VappId};
use crate::connection::{Kind, NetworkFacts, several};
use crate::resources::checks::{newly, stored};
use crate::resources::creation::{Checkpoint, awaited, stamp};
use crate::resources::vapp::{self, Home};
use crate::{CloudDirector, Connection};

#[async_trait]
impl Resource for VappVm {
    const TYPE_NAME: &'static str = "vcd_vapp_vm";
    const IMPORT_FORMS: &'static [&'static str] = &["ORG.VDC.VAPP.VM", "ORG.VDC.VAPP.UUID", "UUID"];
    const TERRAFORM_IGNORES: &'static [&'static str] = takeover::TERRAFORM_IGNORES;
    type Provider = CloudDirector;

    fn review(planned: &VappVmPlan, review: &mut Review<'_, Self>) {
        review::review(&planned.settings(), review);
    }

    async fn check(
        planned: &VappVmPlan,
        review: &mut Review<'_, Self>,
        api: &Connection,
    ) -> Result<()> {
        let prior = review.prior();
        let was_in = prior.map(|prior| (&prior.vapp_name, &prior.vapp_id));
        let home =
            vapp::check_home(api, review, Self::VAPP_NAME.into(), &planned.vapp_name, was_in).await;
        if let (Home::Existing(id), Some(name)) =
            (&home, newly(&planned.name, prior.map(|prior| &prior.name)))
            && api.existing_vapp(id).await?.vms.iter().any(|vm| vm.name == *name)
        {
            review.occupied(Self::NAME, format!("the vApp has a VM {name:?} already"));
        }
        let networks = networks(api, home, planned.vapp_name.known());
        check::check(&planned.settings(), review, api, networks).await
    }

    fn hosts(&self) -> Vec<Host> {
        vec![self.settings().host().variable("vcd_vapp", &*self.vapp_name)]
    }

    fn timeout(&self, _: Verb) -> Duration {
        super::TIMEOUT
    }

    fn limits(&self, _: Verb) -> Vec<Limit> {
        vapp::limits(&self.vapp_name)
    }

    fn batch(&self) -> Option<Batch> {
        Some(Batch::new(&self.vapp_name))
    }

    fn batch_size(api: &Connection) -> Option<usize> {
        Some(api.batch_size)
    }

    async fn create(&self, api: &Connection, op: &Operation) -> Result<Self> {
        alone(api, Work::Create(self.clone()), op).await?.context("no VM was made")
    }

    async fn update(&self, prior: &Self, api: &Connection, op: &Operation) -> Result<Self> {
        let work = Work::Update { prior: prior.clone(), desired: self.clone() };
        alone(api, work, op).await?.context("the VM is gone")
    }

    async fn delete(&self, api: &Connection, op: &Operation) -> Result<()> {
        alone(api, Work::Delete(self.clone()), op).await.map(drop)
    }

    async fn apply_batch(api: &Connection, jobs: Vec<Job<Self>>) {
        api.forget();
        // One name can stand for two vApps, when one of them takes over the other's.
        let mut by_vapp: BTreeMap<VappId, Vec<Job<Self>>> = BTreeMap::new();
        for job in jobs {
            match batch::subject(job.work()).home(api).await {
                Ok(vapp) => by_vapp.entry(vapp).or_default().push(job),
                Err(error) => job.finish(Err(error)),
            }
        }
        for (vapp, jobs) in by_vapp {
            let orders: Vec<_> = jobs.iter().map(|job| (job.work(), job.operation())).collect();
            let answers = batch::run(api, &vapp, &orders).await;
            for (job, answer) in jobs.into_iter().zip(answers) {
                job.finish(answer.map_err(Error::from));
            }
        }
    }

    async fn read(&self, api: &Connection, _: &Reading) -> Result<Option<Self>> {
        let vapp = api.vapp(stored(&self.vapp_id)?).await?;
        match api.vm_in(vapp.as_deref(), stored(&self.id)?).await? {
            Some(found) => self.refreshed(api, &found).await.map(Some),
            None => Ok(None),
        }
    }

    async fn read_batch(api: &Connection, vms: &[(Self, Reading)]) -> Result<Vec<Option<Self>>> {
        let reads = vms.iter().map(|(vm, reading)| vm.read(api, reading).boxed()).collect();
        several(reads).await.into_iter().collect()
    }

    async fn recover(&self, api: &Connection, intent: &Intent) -> Result<Recovery<Self>> {
        let checkpoint = Checkpoint::of(intent)?;
        // A creation records its vApp before it sends anything.
        let Some(vapp) = self.vapp_id.as_ref().or(checkpoint.vapp.as_ref()) else {
            return Ok(Recovery::Absent);
        };
        let vapp = api.vapp(vapp).await?;
        let stamp = stamp(intent.token());
        let stamped = vapp.iter().flat_map(|vapp| &vapp.vms).find(|vm| vm.description == stamp);
        let recorded = checkpoint.id.map(|id| id.parse()).transpose()?;
        let found = match self.id.clone().or(recorded).or(stamped.map(|vm| vm.id.clone())) {
            Some(id) => api.vm_in(vapp.as_deref(), &id).await?,
            None => None,
        };
        let on_vapp = vapp.as_ref().and_then(|vapp| vapp.tasks.first());
        if let Some(task) = on_vapp.or(found.as_ref().and_then(|vm| vm.tasks.first())) {
            api.forget();
            return Ok(Recovery::Running(awaited(&task.operation)));
        }
        let Some(found) = found else { return Ok(Recovery::Absent) };
        let known = Self::of(self.vapp_name.clone(), self.settings().with_added(&checkpoint.parts));
        let vm = known.refreshed(api, &found).await?;
        Ok(if found.status == Status::FailedCreation {
            Recovery::Broken(vm)
        } else {
            Recovery::Ours(vm)
        })
    }

    async fn import(id: &str, api: &Connection, _: &Reading) -> Result<Option<Self>> {
        let Some(place) = api.locate(Kind::VappVm, id).await? else { return Ok(None) };
        Self::housed(Vm::imported(&place.id()?, api).await?, api).await
    }

    async fn adopt(
        entry: TerraformEntry<'_>,
        api: &Connection,
        _: &Reading,
    ) -> Result<Option<Self>> {
        let id = api.adopted(Kind::VappVm, entry, "id").await?;
        Self::housed(Vm::load(&id, api).await?, api).await
    }

    async fn align(&self, planned: &VappVmPlan, api: &Connection) -> Result<Option<Self>> {
        let vm = self.settings().aligned(&planned.settings(), api).await?;
        Ok(Some(Self::of(self.vapp_name.clone(), vm)))
    }

    async fn import_id(&self, api: &Connection) -> Result<Option<String>> {
        api.import_id(Kind::VappVm, stored(&self.id)?, None).await
    }

    async fn discover(api: &Connection) -> Result<Vec<Found>> {
        takeover::discover(Kind::VappVm, api).await
    }
}

impl VappVm {
    async fn housed(vm: Option<Vm>, api: &Connection) -> Result<Option<Self>> {
        let Some(vm) = vm else { return Ok(None) };
        let vapp = api.existing_vapp(vm.vapp_id.as_ref().context("the VM is in no vApp")?).await?;
        Ok(Some(Self::of(vapp.name.clone(), vm)))
    }

    async fn home(&self, api: &Connection) -> Result<VappId> {
        match &self.vapp_id {
            Some(id) => Ok(id.clone()),
            None => Ok(api.vapp_named(&self.vapp_name).await?),
        }
    }

    async fn refreshed(&self, api: &Connection, found: &api::Vm) -> Result<Self> {
        let vapp =
            api.existing_vapp(found.vapp_id.as_ref().context("the VM is in no vApp")?).await?;
        Ok(Self::of(vapp.name.clone(), self.settings().refreshed(api, found).await?))
    }
}

async fn alone(api: &Connection, work: Work<VappVm>, op: &Operation) -> Result<Option<VappVm>> {
    let vapp = batch::subject(&work).home(api).await?;
    Ok(batch::run(api, &vapp, &[(&work, op)]).await.pop().transpose()?.flatten())
}

/// The networks that the vApp has, and those that the plan gives it.
async fn networks(
    api: &Connection,
    home: Home,
    name: Option<&String>,
) -> api::Result<Option<Vec<NetworkFacts>>> {
    let planned = name.and_then(|name| api.roster().attachments.get(name).cloned());
    let mut networks = planned.unwrap_or_default();
    let vapp = match home {
        Home::Unknown => return Ok(None),
        Home::Planned => return Ok(Some(networks)),
        Home::Existing(id) => api.existing_vapp(&id).await?,
    };
    for network in &vapp.networks {
        let id = network.bridged_to.as_ref().map(|parent| parent.id.clone());
        let mut gateways: Vec<_> = network.subnets.iter().map(|subnet| subnet.gateway).collect();
        if gateways.is_empty() && id.is_some() {
            let parent = api.networks().await?.into_iter().find(|parent| parent.id == id);
            gateways = parent.map(|parent| parent.gateways).unwrap_or_default();
        }
        networks.push(NetworkFacts { name: network.name.clone(), id, gateways });
    }
    Ok(Some(networks))
}
