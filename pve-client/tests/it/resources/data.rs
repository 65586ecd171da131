//! The data sources.

use std::time::Duration;

use iac_sim::pve;
use pve_client::data::{Datastores, Nodes, Template, VmInfo, Vms};

use super::clones::add_template;
use super::lab::*;

fn output<T: serde::de::DeserializeOwned>(lab: &Lab, name: &str) -> T {
    lab.state().output(name).unwrap().value().unwrap()
}

#[test]
fn nodes_and_datastores_are_listed_in_order() {
    let lab = Lab::new();
    lab.sim.set_node_online("pve2", false).unwrap();
    lab.apply(&stack(|s| {
        s.output("all", s.data("all", Nodes::builder()).names());
        s.output("online", s.data("online", Nodes::builder().online(true)).names());
        let for_disks = Datastores::builder().node("pve1").content("images");
        s.output("shared", s.data("shared", for_disks.clone().shared(true)).names());
        s.output("images", s.data("images", for_disks).names());
    }));
    assert_eq!(output::<Vec<String>>(&lab, "all"), ["pve1", "pve2", "pve3"]);
    assert_eq!(output::<Vec<String>>(&lab, "online"), ["pve1", "pve3"]);
    assert_eq!(output::<Vec<String>>(&lab, "images"), ["fast-ssd", "local-lvm"]);
    assert_eq!(output::<Vec<String>>(&lab, "shared"), ["fast-ssd"]);
}

#[test]
fn a_vm_for_each_node_that_a_lookup_finds() {
    let lab = Lab::new();
    lab.apply(&stack(|s| {
        let Ok(nodes) = s.known(s.data("all", Nodes::builder()).names()) else { return };
        s.for_each("dns", &nodes, |node, _| bare().node(node));
    }));
    let mut nodes: Vec<String> = lab.sim.vms().into_iter().map(|vm| vm.node).collect();
    nodes.sort();
    assert_eq!(nodes, ["pve1", "pve2", "pve3"]);
}

#[test]
fn a_template_is_found_by_name_and_destroy_outlives_it() {
    let lab = Lab::with(
        pve::Config::default().statistics_delay(Duration::from_secs(3600)).log_to_env_dir(),
    );
    add_template(&lab);
    let from = |name: &'static str| {
        stack(move |s| {
            let template = s.data("base", Template::builder().name(name));
            s.resource("web", bare().clone_of(template.vm_id()));
        })
    };
    assert_says(lab.refusal(&from("goldne")), &["Did you mean \"golden\""]);
    lab.apply(&from("golden"));

    lab.sim.create_template("pve2", 9001, &[("name", "golden")]).unwrap();
    assert_says(lab.refusal(&from("golden")), &["9000 on pve1, 9001 on pve2", "Set `node`"]);
    let engine = lab.engine(&from("golden"));
    block_on(async { engine.apply(engine.plan_destroy().await?).await }).unwrap();
    assert_eq!(lab.sim.vm_named("web"), None);
}

#[test]
fn a_lookup_that_waits_for_a_new_vm_finds_it() {
    let lab = Lab::new();
    add_template(&lab);
    lab.apply(&stack(|s| {
        let web = s.resource("web", web().tags(["a", "b"]));
        let tagged = Vms::builder().tags(["B"]).template(false);
        s.output("found", s.depends_on(&web).data("tagged", tagged).vms());
    }));
    let found: Vec<VmInfo> = output(&lab, "found");
    let found: Vec<_> = found.iter().map(|vm| (vm.vm_id, vm.name.as_deref(), vm.started)).collect();
    assert_eq!(found, [(100, Some("web"), true)]);
}
