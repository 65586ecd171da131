//! Aliases and IP sets.

use iac_core::http::Method;
use serde_json::Value;

use super::{FirewallHandle, Named};
use crate::api::reply::Fields;
use crate::api::{Params, Result};

/// A name for an address or a network.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct Alias {
    /// Its name. The case is kept, but does not tell two aliases apart.
    pub name: String,
    /// The address or network.
    pub cidr: String,
    /// What it is for.
    pub comment: Option<String>,
}

impl Alias {
    /// An alias without a comment.
    pub(crate) fn new(name: impl Into<String>, cidr: impl Into<String>) -> Self {
        Self { name: name.into(), cidr: cidr.into(), comment: None }
    }

    fn parse(entry: &Value) -> Option<Self> {
        let alias = Self::new(entry.text("name")?, entry.text("cidr")?);
        Some(Self { comment: entry.text("comment"), ..alias })
    }

    fn params(&self) -> Params {
        Params::new().with("cidr", &self.cidr).with_some("comment", self.comment.as_ref())
    }
}

/// One entry of an IP set, as Proxmox spells it.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct IpSetMember {
    /// An address, a network or an alias.
    pub cidr: String,
    /// Whether it is an exception to the other entries.
    pub nomatch: bool,
    /// What it is for.
    pub comment: Option<String>,
}

impl IpSetMember {
    /// An ordinary entry without a comment.
    pub(crate) fn new(cidr: impl Into<String>) -> Self {
        Self { cidr: cidr.into(), nomatch: false, comment: None }
    }

    fn parse(entry: &Value) -> Option<Self> {
        let (nomatch, comment) = (entry.flag("nomatch"), entry.text("comment"));
        Some(Self { cidr: entry.text("cidr")?, nomatch, comment })
    }

    fn params(&self) -> Params {
        Params::new().with("nomatch", self.nomatch).with_some("comment", self.comment.as_ref())
    }
}

impl FirewallHandle {
    /// The aliases.
    pub(crate) async fn aliases(&self) -> Result<Vec<Alias>> {
        self.read(&["aliases"]).await?.list(Alias::parse)
    }

    /// Creates an alias.
    pub(crate) async fn create_alias(&self, alias: &Alias) -> Result<()> {
        let params = alias.params().with("name", &alias.name);
        self.write(self.call(Method::Post, &["aliases"], params)).await
    }

    /// Rewrites the alias of that name.
    pub(crate) async fn update_alias(&self, alias: &Alias) -> Result<()> {
        let call = self.call(Method::Put, &["aliases", &alias.name], alias.params());
        self.write(call.idempotent()).await
    }

    /// Deletes an alias, if it exists.
    pub(crate) async fn delete_alias(&self, name: &str) -> Result<()> {
        self.write(self.call(Method::Delete, &["aliases", name], Params::new()).idempotent()).await
    }

    /// The IP sets.
    pub(crate) async fn ip_sets(&self) -> Result<Vec<Named>> {
        self.read(&["ipset"]).await?.list(Named::parse)
    }

    /// Creates an empty IP set.
    pub(crate) async fn create_ip_set(&self, name: &str, comment: Option<&str>) -> Result<()> {
        let params = Params::new().with("name", name).with_some("comment", comment);
        self.write(self.call(Method::Post, &["ipset"], params)).await
    }

    /// Sets or removes the comment of an IP set.
    pub(crate) async fn comment_ip_set(&self, name: &str, comment: Option<&str>) -> Result<()> {
        let params = Params::new().with("name", name).with("rename", name);
        let params = params.with("comment", comment.unwrap_or_default());
        self.write(self.call(Method::Post, &["ipset"], params).idempotent()).await
    }

    /// Deletes an IP set with its entries.
    pub(crate) async fn delete_ip_set(&self, name: &str) -> Result<()> {
        let params = Params::new().with("force", true);
        self.write(self.call(Method::Delete, &["ipset", name], params)).await
    }

    /// The entries of an IP set.
    pub(crate) async fn members(&self, set: &str) -> Result<Vec<IpSetMember>> {
        self.read(&["ipset", set]).await?.list(IpSetMember::parse)
    }

    /// Adds an entry to an IP set.
    pub(crate) async fn add_member(&self, set: &str, member: &IpSetMember) -> Result<()> {
        let params = member.params().with("cidr", &member.cidr);
        self.write(self.call(Method::Post, &["ipset", set], params)).await
    }

    /// Rewrites the entry that Proxmox lists under `member.cidr`.
    pub(crate) async fn update_member(&self, set: &str, member: &IpSetMember) -> Result<()> {
        let call = self.call(Method::Put, &["ipset", set, &member.cidr], member.params());
        self.write(call.idempotent()).await
    }

    /// Removes the entry that Proxmox lists under `cidr`, if there is one.
    pub(crate) async fn remove_member(&self, set: &str, cidr: &str) -> Result<()> {
        let call = self.call(Method::Delete, &["ipset", set, cidr], Params::new());
        self.write(call.idempotent()).await
    }
}
