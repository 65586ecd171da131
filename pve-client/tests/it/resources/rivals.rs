//! Sharing the cluster's VMIDs with others.

use std::time::Duration;

use iac_core::Action;
use iac_sim::{When, pve};

use super::clones::add_template;
use super::lab::*;

fn rival(cluster: &pve::Cluster) {
    cluster.create_vm("pve1", 100, &[("name", "rival")]).unwrap();
    // It is still being restored, by a task that this user cannot see.
    cluster.lock_vm(100, "create").unwrap();
}

#[test]
fn parallel_creates_get_distinct_ids_and_leave_declared_ones_free() {
    let lab =
        Lab::with(pve::Config::default().task_time(Duration::from_millis(20)).log_to_env_dir());
    lab.sim.create_vm("pve3", 102, &[("name", "hidden")]).unwrap();
    lab.sim.deny("/vms/102", "VM.Audit").unwrap();
    lab.apply(&stack(|s| {
        let spread = s.count("web", 6, |index| {
            let shared = disk(0, 1).datastore("fast-ssd");
            bare().node(format!("pve{}", index % 3 + 1)).disk(shared)
        });
        s.depends_on(&spread).resource("fixed", bare().name("fixed").vm_id(101));
    }));
    let ids: Vec<u32> = lab.sim.vms().iter().map(|vm| vm.vmid).collect();
    assert_eq!(ids, (100..108).collect::<Vec<_>>());
    assert_eq!(lab.sim.vm(101).unwrap().name(), Some("fixed"));
    assert!(!lab.sim.tasks().iter().any(pve::Task::failed));
}

#[test]
fn an_id_lost_at_the_request_or_in_the_task_is_given_up() {
    for is_clone in [false, true] {
        let lab = Lab::new();
        add_template(&lab);
        let race = match is_clone {
            false => lab.sim.before_request(When::request("POST", "/nodes/*/qemu"), rival),
            true => lab.sim.before_task(When::request("POST", "/nodes/*/qemu/*/clone"), rival),
        };
        lab.apply(&only(bare().clone_of(is_clone.then_some(9000))));
        assert_eq!((race.hits(), lab.web().vmid), (1, 101));
        lab.try_destroy().unwrap();
        assert_eq!(lab.sim.vm(100).unwrap().name(), Some("rival"));
    }
}

#[test]
fn a_declared_id_that_someone_else_has_is_never_adopted() {
    let lab = Lab::new();
    let fixed = only(web().vm_id(100));
    lab.sim.before_request(When::request("POST", "/nodes/*/qemu"), rival);
    assert_says(lab.try_apply(&fixed).unwrap_err(), &["already exists"]);
    assert!(lab.state().addresses().is_empty());
    assert_says(
        lab.refusal(&fixed),
        &["VMID 100 belongs to \"rival\" on pve1", "leave `vm_id` out"],
    );
}

#[test]
fn a_later_vm_with_the_same_id_and_name_is_not_ours() {
    let lab = Lab::new();
    lab.apply(&only(web()));
    let engine = lab.engine(&only(web()));
    let stranger = block_on(async {
        let destruction = engine.plan_destroy().await.unwrap();
        lab.sim.delete_vm(100).unwrap();
        lab.sim.create_vm("pve1", 100, &[("name", "web")]).unwrap();
        assert_eq!(engine.plan().await.unwrap().resource(WEB).unwrap().action(), Action::Create);
        let stranger = lab.sim.vm(100);
        engine.apply(destruction).await.unwrap();
        stranger
    });
    assert_eq!(lab.sim.vm(100), stranger);
}

#[test]
fn an_id_can_pass_from_one_resource_to_another() {
    let lab = Lab::new();
    lab.apply(&only(web().vm_id(100)));
    assert_says(lab.apply(&stack(|s| drop(s.resource("next", bare().vm_id(100))))), &["moved"]);
    assert_eq!(lab.web().option("scsi0"), None);
}
