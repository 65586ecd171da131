//! `proxmox_virtual_environment_cluster_firewall`.

use iac_core::backend::*;
use iac_core::{FieldPath, Result};

use super::{Options, Scope, options};
use crate::api::firewall::Owner;
use crate::connection::FirewallName;
use crate::resources::mapping::Mapped;
use crate::{Connection, FirewallPolicy, FirewallRule, LogRateLimit};

const API_PORT: u16 = 8006;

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

    async fn check_effects(
        planned: &ClusterFirewallPlan,
        review: &mut Review<'_, Self>,
        api: &Connection,
    ) -> Result<()> {
        let changes = review.changes();
        if review.prior().is_some() && changes.is_empty() {
            return Ok(());
        }
        let firewall = api.client().firewall(&Owner::Cluster);
        let mut now = Self::default();
        now.fill(&firewall.options().await?);
        let stays = |field: FieldPath| changes.iter().all(|change| *change.path() != field);
        let after = Self {
            enabled: (planned.enabled.known().copied())
                .or(now.enabled.filter(|_| stays(Self::ENABLED.into()))),
            input_policy: (planned.input_policy.known().copied())
                .or(now.input_policy.filter(|_| stays(Self::INPUT_POLICY.into()))),
            ..Self::default()
        };
        if now.filters_input() || !after.filters_input() {
            return Ok(());
        }
        let rules = api.rules_afterwards(&Scope::Cluster.to_string(), &firewall.rules()).await?;
        let sets = api.firewall_names(FirewallName::IpSet).await?;
        if !rules.iter().any(may_admit_the_api) && !sets.iter().any(|name| name == "management") {
            let warning = "no rule of the cluster admits port 8006, so the API may close to all outside the nodes' own network";
            review.warn(Self::ENABLED, warning);
        }
        Ok(())
    }
}

impl ClusterFirewall {
    fn filters_input(&self) -> bool {
        self.enabled == Some(true) && self.input_policy != Some(FirewallPolicy::Accept)
    }
}

fn may_admit_the_api(rule: &FirewallRule) -> bool {
    let covers = |item: &str| {
        let (first, last) = item.split_once(':').unwrap_or((item, item));
        first.parse().is_ok_and(|first: u16| first <= API_PORT)
            && last.parse().is_ok_and(|last: u16| API_PORT <= last)
    };
    let accepts = rule.kind == "in"
        && rule.action == "ACCEPT"
        && rule.macro_name.is_none()
        && matches!(rule.protocol.as_deref(), None | Some("tcp" | "6"))
        && rule.destination_port.as_ref().is_none_or(|ports| ports.split(',').any(covers));
    rule.enabled && (accepts || rule.kind == "group")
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
