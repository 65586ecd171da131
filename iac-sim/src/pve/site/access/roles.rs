//! Roles: the built-in ones, and those that users define.

use std::collections::{BTreeMap, BTreeSet};

use serde_json::{Value, json};

use super::directory::Directory;
use super::{ROLE_ID, change_directory};
use crate::pve::api::route::{Call, Reply, Route, data, list, route};
use crate::pve::model::State;
use crate::pve::model::access::PRIVILEGES;
use crate::pve::site::record::{DONE, is_among, refuse, sorted_list};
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

/// In no built-in role but `Administrator`.
const RESERVED: &str =
    "Permissions.Modify Realm.Allocate Sys.AccessNetwork Sys.Incoming Sys.Modify Sys.PowerMgmt";
/// What the `PVE…User` roles have beside the privileges to audit.
const OF_USERS: &str = "Datastore.AllocateSpace Mapping.Use SDN.Use VM.Backup VM.Config.CDROM \
    VM.Config.Cloudinit VM.Console VM.GuestAgent.FileRead VM.GuestAgent.FileSystemMgmt \
    VM.GuestAgent.FileWrite VM.PowerMgmt";

pub fn built_in() -> BTreeMap<String, BTreeSet<String>> {
    let mut roles = BTreeMap::from([("NoAccess".to_owned(), BTreeSet::new())]);
    for privilege in PRIVILEGES.split(' ') {
        let area = match privilege.split('.').next().unwrap_or_default() {
            "Group" | "Realm" => "User",
            area => area,
        };
        let (audits, open) = (privilege.ends_with(".Audit"), !is_among(RESERVED, privilege));
        let holders = [
            ("Administrator".into(), true),
            ("PVEAdmin".into(), open && privilege != "Mapping.Modify"),
            ("PVEAuditor".into(), audits),
            ("PVETemplateUser".into(), is_among("VM.Audit VM.Clone", privilege)),
            (format!("PVE{area}Admin"), open),
            (format!("PVE{area}User"), area != "Sys" && (audits || is_among(OF_USERS, privilege))),
        ];
        for (role, _) in holders.into_iter().filter(|(_, holds)| *holds) {
            roles.entry(role).or_default().insert(privilege.to_owned());
        }
    }
    roles
}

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
