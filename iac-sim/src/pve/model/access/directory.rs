//! The content of `user.cfg`, with the passwords and secrets that belong to it.

use std::collections::{BTreeMap, BTreeSet};

use super::roles;
use crate::pve::model::record::Record;
use crate::pve::model::stamps::unix_time;
use crate::pve::wire::error::{ApiError, Result};

pub const ROOT: &str = "root@pam";
pub const USER: &str = "iac@pve";

#[derive(Clone, Default)]
pub struct User {
    pub details: Record,
    pub password: Option<String>,
    pub groups: BTreeSet<String>,
    pub tokens: BTreeMap<String, Token>,
}

impl User {
    pub fn new() -> Self {
        Self { details: Record::from_iter([("enable", "1"), ("expire", "0")]), ..Self::default() }
    }
}

#[derive(Clone)]
pub struct Token {
    pub details: Record,
    pub secret: String,
}

/// In the order in which they override each other on one path.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Holder {
    Token,
    User,
    Group,
}

#[derive(Clone, PartialEq, Eq, PartialOrd, Ord)]
pub struct Grant {
    pub holder: Holder,
    pub id: String,
    pub role: String,
}

#[derive(Clone)]
pub struct Directory {
    pub users: BTreeMap<String, User>,
    /// With their comments.
    pub groups: BTreeMap<String, String>,
    pub roles: BTreeMap<String, BTreeSet<String>>,
    /// By path, and with whether each grant propagates.
    pub acl: BTreeMap<String, BTreeMap<Grant, bool>>,
    /// The pools of each member, by the member's path.
    pub pools: BTreeMap<String, Vec<String>>,
}

impl Directory {
    /// Root, and an administrator who has one token with all of that user's privileges.
    pub fn new(password: &str, token_name: &str, secret: &str) -> Self {
        let root = User { password: Some(password.into()), ..User::new() };
        let details = Record::from_iter([("privsep", "0"), ("expire", "0")]);
        let tokens = [(token_name.into(), Token { details, secret: secret.into() })].into();
        let grant = Grant { holder: Holder::User, id: USER.into(), role: "Administrator".into() };
        Self {
            users: [(USER.into(), User { tokens, ..root.clone() }), (ROOT.into(), root)].into(),
            groups: BTreeMap::new(),
            roles: roles::built_in(),
            acl: [("/".into(), [(grant, true)].into())].into(),
            pools: BTreeMap::new(),
        }
    }

    pub fn user(&self, id: &str) -> Result<&User> {
        self.users.get(id).ok_or_else(|| no_such_user(id))
    }

    pub fn user_mut(&mut self, id: &str) -> Result<&mut User> {
        self.users.get_mut(id).ok_or_else(|| no_such_user(id))
    }

    pub fn token(&self, user: &str, name: &str) -> Result<&Token> {
        let token = self.user(user)?.tokens.get(name);
        token.ok_or_else(|| ApiError::failed(format!("no such token '{name}' for user '{user}'")))
    }

    /// The user, unless disabled or expired.
    pub fn active(&self, id: &str) -> Option<&User> {
        self.users.get(id).filter(|user| user.details.has("enable") && !has_expired(&user.details))
    }

    pub fn accepts_password(&self, user: &str, password: &str) -> bool {
        self.active(user).is_some_and(|user| user.password.as_deref() == Some(password))
    }

    /// The id of the token in `USER!NAME=SECRET`, if that logs in.
    pub fn accept_token<'a>(&self, credential: &'a str) -> Option<&'a str> {
        let (id, secret) = credential.rsplit_once('=')?;
        let (user, name) = split_token_id(id)?;
        let token = self.active(user)?.tokens.get(name)?;
        (token.secret == secret && !has_expired(&token.details)).then_some(id)
    }

    pub fn members<'a>(&'a self, group: &'a str) -> impl Iterator<Item = &'a str> {
        let members = self.users.iter().filter(move |(_, user)| user.groups.contains(group));
        members.map(|(id, _)| id.as_str())
    }

    pub fn drop_acls_under(&mut self, path: &str) {
        let is_below = |rest: &str| rest.is_empty() || rest.starts_with('/');
        self.acl.retain(|other, _| !other.strip_prefix(path).is_some_and(is_below));
    }

    /// Parsing the file skips whatever names something that is gone, and root is granted nothing.
    pub fn drop_dangling(&mut self) {
        let mut acl = std::mem::take(&mut self.acl);
        for grants in acl.values_mut() {
            grants.retain(|Grant { holder, id, role }, _| {
                let exists = match holder {
                    Holder::User => id != ROOT && self.users.contains_key(id),
                    Holder::Group => self.groups.contains_key(id),
                    Holder::Token => {
                        split_token_id(id).is_some_and(|(user, it)| self.token(user, it).is_ok())
                    }
                };
                exists && self.roles.contains_key(role)
            });
        }
        acl.retain(|_, grants| !grants.is_empty());
        self.acl = acl;
        for user in self.users.values_mut() {
            user.groups.retain(|group| self.groups.contains_key(group));
        }
    }
}

/// A user's name may have a `!` too, but only before the realm.
pub fn split_token_id(id: &str) -> Option<(&str, &str)> {
    id.rsplit_once('!').filter(|(_, name)| !name.contains('@'))
}

fn has_expired(details: &Record) -> bool {
    details.text("expire").parse().is_ok_and(|at: u64| at != 0 && at < unix_time())
}

fn no_such_user(id: &str) -> ApiError {
    ApiError::failed(format!("no such user ('{id}')"))
}
