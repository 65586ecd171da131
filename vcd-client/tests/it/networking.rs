//! Routed networks, NAT, IP sets, the firewall, and the data sources.

use iac_sim::vcd::Config;
use serde_json::json;
use vcd_client::{Firewall, FirewallRule, IpSet, NatRule, NatType, RoutedNetwork, data};

use crate::lab::{Lab, assert_says, only, stack};

pub fn edge(lab: &Lab) -> String {
    lab.sim.edge_gateway("edge").unwrap().id
}

#[test]
fn a_routed_network_from_creation_to_deletion() {
    let lab = Lab::new();
    let network = RoutedNetwork::builder().name("back").edge_gateway_id(edge(&lab));
    let network = network.gateway("10.1.0.1").prefix_length(24);
    lab.apply(&only(network.clone().dns1("10.1.0.2").dns_suffix("lab.example")));
    let made = lab.sim.network("back").unwrap();
    assert_eq!(
        (made.subnet.dns[0], &*made.subnet.dns_suffix),
        (Some([10, 1, 0, 2].into()), "lab.example")
    );

    let pooled = network.static_ip_pool(["10.1.0.50-10.1.0.59", "10.1.0.10-10.1.0.19"]);
    lab.apply(&only(pooled.clone()));
    lab.sim.edit_network("back", |network| network.subnet.pool.truncate(1)).unwrap();
    lab.repair(&only(pooled.clone()));
    let changed = lab.sim.network("back").unwrap();
    assert_eq!(
        (&changed.id, changed.subnet.pool.len(), changed.subnet.dns),
        (&made.id, 2, [None; 2])
    );

    lab.apply(&only(pooled.clone().prefix_length(23)));
    assert_ne!(lab.sim.network("back").unwrap().id, made.id);
    lab.sim.delete("back").unwrap();
    lab.repair(&only(pooled));
    lab.destroy_all();
}

#[test]
fn nat_rules_of_one_name_are_told_apart_across_pages() {
    let lab = Lab::with(Config::default().largest_page(2));
    let rules = |port: u32| {
        let edge = edge(&lab);
        stack(move |s| {
            let rule = NatRule::builder()
                .edge_gateway_id(&edge)
                .name("same")
                .external_address("203.0.113.10");
            s.count("in", 4, |n| {
                let rule = rule
                    .clone()
                    .rule_type(NatType::Dnat)
                    .internal_address(format!("172.30.0.1{n}"));
                rule.dnat_external_port(format!("{port}{n}"))
            });
            s.resource(
                "out",
                rule.rule_type(NatType::Snat).internal_address("172.30.0.0/16").priority(5),
            );
        })
    };
    let found = || lab.sim.edge_gateway("edge").unwrap().nat_rules;
    lab.apply(&rules(80));
    let ids = Vec::from_iter(found().iter().map(|rule| rule["id"].clone()));
    lab.apply(&rules(90));
    lab.sim.edit_edge_gateway("edge", |edge| edge.nat_rules[0]["enabled"] = json!(false)).unwrap();
    lab.repair(&rules(90));

    assert_eq!(Vec::from_iter(found().iter().map(|rule| rule["id"].clone())), ids);
    let third =
        found().into_iter().find(|rule| rule["internalAddresses"] == "172.30.0.12").unwrap();
    assert_eq!((&third["dnatExternalPort"], &third["description"]), (&json!("902"), &json!("")));
    assert!(found().iter().all(|rule| rule["enabled"] == true));
    lab.destroy_all();
}

#[test]
fn an_ip_set_from_creation_to_deletion() {
    let lab = Lab::new();
    let set = IpSet::builder().edge_gateway_id(edge(&lab)).name("admins");
    lab.apply(&only(set.clone().ip_addresses(["192.0.2.1", "198.51.100.0/24"])));
    assert!(lab.plan(&only(set.clone().ip_addresses(["198.51.100.0/24", "192.0.2.1"]))).is_empty());
    let id = lab.sim.ip_sets()[0].id.clone();

    let stack = only(set.name("staff").ip_addresses(["192.0.2.1-192.0.2.9"]));
    lab.apply(&stack);
    lab.sim.edit_ip_set("staff", |set| set.addresses.push("203.0.113.0/24".to_owned())).unwrap();
    lab.repair(&stack);
    let found = lab.sim.ip_sets().remove(0);
    assert_eq!((found.id, found.addresses), (id, vec!["192.0.2.1-192.0.2.9".to_owned()]));

    lab.sim.delete("staff").unwrap();
    lab.repair(&stack);
    lab.destroy_all();
}

