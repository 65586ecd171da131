//! Taking over from the bpg provider.
//!
//! The states in `terraform/` are what its version 0.111.1 wrote for the stacks of the same names
//! in `iac-sim/tests/outside/pve/site/`.

use iac_core::prelude::*;
use iac_core::store::Stored;
use iac_core::{Action, Plan};
use pve_client::*;

use super::{bridge, commit_by_hand, pvesh};
use crate::resources::lab::*;

fn firewall(s: &Scope) {
    let cluster = ClusterFirewall::builder().enabled(true).ebtables(false).input_policy("DROP");
    s.resource("cluster", cluster.log_rate_limit("rate=5/second,burst=10"));
    let node = NodeFirewall::builder().node("pve1").enabled(true).log_level_in("alert");
    s.resource("pve1", node.nf_conntrack_max(524288));
    let guest = FirewallOptions::builder().vm_id(100).enabled(true).dhcp(true).ipfilter(false);
    s.resource("web", guest.log_level_in("info"));

    let office = FirewallAlias::builder().name("office").cidr("198.51.100.0/24");
    let office = s.resource("office", office.comment("The office"));
    let database = FirewallAlias::builder().vm_id(100).name("database").cidr("192.0.2.40");
    let database = s.resource("database", database);
    let admins = FirewallIpSet::builder().name("admins").comment("Who may log in");
    let admins = s.resource("admins", admins.entries(["203.0.113.0/24 # VPN", "!203.0.113.7"]));
    let filter = FirewallIpSet::builder().vm_id(100).name("ipfilter-net0");
    s.resource("filter", filter.entries(["192.0.2.50"]));

    let web = SecurityGroup::builder().name("web").comment("Web servers").rules([
        FirewallRule::accept().tcp("80,443").comment("HTTP").log("info"),
        FirewallRule::accept().macro_name("SSH").source(admins.name().map(|it| format!("+{it}"))),
    ]);
    let web = s.resource("web", web);
    let from_office = [22, 8006].map(|port| FirewallRule::accept().tcp(port).source(office.name()));
    s.resource("cluster", FirewallRules::builder().rules(from_office));
    let mail = FirewallRule::reject().outgoing().tcp(25).enabled(false);
    s.resource("pve1", FirewallRules::builder().node("pve1").rules([mail]));
    let rules = [
        FirewallRule::group(web.name()).interface("net0").comment("From the group"),
        FirewallRule::accept().outgoing().tcp(5432).destination(database.name()),
    ];
    s.resource("web", FirewallRules::builder().vm_id(100).rules(rules));
}

fn network(s: &Scope) {
    let bond = LinuxBond::builder().node("pve1").name("bond0").slaves(["eno2", "eno3"]).mtu(9000);
    let bond = bond.mode("802.3ad").hash_policy("layer2+3").comment("To both switches");
    let guests = bridge("vmbr1").ports([s.resource("uplink", bond).name()]).mtu(9000);
    let guests = guests.address("10.1.0.2/24").address6("fd00:1::2/64").comment("Guests");
    let guests = s.resource("guests", guests.vlan_aware(true).vids("10 20-29"));
    let dotted = LinuxVlan::builder().node("pve1").name(guests.name().map(|it| format!("{it}.20")));
    s.resource("dotted", dotted.address("10.20.0.2/24"));
    let named = LinuxVlan::builder().node("pve2").name("storage").interface("eno4").vlan(30);
    s.resource("named", named.comment("Storage"));
}

fn sdn(s: &Scope) {
    let lab = SdnZoneSimple::builder().name("lab").nodes(["pve1", "pve2"]).mtu(1500);
    let lab = s.resource("lab", lab.ipam("pve").dhcp("dnsmasq"));
    let tagged = s.resource("tagged", SdnZoneVlan::builder().name("tagged").bridge("vmbr0"));
    let stacked = SdnZoneQinq::builder().name("stacked").bridge("vmbr0").service_vlan(100);
    s.resource("stacked", stacked.service_vlan_protocol("802.1ad"));
    let overlay = SdnZoneVxlan::builder().name("overlay").peers(["192.0.2.11", "192.0.2.12"]);
    s.resource("overlay", overlay.mtu(1450));
    let routed = SdnZoneEvpn::builder().name("routed").controller("bgp").vrf_vxlan(4000);
    s.resource("routed", routed.exit_nodes(["pve1"]).advertise_subnets(true));

    let apps = SdnVnet::builder().name("apps").zone(lab.name()).alias("Applications");
    let apps = s.resource("apps", apps);
    s.resource(
        "dmz",
        SdnVnet::builder().name("dmz").zone(tagged.name()).tag(40).isolate_ports(true),
    );
    let subnet = SdnSubnet::builder().vnet(apps.name()).cidr("10.10.0.0/24").gateway("10.10.0.1");
    s.resource("apps", subnet.snat(true).dhcp_ranges(["10.10.0.100-10.10.0.200"]));
}

