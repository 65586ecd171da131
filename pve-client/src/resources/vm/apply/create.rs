//! Making a VM, from nothing or as a clone.

use iac_core::backend::Operation;
use iac_core::{Context, Result};

use super::converge::require_room_for_images;
use crate::api::{CloneOptions, GuestKind, PendingConfig};
use crate::resources::guest::{Machine, Order, Request, prove};
use crate::resources::vm::config::{Drive, Transition, drives, encode, marker};
use crate::{Connection, Vm};

pub(crate) async fn create(vm: &Vm, api: &Connection, op: &Operation) -> Result<Vm> {
    let order = match vm.clone_of {
        Some(source) => order_clone(vm, source, api, op.token()).await?,
        None => order_new(vm, api, op.token()).await?,
    };
    let found = order.place(vm.vm_id, api, op).await?;
    let mut fresh = found.observe(vm, false);
    if vm.clone_of.is_some() {
        prove(&found, op).await?;
        fresh.forget_password();
    }
    let mut machine = Machine::new(api, op, vm.shutdown_timeout, found, false);
    machine.converge(&Transition { before: Some(&fresh), after: vm, resets: false }).await
}

async fn order_new(vm: &Vm, api: &Connection, token: &str) -> Result<Order> {
    let creation = Transition { before: None, after: vm, resets: false };
    let node = vm.node.clone().context("the plan has chosen no node")?;
    require_room_for_images(api, &node, &creation).await?;
    let nothing = PendingConfig::default();
    let edit = encode(&creation, &nothing, &nothing.next)?;
    let options = edit.set.with("smbios1", format!("uuid={token}"));
    let request = Request::Create(options.with_some("pool", vm.pool.as_ref()));
    Ok(Order { kind: GuestKind::Vm, node, datastores: edit.datastores, request })
}

async fn order_clone(vm: &Vm, source: u32, api: &Connection, token: &str) -> Result<Order> {
    let source =
        &api.facts.guest(source).await?.context(format!("there is no VM {source} to clone"))?;
    let inherited = drives(&*api.facts.config(source).await?);
    let is_full = vm.linked_clone != Some(true);
    let mut options = CloneOptions::new().name(&vm.name).description(&marker(token)).full(is_full);
    if let Some(pool) = &vm.pool {
        options = options.pool(pool);
    }

    // Copying straight to the declared datastore saves a move.
    let mut disks = inherited.iter().filter(|drive| drive.is_disk());
    let declared = disks.find_map(|drive| vm.disk(&drive.slot)?.datastore.as_ref());
    let target = match declared.filter(|_| is_full) {
        Some(name) => api.facts.storage(&source.node, name).await?.filter(|it| it.active),
        None => None,
    };
    let datastores = match target {
        Some(target) => {
            options = options.storage(&target.name);
            vec![target.name]
        }
        None => inherited.iter().filter(|it| !it.is_cdrom()).filter_map(Drive::datastore).collect(),
    };
    let request = Request::Clone(api.client().vm(&source.node, source.vmid), options);
    Ok(Order { kind: GuestKind::Vm, node: source.node.clone(), datastores, request })
}
