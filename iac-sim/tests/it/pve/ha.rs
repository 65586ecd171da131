//! VMs under high availability.

use std::time::Duration;

use iac_sim::pve::Config;
use serde_json::json;

use super::client::{Pve, VM};

#[test]
fn tasks_only_hand_the_request_over() {
    let config = Config::default().ha_delay(Duration::from_secs(3600));
    let pve = Pve::with(config.log_to_env_dir()).and_vm();
    pve.set_ha_managed(100, true).unwrap();
    assert_eq!(pve.column("/cluster/ha/resources", "sid"), ["vm:100"]);
    let seen = || {
        let vm = pve.vm(100).unwrap();
        json!([vm.node, vm.running, pve.column("/cluster/resources?type=vm", "hastate")[0]])
    };
    let steps = [
        (
            "pve1",
            "status/start",
            "",
            json!(["pve1", false, "started"]),
            json!(["pve1", true, "started"]),
        ),
        (
            "pve1",
            "migrate",
            "target=pve2&online=1",
            json!(["pve1", true, "migrate"]),
            json!(["pve2", true, "started"]),
        ),
        (
            "pve2",
            "status/shutdown",
            "",
            json!(["pve2", true, "request_stop"]),
            json!(["pve2", false, "stopped"]),
        ),
    ];
    for (node, endpoint, params, before, after) in steps {
        assert_eq!(pve.run("POST", &format!("/nodes/{node}/qemu/100/{endpoint}"), params), "OK");
        assert_eq!(seen(), before);
        pve.run_ha_manager();
        assert_eq!(seen(), after);
    }
    let kinds = Vec::from_iter(pve.tasks().into_iter().map(|task| task.kind));
    assert_eq!(kinds, ["hastart", "hamigrate", "hastop"]);
    assert_eq!(pve.get("/cluster/ha/resources/vm:100")["state"], "stopped");
}

#[test]
fn a_failed_start_shows_only_in_the_state_and_destroying_needs_purge() {
    let pve = Pve::logged().and_vm();
    pve.set_ha_managed(100, true).unwrap();
    pve.set_option(100, "net0", "virtio,bridge=vmbr9").unwrap();
    assert_eq!(pve.run_on_vm("POST", "status/start", ""), "OK");
    let status = pve.get(&format!("{VM}/status/current"));
    assert_eq!(
        json!([status["status"], status["ha"]]),
        json!(["stopped", {"managed": 1, "state": "error"}])
    );

    let overrule = pve.on_vm("POST", "status/stop", "overrule-shutdown=1");
    assert_eq!(overrule.complaint("overrule-shutdown"), "Not applicable for HA resources.");
    assert!(pve.call("DELETE", VM, "").line().ends_with("purge parameter not set."));
    assert_eq!(pve.run("DELETE", VM, "purge=1"), "OK");
    assert_eq!(pve.get("/cluster/ha/resources"), json!([]));
}
