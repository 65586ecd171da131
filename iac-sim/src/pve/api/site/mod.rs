//! The endpoints for what a cluster has beside its guests.

mod access;
mod backup;
mod editing;
pub mod firewall;
mod ha;
mod network;
mod pools;
mod sdn;

use super::route::Route;

pub const ROUTES: &[&[Route]] = &[
    firewall::rules::CLUSTER_ROUTES,
    firewall::rules::GROUP_ROUTES,
    firewall::rules::NODE_ROUTES,
    firewall::rules::VM_ROUTES,
    firewall::rules::CONTAINER_ROUTES,
    firewall::groups::ROUTES,
    firewall::aliases::CLUSTER_ROUTES,
    firewall::aliases::VM_ROUTES,
    firewall::aliases::CONTAINER_ROUTES,
    firewall::ipsets::CLUSTER_ROUTES,
    firewall::ipsets::VM_ROUTES,
    firewall::ipsets::CONTAINER_ROUTES,
    firewall::options::ROUTES,
    access::users::ROUTES,
    access::tokens::ROUTES,
    access::groups::ROUTES,
    access::roles::ROUTES,
    access::acl::ROUTES,
    ha::resources::ROUTES,
    ha::rules::ROUTES,
    backup::ROUTES,
    pools::ROUTES,
    network::endpoints::ROUTES,
    sdn::commit::ROUTES,
    sdn::controllers::ROUTES,
    sdn::status::ROUTES,
    sdn::zones::ROUTES,
    sdn::vnets::ROUTES,
    sdn::subnets::ROUTES,
];
