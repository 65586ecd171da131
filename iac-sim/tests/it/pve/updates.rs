//! What a config reads back as, and when a change takes effect.

use serde_json::{Value, json};

use crate::pve::client::{Pve, VM};

#[test]
fn a_config_is_no_echo_of_what_was_sent() {
    let pve = Pve::logged();
    let sent = "vmid=100&memory=2048&cores=2&cpulimit=2&tags=Web,db,web&description=hi \n&cipassword=pw\
        &scsi0=file=local-lvm:32,ssd=on,format=raw&scsi1=fast-ssd:0.5,format=qcow2&ide0=fast-ssd:cloudinit\
        &efidisk0=local-lvm:1,efitype=4m&net0=model=virtio,macaddr=bc:24:11:00:00:0a,bridge=vmbr0\
        &cdrom=none&agent=enabled=1&ostype=win11";
    assert_eq!(pve.run("POST", "/nodes/pve1/qemu", sent), "OK");
    let mut config = pve.config();
    for generated in ["digest", "meta", "smbios1", "vmgenid"] {
        assert!(config.as_object_mut().unwrap().remove(generated).is_some(), "{generated}");
    }
    let expected = json!({
        "memory": "2048", "cores": 2, "cpulimit": "2", "tags": "db;web", "description": "hi",
        "cipassword": "**********", "agent": "enabled=1", "ostype": "win11", "machine": "pc-i440fx-10.1",
        "boot": "order=scsi0;ide0;net0",
        "efidisk0": "local-lvm:vm-100-disk-0,efitype=4m,size=528K",
        "scsi0": "local-lvm:vm-100-disk-1,size=32G,ssd=1",
        "scsi1": "fast-ssd:100/vm-100-disk-0.qcow2,size=512M",
        "ide0": "fast-ssd:100/vm-100-cloudinit.qcow2,media=cdrom",
        "ide2": "none,media=cdrom",
        "net0": "virtio=bc:24:11:00:00:0a,bridge=vmbr0",
    });
    assert_eq!(config, expected);
}

#[test]
fn an_option_is_replaced_whole() {
    let pve = Pve::logged().and_vm();
    let before = pve.config();
    pve.configure("net0=virtio,bridge=vmbr0&scsi0=local-lvm:16");
    let after = pve.config();
    assert_ne!(after["net0"], before["net0"], "the NIC kept its MAC");
    assert_eq!(after["scsi0"], "local-lvm:vm-100-disk-1,size=16G");
    assert_eq!(after["unused0"], "local-lvm:vm-100-disk-0");

    pve.configure("scsi1=local-lvm:vm-100-disk-0,size=99G");
    assert_eq!(pve.config()["scsi1"], "local-lvm:vm-100-disk-0,size=8G");
    assert_eq!(pve.config()["unused0"], Value::Null);
}

#[test]
fn deleting_a_disk_detaches_it_and_deleting_that_destroys_it() {
    let pve = Pve::logged().and_vm();
    pve.configure("scsi1=local-lvm:1");
    let volumes = || pve.column("/nodes/pve1/storage/local-lvm/content", "volid");
    pve.configure("delete=scsi0,ide2,onboot");
    assert_eq!(pve.config()["boot"], "order=net0");
    assert_eq!(volumes(), ["local-lvm:vm-100-disk-0", "local-lvm:vm-100-disk-1"]);
    pve.configure("delete=unused0");
    assert_eq!(volumes(), ["local-lvm:vm-100-disk-1"]);
    pve.on_vm("PUT", "unlink", "idlist=scsi1&force=1").data();
    assert!(volumes().is_empty());
}

