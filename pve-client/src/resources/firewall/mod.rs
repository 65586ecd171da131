//! The firewall.

mod address;
mod alias;
mod creation;
mod ip_set;
mod named;
mod options;
mod reconcile;
mod rule;
mod rule_checks;
mod rules;
mod scope;
mod security_group;
mod usage;
mod words;

pub use address::{FirewallAddress, IpSetEntry};
pub use alias::*;
use iac_core::backend::Types;
pub use ip_set::*;
pub use options::*;
pub use rule::FirewallRuleBuilder;
pub use rules::*;
pub use security_group::*;
pub use words::{FirewallLogLevel, FirewallPolicy, LogRateLimit};

use crate::Proxmox;
pub use crate::api::firewall::FirewallRule;

pub(super) fn register(types: &mut Types<Proxmox>) {
    types.add::<FirewallAlias>().add::<FirewallIpSet>();
    types.add::<SecurityGroup>().add::<FirewallRules>();
    types.add::<ClusterFirewall>().add::<NodeFirewall>().add::<FirewallOptions>();
}
