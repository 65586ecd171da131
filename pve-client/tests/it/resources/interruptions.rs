//! A lost reply, or a run that dies, at each request of a create, an update and a destroy.

use std::sync::Arc;
use std::time::Duration;

use iac_core::prelude::*;
use iac_sim::{Fault, When, pve};
use pve_client::{CloudInit, Disk, Nic};
use tokio::sync::Notify;

use super::clones::add_template;
use super::lab::*;

fn version(number: u32) -> Stack {
    stack(move |s| {
        let debian = s.resource("debian", image());
        let system = disk(0, 16 * u64::from(number)).import_from(debian.volume_id());
        let nic = Nic::bridge("vmbr0").ipv4("192.0.2.10/24");
        let web = bare().cores(number).disk(system).nic(nic);
        let web = s.resource("web", if number == 1 { web } else { web.disk(disk(1, 4)) });

        let copy = bare().name("copy").node("pve2").clone_of(9000);
        let copy = copy.cloud_init(CloudInit::builder().password("own"));
        let datastore = if number == 1 { "local-lvm" } else { "fast-ssd" };
        s.depends_on(&web).resource("copy", copy.disk(Disk::scsi(0).datastore(datastore)));
    })
}

/// The cluster without the ids and addresses that differ from one run to the next.
fn outcome(lab: &Lab) -> Vec<String> {
    let mut vms: Vec<String> = (lab.sim.vms().iter())
        .map(|vm| {
            let keys: Vec<_> = vm.config.keys().collect();
            let values = ["name", "cores", "cipassword"].map(|key| vm.option(key));
            let size = vm.property("scsi0", "size");
            format!("{values:?} {size:?} {} {} {:?} {keys:?}", vm.node, vm.running, vm.pending)
        })
        .collect();
    vms.sort();
    let volumes = lab.sim.all_volumes().into_iter();
    let mut volumes: Vec<_> =
        volumes.map(|it| format!("{:?} {} {}", it.node, it.content, it.size)).collect();
    volumes.sort();
    [vms, volumes].concat()
}

/// Runs `interrupt` for each request from `before` to `after`, and then applies again.
fn sweep(
    before: Option<Stack>,
    after: &Stack,
    task_time: Duration,
    interrupt: impl Fn(&Lab, When),
) {
    let prepared = || {
        let mut lab = Lab::with(pve::Config::default().task_time(task_time));
        lab.parallelism = 1;
        add_template(&lab);
        before.iter().for_each(|stack| lab.try_apply(stack).unwrap());
        lab
    };
    let reference = prepared();
    let (applied, requests) = reference.requests(|| reference.try_apply(after));
    applied.unwrap();
    let writes = requests.iter().filter(|request| request.is_write());
    let mut counts = std::collections::HashMap::new();
    for request in writes {
        let earlier: &mut u64 = counts.entry((&request.method, &request.path)).or_default();
        let lab = prepared();
        interrupt(&lab, When::request(&request.method, &request.path).skip(*earlier));
        *earlier += 1;
        lab.apply(after);
        let at = format!("{} {}", request.method, request.path);
        assert_eq!(outcome(&lab), outcome(&reference), "after {at}");
        let made = |lab: &Lab| {
            let kinds = ["qmcreate", "qmclone", "download"];
            lab.sim
                .tasks()
                .iter()
                .filter(|it| kinds.contains(&it.kind.as_str()) && !it.failed())
                .count()
        };
        assert_eq!(made(&lab), made(&reference), "something was made twice after {at}");
    }
    assert!(counts.len() >= 4, "{counts:?}");
}

fn transitions() -> [(Option<Stack>, Stack); 3] {
    [(None, version(1)), (Some(version(1)), version(2)), (Some(version(1)), stack(|_| {}))]
}

#[test]
fn a_lost_request_or_reply_leaves_no_orphan_and_no_duplicate() {
    for (before, after) in transitions() {
        for fault in [Fault::lose_reply, Fault::lose_request] {
            sweep(before.clone(), &after, Duration::ZERO, |lab, when| {
                let injection = lab.sim.inject(when, fault());
                // Whether this run gets through is open. The next must.
                let _ = lab.try_apply(&after);
                assert_eq!(injection.hits(), 1);
            });
        }
    }
}

#[test]
fn a_run_that_dies_while_a_task_runs_is_carried_on() {
    for (before, after) in transitions() {
        sweep(before, &after, Duration::from_millis(10), |lab, when| {
            let death = Arc::new(Notify::new());
            let signal = death.clone();
            lab.sim.before_task(when, move |_| signal.notify_one());
            let engine = lab.engine(&after);
            block_on(async {
                let plan = engine.plan().await.unwrap();
                tokio::select! {
                    biased;
                    () = death.notified() => {}
                    _ = engine.apply(plan) => panic!("the run was to die"),
                }
            });
        });
    }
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
    lab.apply(&version(1));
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
