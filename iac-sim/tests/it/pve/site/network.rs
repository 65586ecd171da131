//! A node's bridges, VLANs and bonds.

use iac_sim::{Fault, When};
use serde_json::json;

use super::{Pve, members};

const NETWORK: &str = "/nodes/pve1/network";
const VMBR1: &str = "/nodes/pve1/network/vmbr1";

#[test]
fn a_staged_bridge_is_listed_but_of_no_use_until_a_reload() {
    let pve = Pve::logged().and_vm();
    pve.configure("net0=virtio,bridge=vmbr1");
    pve.post(NETWORK, "iface=vmbr1&type=bridge&autostart=1");
    let listing = pve.call("GET", NETWORK, "type=bridge").json();
    assert_eq!(members(&listing["data"][1], "iface active"), json!(["vmbr1", null]));
    let changes = listing["changes"].as_str().unwrap();
    let changed = changes.lines().skip(2).filter(|it| it.starts_with(['+', '-']) && it.len() > 1);
    assert_eq!(
        String::from_iter(changed),
        "+auto vmbr1+iface vmbr1 inet manual+\tbridge-fd 0+\tbridge-ports none+\tbridge-stp off"
    );
    assert!(pve.run_on_vm("POST", "status/start", "").contains("bridge 'vmbr1' does not exist"));

    assert_eq!(pve.run("PUT", NETWORK, ""), "OK");
    assert!(pve.call("GET", NETWORK, "").json()["changes"].is_null());
    assert_eq!(pve.get(VMBR1)["active"], 1);
    assert_eq!(pve.run_on_vm("POST", "status/start", ""), "OK");
    assert_eq!([pve.network_reloads("pve1"), pve.network_reloads("pve2")], [1, 0]);
    assert_eq!(pve.bridges("pve2"), ["vmbr0"]);
}

#[test]
fn a_reload_applies_everyones_edits_and_a_revert_discards_them() {
    let pve = Pve::logged();
    let stage_both = || {
        let theirs = [("iface", "vmbr7"), ("type", "bridge"), ("autostart", "1")];
        pve.pvesh("POST", NETWORK, &theirs).unwrap();
        pve.post(NETWORK, "iface=vmbr1&type=bridge&autostart=1");
        pve.post(NETWORK, "iface=vmbr2&type=bridge");
    };
    stage_both();
    pve.delete(NETWORK, "");
    assert_eq!(pve.staged_network_changes("pve1"), None);
    pve.refuses("GET", VMBR1, &["=> 400 interface does not exist"]);

    stage_both();
    pve.inject(When::request("PUT", NETWORK), Fault::fail_task("ifreload failed", &[]));
    assert_eq!(pve.run("PUT", NETWORK, ""), "ifreload failed");
    assert_eq!(pve.bridges("pve1"), ["vmbr0"]);
    pve.pvesh("PUT", NETWORK, &[]).unwrap();
    assert_eq!(pve.bridges("pve1"), ["vmbr0", "vmbr7", "vmbr1"], "vmbr2 has no autostart");

    pve.delete(VMBR1, "");
    assert_eq!(pve.bridges("pve1").len(), 3);
    assert_eq!(pve.run("PUT", NETWORK, ""), "OK");
    assert_eq!(pve.bridges("pve1"), ["vmbr0", "vmbr7"]);
}

#[test]
fn without_a_quorum_only_a_nodes_own_files_can_change() {
    let pve = Pve::logged();
    for node in ["pve2", "pve3"] {
        pve.set_node_online(node, false).unwrap();
    }
    pve.post(NETWORK, "iface=vmbr1&type=bridge");
    pve.refuses("POST", "/cluster/sdn/zones", &["zone=lab&type=simple => 500 no quorum"]);
    pve.refuses("PUT", "/nodes/pve1/firewall/options", &["enable=1 => 500 no quorum"]);
    pve.refuses("POST", "/access/groups", &["groupid=ops => 500 no quorum"]);
}

#[test]
fn an_edit_that_is_undone_leaves_no_changes() {
    let pve = Pve::logged();
    pve.post(NETWORK, "iface=vmbr1&type=bridge");
    pve.delete(VMBR1, "");
    assert_eq!(pve.staged_network_changes("pve1"), None);
}

