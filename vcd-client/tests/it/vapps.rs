//! vApps and their networks.

use iac_core::prelude::*;
use iac_sim::{Fault, When, vcd};
use vcd_client::{Nic, Vapp, VappOrgNetwork, VappVmBuilder};

use crate::lab::{Lab, Stack, assert_says, nothing, only, stack, text_of};

/// A vApp on `app-net`, with a VM `web`.
pub fn shop(lab: &Lab, name: &'static str) -> Stack {
    let vm = lab.bare();
    stack(move |s| declare_shop(s, name, &vm))
}

fn declare_shop(s: &Scope, name: &str, vm: &VappVmBuilder) {
    let vapp = s.resource("shop", Vapp::builder().name(name).description("ours"));
    let link = VappOrgNetwork::builder().vapp_name(vapp.name()).org_network_name("app-net");
    let link = s.resource("net", link);
    s.resource(
        "web",
        vm.clone().vapp_name(vapp.name()).nic(Nic::manual(link.name(), "172.30.0.9")),
    );
}

#[test]
fn a_vapp_from_creation_to_deletion() {
    let lab = Lab::new();
    let name = r"a, (b); c\*";
    lab.sim.create_vapp("Acme vDC", r"A, (b); c\d", &[]).unwrap();
    lab.apply(&only(Vapp::builder().name(name).description("first")));
    let made = lab.sim.vapp(name).unwrap();
    assert_eq!((&*made.description, made.deployed), ("first", false));

    let stack = only(Vapp::builder().name("second"));
    lab.apply(&stack);
    lab.sim.edit_vapp("second", |vapp| vapp.name = "third".to_owned()).unwrap();
    lab.repair(&stack);
    let changed = lab.sim.vapp("second").unwrap();
    assert_eq!((changed.id, &*changed.description), (made.id, ""));

    lab.sim.delete("second").unwrap();
    lab.repair(&stack);
    lab.sim.delete(r"A, (b); c\d").unwrap();
    lab.destroy_all();
}

#[test]
fn a_network_is_attached_beside_the_others_and_put_back() {
    let lab = Lab::with(vcd::Config::default().network("dmz", "10.9.0.1/24"));
    let names =
        || Vec::from_iter(lab.sim.vapp("demo").unwrap().networks.into_iter().map(|n| n.name));
    let stack = only(VappOrgNetwork::builder().vapp_name("demo").org_network_name("dmz"));
    lab.apply(&stack);
    assert_eq!(names(), ["app-net", "dmz"]);

    lab.sim.edit_vapp("demo", |vapp| vapp.networks.truncate(1)).unwrap();
    lab.repair(&stack);
    assert_eq!(names(), ["app-net", "dmz"]);
    lab.try_destroy().unwrap();
    assert_eq!(names(), ["app-net"]);
}

#[test]
fn a_vapp_is_not_deleted_with_the_vms_of_others_in_it() {
    let lab = Lab::new();
    lab.apply(&shop(&lab, "shop"));
    lab.sim.create_vm("shop", "theirs", "alma-9").unwrap();
    assert_says(lab.try_destroy().unwrap_err(), &["would destroy the VMs \"theirs\""]);
    assert_eq!(lab.vm_names(), ["theirs", "web"]);

    lab.sim.delete("theirs").unwrap();
    let arrive = || drop(lab.sim.create_vm("shop", "late", "alma-9").unwrap());
    assert_says(lab.apply_after(&nothing(), arrive).unwrap_err(), &["the VMs \"late\""]);
    assert_eq!(lab.vm_names(), ["late"]);
}

#[test]
fn another_vapp_replaces_a_vm_which_keeps_its_address() {
    let lab = Lab::with(vcd::Config::default().vapps(["demo", "other"]));
    let vm = lab.bare().nic(Nic::manual("app-net", "172.30.0.9"));
    lab.apply(&only(vm.clone()));
    let moved = only(vm.vapp_name("other"));
    assert_eq!(lab.plan(&moved).summary().destroy, 1);
    lab.apply(&moved);
    assert_eq!((lab.sim.vms_in("demo").len(), lab.sim.vms_in("other").len()), (0, 1));
}

