//! What lies behind an NSX-T edge gateway.

mod firewall;
mod ip_set;
mod nat_rule;
mod routed_network;

use iac_core::backend::{Limit, Review};
use iac_core::{Field, Planned};

pub use firewall::{
    Firewall, FirewallBuilder, FirewallPlan, FirewallRef, FirewallRule, FirewallRuleBuilder,
    FirewallRulePlan, FirewallRuleRef,
};
pub use ip_set::{IpSet, IpSetBuilder, IpSetPlan, IpSetRef};
pub use nat_rule::{NatRule, NatRuleBuilder, NatRulePlan, NatRuleRef};
pub use routed_network::{
    RoutedNetwork, RoutedNetworkBuilder, RoutedNetworkPlan, RoutedNetworkRef,
};

use super::Tenant;
use super::checks::require;
use crate::api::EdgeGatewayId;

/// A gateway takes one change at a time.
fn limits(edge: &EdgeGatewayId) -> Vec<Limit> {
    vec![Limit::new(edge.to_string(), 1)]
}

/// The gateway that the object is declared on, unless it is unknown or does not exist.
async fn check_gateway<'a, R>(
    tenant: &Tenant,
    review: &mut Review<'_, R>,
    field: Field<R, EdgeGatewayId>,
    id: &'a Planned<EdgeGatewayId>,
) -> Option<&'a EdgeGatewayId> {
    let id = id.known()?;
    if review.prior().is_none() {
        let found = tenant.edge_gateway(id).await;
        require(review, field, found)?;
    }
    Some(id)
}
