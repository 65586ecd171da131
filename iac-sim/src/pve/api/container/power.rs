//! Starting, stopping and migrating containers.

use super::BANDWIDTH;
use crate::pve::api::ha::hand_over;
use crate::pve::api::route::{Call, NewTask, Reply, Route, VM, route, task};
use crate::pve::api::vm_lifecycle::run_migration;
use crate::pve::api::vm_power::{POWER, TIMEOUT, wait_for_guest};
use crate::pve::model::State;
use crate::pve::model::guest::Guest;
use crate::pve::model::ha::HaRequest;
use crate::pve::model::migrate::Migration;
use crate::pve::wire::error::{ApiError, Result, fail};
use crate::pve::wire::formats::{NODE, STORAGE_PAIR};
use crate::pve::wire::schema::Kind::List;
use crate::pve::wire::schema::{Field, at_least, flag, optional, required};
use crate::pve::worker::{LOCK_WAIT, job};

const START: &[Field] = &[flag("skiplock"), flag("debug")];
const STOP: &[Field] = &[flag("skiplock"), flag("overrule-shutdown")];
const SHUTDOWN: &[Field] = &[flag("forceStop")];
const MIGRATE: &[Field] = &[
    required("target", NODE),
    optional("target-storage", List(&STORAGE_PAIR)),
    optional("timeout", at_least(i64::MIN)),
    flag("online"),
    flag("restart"),
    BANDWIDTH,
];

pub const ROUTES: &[Route] = &[
    route("POST", "/nodes/{node}/lxc/{vmid}/status/start", &[VM, START], start).needs_on_vm(POWER),
    route("POST", "/nodes/{node}/lxc/{vmid}/status/stop", &[VM, STOP], |call, state| {
        stop("vzstop", call, state)
    })
    .needs_on_vm(POWER),
    route(
        "POST",
        "/nodes/{node}/lxc/{vmid}/status/shutdown",
        &[VM, TIMEOUT, SHUTDOWN],
        |call, state| stop("vzshutdown", call, state),
    )
    .needs_on_vm(POWER),
    route("POST", "/nodes/{node}/lxc/{vmid}/status/reboot", &[VM, TIMEOUT], reboot)
        .needs_on_vm(POWER),
    route("POST", "/nodes/{node}/lxc/{vmid}/migrate", &[VM, MIGRATE], migrate)
        .needs_on_vm(&["VM.Migrate"]),
];

fn is_running(call: &Call, state: &State) -> bool {
    state.container(call.node(), call.vmid()).is_ok_and(Guest::is_running)
}

fn power_task(
    kind: &'static str,
    call: &Call,
    change: fn(&mut State, &str, u32) -> Result<()>,
) -> NewTask {
    let (call, vmid) = (call.clone(), call.vmid());
    let job = job(move |worker| async move {
        let node = call.node();
        let _guest = worker.lock_guest(vmid, LOCK_WAIT).await?;
        worker.state().container(node, vmid)?;
        if !call.params.flag("skiplock") && kind != "vzreboot" {
            worker.state().unlocked_container(node, vmid)?;
        }
        if kind == "vzshutdown" {
            let waited = wait_for_guest(&call, &worker).await;
            waited.map_err(|_| ApiError::failed("container did not stop"))?;
        }
        worker.work().await?;
        let mut state = worker.state();
        change(&mut state, node, vmid).inspect_err(|_| {
            state.missing_bridge(node, vmid).into_iter().for_each(|why| worker.log(why))
        })
    });
    NewTask { kind, id: vmid.to_string(), job, patience: None }
}

pub fn start_task(call: &Call) -> NewTask {
    power_task("vzstart", call, State::start)
}

fn start(call: &Call, state: &mut State) -> Result<Reply> {
    if is_running(call, state) {
        fail!("CT {} already running", call.vmid());
    }
    if state.ha.manages(call.vmid()) {
        return hand_over(call.vmid(), HaRequest::Start);
    }
    Ok(Reply::Task(start_task(call)))
}

fn stop(kind: &'static str, call: &Call, state: &State) -> Result<Reply> {
    if !is_running(call, state) {
        fail!("CT {} not running", call.vmid());
    }
    if state.ha.manages(call.vmid()) {
        return hand_over(call.vmid(), HaRequest::Stop);
    }
    Ok(Reply::Task(power_task(kind, call, State::stop)))
}

/// It kills a container that does not shut down in time.
fn reboot(call: &Call, state: &mut State) -> Result<Reply> {
    if !is_running(call, state) {
        fail!("VM {} not running", call.vmid());
    }
    Ok(Reply::Task(power_task("vzreboot", call, State::reboot)))
}

fn migrate(call: &Call, state: &mut State) -> Result<Reply> {
    let order = Migration {
        vmid: call.vmid(),
        from: call.node().into(),
        to: call.params.text("target").into(),
        storage_map: call.params.text("target-storage").into(),
        ..Migration::default()
    };
    state.check_migration_target(&order)?;
    let running = state.container(&order.from, order.vmid)?.is_running();
    let live = running && call.params.flag("online");
    if running && !live && !call.params.flag("restart") {
        fail!("can't migrate running container without --online or --restart");
    }
    if state.ha.manages(order.vmid) {
        return hand_over(order.vmid, HaRequest::Migrate(order.to));
    }
    task("vzmigrate", order.vmid, move |worker| async move {
        if live {
            fail!("lxc live migration is currently not implemented");
        }
        let storages = worker.state().migration_storages(&order)?;
        run_migration(&order, storages, &worker).await
    })
}
