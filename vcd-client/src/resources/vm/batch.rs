//! Deletes, adds and changes the VMs of one vApp, in a number of tasks that does not grow with them.

use std::sync::Arc;

use futures_util::FutureExt;
use futures_util::future::join_all;
use iac_core::backend::{Operation, Work};
use iac_core::http::poll;

use super::VappVm;
use super::converge::converge;
use super::member::{Target, stop};
use super::narrow::{Attempt, narrow};
use super::schema::Machine;
use super::shape::Goal;
use crate::Connection;
use crate::api::{
    self, AllocationMode, Error, Recompose, Result, Status, Stop, TemplateVm, Vapp, VappId, VmId,
};
use crate::connection::several;
use crate::resources::checks::stored;
use crate::resources::creation::{Checkpoint, stamp};

pub(super) type Order<'a> = (&'a Work<VappVm>, &'a Operation);

/// Carries out `orders` in `vapp`, and answers in the same order.
pub(super) async fn run(
    api: &Connection,
    vapp: &VappId,
    orders: &[Order<'_>],
) -> Vec<Result<Option<VappVm>>> {
    let _turn = api.take_turn(vapp).await;
    let mut batch = Batch { api, vapp, orders, answers: orders.iter().map(|_| Ok(None)).collect() };
    // In this order, so that each finds the names and addresses free that those before it give up.
    batch.delete().await;
    batch.update().await;
    batch.create().await;
    batch.answers
}

struct Batch<'a> {
    api: &'a Connection,
    vapp: &'a VappId,
    orders: &'a [Order<'a>],
    answers: Vec<Result<Option<VappVm>>>,
}

