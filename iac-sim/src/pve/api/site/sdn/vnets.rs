//! Vnets, which become bridges on the nodes of their zone.

use super::class::Class;
use super::{ALLOCATE, AUDIT, LOCK_TOKEN, VIEWS, zones};
use crate::pve::api::route::{Call, Reply, Route, data, list, route};
use crate::pve::api::site::editing::{DELETE, DIGEST, Section, refuse};
use crate::pve::model::State;
use crate::pve::model::record::{Record, is_among};
use crate::pve::model::site::sdn::Files;
use crate::pve::wire::error::{Result, fail};
use crate::pve::wire::schema::Kind::{Int, OneOf, Text};
use crate::pve::wire::schema::{Field, flag, optional, pattern, required};

pub const ID: &[Field] = &[required(
    "vnet",
    pattern!("[a-zA-Z][a-zA-Z0-9]+", "vnet ID '{}' contains illegal characters"),
)
.longest(8)];
const DETAILS: &[Field] = &[
    optional("tag", Int(1, 16_777_215)),
    // The vendor's `)-_` is a range, which takes in most punctuation.
    optional("alias", pattern!(r"[(-_\w\s]*")).longest(256),
    flag("vlanaware"),
    flag("isolate-ports"),
];
const NEW: &[Field] = &[required("zone", Text), optional("type", OneOf("vnet")), LOCK_TOKEN];
const ZONE: &[Field] = &[optional("zone", Text)];
const VNET: Class = Class {
    name: "vnet",
    title: "sdn vnet",
    fields: &[DETAILS, ZONE],
    table: |files| &files.vnets,
    table_mut: |files| &mut files.vnets,
    section: |_| Section { required: "zone", optional: "tag alias vlanaware isolate-ports" },
    check,
};
const ALL: &str = "/cluster/sdn/vnets";
const ONE: &str = "/cluster/sdn/vnets/{vnet}";

pub const ROUTES: &[Route] = &[
    route("GET", ALL, &[VIEWS], index),
    route("POST", ALL, &[ID, NEW, DETAILS], |call, state| {
        VNET.create(call, &mut state.site.sdn, call.params.text("vnet"))
    })
    .needs(zones::ACL, ALLOCATE),
    route("GET", ONE, &[ID, VIEWS], |call, state| {
        check_access(call, state, AUDIT)?;
        data(VNET.find(call, &state.site.sdn)?)
    }),
    route("PUT", ONE, &[ID, ZONE, DETAILS, &[DELETE, DIGEST, LOCK_TOKEN]], |call, state| {
        check_access(call, state, ALLOCATE)?;
        VNET.update(call, &mut state.site.sdn)
    }),
    route("DELETE", ONE, &[ID, &[LOCK_TOKEN]], delete),
];

/// Returns the vnet's zone. It is looked up among the staged vnets, so one whose deletion is
/// pending cannot be read by itself in any view.
pub fn check_access(call: &Call, state: &State, any_of: &[&str]) -> Result<String> {
    let id = call.params.text("vnet");
    let zone = state.site.sdn.staged.vnets.get(id).ok_or_else(|| VNET.missing(id))?.text("zone");
    state.access.require(&call.user, &format!("/sdn/zones/{zone}/{id}"), any_of)?;
    Ok(zone.into())
}

fn index(call: &Call, state: &mut State) -> Result<Reply> {
    list(VNET.view(call, &state.site.sdn).into_iter().filter(|vnet| {
        let zone = vnet["zone"].as_str().or(vnet["pending"]["zone"].as_str()).unwrap_or_default();
        let path = format!("/sdn/zones/{zone}/{}", vnet["vnet"].as_str().unwrap_or_default());
        state.access.allows(&call.user, &path, AUDIT)
    }))
}

fn check(files: &Files, id: &str, vnet: &mut Record, old: Option<&Record>) -> Result<()> {
    if files.has_subnets(id) && old.is_some_and(|old| old.get("zone") != vnet.get("zone")) {
        return refuse("zone", "can't change zone if subnets exist");
    }
    let Some(zone) = files.zones.get(vnet.text("zone")) else {
        fail!("cannot lookup undefined type!");
    };
    if let Some(why) = tag_fault(files, id, vnet, zone.text("type")) {
        return refuse("tag", why);
    }
    match vnet.has("vlanaware") {
        true if zone.text("type") == "evpn" => {
            refuse("vlan-aware", "vlan-aware option can't be enabled with evpn")
        }
        true if files.has_subnets(id) => {
            refuse("vlanaware", "vlanaware vnet is not compatible with subnets")
        }
        _ => Ok(()),
    }
}

/// A VLAN's tag is unique in its zone, and a VXLAN's in the cluster.
fn tag_fault(files: &Files, id: &str, vnet: &Record, kind: &str) -> Option<String> {
    let is_vxlan = |vnet: &Record| {
        files.zones.get(vnet.text("zone")).is_some_and(|it| is_among("vxlan evpn", it.text("type")))
    };
    let (tag, zone) = (vnet.text("tag").parse::<u32>().ok(), vnet.text("zone"));
    let rival = files.vnets.iter().find(|(other_id, other)| {
        let in_scope = other.text("zone") == zone || (is_vxlan(vnet) && is_vxlan(other));
        *other_id != id && in_scope && other.get("tag") == vnet.get("tag")
    });
    Some(match (kind, tag, rival) {
        ("simple", None, _) => return None,
        ("simple", ..) => "vlan tag is not allowed on simple zone".into(),
        ("vlan", None, _) => "missing vlan tag".into(),
        ("vlan", Some(4097..), _) => "vlan tag max value is 4096".into(),
        ("qinq", Some(4097..), _) => "VLAN tag maximal value is 4096".into(),
        ("vxlan" | "evpn", None, _) => "missing vxlan tag".into(),
        (.., None) => return None,
        (_, None, Some((other, _))) => {
            format!("tag-less vnet already exists in zone {zone} vnet {other}")
        }
        ("vlan", Some(tag), Some((other, _))) => format!("tag {tag} already exist in vnet {other}"),
        ("qinq", Some(tag), Some((other, _))) => {
            format!("tag {tag} already exist in zone {zone} vnet {other}")
        }
        (_, Some(tag), Some((other, rival))) => {
            format!("vxlan tag {tag} already exist in vnet {other} in zone {}", rival.text("zone"))
        }
    })
}

/// Guests that use it are no obstacle.
fn delete(call: &Call, state: &mut State) -> Result<Reply> {
    check_access(call, state, ALLOCATE)?;
    VNET.delete(call, &mut state.site.sdn, |files, id, _| match files.has_subnets(id) {
        true => refuse("vnet", "Can't delete vnet if subnets exists"),
        false => Ok(()),
    })
}
