//! Reads that span the cluster.

use serde_json::{Value, json};

use super::nodes::{summary, version};
use super::route::{Call, Reply, Route, data, list, merged, route, without_nulls};
use super::vm_status::usage;
use crate::pve::Datastore;
use crate::pve::model::guest::Guest;
use crate::pve::model::site::network::address;
use crate::pve::model::{Node, State};
use crate::pve::wire::error::{ApiError, Result};
use crate::pve::wire::formats::VMID;
use crate::pve::wire::schema::Kind::OneOf;
use crate::pve::wire::schema::optional;

pub const CLUSTER_NAME: &str = "simulated";

pub const ROUTES: &[Route] = &[
    route("GET", "/version", &[], version),
    route("GET", "/cluster/status", &[], status).needs("/", &["Sys.Audit"]),
    route(
        "GET",
        "/cluster/resources",
        &[&[optional("type", OneOf("vm storage node sdn"))]],
        resources,
    ),
    route("GET", "/cluster/nextid", &[&[optional("vmid", VMID)]], next_id),
];

fn status(_: &Call, state: &mut State) -> Result<Reply> {
    let cluster = json!({
        "type": "cluster",
        "id": "cluster",
        "name": CLUSTER_NAME,
        "nodes": state.nodes.len(),
        "quorate": u8::from(state.has_quorum()),
        "version": state.nodes.len(),
    });
    let nodes = state.nodes.iter().enumerate().map(|(index, node)| {
        json!({
            "type": "node",
            "id": format!("node/{}", node.name),
            "name": node.name,
            "nodeid": index + 1,
            "ip": address(index),
            "level": "",
            "local": u8::from(state.answering_node() == node.name),
            "online": u8::from(node.online),
        })
    });
    list([cluster].into_iter().chain(nodes))
}

fn next_id(call: &Call, state: &mut State) -> Result<Reply> {
    let vmid = call.params.number("vmid").unwrap_or_else(|| state.guests.lowest_free_id());
    if state.guests.find(vmid).is_some() {
        return Err(ApiError::parameter("vmid", format!("VM {vmid} already exists")));
    }
    data(vmid.to_string())
}

fn resources(call: &Call, state: &mut State) -> Result<Reply> {
    let wants = |kind| call.params.get("type").is_none_or(|wanted| wanted == kind);
    let mut entries = Vec::new();
    if wants("pool") {
        let visible = |pool: &&String| {
            state.access.allows(&call.user, &format!("/pool/{pool}"), &["Pool.Audit"])
        };
        let pools = state.pools.keys().filter(visible);
        entries.extend(
            pools.map(|pool| json!({"id": format!("/pool/{pool}"), "type": "pool", "pool": pool})),
        );
    }
    if wants("vm") {
        let visible =
            state.guests.iter().filter(|(vmid, _)| state.access.sees_vm(&call.user, *vmid));
        entries.extend(visible.map(|(vmid, guest)| guest_entry(state, vmid, guest)));
    }
    if wants("node") {
        entries.extend(state.nodes.iter().map(|node| summary(call, state, node)));
    }
    if wants("storage") {
        let datastores = state.storage.datastores.iter();
        for datastore in datastores.filter(|it| state.access.sees_storage(&call.user, &it.name)) {
            let nodes = state.nodes.iter().filter(|node| datastore.is_on(&node.name));
            entries.extend(nodes.map(|node| storage_entry(state, node, datastore)));
        }
    }
    data(entries)
}

pub fn guest_entry(state: &State, vmid: u32, guest: &Guest) -> Value {
    let kind = if guest.is_container { "lxc" } else { "qemu" };
    let current = json!({
        "id": format!("{kind}/{vmid}"),
        "type": kind,
        "vmid": vmid,
        "node": guest.node,
        "status": "unknown",
        "tags": guest.get("tags").filter(|tags| *tags != " "),
        "lock": guest.get("lock"),
        "pool": guest.pool,
        "hastate": state.ha_state(vmid),
    });
    let Some(statistics) = state.guests.reported_statistics(vmid) else {
        return without_nulls(current);
    };
    let mut entry = merged(current, usage(vmid, &statistics));
    entry["maxcpu"] = statistics.cpus.into();
    entry["template"] = u8::from(statistics.template).into();
    entry
}

pub fn storage_entry(state: &State, node: &Node, datastore: &Datastore) -> Value {
    json!({
        "id": format!("storage/{}/{}", node.name, datastore.name),
        "type": "storage",
        "node": node.name,
        "storage": datastore.name,
        "plugintype": datastore.kind,
        "content": datastore.content.join(","),
        "shared": u8::from(datastore.shared),
        "status": if node.online { "available" } else { "unknown" },
        "disk": state.storage.used(&node.name, &datastore.name),
        "maxdisk": datastore.capacity,
    })
}
