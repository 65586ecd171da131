//! The calls that read and change a container.

mod addresses;
mod converge;
mod create;
mod find;

use converge::Work;
pub(super) use create::create;
pub(super) use find::is_same_container;
use iac_core::backend::{Intent, Operation, Reading, Recovery, Verb};
use iac_core::{Context, Error, Result};
use serde::{Deserialize, Serialize};

use super::KIND;
use crate::resources::guest::{Action, Found, Machine, at_rest};
use crate::resources::vm::config::Transition;
use crate::{Connection, Container};

/// Written by an update before it renames the container, which is known by its name.
#[derive(Serialize, Deserialize)]
struct Renaming {
    name: String,
}

pub(super) async fn read(
    known: &Container,
    api: &Connection,
    reading: &Reading,
) -> Result<Option<Container>> {
    let Some((found, is_running)) = find::ours(known, None, api).await? else { return Ok(None) };
    let mut observed = describe(&found, known, is_running, api).await?;
    if let Some(group) = &known.spread {
        api.placements.locate(group, reading.address().as_ref(), observed.node_name());
    }
    addresses::ask_once(&mut observed, &found, reading).await?;
    Ok(Some(observed))
}

/// The container, with what only the cluster's listing tells.
async fn describe(
    found: &Found,
    known: &Container,
    is_running: bool,
    api: &Connection,
) -> Result<Container> {
    let mut observed = find::observe(found, known, is_running);
    if let Some(guest) = api.facts.guest(found.handle.vmid()).await? {
        observed.pool = guest.pool;
    }
    Ok(observed)
}

pub(super) async fn update(
    prior: &Container,
    desired: &Container,
    api: &Connection,
    op: &Operation,
) -> Result<Container> {
    let found = find::ours_now(prior, api).await?;
    let (found, is_running) =
        found.context("the container has been deleted since the plan was made")?;
    refuse_if_mounts_changed(prior, desired, &find::observe(&found, prior, is_running))?;
    if prior.name != desired.name {
        op.checkpoint(&Renaming { name: desired.name.clone() }).await?;
    }
    let machine = Machine::new(api, op, desired.shutdown_timeout, found, is_running);
    let change = Transition { before: Some(prior), after: desired, resets: true };
    Work { machine, change }.converge().await
}

/// Going on could detach or take over a volume that the plan knew nothing of.
fn refuse_if_mounts_changed(prior: &Container, desired: &Container, now: &Container) -> Result<()> {
    let surprise = now.mount_points.iter().find(|present| {
        match (prior.mount_point(&present.path), desired.mount_point(&present.path)) {
            (None, Some(_)) => true,
            (Some(old), None) => old.volume_id != present.volume_id,
            _ => false,
        }
    });
    surprise.map_or(Ok(()), |mount| {
        Err(Error::new(format!(
            "the mount point {:?} has been changed since the plan was made",
            mount.path
        ))
        .with_detail("Nothing was done to the container. Plan again."))
    })
}

pub(super) fn refuse_if_protected(protection: Option<bool>) -> Result<()> {
    if protection != Some(true) {
        return Ok(());
    }
    Err(Error::new("the container is protected, so Proxmox will not destroy it")
        .with_detail("Apply `protection(false)` first."))
}

pub(super) async fn delete(known: &Container, api: &Connection, op: &Operation) -> Result<()> {
    let Some((found, is_running)) = find::ours_now(known, api).await? else { return Ok(()) };
    // Proxmox would refuse only after the container had been shut down.
    refuse_if_protected(found.config.current.flag("protection"))?;
    let mut machine = Machine::new(api, op, known.shutdown_timeout, found, is_running);
    machine.shut_down().await?;
    machine.run(Action::Destroy).await
}

pub(super) async fn recover(
    known: &Container,
    api: &Connection,
    intent: &Intent,
) -> Result<Recovery<Container>> {
    api.facts.forget_guests();
    let existing = match intent.verb() {
        Verb::Create => None,
        _ => {
            let new_name = intent.checkpoint::<Renaming>()?.map(|it| it.name);
            find::ours(known, new_name.as_deref(), api).await?
        }
    };
    let found = match at_rest(KIND, existing.map(|(found, _)| found), intent, api).await? {
        Ok(found) => found,
        Err(answer) => return Ok(answer),
    };
    let mut observed = describe(&found, known, found.is_running().await?, api).await?;
    // Failing to get an address must not keep the container out of state.
    let _ = addresses::ask_once(&mut observed, &found, intent.reading()).await;
    Ok(Recovery::Ours(observed))
}
