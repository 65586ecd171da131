//! One VM's part in each step of a [`converge`](super::converge::converge).

use std::collections::BTreeMap;
use std::sync::Arc;

use iac_core::Effect;
use iac_core::backend::Operation;
use iac_core::http::poll;
use tokio::time::Instant;

use super::shape::{Goal, needs_off, source};
use super::{CustomizationMode, Entry, Vm};
use crate::Connection;
use crate::api::{self, CustomizationStatus, Error, Result, Status, Stop, Vapp, VmId};
use crate::resources::creation::{Checkpoint, is_stamp};

/// One VM to be brought to `desired`.
pub(super) struct Target<'a> {
    pub op: &'a Operation,
    pub id: VmId,
    pub desired: Vm,
    pub prior: Option<Vm>,
}

pub(super) struct Member<'a> {
    api: &'a Connection,
    pub op: &'a Operation,
    pub goal: Goal,
    /// The VM when it was last read.
    pub vm: api::Vm,
    /// The slots of the disks that this operation adds.
    added: Vec<String>,
    must_stop: bool,
    pub started: Instant,
    pub failure: Option<Error>,
}

pub(super) type Listing = Result<Option<Arc<Vapp>>>;

pub(super) async fn read(api: &Connection, listing: &Listing, id: &VmId) -> Result<api::Vm> {
    let found = api.vm_in(listing.clone()?.as_deref(), id).await?;
    found.ok_or_else(|| Error::invalid(format!("the VM {id} no longer exists")))
}

/// Stops a VM, through its guest if that is `wanted` and possible.
pub(crate) async fn stop(
    api: &Connection,
    op: &Operation,
    vm: &api::Vm,
    wanted: Stop,
) -> Result<()> {
    let undeploy = |how| api.perform(op, move || api.client().undeploy_vm(&vm.id, how));
    if wanted == Stop::Shutdown && vm.status == Status::PoweredOn {
        match undeploy(Stop::Shutdown).await {
            Err(error) if !error.is_busy() && !error.is_uncertain() => {
                op.progress("the guest did not shut down, so its power is cut");
            }
            outcome => return outcome.map(drop),
        }
    }
    match undeploy(Stop::PowerOff).await {
        Err(error) if !error.message().contains("is not running") => Err(error),
        _ => Ok(()),
    }
}

impl<'a> Member<'a> {
    pub(super) async fn join(
        api: &'a Connection,
        listing: &Listing,
        target: Target<'a>,
    ) -> Result<Self> {
        let Target { op, id, desired, prior } = target;
        let vm = read(api, listing, &id).await?;
        let was_off = prior.as_ref().is_some_and(|prior| !prior.power_on);
        // The stamp goes with the first configuration, so this resumes a creation that had none.
        let mut goal =
            Goal::new(api, desired, prior.filter(|_| !is_stamp(&vm.description))).await?;
        goal.placed_disks = api.roster().placed_disks.get(&id).cloned().unwrap_or_default();
        let after = goal.applied_to(&vm)?;

        let is_cold = needs_off(&vm, &after) || goal.forces_customization();
        let is_running = vm.status == Status::PoweredOn;
        let is_planned = !goal.desired.power_on
            || op.changes().iter().any(|change| change.effect() >= Effect::Restart);
        if is_cold && vm.status == Status::Suspended {
            return Err(Error::invalid("the change needs the VM off, but it is suspended")
                .with_detail("Resume it, or discard its suspended state."));
        }
        if is_running && (is_cold || !goal.desired.power_on) && (was_off || !is_planned) {
            let verb = if goal.desired.power_on { "restart" } else { "stop" };
            let problem = format!("the change would {verb} the VM, which the plan did not show");
            return Err(Error::invalid(problem).with_detail("Nothing was done to it. Plan again."));
        }
        let must_stop = (is_cold && vm.deployed) || (is_running && !goal.desired.power_on);
        let is_new = |disk: &&api::Disk| vm.disks().iter().all(|old| old.slot != disk.slot);
        let added = after.disks().iter().filter(is_new).map(|disk| disk.slot.to_string()).collect();
        Ok(Self { api, op, goal, added, must_stop, started: Instant::now(), failure: None, vm })
    }

    /// `vm` with what it is to be reconfigured to, unless it is that already.
    pub(super) fn edit(&self, vm: api::Vm) -> Result<Option<(api::Vm, api::Vm)>> {
        let mut after = self.goal.applied_to(&vm)?;
        after.hot_add = vm.hot_add;
        Ok((after != vm).then_some((vm, after)))
    }

    /// What has to happen before the VM is reconfigured.
    pub(super) async fn prepare(&self) -> Result<()> {
        let (Self { api, op, vm, goal, .. }, client) = (self, self.api.client());
        if goal.prior.is_none() || !self.added.is_empty() {
            let (id, vapp, parts) =
                (Some(vm.id.to_string()), vm.vapp_id.clone(), self.added.clone());
            op.checkpoint(&Checkpoint { task: None, id, vapp, parts })
                .await
                .map_err(Error::of_core)?;
        }
        if self.must_stop {
            op.progress("shutting down");
            stop(api, op, vm, Stop::Shutdown).await?;
        }
        if goal.prior.is_none() && goal.desired.consolidate_disks_on_create == Some(true) {
            api.perform(op, || client.consolidate(&vm.id)).await?;
        }
        let flags = goal.applied_to(vm)?.hot_add.unwrap_or_default();
        if flags != vm.hot_add.unwrap_or_default() {
            api.perform(op, || client.set_hot_add(&vm.id, flags)).await?;
        }
        Ok(())
    }

