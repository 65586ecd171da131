//! A token as it is shown, alone or with its user.

use serde_json::{Value, json};

use crate::pve::api::route::merged;
use crate::pve::api::site::editing::COMMENT;
use crate::pve::model::access::directory::{Token, User};
use crate::pve::wire::schema::{Field, at_least, flag, optional};

pub const DETAILS: &[Field] = &[COMMENT, optional("expire", at_least(0)), flag("privsep")];

pub fn to_json(token: &Token) -> Value {
    token.details.to_json(&[DETAILS])
}

pub fn listing(user: &User) -> Vec<Value> {
    user.tokens.iter().map(|(name, it)| merged(to_json(it), json!({"tokenid": name}))).collect()
}
