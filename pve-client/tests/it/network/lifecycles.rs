//! Every resource through the shared suite.

use iac_core::prelude::*;
use iac_core::testing::Lifecycle;
use pve_client::*;

use super::{bridge, provider, pvesh};
use crate::resources::lab::{Lab, bare};

fn with_vm(lab: &Lab) -> impl Fn(&Scope) -> VmRef + Send + Sync + use<> {
    let provider = provider(lab);
    move |s| {
        provider(s);
        s.resource("web", bare().started(false))
    }
}

#[test]
fn security_group() -> Result<()> {
    let lab = Lab::new();
    let group = || SecurityGroup::builder().name("Web");
    Lifecycle::new(provider(&lab), move |()| {
        group().comment(" für alle #1 ").rules(["IN ssh(ACCEPT)", "IN ACCEPT -p tcp -dport 80"])
    })
    .update(move |()| group().rules(["IN ACCEPT -p tcp -dport 80", "|OUT DROP", "IN SSH(ACCEPT)"]))
    .replace(move |()| group().name("other"))
    .run()
}

#[test]
fn rules_of_the_cluster_and_a_node() -> Result<()> {
    let lab = Lab::new();
    let rules =
        || FirewallRules::builder().rules(["FORWARD DROP", "IN ACCEPT -i vmbr0 # a; b=c&d"]);
    Lifecycle::new(provider(&lab), move |()| rules().node("pve2"))
        .update(move |()| rules().node("pve2").rules(["IN REJECT -log info", "FORWARD DROP"]))
        .replace(move |()| rules())
        .run()
}

#[test]
fn rules_of_a_guest() -> Result<()> {
    let lab = Lab::new();
    let ping = || FirewallRule::accept().protocol("icmp").icmp_type("echo-request");
    let rules = |vm: &VmRef| FirewallRules::builder().vm_id(vm.vm_id());
    Lifecycle::new(with_vm(&lab), move |vm| rules(vm).rules([ping()]))
        .update(move |vm| rules(vm).rules([ping().interface("net0"), ping().enabled(false)]))
        .run()
}

#[test]
fn alias() -> Result<()> {
    let lab = Lab::new();
    let alias = |cidr: &str| FirewallAlias::builder().name("Office").cidr(cidr);
    Lifecycle::new(with_vm(&lab), move |_| alias("192.0.2.1/32").comment("desk"))
        .update(move |_| alias("2001:DB8:0::/64"))
        .replace(move |vm| alias("192.0.2.0/24").vm_id(vm.vm_id()))
        .run()
}

#[test]
fn ip_set() -> Result<()> {
    let lab = Lab::new();
    let set = || FirewallIpSet::builder().name("Admins");
    Lifecycle::new(with_vm(&lab), move |_| {
        set().comment("who").entries(["192.0.2.9/24 # LAN", "192.0.2.7/32", "2001:db8:0::1/64"])
    })
    .update(move |_| set().entries(["!192.0.2.7", "192.0.2.0/24", "192.0.2.0/24", "10.0.0.0/8"]))
    .replace(move |vm| set().vm_id(vm.vm_id()).entries(["192.0.2.50"]))
    .run()
}

#[test]
fn cluster_options() -> Result<()> {
    let lab = Lab::new();
    let on = || ClusterFirewall::builder().enabled(true);
    Lifecycle::new(provider(&lab), move |()| on().input_policy("reject").log_rate_limit("burst=9"))
        .update(move |()| on().ebtables(false).forward_policy("DROP").log_rate_limit("enable=0"))
        .run()
}

#[test]
fn node_options() -> Result<()> {
    let lab = Lab::new();
    let on = |node: &str| NodeFirewall::builder().node(node).enabled(true);
    Lifecycle::new(provider(&lab), move |()| on("pve1").log_level_in("info").nftables(true))
        .update(move |()| on("pve1").log_level_in("nolog").nf_conntrack_max(65536))
        .replace(move |()| on("pve2"))
        .run()
}

#[test]
fn guest_options() -> Result<()> {
    let lab = Lab::new();
    let on = |vm: &VmRef| FirewallOptions::builder().vm_id(vm.vm_id()).enabled(true);
    Lifecycle::new(with_vm(&lab), move |vm| on(vm).dhcp(true).input_policy("REJECT"))
        .update(move |vm| on(vm).dhcp(false).ipfilter(true).log_level_out("debug"))
        .run()
}

/// The suite has left nothing staged.
fn assert_settled(lab: &Lab, outcome: Result<()>) -> Result<()> {
    outcome?;
    assert_eq!((lab.sim.staged_network_changes("pve1"), lab.sim.sdn_is_pending()), (None, false));
    Ok(())
}

#[test]
fn linux_bridge() -> Result<()> {
    let lab = Lab::new();
    let addressed = || bridge("vmbr1").address("10.1.0.2/24").address6("fd00:1::2/64");
    let suite = Lifecycle::new(provider(&lab), move |()| {
        addressed().ports(["eno3", "eno2"]).vlan_aware(true).vids("10,20-29").comment("a \nb\n")
    })
    .update(move |()| addressed().ports(["eno2"]).vlan_aware(false).mtu(1400).autostart(true))
    .update(|()| bridge("vmbr1").vlan_aware(false).autostart(false))
    .replace(|()| bridge("vmbr2"));
    assert_settled(&lab, suite.run())
}

