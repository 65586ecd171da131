//! Security groups.

use iac_core::http::Method;
use serde_json::Value;

use super::{Owner, RuleListHandle};
use crate::api::reply::Fields;
use crate::api::{Client, Params, Result};

/// A security group or an IP set, without its contents.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct Named {
    /// Its name, which Proxmox keeps in lower case.
    pub name: String,
    /// What it is for.
    pub comment: Option<String>,
}

impl Named {
    pub(super) fn parse(entry: &Value) -> Option<Self> {
        let name = entry.text("group").or_else(|| entry.text("name"))?;
        Some(Self { name, comment: entry.text("comment") })
    }
}

impl Client {
    /// The security groups.
    pub(crate) async fn security_groups(&self) -> Result<Vec<Named>> {
        self.firewall(&Owner::Cluster).read(&["groups"]).await?.list(Named::parse)
    }

    /// The rules of the security group `name`. This sends nothing.
    pub(crate) fn security_group_rules(&self, name: &str) -> RuleListHandle {
        RuleListHandle(self.firewall(&Owner::Cluster).below(&["groups", name]))
    }

    /// Creates an empty security group.
    pub(crate) async fn create_security_group(
        &self,
        name: &str,
        comment: Option<&str>,
    ) -> Result<()> {
        let params = Params::new().with("group", name).with_some("comment", comment);
        self.post(&["cluster", "firewall", "groups"], &params).await.map(drop)
    }

    /// Sets or removes the comment of a security group.
    pub(crate) async fn comment_security_group(
        &self,
        name: &str,
        comment: Option<&str>,
    ) -> Result<()> {
        let params = Params::new().with("group", name).with("rename", name);
        let params = params.with("comment", comment.unwrap_or_default());
        let firewall = self.firewall(&Owner::Cluster);
        firewall.write(firewall.call(Method::Post, &["groups"], params).idempotent()).await
    }

    /// Deletes a security group, which has to be empty.
    pub(crate) async fn delete_security_group(&self, name: &str) -> Result<()> {
        self.delete(&["cluster", "firewall", "groups", name], &Params::new()).await.map(drop)
    }
}
