//! Create, clone, template and destroy, for containers.

use super::BANDWIDTH;
use super::power::start_task;
use crate::pve::api::fork;
use crate::pve::api::route::{Call, NewTask, Reply, Route, VM, route, task};
use crate::pve::api::vm_lifecycle::{CLONE, check_pool_exists, clone_order};
use crate::pve::model::State;
use crate::pve::model::disks::allocating_storages;
use crate::pve::model::guest::Setup;
use crate::pve::wire::container::CONTAINER_OPTIONS;
use crate::pve::wire::error::{ApiError, Result, fail};
use crate::pve::wire::formats::{DNS_NAME, POOL, STORAGE};
use crate::pve::wire::schema::Kind::Text;
use crate::pve::wire::schema::{Field, flag, optional, required};
use crate::pve::worker::{LOCK_WAIT, job};
use crate::server::TaskFaults;

const SHORTEST_PASSWORD: usize = 5;
const CREATE: &[Field] = &[
    required("ostemplate", Text).longest(255),
    optional("password", Text),
    optional("ssh-public-keys", Text),
    optional("pool", POOL),
    optional("storage", STORAGE),
    flag("force"),
    flag("ha-managed"),
    flag("ignore-unpack-errors"),
    flag("restore"),
    flag("start"),
    flag("unique").needs("restore"),
    BANDWIDTH,
];
const CLONE_AS: &[Field] = &[optional("hostname", DNS_NAME), BANDWIDTH];
const DESTROY: &[Field] = &[flag("purge"), flag("destroy-unreferenced-disks"), flag("force")];

pub const ROUTES: &[Route] = &[
    route("POST", "/nodes/{node}/lxc", &[VM, CONTAINER_OPTIONS, CREATE], create)
        .needs_on_vm(&["VM.Allocate"]),
    route("POST", "/nodes/{node}/lxc/{vmid}/clone", &[VM, CLONE, CLONE_AS], clone)
        .needs_on_vm(&["VM.Clone"]),
    route("POST", "/nodes/{node}/lxc/{vmid}/template", &[VM], template)
        .needs_on_vm(&["VM.Allocate"]),
    route("DELETE", "/nodes/{node}/lxc/{vmid}", &[VM, DESTROY], destroy)
        .needs_on_vm(&["VM.Allocate"]),
];

fn create(call: &Call, state: &mut State) -> Result<Reply> {
    let (call, vmid) = (call.clone(), call.vmid());
    if call.params.flag("restore") || call.params.flag("ha-managed") {
        return Err(ApiError::not_simulated("creating a container from a backup or under HA"));
    }
    let setup = Setup {
        ostemplate: call.owned("ostemplate"),
        password: call.owned("password"),
        ssh_keys: call.owned("ssh-public-keys"),
    };
    if setup.password.as_ref().is_some_and(|it| it.chars().count() < SHORTEST_PASSWORD) {
        let why = format!("value must be at least {SHORTEST_PASSWORD} characters long");
        return Err(ApiError::parameter("password", why));
    }
    check_pool_exists(&call, state)?;
    let options = state.accept_container(&call.user, (call.node(), vmid), &call.params)?;
    state.reserve_container(call.node(), vmid)?;
    task("vzcreate", vmid, move |worker| async move {
        let node = call.node();
        let built = async {
            let _guest = worker.lock_guest(vmid, LOCK_WAIT).await?;
            worker.allocate(node, allocating_storages(&options)).await?;
            worker.state().build_container(node, vmid, &options, setup)
        };
        if let Err(error) = built.await {
            worker.state().discard(vmid);
            return Err(error.prefixed(format!("unable to create CT {vmid} - ")));
        }
        worker.state().guests.on_mut(node, vmid)?.pool = call.owned("pool");
        if call.params.flag("start") {
            // A task of its own: this one neither waits for it nor fails with it.
            fork(&call, node, start_task(&call), TaskFaults::default()).await?;
        }
        Ok(())
    })
}

fn clone(call: &Call, state: &mut State) -> Result<Reply> {
    let order = clone_order(call, state, "hostname")?;
    if let Some(snapshot) = call.params.get("snapname") {
        fail!("snapshot '{snapshot}' does not exist");
    }
    let storages = state.begin_container_clone(&order)?;
    task("vzclone", order.source, move |worker| async move {
        worker.log(format!(
            "creating a clone of container {} with ID {}",
            order.source, order.new_id
        ));
        let allocated = worker.allocate(&order.node, storages).await;
        let mut state = worker.state();
        if let Ok(source) = state.guests.anywhere_mut(order.source) {
            source.options.remove("lock");
        }
        allocated.and_then(|()| state.finish_container_clone(&order)).map_err(|error| {
            state.discard(order.new_id);
            error.prefixed("clone failed: ")
        })
    })
}

fn template(call: &Call, state: &mut State) -> Result<Reply> {
    let vmid = call.vmid();
    state.check_container_template(call.node(), vmid)?;
    let job = job(move |worker| async move {
        worker.work().await?;
        worker.state().make_container_template(worker.node(), vmid)
    });
    Ok(Reply::UnnamedTask(NewTask {
        kind: "vztemplate",
        id: vmid.to_string(),
        job,
        patience: None,
    }))
}

fn check_destroy(call: &Call, state: &State) -> Result<()> {
    let vmid = call.vmid();
    let container = state.container(call.node(), vmid)?;
    container.check_unprotected(&format!("can't remove CT {vmid}"))?;
    container.check_unlocked()?;
    if state.ha.is_configured(vmid) && !call.params.flag("purge") {
        fail!("unable to remove CT {vmid} - used in HA resources and purge parameter not set.");
    }
    if container.is_running() && !call.params.flag("force") {
        fail!("unable to destroy CT {vmid} - container is running");
    }
    Ok(())
}

fn destroy(call: &Call, state: &mut State) -> Result<Reply> {
    check_destroy(call, state)?;
    let (call, vmid) = (call.clone(), call.vmid());
    task("vzdestroy", vmid, move |worker| async move {
        let _guest = worker.lock_guest(vmid, LOCK_WAIT).await?;
        check_destroy(&call, &worker.state())?;
        worker.work().await?;
        let mut state = worker.state();
        state.destroy(call.node(), vmid, call.params.flag("destroy-unreferenced-disks"))?;
        if call.params.flag("purge") {
            state.site.purge_guest(vmid);
        }
        Ok(())
    })
}