#[test]
fn linux_bond() -> Result<()> {
    let lab = Lab::new();
    let bond = || LinuxBond::builder().node("pve1").name("bond0").slaves(["eno3", "eno2"]);
    let suite =
        Lifecycle::new(provider(&lab), move |()| bond().mode("802.3ad").hash_policy("layer3+4"))
            .update(move |()| {
                bond().slaves(["eno2", "eno4"]).mode("active-backup").primary("eno4")
            });
    assert_settled(&lab, suite.run())
}

#[test]
fn linux_vlan() -> Result<()> {
    let lab = Lab::new();
    let vlan = |name: &str| LinuxVlan::builder().node("pve1").name(name);
    let suite = Lifecycle::new(provider(&lab), move |()| vlan("eno2.30").address("10.30.0.2/24"))
        .update(move |()| vlan("eno2.30").address("10.30.0.3/24").mtu(1400))
        .replace(move |()| vlan("vlan31").interface("eno3"))
        .replace(move |()| vlan("storage").interface("eno3").vlan(32))
        .replace(move |()| vlan("storage").interface("eno3").vlan(33));
    assert_settled(&lab, suite.run())
}

#[test]
fn simple_zone() -> Result<()> {
    let lab = Lab::new();
    let zone = || SdnZoneSimple::builder().name("lab");
    let suite = Lifecycle::new(provider(&lab), move |()| zone().ipam("pve").dhcp("dnsmasq"))
        .update(move |()| zone().nodes(["pve2", "pve1"]).mtu(1400))
        .replace(move |()| zone().name("other"));
    assert_settled(&lab, suite.run())
}

#[test]
fn vlan_zone() -> Result<()> {
    let lab = Lab::new();
    let zone = || SdnZoneVlan::builder().name("tagged").bridge("vmbr0");
    let suite = Lifecycle::new(provider(&lab), move |()| zone().mtu(1500))
        .update(move |()| zone().mtu(1400));
    assert_settled(&lab, suite.run())
}

#[test]
fn qinq_zone() -> Result<()> {
    let lab = Lab::new();
    let zone = |tag: u16| SdnZoneQinq::builder().name("stacked").bridge("vmbr0").service_vlan(tag);
    let suite = Lifecycle::new(provider(&lab), move |()| zone(100))
        .update(move |()| zone(101).service_vlan_protocol("802.1ad"));
    assert_settled(&lab, suite.run())
}

#[test]
fn vxlan_zone() -> Result<()> {
    let lab = Lab::new();
    let zone = |peer: &str| SdnZoneVxlan::builder().name("overlay").peers([peer, "192.0.2.11"]);
    let suite = Lifecycle::new(provider(&lab), move |()| zone("192.0.2.12"))
        .update(move |()| zone("192.0.2.13"));
    assert_settled(&lab, suite.run())
}

#[test]
fn evpn_zone() -> Result<()> {
    let lab = Lab::new();
    let controller = "controller=bgp type=evpn asn=65000 peers=192.0.2.11";
    pvesh(&lab.sim, "POST /cluster/sdn/controllers", controller);
    super::commit_by_hand(&lab);
    let zone = |id: u32| SdnZoneEvpn::builder().name("routed").controller("bgp").vrf_vxlan(id);
    let suite = Lifecycle::new(provider(&lab), move |()| zone(4000).advertise_subnets(true))
        .update(move |()| zone(4001).exit_nodes(["pve2", "pve1"]).primary_exit_node("pve1"));
    assert_settled(&lab, suite.run())
}

#[test]
fn vnet() -> Result<()> {
    let lab = Lab::new();
    let provider = provider(&lab);
    let zones = move |s: &Scope| {
        provider(s);
        let tagged = s.resource("tagged", SdnZoneVlan::builder().name("tagged").bridge("vmbr0"));
        [tagged.name(), s.resource("lab", SdnZoneSimple::builder().name("lab")).name()]
    };
    let vnet = |zone: &Value<String>| SdnVnet::builder().name("dmz").zone(zone);
    let suite =
        Lifecycle::new(zones, move |[tagged, _]| vnet(tagged).tag(40).alias("The DMZ (new)"))
            .update(move |[tagged, _]| vnet(tagged).tag(41).vlan_aware(true).isolate_ports(false))
            .replace(move |[_, simple]| vnet(simple));
    assert_settled(&lab, suite.run())
}

#[test]
fn subnet() -> Result<()> {
    let lab = Lab::new();
    let provider = provider(&lab);
    let vnet = move |s: &Scope| {
        provider(s);
        let zone = s.resource("lab", SdnZoneSimple::builder().name("lab").ipam("pve"));
        s.resource("apps", SdnVnet::builder().name("apps").zone(zone.name()))
    };
    let subnet = |vnet: &SdnVnetRef| SdnSubnet::builder().vnet(vnet.name()).cidr("10.10.0.0/24");
    let suite = Lifecycle::new(vnet, move |vnet| {
        subnet(vnet).gateway("10.10.0.1").snat(true).dhcp_ranges(["10.10.0.100-10.10.0.199"])
    })
    .update(move |vnet| {
        subnet(vnet).dhcp_ranges(["10.10.0.50-10.10.0.59", "10.10.0.10 - 10.10.0.19"])
    })
    .replace(move |vnet| subnet(vnet).cidr("fd00:10::/64").gateway("fd00:10::1"));
    assert_settled(&lab, suite.run())
}
