//! Requests that fail, replies that are lost, and objects that only seem to be gone.

use std::time::Duration;

use iac_sim::vcd::{Config, Quirk, Simulator, Step};
use iac_sim::{Exchange, Fault, When};
use vcd_client::{CloudDirector, Vm};

use crate::lab::{Lab, Stack, assert_says, block_on, fleet, login, nothing, only, recompose};
use crate::site::{CENSUS, site};

/// Takes `site` from creation to deletion, with `fault` on the `nth` write of each of the three
/// applies. Whatever that does, the next apply has to end with exactly what is declared.
///
/// Says whether any apply had that many writes.
fn survives(fault: &Fault, nth: u64) -> bool {
    let lab = Lab::unlogged(Config::default().task_time(Duration::from_millis(3)));
    let mut was_hit = false;
    let mut apply = |stack: &Stack| {
        let mut injections = Vec::new();
        let outcome = lab.apply_after(stack, || {
            let on = |method| lab.sim.inject(When::request(method, "/**").skip(nth), fault.clone());
            injections.extend(["POST", "PUT", "DELETE"].map(on));
        });
        was_hit |= injections.iter().any(|injection| injection.hits() > 0);
        injections.iter().for_each(iac_sim::Injection::cancel);
        println!("{fault:?} at write {nth}: {outcome:?}");
        let before = lab.sim.vms();
        lab.apply(stack);
        before
    };
    for version in [1, 2] {
        let before = apply(&site(version));
        assert_eq!(lab.census(), CENSUS);
        assert!(before.iter().all(|vm| lab.sim.vm(&vm.id).is_some()), "a VM was rebuilt");
        assert!(lab.sim.vms().iter().all(|vm| vm.powered_on && vm.description.is_empty()));
        assert!(
            lab.sim
                .vms_in("shop")
                .iter()
                .all(|vm| vm.script_runs() == 1 && !vm.customization.enabled)
        );
    }
    apply(&nothing());
    assert_eq!(lab.census(), [0, 1, 1, 0, 0, 0, 0]);
    was_hit
}

fn sweep(fault: Fault) {
    let writes = (0..).take_while(|nth| survives(&fault, *nth)).count();
    assert!(writes > 10, "{writes}");
}

#[test]
fn a_reply_lost_at_any_write_loses_and_doubles_nothing() {
    sweep(Fault::lose_reply());
}

#[test]
fn a_request_lost_at_any_write_loses_and_doubles_nothing() {
    sweep(Fault::lose_request());
}

#[test]
fn a_task_that_fails_at_any_write_loses_and_doubles_nothing() {
    sweep(Fault::fail_task("the host went away", &[]));
}

#[test]
fn a_standalone_vm_that_could_not_be_made_leaves_nothing_untracked() {
    for config in [Config::default(), Config::default().quirk(Quirk::FailedVmRemains)] {
        let lab = Lab::with(config);
        let solo = only(Vm::builder().name("web").vapp_template_id(lab.urn("alma-9")));
        let failure = lab.sim.fail_vm("web", Step::Create, "no space left");
        assert_says(lab.try_apply(&solo).unwrap_err(), &["no space left"]);
        assert_eq!(lab.state().addresses().len(), lab.sim.vms().len());
        failure.cancel();
        lab.apply(&solo);
        assert!(lab.sim.vms().len() == 1 && lab.web().is_ready());
    }
}

#[test]
fn a_batch_whose_reply_is_lost_goes_on_in_the_same_apply() {
    for fault in [Fault::lose_reply(), Fault::status_after_acting(504, "timed out")] {
        let lab = Lab::unlogged(Config::default().task_time(Duration::from_millis(50)));
        lab.sim.inject(recompose(), fault);
        lab.apply(&fleet(lab.vm(), 5));
        assert_eq!((lab.sim.vms().len(), lab.sim.tasks().len()), (5, 3));
    }
}

