//! `vcd_vapp_org_network`.

use futures_util::FutureExt;
use iac_core::backend::{
    Found, Intent, Limit, Operation, Reading, Recovery, Resource, Review, Schema, TerraformEntry,
    Verb, async_trait,
};
use iac_core::{Context, Effect, Error, Result};

use super::checks::{listed, newly, stored};
use super::creation::{Checkpoint, awaited};
use super::vapp::{self, Home};
use super::vm::stop;
use crate::api::{self, NetworkId, Status, Stop, VappId, VappNetwork};
use crate::connection::unknown;
use crate::connection::{Kind, several};
use crate::{CloudDirector, Connection};

/// `vcd_vapp_org_network`: makes a network of the organization available to a vApp's VMs.
#[derive(Clone, Debug, Schema)]
#[non_exhaustive]
pub struct VappOrgNetwork {
    /// The vApp.
    #[iac(parent, identity)]
    pub vapp_name: String,
    /// The organization's network.
    #[iac(parent, identity)]
    pub org_network_name: String,
    /// The name that NICs use. Take it from here, so that the VMs wait for the network.
    #[iac(output)]
    pub name: String,
    /// The vApp's id.
    #[iac(output)]
    pub vapp_id: Option<VappId>,
    /// The id of the organization's network.
    #[iac(output)]
    pub org_network_id: Option<NetworkId>,
}

