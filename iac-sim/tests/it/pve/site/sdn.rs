//! Zones, vnets and subnets, and committing them.

use serde_json::json;

use super::{Pve, members};

const SDN: &str = "/cluster/sdn";
const LOCK: &str = "/cluster/sdn/lock";
const ZONES: &str = "/cluster/sdn/zones";
const VNETS: &str = "/cluster/sdn/vnets";
const APPS: &str = "/cluster/sdn/vnets/apps";
const SUBNETS: &str = "/cluster/sdn/vnets/apps/subnets";

fn with_vnet(pve: Pve) -> Pve {
    pve.post(ZONES, "zone=lab&type=simple&nodes=pve2,pve1&ipam=pve");
    pve.post(VNETS, "vnet=apps&zone=lab&alias=Applications");
    pve
}

#[test]
fn guests_can_use_a_vnet_on_its_zones_nodes_once_it_is_committed() {
    let pve = with_vnet(Pve::logged().and_vm());
    let start = || pve.run_on_vm("POST", "status/start", "");
    pve.configure("net0=virtio,bridge=apps,tag=5");
    assert!(start().contains("bridge 'apps' does not exist"));

    assert_eq!(pve.run("PUT", SDN, ""), "OK");
    assert_eq!((pve.sdn_commits(), pve.sdn_is_pending()), (1, false));
    assert_eq!(pve.column("/nodes/pve1/network?type=any_bridge", "iface"), ["vmbr0", "apps"]);
    assert_eq!(pve.bridges("pve3"), ["vmbr0"]);
    assert!(start().contains("vm vlans are not allowed on vnet apps"));
    pve.configure("net0=virtio,bridge=apps");
    pve.move_vm(100, "pve3").unwrap();
    assert!(pve.start_vm(100).unwrap_err().to_string().contains("not allowed on this node"));
    pve.move_vm(100, "pve1").unwrap();
    assert_eq!(start(), "OK");

    pve.post("/cluster/firewall/rules", "type=in&action=ACCEPT&source=+sdn/apps-all");
    pve.deny("/sdn/zones/lab", "SDN.Use").unwrap();
    assert_eq!(pve.on_vm("PUT", "config", "net1=virtio,bridge=apps").status, 403);
}

#[test]
fn the_pending_view_sets_the_staged_values_beside_the_running_ones() {
    let pve = with_vnet(Pve::logged());
    let pending = || members(&pve.get(&format!("{VNETS}?pending=1"))[0], "state alias pending");
    assert_eq!(pending(), json!(["new", null, {"zone": "lab", "alias": "Applications"}]));
    assert_eq!(pve.get(&format!("{VNETS}?running=1")), json!([]));
    assert_eq!(pve.get(&format!("{ZONES}/lab"))["nodes"], "pve1,pve2");
    pve.run("PUT", SDN, "");
    assert_eq!(pending(), json!([null, "Applications", null]));
    assert_eq!(pve.get(&format!("{APPS}?running=1")).get("digest"), Some(&json!(null)));

    let digest = pve.get(APPS)["digest"].as_str().unwrap().to_owned();
    pve.put(APPS, &format!("isolate-ports=1&delete=alias&digest={digest}"));
    let changes = json!({"alias": "deleted", "isolate-ports": 1});
    assert_eq!(pending(), json!(["changed", "Applications", changes]));
    pve.refuses("PUT", APPS, &[&format!("alias=x&digest={digest} => 500 detected modified")]);

    pve.delete(APPS, "");
    assert_eq!(pending(), json!(["deleted", "Applications", {}]));
    pve.refuses("GET", APPS, &["pending=1 => 500 sdn vnet 'apps' does not exist"]);
    pve.post("/cluster/sdn/rollback", "");
    assert_eq!(pve.get(APPS)["alias"], "Applications");
    assert!(!pve.sdn_is_pending());
}

#[test]
fn the_lock_keeps_others_out_until_it_is_released_explicitly() {
    let pve = with_vnet(Pve::logged());
    pve.refuses("POST", LOCK, &["=> 500 configuration has pending changes"]);
    let token = format!("lock-token={}", pve.post(LOCK, "allow-pending=1").as_str().unwrap());
    for (method, path) in [("POST", LOCK), ("DELETE", LOCK), ("PUT", SDN), ("DELETE", APPS)] {
        pve.refuses(method, path, &["=> 500 invalid lock token provided!"]);
    }
    assert!(pve.pvesh("PUT", APPS, &[("alias", "Theirs")]).is_err());

    pve.put(APPS, &format!("alias=Ours&{token}"));
    pve.run("PUT", SDN, &token);
    assert!(pve.sdn_is_locked());
    pve.run("PUT", SDN, &format!("{token}&release-lock=1"));
    assert!(!pve.sdn_is_locked());
    pve.pvesh("POST", LOCK, &[]).unwrap();
    pve.delete(LOCK, "force=1");
    assert!(!pve.sdn_is_locked());
}

