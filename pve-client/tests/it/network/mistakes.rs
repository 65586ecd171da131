//! What fails at plan time, and in which words.

use pve_client::*;

use super::{bridge, commit_by_hand, pvesh};
use crate::resources::lab::*;

#[track_caller]
fn assert_refused(lab: &Lab, cases: impl IntoIterator<Item = (Stack, &'static str)>) {
    for (stack, words) in cases {
        assert_says(lab.refusal(&stack), &[words]);
    }
}

#[test]
fn rules() {
    let line = |line: &str| only(FirewallRules::builder().rules([line]));
    let built = |rule: FirewallRuleBuilder| only(FirewallRules::builder().rules([rule]));
    let lab = Lab::new();
    pvesh(&lab.sim, "POST /cluster/firewall/groups", "group=web");
    assert_refused(
        &lab,
        [
            (line("IN ALLOW"), "\"ALLOW\" is not an action"),
            (line("UP ACCEPT"), "\"up\" is not a direction"),
            (line("FORWARD REJECT"), "for forwarded packets"),
            (line("IN ACCEPT -dport 22"), "a port needs a protocol"),
            (line("IN ACCEPT -p tcp -dport 80-90"), "\"80-90\" is not a port"),
            (line("IN ACCEPT -p tcp -dport 0"), "\"0\" is not a port"),
            (line("IN ACCEPT -p udp -sport 1:2,3:4,5:6,7:8,9:10,11:12,13:14,15:16"), "at most 15"),
            (line("IN ACCEPT -icmp-type any"), "needs the protocol icmp"),
            (line("IN ACCEPT -log loud"), "is not a log level"),
            (line("IN ACCEPT -source 10.0.0.1/8"), "Write \"10.0.0.0/8\""),
            (line("IN ACCEPT -source 10.0.0.1 -dest ::1"), "cannot mix"),
            (line("IN ACCEPT -source 10.0.0.300"), "is not an address"),
            (line("IN ACCEPT -source office"), "there is no alias \"office\""),
            (line("IN ACCEPT -source +dc/admins"), "there is no IP set \"admins\""),
            (line("IN ACCEPT -source +guest/admins"), "only a guest's own"),
            (line("IN SHH(ACCEPT)"), "Did you mean \"SSH\"?"),
            (line("GROUP Web"), "Did you mean \"web\"?"),
            (line("GROUP web -p tcp"), "takes only an interface"),
            (built(FirewallRule::accept().comment("a\nIN ACCEPT")), "not one line"),
            (built(FirewallRule::drop().tcp("22 -source 10.0.0.1")), "cannot be a value"),
            (line("IN ACCEPT # città"), "would garble the last letter"),
            (only(SecurityGroup::builder().name("db").rules(["IN DROP -i net0"])), "no interface"),
            (built(FirewallRule::group("web").outgoing()), "has no direction"),
            (only(SecurityGroup::builder().name("db").rules(["GROUP web"])), "cannot hold another"),
            (only(FirewallRules::builder().vm_id(100).rules(["IN DROP -i eth0"])), "not \"eth0\""),
            (only(FirewallRules::builder().vm_id(100)), "there is no guest 100"),
            (only(FirewallRules::builder().vm_id(100).node("pve1")), "not both"),
            (only(FirewallRules::builder().node("pve9")), "no node \"pve9\""),
            (
                stack(|s| {
                    ["a", "b"].iter().for_each(|it| drop(s.resource(it, FirewallRules::builder())))
                }),
                "is declared twice",
            ),
        ],
    );
}

#[test]
fn names_addresses_and_options() {
    let set = |entries: [&str; 2]| only(FirewallIpSet::builder().name("set").entries(entries));
    let lab = Lab::new();
    pvesh(&lab.sim, "POST /cluster/firewall/aliases", "name=Office cidr=10.0.0.1");
    assert_refused(
        &lab,
        [
            (only(SecurityGroup::builder().name("a-name-that-is-too-long")), "2 to 18"),
            (only(FirewallAlias::builder().name("office").cidr("::1")), "\"cluster/office\""),
            (only(FirewallAlias::builder().name("two").cidr("::1,::2")), "one address or network"),
            (set(["::1", "0.0.0.0/0"]), "cannot hold 0.0.0.0/0"),
            (set(["::1", "::2 # a\n::3"]), "not one line"),
            (set(["::1", "!::1/128"]), "in the set twice"),
            (set(["::1", "dc/offices"]), "Did you mean \"Office\"?"),
            (only(ClusterFirewall::builder().forward_policy("REJECT")), "cannot be rejected"),
            (only(ClusterFirewall::builder().log_rate_limit("5/s")), "not a log rate limit"),
            (only(NodeFirewall::builder().node("pve1").nf_conntrack_max(9)), "32768 or more"),
            (only(FirewallOptions::builder().vm_id(100)), "there is no guest 100"),
        ],
    );
}

#[test]
fn interfaces() {
    let bond = || LinuxBond::builder().node("pve1").name("bond0").slaves(["eno2"]);
    let vlan = |name: &str| LinuxVlan::builder().node("pve1").name(name);
    let new = || bridge("vmbr1");
    assert_refused(
        &Lab::new(),
        [
            (only(bridge("vmbr0")), "import it as \"pve1:vmbr0\""),
            (only(bridge("my-bridge")), "not a name for an interface"),
            (only(new().node("pve9")), "no node \"pve9\""),
            (only(new().ports(["eno9"])), "has no interface \"eno9\""),
            (only(new().ports(["eno1"])), "\"eno1\" belongs to \"vmbr0\""),
            (
                only(new().address("10.0.0.2/24").gateway("10.0.0.1")),
                "gateway belongs to \"vmbr0\"",
            ),
            (only(new().gateway6("fd00::1")), "needs an IPv6 address"),
            (only(new().vids("10")), "set `vlan_aware`"),
            (only(new().vlan_aware(true).vids("10-5000")), "not a list of VLAN ids"),
            (only(new().mtu(100)), "1280 to 65520"),
            (only(new().comment("a\rb")), "cannot keep the comment"),
            (only(bond().name("uplink")), "a name like \"bond0\""),
            (only(bond().slaves(["vmbr0"])), "is of the type \"bridge\""),
            (only(bond().primary("eno2")), "only the mode active-backup"),
            (only(bond().hash_policy("layer2")), "only the modes"),
            (only(vlan("eno2.5000")), "from 1 to 4094"),
            (only(vlan("eno2.30").vlan(31)), "the name says 30"),
            (only(vlan("storage").vlan(31)), "the name does not say"),
            (only(vlan("eno9.30")), "has no interface \"eno9\""),
            (
                stack(move |s| {
                    drop((s.resource("a", bond()), s.resource("b", new().ports(["eno2"]))))
                }),
                "the port eno2 of pve1 is declared twice",
            ),
            (stack(move |s| s.import(&s.resource("a", bond()), "pve1:vmbr0")), "type \"bridge\""),
            (stack(move |s| s.import(&s.resource("a", bond()), "bond0")), "NODE:NAME"),
        ],
    );
}

#[test]
fn sdn() {
    let lab = Lab::new();
    pvesh(&lab.sim, "POST /cluster/sdn/zones", "zone=lab type=simple");
    pvesh(&lab.sim, "POST /cluster/sdn/zones", "zone=tagged type=vlan bridge=vmbr0");
    pvesh(&lab.sim, "POST /cluster/sdn/vnets", "vnet=trunk zone=tagged tag=40 vlanaware=1");
    commit_by_hand(&lab);
    let simple = |name: &str| SdnZoneSimple::builder().name(name);
    let vnet = |zone: &str| SdnVnet::builder().name("dmz").zone(zone);
    let subnet = |vnet: &str| SdnSubnet::builder().vnet(vnet).cidr("10.0.0.0/24");
    let ranges = ["10.0.0.10-10.0.0.20", "10.0.0.20-10.0.0.30"];
    assert_refused(
        &lab,
        [
            (only(simple("much2long")), "2 to 8 letters"),
            (only(simple("tagged")), "exists already"),
            (only(simple("new").nodes(["pve9"])), "no node \"pve9\""),
            (only(simple("new").dns_zone("lab.example")), "needs `dns`"),
            (only(SdnZoneVlan::builder().name("new").bridge("vmbr9")), "no bridge \"vmbr9\""),
            (only(SdnZoneVxlan::builder().name("new")), "either `peers` or a `fabric`"),
            (
                only(SdnZoneEvpn::builder().name("new").controller("bgp").vrf_vxlan(1)),
                "no EVPN controller \"bgp\"",
            ),
            (only(vnet("lob")), "Did you mean \"lab\"?"),
            (only(vnet("lab").tag(1)), "has no tag"),
            (only(vnet("tagged")), "needs a tag"),
            (only(vnet("tagged").tag(5000)), "1 to 4094"),
            (only(vnet("tagged").tag(40)), "belongs to the vnet \"trunk\""),
            (only(vnet("lab").alias("a\nb")), "does not take the alias"),
            (only(subnet("none")), "no vnet \"none\""),
            (only(subnet("trunk")), "is VLAN aware"),
            (only(subnet("trunk").cidr("10.0.0.1/24")), "write \"10.0.0.0/24\""),
            (only(subnet("trunk").gateway("10.0.1.1")), "is not in 10.0.0.0/24"),
            (only(subnet("trunk").dhcp_ranges(ranges)), "overlaps"),
        ],
    );
}
