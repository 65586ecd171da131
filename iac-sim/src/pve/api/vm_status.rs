//! The live status of VMs.

use serde_json::{Value, json};

use super::route::{Call, NODE, Reply, Route, VM, data, list, merged, route};
use crate::pve::model::State;
use crate::pve::model::guest::{Guest, Statistics};
use crate::pve::wire::error::Result;
use crate::pve::wire::schema::flag;

pub const ROUTES: &[Route] = &[
    route("GET", "/nodes/{node}/qemu/{vmid}/status/current", &[VM], current)
        .needs_on_vm(&["VM.Audit"]),
    route("GET", "/nodes/{node}/qemu", &[NODE, &[flag("full")]], index),
];

/// The members that the live status and `/cluster/resources` share.
pub fn usage(vmid: u32, statistics: &Statistics) -> Value {
    let running = statistics.running_since.is_some();
    let prefix = if statistics.is_container { "CT" } else { "VM " };
    json!({
        "name": statistics.name.clone().unwrap_or_else(|| format!("{prefix}{vmid}")),
        "status": if running { "running" } else { "stopped" },
        "uptime": statistics.running_since.map_or(0, |since| since.elapsed().as_secs()),
        "cpu": 0,
        "mem": if running { statistics.memory / 4 } else { 0 },
        "maxmem": statistics.memory,
        "disk": 0,
        "maxdisk": statistics.boot_disk,
        "diskread": 0,
        "diskwrite": 0,
        "netin": 0,
        "netout": 0,
    })
}

pub fn live(vmid: u32, guest: &Guest, ask_qemu: bool) -> Value {
    let statistics = guest.statistics();
    let more = json!({
        "vmid": vmid,
        "cpus": statistics.cpus,
        "template": statistics.template.then_some(1),
        "lock": guest.get("lock"),
        "tags": guest.get("tags"),
        "pid": guest.is_running().then(|| 10_000 + (vmid % 100_000) * 32 + guest.starts % 32),
        "qmpstatus": ask_qemu.then_some(if guest.is_running() { "running" } else { "stopped" }),
    });
    merged(usage(vmid, &statistics), more)
}

pub fn ha_status(state: &State, vmid: u32) -> Value {
    match state.ha_state(vmid) {
        Some(ha_state) => json!({"managed": 1, "state": ha_state}),
        None => json!({"managed": 0}),
    }
}

fn current(call: &Call, state: &mut State) -> Result<Reply> {
    let guest = state.guests.on(call.node(), call.vmid())?;
    let more = json!({"ha": ha_status(state, call.vmid()), "agent": guest.has_agent_enabled().then_some(1)});
    data(merged(live(call.vmid(), guest, true), more))
}

/// Of both kinds, on the node that the call names.
pub fn visible_guests<'a>(call: &Call, state: &'a State) -> impl Iterator<Item = (u32, &'a Guest)> {
    let here = state.guests.iter().filter(|(_, guest)| guest.node == call.node());
    here.filter(|(vmid, _)| state.access.sees_vm(&call.user, *vmid))
}

fn index(call: &Call, state: &mut State) -> Result<Reply> {
    let vms = visible_guests(call, state).filter(|(_, guest)| !guest.is_container);
    list(vms.map(|(vmid, guest)| live(vmid, guest, call.params.flag("full"))))
}
