//! Ids, locks and tasks that overlap.

use std::thread;
use std::time::Duration;

use iac_sim::pve::Config;
use iac_sim::{Fault, When};
use serde_json::{Value, json};

use crate::pve::client::{Pve, VM, task_path};

#[test]
fn nextid_reserves_nothing() {
    let pve = Pve::logged().and_vm();
    assert_eq!([pve.get("/cluster/nextid"), pve.get("/cluster/nextid")], ["101", "101"]);
    assert_eq!(
        pve.call("GET", "/cluster/nextid", "vmid=100").complaint("vmid"),
        "VM 100 already exists"
    );
    pve.delete_vm(100).unwrap();
    assert_eq!(pve.get("/cluster/nextid"), "100");
}

#[test]
fn a_create_loses_a_race_at_the_request_and_a_clone_in_its_task() {
    let pve = Pve::logged().and_vm();
    pve.before_request(When::request("POST", "/nodes/*/qemu"), |cluster| {
        cluster.create_vm("pve2", 101, &[]).unwrap();
    });
    assert_eq!(
        pve.call("POST", "/nodes/pve1/qemu", "vmid=101").line(),
        "500 unable to create VM 101 - VM 101 already exists on node 'pve2'"
    );

    pve.before_task(When::request("POST", "/nodes/*/qemu/*/clone"), |cluster| {
        cluster.create_vm("pve1", 102, &[("name", "rival")]).unwrap();
    });
    assert_eq!(
        pve.run_on_vm("POST", "clone", "newid=102"),
        "unable to create VM 102: config file already exists"
    );
    assert_eq!(pve.vm(102).unwrap().name(), Some("rival"));
}

#[test]
fn a_create_shows_only_its_lock_until_its_task_ends() {
    let pve = Pve::logged();
    let hold = pve.inject(When::any(), Fault::hold_task());
    let started = pve.call("POST", "/nodes/pve1/qemu", "vmid=100&name=web");
    let status = pve.get(&(task_path(&started) + "/status"));
    assert_eq!((&status["status"], &status["exitstatus"]), (&json!("running"), &Value::Null));
    assert_eq!(pve.config(), json!({"lock": "create", "digest": pve.config()["digest"]}));
    assert_eq!(pve.on_vm("PUT", "config", "cores=2").line(), "500 VM is locked (create)");
    assert!(pve.column("/nodes/pve1/tasks", "type").is_empty());
    assert_eq!(pve.column("/nodes/pve1/tasks?source=active", "type"), ["qmcreate"]);

    hold.cancel();
    assert_eq!(pve.finish(&started), "OK");
    assert_eq!((&pve.config()["name"], &pve.config()["lock"]), (&json!("web"), &Value::Null));
}

#[test]
fn a_config_lock_refuses_at_once_and_a_file_lock_times_out() {
    let pve = Pve::logged().and_vm();
    pve.lock_vm(100, "backup").unwrap();
    assert_eq!(pve.run("DELETE", VM, ""), "VM is locked (backup)");
    pve.unlock_vm(100).unwrap();

    let hold = pve.inject(When::any(), Fault::hold_task());
    let resizing = pve.on_vm("PUT", "resize", "disk=scsi0&size=9G");
    let timeout = "can't lock file '/var/lock/qemu-server/lock-100.conf' - got timeout";
    assert_eq!(pve.run_on_vm("POST", "status/start", ""), timeout);
    assert_eq!(pve.on_vm("PUT", "config", "cores=2").line(), format!("500 {timeout}"));
    hold.cancel();
    assert_eq!([pve.finish(&resizing), pve.run_on_vm("POST", "status/start", "")], ["OK", "OK"]);
}

#[test]
fn clones_share_a_stopped_source_but_not_a_running_one() {
    for (running, second_succeeds) in [(false, true), (true, false)] {
        let pve = if running { Pve::logged().and_running_vm() } else { Pve::logged().and_vm() };
        pve.inject(When::any(), Fault::hold_task());
        pve.on_vm("POST", "clone", "newid=101").data();
        assert_eq!(
            pve.get("/nodes/pve1/qemu/101/config")["description"],
            " qmclone temporary file"
        );
        assert_eq!(pve.run_on_vm("POST", "clone", "newid=102") == "OK", second_succeeds);
    }
}

/// Clones a template onto one datastore from several threads, and returns the failures.
fn clone_in_parallel(config: Config, storage: &str, threads: u32, each: u32) -> Vec<String> {
    let pve = Pve::with(config);
    pve.create_template("pve1", 100, &[("scsi0", "local-lvm:4")]).unwrap();
    let clone =
        |id: u32| pve.run_on_vm("POST", "clone", &format!("newid={id}&full=1&storage={storage}"));
    let statuses: Vec<_> = thread::scope(|scope| {
        let ids = |thread| (0..each).map(move |n| 200 + thread * each + n);
        let threads =
            (0..threads).map(|thread| scope.spawn(move || Vec::from_iter(ids(thread).map(clone))));
        Vec::from_iter(threads).into_iter().flat_map(|thread| thread.join().unwrap()).collect()
    });
    let (done, failed): (Vec<_>, _) = statuses.into_iter().partition(|status| status == "OK");
    assert_eq!((pve.vms().len(), pve.all_volumes().len()), (done.len() + 1, done.len() + 1));
    failed
}

fn task_time(millis: u64) -> Config {
    Config::default().task_time(Duration::from_millis(millis))
}

#[test]
fn many_allocations_at_once_time_out_on_the_storage_lock() {
    let local = "can't lock file '/var/lock/pve-manager/pve-storage-local-lvm' - got timeout";
    let shared = "cfs-lock 'storage-fast-ssd' error: got lock request timeout";
    for (storage, message) in [("local-lvm", local), ("fast-ssd", shared)] {
        let mut failures = clone_in_parallel(task_time(600), storage, 16, 1);
        failures.dedup();
        assert_eq!(failures, [format!("clone failed: {message}")]);
    }
}

#[test]
fn two_allocations_at_once_never_time_out() {
    assert_eq!(clone_in_parallel(task_time(20), "local-lvm", 2, 10), [""; 0]);
}

#[test]
fn storage_contention_can_be_turned_off() {
    assert_eq!(
        clone_in_parallel(task_time(100).storage_contention(false), "local-lvm", 8, 1),
        [""; 0]
    );
}
