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
use crate::resources::checks::{newly, stored};
use crate::resources::creation::{Checkpoint, awaited, stamp};
use crate::resources::tenant::{Kind, NetworkFacts, several};
use crate::resources::vapp::{self, Home};
use crate::{CloudDirector, Tenant};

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
        tenant: &Tenant,
    ) -> Result<()> {
        let prior = review.prior();
        let was_in = prior.map(|prior| (&prior.vapp_name, &prior.vapp_id));
        let home =
            vapp::check_home(tenant, review, Self::VAPP_NAME.into(), &planned.vapp_name, was_in)
                .await;
        if let (Home::Existing(id), Some(name)) =
            (&home, newly(&planned.name, prior.map(|prior| &prior.name)))
            && tenant.existing_vapp(id).await?.vms.iter().any(|vm| vm.name == *name)
        {
            review.occupied(Self::NAME, format!("the vApp has a VM {name:?} already"));
        }
        let networks = networks(tenant, home, planned.vapp_name.known());
        check::check(&planned.settings(), review, tenant, networks).await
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

    fn batch_size(tenant: &Tenant) -> Option<usize> {
        Some(tenant.batch_size)
    }

    async fn create(&self, tenant: &Tenant, op: &Operation) -> Result<Self> {
        alone(tenant, Work::Create(self.clone()), op).await?.context("no VM was made")
    }

    async fn update(&self, prior: &Self, tenant: &Tenant, op: &Operation) -> Result<Self> {
        let work = Work::Update { prior: prior.clone(), desired: self.clone() };
        alone(tenant, work, op).await?.context("the VM is gone")
    }

    async fn delete(&self, tenant: &Tenant, op: &Operation) -> Result<()> {
        alone(tenant, Work::Delete(self.clone()), op).await.map(drop)
    }

    async fn apply_batch(tenant: &Tenant, jobs: Vec<Job<Self>>) {
        tenant.forget();
        // One name can stand for two vApps, when one of them takes over the other's.
        let mut by_vapp: BTreeMap<VappId, Vec<Job<Self>>> = BTreeMap::new();
        for job in jobs {
            match batch::subject(job.work()).home(tenant).await {
                Ok(vapp) => by_vapp.entry(vapp).or_default().push(job),
                Err(error) => job.finish(Err(error)),
            }
        }
        for (vapp, jobs) in by_vapp {
            let orders: Vec<_> = jobs.iter().map(|job| (job.work(), job.operation())).collect();
            let answers = batch::run(tenant, &vapp, &orders).await;
            for (job, answer) in jobs.into_iter().zip(answers) {
                job.finish(answer.map_err(Error::from));
            }
        }
    }

    async fn read(&self, tenant: &Tenant, _: &Reading) -> Result<Option<Self>> {
        let vapp = tenant.vapp(stored(&self.vapp_id)?).await?;
        match tenant.vm_in(vapp.as_deref(), stored(&self.id)?).await? {
            Some(found) => self.refreshed(tenant, &found).await.map(Some),
            None => Ok(None),
        }
    }

    async fn read_batch(tenant: &Tenant, vms: &[(Self, Reading)]) -> Result<Vec<Option<Self>>> {
        let reads = vms.iter().map(|(vm, reading)| vm.read(tenant, reading).boxed()).collect();
        several(reads).await.into_iter().collect()
    }

    async fn recover(&self, tenant: &Tenant, intent: &Intent) -> Result<Recovery<Self>> {
        let checkpoint = Checkpoint::of(intent)?;
        // A creation records its vApp before it sends anything.
        let Some(vapp) = self.vapp_id.as_ref().or(checkpoint.vapp.as_ref()) else {
            return Ok(Recovery::Absent);
        };
        let vapp = tenant.vapp(vapp).await?;
        let stamp = stamp(intent.token());
        let stamped = vapp.iter().flat_map(|vapp| &vapp.vms).find(|vm| vm.description == stamp);
        let recorded = checkpoint.id.map(|id| id.parse()).transpose()?;
        let found = match self.id.clone().or(recorded).or(stamped.map(|vm| vm.id.clone())) {
            Some(id) => tenant.vm_in(vapp.as_deref(), &id).await?,
            None => None,
        };
        let on_vapp = vapp.as_ref().and_then(|vapp| vapp.tasks.first());
        if let Some(task) = on_vapp.or(found.as_ref().and_then(|vm| vm.tasks.first())) {
            tenant.forget();
            return Ok(Recovery::Running(awaited(&task.operation)));
        }
        let Some(found) = found else { return Ok(Recovery::Absent) };
        let known = Self::of(self.vapp_name.clone(), self.settings().with_added(&checkpoint.parts));
        let vm = known.refreshed(tenant, &found).await?;
        Ok(if found.status == Status::FailedCreation {
            Recovery::Broken(vm)
        } else {
            Recovery::Ours(vm)
        })
    }

    async fn import(id: &str, tenant: &Tenant, _: &Reading) -> Result<Option<Self>> {
        let Some(place) = tenant.locate(Kind::VappVm, id).await? else { return Ok(None) };
        Self::housed(Vm::imported(&place.id()?, tenant).await?, tenant).await
    }

    async fn adopt(
        entry: TerraformEntry<'_>,
        tenant: &Tenant,
        _: &Reading,
    ) -> Result<Option<Self>> {
        let id = tenant.adopted(Kind::VappVm, entry, "id").await?;
        Self::housed(Vm::load(&id, tenant).await?, tenant).await
    }

    async fn align(&self, planned: &VappVmPlan, tenant: &Tenant) -> Result<Option<Self>> {
        let vm = self.settings().aligned(&planned.settings(), tenant).await?;
        Ok(Some(Self::of(self.vapp_name.clone(), vm)))
    }

    async fn import_id(&self, tenant: &Tenant) -> Result<Option<String>> {
        tenant.import_id(Kind::VappVm, stored(&self.id)?, None).await
    }

    async fn discover(tenant: &Tenant) -> Result<Vec<Found>> {
        takeover::discover(Kind::VappVm, tenant).await
    }
}

