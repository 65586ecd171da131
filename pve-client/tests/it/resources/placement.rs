//! Choosing a node. Each of the simulator's has 512 GiB of memory, and each datastore 256 TiB.

use iac_core::SavedPlan;
use iac_core::prelude::*;
use iac_sim::pve::{self, Datastore};
use pve_client::{Cdrom, CloudInit, Nic, Vm, VmBuilder};

use super::clones::add_template;
use super::lab::*;

fn anywhere(name: &str) -> VmBuilder {
    Vm::builder().name(name).disk(disk(0, 8)).nic(Nic::bridge("vmbr0"))
}

fn fill(lab: &Lab, node: &str, vmid: u32, gib: u64) {
    lab.sim.create_vm(node, vmid, &[("memory", &(gib * 1024).to_string())]).unwrap();
    lab.sim.start_vm(vmid).unwrap();
}

fn nodes_of(lab: &Lab, prefix: &str) -> Vec<String> {
    let mut vms = lab.sim.vms();
    vms.retain(|vm| vm.name().is_some_and(|name| name.starts_with(prefix)));
    vms.sort_by_key(|vm| vm.name().map(str::to_owned));
    vms.into_iter().map(|vm| vm.node).collect()
}

fn warnings(lab: &Lab, stack: &Stack) -> Vec<String> {
    lab.plan(stack).warnings().iter().map(ToString::to_string).collect()
}

#[test]
fn a_vm_without_a_node_goes_where_there_is_most_room_and_is_left_there() {
    let lab = Lab::new();
    fill(&lab, "pve1", 500, 100);
    fill(&lab, "pve3", 501, 50);
    let vm = only(anywhere("web"));
    assert_says(lab.apply(&vm), &["\"pve2\""]);
    assert_eq!(lab.web().node, "pve2");

    fill(&lab, "pve2", 502, 500);
    assert!(lab.plan(&vm).is_empty());
    lab.sim.move_vm(lab.web().vmid, "pve1").unwrap();
    assert!(lab.plan(&vm).is_empty());
    lab.apply(&only(anywhere("web").cores(2)));
    assert_eq!(lab.web().node, "pve1");
}

#[test]
fn a_vm_is_migrated_only_off_a_node_that_it_does_not_name() {
    let lab = Lab::new();
    fill(&lab, "pve2", 500, 100);
    lab.apply(&only(anywhere("web").nodes(["pve2", "pve3"])));
    assert_eq!(lab.web().node, "pve3");
    lab.apply(&only(anywhere("web").nodes(["pve1", "pve3"])));
    assert_eq!(lab.web().node, "pve3");

    let text = lab.apply(&only(anywhere("web").nodes(["pve1", "pve2"])));
    assert_says(text, &["\"pve3\" -> \"pve1\"", "migrates the VM while it runs"]);
    assert_eq!((lab.web().node.as_str(), lab.web().starts), ("pve1", 1));
}

#[test]
fn dropping_the_node_leaves_the_vm_where_it_is() {
    let lab = Lab::new();
    lab.apply(&only(anywhere("web").node("pve3")));
    lab.apply(&only(anywhere("web")));
    assert_eq!(lab.web().node, "pve3");
}

#[test]
fn a_group_is_spread_and_a_newcomer_fills_the_gap() {
    let lab = Lab::new();
    fill(&lab, "pve1", 500, 300);
    fill(&lab, "pve2", 501, 200);
    let tier = |names: &'static [&'static str]| {
        stack(move |s| drop(s.for_each("web", names, |name, _| anywhere(name).spread("web"))))
    };
    lab.apply(&tier(&["web-b", "web-c"]));
    assert_eq!(nodes_of(&lab, "web"), ["pve3", "pve2"]);
    // The newcomer is planned before the members that it has to avoid.
    lab.apply(&tier(&["web-a", "web-b", "web-c", "web-d"]));
    assert_eq!(nodes_of(&lab, "web"), ["pve1", "pve3", "pve2", "pve3"]);
}

#[test]
fn one_plan_does_not_promise_the_same_memory_twice_and_its_file_still_applies() {
    let lab = Lab::new();
    let large = stack(|s| drop(s.count("db", 3, |n| anywhere(&format!("db{n}")).memory(GiB(300)))));
    let (plan, folder) = (lab.plan(&large), tempfile::tempdir().unwrap());
    assert!(plan.warnings().is_empty(), "{plan}");
    plan.save(folder.path().join("plan")).unwrap();
    let saved = SavedPlan::open(folder.path().join("plan"), None).unwrap();
    block_on(lab.engine(&large).apply_saved(&saved)).unwrap();
    assert_eq!(nodes_of(&lab, "db"), ["pve1", "pve2", "pve3"]);
}