#[test]
fn a_pending_change_reads_as_if_applied_until_a_reboot_makes_it_true() {
    let pve = Pve::logged().and_running_vm();
    pve.configure("cores=4&name=api&ciuser=bob&scsi1=local-lvm:1&sata0=local-lvm:1&delete=smbios1");
    let vm = pve.vm(100).unwrap();
    assert_eq!(Vec::from_iter(vm.pending.keys()), ["cores", "sata0", "smbios1"]);
    assert_eq!((vm.name(), vm.option("ciuser")), (Some("api"), Some("bob")));
    assert!(vm.option("scsi1").is_some() && !vm.booted_cloud_init.contains_key("ciuser"));

    assert_eq!(pve.config()["cores"], 4);
    assert_eq!(pve.get(&format!("{VM}/config?current=1"))["cores"], Value::Null);
    let holds = |endpoint, entry| {
        pve.on_vm("GET", endpoint, "").data().as_array().unwrap().contains(&entry)
    };
    assert!(holds("pending", json!({"key": "cores", "pending": 4})));
    assert!(holds(
        "pending",
        json!({"key": "smbios1", "value": vm.config["smbios1"], "delete": 1})
    ));
    assert!(holds("cloudinit", json!({"key": "name", "value": "web", "pending": "api"})));
    pve.on_vm("PUT", "cloudinit", "").data();
    assert!(holds("cloudinit", json!({"key": "name", "value": "api"})));

    pve.configure("revert=smbios1");
    assert_eq!(pve.run_on_vm("POST", "status/reboot", ""), "OK");
    let vm = pve.vm(100).unwrap();
    assert!(vm.pending.is_empty() && vm.option("smbios1").is_some());
    assert_eq!((vm.option("cores"), vm.starts, vm.reboots), (Some("4"), 2, 1));
    assert_eq!(vm.booted_cloud_init["ciuser"], "bob");
}

#[test]
fn some_disk_keys_apply_at_once_and_others_wait() {
    let pve = Pve::logged().and_running_vm();
    assert_eq!(pve.run_on_vm("POST", "config", "scsi0=local-lvm:vm-100-disk-0,backup=0"), "OK");
    assert!(pve.vm(100).unwrap().pending.is_empty());
    let waited =
        pve.on_vm("POST", "config", "scsi0=local-lvm:vm-100-disk-0,discard=on&background_delay=5");
    assert_eq!(waited.data(), Value::Null);
    assert!(pve.vm(100).unwrap().pending.contains_key("scsi0"));

    pve.stop_vm(100).unwrap();
    assert_eq!(pve.config()["scsi0"], "local-lvm:vm-100-disk-0,discard=on,size=8G");
    assert_eq!(pve.config()["unused0"], Value::Null);
}

#[test]
fn a_failed_hotplug_stays_pending_while_the_rest_applies() {
    let pve = Pve::logged().and_running_vm();
    let reply = pve.on_vm("PUT", "config", "net1=virtio,bridge=vmbr7&name=api");
    assert_eq!(reply.complaint("net1"), "hotplug problem - bridge 'vmbr7' does not exist\n");
    let vm = pve.vm(100).unwrap();
    assert!(vm.pending.contains_key("net1") && vm.name() == Some("api"));
}

#[test]
fn a_digest_covers_pending_changes_too() {
    let pve = Pve::logged().and_running_vm();
    let digest = format!("digest={}", pve.config()["digest"].as_str().unwrap());
    pve.configure(&format!("cores=2&{digest}"));
    let stale = "checksum mismatch (file change by other user?)";
    assert_eq!(
        pve.on_vm("PUT", "config", &format!("cores=3&{digest}")).line(),
        format!("500 {stale}")
    );
    assert_eq!(pve.run_on_vm("PUT", "resize", &format!("disk=scsi0&size=9G&{digest}")), stale);
}

#[test]
fn disks_grow_and_move_but_do_not_shrink() {
    let pve = Pve::logged().and_running_vm();
    let resize = |size| pve.run_on_vm("PUT", "resize", &format!("disk=scsi0&size={size}"));
    assert_eq!(resize("32"), "shrinking disks is not supported");
    assert_eq!([resize("8G"), resize("+512M")], ["OK", "OK"]);

    let same = pve.on_vm("POST", "move_disk", "disk=scsi0&storage=local-lvm");
    assert_eq!(same.line(), "500 you can't move to the same storage with same format");
    assert_eq!(pve.run_on_vm("POST", "move_disk", "disk=scsi0&storage=fast-ssd"), "OK");
    assert_eq!(pve.config()["scsi0"], "fast-ssd:100/vm-100-disk-0.raw,size=8704M");
    assert_eq!(pve.config()["unused0"], "local-lvm:vm-100-disk-0");
    assert_eq!(pve.run_on_vm("POST", "move_disk", "disk=scsi0&storage=local-lvm&delete=1"), "OK");
    assert_eq!(pve.volumes("pve1", "fast-ssd"), []);
}