struct Case {
    declare: fn(&Scope),
    resources: usize,
    state: &'static str,
    terraform: &'static str,
}

macro_rules! case {
    ($name:ident, $resources:literal) => {
        Case {
            declare: $name,
            resources: $resources,
            state: include_str!(concat!("terraform/", stringify!($name), ".json")),
            terraform: include_str!(concat!(
                "../../../../iac-sim/tests/outside/pve/site/",
                stringify!($name),
                ".tf"
            )),
        }
    };
}

const CASES: [Case; 3] = [case!(firewall, 11), case!(network, 4), case!(sdn, 8)];

fn kept(plan: &Plan, chosen: fn(&iac_core::Change) -> bool) -> usize {
    plan.changes().filter(|it| chosen(it) && it.action() == Action::Keep).count()
}

#[track_caller]
fn assert_adopted(case: &Case, lab: &mut Lab, state: &[u8]) {
    lab.store = Stored::new(state.to_vec(), Vec::new()).into();
    let plan = lab.plan(&stack(case.declare));
    assert_eq!(kept(&plan, |it| it.is_adopted()), case.resources, "{plan}");
    let (_, requests) = lab.requests(|| lab.apply(&stack(case.declare)));
    assert!(!requests.iter().any(|it| it.is_write()));
}

/// A cluster that has the objects of all three stacks, and an empty state.
fn built() -> Lab {
    let mut lab = Lab::new();
    lab.sim.create_vm("pve1", 100, &[("name", "web")]).unwrap();
    let controller = "controller=bgp type=evpn asn=65000 peers=192.0.2.11";
    pvesh(&lab.sim, "POST /cluster/sdn/controllers", controller);
    commit_by_hand(&lab);
    lab.apply(&stack(|s| CASES.iter().for_each(|case| (case.declare)(s))));
    lab.store = Default::default();
    lab
}

#[test]
fn the_providers_states_are_adopted_without_a_change() {
    let mut lab = built();
    for case in &CASES {
        assert_adopted(case, &mut lab, case.state.as_bytes());
    }
}

#[test]
fn discovery_writes_rules_and_entries_as_text() {
    let (lab, filter) = (built(), iac_core::discover::Filter::new());
    let code = block_on(lab.engine(&stack(|_| {})).discover(&filter)).unwrap().rust();
    println!("{code}");
    let parts =
        [r#""|OUT REJECT -p tcp -dport 25""#, r#""!203.0.113.7""#, r#""apps/lab-10.10.0.0-24""#];
    assert_says(code, &parts);
}

mod with_plugins {
    use super::*;
    use crate::tofu::Tofu;

    const PREFIX: &str = "proxmox_virtual_environment_";

    #[test]
    #[ignore = "needs `tofu` on the PATH and the bpg/proxmox provider in IAC_PLUGIN_DIR"]
    fn what_the_provider_builds_is_adopted_and_can_be_handed_back() {
        for case in &CASES {
            let mut lab = Lab::with(Default::default());
            let tofu = Tofu::init(case.terraform, lab.sim.env());
            let folder = tempfile::tempdir().unwrap();
            let state = folder.path().join("state");
            tofu.converge(&[&format!("-state={}", state.display())]);
            assert_adopted(case, &mut lab, &std::fs::read(state).unwrap());

            let blocks = block_on(lab.engine(&stack(case.declare)).import_blocks()).unwrap();
            let renamed = ["node_firewall", "network_linux_br", "network_linux_v", "sdn_"];
            let text = renamed.iter().fold(case.terraform.to_owned(), |text, name| {
                text.replace(&format!("proxmox_{name}"), &format!("{PREFIX}{name}"))
            });
            let text = text.replace(&format!("{PREFIX}sdn_controller"), "proxmox_sdn_controller");
            let plan = Tofu::init(&(text + &blocks), lab.sim.env()).run(&["plan"]);
            // The provider cannot import an alias.
            let imports = case.resources - blocks.matches("has no import block").count();
            assert_says(plan, &[&format!("{imports} to import"), "0 to destroy"]);
        }
    }
}
