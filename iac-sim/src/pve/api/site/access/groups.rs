//! Groups. Their members are set on the users.

use serde_json::json;

use super::{GROUP_ID, change_directory};
use crate::pve::api::route::{Call, Reply, Route, data, list, route, without_nulls};
use crate::pve::api::site::editing::{COMMENT, DONE};
use crate::pve::model::State;
use crate::pve::model::access::directory::Directory;
use crate::pve::model::record::{is_truthy, sorted_list};
use crate::pve::wire::error::{ApiError, Result, fail};
use crate::pve::wire::schema::{Field, required};

const ID: &[Field] = &[required("groupid", GROUP_ID)];
const ALL: &str = "/access/groups";
const ONE: &str = "/access/groups/{groupid}";

pub const ROUTES: &[Route] = &[
    route("GET", ALL, &[], index),
    route("POST", ALL, &[ID, &[COMMENT]], create).needs(ALL, &["Group.Allocate"]),
    route("GET", ONE, &[ID], read).needs(ALL, &["Sys.Audit", "Group.Allocate"]),
    route("PUT", ONE, &[ID, &[COMMENT]], update).needs(ALL, &["Group.Allocate"]),
    route("DELETE", ONE, &[ID], delete).needs(ALL, &["Group.Allocate"]),
];

pub fn comment<'a>(directory: &'a Directory, id: &str) -> Result<Option<&'a String>> {
    let comment = directory.groups.get(id).map(|text| Some(text).filter(|it| is_truthy(it)));
    comment.ok_or_else(|| ApiError::failed(format!("group '{id}' does not exist")))
}

fn index(call: &Call, state: &mut State) -> Result<Reply> {
    let any_of = ["User.Modify", "Sys.Audit", "Group.Allocate"];
    let directory = &state.access.directory;
    let ids = directory.groups.keys();
    let ids = ids.filter(|id| state.access.allows(&call.user, &format!("{ALL}/{id}"), &any_of));
    list(ids.map(|id| {
        without_nulls(json!({
            "groupid": id,
            "comment": comment(directory, id).ok(),
            "users": sorted_list(directory.members(id), ","),
        }))
    }))
}

fn read(call: &Call, state: &mut State) -> Result<Reply> {
    let (id, directory) = (call.params.text("groupid"), &state.access.directory);
    let members = Vec::from_iter(directory.members(id));
    data(without_nulls(json!({"comment": comment(directory, id)?, "members": members})))
}

fn create(call: &Call, state: &mut State) -> Result<Reply> {
    let id = call.params.text("groupid");
    change_directory(state, "create group failed", |directory| {
        match directory.groups.insert(id.into(), call.params.text("comment").into()) {
            Some(_) => fail!("group '{id}' already exists"),
            None => DONE,
        }
    })
}

fn update(call: &Call, state: &mut State) -> Result<Reply> {
    let id = call.params.text("groupid");
    change_directory(state, "update group failed", |directory| {
        comment(directory, id)?;
        directory.groups.extend(call.owned("comment").map(|text| (id.into(), text)));
        DONE
    })
}

fn delete(call: &Call, state: &mut State) -> Result<Reply> {
    let id = call.params.text("groupid");
    change_directory(state, "delete group failed", |directory| {
        comment(directory, id)?;
        directory.groups.remove(id);
        DONE
    })
}
