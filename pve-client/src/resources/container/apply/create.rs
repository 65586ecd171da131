//! Making a container, from an archive or as a clone.

use iac_core::backend::Operation;
use iac_core::{Context, Result};

use super::{Work, find};
use crate::api::{Params, PendingConfig};
use crate::resources::container::KIND;
use crate::resources::container::config::{decode, encode};
use crate::resources::guest::{Machine, Order, Request, prove};
use crate::resources::vm::config::{Transition, marker};
use crate::{Connection, Container};

pub(crate) async fn create(
    desired: &Container,
    api: &Connection,
    op: &Operation,
) -> Result<Container> {
    // The marker proves the container ours, until `prove` has recorded that.
    let labels = (Params::new().with("hostname", &desired.name))
        .with("description", marker(op.token()))
        .with_some("pool", desired.pool.as_ref().filter(|pool| !pool.is_empty()));
    let order = match desired.clone_of {
        Some(source) => order_clone(desired, source, labels, api).await?,
        None => order_new(desired, &labels)?,
    };
    let found = order.place(desired.vm_id, api, op).await?;
    prove(&found, op).await?;

    let fresh = find::observe(&found, desired, false);
    let machine = Machine::new(api, op, desired.shutdown_timeout, found, false);
    let change = Transition { before: Some(&fresh), after: desired, resets: false };
    Work { machine, change }.converge().await
}

fn order_new(desired: &Container, labels: &Params) -> Result<Order> {
    let node = desired.node.clone().context("the plan has chosen no node")?;
    let archive = desired.os_template.as_ref().context("the container has no `os_template`")?;
    let nothing = PendingConfig::default();
    let edit = encode(&Transition { before: None, after: desired, resets: false }, &nothing)?;
    let keys = desired.ssh_keys.as_ref().filter(|keys| !keys.is_empty());
    let mut options = (edit.set.with("ostemplate", archive.as_str()))
        // Before version 9, the API made a privileged container by default.
        .with("unprivileged", desired.unprivileged.unwrap_or(true))
        .with_some("password", desired.password.as_ref())
        .with_some("ssh-public-keys", keys.map(|keys| keys.join("\n") + "\n"));
    options.extend(labels.iter());
    Ok(Order { kind: KIND, node, datastores: edit.datastores, request: Request::Create(options) })
}

async fn order_clone(
    desired: &Container,
    source: u32,
    labels: Params,
    api: &Connection,
) -> Result<Order> {
    let guest = api.facts.guest(source).await?;
    let guest = guest.context(format!("there is no container {source} to clone"))?;
    let inherited = decode(&*api.facts.config(&guest).await?, &Container::default());
    let is_full = desired.linked_clone != Some(true);
    // Copying straight to the declared datastore saves a move, but takes every volume there.
    let target =
        match desired.datastore.as_ref().filter(|_| is_full && inherited.mount_points.is_empty()) {
            Some(name) => api.facts.storage(&guest.node, name).await?.filter(|it| it.active),
            None => None,
        };
    let target = target.map(|storage| storage.name);
    let datastores = match &target {
        Some(name) => vec![name.clone()],
        None => inherited.volumes().filter_map(|(_, on, _)| on.map(str::to_owned)).collect(),
    };
    let options = labels.with("full", is_full).with_some("storage", target);
    let request = Request::CloneContainer(api.client().container(&guest.node, source), options);
    Ok(Order { kind: KIND, node: guest.node, datastores, request })
}
