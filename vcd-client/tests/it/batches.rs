//! Many VMs at once.

use std::time::Duration;

use iac_core::prelude::*;
use iac_sim::Fault;
use iac_sim::vcd::{Config, Quirk, Step};
use vcd_client::{Entry, Nic};

use crate::lab::{Lab, assert_says, fleet, recompose, stack};

/// How many VMs each recompose has handled.
fn recomposed(lab: &Lab) -> Vec<usize> {
    let tasks = lab.sim.tasks().into_iter().filter(|task| task.operation == "vdcRecomposeVapp");
    tasks.map(|task| task.items).collect()
}

#[test]
fn a_batch_is_fifty_whatever_the_parallelism() {
    let mut lab = Lab::new();
    lab.parallelism = 1;
    lab.apply(&fleet(lab.vm(), 60));
    lab.destroy_all();
    assert_eq!(recomposed(&lab), [50, 50, 10, 10, 50, 10]);
}

#[test]
fn the_batch_size_can_be_set() {
    let mut lab = Lab::new();
    lab.provider = lab.provider.clone().batch_size(4);
    lab.apply(&fleet(lab.vm(), 10));
    assert_eq!(recomposed(&lab), [4, 4, 4, 4, 2, 2]);
}

#[test]
fn the_other_vms_of_the_vapp_are_left_as_they_are() {
    let tasks_for = |count| {
        let lab = Lab::new();
        for name in ["running", "stopped"] {
            lab.sim.create_vm("demo", name, "alma-9").unwrap();
        }
        lab.sim.power_on("running").unwrap();
        let theirs = lab.sim.vms();
        lab.apply(&fleet(lab.vm(), count));
        lab.apply(&fleet(lab.vm().cpus(2), count));
        lab.try_destroy().unwrap();
        assert_eq!(lab.sim.vms(), theirs);
        lab.sim.tasks_holding("demo")
    };
    assert_eq!([tasks_for(3), tasks_for(15)], [4, 4]);
}

#[test]
fn a_vm_that_arrives_while_the_vapp_is_busy_is_not_stopped_with_ours() {
    let lab = Lab::new();
    lab.apply(&fleet(lab.vm(), 3));
    let hold = lab.sim.hold_busy("demo").unwrap();
    std::thread::scope(|threads| {
        let destroy = threads.spawn(|| lab.try_destroy().unwrap());
        while lab.sim.busy_refusals() == 0 && !destroy.is_finished() {
            std::thread::sleep(Duration::from_millis(5));
        }
        lab.sim.create_vm("demo", "theirs", "alma-9").unwrap();
        lab.sim.power_on("theirs").unwrap();
        // The attempt that is under way may have read the vApp before that.
        let refusals = lab.sim.busy_refusals();
        while lab.sim.busy_refusals() == refusals && !destroy.is_finished() {
            std::thread::sleep(Duration::from_millis(5));
        }
        drop(hold);
    });
    assert_eq!(Vec::from_iter(lab.sim.vms().iter().map(|vm| vm.powered_on)), [true]);
}

#[test]
fn separate_vapps_proceed_together() {
    let lab = Lab::with(Config::default().vapps(["a", "b", "c"]));
    let vm = lab.vm();
    let spread = stack(move |s| {
        s.for_each("vm", ["a", "b", "c"], |vapp, _| vm.clone().vapp_name(vapp));
    });
    let held = lab.sim.inject(recompose().times(3), Fault::hold_task());
    std::thread::scope(|threads| {
        let apply = threads.spawn(|| lab.apply(&spread));
        for _ in 0..6000 {
            if lab.sim.most_tasks_at_once() == 3 || apply.is_finished() {
                break;
            }
            std::thread::sleep(Duration::from_millis(10));
        }
        held.cancel();
    });
    assert_eq!((lab.sim.most_tasks_at_once(), lab.sim.busy_refusals()), (3, 0));
}

