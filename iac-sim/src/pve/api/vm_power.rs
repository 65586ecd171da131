//! Start, stop, shutdown and reboot.

use super::ha::hand_over;
use super::route::{Call, Reply, Route, VM, route, task};
use crate::pve::model::State;
use crate::pve::model::ha::HaRequest;
use crate::pve::wire::devices::MACHINE;
use crate::pve::wire::error::{ApiError, Result, fail};
use crate::pve::wire::formats::{CIDR, NODE, STORAGE_PAIR};
use crate::pve::wire::schema::Kind::{List, OneOf, Properties, Text};
use crate::pve::wire::schema::{Field, at_least, flag, optional};
use crate::pve::worker::{LOCK_WAIT, Worker};

const SHUTDOWN_WAIT: u32 = 60;
pub const POWER: &[&str] = &["VM.PowerMgmt"];
pub const TIMEOUT: &[Field] = &[optional("timeout", at_least(0))];
pub const MIGRATION: &[Field] = &[
    optional("migration_network", CIDR),
    optional("migration_type", OneOf("secure insecure")),
    optional("targetstorage", List(&STORAGE_PAIR)),
    flag("with-conntrack-state"),
];
const START: &[Field] = &[
    flag("skiplock"),
    optional("force-cpu", Text),
    optional("machine", Properties(MACHINE)),
    optional("migratedfrom", NODE),
    optional("nets-host-mtu", Text),
    optional("stateuri", Text).longest(128),
];
const STOP: &[Field] = &[
    flag("skiplock"),
    flag("keepActive"),
    flag("overrule-shutdown"),
    optional("migratedfrom", NODE),
];
const SHUTDOWN: &[Field] = &[flag("skiplock"), flag("keepActive"), flag("forceStop")];

pub const ROUTES: &[Route] = &[
    route(
        "POST",
        "/nodes/{node}/qemu/{vmid}/status/start",
        &[VM, TIMEOUT, START, MIGRATION],
        start,
    )
    .needs_on_vm(POWER),
    route("POST", "/nodes/{node}/qemu/{vmid}/status/stop", &[VM, TIMEOUT, STOP], stop)
        .needs_on_vm(POWER),
    route("POST", "/nodes/{node}/qemu/{vmid}/status/shutdown", &[VM, TIMEOUT, SHUTDOWN], shut_down)
        .needs_on_vm(POWER),
    route("POST", "/nodes/{node}/qemu/{vmid}/status/reboot", &[VM, TIMEOUT], reboot)
        .needs_on_vm(POWER),
];

/// A task that holds the VM's lock, takes its time and then makes one change.
fn power_task(
    kind: &'static str,
    call: &Call,
    asks_guest: bool,
    change: fn(&mut State, &str, u32) -> Result<()>,
) -> Result<Reply> {
    let (call, vmid) = (call.clone(), call.vmid());
    task(kind, vmid, move |worker| async move {
        let _guest = worker.lock_guest(vmid, LOCK_WAIT).await?;
        if !call.params.flag("skiplock") {
            worker.state().guests.on(call.node(), vmid)?.check_unlocked()?;
        }
        if asks_guest {
            wait_for_guest(&call, &worker).await?;
        }
        worker.work().await?;
        let mut state = worker.state();
        change(&mut state, call.node(), vmid)?;
        let guest = state.guests.on(call.node(), vmid)?;
        if guest.is_running() && guest.get("bios") == Some("ovmf") && !guest.has("efidisk0") {
            worker.warn("no efidisk configured! Using temporary efivars disk.");
        }
        Ok(())
    })
}

pub async fn wait_for_guest(call: &Call, worker: &Worker) -> Result<()> {
    let vmid = call.vmid();
    let running = worker.state().guests.on(call.node(), vmid)?.is_running();
    if !running || !worker.state().ignoring_shutdown.contains(&vmid) {
        return Ok(());
    }
    worker.wait(call.params.number("timeout").unwrap_or(SHUTDOWN_WAIT)).await;
    if !call.params.flag("forceStop") {
        fail!("VM quit/powerdown failed - got timeout");
    }
    worker.log("VM still running - terminating now with SIGTERM");
    Ok(())
}

fn start(call: &Call, state: &mut State) -> Result<Reply> {
    if state.ha.manages(call.vmid()) {
        return hand_over(call.vmid(), HaRequest::Start);
    }
    power_task("qmstart", call, false, State::start)
}

fn stop(call: &Call, state: &mut State) -> Result<Reply> {
    if state.ha.manages(call.vmid()) {
        if call.params.flag("overrule-shutdown") {
            return Err(ApiError::parameter(
                "overrule-shutdown",
                "Not applicable for HA resources.",
            ));
        }
        return hand_over(call.vmid(), HaRequest::Stop);
    }
    power_task("qmstop", call, false, State::stop)
}

fn shut_down(call: &Call, state: &mut State) -> Result<Reply> {
    state.guests.on(call.node(), call.vmid())?;
    if state.ha.manages(call.vmid()) {
        return hand_over(call.vmid(), HaRequest::Stop);
    }
    power_task("qmshutdown", call, true, State::stop)
}

fn reboot(call: &Call, state: &mut State) -> Result<Reply> {
    if !state.guests.on(call.node(), call.vmid())?.is_running() {
        fail!("VM {} not running", call.vmid());
    }
    power_task("qmreboot", call, true, State::reboot)
}
