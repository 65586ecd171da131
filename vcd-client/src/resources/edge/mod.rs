//! What lies behind an NSX-T edge gateway.

mod firewall;
mod ip_set;
mod nat_rule;
mod routed_network;

use iac_core::backend::{Limit, Review, TerraformEntry};
use iac_core::{Field, Planned, Result};

pub use firewall::{
    Firewall, FirewallBuilder, FirewallPlan, FirewallRef, FirewallRule, FirewallRuleBuilder,
    FirewallRulePlan, FirewallRuleRef,
};
pub use ip_set::{IpSet, IpSetBuilder, IpSetPlan, IpSetRef};
pub use nat_rule::{NatRule, NatRuleBuilder, NatRulePlan, NatRuleRef};
pub use routed_network::{
    RoutedNetwork, RoutedNetworkBuilder, RoutedNetworkPlan, RoutedNetworkRef,
};

use super::checks::require;
use crate::Connection;
use crate::api::EdgeGatewayId;
use crate::connection::Kind;

/// A gateway takes one change at a time.
fn limits(edge: &EdgeGatewayId) -> Vec<Limit> {
    vec![Limit::new(edge.to_string(), 1)]
}

/// The gateway that the object is declared on, unless it is unknown or does not exist.
async fn check_gateway<'a, R>(
    api: &Connection,
    review: &mut Review<'_, R>,
    field: Field<R, EdgeGatewayId>,
    id: &'a Planned<EdgeGatewayId>,
) -> Option<&'a EdgeGatewayId> {
    let id = id.known()?;
    if review.prior().is_none() {
        let found = api.edge_gateway(id).await;
        require(review, field, found)?;
    }
    Some(id)
}

/// The gateway of Terraform's object.
async fn adopted_gateway(entry: TerraformEntry<'_>, api: &Connection) -> Result<EdgeGatewayId> {
    api.adopted(Kind::EdgeGateway, entry, "edge_gateway_id").await
}
