//! Listings, nodes and pools.

use std::net::TcpStream;
use std::time::Duration;

use iac_sim::pve::{Config, Datastore, Simulator};
use serde_json::json;

use crate::pve::client::Pve;

#[test]
fn the_default_cluster_is_as_documented() {
    let pve = Pve::logged();
    assert_eq!(pve.get("/version")["release"], "9.1");
    assert_eq!(pve.column("/nodes", "node"), ["pve1", "pve2", "pve3"]);
    assert_eq!(pve.column("/nodes/pve3/network?type=any_bridge", "iface"), ["vmbr0"]);
    assert_eq!(pve.column("/storage", "storage"), ["local", "local-lvm", "fast-ssd"]);
    assert_eq!(pve.column("/nodes/pve1/storage?content=images", "shared"), [0, 1]);
    assert_eq!(pve.get("/nodes/pve1/storage/local/status")["content"], "iso,import,vztmpl");
    assert_eq!(pve.column("/cluster/resources", "id").len(), 3 + 3 * 3);
}

#[test]
fn the_layout_is_configurable() {
    let config = Config::default()
        .nodes(["east", "west"])
        .bridge_on("west", "vmbr1")
        .datastores([Datastore::new("tank", "zfspool").only_on(["west"])]);
    let pve = Pve::with(config.log_to_env_dir());
    assert_eq!(pve.column("/nodes/east/network?type=bridge", "iface"), ["vmbr0"]);
    assert_eq!(pve.column("/nodes/west/network?type=bridge", "iface"), ["vmbr0", "vmbr1"]);
    assert_eq!(pve.column("/nodes/east/storage", "enabled"), [0]);
    let refused = pve.create_vm("east", 100, &[("scsi0", "tank:1")]).unwrap_err();
    assert_eq!(refused.to_string(), "storage 'tank' is not available on node 'east'");
    assert_eq!(pve.vms(), []);
}

#[test]
fn a_contradictory_layout_is_refused() {
    let error = |config| Simulator::start(config).unwrap_err().to_string();
    assert!(error(Config::default().nodes(["a", "a"])).ends_with("node 'a' is given twice"));
    assert!(
        error(Config::default().bridge_on("pve9", "vmbr1"))
            .contains("'pve9' is not one of the nodes")
    );
    let iso_on_lvm = Datastore::new("vg", "lvm").content(["iso"]);
    assert!(error(Config::default().datastore(iso_on_lvm)).contains("cannot hold 'iso'"));
}

#[test]
fn each_simulator_has_an_authority_of_its_own() {
    let authority =
        |pve: &Pve, node| pve.get(&format!("/nodes/{node}/certificates/info"))[0].take();
    let (one, other) = (Pve::logged(), Pve::new());
    let root = authority(&one, "pve1");
    assert_eq!(
        (&root["filename"], &root["pem"]),
        (&json!("pve-root-ca.pem"), &json!(one.ca_pem()))
    );
    assert_eq!(root["fingerprint"], authority(&one, "pve2")["fingerprint"]);
    assert_ne!(root["fingerprint"], authority(&other, "pve1")["fingerprint"]);
}

#[test]
fn a_simulator_starts_and_stops_inside_a_runtime() {
    tokio::runtime::Builder::new_current_thread().build().unwrap().block_on(async {
        let pve = Pve::new();
        let mut connection = TcpStream::connect(pve.address()).unwrap();
        assert_eq!(pve.get("/cluster/nextid"), "100");
        drop(pve);
        assert_eq!(std::io::Read::read(&mut connection, &mut [0]).unwrap_or(0), 0);
    });
}

#[test]
fn a_node_that_is_down_is_a_595_but_its_guests_stay_listed() {
    let pve = Pve::logged().and_running_vm();
    pve.set_node_online("pve1", false).unwrap();
    let reply = pve.on_vm("GET", "config", "");
    assert_eq!((reply.status, reply.body.as_str()), (595, ""));
    assert_eq!(pve.column("/nodes", "status"), ["offline", "online", "online"]);
    assert_eq!(pve.column("/cluster/resources?type=vm", "node"), ["pve1"]);

    pve.move_vm(100, "pve2").unwrap();
    assert_eq!(pve.column("/nodes/pve2/qemu?full=1", "status"), ["running"]);
    pve.set_node_online("pve3", false).unwrap();
    assert_eq!(pve.get("/cluster/status")[0]["quorate"], 0);
    assert_eq!(
        pve.call("POST", "/nodes/pve2/qemu", "vmid=101").line(),
        "500 cluster not ready - no quorum?"
    );
}

#[test]
fn names_and_power_states_in_the_resource_list_lag() {
    let pve =
        Pve::with(Config::default().statistics_delay(Duration::from_secs(3600)).log_to_env_dir())
            .and_vm();
    let listed = || pve.get("/cluster/resources?type=vm")[0].take();
    assert_eq!(
        listed(),
        json!({"id": "qemu/100", "type": "qemu", "vmid": 100, "node": "pve1", "status": "unknown"})
    );

    pve.push_statistics();
    pve.configure("name=api&tags=new");
    pve.start_vm(100).unwrap();
    let stale = listed();
    assert_eq!([&stale["name"], &stale["status"], &stale["tags"]], ["web", "stopped", "new"]);
    assert_eq!(stale["maxdisk"], 8u64 << 30);
    assert_eq!(pve.column("/nodes/pve1/qemu", "status"), ["running"]);
}

#[test]
fn tasks_are_listed_newest_first_and_filtered() {
    let pve = Pve::logged().and_vm();
    for action in ["start", "start", "stop"] {
        pve.run_on_vm("POST", &format!("status/{action}"), "");
    }
    pve.run("POST", "/nodes/pve1/qemu", "vmid=101");
    let kinds = |query| pve.column(&format!("/nodes/pve1/tasks?{query}"), "type");
    assert_eq!(kinds("vmid=100"), ["qmstop", "qmstart", "qmstart"]);
    assert_eq!(kinds("start=1&limit=1"), ["qmstop"]);
    assert_eq!(kinds("errors=1"), ["qmstart"]);
    assert_eq!(kinds("typefilter=qmstart&statusfilter=ok&userfilter=iac"), ["qmstart"]);
    assert!(kinds("until=1").is_empty() && pve.column("/nodes/pve2/tasks", "type").is_empty());
}

#[test]
fn pool_membership_is_not_idempotent() {
    let pve = Pve::with(Config::default().pool("old").log_to_env_dir());
    pve.call("POST", "/pools", "poolid=new").data();
    pve.run("POST", "/nodes/pve1/qemu", "vmid=100&pool=old");
    assert!(pve.config()["pool"].is_null());
    assert_eq!(pve.column("/cluster/resources?type=vm", "pool"), ["old"]);

    let add = |more| pve.call("PUT", "/pools", &format!("poolid=new&vms=100&{more}")).status;
    assert_eq!([add(""), add("allow-move=1"), add("allow-move=1")], [500, 200, 500]);
    assert_eq!(pve.get("/pools?poolid=new")[0]["members"][0]["vmid"], 100);
    let delete = |pool| pve.call("DELETE", "/pools", &format!("poolid={pool}")).status;
    assert_eq!([delete("new"), delete("old")], [500, 200]);
}