#[test]
fn a_bridge_reads_back_as_its_file_parses() {
    let pve = Pve::logged();
    let read = |names| members(&pve.get(VMBR1), names);
    pve.post(
        NETWORK,
        "iface=vmbr1&type=bridge&address=10.1.0.2&netmask=255.255.255.0&cidr6=fd00::2/64&mtu=1400\
         &bridge_ports=eno3 eno2&bridge_vlan_aware=0&comments=one \nauto two",
    );
    assert_eq!(read("cidr netmask method mtu"), json!(["10.1.0.2/24", "24", "static", "1400"]));
    assert_eq!(read("bridge_ports comments"), json!(["eno2 eno3", "one\nauto two\n"]));
    assert_eq!(read("bridge_vlan_aware bridge_vids"), json!([1, "2-4094"]));
    assert_eq!(read("families cidr6"), json!([["inet", "inet6"], "fd00::2/64"]));

    pve.put(VMBR1, "type=bridge&delete=bridge_vlan_aware,mtu");
    assert_eq!(read("bridge_vlan_aware bridge_vids mtu"), json!([null, null, null]));
    assert_eq!(read("method cidr cidr6"), json!(["manual", "10.1.0.2/24", null]));
    pve.put(VMBR1, "type=bridge&delete=cidr");
    assert_eq!(read("cidr address"), json!([null, null]));
}

#[test]
fn bonds_and_vlans_are_known_by_their_names() {
    let pve = Pve::logged();
    let read = |name, names| members(&pve.get(&format!("{NETWORK}/{name}")), names);
    pve.post(NETWORK, "iface=bond0&type=bond&slaves=eno2 eno3&bond_xmit_hash_policy=layer2");
    assert_eq!(read("bond0", "bond_mode bond_xmit_hash_policy"), json!(["balance-rr", null]));
    assert_eq!(read("eno2", "autostart"), json!([1]));
    pve.post(NETWORK, "iface=bond0.20&type=vlan");
    pve.post(NETWORK, "iface=vlan30&type=vlan&vlan-raw-device=bond0&vlan-id=99");
    pve.post(NETWORK, "iface=storage&type=vlan&vlan-raw-device=bond0&vlan-id=40");
    for (name, id) in [("bond0.20", "20"), ("vlan30", "30"), ("storage", "40")] {
        assert_eq!(read(name, "type vlan-raw-device vlan-id"), json!(["vlan", "bond0", id]));
    }
    pve.refuses("DELETE", &format!("{NETWORK}/bond0"), &["=> 500 unable to find parent 'bond0'"]);
    pve.post(NETWORK, "iface=trunk&type=bond&slaves=eno4");
    assert_eq!(read("trunk", "type"), json!(["unknown"]));
}

#[test]
fn an_inconsistent_edit_is_refused_and_stages_nothing() {
    let pve = Pve::new();
    let cases = [
        "iface=vmbr0&type=bridge => 400 interface already exists",
        "iface=my-bridge&type=bridge => 400 invalid network interface name",
        "iface=vmbr1&type=bridge&bridge_ports=eno1 => 400 already used on interface 'vmbr0'",
        "iface=vmbr1&type=bridge&bridge_ports=eno9 => 500 unable to find bridge port 'eno9'",
        "iface=vmbr1&type=bridge&bridge_ports=eno2&mtu=9000 => 500 mtu 1500 is lower than",
        "iface=vmbr1&type=bridge&gateway=10.0.0.1 => 400 Default gateway already exists",
        "iface=vmbr1&type=bridge&bridge_vids=30-20 => 400 invalid VLAN",
        "iface=vmbr1&type=bridge&cidr6=ff02::1/64 => 400 cannot be used as host",
        "iface=vmbr1&type=OVSBridge => 500 Open VSwitch is not installed",
        "iface=bond0&type=bond&slaves=vmbr0 => 500 wrong interface type on slave",
        "iface=bond0&type=bond&slaves=eno2&bond-primary=eno3 => 500 is not a slave",
        "iface=eno2.5000&type=vlan => 500 should be <= 4094",
        "iface=lab&type=vlan&vlan-raw-device=eno2 => 500 missing vlan-id option",
    ];
    pve.refuses("POST", NETWORK, &cases);
    let cases = ["mtu=1400 => 400 missing", "type=eth&cidr=10.0.0.2/24 => 500 if bridged in vmbr0"];
    pve.refuses("PUT", &format!("{NETWORK}/eno1"), &cases);
    assert_eq!(pve.staged_network_changes("pve1"), None);
}
