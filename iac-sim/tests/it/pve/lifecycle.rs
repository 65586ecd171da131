//! Create, power, clone, migrate and destroy.

use std::time::Duration;

use iac_sim::pve::Config;
use serde_json::json;

use crate::pve::client::{Pve, VM};

#[test]
fn a_failed_create_leaves_nothing_but_a_failed_autostart_succeeds() {
    let pve = Pve::logged();
    let create = |params| {
        pve.call("POST", "/nodes/pve1/qemu", &format!("vmid=100&scsi0=local-lvm:8&{params}"))
    };
    let no_image = pve.finish(&create("scsi1=local-lvm:0,import-from=local:import/gone.qcow2"));
    assert_eq!(
        no_image,
        "unable to create VM 100 - failed to stat '/var/lib/vz/import/gone.qcow2'"
    );
    assert!(pve.vms().is_empty() && pve.all_volumes().is_empty());
    assert_eq!(
        create("scsi1=local:8").complaint("storage"),
        "storage 'local' does not support vm images"
    );
    assert_eq!(create("pool=nowhere").status, 403);

    assert_eq!(pve.finish(&create("net0=virtio,bridge=vmbr7&start=1")), "OK");
    assert!(!pve.vm(100).unwrap().running);
    assert_eq!(pve.run_on_vm("POST", "status/start", ""), "bridge 'vmbr7' does not exist");
}

#[test]
fn power_calls_fail_each_in_their_own_way() {
    let pve = Pve::logged().and_running_vm();
    let power = |action, params| pve.run_on_vm("POST", &format!("status/{action}"), params);
    assert_eq!(power("start", ""), "VM 100 already running");
    assert_eq!(pve.call("DELETE", VM, "").line(), "500 VM 100 is running - destroy failed");

    pve.set_ignores_shutdown(100, true);
    assert_eq!(power("shutdown", ""), "VM quit/powerdown failed - got timeout");
    assert_eq!(pve.on_vm("GET", "status/current", "").data()["status"], "running");
    assert_eq!([power("shutdown", "forceStop=1"), power("stop", "")], ["OK", "OK"]);
    assert_eq!(pve.on_vm("POST", "status/reboot", "").line(), "500 VM 100 not running");

    pve.configure("bios=ovmf&protection=1");
    assert_eq!(power("start", ""), "WARNINGS: 1");
    assert_eq!(
        pve.call("DELETE", VM, "").line(),
        "500 can't remove VM 100 - protection mode enabled"
    );
}

#[test]
fn a_linked_clone_inherits_all_but_identity_and_pins_its_template() {
    let pve = Pve::logged().and_vm();
    pve.configure("tags=gold&scsi1=fast-ssd:1,format=qcow2");
    assert_eq!(pve.run_on_vm("POST", "template", ""), "OK");
    assert_eq!(pve.config()["scsi0"], "local-lvm:base-100-disk-0,size=8G");
    assert_eq!(
        pve.run_on_vm("POST", "status/start", ""),
        "you can't start a vm if it's a template"
    );

    let clone = |params| pve.on_vm("POST", "clone", &format!("newid=101&{params}"));
    assert_eq!(
        clone("storage=fast-ssd").line(),
        "500 parameter 'storage' not allowed for linked clones"
    );
    assert_eq!(
        clone("target=pve2").line(),
        "500 can't clone VM to node 'pve2' (VM uses local storage)"
    );
    let started = clone("");
    assert!(started.data().as_str().unwrap().ends_with(":qmclone:100:iac@pve!sim:"));
    assert_eq!(pve.finish(&started), "OK");

    let (template, copy) = (pve.vm(100).unwrap(), pve.vm(101).unwrap());
    assert_eq!(
        (copy.name(), copy.option("tags"), copy.template),
        (Some("Copy-of-VM-web"), Some("gold"), false)
    );
    assert_eq!(
        copy.property("scsi1", "file").unwrap(),
        "fast-ssd:100/base-100-disk-0.qcow2/101/vm-101-disk-0.qcow2"
    );
    for unique in ["net0", "smbios1", "vmgenid", "ide2"] {
        assert_ne!(copy.option(unique), template.option(unique));
    }
    assert!(pve.run("DELETE", VM, "").contains("is still in use by linked clone"));
    assert_eq!(
        [pve.run("DELETE", "/nodes/pve1/qemu/101", ""), pve.run("DELETE", VM, "")],
        ["OK", "OK"]
    );
    assert_eq!(pve.all_volumes(), []);
}

