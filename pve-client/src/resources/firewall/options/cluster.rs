//! `proxmox_virtual_environment_cluster_firewall`.

use iac_core::Result;
use iac_core::backend::*;

use super::{Options, Scope, options};
use crate::{FirewallPolicy, LogRateLimit};

/// The options of the datacenter's firewall. No node or guest is filtered until it is enabled.
///
/// ```
/// let firewall = pve_client::ClusterFirewall::builder().enabled(true).input_policy("DROP");
/// ```
#[derive(Clone, Debug, Default, Schema)]
#[non_exhaustive]
pub struct ClusterFirewall {
    /// Whether there is any firewall. Off by default.
    pub enabled: Option<bool>,
    /// Whether ebtables rules are made, which filter by MAC address. On by default.
    pub ebtables: Option<bool>,
    /// What becomes of packets to a node that no rule matches. They are dropped by default.
    pub input_policy: Option<FirewallPolicy>,
    /// The same for packets from a node. They pass by default.
    pub output_policy: Option<FirewallPolicy>,
    /// The same for packets that a node forwards. They pass by default, and cannot be rejected.
    pub forward_policy: Option<FirewallPolicy>,
    /// How much may be logged.
    pub log_rate_limit: Option<LogRateLimit>,
}

impl Options for ClusterFirewall {
    fn place(&self) -> Scope {
        Scope::Cluster
    }

    fn blank(scope: &Scope) -> Option<Self> {
        (*scope == Scope::Cluster).then(Self::default)
    }

    // There is only one, and Terraform's provider takes any id for it.
    fn parse_id(_: &str) -> Option<Scope> {
        Some(Scope::Cluster)
    }

    fn id(of_rules: String) -> String {
        of_rules
    }
}

options! {
    ClusterFirewall {
        enabled ENABLED: "enable",
        ebtables EBTABLES: "ebtables",
        input_policy INPUT_POLICY: "policy_in",
        output_policy OUTPUT_POLICY: "policy_out",
        forward_policy FORWARD_POLICY: "policy_forward",
        log_rate_limit LOG_RATE_LIMIT: "log_ratelimit",
    }
    planned: |planned| Some(Scope::Cluster);

    const TYPE_NAME: &'static str = "proxmox_virtual_environment_cluster_firewall";
    const IMPORT_FORMS: &'static [&'static str] = &["cluster"];

    fn review(planned: &ClusterFirewallPlan, review: &mut Review<'_, Self>) {
        review.claim(Self::ENABLED, "the cluster's firewall");
        if planned.forward_policy.known() == Some(&FirewallPolicy::Reject) {
            review.error(Self::FORWARD_POLICY, "forwarded packets cannot be rejected; write DROP");
        }
    }
}
