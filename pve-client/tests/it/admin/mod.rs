//! Pools, high availability, backups and access.

mod access;
pub mod adoption;
mod backups;
mod high_availability;
mod lifecycle;
mod pools;

use iac_core::prelude::*;
use pve_client::Proxmox;
use serde_json::Value as Json;

use crate::resources::lab::*;

/// Declares the lab's provider, with its API token.
pub fn provider(lab: &Lab) -> impl Fn(&Scope) + Send + Sync + 'static {
    let config = lab.config().api_token(lab.sim.api_token());
    move |s| s.provider(Proxmox::from(config.clone()))
}

/// Applies with the `root@pam` login, and requires that the next plan is empty.
#[track_caller]
pub fn apply_as_root(lab: &Lab, stack: &Stack) {
    let root = lab.config().login(lab.sim.root_username(), lab.sim.password());
    let engine = lab.engine_with(root, stack);
    block_on(async { engine.apply(engine.plan().await?).await }).unwrap();
    let next = block_on(engine.plan()).unwrap();
    assert!(next.is_empty(), "{next}");
}

#[track_caller]
fn get(lab: &Lab, path: &str) -> Json {
    lab.sim.pvesh("GET", path, &[]).unwrap()
}

/// A lab with the VMs 100 and 101, which no stack manages.
fn lab_with_guests() -> Lab {
    let lab = Lab::new();
    lab.sim.create_vm("pve1", 100, &[("name", "a")]).unwrap();
    lab.sim.create_vm("pve2", 101, &[("name", "b")]).unwrap();
    lab
}