#[test]
fn only_a_node_that_has_what_the_vm_needs_is_chosen() {
    let scratch = Datastore::new("scratch", "lvmthin").only_on(["pve2"]);
    let config = pve::Config::default().datastore(scratch).bridge_on("pve3", "dmz");
    let lab = Lab::with(config.log_to_env_dir());
    lab.sim.put_file("pve3", "local:iso/a.iso", "").unwrap();
    let chosen = |vm: VmBuilder| lab.plan(&only(vm)).created::<Vm>().next().unwrap().node;
    let on_scratch = || anywhere("web").disk(disk(1, 1).datastore("scratch"));
    assert_eq!(chosen(on_scratch()), Known("pve2".into()));
    assert_eq!(chosen(anywhere("web").nic(Nic::bridge("dmz"))), Known("pve3".into()));
    assert_eq!(chosen(anywhere("web").cdrom(Cdrom::iso("local:iso/a.iso"))), Known("pve3".into()));
    lab.sim.set_node_online("pve1", false).unwrap();
    assert_eq!(chosen(anywhere("web")), Known("pve2".into()));

    assert_says(
        lab.refusal(&only(on_scratch().nic(Nic::bridge("dmz")))),
        &[
            "no node can take",
            "\"pve1\" is offline",
            "no bridge \"dmz\"",
            "no datastore \"scratch\"",
        ],
    );
    assert_says(lab.refusal(&only(anywhere("web").nodes(["pve2", "pve4"]))), &["no node \"pve4\""]);
    assert_says(lab.refusal(&only(anywhere("web").nodes(Vec::<String>::new()))), &["at least one"]);
}

#[test]
fn a_vm_follows_the_image_that_the_same_stack_downloads() {
    let lab = Lab::new();
    lab.apply(&stack(|s| {
        let debian = s.resource("debian", image().node("pve3"));
        let vm = Vm::builder().name("web").disk(disk(0, 8).import_from(debian.volume_id()));
        s.resource("web", vm.cloud_init(CloudInit::builder().user_data("#!/bin/sh\n")));
    }));
    assert_eq!(lab.web().node, "pve3");
}

#[test]
fn full_clones_are_spread_and_linked_ones_stay_with_a_local_template() {
    let lab = Lab::new();
    add_template(&lab);
    lab.apply(&stack(|s| {
        for (group, is_linked) in [("full", false), ("linked", true)] {
            s.count(group, 3, |n| {
                let vm = Vm::builder().name(format!("{group}{n}")).spread(group);
                vm.clone_of(9000).linked_clone(is_linked)
            });
        }
    }));
    assert_eq!(nodes_of(&lab, "full"), ["pve1", "pve2", "pve3"]);
    assert_eq!(nodes_of(&lab, "linked"), ["pve1"; 3]);
}

#[test]
fn clones_of_a_template_that_the_same_run_builds_are_spread_too() {
    let lab = Lab::new();
    lab.apply(&stack(|s| {
        let golden = s.resource("golden", web().name("golden").template(true));
        for (group, is_linked) in [("full", false), ("linked", true)] {
            s.count(group, 3, |n| {
                let vm = Vm::builder().name(format!("{group}{n}")).spread(group);
                vm.clone_of(golden.vm_id()).linked_clone(is_linked)
            });
        }
    }));
    let mut nodes = nodes_of(&lab, "full");
    nodes.sort();
    assert_eq!(nodes, ["pve1", "pve2", "pve3"]);
    assert_eq!(nodes_of(&lab, "linked"), ["pve1"; 3]);
}

#[test]
fn the_plan_warns_of_memory_and_storage_that_will_not_suffice() {
    let lab = Lab::new();
    fill(&lab, "pve1", 500, 500);
    let pair = |vm: VmBuilder| stack(move |s| drop(s.count("web", 2, |_| vm.clone())));
    let [memory] = &warnings(&lab, &pair(web().memory(GiB(8))))[..] else { panic!() };
    assert_says(memory, &["web[1]", "memory of pve1", "12 GiB is free", "asks for 16 GiB"]);
    assert!(warnings(&lab, &pair(web().memory(GiB(8)).started(false))).is_empty());

    let vast = || disk(0, 200 << 10);
    let [storage] = &warnings(&lab, &pair(bare().disk(vast())))[..] else { panic!() };
    assert_says(storage, &["web[1]", "\"local-lvm\" on pve1 will not suffice"]);
    let apart = |datastore: &'static str| {
        stack(move |s| {
            let vm = bare().disk(vast().datastore(datastore));
            s.for_each("web", ["pve2", "pve3"], |node, _| vm.clone().node(node));
        })
    };
    assert_eq!([apart("local-lvm"), apart("fast-ssd")].map(|it| warnings(&lab, &it).len()), [0, 1]);
}

#[test]
fn a_vm_that_exists_is_warned_of_only_for_what_it_adds() {
    let lab = Lab::new();
    lab.apply(&only(web().memory(GiB(400))));
    assert!(warnings(&lab, &only(web().memory(GiB(500)))).is_empty());
    assert_says(&warnings(&lab, &only(web().memory(GiB(600))))[0], &["asks for 200 GiB"]);
}
