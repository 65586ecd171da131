//! Creations that go wrong half way. `crash-tests` interrupts every request of a run.

use std::time::Duration;

use iac_core::prelude::*;
use iac_sim::{Fault, When, pve};
use pve_client::CloudInit;

use super::clones::add_template;
use super::lab::*;

#[test]
fn a_clone_that_was_left_unfinished_still_gets_its_own_password() {
    let lab = Lab::new();
    add_template(&lab);
    let refusal =
        lab.sim.inject(When::request("POST", "/nodes/*/qemu/*/config"), Fault::status(400, "no"));
    let copy = only(bare().clone_of(9000).cloud_init(CloudInit::builder().password("own")));
    assert_says(lab.try_apply(&copy).unwrap_err(), &["is in state"]);
    assert_eq!((refusal.hits(), lab.web().option("cipassword")), (1, Some("inherited")));

    assert_says(lab.apply(&copy), &["0 to add, 1 to change"]);
    assert_eq!(
        (lab.web().option("cipassword"), lab.web().option("description")),
        (Some("own"), None)
    );
}

#[test]
fn a_lost_reply_to_a_create_does_not_even_fail_the_run() {
    let lab = Lab::with(pve::Config::default().task_time(Duration::from_millis(10)));
    add_template(&lab);
    lab.sim.inject(When::request("POST", "/nodes/*/qemu"), Fault::lose_reply());
    lab.sim.inject(
        When::request("POST", "/nodes/*/qemu/*/clone"),
        Fault::status_after_acting(596, "timeout"),
    );
    lab.apply(&stack(|s| {
        drop((s.resource("new", web()), s.resource("copy", bare().clone_of(9000))))
    }));
    assert_eq!(lab.sim.vms().len(), 3);
}

#[test]
fn a_create_that_the_server_refuses_leaves_nothing_in_state() {
    let lab = Lab::new();
    let full = Fault::fail_task("unable to create VM 100 - no space left", &["lvcreate failed"]);
    lab.sim.inject(When::request("POST", "/nodes/*/qemu"), full);
    assert_says(
        lab.try_apply(&only(web().memory(GiB(1)))).unwrap_err(),
        &["no space left", "lvcreate failed"],
    );
    assert!(lab.state().addresses().is_empty());
}

#[test]
fn the_leftover_of_a_creation_that_died_with_its_node_stops_the_run() {
    let lab = Lab::new();
    lab.sim
        .inject(When::request("POST", "/nodes/*/qemu"), Fault::fail_task("unexpected status", &[]));
    lab.sim.before_request(When::request("GET", "/nodes/*/tasks/*/status"), |cluster| {
        cluster.create_vm("pve1", 100, &[("lock", "create")]).unwrap();
    });
    assert_says(lab.try_apply(&only(web())).unwrap_err(), &["unexpected status"]);
    assert_says(lab.refusal(&only(web())), &["qm unlock 100"]);

    lab.sim.delete_vm(100).unwrap();
    lab.apply(&only(web()));
    assert_eq!(lab.sim.vms().len(), 1);
}

#[test]
fn an_ignored_field_is_still_set_when_a_creation_is_completed() {
    let lab = Lab::new();
    add_template(&lab);
    lab.sim.inject(When::request("POST", "/nodes/*/qemu/*/config"), Fault::status(400, "no"));
    let copy = stack(|s| {
        s.ignore_changes(pve_client::Vm::CORES).resource("web", bare().clone_of(9000).cores(3));
    });
    assert_says(lab.try_apply(&copy).unwrap_err(), &["is in state"]);
    lab.apply(&copy);
    assert_eq!(lab.web().option("cores"), Some("3"));
}

#[test]
fn another_user_recovers_a_download_whose_reply_was_lost() {
    let lab = Lab::with(pve::Config::default());
    let download = When::request("POST", "/nodes/*/storage/*/download-url");
    let lost = lab.sim.inject(download, Fault::lose_reply());
    // The first listing comes before the download.
    let outage = When::request("GET", "/nodes/*/tasks").skip(1).always();
    let outage = lab.sim.inject(outage, Fault::status(503, "restarting"));
    assert_says(lab.try_apply(&only(image())).unwrap_err(), &["the next run asks the platform"]);
    assert_eq!(lost.hits(), 1);
    outage.cancel();

    let colleague = lab.config().login(lab.sim.root_username(), lab.sim.password());
    let plan = block_on(lab.engine_with(colleague, &only(image())).plan()).unwrap();
    assert_eq!(plan.summary().add, 0, "{plan}");
}
