//! VMs under the HA manager, whose tasks only hand a request over.

use std::time::Duration;

use iac_sim::pve;
use pve_client::{Nic, VmBuilder};

use super::lab::*;

fn shared() -> VmBuilder {
    bare().vm_id(100).disk(disk(0, 8).datastore("fast-ssd")).nic(Nic::bridge("vmbr0"))
}

fn lab_with(vm: VmBuilder) -> Lab {
    let lab =
        Lab::with(pve::Config::default().ha_delay(Duration::from_millis(40)).log_to_env_dir());
    lab.apply(&only(vm));
    lab.sim.set_ha_managed(100, true).unwrap();
    lab
}

#[test]
fn apply_waits_for_the_manager_to_restart_move_and_stop_it() {
    let lab = lab_with(shared());
    lab.try_apply(&only(shared().node("pve2").cores(2))).unwrap();
    let vm = lab.web();
    assert_eq!((vm.node.as_str(), vm.option("cores"), vm.running), ("pve2", Some("2"), true));
    lab.destroy_all();

    let tasks = lab.sim.tasks().into_iter().map(|task| task.kind);
    let handed_over: Vec<String> = tasks.filter(|kind| kind.starts_with("ha")).collect();
    assert_eq!(handed_over, ["hamigrate", "hastop", "hastart", "hastop"]);
}

#[test]
fn a_start_that_the_manager_gives_up_on_ends_the_wait() {
    let lab = lab_with(shared().started(false));
    lab.sim.set_option(100, "net1", "virtio,bridge=missing").unwrap();
    assert_says(lab.try_apply(&only(shared())).unwrap_err(), &["HA manager has given up"]);
}