impl Batch<'_> {
    fn fail(&mut self, failures: impl IntoIterator<Item = (usize, Error)>) {
        failures.into_iter().for_each(|(index, error)| self.answers[index] = Err(error));
    }

    /// The values of `outcomes`. An error becomes the answer to its order.
    fn sift<T>(
        &mut self,
        outcomes: impl IntoIterator<Item = (usize, Result<T>)>,
    ) -> Vec<(usize, T)> {
        let keep = |(index, outcome): (usize, Result<T>)| {
            outcome
                .map(|value| (index, value))
                .map_err(|error| self.answers[index] = Err(error))
                .ok()
        };
        outcomes.into_iter().filter_map(keep).collect()
    }

    /// Sends one recompose, and reads the vApp as that leaves it.
    async fn recompose(
        &self,
        op: &Operation,
        fill: impl Fn(&mut Recompose, &Vapp) + Sync,
    ) -> Result<(Arc<Vapp>, Option<Error>)> {
        let Self { api, vapp, .. } = self;
        let send = || async {
            let vapp = api.existing_vapp(vapp).await?;
            let mut changes = Recompose::of(&vapp);
            fill(&mut changes, &vapp);
            if changes.add.is_empty() && changes.delete.is_empty() {
                return Ok(None);
            }
            api.client().recompose(&changes).await.map(Some)
        };
        let error = api.perform(op, send).await.err();
        if error.as_ref().is_some_and(Error::is_uncertain) {
            op.progress("the outcome of a request is unclear; waiting for the vApp's tasks to end");
            let is_idle = |_| async {
                Ok::<_, Error>(api.client().vapp(vapp).await?.tasks.is_empty().then_some(()))
            };
            poll(op.timeout(), is_idle).await?;
            api.forget();
        }
        Ok((api.existing_vapp(vapp).await?, error))
    }

    async fn delete(&mut self) {
        let (api, orders) = (self.api, self.orders);
        let mut reads = Vec::new();
        for (index, (work, _)) in orders.iter().enumerate() {
            if let Work::Delete(vm) = work {
                reads.push(self.read_doomed(vm).map(move |found| (index, found)).boxed());
            }
        }
        let found = several(reads).await;
        let mut doomed: Vec<_> =
            self.sift(found).into_iter().filter_map(|(i, vm)| Some((i, vm?))).collect();
        let Some(op) = doomed.first().map(|(index, _)| orders[*index].1) else { return };

        if self.stop_together(op, &doomed).await {
            doomed.iter_mut().for_each(|(_, vm)| vm.deployed = false);
        }
        let releases = doomed.iter().map(|(index, vm)| {
            let released = release(api, orders[*index].1, vm);
            released.map(|outcome| (*index, outcome.map(|()| vm.id.clone()))).boxed()
        });
        let released = several(releases.collect()).await;
        let doomed = self.sift(released);

        let ids = |group: &[usize]| -> Vec<VmId> {
            group.iter().map(|at| doomed[*at].1.clone()).collect()
        };
        let (this, doomed) = (&*self, &doomed);
        let attempt = |group: Vec<usize>| async move {
            match this.remove(op, &ids(&group)).await {
                Ok((vapp, error)) => {
                    let left = group.into_iter().filter(|at| vapp.vm(&doomed[*at].1).is_some());
                    Attempt { left: left.collect(), error }
                }
                Err(error) => Attempt::failed(&group, error),
            }
        };
        let failures = narrow((0..doomed.len()).collect(), attempt).await;
        self.fail(failures.into_iter().map(|(at, error)| (doomed[at].0, error)));
    }

    /// Stops the vApp, unless that would stop another VM too, and says whether it did.
    async fn stop_together(&self, op: &Operation, doomed: &[(usize, api::Vm)]) -> bool {
        let stop = || async {
            let vapp = self.api.existing_vapp(self.vapp).await?;
            let mut deployed = vapp.vms.iter().filter(|vm| vm.deployed);
            match deployed.all(|vm| doomed.iter().any(|(_, ours)| ours.id == vm.id)) {
                true => self.api.client().undeploy_vapp(self.vapp, Stop::PowerOff).await.map(Some),
                false => Ok(None),
            }
        };
        doomed.iter().filter(|(_, vm)| vm.deployed).count() > 1
            && matches!(self.api.perform(op, stop).await, Ok(Some(_)))
    }

    async fn read_doomed(&self, vm: &VappVm) -> Result<Option<api::Vm>> {
        let vapp = self.api.vapp(self.vapp).await?;
        match self.api.vm_in(vapp.as_deref(), stored(&vm.id).map_err(Error::of_core)?).await? {
            Some(found) if found.vapp_id.as_ref() != Some(self.vapp) => {
                Err(Error::invalid("the VM has been moved to another vApp since the plan"))
            }
            found => Ok(found),
        }
    }

    async fn remove(&self, op: &Operation, ids: &[VmId]) -> Result<(Arc<Vapp>, Option<Error>)> {
        let present = |changes: &mut Recompose, vapp: &Vapp| {
            changes.delete.extend(ids.iter().filter(|id| vapp.vm(id).is_some()).cloned());
        };
        self.recompose(op, present).await
    }

    async fn update(&mut self) {
        let targets = self.orders.iter().enumerate().filter_map(|(index, (work, op))| {
            let Work::Update { prior, desired } = work else { return None };
            let (desired, prior) = (desired.settings(), Some(prior.settings()));
            let id = stored(&desired.id).cloned().map_err(Error::of_core);
            Some((index, id.map(|id| Target { op, id, desired, prior })))
        });
        let targets = self.sift(targets.collect::<Vec<_>>());
        self.converge(targets).await;
    }

    async fn converge(&mut self, targets: Vec<(usize, Target<'_>)>) {
        let (indices, targets): (Vec<_>, Vec<_>) = targets.into_iter().unzip();
        let outcomes = converge(self.api, Some(self.vapp), targets).await;
        for (index, outcome) in indices.into_iter().zip(outcomes) {
            let name = subject(self.orders[index].0).vapp_name.clone();
            self.answers[index] = outcome.map(|vm| Some(VappVm::of(name, vm)));
        }
    }

    async fn create(&mut self) {
        let orders = self.orders;
        let creations =
            orders.iter().enumerate().filter(|(_, (work, _))| matches!(work, Work::Create(_)));
        let requests: Vec<_> = creations.map(|(index, _)| self.request(index)).collect();
        let requests = join_all(requests).await;
        let mut new = self.sift(requests);
        // Manual addresses first, so that the pool does not hand them to the others.
        new.sort_by_key(|(_, vm)| {
            vm.settings.nics.iter().all(|nic| nic.mode != AllocationMode::Manual)
        });

        let found = std::sync::Mutex::new(Vec::new());
        let failures =
            narrow((0..new.len()).collect(), |group| self.add(&new, group, &found)).await;
        self.fail(failures.into_iter().map(|(at, error)| (new[at].0, error)));
        let found = found.into_inner().unwrap_or_default();
        let target = |(index, id): (usize, VmId)| {
            let (work, op) = orders[index];
            (index, Target { op, id, desired: subject(work).settings(), prior: None })
        };
        self.converge(found.into_iter().map(target).collect()).await;
    }

    async fn request(&self, index: usize) -> (usize, Result<TemplateVm>) {
        let (work, op) = self.orders[index];
        let request = async {
            let request =
                Goal::request(self.api, subject(work).settings(), stamp(op.token())).await?;
            op.checkpoint(&Checkpoint { vapp: Some(self.vapp.clone()), ..Checkpoint::default() })
                .await
                .map_err(Error::of_core)?;
            Ok(request)
        };
        (index, request.await)
    }

    /// Adds a `group` of the `new` VMs, and enters those that then exist in `found`.
    async fn add(
        &self,
        new: &[(usize, TemplateVm)],
        group: Vec<usize>,
        found: &std::sync::Mutex<Vec<(usize, VmId)>>,
    ) -> Attempt {
        let op = self.orders[new[group[0]].0].1;
        let copy = |vapp: &Vapp, at: usize| {
            let stamp = &new[at].1.settings.description;
            vapp.vms.iter().find(|vm| vm.description == *stamp).map(|vm| (vm.id.clone(), vm.status))
        };
        let absent = |changes: &mut Recompose, vapp: &Vapp| {
            let absent = group.iter().filter(|at| copy(vapp, **at).is_none());
            changes.add.extend(absent.map(|at| new[*at].1.clone()));
        };
        let (vapp, mut error) = match self.recompose(op, absent).await {
            Ok(outcome) => outcome,
            Err(error) => return Attempt::failed(&group, error.uncertain_if(true)),
        };
        let (mut left, mut remains) = (Vec::new(), Vec::new());
        for at in group {
            match copy(&vapp, at) {
                Some((id, Status::FailedCreation)) => remains.push(id),
                Some((id, _)) => {
                    found
                        .lock()
                        .into_iter()
                        .for_each(|mut found| found.push((new[at].0, id.clone())));
                    continue;
                }
                None => {}
            }
            left.push(at);
        }
        if !remains.is_empty() {
            error.get_or_insert_with(|| Error::invalid("the server could not create the VM"));
            // If they stay, recovery finds them by their stamps.
            let _ = self.remove(op, &remains).await;
        }
        Attempt { left, error }
    }
}

pub(super) fn subject(work: &Work<VappVm>) -> &VappVm {
    match work {
        Work::Create(vm) | Work::Update { desired: vm, .. } | Work::Delete(vm) => vm,
    }
}

/// Makes a VM ready to be deleted. Its independent disks outlive it.
pub(super) async fn release(api: &Connection, op: &Operation, vm: &api::Vm) -> Result<()> {
    if vm.deployed {
        stop(api, op, vm, Stop::PowerOff).await?;
    }
    let attached: Vec<_> = vm.disks().iter().filter_map(|disk| disk.independent.as_ref()).collect();
    for disk in attached {
        api.perform(op, || api.client().detach_disk(&vm.id, disk)).await?;
    }
    Ok(())
}