#[test]
fn firewall_rules_keep_their_order_and_those_of_others_their_place() {
    let lab = Lab::new();
    let rules = |names: &[&str]| {
        only(
            Firewall::builder()
                .edge_gateway_id(edge(&lab))
                .rules(names.iter().map(|name| FirewallRule::allow(*name))),
        )
    };
    let found = || lab.sim.edge_gateway("edge").unwrap().firewall_rules;
    let names =
        || Vec::from_iter(found().iter().map(|rule| rule["name"].as_str().unwrap().to_owned()));
    lab.apply(&rules(&["a", "b"]));
    let (id, tasks) = (found()[0]["id"].clone(), lab.sim.tasks().len());
    lab.apply(&rules(&["b", "a"]));
    assert_eq!(
        (names().concat(), &found()[1]["id"], lab.sim.tasks().len()),
        ("ba".to_owned(), &id, tasks + 1)
    );

    let theirs = json!({"name": "x", "actionValue": "DROP", "enabled": true, "comments": "theirs"});
    lab.sim.edit_edge_gateway("edge", |edge| edge.firewall_rules.insert(1, theirs)).unwrap();
    assert_says(lab.apply(&rules(&["c", "b", "a"])), &["also has the rules \"x\", which are kept"]);
    assert_eq!((names().concat(), &found()[2]["comments"]), ("cbxa".to_owned(), &json!("theirs")));
    assert_says(lab.refusal(&rules(&["x"])), &["has a rule \"x\" already"]);

    lab.sim
        .edit_edge_gateway("edge", |edge| edge.firewall_rules[0]["enabled"] = json!(false))
        .unwrap();
    lab.repair(&rules(&["c", "b", "a"]));
    lab.sim.edit_edge_gateway("edge", |edge| edge.firewall_rules.swap(0, 1)).unwrap();
    lab.apply(&rules(&["c", "b", "a"]));
    assert_eq!(Vec::from_iter(names().into_iter().filter(|name| name != "x")).concat(), "cba");
    lab.try_destroy().unwrap();
    assert_eq!(names(), ["x"]);
}

#[test]
fn data_sources_describe_the_tenant() {
    let lab = Lab::with(Config::default().largest_page(1).network("dmz", "10.9.0.1/24"));
    lab.sim.create_vm("demo", "old", "alma-9").unwrap();
    lab.apply(&stack(|s| {
        let catalog = s.data("it", data::Catalog::builder().name("templates"));
        let template =
            s.data("it", data::VappTemplate::builder().catalog_id(catalog.id()).name("alma-9"));
        let vapp = s.data("it", data::Vapp::builder().name("demo"));
        let vdc = s.data("it", data::Vdc::builder());
        let network = s.data("it", data::OrgNetwork::builder().name("dmz"));
        let storage = s.data("it", data::StorageProfile::builder().name("standard"));
        let policy = s.data("it", data::SizingPolicy::builder().name("large"));
        let edge = s.data("it", data::EdgeGateway::builder().name("edge"));
        s.output("template", template.id());
        s.output("vapp", vapp.vm_names().zip(&vapp.network_names()));
        s.output("vdc", vdc.name().zip(&vdc.storage_profile_names()));
        s.output("network", network.gateway().zip(&network.prefix_length()));
        s.output("storage", storage.id().zip(&storage.is_default()));
        s.output("policy", policy.cpus().zip(&policy.memory()));
        s.output("edge", edge.id().zip(&edge.primary_ip()));
    }));
    let output = |name| lab.state().output(name).unwrap().value::<serde_json::Value>().unwrap();
    assert_eq!(output("template"), json!(lab.urn("alma-9")));
    assert_eq!(output("vapp"), json!([["old"], ["app-net"]]));
    assert_eq!(output("vdc"), json!(["Acme vDC", ["standard", "fast"]]));
    assert_eq!(output("network"), json!(["10.9.0.1", 24]));
    assert_eq!(output("storage"), json!([lab.urn("standard"), true]));
    assert_eq!(output("policy"), json!([4, 8192]));
    assert_eq!(output("edge"), json!([edge(&lab), "203.0.113.10"]));
}

#[test]
fn a_nat_rule_of_others_with_a_list_of_addresses_is_no_obstacle() {
    let lab = Lab::unlogged(Config::default());
    let theirs = json!({
        "id": "0b0f7c1e-51c4-4a0b-9a56-3f1d2c6e7a88",
        "name": "theirs",
        "type": "SNAT",
        "externalAddresses": "203.0.113.11",
        "internalAddresses": "172.30.1.0/24,172.30.2.0/24",
    });
    lab.sim.edit_edge_gateway("edge", |edge| edge.nat_rules.push(theirs)).unwrap();
    let rule = NatRule::builder().edge_gateway_id(edge(&lab)).name("out").rule_type(NatType::Snat);
    lab.apply(&only(rule.external_address("203.0.113.10").internal_address("172.30.0.0/24")));
    assert_eq!(lab.sim.edge_gateway("edge").unwrap().nat_rules.len(), 2);
}
