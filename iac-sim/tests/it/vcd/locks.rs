//! Who has to wait for whom.

use iac_sim::vcd::{Config, Quirk};
use iac_sim::{Fault, Injection, When};

use super::client::{Vcd, memory, nics};

fn hold_next_task(vcd: &Vcd) -> Injection {
    vcd.inject(When::request("POST", "**"), Fault::hold_task())
}

#[test]
fn a_vapps_task_holds_it_and_its_vms_and_no_other_vapp() {
    let vcd =
        Vcd::with(Config::default().vapps(["demo", "other"]).log_to_env_dir()).and_vms(&["a"]);
    vcd.create_vm("other", "far", "alma-9").unwrap();
    let hold = hold_next_task(&vcd);
    let first = vcd.recompose(&vcd.items(&["b"]));

    for reply in
        [vcd.recompose(&vcd.items(&["c"])), vcd.power("demo", "powerOn"), vcd.power("a", "powerOn")]
    {
        reply.refused(400, "BUSY_ENTITY");
        reply.refused(400, "The entity demo ");
    }
    vcd.succeeds(vcd.power("other", "powerOn"));
    assert_eq!((vcd.busy_refusals(), vcd.most_tasks_at_once()), (3, 2));
    hold.cancel();
    vcd.succeeds(first);
    vcd.succeeds(vcd.recompose(&vcd.items(&["c"])));
}

#[test]
fn a_vm_takes_one_change_and_whether_its_siblings_wait_is_a_quirk() {
    for (vcd, sibling) in [(Vcd::logged(), 202), (Vcd::quirky(Quirk::SiblingsShareLock), 400)] {
        let vcd = vcd.and_vms(&["a", "b"]);
        hold_next_task(&vcd);
        vcd.reconfigure("a", &memory(512));
        vcd.reconfigure("a", &memory(256)).refused(400, "BUSY_ENTITY");
        vcd.recompose(&vcd.deletion("a")).refused(400, "BUSY_ENTITY");
        assert_eq!(vcd.reconfigure("b", &memory(512)).status, sibling);
        assert_eq!((vcd.vm("a").unwrap().memory_mb, vcd.tasks_holding("demo")), (2048, 0));
    }
}

#[test]
fn someone_else_can_hold_a_network() {
    let vcd = Vcd::logged().and_vms(&["a"]);
    let hold = vcd.hold_busy("app-net").unwrap();
    vcd.reconfigure("a", &nics(&["POOL"])).refused(400, "The entity app-net ");
    vcd.recompose(&vcd.item("b", &nics(&["POOL"]))).refused(400, "The entity app-net ");
    vcd.succeeds(vcd.reconfigure("a", &memory(512)));
    drop(hold);
    vcd.succeeds(vcd.reconfigure("a", &nics(&["POOL"])));
}

#[test]
fn the_number_of_operations_can_be_capped() {
    let vcd = Vcd::with(Config::default().operation_limit(1).quirk(Quirk::PostRunning))
        .and_vms(&["a", "b"]);
    let hold = hold_next_task(&vcd);
    let first = vcd.power("a", "powerOn");
    assert_eq!(vcd.get(&first.one("Task@href")).one("Task@status"), "postRunning");
    vcd.power("b", "powerOn").refused(400, "OPERATION_LIMITS_EXCEEDED");
    hold.cancel();
    vcd.succeeds(first);
    vcd.succeeds(vcd.power("b", "powerOn"));
}

#[test]
fn busy_can_come_inside_a_task() {
    let vcd = Vcd::with(Config::default().quirk(Quirk::BusyInsideTask).log_to_env_dir());
    let _hold = vcd.hold_busy("demo").unwrap();
    let task = vcd.ended(&vcd.recompose(&vcd.items(&["a"])));
    assert_eq!(task.one("Error@minorErrorCode"), "BUSY_ENTITY");
    assert_eq!((vcd.vms(), vcd.tasks_holding("demo")), (vec![], 0));
}