#[test]
fn a_vapp_that_was_deleted_by_hand_comes_back_with_its_contents() {
    let lab = Lab::new();
    lab.apply(&shop(&lab, "shop"));
    lab.sim.delete("shop").unwrap();
    lab.repair(&shop(&lab, "shop"));
    assert_eq!(lab.sim.vms_in("shop").len(), 1);
}

/// The stack has `dmz` in `demo`, where a VM of someone else's runs.
fn shared_vapp() -> Lab {
    let lab = Lab::unlogged(vcd::Config::default().network("dmz", "10.9.0.1/24"));
    lab.apply(&only(VappOrgNetwork::builder().vapp_name("demo").org_network_name("dmz")));
    lab.sim.create_vm("demo", "theirs", "alma-9").unwrap();
    lab.sim.power_on("theirs").unwrap();
    lab
}

#[test]
fn a_shutdown_request_that_is_lost_cuts_no_power() {
    let lab = shared_vapp();
    lab.sim.inject(When::request("POST", "/api/vApp/*/action/undeploy"), Fault::lose_request());
    lab.try_apply(&nothing()).unwrap_err();
    let vm = lab.sim.vm("theirs").unwrap();
    assert_eq!((vm.powered_on, vm.boots), (true, 1));
    lab.apply(&nothing());
}

#[test]
fn the_vms_of_others_are_not_left_stopped_in_silence() {
    let lab = shared_vapp();
    lab.sim.inject(When::request("POST", "/api/vApp/*/power/action/*"), Fault::lose_request());
    lab.try_apply(&nothing()).unwrap_err();
    assert_says(lab.refusal(&nothing()), &["stopped the VMs \"theirs\"", "start them"]);
    lab.sim.power_on("theirs").unwrap();
    lab.try_apply(&nothing()).unwrap();
    assert!(lab.state().addresses().is_empty());
}

#[test]
fn the_plan_says_that_a_network_is_still_in_use() {
    let lab = shared_vapp();
    lab.sim.edit_vm("theirs", |vm| vm.nics = vec![vcd::Nic::pool(0, "dmz")]).unwrap();
    assert_says(lab.refusal(&nothing()), &["\"theirs\" still use this network"]);
    lab.sim.delete("theirs").unwrap();

    let vm = lab.bare().nic(Nic::dhcp("dmz"));
    let ours = vm.clone();
    lab.apply(&stack(move |s| {
        s.resource("web", VappOrgNetwork::builder().vapp_name("demo").org_network_name("dmz"));
        s.resource("web", ours.clone());
    }));
    assert_says(text_of(&lab.plan(&only(vm))), &["\"web\" still use this network"]);
}

#[test]
fn nics_move_to_another_network_that_is_attached_first() {
    let config = vcd::Config::default().network("a", "10.8.0.1/24").network("b", "10.9.0.1/24");
    let lab = Lab::with(config);
    let on = |network: &'static str, attach_first: bool| {
        let vm = lab.bare();
        stack(move |s| {
            let link = VappOrgNetwork::builder().vapp_name("demo").org_network_name(network);
            let link = match attach_first {
                true => s.create_before_destroy().resource("net", link),
                false => s.resource("net", link),
            };
            s.resource("web", vm.clone().nic(Nic::dhcp(link.name())));
        })
    };
    lab.apply(&on("a", false));
    let before = lab.web();
    assert_says(lab.try_apply(&on("b", false)).unwrap_err(), &["`create_before_destroy`"]);
    assert_eq!(lab.web(), before);
    lab.apply(&on("b", true));
    let networks = lab.sim.vapp("demo").unwrap().networks.into_iter().map(|network| network.name);
    assert_eq!(Vec::from_iter(networks), ["app-net", "b"]);
    assert_eq!((lab.web().id, lab.web().powered_on), (before.id, true));
}
