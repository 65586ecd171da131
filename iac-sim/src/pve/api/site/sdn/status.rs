//! Whether the committed zones and vnets are up on a node, which a commit's task does not tell.

use serde_json::{Value, json};

use super::zones;
use crate::pve::api::route::{Call, NODE, Reply, Route, list, route};
use crate::pve::model::State;
use crate::pve::model::site::sdn::reaches;
use crate::pve::wire::error::Result;

pub const ROUTES: &[Route] = &[
    route("GET", "/nodes/{node}/sdn/zones", &[NODE], index),
    route("GET", "/nodes/{node}/sdn/zones/{zone}/content", &[NODE, zones::ID], |call, state| {
        list(content(state, call.node(), call.params.text("zone")))
    })
    .needs(zones::ACL, &["SDN.Audit"]),
];

fn is_outdated(state: &State, node: &str) -> bool {
    state.site.networks.get(node).is_some_and(|it| it.sdn_version < state.site.sdn.commits)
}

fn content(state: &State, node: &str, zone_id: &str) -> Vec<Value> {
    let is_up =
        |name: &str| state.node(node).is_ok_and(|it| it.bridges.iter().any(|it| it == name));
    let vnets = state.site.sdn.running.vnets_on(node);
    let described =
        vnets.filter(|(_, vnet, _)| vnet.text("zone") == zone_id).map(|(id, _, zone)| {
            let (status, message) = match zone.truthy("bridge") {
                _ if is_outdated(state, node) => (
                    "pending",
                    Some("local sdn network configuration is too old, please reload".into()),
                ),
                Some(uplink) if !is_up(uplink) => ("error", Some(format!("missing {uplink}"))),
                _ => ("available", None),
            };
            json!({"vnet": id, "status": status, "statusmsg": message})
        });
    described.collect()
}

fn index(call: &Call, state: &mut State) -> Result<Reply> {
    let node = call.node();
    let zones = state.site.sdn.running.zones.iter().filter(|(_, zone)| reaches(zone, node));
    list(zones.map(|(id, _)| {
        let status = if is_outdated(state, node) {
            "pending"
        } else if content(state, node, id).iter().any(|vnet| vnet["status"] == "error") {
            "error"
        } else {
            "available"
        };
        json!({"zone": id, "status": status})
    }))
}
