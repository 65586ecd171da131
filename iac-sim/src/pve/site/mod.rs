//! What a cluster has beside its guests: firewall, networks, backups and the like.
//!
//! [`Cluster::pvesh`](super::Cluster::pvesh) reads and changes all of it behind a client's back.

pub(super) mod access;
mod backup;
mod firewall;
mod ha;
mod inspect;
mod network;
mod pools;
pub(super) mod record;
mod sdn;

pub use self::firewall::RuleList;
use super::Config;
use super::api::route::Route;
use super::model::State;
use super::wire::error::Result;
use super::wire::property::Properties;

pub(super) const ROUTES: &[&[Route]] = &[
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

#[derive(Debug)]
pub(super) struct Site {
    firewall: firewall::Firewall,
    ha_rules: ha::Rules,
    backup_jobs: backup::Jobs,
    networks: network::Networks,
    sdn: sdn::Sdn,
}

impl Site {
    pub fn new(config: &Config) -> Self {
        Self {
            firewall: firewall::Firewall::default(),
            ha_rules: ha::Rules::default(),
            backup_jobs: backup::Jobs::default(),
            networks: network::installed(config),
            sdn: sdn::Sdn::default(),
        }
    }

    /// A clone starts with its source's firewall.
    pub fn copy_guest(&mut self, source: u32, clone: u32) {
        self.firewall.copy_guest(source, clone);
    }

    /// What `purge=1` adds to destroying a guest.
    pub fn purge_guest(&mut self, vmid: u32) {
        backup::drop_guest(&mut self.backup_jobs, vmid);
        ha::drop_guest(&mut self.ha_rules, vmid);
    }

    /// The zone under which the privilege to use a bridge or a vnet is granted.
    pub fn zone_of(&self, bridge: &str) -> &str {
        self.sdn.running.vnets.get(bridge).map_or("localnetwork", |vnet| vnet.text("zone"))
    }

    /// Fails as a guest does whose NIC cannot be plugged into its vnet.
    pub fn check_vnet(&self, node: &str, nic: &Properties) -> Result<()> {
        let has_vlans = nic.get("tag").or(nic.get("trunks")).is_some();
        self.sdn.check_plug(node, nic.get("bridge").unwrap_or_default(), has_vlans)
    }
}

impl State {
    /// Drops what always goes with a destroyed guest.
    pub fn forget_guest(&mut self, vmid: u32) {
        self.ha.release(vmid);
        self.site.firewall.remove_guest(vmid);
        self.access.directory.drop_acls_under(&format!("/vms/{vmid}"));
    }
}
