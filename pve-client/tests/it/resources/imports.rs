//! Objects that the stack did not make: importing them, finding them, and listing their hosts.

use iac_core::backend::Resource;
use iac_core::discover::Filter;
use iac_core::prelude::*;
use pve_client::{CloudInit, Nic, VmBuilder};

use super::clones::add_template;
use super::devices::equipped;
use super::lab::*;
use super::uploads::Source;

fn importing(vm: VmBuilder, id: &'static str) -> Stack {
    stack(move |s| s.import(&s.resource("web", vm.clone()), id))
}

#[test]
fn what_was_dropped_from_state_is_imported_with_the_code_unchanged() {
    let lab = Lab::new();
    add_template(&lab);
    let all = stack(|s| {
        let debian = s.resource("web", image().checksum("ab".repeat(32)));
        let login = CloudInit::builder().user("ops").password("secret");
        let vm = bare().vm_id(100).disk(disk(0, 8).import_from(debian.volume_id()));
        s.resource("web", vm.cloud_init(login.clone()));
        s.resource("copy", bare().vm_id(101).clone_of(9000).linked_clone(true));
        let seeded = equipped().vm_id(102).cloud_init(login.user_data("#!/bin/sh\n"));
        s.resource("seeded", seeded);
    });
    lab.apply(&all);
    let objects = [
        (IMAGE, "pve1/local:import/debian.qcow2"),
        (WEB, "pve1/100"),
        ("proxmox_virtual_environment_vm.copy", "101"),
        ("proxmox_virtual_environment_vm.seeded", "pve3/102"),
    ];
    let engine = lab.engine(&all);
    block_on(engine.remove_from_state(&objects.map(|(address, _)| address))).unwrap();
    let ((), requests) = lab.requests(|| {
        for (address, id) in objects {
            block_on(lab.engine(&all).import(address, id)).unwrap();
        }
    });
    let plan = lab.plan(&all);
    assert!(plan.is_empty() && plan.warnings().is_empty(), "{plan}");
    assert!(!requests.iter().any(|request| request.is_write()));

    lab.try_destroy().unwrap();
    assert!(lab.sim.all_volumes().iter().all(|volume| volume.owner == Some(9000)));
}

#[test]
fn an_import_shows_how_the_vm_differs_and_leaves_what_is_not_declared() {
    let lab = Lab::new();
    let options = [("name", "old"), ("scsi0", "local-lvm:8"), ("scsi1", "local-lvm:1")];
    lab.sim.create_vm("pve1", 100, &options).unwrap();
    lab.sim.set_option(100, "keyboard", "de").unwrap();
    let text = lab.apply(&importing(web().started(false), "pve1/100"));
    assert_says(text, &["1 to import", "1 to change, 0 to destroy", "\"old\" -> \"web\""]);
    assert!(["scsi1", "keyboard", "net0"].iter().all(|key| lab.web().option(key).is_some()));
}

#[test]
fn an_id_that_names_nothing_says_why() {
    let lab = Lab::new();
    for (id, says) in [
        ("web", "NODE/VMID"),
        ("pve1/100/x", "NODE/VMID"),
        ("pve9/100", "no node \"pve9\""),
        ("pve1/100", "pve1/100"),
        ("pve1/5", "NODE/VMID"),
    ] {
        assert_says(lab.refusal(&importing(web(), id)), &[says]);
    }
    for (id, says) in [
        ("local:import/debian.qcow2", "pve1/local:iso/installer.iso"),
        ("pve1/local:import/debian.qcow2", "debian.qcow2"),
        ("pve1/local:snippets/a.yaml", "name it in a VM's `cloud_init`"),
    ] {
        let file = stack(move |s| s.import(&s.resource("web", image()), id));
        assert_says(lab.refusal(&file), &[says]);
    }
}

#[test]
fn a_host_has_the_vms_address_tags_and_login_and_a_template_is_none() {
    let lab = Lab::new();
    let nic = Nic::bridge("vmbr0").ipv4("192.0.2.10/24");
    let vm = bare().disk(disk(0, 8)).nic(nic).tags(["front"]);
    let hosts = |vm: VmBuilder| {
        lab.apply(&only(vm.cloud_init(CloudInit::builder().user("ops"))));
        format!("{:?}", lab.state().get::<pve_client::Vm>(WEB).unwrap().hosts())
    };
    let parts = ["\"web\"", "\"192.0.2.10\"", "\"front\"", "ansible_user", "\"pve1\"", "100"];
    assert_says(hosts(vm.clone().memory(GiB(1))), &parts);
    assert_eq!(hosts(vm.template(true)), "[]");
}

#[test]
fn discover_lists_each_unmanaged_vm_and_file_once() {
    let lab = Lab::new();
    add_template(&lab);
    lab.sim.create_vm("pve2", 500, &[]).unwrap();
    for (node, file) in [("pve2", "local:iso/a.iso"), ("pve1", "fast-ssd:iso/b.iso")] {
        lab.sim.put_file(node, file, "theirs").unwrap();
    }
    let source = Source::with("ours");
    let upload = source.upload();
    let ours = stack(move |s| {
        s.resource("web", web().cloud_init(CloudInit::builder().user_data("#!/bin/sh")));
        s.resource("web", image().node("pve3").datastore("fast-ssd"));
        s.resource("web", upload.clone());
    });
    lab.apply(&ours);
    let ids = |filter: Filter| {
        let found = block_on(lab.engine(&ours).discover(&filter)).unwrap();
        assert!(found.warnings().is_empty(), "{found:?}");
        found.objects().iter().map(|object| object.id().to_owned()).collect::<Vec<_>>()
    };
    let files = Filter::new().of_type("*_file");
    assert_eq!(ids(files), ["pve2/local:iso/a.iso", "pve1/fast-ssd:iso/b.iso"]);
    assert_eq!(ids(Filter::new().of_type("*_vm")), ["pve2/500", "pve1/9000"]);
    assert_eq!(ids(Filter::new().tagged("golden")), ["pve1/9000"]);
}
