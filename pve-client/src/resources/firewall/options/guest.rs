//! `proxmox_virtual_environment_firewall_options`.

use iac_core::Result;
use iac_core::backend::*;

use super::{Options, Scope, options};
use crate::{FirewallLogLevel, FirewallPolicy};

/// The options of a VM's or a container's firewall. It filters only NICs that have `firewall` on.
///
/// ```
/// let firewall = pve_client::FirewallOptions::builder().vm_id(100).enabled(true);
/// ```
#[derive(Clone, Debug, Default, Schema)]
#[non_exhaustive]
pub struct FirewallOptions {
    /// The VM or container.
    #[iac(parent, identity)]
    pub vm_id: u32,
    /// Whether the guest is filtered, once the cluster's firewall is enabled. Off by default.
    pub enabled: Option<bool>,
    /// What becomes of packets to the guest that no rule matches. They are dropped by default.
    pub input_policy: Option<FirewallPolicy>,
    /// The same for packets from the guest. They pass by default.
    pub output_policy: Option<FirewallPolicy>,
    /// Whether DHCP passes.
    pub dhcp: Option<bool>,
    /// Whether IPv6 neighbour discovery passes.
    pub ndp: Option<bool>,
    /// Whether the guest may send router advertisements.
    pub radv: Option<bool>,
    /// Whether the guest is held to its MAC addresses. It is by default.
    pub macfilter: Option<bool>,
    /// Whether the guest is held to the addresses in its IP sets `ipfilter-net0` and so on.
    pub ipfilter: Option<bool>,
    /// How incoming packets that no rule matches are logged.
    pub log_level_in: Option<FirewallLogLevel>,
    /// The same for outgoing packets.
    pub log_level_out: Option<FirewallLogLevel>,
}

impl Options for FirewallOptions {
    fn place(&self) -> Scope {
        Scope::Guest(self.vm_id)
    }

    fn blank(scope: &Scope) -> Option<Self> {
        Some(Self { vm_id: scope.vm_id()?, ..Self::default() })
    }

    fn parse_id(id: &str) -> Option<Scope> {
        Scope::parse(id)
    }

    fn id(of_rules: String) -> String {
        of_rules
    }
}

options! {
    FirewallOptions {
        enabled ENABLED: "enable",
        input_policy INPUT_POLICY: "policy_in",
        output_policy OUTPUT_POLICY: "policy_out",
        dhcp DHCP: "dhcp",
        ndp NDP: "ndp",
        radv RADV: "radv",
        macfilter MACFILTER: "macfilter",
        ipfilter IPFILTER: "ipfilter",
        log_level_in LOG_LEVEL_IN: "log_level_in",
        log_level_out LOG_LEVEL_OUT: "log_level_out",
    }
    planned: |planned| planned.vm_id.known().copied().map(Scope::Guest);

    const TYPE_NAME: &'static str = "proxmox_virtual_environment_firewall_options";
    const IMPORT_FORMS: &'static [&'static str] = &["vm/NODE/VMID", "container/NODE/VMID"];
}