#[test]
fn a_refresh_costs_one_request_a_vapp_and_what_declared_fields_need() {
    let requests_about_vms = |config: Config, with_metadata: bool| {
        let lab = Lab::with(config.vapps(["a", "b"]));
        let vm = lab.vm().memory(GiB(4)).metadata(with_metadata.then(|| Entry::new("k", "v")));
        let two_vapps = stack(move |s| {
            s.count("vm", 20, |n| vm.clone().name(format!("vm-{n}")).vapp_name(["a", "b"][n % 2]));
        });
        lab.apply(&two_vapps);
        // Versions, the login, the session and the VDCs come first.
        lab.requests(|| lab.plan(&two_vapps)).len() - 4
    };
    assert_eq!(requests_about_vms(Config::default(), false), 2);
    assert_eq!(requests_about_vms(Config::default(), true), 2 + 20);
    assert_eq!(
        requests_about_vms(Config::default().quirk(Quirk::ChildrenWithoutSpec), false),
        2 + 20
    );
}

#[test]
fn a_failed_batch_is_narrowed_down_to_the_vm_at_fault() {
    let (keeps, remains) = (Quirk::FailedBatchKeepsOthers, Quirk::FailedVmRemains);
    for quirks in [&[][..], &[keeps], &[remains], &[keeps, remains]] {
        let lab = Lab::with(quirks.iter().fold(Config::default(), |config, q| config.quirk(*q)));
        let failure = lab.sim.fail_vm("vm-5", Step::Create, "no space left");
        let error = lab.try_apply(&fleet(lab.vm(), 16)).unwrap_err();
        assert_eq!(error.diagnostics().len(), 1, "{error}");
        assert_says(error, &["vcd_vapp_vm.vm[5]", "no space left"]);
        assert_eq!((lab.sim.vms().len(), lab.state().addresses().len()), (15, 15), "{quirks:?}");
        assert!(lab.sim.vms().iter().all(|vm| vm.powered_on));
        assert!(lab.sim.tasks_holding("demo") <= 16, "{:?}", recomposed(&lab));

        failure.cancel();
        assert_eq!(lab.plan(&fleet(lab.vm(), 16)).changes().count(), 1);
        lab.apply(&fleet(lab.vm(), 16));
    }
}

#[test]
fn a_failure_at_any_later_step_has_one_owner_too() {
    for step in [Step::Reconfigure, Step::PowerOn] {
        let lab = Lab::new();
        let (failure, stack) =
            (lab.sim.fail_vm("vm-2", step, "broken"), fleet(lab.vm().cpus(2), 6));
        let error = lab.try_apply(&stack).unwrap_err();
        assert_eq!(error.diagnostics().len(), 1, "{error}");
        assert_says(error, &["vm[2]", "broken", "is in state"]);
        assert_eq!(lab.sim.vms().iter().filter(|vm| vm.powered_on).count(), 5);

        let id = lab.sim.vm("vm-2").unwrap().id;
        failure.cancel();
        lab.apply(&stack);
        let vm = lab.sim.vm("vm-2").unwrap();
        assert_eq!((vm.id, vm.cpus, &*vm.description, vm.boots), (id, 2, "", 1));

        lab.sim.fail_vm("vm-3", Step::Delete, "in use");
        assert_says(lab.try_destroy().unwrap_err(), &["vm[3]", "in use"]);
        assert_eq!((lab.vm_names(), lab.state().addresses().len()), (vec!["vm-3".to_owned()], 1));
    }
}

#[test]
fn the_remains_of_a_failed_vm_that_cannot_be_removed_are_replaced_later() {
    let lab = Lab::with(Config::default().quirk(Quirk::FailedVmRemains));
    let failures = [Step::Create, Step::Delete].map(|step| lab.sim.fail_vm("vm-0", step, "broken"));
    lab.try_apply(&fleet(lab.vm(), 1)).unwrap_err();
    failures.iter().for_each(iac_sim::Injection::cancel);
    assert_eq!(lab.plan(&fleet(lab.vm(), 1)).summary().destroy, 1);
    lab.apply(&fleet(lab.vm(), 1));
    assert!(lab.sim.vm("vm-0").unwrap().is_ready());
}

#[test]
fn a_new_vm_takes_over_the_address_of_one_that_goes() {
    let lab = Lab::with(Config::default().quirk(Quirk::MixedRecomposeRefused));
    let named = |name: &'static str| {
        let vm = lab.bare().name(name).nic(Nic::manual("app-net", "172.30.0.9"));
        stack(move |s| drop(s.resource(name, vm.clone())))
    };
    lab.apply(&named("old"));
    lab.apply(&named("new"));
    assert_eq!(lab.vm_names(), ["new"]);
}
