//! The firewall: rule lists, security groups, aliases, IP sets and options.

mod addresses;
mod groups;
mod rule;
mod rule_list;

pub(crate) use addresses::{Alias, IpSetMember};
pub(crate) use groups::Named;
pub use rule::FirewallRule;
pub(crate) use rule_list::RuleListHandle;

use iac_core::http::Method;

use super::call::Call;
use super::reply::{Fields, Reply, scalars};
use super::{Client, Params, Result};

/// What has a firewall of its own.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) enum Owner {
    /// The datacenter.
    Cluster,
    /// The node of this name. It has no aliases or IP sets.
    Node(String),
    /// The VM with this node and VMID.
    Vm(String, u32),
    /// The container with this node and VMID.
    Container(String, u32),
}

/// The calls on one [`Owner`]'s firewall.
#[derive(Clone, Debug)]
pub(crate) struct FirewallHandle {
    client: Client,
    path: Vec<String>,
}

impl Client {
    /// The firewall of `owner`. This sends nothing.
    pub(crate) fn firewall(&self, owner: &Owner) -> FirewallHandle {
        let guest = |node: &str, kind: &str, vmid: &u32| {
            vec!["nodes".to_owned(), node.to_owned(), kind.to_owned(), vmid.to_string()]
        };
        let mut path = match owner {
            Owner::Cluster => vec!["cluster".to_owned()],
            Owner::Node(node) => vec!["nodes".to_owned(), node.clone()],
            Owner::Vm(node, vmid) => guest(node, "qemu", vmid),
            Owner::Container(node, vmid) => guest(node, "lxc", vmid),
        };
        path.push("firewall".to_owned());
        FirewallHandle { client: self.clone(), path }
    }

    /// The names of the macros that rules may use, such as `SSH`.
    pub(crate) async fn firewall_macros(&self) -> Result<Vec<String>> {
        self.firewall(&Owner::Cluster).read(&["macros"]).await?.list(|it| it.text("macro"))
    }
}

impl FirewallHandle {
    /// The options that are set. Defaults are not filled in.
    pub(crate) async fn options(&self) -> Result<Params> {
        let mut options = self.read(&["options"]).await?.parse(scalars)?;
        options.remove("digest");
        Ok(options)
    }

    /// Sets some options, and returns those in `reset` to their defaults.
    pub(crate) async fn set_options(&self, set: &Params, reset: &[String]) -> Result<()> {
        let params = set.clone().with_some("delete", (!reset.is_empty()).then(|| reset.join(",")));
        self.write(self.call(Method::Put, &["options"], params).idempotent()).await
    }

    fn below(&self, segments: &[&str]) -> Self {
        let mut below = self.clone();
        below.path.extend(segments.iter().map(|&segment| segment.to_owned()));
        below
    }

    fn call(&self, method: Method, below: &[&str], params: Params) -> Call {
        let path: Vec<&str> =
            self.path.iter().map(String::as_str).chain(below.iter().copied()).collect();
        Call::new(method, &path).params(params)
    }

    async fn read(&self, below: &[&str]) -> Result<Reply> {
        self.client.send(self.call(Method::Get, below, Params::new())).await
    }

    async fn write(&self, call: Call) -> Result<()> {
        self.client.send(call).await.map(drop)
    }
}