#[test]
fn a_run_that_is_killed_while_its_task_runs_is_carried_on() {
    let lab = Lab::unlogged(Config::default());
    let stack = fleet(lab.vm(), 5);
    lab.sim.inject(recompose(), Fault::slow_task(Duration::from_millis(500)));
    block_on(async {
        let engine = lab.engine(&stack);
        let plan = engine.plan().await.unwrap();
        let sent = async {
            while lab.sim.tasks().is_empty() {
                tokio::time::sleep(Duration::from_millis(1)).await;
            }
        };
        tokio::select! {
            outcome = engine.apply(plan) => panic!("it was not killed: {outcome:?}"),
            () = sent => {}
        }
    });
    assert_eq!(lab.plan(&stack).summary().add, 0);
    lab.apply(&stack);
    assert!(lab.sim.vms().iter().map(|vm| vm.boots).eq([1; 5]));
}

#[test]
fn a_namesake_that_someone_else_made_is_not_adopted() {
    let lab = Lab::unlogged(Config::default());
    let theirs = || drop(lab.sim.create_vm("demo", "vm-1", "alma-9").unwrap());
    assert_says(lab.apply_after(&fleet(lab.vm(), 3), theirs).unwrap_err(), &["vm[1]"]);
    lab.try_destroy().unwrap();
    assert_eq!(lab.vm_names(), ["vm-1"]);

    let solo = only(Vm::builder().name("vm-1").vapp_template_id(lab.urn("alma-9")));
    lab.sim.inject(When::request("POST", "/api/vdc/**"), Fault::lose_request());
    lab.try_apply(&solo).unwrap_err();
    assert_eq!(lab.plan(&solo).summary().add, 1);
}

#[test]
fn an_aborted_task_is_a_failure() {
    let lab = Lab::new();
    let held = lab.sim.inject(recompose(), Fault::hold_task());
    std::thread::scope(|threads| {
        let apply = threads.spawn(|| lab.try_apply(&only(lab.vm())));
        while lab.sim.tasks().is_empty() && !apply.is_finished() {
            std::thread::sleep(Duration::from_millis(5));
        }
        lab.sim.abort_tasks();
        held.cancel();
        assert_says(apply.join().unwrap().unwrap_err(), &["vdcRecomposeVapp failed"]);
    });
    assert!(lab.state().addresses().is_empty());
}

#[test]
fn what_may_not_be_read_is_an_error_and_not_gone() {
    let lab = Lab::new();
    lab.apply(&site(1));
    for name in ["shop", "solo", "data", "back", "admins", "edge"] {
        let _forbidden = lab.sim.forbid(name).unwrap();
        assert_says(lab.refusal(&site(1)), &["lacks the right"]);
    }
}

#[test]
fn a_server_that_is_down_is_an_error_and_one_that_stumbles_is_not() {
    let lab = Lab::unlogged(Config::default());
    let stack = only(lab.vm());
    lab.apply(&stack);
    let read = || When::request("GET", "/api/vApp/*");
    lab.sim.inject(read().times(3), Fault::status(503, "restarting"));
    assert!(lab.plan(&stack).is_empty());
    lab.sim.inject(read().always(), Fault::status(500, "the database is down"));
    assert_says(lab.refusal(&stack), &["the database is down"]);
}

#[test]
fn another_tenant_is_refused() {
    let mut lab = Lab::with(Config::default().vdcs(["one", "two"]));
    let stack = only(lab.vm());
    lab.apply(&stack);
    let elsewhere = Simulator::start(Config::default()).unwrap();
    for config in [login(&elsewhere), login(&lab.sim).vdc("two")] {
        lab.provider = CloudDirector::from(config);
        assert_says(lab.refusal(&stack), &["another platform"]);
    }
}

#[test]
fn a_session_that_expires_between_plan_and_apply_is_renewed_once() {
    let lab = Lab::new();
    let requests =
        lab.requests(|| lab.apply_after(&site(1), || lab.sim.expire_sessions()).unwrap());
    assert!(requests.iter().any(|exchange: &Exchange| exchange.status == Some(401)));
    assert_eq!((lab.census(), lab.sim.logins()), (CENSUS, 2));
}
