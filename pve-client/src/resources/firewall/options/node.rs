//! `proxmox_virtual_environment_node_firewall`.

use iac_core::Result;
use iac_core::backend::*;

use super::{Options, Scope, options};
use crate::FirewallLogLevel;

const FEWEST_CONNECTIONS: u32 = 32768;
const SHORTEST_TIMEOUT: u32 = 7875;

/// The options of one node's own firewall.
///
/// ```
/// let firewall = pve_client::NodeFirewall::builder().node("pve1").log_level_in("info");
/// ```
#[derive(Clone, Debug, Default, Schema)]
#[non_exhaustive]
pub struct NodeFirewall {
    /// The node.
    #[iac(replace, identity)]
    pub node: String,
    /// Whether the node is filtered, once the cluster's firewall is enabled. It is by default.
    pub enabled: Option<bool>,
    /// How incoming packets that no rule matches are logged.
    pub log_level_in: Option<FirewallLogLevel>,
    /// The same for outgoing packets.
    pub log_level_out: Option<FirewallLogLevel>,
    /// The same for forwarded packets.
    pub log_level_forward: Option<FirewallLogLevel>,
    /// Whether IPv6 neighbour discovery passes. It does by default.
    pub ndp: Option<bool>,
    /// Whether nftables does the filtering, in place of iptables. Off by default.
    pub nftables: Option<bool>,
    /// Whether packets from a broadcast address are dropped. They are by default.
    pub nosmurfs: Option<bool>,
    /// How those are logged.
    pub smurf_log_level: Option<FirewallLogLevel>,
    /// Whether illegal combinations of TCP flags are dropped. Off by default.
    pub tcp_flags: Option<bool>,
    /// How those are logged.
    pub tcp_flags_log_level: Option<FirewallLogLevel>,
    /// The most connections that are tracked, from 32768 up.
    pub nf_conntrack_max: Option<u32>,
    /// How long an idle TCP connection is tracked, from 7875 seconds up.
    #[iac(unit = "s")]
    pub nf_conntrack_tcp_timeout_established: Option<u32>,
}

impl Options for NodeFirewall {
    fn place(&self) -> Scope {
        Scope::Node(self.node.clone())
    }

    fn blank(scope: &Scope) -> Option<Self> {
        let Scope::Node(node) = scope else { return None };
        Some(Self { node: node.clone(), ..Self::default() })
    }

    fn parse_id(id: &str) -> Option<Scope> {
        (!id.contains('/')).then(|| Scope::Node(id.to_owned()))
    }

    fn id(of_rules: String) -> String {
        of_rules.trim_start_matches("node/").to_owned()
    }
}

options! {
    NodeFirewall {
        enabled ENABLED: "enable",
        log_level_in LOG_LEVEL_IN: "log_level_in",
        log_level_out LOG_LEVEL_OUT: "log_level_out",
        log_level_forward LOG_LEVEL_FORWARD: "log_level_forward",
        ndp NDP: "ndp",
        nftables NFTABLES: "nftables",
        nosmurfs NOSMURFS: "nosmurfs",
        smurf_log_level SMURF_LOG_LEVEL: "smurf_log_level",
        tcp_flags TCP_FLAGS: "tcpflags",
        tcp_flags_log_level TCP_FLAGS_LOG_LEVEL: "tcp_flags_log_level",
        nf_conntrack_max NF_CONNTRACK_MAX: "nf_conntrack_max",
        nf_conntrack_tcp_timeout_established NF_CONNTRACK_TCP_TIMEOUT_ESTABLISHED:
            "nf_conntrack_tcp_timeout_established",
    }
    planned: |planned| planned.node.known().cloned().map(Scope::Node);

    const TYPE_NAME: &'static str = "proxmox_virtual_environment_node_firewall";
    const TERRAFORM_ALIASES: &'static [&'static str] = &["proxmox_node_firewall"];
    const IMPORT_FORMS: &'static [&'static str] = &["NODE"];

    fn review(planned: &NodeFirewallPlan, review: &mut Review<'_, Self>) {
        let timeout = planned.nf_conntrack_tcp_timeout_established;
        for (field, value, least) in [
            (Self::NF_CONNTRACK_MAX, planned.nf_conntrack_max, FEWEST_CONNECTIONS),
            (Self::NF_CONNTRACK_TCP_TIMEOUT_ESTABLISHED, timeout, SHORTEST_TIMEOUT),
        ] {
            if let Some(value) = value.known().filter(|value| **value < least) {
                review.error(field, format!("{value} is too little; Proxmox takes {least} or more"));
            }
        }
    }
}