impl VappVm {
    async fn housed(vm: Option<Vm>, tenant: &Tenant) -> Result<Option<Self>> {
        let Some(vm) = vm else { return Ok(None) };
        let vapp =
            tenant.existing_vapp(vm.vapp_id.as_ref().context("the VM is in no vApp")?).await?;
        Ok(Some(Self::of(vapp.name.clone(), vm)))
    }

    async fn home(&self, tenant: &Tenant) -> Result<VappId> {
        match &self.vapp_id {
            Some(id) => Ok(id.clone()),
            None => Ok(tenant.vapp_named(&self.vapp_name).await?),
        }
    }

    async fn refreshed(&self, tenant: &Tenant, found: &api::Vm) -> Result<Self> {
        let vapp =
            tenant.existing_vapp(found.vapp_id.as_ref().context("the VM is in no vApp")?).await?;
        Ok(Self::of(vapp.name.clone(), self.settings().refreshed(tenant, found).await?))
    }
}

async fn alone(tenant: &Tenant, work: Work<VappVm>, op: &Operation) -> Result<Option<VappVm>> {
    let vapp = batch::subject(&work).home(tenant).await?;
    Ok(batch::run(tenant, &vapp, &[(&work, op)]).await.pop().transpose()?.flatten())
}

/// The networks that the vApp has, and those that the plan gives it.
async fn networks(
    tenant: &Tenant,
    home: Home,
    name: Option<&String>,
) -> api::Result<Option<Vec<NetworkFacts>>> {
    let planned = name.and_then(|name| tenant.roster().attachments.get(name).cloned());
    let mut networks = planned.unwrap_or_default();
    let vapp = match home {
        Home::Unknown => return Ok(None),
        Home::Planned => return Ok(Some(networks)),
        Home::Existing(id) => tenant.existing_vapp(&id).await?,
    };
    for network in &vapp.networks {
        let id = network.bridged_to.as_ref().map(|parent| parent.id.clone());
        let mut gateways: Vec<_> = network.subnets.iter().map(|subnet| subnet.gateway).collect();
        if gateways.is_empty() && id.is_some() {
            let parent = tenant.networks().await?.into_iter().find(|parent| parent.id == id);
            gateways = parent.map(|parent| parent.gateways).unwrap_or_default();
        }
        networks.push(NetworkFacts { name: network.name.clone(), id, gateways });
    }
    Ok(Some(networks))
}
