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
    json!({
        "name": statistics.name.clone().unwrap_or_else(|| format!("VM {vmid}")),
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

fn live(vmid: u32, guest: &Guest, ask_qemu: bool) -> Value {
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

fn current(call: &Call, state: &mut State) -> Result<Reply> {
    let guest = state.guests.on(call.node(), call.vmid())?;
    let ha = match state.ha_state(call.vmid()) {
        Some(ha_state) => json!({"managed": 1, "state": ha_state}),
        None => json!({"managed": 0}),
    };
    let more = json!({"ha": ha, "agent": guest.has_agent_enabled().then_some(1)});
    data(merged(live(call.vmid(), guest, true), more))
}

fn index(call: &Call, state: &mut State) -> Result<Reply> {
    let here = state.guests.iter().filter(|(_, guest)| guest.node == call.node());
    let visible = here.filter(|(vmid, _)| state.access.sees_vm(&call.user, *vmid));
    list(visible.map(|(vmid, guest)| live(vmid, guest, call.params.flag("full"))))
}
