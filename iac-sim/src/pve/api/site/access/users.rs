//! Users and their passwords.

use serde_json::{Value, json};

use super::{GROUP_ID, USER_ID, change_directory, forbidden, token_view};
use crate::pve::api::route::{Call, Reply, Route, data, list, merged, route};
use crate::pve::api::site::editing::{COMMENT, DONE, refuse};
use crate::pve::model::State;
use crate::pve::model::access::ROOT;
use crate::pve::model::access::directory::{Directory, User, split_token_id};
use crate::pve::model::record::{Record, is_among, is_truthy, sorted_list};
use crate::pve::wire::error::{ApiError, Result, fail};
use crate::pve::wire::schema::Kind::{List, Text};
use crate::pve::wire::schema::{Field, at_least, flag, optional, pattern, required};

pub const ID: &[Field] = &[required("userid", USER_ID)];
const DETAILS: &[Field] = &[
    flag("enable"),
    optional("expire", at_least(0)),
    optional("firstname", Text).longest(1024),
    optional("lastname", Text).longest(1024),
    optional(
        "email",
        pattern!(
            r"|[\w+~-]+(\.[\w+~-]+)*@[a-zA-Z0-9-]+(\.[a-zA-Z0-9-]+)*",
            "value does not look like a valid email address"
        ),
    )
    .longest(254),
    COMMENT.longest(2048),
    optional("keys", pattern!("[0-9a-zA-Z!=]*")).longest(4096),
];
const GROUPS: Field = optional("groups", List(&GROUP_ID));
const NEW: &[Field] = &[GROUPS, optional("password", Text).longest(64)];
const PASSWORDS: &[Field] =
    &[required("password", Text).longest(64), optional("confirmation-password", Text).longest(64)];
const REALMS: &str = "pam pve";
const MODIFY: &[&str] = &["User.Modify"];
const AUDIT: &[&str] = &["User.Modify", "Sys.Audit"];

pub const ROUTES: &[Route] = &[
    route("GET", "/access/users", &[&[flag("enabled"), flag("full")]], index),
    route("POST", "/access/users", &[ID, DETAILS, NEW], create),
    route("GET", "/access/users/{userid}", &[ID], read),
    route(
        "PUT",
        "/access/users/{userid}",
        &[ID, DETAILS, &[GROUPS, flag("append").needs("groups")]],
        update,
    ),
    route("DELETE", "/access/users/{userid}", &[ID], delete),
    route("PUT", "/access/password", &[ID, PASSWORDS], change_password),
    route("GET", "/access/domains", &[], |_, _| {
        list(REALMS.split(' ').map(|realm| json!({"realm": realm, "type": realm})))
    }),
];

fn realm(user: &str) -> &str {
    user.rsplit('@').next().unwrap_or_default()
}

fn oversees(call: &Call, state: &State, user: &User, any_of: &[&str]) -> bool {
    let paths = user.groups.iter().map(|group| format!("/access/groups/{group}"));
    paths.chain(["/access/groups".into()]).any(|it| state.access.allows(&call.user, &it, any_of))
}

/// For all but root, it is this check that reports a missing user.
pub fn check_oversees(call: &Call, state: &State, any_of: &[&str]) -> Result<()> {
    let user = || state.access.directory.user(call.params.text("userid"));
    if call.user == ROOT || oversees(call, state, user()?, any_of) {
        return Ok(());
    }
    Err(forbidden())
}

fn check_realm(call: &Call, state: &State) -> Result<()> {
    let path = format!("/access/realm/{}", realm(call.params.text("userid")));
    state.access.require(&call.user, &path, &["Realm.AllocateUser"])
}

/// Whoever may not modify all users must name groups, and only groups of their own.
fn check_groups(call: &Call, state: &State) -> Result<()> {
    let everywhere = state.access.require(&call.user, "/access/groups", MODIFY);
    if everywhere.is_ok() || call.params.list("groups").next().is_none() {
        return everywhere;
    }
    call.params.list("groups").try_for_each(|group| {
        state.access.require(&call.user, &format!("/access/groups/{group}"), MODIFY)
    })
}

fn check_length(call: &Call, name: &str, shortest: usize) -> Result<()> {
    match call.params.get(name) {
        Some(text) if text.chars().count() < shortest => {
            refuse(name, format!("value must be at least {shortest} characters long"))
        }
        _ => Ok(()),
    }
}

