//! The EVPN controller, which an EVPN zone needs. Other types are not simulated.

use super::class::Class;
use super::{ALLOCATE, AUDIT, IP, LOCK_TOKEN, VIEWS};
use crate::pve::api::route::{Call, Reply, Route, data, list, route};
use crate::pve::api::site::editing::{DELETE, DIGEST, Section};
use crate::pve::model::State;
use crate::pve::model::record::Record;
use crate::pve::model::site::sdn::Files;
use crate::pve::wire::error::{ApiError, Result, fail};
use crate::pve::wire::schema::Kind::{self, Int, List, OneOf, Text};
use crate::pve::wire::schema::{Field, optional, pattern, required};

const TYPE: Kind = OneOf("bgp evpn faucet isis");
const ID: &[Field] = &[required(
    "controller",
    pattern!(r"[a-zA-Z][\w-]*[a-zA-Z0-9]", "controller ID '{}' contains illegal characters"),
)];
const DETAILS: &[Field] = &[
    optional("asn", Int(0, 4_294_967_295)),
    optional("peers", List(&IP)),
    optional("fabric", Text),
];
const CONTROLLER: Class = Class {
    name: "controller",
    title: "sdn",
    fields: &[DETAILS],
    table: |files| &files.controllers,
    table_mut: |files| &mut files.controllers,
    section: |_| Section { required: "asn", optional: "peers fabric" },
    check,
};
const ALL: &str = "/cluster/sdn/controllers";
const ONE: &str = "/cluster/sdn/controllers/{controller}";
const ACL: &str = "/sdn/controllers";

pub const ROUTES: &[Route] = &[
    route("GET", ALL, &[VIEWS, &[optional("type", TYPE)]], index),
    route("POST", ALL, &[ID, DETAILS, &[required("type", TYPE), LOCK_TOKEN]], create)
        .needs(ACL, ALLOCATE),
    route("GET", ONE, &[ID, VIEWS], |call, state| data(CONTROLLER.find(call, &state.site.sdn)?))
        .needs("/sdn/controllers/{controller}", ALLOCATE),
    route("PUT", ONE, &[ID, DETAILS, &[DELETE, DIGEST, LOCK_TOKEN]], |call, state| {
        CONTROLLER.update(call, &mut state.site.sdn)
    })
    .needs(ACL, ALLOCATE),
    route("DELETE", ONE, &[ID, &[LOCK_TOKEN]], delete).needs(ACL, ALLOCATE),
];

fn index(call: &Call, state: &mut State) -> Result<Reply> {
    list(CONTROLLER.view(call, &state.site.sdn).into_iter().filter(|controller| {
        let path = format!("{ACL}/{}", controller["controller"].as_str().unwrap_or_default());
        call.params.get("type").is_none_or(|kind| controller["type"] == kind)
            && state.access.allows(&call.user, &path, AUDIT)
    }))
}

fn check(files: &Files, id: &str, controller: &mut Record, _: Option<&Record>) -> Result<()> {
    if files.controllers.keys().any(|other| other != id) {
        fail!("only 1 global evpn controller can be defined");
    } else if controller.has("peers") == controller.has("fabric") {
        fail!("must have exactly one of peers / fabric defined");
    }
    Ok(())
}

fn create(call: &Call, state: &mut State) -> Result<Reply> {
    match call.params.text("type") {
        "evpn" => CONTROLLER.create(call, &mut state.site.sdn, call.params.text("controller")),
        other => Err(ApiError::not_simulated(&format!("a controller of type {other}"))),
    }
}

fn delete(call: &Call, state: &mut State) -> Result<Reply> {
    CONTROLLER.delete(call, &mut state.site.sdn, |files, id, existed| {
        match files.zones.iter().find(|(_, zone)| zone.text("controller") == id) {
            Some((zone, _)) => fail!("controller {id} is used by {zone}"),
            None if existed => Ok(()),
            None => Err(CONTROLLER.missing(id)),
        }
    })
}
