//! The site's VLAN, and who may talk to whom on it.

use iac_core::prelude::*;
use ipnet::IpNet;
use pve_client::{
    FirewallIpSet, FirewallOptions, FirewallRule, FirewallRules, SdnSubnet, SdnVnet, SdnZoneVlan,
    SecurityGroup,
};
use serde::Deserialize;

#[derive(Clone, Deserialize)]
pub struct Settings {
    /// The bridge that carries the VLAN on every node.
    trunk: String,
    vlan: u32,
    subnet: IpNet,
    /// Where SSH may come from.
    admins: Vec<String>,
}

pub struct Network {
    pub bridge: Value<String>,
    /// The name of the security group for web servers.
    pub public: Value<String>,
    /// That for what only the site itself may use.
    pub internal: Value<String>,
    ssh: Value<String>,
    subnet: IpNet,
}

pub fn declare(s: &Scope, settings: &Settings) -> Network {
    let zone = s.resource("site", SdnZoneVlan::builder().name("site").bridge(&settings.trunk));
    let vnet = SdnVnet::builder().name("shop").zone(zone.name()).tag(settings.vlan);
    let vnet = s.resource("shop", vnet);
    s.resource("shop", SdnSubnet::builder().vnet(vnet.name()).cidr(settings.subnet));

    let admins = FirewallIpSet::builder().name("admins").entries(&settings.admins);
    let admins = s.resource("admins", admins).reference();
    let group = |name, rule| s.resource(name, SecurityGroup::builder().name(name).rules([rule]));
    let from_site = FirewallRule::accept().tcp("5432,6379").source(settings.subnet.to_string());
    Network {
        bridge: vnet.name(),
        public: group("public", FirewallRule::accept().tcp("80,443")).name(),
        internal: group("internal", from_site).name(),
        ssh: group("ssh", FirewallRule::accept().tcp(22).source(admins)).name(),
        subnet: settings.subnet,
    }
}

impl Network {
    /// The address with this number in the subnet, and its prefix length.
    pub fn address(&self, number: usize) -> Result<String> {
        let address = self.subnet.hosts().nth(number - 1).context("the subnet is too small")?;
        Ok(format!("{address}/{}", self.subnet.prefix_len()))
    }

    pub fn gateway(&self) -> Result<String> {
        Ok(self.subnet.hosts().next().context("the subnet is empty")?.to_string())
    }

    /// Lets only the administrators, and what `group` allows, reach a guest.
    pub fn shield(&self, s: &Scope, name: &str, guest: Value<u32>, group: &Value<String>) {
        let rules = [FirewallRule::group(&self.ssh), FirewallRule::group(group)];
        let rules = s.resource(name, FirewallRules::builder().vm_id(&guest).rules(rules));
        s.depends_on(&rules).resource(name, FirewallOptions::builder().vm_id(guest).enabled(true));
    }
}
