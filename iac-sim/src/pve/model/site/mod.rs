//! What a cluster has beside its guests: firewall, networks, backups and the like.

pub mod backup;
pub mod firewall;
pub mod ha;
pub mod network;
pub mod sdn;

use crate::pve::config::Config;
use crate::pve::wire::error::Result;
use crate::pve::wire::property::Properties;

#[derive(Debug)]
pub struct Site {
    pub firewall: firewall::Firewall,
    pub ha_rules: ha::Rules,
    pub backup_jobs: backup::Jobs,
    pub networks: network::Networks,
    pub sdn: sdn::Sdn,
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
