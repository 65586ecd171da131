//! Brings VMs that exist to what is declared: stop, reconfigure, start, and see customization out.

use futures_util::FutureExt;
use futures_util::future::BoxFuture;
use tokio::time::Instant;

use super::Vm;
use super::member::{Listing, Member, Target, read};
use super::narrow::{Attempt, narrow};
use super::shape::is_same_script;
use crate::Connection;
use crate::api::{self, Recompose, Result, Status, VappId};
use crate::connection::several;

/// Takes all `targets` through each step together. One that fails drops out, and the others go on.
///
/// `vapp` is `None` for a standalone VM. The answers are in the order of `targets`.
pub(super) async fn converge(
    api: &Connection,
    vapp: Option<&VappId>,
    targets: Vec<Target<'_>>,
) -> Vec<Result<Vm>> {
    // For one VM, its own document is the smaller one.
    let mut fleet = Fleet { api, vapp: vapp.filter(|_| targets.len() > 1), members: Vec::new() };
    let listing = fleet.listing().await;
    let joins = targets.into_iter().map(|target| Member::join(api, &listing, target).boxed());
    let mut refusals = Vec::new();
    for joined in several(joins.collect()).await {
        refusals.push(joined.map(|member| fleet.members.push(member)).err());
    }

    fleet.each(|member| member.prepare().boxed()).await;
    fleet.reconfigure().await;
    fleet.each(|member| member.write_entries().boxed()).await;
    fleet.start().await;
    fleet.each(|member| member.see_customization_out().boxed()).await;
    fleet.reload().await;

    let answers = fleet.members.iter().map(|member| member.answer().boxed());
    let mut answers = several(answers.collect()).await.into_iter();
    refusals.into_iter().filter_map(|refusal| refusal.map(Err).or_else(|| answers.next())).collect()
}

struct Fleet<'a> {
    api: &'a Connection,
    vapp: Option<&'a VappId>,
    members: Vec<Member<'a>>,
}

impl<'a> Fleet<'a> {
    async fn listing(&self) -> Listing {
        match self.vapp {
            Some(id) => self.api.existing_vapp(id).await.map(Some),
            None => Ok(None),
        }
    }

    async fn each(&mut self, step: for<'m> fn(&'m Member<'a>) -> BoxFuture<'m, Result<()>>) {
        let healthy = self.members.iter().filter(|member| member.failure.is_none());
        let outcomes = several(healthy.map(step).collect()).await;
        let healthy = self.members.iter_mut().filter(|member| member.failure.is_none());
        healthy.zip(outcomes).for_each(|(member, outcome)| member.failure = outcome.err());
    }

    async fn read(&self, listing: &Listing, group: &[usize]) -> Vec<Result<api::Vm>> {
        let reads =
            group.iter().map(|index| read(self.api, listing, &self.members[*index].vm.id).boxed());
        several(reads.collect()).await
    }

    async fn reload(&mut self) {
        let all: Vec<_> = (0..self.members.len()).collect();
        let found = self.read(&self.listing().await, &all).await;
        for (member, found) in self.members.iter_mut().zip(found) {
            match found {
                Ok(vm) => member.vm = vm,
                Err(error) => drop(member.failure.get_or_insert(error)),
            }
        }
    }

    async fn reconfigure(&mut self) {
        let has_work = |member: &Member<'_>| {
            member.failure.is_none() && !matches!(member.edit(member.vm.clone()), Ok(None))
        };
        let all = (0..self.members.len()).filter(|index| has_work(&self.members[*index])).collect();
        for (index, error) in narrow(all, |group| self.reconfigure_group(group)).await {
            self.members[index].failure = Some(error);
        }
    }

    async fn reconfigure_group(&self, group: Vec<usize>) -> Attempt {
        let (client, op) = (self.api.client(), self.members[group[0]].op);
        let send = || async {
            let listing = if group.len() > 1 { self.listing().await } else { Ok(None) };
            let mut edits = Vec::new();
            for (index, vm) in group.iter().zip(self.read(&listing, &group).await) {
                edits.extend(self.members[*index].edit(vm?)?);
            }
            match (listing?, edits.as_slice()) {
                (_, []) => Ok(None),
                (Some(vapp), [_, _, ..]) => {
                    let mut changes = Recompose::of(&vapp);
                    changes.reconfigure = edits;
                    client.recompose(&changes).await.map(Some)
                }
                (_, [(before, after), ..]) => client.reconfigure_vm(before, after).await.map(Some),
            }
        };
        let error = self.api.perform(op, send).await.err();
        let listing = if group.len() > 1 { self.listing().await } else { Ok(None) };
        let mut left = Vec::new();
        for (index, vm) in group.iter().zip(self.read(&listing, &group).await) {
            let is_done = match vm.and_then(|vm| self.members[*index].edit(vm)) {
                // A failed task may have stored a part of the change.
                _ if error.is_some() && group.len() == 1 => false,
                Ok(None) => true,
                Ok(Some((now, after))) if error.is_none() => is_as_good(&now, after),
                Ok(Some(_)) => false,
                Err(unread) if group.len() == 1 => return Attempt::failed(&group, unread),
                Err(_) => false,
            };
            left.extend((!is_done).then_some(*index));
        }
        Attempt { left, error }
    }

    /// Starts the vApp, unless that would start another VM too, and says whether it tried.
    ///
    /// What this fails to start is then tried alone, which gives each VM its own error.
    async fn start_together(&self) -> bool {
        let plain =
            |member: &&Member<'_>| member.should_start() && !member.goal.forces_customization();
        let starting: Vec<_> = self.members.iter().filter(plain).collect();
        let (Some(id), [first, _, ..]) = (self.vapp, starting.as_slice()) else { return false };
        let start = || async {
            let vapp = self.api.existing_vapp(id).await?;
            let mut stopped = vapp.vms.iter().filter(|vm| vm.status != Status::PoweredOn);
            match stopped.all(|vm| starting.iter().any(|member| member.vm.id == vm.id)) {
                true => self.api.client().power_on_vapp(id).await.map(Some),
                false => Ok(None),
            }
        };
        self.api.perform(first.op, start).await != Ok(None)
    }

    async fn start(&mut self) {
        self.reload().await;
        if self.start_together().await {
            self.reload().await;
        }
        let outcomes =
            several(self.members.iter().map(|member| member.start().boxed()).collect()).await;
        for (member, outcome) in self.members.iter_mut().zip(outcomes) {
            member.failure = member.failure.take().or(outcome.err());
            member.started = Instant::now();
        }
    }
}

/// Whether `now` is `wanted`, given that a server may hide the password and rewrite line ends.
fn is_as_good(now: &api::Vm, mut wanted: api::Vm) -> bool {
    let (found, section) = (&now.customization, &mut wanted.customization);
    section.admin_password.clone_from(&found.admin_password);
    if is_same_script(section.script.expose(), found.script.expose()) {
        section.script.clone_from(&found.script);
    }
    *now == wanted
}