#[async_trait]
impl Resource for VappOrgNetwork {
    const TYPE_NAME: &'static str = "vcd_vapp_org_network";
    const IMPORT_FORMS: &'static [&'static str] = &["ORG.VDC.VAPP.NETWORK"];
    type Provider = CloudDirector;

    fn review(_: &VappOrgNetworkPlan, review: &mut Review<'_, Self>) {
        if review.prior().is_none() {
            review.copy(Self::ORG_NETWORK_NAME, Self::NAME);
        }
    }

    async fn check(
        planned: &VappOrgNetworkPlan,
        review: &mut Review<'_, Self>,
        api: &Connection,
    ) -> Result<()> {
        let prior = review.prior();
        let was_in = prior.map(|prior| (&prior.vapp_name, &prior.vapp_id));
        let home =
            vapp::check_home(api, review, Self::VAPP_NAME.into(), &planned.vapp_name, was_in).await;
        let Some(name) =
            newly(&planned.org_network_name, prior.map(|prior| &prior.org_network_name))
        else {
            return Ok(());
        };
        let networks = api.planned_networks().await?;
        let Some(network) = networks.iter().find(|network| network.name == *name) else {
            let names = networks.iter().map(|network| &*network.name);
            review.error(Self::ORG_NETWORK_NAME, unknown("network", name, names));
            return Ok(());
        };
        if let Some(prior) = prior {
            if prior.org_network_id == network.id {
                review.effect(Self::ORG_NETWORK_NAME, Effect::Live);
                review.note(Self::ORG_NETWORK_NAME, "the same network, renamed");
            }
            return Ok(());
        }
        if let Home::Existing(id) = home
            && api.existing_vapp(&id).await?.networks.iter().any(|found| found.name == *name)
        {
            review.occupied(
                Self::ORG_NETWORK_NAME,
                format!("the vApp has a network {name:?} already"),
            );
        }
        if let Some(vapp) = planned.vapp_name.known() {
            api.roster().attachments.entry(vapp.clone()).or_default().push(network.clone());
        }
        Ok(())
    }

    async fn check_delete(&self, api: &Connection) -> Result<Vec<String>> {
        let vapp = api.existing_vapp(stored(&self.vapp_id)?).await?;
        let mut roster = api.roster();
        let users = || users(&vapp, &self.name);
        let others: Vec<_> = users().filter(|vm| !roster.stored_vms.contains(&vm.id)).collect();
        if !others.is_empty() {
            return Err(Error::new(in_use(others)).with_detail(
                "They are not this stack's. Take them off it first, or `forget` the network.",
            ));
        }
        let keeps_it = |vm: &&api::Vm| {
            let declared = roster.declared_networks.get(&vm.id);
            !roster.deletes_vm(&vm.id) && declared.is_some_and(|names| names.contains(&self.name))
        };
        let ours: Vec<_> = users().filter(keeps_it).collect();
        // No error, since a destroy of a stack that calls `known` checks its declarations too.
        let blocked = (!ours.is_empty())
            .then(|| format!("{}, and it cannot be removed while they do", in_use(ours)));
        roster.may_stop.extend(running(&vapp).map(|vm| vm.id.clone()));
        if !vapp.deployed || roster.deletes_vapp(&vapp.id) {
            return Ok(Vec::from_iter(blocked));
        }
        let staying: Vec<_> = running(&vapp).filter(|vm| !roster.deletes_vm(&vm.id)).collect();
        let mut warning = format!("removing this network means stopping the vApp {:?}", vapp.name);
        if !staying.is_empty() {
            let names = listed(staying.iter().map(|vm| &*vm.name));
            warning += &format!(": the VMs {names} are shut down and started again");
        }
        Ok(blocked.into_iter().chain([warning]).collect())
    }

    fn limits(&self, _: Verb) -> Vec<Limit> {
        vapp::limits(&self.vapp_name)
    }

    async fn create(&self, api: &Connection, op: &Operation) -> Result<Self> {
        api.forget();
        let id = api.vapp_named(&self.vapp_name).await?;
        let _turn = api.take_turn(&id).await;
        let (name, vdc) = (&self.org_network_name, api.vdc().await?);
        let network = vdc.networks.iter().find(|network| network.name == *name);
        let network = network
            .ok_or_else(|| unknown("network", name, vdc.networks.iter().map(|n| &*n.name)))?;
        if api.existing_vapp(&id).await?.networks.iter().any(|found| found.name == *name) {
            return Err(format!("the vApp has a network {name:?} already").into());
        }
        // It is absent now, so if it is there after this, this operation put it there.
        let (vapp, parent) = (Some(id.clone()), Some(network.id.to_string()));
        op.checkpoint(&Checkpoint { vapp, id: parent, ..Checkpoint::default() }).await?;
        api.perform(op, || api.client().attach_network(&id, network)).await?;
        let made =
            Self { vapp_id: Some(id), org_network_id: Some(network.id.clone()), ..self.clone() };
        made.observe(api).await?.context("the task succeeded, but the vApp lacks the network")
    }

    async fn read(&self, api: &Connection, _: &Reading) -> Result<Option<Self>> {
        self.observe(api).await
    }

    // Only the names by which it refers to the vApp and the network can change.
    async fn update(&self, _: &Self, _: &Connection, _: &Operation) -> Result<Self> {
        Ok(self.clone())
    }

    async fn delete(&self, api: &Connection, op: &Operation) -> Result<()> {
        let id = stored(&self.vapp_id)?;
        let _turn = api.take_turn(id).await;
        let vapp = api.existing_vapp(id).await?;
        let Some(network) = self.within(&vapp) else { return Ok(()) };
        let users: Vec<_> = users(&vapp, &network.name).collect();
        if !users.is_empty() {
            return Err(Error::new(in_use(users)).with_detail(
                "A NIC of this stack has to take its network from this one's `name()`. To move \
                 NICs by changing `org_network_name`, put this under `create_before_destroy`.",
            ));
        }

        let detach = || api.perform(op, || api.client().detach_network(id, &network.name));
        // 10.4.0 allows it while the vApp runs.
        match detach().await {
            Err(error) if vapp.deployed && error.message().contains("Stop the vApp") => {}
            outcome => return Ok(outcome.map(drop)?),
        }
        if let Some(vm) = running(&vapp).find(|vm| !api.roster().may_stop.contains(&vm.id)) {
            let problem =
                format!("this would stop the VM {:?}, which the plan did not show", vm.name);
            return Err(Error::new(problem).with_detail("Nothing was done. Plan again."));
        }
        if let Some(vm) = vapp.vms.iter().find(|vm| vm.status == Status::Suspended) {
            let problem = format!("stopping the vApp could cost {:?} its suspended state", vm.name);
            return Err(Error::new(problem).with_detail("Resume the VM, or discard that state."));
        }
        // The next plan starts the stack's own VMs, but nothing would start the others.
        let others = running(&vapp).filter(|vm| !api.roster().stored_vms.contains(&vm.id));
        let parts = others.map(|vm| vm.id.to_string()).collect();
        op.checkpoint(&Checkpoint { parts, ..Checkpoint::default() }).await?;
        op.progress("stopping the vApp, as removing a network requires");
        let detached = async {
            // Each alone, so that one guest which does not shut down costs no other its power.
            let stops = running(&vapp).map(|vm| stop(api, op, vm, Stop::Shutdown).boxed());
            several(stops.collect()).await.into_iter().collect::<api::Result<()>>()?;
            vapp::undeploy(api, op, id, Stop::PowerOff).await?;
            detach().await
        };
        let detached = detached.await;
        let restarted = restart(api, op, &vapp).await;
        detached.and(restarted).map_err(Error::from)
    }

    async fn recover(&self, api: &Connection, intent: &Intent) -> Result<Recovery<Self>> {
        api.forget();
        let mut object = self.clone();
        if intent.verb() == Verb::Create {
            let Checkpoint { vapp, id: Some(id), .. } = Checkpoint::of(intent)? else {
                return Ok(Recovery::Absent);
            };
            (object.vapp_id, object.org_network_id) = (vapp, Some(id.parse()?));
        }
        let vapp = api.vapp(stored(&object.vapp_id)?).await?;
        let stopped = Checkpoint::of(intent)?.parts;
        let stopped = || {
            let vms = vapp.iter().flat_map(|vapp| &vapp.vms);
            vms.filter(|vm| stopped.contains(&vm.id.to_string()))
        };
        let on_vapp = vapp.as_ref().and_then(|vapp| vapp.tasks.first());
        if let Some(task) = on_vapp.or_else(|| stopped().find_map(|vm| vm.tasks.first())) {
            return Ok(Recovery::Running(awaited(&task.operation)));
        }
        let off: Vec<_> = stopped().filter(|vm| vm.status != Status::PoweredOn).collect();
        if !off.is_empty() {
            return Ok(Recovery::Ambiguous(format!(
                "it stopped the VMs {}, which are not this stack's, and they are still off: start them",
                listed(off.iter().map(|vm| &*vm.name))
            )));
        }
        Ok(object.observe(api).await?.map_or(Recovery::Absent, Recovery::Ours))
    }

    async fn import(id: &str, api: &Connection, _: &Reading) -> Result<Option<Self>> {
        let Some(place) = api.locate(Kind::VappNetwork, id).await? else { return Ok(None) };
        Self::load(&place.parent()?, &place.name, api).await
    }

    // The entry's id is that of the vApp's own end of the connection, which nothing here uses.
    async fn adopt(
        entry: TerraformEntry<'_>,
        api: &Connection,
        _: &Reading,
    ) -> Result<Option<Self>> {
        api.require_vdc(entry)?;
        match api.find_vapp(&entry.text("vapp_name")?).await? {
            Some(vapp) => Self::load(&vapp, &entry.text("org_network_name")?, api).await,
            None => Ok(None),
        }
    }

    async fn import_id(&self, api: &Connection) -> Result<Option<String>> {
        let vapp = stored(&self.vapp_id)?.to_string();
        api.import_id(Kind::VappNetwork, stored(&self.org_network_id)?, Some(vapp)).await
    }

    async fn discover(api: &Connection) -> Result<Vec<Found>> {
        api.discover(Kind::VappNetwork).await
    }
}

