//! Routed networks, NAT, IP sets and the firewall.

use iac_sim::vcd::{Config, Nic, Quirk};
use iac_sim::{Fault, When};
use serde_json::{Value, json};

use super::client::Vcd;

fn routed(vcd: &Vcd, name: &str, gateway: &str, [first, last]: [&str; 2]) -> Value {
    let edge = vcd.edge_gateway("edge").unwrap();
    let pool = json!({"values": [{"startAddress": first, "endAddress": last}]});
    json!({
        "name": name,
        "ownerRef": {"id": edge.vdc},
        "networkType": "NAT_ROUTED",
        "connection": {"routerRef": {"id": edge.id}},
        "subnets": {"values": [{"gateway": gateway, "prefixLength": 24, "ipRanges": pool}]},
    })
}

fn rules_path(vcd: &Vcd, kind: &str) -> String {
    format!("edgeGateways/{}/{kind}/rules", vcd.edge_gateway("edge").unwrap().id)
}

fn snat() -> Value {
    json!({"name": "out", "type": "SNAT", "externalAddresses": "203.0.113.10", "internalAddresses": ""})
}

#[test]
fn a_network_is_checked_and_cannot_go_while_in_use() {
    let vcd = Vcd::logged();
    let pool = ["10.0.0.10", "10.0.0.19"];
    let cases = [
        (routed(&vcd, "app-net", "10.0.0.1", pool), "DUPLICATE_NAME"),
        (routed(&vcd, "dmz", "10.0.1.1", pool), "not within the subnet"),
        (routed(&vcd, "dmz", "10.0.0.10", pool), "includes the gateway"),
        (routed(&vcd, "dmz", "172.30.5.1", ["172.30.5.2", "172.30.5.3"]), "overlaps"),
    ];
    for (body, message) in cases {
        vcd.cloud("POST", "orgVdcNetworks", &body).refused(400, message);
    }
    let created = vcd.cloud("POST", "orgVdcNetworks", &routed(&vcd, "dmz", "10.0.0.1", pool));
    assert_eq!(created.body, "");
    let path = format!("orgVdcNetworks/{}", vcd.succeeds(created).one("Owner@id"));

    vcd.create_vapp(vcd.vdc(), "shop", &["dmz"]).unwrap();
    vcd.create_vm("shop", "a", "alma-9").unwrap();
    vcd.edit_vm("a", |vm| vm.nics = vec![Nic::pool(0, "dmz")]).unwrap();
    let update = |gateway, pool| vcd.cloud("PUT", &path, &routed(&vcd, "dmz", gateway, pool));
    update("10.0.0.2", pool).refused(400, "cannot be changed");
    update("10.0.0.1", ["10.0.0.11", "10.0.0.19"]).refused(400, "10.0.0.10 is in use");
    let delete = || vcd.call("DELETE", &format!("/cloudapi/1.0.0/{path}"));
    delete().refused(400, "in use by vApp");
    vcd.delete("shop").unwrap();
    vcd.succeeds(delete());
    assert_eq!(vcd.network("dmz"), None);
}

#[test]
fn nat_rules_share_names_tell_no_id_and_page_by_cursor() {
    let vcd = Vcd::with(Config::default().largest_page(2).log_to_env_dir());
    let path = rules_path(&vcd, "nat");
    for _ in 0..3 {
        assert_eq!(vcd.succeeds(vcd.cloud("POST", &path, &snat())).one("Owner@name"), "edge");
    }
    let first = vcd.get(&format!("/cloudapi/1.0.0/{path}"));
    assert_eq!(first.json()["resultTotal"], Value::Null);
    let second = vcd.get(first.header("link").unwrap().split(['<', '>']).nth(1).unwrap());
    assert_eq!(second.json()["values"], json!(vcd.edge_gateway("edge").unwrap().nat_rules[2..]));
    assert_eq!(second.header("link"), None);
}