#[test]
fn a_commit_applies_staged_interfaces_too_and_ends_well_though_a_node_failed() {
    let pve = Pve::logged();
    pve.post("/nodes/pve1/network", "iface=vmbr1&type=bridge&autostart=1");
    pve.post(ZONES, "zone=tagged&type=vlan&bridge=vmbr1");
    pve.post(VNETS, "vnet=dmz&zone=tagged&tag=40");
    pve.set_node_online("pve3", false).unwrap();
    assert_eq!(pve.run("PUT", SDN, ""), "OK");
    pve.set_node_online("pve3", true).unwrap();

    let seen = ["pve1", "pve2", "pve3"].map(|node| {
        let zones = format!("/nodes/{node}/sdn/zones");
        let status = pve.get(&zones)[0]["status"].take();
        assert_eq!(pve.get(&format!("{zones}/tagged/content"))[0]["status"], status);
        json!([status, pve.network_reloads(node), pve.bridges(node).join(" ")])
    });
    let expected = json!([
        ["available", 1, "vmbr0 vmbr1 dmz"],
        ["error", 1, "vmbr0"],
        ["pending", 0, "vmbr0"]
    ]);
    assert_eq!(json!(seen), expected);
}

#[test]
fn a_subnet_is_named_after_its_zone_and_holds_its_vnet_in_place() {
    let pve = with_vnet(Pve::logged());
    let subnet = format!("{SUBNETS}/lab-10.0.0.0-24");
    let range =
        |start, end| format!("dhcp-range=start-address=10.0.{start},end-address=10.0.{end}");
    let first = range("0.10", "0.20");
    pve.post(SUBNETS, &format!("type=subnet&subnet=10.0.0.0/24&snat=1&{first}"));
    let ranges = json!([{"start-address": "10.0.0.10", "end-address": "10.0.0.20"}]);
    assert_eq!(
        members(&pve.get(&subnet), "zone vnet cidr snat dhcp-range"),
        json!(["lab", "apps", "10.0.0.0/24", 1, ranges])
    );
    let cases = [
        "gateway=10.9.0.1 => 500 is not in subnet 10.0.0.0/24",
        &format!("{} => 500 end-address 10.0.1.9 is not in subnet", range("0.9", "1.9")),
        &format!("{} => 500 must be smaller", range("0.9", "0.8")),
        &format!("{first}&{} => 500 must not overlap", range("0.20", "0.30")),
    ];
    pve.refuses("PUT", &subnet, &cases);
    let zone = format!("{ZONES}/lab");
    pve.refuses("PUT", &zone, &["delete=ipam => 500 can't change ipam"]);
    pve.refuses("PUT", APPS, &["vlanaware=1 => 500 not compatible with subnets"]);
    pve.refuses("DELETE", APPS, &["=> 500 Can't delete vnet if subnets exists"]);
    pve.refuses("DELETE", &zone, &["=> 500 zone lab is used by vnet apps"]);
    for path in [&subnet, APPS, &zone] {
        pve.delete(path, "");
    }
    assert!(!pve.sdn_is_pending());
}

#[test]
fn each_type_of_zone_has_its_own_options_and_rules_for_tags() {
    let pve = with_vnet(Pve::new());
    let cases = [
        "zone=lab&type=simple => 500 sdn zone object ID 'lab' already defined",
        "zone=toolongid&type=simple => 400 8 characters",
        "zone=a-b&type=simple => 400 illegal characters",
        "zone=new&type=simple&bridge=vmbr0 => 500 unexpected property 'bridge'",
        "zone=new&type=simple&ipam=netbox => 500 netbox not existing",
        "zone=new&type=vlan => 500 missing value for required option 'bridge'",
        "zone=new&type=vxlan => 500 exactly one of peers / fabric",
        "zone=new&type=evpn&controller=bgp&vrf-vxlan=9 => 500 controller bgp don't exist",
    ];
    pve.refuses("POST", ZONES, &cases);
    pve.post(ZONES, "zone=tagged&type=vlan&bridge=vmbr0");
    pve.post(VNETS, "vnet=dmz&zone=tagged&tag=40");
    for zone in ["east", "west"] {
        pve.post(ZONES, &format!("zone={zone}&type=vxlan&peers=192.0.2.11"));
    }
    pve.post(VNETS, "vnet=far&zone=east&tag=40");
    let cases = [
        "vnet=new&zone=nowhere => 500 cannot lookup undefined type",
        "vnet=new&zone=lab&tag=5 => 500 not allowed on simple zone",
        "vnet=new&zone=tagged => 500 missing vlan tag",
        "vnet=new&zone=tagged&tag=40 => 500 tag 40 already exist in vnet dmz",
        "vnet=new&zone=west&tag=40 => 500 already exist in vnet far in zone east",
    ];
    pve.refuses("POST", VNETS, &cases);
}