fn index(call: &Call, state: &mut State) -> Result<Reply> {
    let users = state.access.directory.users.iter().filter(|(id, user)| {
        (**id == call.user || oversees(call, state, user, AUDIT))
            && call.params.get("enabled").is_none_or(|it| it == user.details.text("enable"))
    });
    list(users.map(|(id, user)| {
        let realm_type = Some(realm(id)).filter(|realm| is_among(REALMS, realm));
        let mut entry = merged(
            user.details.to_json(&[DETAILS]),
            json!({"userid": id, "realm-type": realm_type}),
        );
        if call.params.flag("full") {
            entry["groups"] = sorted_list(user.groups.iter().map(String::as_str), ",").into();
            entry["tokens"] = (!user.tokens.is_empty()).then(|| token_view::listing(user)).into();
        }
        entry
    }))
}

fn read(call: &Call, state: &mut State) -> Result<Reply> {
    check_oversees(call, state, AUDIT)?;
    let user = state.access.directory.user(call.params.text("userid"))?;
    let mut entry = merged(user.details.to_json(&[DETAILS]), json!({"groups": user.groups}));
    let tokens = user.tokens.iter().map(|(name, token)| (name, token_view::to_json(token)));
    entry["tokens"] = (!user.tokens.is_empty()).then(|| Value::from_iter(tokens)).into();
    data(entry)
}

fn set_password(directory: &mut Directory, id: &str, password: &str) -> Result<()> {
    match realm(id) {
        "pam" if id != ROOT => {
            fail!("change password failed: user '{}' does not exist", id.trim_end_matches("@pam"))
        }
        "pam" | "pve" => directory.user_mut(id)?.password = Some(password.into()),
        other => fail!("auth domain '{other}' does not exist"),
    }
    Ok(())
}

fn set_details(directory: &mut Directory, call: &Call) -> Result<()> {
    if let Some(group) = call.params.list("groups").find(|it| !directory.groups.contains_key(*it)) {
        fail!("no such group '{group}'");
    }
    let user = directory.user_mut(call.params.text("userid"))?;
    if call.params.get("groups").is_some() && !call.params.flag("append") {
        user.groups.clear();
    }
    user.groups.extend(call.params.list("groups").map(Into::into));
    user.details.update(&Record::pick(&call.params, &[DETAILS]));
    user.details.retain(|key, value| is_truthy(value) || is_among("enable expire", key));
    Ok(())
}

fn create(call: &Call, state: &mut State) -> Result<Reply> {
    check_realm(call, state)?;
    check_groups(call, state)?;
    check_length(call, "password", 8)?;
    let id = call.params.text("userid");
    change_directory(state, "create user failed", |directory| {
        if directory.users.insert(id.into(), User::new()).is_some() {
            fail!("user '{id}' already exists");
        }
        if let Some(password) = call.params.get("password") {
            set_password(directory, id, password)?;
        }
        set_details(directory, call)
    })?;
    DONE
}

fn update(call: &Call, state: &mut State) -> Result<Reply> {
    check_oversees(call, state, MODIFY)?;
    check_groups(call, state)?;
    change_directory(state, "update user failed", |directory| set_details(directory, call))?;
    DONE
}

fn delete(call: &Call, state: &mut State) -> Result<Reply> {
    check_realm(call, state)?;
    check_oversees(call, state, MODIFY)?;
    let id = call.params.text("userid");
    change_directory(state, "delete user failed", |directory| {
        // A file without root is read as having one.
        if let Some(User { password, .. }) = directory.users.remove(id).filter(|_| id == ROOT) {
            directory.users.insert(ROOT.into(), User { password, ..User::new() });
        }
        DONE
    })
}

fn change_password(call: &Call, state: &mut State) -> Result<Reply> {
    if split_token_id(&call.user).is_some() {
        let why = "URI '/access/password' not available with API token, need proper ticket.";
        return Err(ApiError::new(403, format!("Permission check failed ({why}\n)")));
    }
    let id = call.params.text("userid");
    if call.user != id {
        check_realm(call, state)?;
        check_oversees(call, state, MODIFY)?;
    }
    check_length(call, "password", 8)?;
    check_length(call, "confirmation-password", 5)?;
    let directory = &mut state.access.directory;
    directory.user(id)?;
    if call.user != ROOT {
        if call.user != id && realm(id) == "pam" {
            return Err(forbidden());
        }
        let Some(own) = call.params.get("confirmation-password") else {
            return refuse("confirmation-password", "password is required to modify user");
        };
        if !directory.accepts_password(&call.user, own) {
            fail!("invalid credentials");
        }
    }
    set_password(directory, id, call.params.text("password"))?;
    DONE
}
