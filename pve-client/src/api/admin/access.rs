//! Users, groups, roles and API tokens.

use iac_core::Secret;
use iac_core::http::Method;
use serde_json::Value;

use super::collection::{Addressing, Collection, Layout, names, remark};
use crate::api::call::Call;
use crate::api::reply::Fields;
use crate::api::{Client, Params, Result};

/// A user.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct UserInfo {
    /// Its name and realm, such as `ana@pve`.
    pub id: String,
    /// Whether it may log in.
    pub enabled: bool,
    /// When it expires, in seconds since 1970.
    pub expires: Option<u64>,
    /// Its first name.
    pub first_name: Option<String>,
    /// Its last name.
    pub last_name: Option<String>,
    /// Its mail address.
    pub email: Option<String>,
    /// Its comment.
    pub comment: Option<String>,
    /// Its groups. A listing leaves them out.
    pub groups: Vec<String>,
}

const USERS: Layout<UserInfo> = Layout {
    id_key: "userid",
    addressing: Addressing::Usual,
    has_delete: false,
    absent: &["no such user"],
    parse: |id, entry| {
        Some(UserInfo {
            id,
            enabled: entry.optional_flag("enable").unwrap_or(true),
            expires: expiry(entry),
            first_name: remark(entry, "firstname"),
            last_name: remark(entry, "lastname"),
            email: remark(entry, "email"),
            comment: remark(entry, "comment"),
            groups: names(entry, "groups"),
        })
    },
};

fn expiry(entry: &Value) -> Option<u64> {
    entry.number("expire").filter(|time| *time > 0)
}

/// A group of users.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct GroupInfo {
    /// Its name.
    pub name: String,
    /// Its comment.
    pub comment: Option<String>,
    /// Its users.
    pub members: Vec<String>,
}

const GROUPS: Layout<GroupInfo> = Layout {
    id_key: "groupid",
    addressing: Addressing::Usual,
    has_delete: false,
    absent: &["' does not exist"],
    parse: |name, entry| {
        let members = [names(entry, "members"), names(entry, "users")].concat();
        Some(GroupInfo { name, comment: remark(entry, "comment"), members })
    },
};

/// A named set of privileges.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct RoleInfo {
    /// Its name.
    pub name: String,
    /// Its privileges, such as `VM.Audit`, sorted.
    pub privileges: Vec<String>,
}

const ROLES: Layout<RoleInfo> = Layout {
    id_key: "roleid",
    addressing: Addressing::Usual,
    has_delete: false,
    absent: &["' does not exist"],
    parse: |name, entry| {
        let mut privileges = match entry.get("roleid") {
            Some(_) => names(entry, "privs"),
            // Read by itself, a role is a map with its privileges as keys.
            None => entry.as_object()?.keys().filter(|key| entry.flag(key)).cloned().collect(),
        };
        privileges.sort();
        Some(RoleInfo { name, privileges })
    },
};

/// An API token, without its secret.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct TokenInfo {
    /// Its name among its user's tokens.
    pub name: String,
    /// Its comment.
    pub comment: Option<String>,
    /// When it expires, in seconds since 1970.
    pub expires: Option<u64>,
    /// Whether it needs permissions of its own.
    pub privilege_separation: bool,
}

const TOKENS: Layout<TokenInfo> = Layout {
    id_key: "tokenid",
    addressing: Addressing::Path,
    has_delete: false,
    absent: &["no such token", "no such user"],
    parse: |name, entry| {
        Some(TokenInfo {
            name,
            comment: remark(entry, "comment"),
            expires: expiry(entry),
            privilege_separation: entry.optional_flag("privsep").unwrap_or(true),
        })
    },
};

impl Client {
    /// The users.
    pub(crate) fn users(&self) -> Collection<UserInfo> {
        Collection::new(self, &["access", "users"], &USERS)
    }

    /// The groups of users.
    pub(crate) fn groups(&self) -> Collection<GroupInfo> {
        Collection::new(self, &["access", "groups"], &GROUPS)
    }

    /// The roles, with the built-in ones.
    pub(crate) fn roles(&self) -> Collection<RoleInfo> {
        Collection::new(self, &["access", "roles"], &ROLES)
    }

    /// The API tokens of `user`. Make one with [`create_token`](Self::create_token).
    pub(crate) fn tokens(&self, user: &str) -> Collection<TokenInfo> {
        Collection::new(self, &["access", "users", user, "token"], &TOKENS)
    }

    /// Makes an API token, and returns `user@realm!name=secret`. Nothing reveals that again.
    pub(crate) async fn create_token(
        &self,
        user: &str,
        name: &str,
        options: &Params,
    ) -> Result<Secret> {
        let reply = self.tokens(user).post(name, options).await?;
        reply.parse(|data| Some(format!("{user}!{name}={}", data.text("value")?).into()))
    }

    /// Sets the password of `user`. It takes the `root@pam` login.
    pub(crate) async fn set_password(&self, user: &str, password: &Secret) -> Result<()> {
        let params = Params::new().with("userid", user).with("password", password);
        let call = Call::new(Method::Put, &["access", "password"]).params(params);
        self.send(call.idempotent().sensitive()).await.map(drop)
    }

    /// The names of the realms, such as `pam` and `pve`.
    pub(crate) async fn realms(&self) -> Result<Vec<String>> {
        self.send(Call::get(&["access", "domains"])).await?.list(|realm| realm.text("realm"))
    }
}
