//! The access control list.

use iac_core::http::Method;
use serde_json::Value;

use crate::api::call::Call;
use crate::api::reply::Fields;
use crate::api::{Client, Params, Result};

/// A role that someone has on a path.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct AclEntry {
    /// The path, such as `/vms/100`.
    pub path: String,
    /// A `group`, a `user@realm` or a `user@realm!token`.
    pub principal: String,
    /// The role's name.
    pub role: String,
    /// Whether it also holds below the path.
    pub propagate: bool,
}

impl AclEntry {
    fn parse(entry: &Value) -> Option<Self> {
        Some(Self {
            path: entry.text("path")?,
            principal: entry.text("ugid")?,
            role: entry.text("roleid")?,
            propagate: entry.optional_flag("propagate").unwrap_or(true),
        })
    }
}

impl Client {
    /// The entries on the paths whose permissions the caller may audit or change.
    pub(crate) async fn acl(&self) -> Result<Vec<AclEntry>> {
        self.send(Call::get(&["access", "acl"])).await?.list(AclEntry::parse)
    }

    /// Gives `role` on `path` to a `group`, a `user@realm` or a `user@realm!token`.
    pub(crate) async fn grant(
        &self,
        path: &str,
        principal: &str,
        role: &str,
        propagate: bool,
    ) -> Result<()> {
        self.edit_acl(path, principal, role, Params::new().with("propagate", propagate)).await
    }

    /// Takes back what [`grant`](Self::grant) gave.
    pub(crate) async fn revoke(&self, path: &str, principal: &str, role: &str) -> Result<()> {
        self.edit_acl(path, principal, role, Params::new().with("delete", true)).await
    }

    async fn edit_acl(&self, path: &str, principal: &str, role: &str, how: Params) -> Result<()> {
        // Both parameters are lists, so a separator would grant more than was asked for.
        let is_list =
            |name: &&str| name.contains(|c: char| ",;\0".contains(c) || c.is_whitespace());
        if let Some(name) = [principal, role].into_iter().find(is_list) {
            return Err(crate::api::Error::invalid(format!("{name:?} is not one name")));
        }
        let key = match principal.rsplit_once('@') {
            Some((_, realm)) if realm.contains('!') => "tokens",
            Some(_) => "users",
            None => "groups",
        };
        let params = how.with("path", path).with("roles", role).with(key, principal);
        let call = Call::new(Method::Put, &["access", "acl"]).params(params);
        self.send(call.idempotent()).await.map(drop)
    }

    /// The caller's own privileges on `path`.
    pub async fn privileges(&self, path: &str) -> Result<Vec<String>> {
        let call = Call::get(&["access", "permissions"]).params(Params::new().with("path", path));
        self.send(call).await?.parse(|data| {
            let held = data.as_object()?.get(path).and_then(Value::as_object);
            Some(held.into_iter().flat_map(|held| held.keys().cloned()).collect())
        })
    }
}
