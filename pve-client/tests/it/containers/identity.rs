//! Telling a container from another with its id, and importing one.

use iac_sim::{Fault, When};

use super::*;
use crate::resources::lab::*;

fn add_stranger(lab: &Lab, vmid: u32) {
    let options =
        [("hostname", "stranger"), ("rootfs", "local-lvm:1"), ("net0", "name=eth0,bridge=vmbr0")];
    lab.sim.create_container("pve1", vmid, &options).unwrap();
}

#[test]
fn a_stranger_under_the_same_id_is_left_alone() {
    let lab = lab();
    lab.apply(&only(container()));
    lab.sim.set_option(100, "hostname", "renamed").unwrap();
    assert_says(lab.apply(&only(container())), &["0 to add, 1 to change"]);

    lab.sim.delete_vm(100).unwrap();
    add_stranger(&lab, 100);
    assert_says(lab.apply(&only(container())), &["1 to add"]);
    lab.try_destroy().unwrap();
    assert_eq!(lab.sim.container(100).unwrap().option("hostname"), Some("stranger"));
}

#[test]
fn without_a_nic_another_name_stops_the_run_unless_we_gave_it() {
    let lab = lab();
    lab.apply(&only(anywhere().name("old")));
    let config = || When::request("PUT", "/nodes/*/lxc/*/config");
    lab.sim.inject(config(), Fault::status_after_acting(400, "cut off"));
    lab.try_apply(&only(anywhere())).unwrap_err();
    assert!(lab.plan(&only(anywhere())).is_empty());

    lab.sim.set_option(100, "hostname", "renamed").unwrap();
    assert_says(lab.refusal(&only(anywhere())), &["may be another", "state rm"]);
}

#[test]
fn an_id_that_a_rival_takes_first_is_given_up() {
    let lab = lab();
    lab.sim.before_request(When::request("POST", "/nodes/*/lxc"), |cluster| {
        cluster
            .create_container("pve2", 100, &[("hostname", "rival"), ("rootfs", "local-lvm:1")])
            .unwrap();
    });
    lab.apply(&only(container()));
    assert_eq!((present(&lab).vmid, lab.sim.containers().len()), (101, 2));
}

#[test]
fn an_import_changes_nothing_and_names_what_is_wrong_with_an_id() {
    let lab = lab();
    add_stranger(&lab, 200);
    lab.sim.create_vm("pve1", 201, &[]).unwrap();
    let declared = only(container().name("stranger").started(false).password("made-up"));
    let import = |id| block_on(lab.engine(&declared).import(ADDRESS, id));
    for (id, expected) in [
        ("201", "is a VM, not a container"),
        ("web", "NODE/VMID"),
        ("pve9/200", "no node"),
        ("pve1/555", "555"),
    ] {
        assert_says(import(id).unwrap_err(), &[expected]);
    }
    let (_, requests) = lab.requests(|| import("pve2/200").unwrap());
    assert!(!requests.iter().any(|request| request.is_write()));
    assert!(lab.plan(&declared).is_empty());
}
