//! Roles: the built-in ones, and those that users define.

use std::collections::BTreeSet;

use serde_json::{Value, json};

use super::{ROLE_ID, change_directory};
use crate::pve::api::route::{Call, Reply, Route, data, list, route};
use crate::pve::api::site::editing::{DONE, refuse};
use crate::pve::model::State;
use crate::pve::model::access::directory::Directory;
use crate::pve::model::access::roles::PRIVILEGES;
use crate::pve::model::record::{is_among, sorted_list};
use crate::pve::wire::error::{ApiError, Result, fail};
use crate::pve::wire::schema::{Field, Kind, flag, optional, required};

const ID: &[Field] = &[required("roleid", ROLE_ID)];
const PRIVILEGE: Kind = Kind::Format(|text| is_among(PRIVILEGES, text), "invalid privilege '{}'");
const PRIVS: Field = optional("privs", Kind::List(&PRIVILEGE));
const ONE: &str = "/access/roles/{roleid}";

pub const ROUTES: &[Route] = &[
    route("GET", "/access/roles", &[], index),
    route("POST", "/access/roles", &[ID, &[PRIVS]], create).needs("/access", &["Sys.Modify"]),
    route("GET", ONE, &[ID], |call, state| {
        let privileges = find(&state.access.directory, call.params.text("roleid"))?;
        data(Value::from_iter(privileges.iter().map(|privilege| (privilege, 1))))
    }),
    route("PUT", ONE, &[ID, &[PRIVS, flag("append").needs("privs")]], update)
        .needs("/access", &["Sys.Modify"]),
    route("DELETE", ONE, &[ID], delete).needs("/access", &["Sys.Modify"]),
];

fn is_built_in(id: &str) -> bool {
    id.starts_with("PVE") || is_among("Administrator NoAccess", id)
}

pub fn find<'a>(directory: &'a Directory, id: &str) -> Result<&'a BTreeSet<String>> {
    directory.roles.get(id).ok_or_else(|| ApiError::failed(format!("role '{id}' does not exist")))
}

fn index(_: &Call, state: &mut State) -> Result<Reply> {
    list(state.access.directory.roles.iter().map(|(id, privileges)| {
        let privs = sorted_list(privileges.iter().map(String::as_str), ",");
        json!({"roleid": id, "privs": privs, "special": u8::from(is_built_in(id))})
    }))
}

fn create(call: &Call, state: &mut State) -> Result<Reply> {
    let id = call.params.text("roleid");
    if id.to_ascii_uppercase().starts_with("PVE") {
        let why = "cannot use role ID starting with the (case-insensitive) 'PVE' namespace";
        return refuse("roleid", why);
    }
    let privileges = call.params.list("privs").map(Into::into).collect();
    change_directory(state, "create role failed", |directory| {
        match directory.roles.insert(id.into(), privileges) {
            Some(_) => fail!("role '{id}' already exists"),
            None => DONE,
        }
    })
}

fn custom_id<'a>(call: &'a Call, state: &State, action: &str) -> Result<&'a str> {
    let id = call.params.text("roleid");
    if is_built_in(id) && state.access.directory.roles.contains_key(id) {
        fail!("auto-generated role '{id}' cannot be {action}");
    }
    Ok(id)
}

fn update(call: &Call, state: &mut State) -> Result<Reply> {
    let id = custom_id(call, state, "modified")?;
    change_directory(state, "update role failed", |directory| {
        let kept = find(directory, id)?.iter().filter(|_| call.params.flag("append")).cloned();
        let privileges = kept.chain(call.params.list("privs").map(Into::into)).collect();
        directory.roles.insert(id.into(), privileges);
        DONE
    })
}

fn delete(call: &Call, state: &mut State) -> Result<Reply> {
    let id = custom_id(call, state, "deleted")?;
    change_directory(state, "delete role failed", |directory| {
        find(directory, id)?;
        directory.roles.remove(id);
        DONE
    })
}
