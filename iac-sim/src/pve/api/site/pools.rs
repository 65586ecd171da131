//! Resource pools.

use serde_json::{Value, json};

use super::access::acl::check_may_share;
use crate::pve::api::cluster::{guest_entry, storage_entry};
use crate::pve::api::route::{Call, Reply, Route, data, list, route, without_nulls};
use crate::pve::model::{Pool, State};
use crate::pve::wire::error::{ApiError, Result, fail};
use crate::pve::wire::formats::{POOL, STORAGE, VMID};
use crate::pve::wire::schema::Kind::{List, OneOf, Text};
use crate::pve::wire::schema::{Field, flag, optional, required};

const ID: &[Field] = &[required("poolid", POOL)];
const COMMENT: Field = optional("comment", Text);
const MEMBER_TYPE: Field = optional("type", OneOf("qemu lxc storage"));
const CHANGES: &[Field] = &[
    COMMENT,
    optional("vms", List(&VMID)),
    optional("storage", List(&STORAGE)),
    flag("delete"),
    flag("allow-move"),
];
const PATH: &str = "/pool/{poolid}";

pub const ROUTES: &[Route] = &[
    route("GET", "/pools", &[&[optional("poolid", POOL), MEMBER_TYPE.needs("poolid")]], index),
    route("POST", "/pools", &[ID, &[COMMENT]], create).needs(PATH, &["Pool.Allocate"]),
    route("PUT", "/pools", &[ID, CHANGES], update).needs(PATH, &["Pool.Allocate"]),
    route("DELETE", "/pools", &[ID], delete).needs(PATH, &["Pool.Allocate"]),
    route("GET", "/pools/{poolid}", &[ID, &[MEMBER_TYPE]], |call, state| {
        data(details(call, state)?)
    })
    .needs(PATH, &["Pool.Audit"]),
    route("PUT", "/pools/{poolid}", &[ID, CHANGES], update).needs(PATH, &["Pool.Allocate"]),
    route("DELETE", "/pools/{poolid}", &[ID], delete).needs(PATH, &["Pool.Allocate"]),
];

fn missing(id: &str) -> ApiError {
    ApiError::failed(format!("pool '{id}' does not exist"))
}

fn index(call: &Call, state: &mut State) -> Result<Reply> {
    if let Some(id) = call.params.get("poolid") {
        state.access.require(&call.user, &format!("/pool/{id}"), &["Pool.Audit"])?;
        return list([details(call, state)?]);
    }
    let pools = state.pools.iter();
    let visible = pools
        .filter(|(id, _)| state.access.allows(&call.user, &format!("/pool/{id}"), &["Pool.Audit"]));
    list(visible.map(|(id, pool)| without_nulls(json!({"poolid": id, "comment": pool.comment}))))
}

fn details(call: &Call, state: &State) -> Result<Value> {
    let id = call.params.text("poolid");
    let pool = state.pools.get(id).ok_or_else(|| missing(id))?;
    let guests = state.guests.iter().filter(|(_, guest)| guest.pool.as_deref() == Some(id));
    let mut members: Vec<_> = guests.map(|(vmid, guest)| guest_entry(state, vmid, guest)).collect();
    for datastore in state.storage.datastores.iter().filter(|it| pool.storages.contains(&it.name)) {
        let node = state.nodes.iter().find(|node| datastore.is_on(&node.name));
        members.extend(node.map(|node| storage_entry(state, node, datastore)));
    }
    members.retain(|member| call.params.get("type").is_none_or(|kind| member["type"] == kind));
    Ok(without_nulls(json!({"poolid": id, "comment": pool.comment, "members": members})))
}

fn create(call: &Call, state: &mut State) -> Result<Reply> {
    let id = call.params.text("poolid");
    if state.pools.contains_key(id) {
        fail!("create pool failed: pool '{id}' already exists");
    }
    if let Some((parent, _)) =
        id.rsplit_once('/').filter(|(parent, _)| !state.pools.contains_key(*parent))
    {
        fail!("create pool failed: parent '{parent}' of pool '{id}' does not exist");
    }
    if !id.rsplit('/').next().unwrap_or(id).starts_with(|c: char| c.is_ascii_alphabetic()) {
        fail!("create pool failed: pool name must start with a letter");
    }
    let comment = call.owned("comment").filter(|comment| !comment.is_empty());
    state.pools.insert(id.into(), Pool { comment, ..Pool::default() });
    data(Value::Null)
}

fn update(call: &Call, state: &mut State) -> Result<Reply> {
    let (id, remove) = (call.params.text("poolid"), call.params.flag("delete"));
    let vmids: Vec<u32> = call.params.list("vms").filter_map(|vmid| vmid.parse().ok()).collect();
    check_update(call, state, &vmids).map_err(|error| error.prefixed("update pools failed: "))?;
    for vmid in vmids {
        state.guests.anywhere_mut(vmid)?.pool = (!remove).then(|| id.into());
    }
    let pool = state.pools.get_mut(id).ok_or_else(|| missing(id))?;
    for storage in call.params.list("storage") {
        let _ = if remove {
            pool.storages.remove(storage)
        } else {
            pool.storages.insert(storage.into())
        };
    }
    if let Some(comment) = call.owned("comment") {
        pool.comment = Some(comment).filter(|comment| !comment.is_empty());
    }
    data(Value::Null)
}

fn check_update(call: &Call, state: &State, vmids: &[u32]) -> Result<()> {
    let (id, remove) = (call.params.text("poolid"), call.params.flag("delete"));
    let pool = state.pools.get(id).ok_or_else(|| missing(id))?;
    for &vmid in vmids {
        check_may_share(call, state, &format!("/vms/{vmid}"))?;
        let Some(guest) = state.guests.find(vmid) else { fail!("no such VMID '{vmid}'") };
        match guest.pool.as_deref() {
            current if remove && current != Some(id) => fail!("VM {vmid} is not a pool member"),
            _ if remove => {}
            Some(current) if current == id => fail!("VM {vmid} is already a pool member"),
            Some(other) if !call.params.flag("allow-move") => {
                fail!("VM {vmid} belongs already to pool '{other}' and 'allow-move' is not set");
            }
            Some(other) => {
                state.access.require(&call.user, &format!("/pool/{other}"), &["Pool.Allocate"])?;
            }
            None => {}
        }
    }
    for storage in call.params.list("storage") {
        check_may_share(call, state, &format!("/storage/{storage}"))?;
        match (remove, pool.storages.contains(storage)) {
            (true, false) => fail!("Storage '{storage}' is not a pool member"),
            (false, true) => fail!("Storage '{storage}' is already a pool member"),
            _ => {}
        }
    }
    Ok(())
}

fn delete(call: &Call, state: &mut State) -> Result<Reply> {
    let id = call.params.text("poolid");
    let pool = state.pools.get(id).ok_or_else(|| missing(id).prefixed("delete pool failed: "))?;
    let child = state.pools.keys().find(|other| other.starts_with(&format!("{id}/")));
    let guest = state.guests.iter().find(|(_, guest)| guest.pool.as_deref() == Some(id));
    let storage = pool.storages.iter().find(|name| state.storage.datastore(name).is_ok());
    let members = [
        child.map(|child| format!("pool '{child}'")),
        guest.map(|(vmid, _)| format!("VM {vmid}")),
        storage.map(|storage| format!("storage '{storage}'")),
    ];
    if let Some(member) = members.into_iter().flatten().next() {
        fail!("delete pool failed: pool '{id}' is not empty (contains {member})");
    }
    state.pools.remove(id);
    state.access.directory.drop_acls_under(&format!("/pool/{id}"));
    data(Value::Null)
}