#[test]
fn a_clone_on_shared_storage_can_land_on_another_node() {
    let pve = Pve::logged();
    pve.create_template("pve1", 100, &[("scsi0", "fast-ssd:4")]).unwrap();
    assert_eq!(pve.run_on_vm("POST", "clone", "newid=101&target=pve3&full=1&name=far"), "OK");
    assert_eq!(
        pve.get("/nodes/pve3/qemu/101/config")["scsi0"],
        "fast-ssd:101/vm-101-disk-0.raw,size=4G"
    );
}

#[test]
fn a_running_vm_migrates_only_online_and_with_its_disks() {
    let pve = Pve::logged().and_running_vm();
    let migrate = |params| pve.on_vm("POST", "migrate", params);
    assert_eq!(migrate("target=pve1").complaint("target"), "target is local node.");
    assert_eq!(migrate("target=pve2").line(), "500 can't migrate running VM without --online");
    assert_eq!(pve.finish(&migrate("target=pve2&online=1")), "migration aborted");
    assert!(pve.tasks()[0].log.concat().contains("without with-local-disks option"));

    assert_eq!(pve.finish(&migrate("target=pve2&online=1&with-local-disks=1")), "OK");
    let vm = pve.vm(100).unwrap();
    assert_eq!(
        (vm.node.as_str(), vm.running, vm.starts, vm.option("lock")),
        ("pve2", true, 1, None)
    );
    assert_eq!(
        (pve.volumes("pve1", "local-lvm").len(), pve.volumes("pve2", "local-lvm").len()),
        (0, 2)
    );
}

#[test]
fn a_local_iso_blocks_a_migration_and_datastores_can_be_mapped() {
    let pve = Pve::logged().and_vm();
    pve.put_file("pve1", "local:iso/a.iso", "iso").unwrap();
    pve.configure("ide3=local:iso/a.iso,media=cdrom");
    let migrate =
        || pve.run_on_vm("POST", "migrate", "target=pve2&targetstorage=local-lvm:fast-ssd");
    assert_eq!(migrate(), "migration aborted");
    pve.delete_option(100, "ide3").unwrap();
    assert_eq!(migrate(), "OK");
    assert_eq!(
        pve.vm(100).unwrap().option("scsi0"),
        Some("fast-ssd:100/vm-100-disk-0.raw,size=8G")
    );
}

#[test]
fn the_agent_reports_the_address_that_the_guest_booted_with() {
    let pve = Pve::logged().and_vm();
    let ask = || pve.on_vm("GET", "agent/network-get-interfaces", "");
    let address = || ask().data()["result"][1]["ip-addresses"][0].take();
    assert_eq!(ask().line(), "500 No QEMU guest agent configured");
    pve.configure("agent=1");
    assert_eq!(ask().line(), "500 VM 100 is not running");

    pve.start_vm(100).unwrap();
    pve.configure("ipconfig0=ip=192.0.2.7/24");
    assert_eq!(ask().data()["result"][0]["name"], "lo");
    assert_eq!(address()["ip-address"], "10.200.0.102");
    pve.run_on_vm("POST", "status/reboot", "");
    assert_eq!(
        address(),
        json!({"ip-address": "192.0.2.7", "ip-address-type": "ipv4", "prefix": 24})
    );

    pve.set_agent_installed(100, false);
    assert_eq!(ask().line(), "500 QEMU guest agent is not running");
}

#[test]
fn the_agent_is_silent_during_its_delay() {
    let pve = Pve::with(Config::default().agent_delay(Duration::from_secs(3600)));
    pve.create_vm("pve1", 100, &[("agent", "1")]).unwrap();
    pve.start_vm(100).unwrap();
    assert_eq!(pve.on_vm("POST", "agent/ping", "").line(), "500 QEMU guest agent is not running");
}
