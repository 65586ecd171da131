//! Reading and updating a container's config.

use crate::pve::api::route::{Call, DIGEST, Reply, Route, VM, route};
use crate::pve::api::vm_config::{CHANGES, READ, pending_of, read_of};
use crate::pve::model::State;
use crate::pve::model::disks::allocating_storages;
use crate::pve::model::update::Update;
use crate::pve::wire::container::{self, CONTAINER_OPTIONS};
use crate::pve::wire::error::{Result, fail};
use crate::pve::worker::{LOCK_WAIT, job};

const CONFIG: &str = "/nodes/{node}/lxc/{vmid}/config";
const CONFIGURE: &[&str] = &[
    "VM.Config.Disk",
    "VM.Config.CPU",
    "VM.Config.Memory",
    "VM.Config.Network",
    "VM.Config.Options",
];

pub const ROUTES: &[Route] = &[
    route("GET", CONFIG, &[VM, READ], |call, state| {
        read_of(call, state.container(call.node(), call.vmid())?)
    })
    .needs_on_vm(&["VM.Audit"]),
    route("GET", "/nodes/{node}/lxc/{vmid}/pending", &[VM], |call, state| {
        pending_of(state.container(call.node(), call.vmid())?)
    })
    .needs_on_vm(&["VM.Audit"]),
    route("PUT", CONFIG, &[VM, CONTAINER_OPTIONS, CHANGES, &[DIGEST]], update)
        .needs_on_vm(CONFIGURE),
];

fn update(call: &Call, _: &mut State) -> Result<Reply> {
    let (call, vmid) = (call.clone(), call.vmid());
    let mut update = Update {
        set: call.params.0.clone(),
        delete: call.params.list("delete").map(Into::into).collect(),
        revert: call.params.list("revert").map(Into::into).collect(),
        digest: call.owned("digest"),
        ..Update::default()
    };
    update.set.retain(|name, _| container::exists(name));
    if update.set.is_empty() && call.params.get("delete").or(call.params.get("revert")).is_none() {
        fail!("no options specified");
    }
    Ok(Reply::Job(job(move |worker| async move {
        let _guest = worker.lock_guest(vmid, LOCK_WAIT).await?;
        worker.allocate(call.node(), allocating_storages(&update.set)).await?;
        worker.state().update_container(&call.user, (call.node(), vmid), &update)
    })))
}