#[test]
fn a_nat_rules_version_must_be_current_and_by_a_quirk_present() {
    for (vcd, without) in [(Vcd::new(), 202), (Vcd::quirky(Quirk::NatNeedsVersion), 400)] {
        vcd.succeeds(vcd.cloud("POST", &rules_path(&vcd, "nat"), &snat()));
        let stored = vcd.edge_gateway("edge").unwrap().nat_rules.remove(0);
        let path = format!("{}/{}", rules_path(&vcd, "nat"), stored["id"].as_str().unwrap());
        vcd.succeeds(vcd.cloud("PUT", &path, &stored));
        vcd.cloud("PUT", &path, &stored).refused(409, "changed by someone else");
        assert_eq!(vcd.cloud("PUT", &path, &snat()).status, without);
    }
}

#[test]
fn bad_nat_rules_are_refused() {
    let vcd = Vcd::new();
    let cases = [
        ("type", json!("DNAT"), "needs internalAddresses"),
        ("type", json!("snat"), "not one of"),
        ("internalAddresses", Value::Null, "must not be null"),
        ("externalAddresses", json!("203.0.113"), "not a valid IP address"),
        ("dnatExternalPort", json!("70000"), "not a port"),
        ("enabled", json!("yes"), "Invalid value"),
        ("enable", json!(true), "Unrecognized field"),
    ];
    for (field, value, message) in cases {
        let mut rule = snat();
        rule[field] = value;
        vcd.cloud("POST", &rules_path(&vcd, "nat"), &rule).refused(400, message);
    }
}

#[test]
fn the_firewall_is_replaced_whole_and_pins_its_ip_sets() {
    let vcd = Vcd::logged();
    let edge = vcd.edge_gateway("edge").unwrap();
    let set = json!({"name": "office", "typeValue": "IP_SET", "ownerRef": {"id": edge.id}, "ipAddresses": ["192.0.2.0/24"]});
    let id = vcd.succeeds(vcd.cloud("POST", "firewallGroups", &set)).one("Owner@id");
    for (context, count) in [(&edge.id, 1), (&edge.vdc, 1), (&id, 0)] {
        let found = vcd
            .get(&format!("/cloudapi/1.0.0/firewallGroups/summaries?filter=_context=={context}"))
            .json();
        assert_eq!(
            (&found["resultTotal"], &found["values"][0]["ipAddresses"]),
            (&json!(count), &Value::Null)
        );
    }

    let put = |rules| {
        vcd.cloud("PUT", &rules_path(&vcd, "firewall"), &json!({"userDefinedRules": rules}))
    };
    let from_office =
        json!({"name": "in", "actionValue": "ALLOW", "sourceFirewallGroups": [{"id": id}]});
    vcd.succeeds(put(json!([from_office, {"name": "rest", "actionValue": "REJECT"}])));
    let delete = || vcd.call("DELETE", &format!("/cloudapi/1.0.0/firewallGroups/{id}"));
    delete().refused(400, "in use by rule");

    let rest = vcd.edge_gateway("edge").unwrap().firewall_rules.remove(1);
    vcd.succeeds(put(json!([rest])));
    assert_eq!(
        Vec::from_iter(vcd.edge_gateway("edge").unwrap().firewall_rules.iter().map(|it| &it["id"])),
        [&rest["id"]]
    );
    vcd.succeeds(delete());
    put(json!([from_office])).refused(400, "does not exist");
}

#[test]
fn a_gateway_takes_one_change_at_a_time() {
    let vcd = Vcd::logged();
    vcd.inject(When::request("POST", "**"), Fault::hold_task());
    vcd.cloud("POST", &rules_path(&vcd, "nat"), &snat());
    let network = routed(&vcd, "dmz", "10.0.0.1", ["10.0.0.10", "10.0.0.19"]);
    vcd.cloud("POST", "orgVdcNetworks", &network).refused(400, "BUSY_ENTITY");
    vcd.cloud("PUT", &rules_path(&vcd, "firewall"), &json!({})).refused(400, "BUSY_ENTITY");
}
