//! The access control list.

use serde_json::json;

use super::{GROUP_ID, ROLE_ID, USER_ID, change_directory, groups, roles};
use crate::pve::api::route::{Call, Reply, Route, list, route};
use crate::pve::api::site::editing::{DONE, refuse};
use crate::pve::model::State;
use crate::pve::model::access::directory::{Directory, Grant, Holder, split_token_id};
use crate::pve::wire::error::{ApiError, Result, fail};
use crate::pve::wire::schema::Kind::{self, List, Text};
use crate::pve::wire::schema::{Field, flag, is_match, optional, pattern, required};

const TOKEN_ID: Kind = pattern!(
    r"[^\s:/]+@[A-Za-z][\w.-]+![A-Za-z][\w.-]+",
    "value '{}' does not look like a valid token ID"
);
const CHANGE: &[Field] = &[
    required("path", Text),
    required("roles", List(&ROLE_ID)),
    optional("users", List(&USER_ID)),
    optional("groups", List(&GROUP_ID)),
    optional("tokens", List(&TOKEN_ID)),
    flag("propagate"),
    flag("delete"),
];
const HOLDERS: [(&str, Holder); 3] =
    [("groups", Holder::Group), ("users", Holder::User), ("tokens", Holder::Token)];

pub const ROUTES: &[Route] =
    &[route("GET", "/access/acl", &[], index), route("PUT", "/access/acl", &[CHANGE], update)];

/// Whoever may allocate a guest, a datastore or a pool may also share it.
pub fn check_may_share(call: &Call, state: &State, path: &str) -> Result<()> {
    let stand_ins = [
        ("/storage/", "Datastore.Allocate"),
        ("/vms/", "VM.Allocate"),
        ("/pool/", "Pool.Allocate"),
    ];
    let stand_in = stand_ins.iter().filter(|(below, _)| path.starts_with(below)).map(|it| it.1);
    let any_of = Vec::from_iter(["Permissions.Modify"].into_iter().chain(stand_in));
    state.access.require(&call.user, path, &any_of)
}

fn is_known_path(path: &str) -> bool {
    is_match!(
        concat!(
            r"/|/access(/(groups|realm)(/[\w.-]+)?)?|/(nodes|storage)(/[\w.-]+)?",
            r"|/pool(/[\w.-]+){0,3}|/vms(/[1-9]\d{2,})?|/mapping(/[\w.-]+){0,2}",
            r"|/sdn(/controllers(/[\w-]+)?|/(dns|fabrics|ipams)(/[a-zA-Z0-9]+)?)?",
            r"|/sdn/zones(/[\w.-]+(/[\w.-]+(/[1-9]\d{0,3})?)?)?",
        ),
        path
    )
}

fn index(call: &Call, state: &mut State) -> Result<Reply> {
    let audits = state.access.allows(&call.user, "/access", &["Sys.Audit"]);
    let paths = state.access.directory.acl.iter();
    let visible = paths.filter(|(path, _)| audits || check_may_share(call, state, path).is_ok());
    list(visible.flat_map(|(path, grants)| {
        grants.iter().map(move |(Grant { holder, id, role }, propagates)| {
            let kind = match holder {
                Holder::User => "user",
                Holder::Group => "group",
                Holder::Token => "token",
            };
            let propagate = u8::from(*propagates);
            json!({"path": path, "type": kind, "ugid": id, "roleid": role, "propagate": propagate})
        })
    }))
}

fn update(call: &Call, state: &mut State) -> Result<Reply> {
    let (given, delete) = (call.params.text("path"), call.params.flag("delete"));
    let path =
        format!("/{}", Vec::from_iter(given.split('/').filter(|it| !it.is_empty())).join("/"));
    check_may_share(call, state, &path)?;
    if HOLDERS.iter().all(|(name, _)| call.params.text(name).is_empty()) {
        let why = "either 'users', 'groups' or 'tokens' is required.";
        return Err(ApiError::parameters(HOLDERS.map(|(it, _)| (it.into(), why.into())).into()));
    }
    if !is_match!(r"[\w./-]+", given) || !(delete || is_known_path(&path)) {
        return refuse("path", format!("invalid ACL path '{given}'"));
    }
    let unlimited = state.access.allows(&call.user, &path, &["Permissions.Modify"]);
    change_directory(state, "ACL update failed", |directory| {
        for role in call.params.list("roles") {
            roles::find(directory, role)?;
            if !unlimited {
                check_own_privileges(call, directory, &path, role)?;
            }
            for (name, holder) in HOLDERS {
                for id in call.params.list(name) {
                    check_exists(directory, holder, id)?;
                    let grant = Grant { holder, id: id.into(), role: role.into() };
                    let grants = directory.acl.entry(path.clone()).or_default();
                    grants.remove(&grant);
                    grants.extend((!delete).then_some((grant, propagates(call))));
                }
            }
        }
        DONE
    })
}

fn propagates(call: &Call) -> bool {
    call.params.get("propagate") != Some("0")
}

fn check_exists(directory: &Directory, holder: Holder, id: &str) -> Result<()> {
    match (holder, split_token_id(id)) {
        (Holder::Group, _) => groups::comment(directory, id).map(drop),
        (Holder::Token, Some((user, name))) => directory.token(user, name).map(drop),
        _ if directory.users.contains_key(id) => Ok(()),
        _ => fail!("user '{id}' does not exist"),
    }
}

/// Without `Permissions.Modify`, one can pass on only what one has.
fn check_own_privileges(call: &Call, directory: &Directory, path: &str, role: &str) -> Result<()> {
    let delete = call.params.flag("delete");
    let cannot = format!("Cannot {} role '{role}'", if delete { "remove" } else { "add" });
    let requires = "requires 'Permissions.Modify'";
    for privilege in roles::find(directory, role)? {
        let why = match directory.privilege(&call.user, path, privilege) {
            None => format!("{cannot} - {requires} or superset of privileges."),
            Some(false) if propagates(call) && !delete => format!(
                "{cannot} with propagation - {requires} or propagated superset of privileges."
            ),
            Some(_) => continue,
        };
        return refuse("role", why);
    }
    if role == "NoAccess" { refuse("role", format!("{cannot} - {requires}")) } else { Ok(()) }
}
