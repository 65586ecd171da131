//! API tokens, whose secret is told once.

use serde_json::{Value, json};

use super::token_view::{DETAILS, listing, to_json};
use super::{change_directory, forbidden, users};
use crate::pve::api::route::{Call, Reply, Route, data, list, route};
use crate::pve::api::site::editing::{DELETE, DONE, refuse};
use crate::pve::model::State;
use crate::pve::model::access::directory::{Token, User};
use crate::pve::model::record::{Record, is_truthy};
use crate::pve::model::stamps::new_uuid;
use crate::pve::wire::error::Result;
use crate::pve::wire::schema::{Field, pattern, required};

const NAME: &[Field] = &[required("tokenid", pattern!(r"[A-Za-z][\w.-]+"))];
const PATH: &str = "/access/users/{userid}/token/{tokenid}";

pub const ROUTES: &[Route] = &[
    route("GET", "/access/users/{userid}/token", &[users::ID], |call, state| {
        list(listing(owner(call, state)?))
    }),
    route("GET", PATH, &[users::ID, NAME], |call, state| data(to_json(existing(call, state)?))),
    route("POST", PATH, &[users::ID, NAME, DETAILS], create),
    route("PUT", PATH, &[users::ID, NAME, DETAILS, &[DELETE]], update),
    route("DELETE", PATH, &[users::ID, NAME], delete),
];

fn ids(call: &Call) -> (&str, &str) {
    (call.params.text("userid"), call.params.text("tokenid"))
}

/// Here a missing user is a 403 for all but root.
fn owner<'a>(call: &Call, state: &'a State) -> Result<&'a User> {
    let (user, _) = ids(call);
    if call.user != user {
        users::check_oversees(call, state, &["User.Modify"]).map_err(|_| forbidden())?;
    }
    state.access.directory.user(user)
}

fn existing<'a>(call: &Call, state: &'a State) -> Result<&'a Token> {
    let (user, name) = ids(call);
    owner(call, state)?;
    state.access.directory.token(user, name)
}

/// Returns the details as a reply has them, in which what was just sent is still text.
fn store(call: &Call, state: &mut State, mut token: Token) -> Result<Value> {
    let (user, name) = ids(call);
    let sent = Record::pick(&call.params, &[DETAILS]);
    token.details.update(&sent);
    let drops_comment = call.params.list("delete").next().is_some();
    token.details.retain(|key, text| key != "comment" || (is_truthy(text) && !drops_comment));
    let mut reply = to_json(&token);
    for (key, text) in sent.iter().filter(|(key, _)| *key != "comment") {
        reply[key] = text.as_str().into();
    }
    token.details.entry("expire".into()).or_insert("0".into());
    state.access.directory.user_mut(user)?.tokens.insert(name.into(), token);
    Ok(reply)
}

fn create(call: &Call, state: &mut State) -> Result<Reply> {
    let (user, name) = ids(call);
    if owner(call, state)?.tokens.contains_key(name) {
        return refuse("tokenid", "Token already exists.");
    }
    let secret = new_uuid();
    let token = Token { details: Record::from_iter([("privsep", "1")]), secret: secret.clone() };
    let info = store(call, state, token)?;
    data(json!({"full-tokenid": format!("{user}!{name}"), "value": secret, "info": info}))
}

fn update(call: &Call, state: &mut State) -> Result<Reply> {
    let token = existing(call, state)?.clone();
    change_directory(state, "updating token info failed", |_| {
        match call.params.list("delete").find(|key| *key != "comment") {
            Some(key) => refuse("delete", format!("unknown option '{key}'")),
            None => Ok(()),
        }
    })?;
    data(store(call, state, token)?)
}

fn delete(call: &Call, state: &mut State) -> Result<Reply> {
    let (user, name) = ids(call);
    existing(call, state)?;
    change_directory(state, "deleting token failed", |directory| {
        directory.user_mut(user)?.tokens.remove(name);
        DONE
    })
}
