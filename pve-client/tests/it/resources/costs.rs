//! How many requests plans and applies take.

use std::collections::BTreeMap;

use iac_core::prelude::*;
use iac_sim::Exchange;
use pve_client::{CloudInit, Vm, VmBuilder};

use super::clones::add_template;
use super::lab::*;

/// How often a task is polled depends on timing, so that is left out.
fn counted(requests: &[Exchange]) -> BTreeMap<String, usize> {
    let mut counts = BTreeMap::new();
    for request in requests.iter().filter(|request| !request.path.contains("/tasks/")) {
        let last = request.path.rsplit('/').next().unwrap();
        *counts.entry(format!("{} {last}", request.method)).or_default() += 1;
    }
    counts
}

fn fleet(count: usize, vm: &VmBuilder) -> Stack {
    let vm = vm.clone();
    stack(move |s| drop(s.count("web", count, |_| vm.clone())))
}

#[test]
fn a_plan_without_changes_costs_one_request_a_vm() {
    let requests = |count: usize, vm: VmBuilder| {
        let lab = Lab::new();
        lab.apply(&fleet(count, &vm));
        lab.requests(|| lab.plan(&fleet(count, &vm))).1.len()
    };
    assert_eq!([requests(1, web()), requests(20, web())], [6, 25]);
    let seeded = web().cloud_init(CloudInit::builder().user_data("#!/bin/sh\n"));
    assert_eq!(requests(20, seeded), 26);
}

#[test]
fn each_further_clone_costs_the_same_and_lists_nothing() {
    let clone_of = |declare: fn(&Scope, usize)| {
        [2, 12].map(|count| {
            let lab = Lab::new();
            add_template(&lab);
            let clones = stack(move |s| declare(s, count));
            counted(&lab.requests(|| lab.try_apply(&clones).unwrap()).1)
        })
    };
    let pinned = clone_of(|s, count| drop(s.count("web", count, |_| bare().clone_of(9000))));
    // A source whose id is known only during apply has every clone reviewed a second time.
    let late = clone_of(|s, count| {
        let golden = s.resource("golden", web().name("base").template(true));
        s.count("web", count, |_| bare().clone_of(golden.vm_id()).memory(GiB(1)));
    });
    for [few, many] in [pinned, late] {
        let each = many.iter().map(|(call, count)| (call.as_str(), count - few[call]));
        let each: Vec<_> = each.filter(|(_, more)| *more > 0).collect();
        let expected = [
            ("GET nextid", 10),
            ("GET pending", 30),
            ("POST clone", 10),
            ("POST config", 10),
            ("POST start", 10),
        ];
        assert_eq!(each, expected);
    }
}

#[test]
fn placing_many_vms_asks_no_more_than_placing_few() {
    let requests = |count| {
        let lab = Lab::new();
        let anywhere = Vm::builder().name("web").disk(disk(0, 8)).spread("web");
        lab.requests(|| lab.plan(&fleet(count, &anywhere))).1.len()
    };
    assert_eq!([requests(1), requests(30)], [7, 7]);
}
