//! HA resources and rules.

use iac_core::PlanOptions;
use pve_client::{BackupJob, HaAffinity, HaResource, HaRule};

use super::{get, lab_with_guests};
use crate::resources::lab::*;

#[test]
fn a_vm_that_is_replaced_under_its_id_stays_in_its_rule_and_its_backup_job() {
    let lab = Lab::new();
    let site = stack(|s| {
        let vm = s.resource("web", web().vm_id(300));
        let ha = s.resource("web", HaResource::vm(vm.vm_id()));
        s.resource("home", HaRule::builder().name("home").resources([ha.id()]).nodes(["pve1"]));
        let job = BackupJob::builder().name("nightly").schedule("daily").datastore("fast-ssd");
        s.resource("nightly", job.guests([vm.vm_id()]));
    });
    lab.apply(&site);
    let engine = lab.engine(&site);
    let plan = block_on(engine.plan_with(&PlanOptions::new().replace(WEB))).unwrap();
    block_on(engine.apply(plan)).unwrap();
    assert_eq!(get(&lab, "/cluster/ha/rules/home")["resources"], "vm:300");
    assert_eq!(get(&lab, "/cluster/backup/nightly")["vmid"], "300");
    assert!(lab.plan(&site).is_empty());
    lab.destroy_all();
}

#[test]
fn mistakes_fail_the_plan() {
    let lab = lab_with_guests();
    lab.sim.create_container("pve1", 102, &[("rootfs", "local-lvm:1")]).unwrap();
    lab.sim.create_vm("pve1", 103, &[]).unwrap();
    let all = ["vm:100", "vm:101", "ct:102", "vm:103"];
    for id in all {
        lab.sim
            .pvesh("POST", "/cluster/ha/resources", &[("sid", id), ("state", "ignored")])
            .unwrap();
    }
    let rule = || HaRule::builder().name("home").resources(["vm:100"]);
    let twice = stack(move |s| {
        s.resource("a", rule().nodes(["pve1"]));
        s.resource("b", rule().name("away").nodes(["pve2"]));
    });
    for (stack, expected) in [
        (only(HaResource::vm(100)), "import it with the id \"vm:100\""),
        (only(HaResource::vm(555)), "no guest 555"),
        (only(HaResource::vm(102)), "is a container"),
        (only(HaResource::builder().id("100")), "\"vm:100\" or"),
        (only(rule()), "either `nodes` or an `affinity`"),
        (only(rule().nodes(["pve9"])), "no node \"pve9\""),
        (only(rule().nodes(["pve1:high"])), "pve1:2"),
        (only(rule().nodes(["pve1", "pve1:2"])), "named twice"),
        (only(rule().nodes(["pve1"]).resources(["vm:555"])), "Declare an `HaResource`"),
        (only(rule().affinity(HaAffinity::Apart)), "at least two"),
        (
            only(rule().affinity(HaAffinity::Apart).resources(all)),
            "4 resources cannot be kept apart",
        ),
        (twice, "the choice of nodes for vm:100"),
    ] {
        assert_says(lab.refusal(&stack), &[expected]);
    }
}