    pub(super) async fn write_entries(&self) -> Result<()> {
        let (Self { api, op, vm, .. }, client) = (self, self.api.client());
        let (set, remove) = self.entries(|vm| &vm.metadata);
        if !set.is_empty() {
            api.perform(op, || client.merge_metadata(&vm.id, &set)).await?;
        }
        for key in &remove {
            api.perform(op, || client.delete_metadata(&vm.id, key)).await?;
        }
        let (set, remove) = self.entries(|vm| &vm.guest_properties);
        if !(set.is_empty() && remove.is_empty()) {
            api.perform(op, || client.edit_guest_properties(&vm.id, &set, &remove)).await?;
        }
        Ok(())
    }

    /// The entries to write, and the keys to remove.
    fn entries(&self, list: fn(&Vm) -> &Vec<Entry>) -> (BTreeMap<String, String>, Vec<String>) {
        let new = list(&self.goal.desired);
        let old = self.goal.prior.as_ref().map_or(&[][..], |prior| list(prior));
        let set = new.iter().filter(|entry| !old.contains(entry));
        let remove = old.iter().filter(|entry| new.iter().all(|kept| kept.key != entry.key));
        (
            set.map(|entry| (entry.key.clone(), entry.value.clone())).collect(),
            remove.map(|entry| entry.key.clone()).collect(),
        )
    }

    /// A VM that was stopped for a change is started again even if the change failed.
    pub(super) fn should_start(&self) -> bool {
        let was_running = self.must_stop && self.goal.prior.as_ref().is_some_and(|vm| vm.power_on);
        self.goal.desired.power_on
            && self.vm.status != Status::PoweredOn
            && (self.failure.is_none() || was_running)
    }

    pub(super) async fn start(&self) -> Result<()> {
        let (Self { api, op, vm, .. }, client) = (self, self.api.client());
        if !self.should_start() {
            Ok(())
        } else if self.failure.is_none() && self.goal.forces_customization() {
            api.perform(op, || client.power_on_and_customize(&vm.id)).await.map(drop)
        } else {
            api.perform(op, || client.power_on_vm(&vm.id)).await.map(drop)
        }
    }

    /// Waits for the one run of a VM that is customized once, and then switches customization off.
    pub(super) async fn see_customization_out(&self) -> Result<()> {
        let (Self { api, op, vm, goal, .. }, client) = (self, self.api.client());
        if goal.desired.mode() != Some(CustomizationMode::Once) || !vm.customization.enabled {
            return Ok(());
        }
        if goal.desired.power_on {
            self.wait_for_guest().await?;
        } else if goal.prior.is_none()
            || client.customization_status(&vm.id).await? != CustomizationStatus::Complete
        {
            return Ok(());
        }
        let switch_off = || async {
            let mut settings = client.vm(&vm.id).await?.customization;
            settings.enabled = false;
            client.set_customization(&vm.id, &settings).await
        };
        api.perform(op, switch_off).await.map(drop)
    }

    async fn wait_for_guest(&self) -> Result<()> {
        self.op.progress("waiting for the guest's customization");
        let patience = self.api.customization_timeout;
        let check = |_| async {
            let status = self.api.client().customization_status(&self.vm.id).await?;
            Ok::<_, Error>(Some(status).filter(|status| *status != CustomizationStatus::Pending))
        };
        match poll(patience.saturating_sub(self.started.elapsed()), check).await? {
            Some(CustomizationStatus::Complete) => Ok(()),
            Some(_) => Err(Error::invalid("the guest's customization failed").with_detail(
                "Its log in the guest says why. To run it again, give `force` a new value. To leave \
                 it at that, choose the mode Off.",
            )),
            None => Err(Error::invalid(format!("the guest's customization has not ended after {patience:?}"))
                .with_detail(
                    "Check that the guest runs VMware Tools, or raise `customization_timeout`. The \
                     next apply waits again.",
                )),
        }
    }

    pub(super) async fn answer(&self) -> Result<Vm> {
        self.failure.clone().map_or(Ok(()), Err)?;
        self.goal.desired.with_added(&self.added).observed(self.api, &self.vm).await
    }
}

impl Goal {
    pub(super) async fn new(api: &Connection, desired: Vm, prior: Option<Vm>) -> Result<Self> {
        let profiles = api.vdc().await?.storage_profiles.clone();
        Ok(Self { desired, prior, profiles, placed_disks: Vec::new() })
    }

    /// What to ask for in the request that creates `declared`.
    pub(super) async fn request(
        api: &Connection,
        declared: Vm,
        stamp: String,
    ) -> Result<api::TemplateVm> {
        let template = api.template(&declared.vapp_template_id).await?;
        let source = source(&template, declared.vm_name_in_template.as_ref())?;
        Self::new(api, declared, None).await?.copy_of(source, stamp)
    }
}
