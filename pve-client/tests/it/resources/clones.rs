//! Templates and their clones.

use std::time::Duration;

use iac_core::prelude::*;
use iac_sim::{Fault, When, pve};
use pve_client::{Cdrom, CloudInit, Disk, Nic};

use super::lab::*;

pub fn add_template(lab: &Lab) {
    let options = [
        ("name", "golden"),
        ("scsi0", "local-lvm:8"),
        ("net0", "virtio,bridge=vmbr0"),
        ("ide2", "local-lvm:cloudinit"),
        ("cores", "2"),
        ("balloon", "256"),
        ("tags", "golden"),
        ("ciuser", "ops"),
        ("cipassword", "inherited"),
    ];
    lab.sim.create_template("pve1", 9000, &options).unwrap();
}

#[test]
fn a_clone_inherits_what_it_does_not_declare() {
    let lab = Lab::new();
    add_template(&lab);
    let vm = bare()
        .node("pve2")
        .clone_of(9000)
        .memory(GiB(2))
        .disk(Disk::scsi(0).datastore("fast-ssd").size(GiB(20)))
        .disk(disk(1, 4))
        .nic(Nic::bridge("vmbr0").ipv4("192.0.2.10/24"))
        .cloud_init(CloudInit::builder().password("own"));
    lab.apply(&only(vm));
    let vm = lab.web();
    assert_eq!((vm.node.as_str(), vm.starts, vm.option("description")), ("pve2", 1, None));
    let options =
        ["cores", "tags", "ciuser", "memory", "cipassword"].map(|key| vm.option(key).unwrap());
    assert_eq!(options, ["2", "golden", "ops", "2048", "own"]);
    assert_says(vm.option("scsi0").unwrap(), &["fast-ssd:", "size=20G"]);
    assert_says(vm.option("scsi1").unwrap(), &["local-lvm:", "size=4G"]);

    lab.try_destroy().unwrap();
    assert_eq!(lab.sim.vms().len(), 1);
}

#[test]
fn a_clone_drops_the_gateway_and_the_local_image_that_do_not_suit_it() {
    let lab = Lab::new();
    add_template(&lab);
    for iso in ["local:iso/a.iso", "fast-ssd:iso/b.iso"] {
        lab.sim.put_file("pve1", iso, "").unwrap();
    }
    lab.sim.set_option(9000, "ide3", "local:iso/a.iso,media=cdrom").unwrap();
    lab.sim.set_option(9000, "ipconfig0", "ip=192.0.2.9/24,gw=192.0.2.1").unwrap();
    let vm = bare().node("pve2").clone_of(9000).nic(Nic::bridge("vmbr0").ipv4("dhcp"));
    lab.apply(&only(vm.cdrom(Cdrom::iso("fast-ssd:iso/b.iso"))));
    assert_eq!(lab.web().option("ipconfig0"), Some("ip=dhcp"));
}

#[test]
fn a_stack_builds_a_template_and_links_clones_to_it() {
    let lab = Lab::new();
    let fleet = stack(|s| {
        let debian = s.resource("debian", image());
        let golden = bare().name("golden").template(true).nic(Nic::bridge("vmbr0"));
        let golden = s.resource("golden", golden.disk(disk(0, 8).import_from(debian.volume_id())));
        s.count("web", 2, |index| {
            let nic = Nic::bridge("vmbr0").ipv4(format!("192.0.2.1{index}/24"));
            bare().clone_of(golden.vm_id()).linked_clone(true).nic(nic)
        });
    });
    lab.apply(&fleet);
    let golden = lab.sim.vm_named("golden").unwrap();
    assert_eq!((golden.template, golden.starts), (true, 0));
    assert_says(lab.web().option("scsi0").unwrap(), &["vm-"]);
    assert_says(&lab.web().booted_cloud_init["ipconfig0"], &["ip=192.0.2.1"]);
    lab.destroy_all();
}

#[test]
fn a_vm_becomes_a_template_in_place_and_only_a_replacement_undoes_it() {
    let lab = Lab::new();
    lab.apply(&only(web()));
    assert_says(lab.apply(&only(web().template(true))), &["cannot be undone", "1 to change"]);
    assert!(lab.web().template && lab.plan(&only(web())).is_empty());
    assert_says(lab.apply(&only(web().template(false))), &["-/+"]);
    assert!(lab.web().running);
}

#[test]
fn a_clone_is_checked_against_its_source() {
    let lab = Lab::new();
    add_template(&lab);
    lab.sim.create_vm("pve1", 500, &[]).unwrap();
    let refusal = |vm| lab.refusal(&only(vm));
    assert_says(refusal(bare().clone_of(9001)), &["no VM 9001", "9000 (golden)"]);
    assert_says(refusal(bare().clone_of(500).linked_clone(true)), &["no template"]);
    let clone = || bare().clone_of(9000);
    assert_says(refusal(clone().memory(MiB(128))), &["balloon of 256 MiB"]);
    assert_says(refusal(clone().node("pve2").linked_clone(true)), &["linked to a template"]);
    assert_says(refusal(clone().disk(disk(0, 4))), &["cannot shrink to 4 GiB"]);
    assert_says(refusal(clone().disk(Disk::scsi(1).size(GiB(4)))), &["needs a `datastore`"]);
    assert_says(refusal(clone().disk(Disk::ide(2))), &["ide2 holds the cloud-init drive"]);
    assert_says(refusal(clone().boot_order(["virtio0"])), &["no device \"virtio0\"", "\"scsi0\""]);
}

#[test]
fn parallel_clones_do_not_die_on_lock_timeouts() {
    let config = pve::Config::default().task_time(Duration::from_millis(40));
    let lab = Lab::with(config.log_to_env_dir());
    add_template(&lab);
    lab.apply(&stack(|s| drop(s.count("web", 8, |_| bare().clone_of(9000)))));
    assert_eq!(lab.sim.vms().iter().filter(|vm| vm.running).count(), 8);
    assert_eq!(lab.sim.tasks().into_iter().filter(pve::Task::failed).collect::<Vec<_>>(), []);
}

#[test]
fn a_lock_that_someone_else_holds_is_waited_for() {
    let lab = Lab::new();
    add_template(&lab);
    let timeout = "can't lock file '/var/lock/pve-manager/pve-storage-local-lvm' - got timeout";
    for (method, call) in [("POST", "clone"), ("POST", "config"), ("PUT", "resize")] {
        let when = When::request(method, &format!("/nodes/*/qemu/*/{call}")).times(2);
        lab.sim.inject(when, Fault::fail_task(timeout, &[]));
    }
    lab.apply(&only(bare().clone_of(9000).disk(disk(0, 16)).disk(disk(1, 1))));
    assert_eq!(lab.sim.tasks().iter().filter(|task| task.failed()).count(), 6);
    assert_eq!(lab.sim.vms().len(), 2);
}
