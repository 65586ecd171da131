//! Configuring HA resources and rules.

use serde_json::json;

use super::{Pve, members};

const RESOURCES: &str = "/cluster/ha/resources";
const RULES: &str = "/cluster/ha/rules";

fn with_resources(count: u32) -> Pve {
    let pve = Pve::logged();
    for vmid in 100..100 + count {
        pve.create_vm("pve1", vmid, &[]).unwrap();
        pve.post(RESOURCES, &format!("sid={vmid}"));
    }
    pve
}

#[test]
fn the_manager_brings_a_guest_to_its_configured_state() {
    let pve = with_resources(1);
    let resource = format!("{RESOURCES}/vm:100");
    let seen = || json!([pve.vm(100).unwrap().running, pve.get(&resource)["state"]]);
    assert_eq!(seen(), json!([true, null]));
    pve.put(&resource, "state=stopped");
    assert_eq!(seen(), json!([false, "stopped"]));
    pve.run_on_vm("POST", "status/start", "");
    assert_eq!(seen(), json!([true, "started"]));

    pve.put(&resource, "state=ignored");
    pve.run_on_vm("POST", "status/stop", "");
    assert_eq!(seen(), json!([false, "ignored"]));
    assert_eq!(Vec::from_iter(pve.tasks().into_iter().map(|it| it.kind)), ["hastart", "qmstop"]);
    pve.refuses("DELETE", "/nodes/pve1/qemu/100", &["=> 500 used in HA resources"]);
    pve.delete(&resource, "");
    pve.refuses("GET", &resource, &["=> 500 no such resource 'vm:100'"]);
}

#[test]
fn a_resource_in_error_has_to_be_disabled_first() {
    let pve = Pve::logged().and_vm();
    let resource = format!("{RESOURCES}/vm:100");
    pve.configure("net0=virtio,bridge=vmbr9");
    pve.post(RESOURCES, "sid=vm:100&max_restart=2&comment=Web");
    pve.refuses("PUT", &resource, &["state=started => 500 in error state"]);
    pve.put(&resource, "state=disabled&delete=comment");
    assert_eq!(pve.column("/cluster/resources?type=vm", "hastate"), ["disabled"]);
    assert_eq!(members(&pve.get(&resource), "max_restart comment"), json!([2, null]));
    pve.refuses("PUT", &resource, &["failback=0&digest=stale => 500 detected modified"]);
    let cases = [
        "sid=vm:100 => 500 already defined",
        "sid=ct:100 => 500 does not exist",
        "sid=vm:100&group=old => 500 ha groups have been migrated to rules",
    ];
    pve.refuses("POST", RESOURCES, &cases);
    pve.refuses("GET", "/cluster/ha/groups", &["=> 500 migrated to rules"]);
}

#[test]
fn a_rule_that_cannot_be_kept_is_refused() {
    let pve = with_resources(4);
    pve.post(RULES, "rule=home&type=node-affinity&resources=vm:100&nodes=pve2:0,pve1:2");
    assert_eq!(pve.column(RULES, "nodes"), ["pve1:2,pve2"]);
    let about_nodes = [
        "resources=vm:100&nodes=pve1 => 500 already used in another node affinity rule",
        "resources=vm:999&nodes=pve1 => 500 unmanaged resource(s) vm:999",
        "resources=vm:101&nodes=pve9 => 500 non-existent node(s) pve9",
    ];
    let about_resources = [
        "vm:101 => 500 less than two resources",
        "vm:100,vm:101 => 500 multiple priorities",
        "vm:100,vm:101,vm:102,vm:103 => 500 more resources than available nodes",
    ];
    for case in about_nodes {
        pve.refuses("POST", RULES, &[&format!("rule=new&type=node-affinity&{case}")]);
    }
    for case in about_resources {
        let rule = "rule=new&type=resource-affinity&affinity=negative";
        pve.refuses("POST", RULES, &[&format!("{rule}&resources={case}")]);
    }
    assert_eq!(pve.column(RULES, "rule"), ["home"]);
}

#[test]
fn a_resource_leaves_its_rules_when_it_goes() {
    let pve = with_resources(2);
    let rule = format!("{RULES}/apart");
    pve.post(RULES, "rule=apart&type=resource-affinity&affinity=negative&resources=vm:101,vm:100");
    for (change, disabled) in [("disable=1", json!(1)), ("delete=disable", json!(null))] {
        pve.put(&rule, &format!("type=resource-affinity&{change}"));
        assert_eq!(pve.get(&rule)["disable"], disabled);
    }
    pve.delete(&format!("{RESOURCES}/vm:101"), "");
    assert_eq!(pve.get(&rule)["resources"], "vm:100");
    assert!(pve.get(&rule)["errors"].is_object());
    pve.stop_vm(100).unwrap();
    assert_eq!(pve.run("DELETE", "/nodes/pve1/qemu/100", "purge=1"), "OK");
    pve.refuses("GET", &rule, &["=> 500 no such ha rule 'apart'"]);
}

#[test]
fn a_container_joins_and_leaves_the_site_as_a_vm_does() {
    let pve = Pve::logged();
    let container = "/nodes/pve1/lxc/200";
    pve.post("/cluster/sdn/zones", "zone=lab&type=simple");
    pve.post("/cluster/sdn/vnets", "vnet=apps&zone=lab");
    pve.run("PUT", "/cluster/sdn", "");
    let options = [("rootfs", "local-lvm:2"), ("net0", "name=eth0,bridge=apps")];
    pve.create_container("pve1", 200, &options).unwrap();
    pve.post("/pools", "poolid=prod");
    pve.put("/pools", "poolid=prod&vms=200");
    pve.post(&format!("{container}/firewall/rules"), "type=in&action=DROP");
    pve.post(RESOURCES, "sid=200");
    pve.post(RULES, "rule=home&type=node-affinity&resources=ct:200&nodes=pve1");
    assert_eq!(members(&pve.get(RESOURCES)[0], "sid type"), json!(["ct:200", "ct"]));
    let member = &pve.get("/pools/prod")["members"][0];
    assert_eq!(members(member, "type status hastate"), json!(["lxc", "running", "started"]));

    pve.put(&format!("{RESOURCES}/ct:200"), "state=stopped");
    assert_eq!(pve.run("DELETE", container, "purge=1"), "OK");
    for listing in [RESOURCES, RULES, &format!("{container}/firewall/rules")] {
        assert_eq!(pve.get(listing), json!([]), "{listing}");
    }
}
