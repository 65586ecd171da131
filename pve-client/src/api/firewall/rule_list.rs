//! A list of rules, which have positions but no ids.

use iac_core::http::Method;

use super::{FirewallHandle, FirewallRule};
use crate::api::reply::Fields;
use crate::api::{Params, Result};

/// The rules as they were at one moment.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct RuleList {
    /// The rules, from the top.
    pub rules: Vec<FirewallRule>,
    /// What a change by position passes on, to fail if the list has changed. Empty if the list is.
    pub digest: String,
}

/// The calls on one list of rules.
#[derive(Clone, Debug)]
pub(crate) struct RuleListHandle(pub(super) FirewallHandle);

impl FirewallHandle {
    /// Its rules. This sends nothing.
    pub(crate) fn rules(&self) -> RuleListHandle {
        RuleListHandle(self.below(&["rules"]))
    }
}

impl RuleListHandle {
    /// Reads the list.
    pub(crate) async fn read(&self) -> Result<RuleList> {
        let reply = self.0.read(&[]).await?;
        let mut rules = reply.list(|it| Some((it.number("pos")?, FirewallRule::of_entry(it)?)))?;
        rules.sort_by_key(|(position, _)| *position);
        let digest =
            reply.parse(|data| data.get(0).map_or(Some("".into()), |it| it.text("digest")));
        Ok(RuleList { rules: rules.into_iter().map(|(_, rule)| rule).collect(), digest: digest? })
    }

    /// Adds a rule at the top, which is the only place where Proxmox adds one.
    pub(crate) async fn prepend(&self, rule: &FirewallRule) -> Result<()> {
        self.0.write(self.0.call(Method::Post, &[], rule.params())).await
    }

    /// Puts the rule at `position` in front of the one that is now at `before`.
    pub(crate) async fn move_rule(
        &self,
        position: usize,
        before: usize,
        digest: &str,
    ) -> Result<()> {
        self.change(Method::Put, position, Params::new().with("moveto", before), digest).await
    }

    /// Enables or disables the rule at `position`.
    pub(crate) async fn enable(&self, position: usize, enabled: bool, digest: &str) -> Result<()> {
        self.change(Method::Put, position, Params::new().with("enable", enabled), digest).await
    }

    /// Deletes the rule at `position`. Those below it move up.
    pub(crate) async fn delete(&self, position: usize, digest: &str) -> Result<()> {
        self.change(Method::Delete, position, Params::new(), digest).await
    }

    async fn change(&self, method: Method, at: usize, params: Params, digest: &str) -> Result<()> {
        self.0.write(self.0.call(method, &[&at.to_string()], params.with("digest", digest))).await
    }
}