impl VappOrgNetwork {
    async fn load(vapp: &VappId, name: &str, api: &Connection) -> Result<Option<Self>> {
        let Some(vapp) = api.vapp(vapp).await? else { return Ok(None) };
        let Some(network) = vapp.networks.iter().find(|network| network.name == name) else {
            return Ok(None);
        };
        let parent = network.bridged_to.as_ref().context(
            "the network is fenced or the vApp's own, and only a direct connection can be managed",
        )?;
        // The vApp keeps the name that the network had when it was attached.
        let vdc = api.vdc().await?;
        let current = vdc.networks.iter().find(|network| network.id == parent.id);
        Ok(Some(Self {
            vapp_name: vapp.name.clone(),
            org_network_name: current.map_or(name, |network| &network.name).to_owned(),
            name: name.to_owned(),
            vapp_id: Some(vapp.id.clone()),
            org_network_id: Some(parent.id.clone()),
        }))
    }

    fn within<'a>(&self, vapp: &'a api::Vapp) -> Option<&'a VappNetwork> {
        let id = self.org_network_id.as_ref()?;
        vapp.networks.iter().find(|found| found.bridged_to.as_ref().is_some_and(|to| to.id == *id))
    }

    async fn observe(&self, api: &Connection) -> Result<Option<Self>> {
        let Some(vapp) = api.vapp(stored(&self.vapp_id)?).await? else { return Ok(None) };
        Ok(self.within(&vapp).map(|network| Self {
            vapp_name: vapp.name.clone(),
            name: network.name.clone(),
            ..self.clone()
        }))
    }
}

fn users<'a>(vapp: &'a api::Vapp, network: &'a str) -> impl Iterator<Item = &'a api::Vm> {
    let is_on_it = move |nic: &api::Nic| nic.network.as_deref() == Some(network);
    vapp.vms.iter().filter(move |vm| vm.nics.iter().any(is_on_it))
}

fn in_use(users: Vec<&api::Vm>) -> String {
    format!("the VMs {} still use this network", listed(users.iter().map(|vm| &*vm.name)))
}

fn running(vapp: &api::Vapp) -> impl Iterator<Item = &api::Vm> {
    vapp.vms.iter().filter(|vm| vm.status == Status::PoweredOn)
}

/// Starts the VMs that ran in `before`, and no others.
async fn restart(api: &Connection, op: &Operation, before: &api::Vapp) -> api::Result<()> {
    let now = api.existing_vapp(&before.id).await?;
    let is_off = |vm: &&api::Vm| now.vm(&vm.id).is_some_and(|vm| vm.status != Status::PoweredOn);
    let starts = running(before).filter(is_off);
    let starts = starts.map(|vm| api.perform(op, || api.client().power_on_vm(&vm.id))).collect();
    several(starts).await.into_iter().try_for_each(|started| started.map(drop))
}
