//! vApps and their networks.

use iac_core::prelude::*;
use iac_sim::vcd;
use vcd_client::{Nic, Vapp, VappOrgNetwork, VappVmBuilder};

use crate::lab::{Lab, Stack, assert_says, only, stack};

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
    assert_says(
        lab.apply_after(&crate::lab::nothing(), arrive).unwrap_err(),
        &["the VMs \"late\""],
    );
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
