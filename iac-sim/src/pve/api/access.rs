//! Logging in, and knowing who is calling.

use serde_json::{Map, Value, json};

use super::cluster::CLUSTER_NAME;
use super::route::{Call, Reply, Route, data, route};
use crate::pve::model::State;
use crate::pve::model::access::directory::split_token_id;
use crate::pve::model::access::roles::PRIVILEGES;
use crate::pve::model::access::{Access, Purpose};
use crate::pve::wire::error::{ApiError, Result};
use crate::pve::wire::form::{is_upload, unescape};
use crate::pve::wire::schema::Kind::Text;
use crate::pve::wire::schema::{Field, flag, optional, required};
use crate::server::Request;

const LOGIN: &[Field] = &[
    required("username", Text).longest(64),
    required("password", Text),
    optional("realm", Text).longest(32),
    optional("otp", Text),
    optional("tfa-challenge", Text),
    optional("path", Text).longest(64).needs("privs"),
    optional("privs", Text).longest(64).needs("path"),
    flag("new-format"),
];

pub const ROUTES: &[Route] = &[
    route("POST", "/access/ticket", &[LOGIN], log_in),
    route("GET", "/access/ticket", &[], |_, _| data(Value::Null)),
    route(
        "GET",
        "/access/permissions",
        &[&[optional("path", Text), optional("userid", Text)]],
        permissions,
    ),
];

pub fn authenticate(state: &mut State, request: &Request) -> Result<String> {
    state.note_pool_members();
    let refuse = |why| ApiError::transport(401, why);
    let mut cookies = request.header("cookie").unwrap_or_default().split(';');
    let Some(ticket) = cookies.find_map(|cookie| cookie.trim().strip_prefix("PVEAuthCookie="))
    else {
        let header = request.header("authorization").unwrap_or_default();
        return match header
            .strip_prefix("PVEAPIToken")
            .and_then(|rest| rest.strip_prefix(['=', ' ']))
        {
            Some(token) => match state.access.directory.accept_token(&unescape(token)) {
                Some(id) => Ok(id.into()),
                None => Err(refuse("Authentication failed!")),
            },
            None => Err(refuse("No ticket")),
        };
    };
    let user = state
        .access
        .holder(&unescape(ticket), Purpose::Login)
        .ok_or_else(|| refuse("Authentication failed!"))?;
    let csrf = request.header("csrfpreventiontoken").unwrap_or_default();
    let needs_csrf = request.method != "GET" && !is_upload(request);
    if needs_csrf && state.access.holder(csrf, Purpose::Csrf) != Some(user) {
        return Err(refuse("Permission denied - invalid csrf token"));
    }
    Ok(user.into())
}

fn log_in(call: &Call, state: &mut State) -> Result<Reply> {
    let user = match (call.params.text("username"), call.params.get("realm")) {
        (name, Some(realm)) if !name.contains('@') => format!("{name}@{realm}"),
        (name, _) => name.to_owned(),
    };
    let access = &mut state.access;
    let purpose = earned_ticket(access, &user, call)
        .ok_or_else(|| ApiError::new(401, "authentication failure"))?;
    let mut answer = json!({
        "username": user,
        "ticket": access.issue(&user, purpose),
        "CSRFPreventionToken": access.issue(&user, Purpose::Csrf),
    });
    match purpose {
        Purpose::Login => answer["clustername"] = CLUSTER_NAME.into(),
        _ => answer["NeedTFA"] = 1.into(),
    }
    data(answer)
}

fn earned_ticket(access: &Access, user: &str, call: &Call) -> Option<Purpose> {
    let password = call.params.text("password");
    if let Some(challenge) = call.params.get("tfa-challenge") {
        let answered = password.strip_prefix("totp:")? == access.totp.as_deref()?;
        return (answered && access.holder(challenge, Purpose::SecondFactor)? == user)
            .then_some(Purpose::Login);
    }
    if access.holder(password, Purpose::Login) == Some(user) {
        return Some(Purpose::Login);
    }
    if !access.directory.accepts_password(user, password) {
        return None;
    }
    match (access.totp.as_deref(), call.params.get("otp")) {
        (None, _) => Some(Purpose::Login),
        (Some(_), None) => Some(Purpose::SecondFactor),
        (Some(code), Some(given)) => (code == given).then_some(Purpose::Login),
    }
}

fn permissions(call: &Call, state: &mut State) -> Result<Reply> {
    let user = call.params.get("userid").unwrap_or(&call.user);
    let (access, directory) = (&state.access, &state.access.directory);
    if user != call.user && split_token_id(user).is_none_or(|(owner, _)| owner != call.user) {
        access.require(&call.user, "/access", &["Sys.Audit"])?;
    }
    let usual = ["/", "/access", "/access/groups", "/nodes", "/pool", "/sdn", "/storage", "/vms"];
    let named = directory.acl.keys().chain(directory.pools.keys());
    let named = named.chain(access.denied.iter().map(|(path, _)| path));
    let paths: Vec<_> = match call.params.get("path") {
        Some(path) => vec![path],
        None => usual.into_iter().chain(named.map(String::as_str)).collect(),
    };
    let held_on = |path| {
        let held =
            |name: &str| Some((name.into(), u8::from(access.held(user, path, name)?).into()));
        Map::from_iter(PRIVILEGES.split(' ').filter_map(held))
    };
    let held = paths.into_iter().map(|path| (path, held_on(path)));
    data(Value::from_iter(
        held.filter(|(_, it)| call.params.get("path").is_some() || !it.is_empty()),
    ))
}
