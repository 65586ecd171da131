//! Passthrough, NUMA, media and snippets, and the room that guests take.

use iac_sim::pve::{Config, Datastore, Simulator};

use crate::pve::client::Pve;

const GIB: u64 = 1 << 30;

fn with_mappings() -> Pve {
    let config =
        Config::default().pci_mapping("gpu", ["pve1", "pve2"]).usb_mapping("key", ["pve1"]);
    Pve::with(config.log_to_env_dir()).and_vm()
}

fn start(pve: &Pve) -> String {
    pve.run_on_vm("POST", "status/start", "")
}

/// The line of the log that says why, or `OK`.
fn migrate(pve: &Pve, params: &str) -> String {
    pve.run_on_vm("POST", "migrate", &format!("with-local-disks=1&{params}"));
    let log = pve.tasks().pop().unwrap().log;
    log.iter().find_map(|line| line.strip_prefix("ERROR: ")).unwrap_or("OK").into()
}

#[test]
fn only_root_adds_changes_removes_or_clones_a_raw_device() {
    let pve = with_mappings();
    let refusal = |params: &str| pve.on_vm("PUT", "config", params).line();
    for (name, raw, mapped) in [
        ("hostpci0", "0000:01:00", "mapping=gpu"),
        ("usb0", "host=046d:c52b", "mapping=key"),
        ("serial0", "/dev/ttyS0", "socket"),
    ] {
        let only_root = format!("500 only root can set '{name}' config for ");
        assert!(refusal(&format!("{name}={raw}")).starts_with(&only_root));
        pve.set_option(100, name, raw).unwrap();
        assert!(refusal(&format!("{name}={mapped}")).starts_with(&only_root));
        assert!(refusal(&format!("delete={name}")).starts_with(&only_root));
    }
    assert!(pve.on_vm("POST", "clone", "newid=101").line().starts_with("500 only root"));
    assert_eq!(
        migrate(&pve, "target=pve2"),
        "can't migrate VM which uses local devices: hostpci0, serial0, usb0"
    );
    assert_eq!(refusal("usb1=usb3=1"), "500 either 'host' or 'mapping' must be set.");
    pve.deny("/mapping/pci", "Mapping.Use").unwrap();
    assert_eq!(
        refusal("hostpci1=mapping=gpu"),
        "403 Permission check failed (/mapping/pci/gpu, Mapping.Use)"
    );
    pve.configure("usb1=spice&delete=usb2");
}

#[test]
fn a_mapped_device_must_be_on_the_node_and_free() {
    let pve = with_mappings();
    assert_eq!(pve.column("/cluster/mapping/pci", "id"), ["gpu"]);
    assert_eq!(pve.get("/cluster/mapping/usb/key")["map"][0], "id=1d6b:0104,node=pve1");
    assert_eq!(
        pve.get("/cluster/mapping/pci?check-node=pve3")[0]["checks"][0]["severity"],
        "warning"
    );

    pve.configure("hostpci0=mapping=nic");
    assert_eq!(start(&pve), "PCI device mapping not found for 'nic'");
    pve.configure("hostpci0=mapping=gpu,pcie=1");
    assert_eq!(start(&pve), "q35 machine model is not enabled");
    pve.configure("machine=q35");
    assert_eq!(start(&pve), "OK");
    pve.create_vm("pve1", 101, &[("hostpci0", "mapping=gpu")]).unwrap();
    assert!(pve.start_vm(101).unwrap_err().to_string().contains("could not find a free device"));

    assert!(migrate(&pve, "target=pve2&online=1").ends_with("mapped devices: hostpci0:gpu"));
    pve.stop_vm(100).unwrap();
    assert!(migrate(&pve, "target=pve3").ends_with("missing mapped devices hostpci0"));
    assert_eq!(migrate(&pve, "target=pve2"), "OK");
}

#[test]
fn most_devices_wait_for_a_restart() {
    let pve = with_mappings();
    pve.configure("ostype=l26");
    pve.start_vm(100).unwrap();
    pve.configure(
        "tpmstate0=local-lvm:1,version=v2.0&serial0=socket&vga=serial0&numa=1&hostpci0=mapping=gpu\
         &watchdog=i6300esb&usb0=mapping=key&startup=order=2,up=30&protection=1",
    );
    let pending = Vec::from_iter(pve.vm(100).unwrap().pending.into_keys());
    assert_eq!(pending, ["hostpci0", "numa", "serial0", "tpmstate0", "vga", "watchdog"]);
    assert_eq!(pve.run_on_vm("POST", "status/reboot", ""), "OK");
    let vm = pve.vm(100).unwrap();
    assert_eq!(vm.option("tpmstate0"), Some("local-lvm:vm-100-disk-1,size=4M,version=v2.0"));
    let unmapped = pve.on_vm("PUT", "config", "usb1=mapping=gone").complaint("usb1");
    assert!(unmapped.contains("USB device mapping not found for 'gone'"));
}

#[test]
fn numa_nodes_must_add_up() {
    let pve = Pve::logged().and_vm();
    pve.configure("numa=1&memory=2048&cores=2&numa0=cpus=0,memory=1024&numa1=cpus=1");
    assert_eq!(start(&pve), "missing NUMA node1 memory value");
    pve.configure("numa1=cpus=1,memory=512,hostnodes=0");
    assert_eq!(start(&pve), "you need to define a policy for hostnode 0");
    pve.configure("numa1=cpus=1,memory=512");
    assert_eq!(start(&pve), "total memory for NUMA nodes must be equal to vm static memory");
    pve.configure("memory=1536");
    assert_eq!(start(&pve), "OK");
}

#[test]
fn snippets_and_media_are_read_at_the_start() {
    let config =
        Config::default().file("fast-ssd:snippets/u.yaml", "a").file("local:iso/a.iso", "b");
    let pve = Pve::with(config.log_to_env_dir()).and_vm();
    assert_eq!(pve.read_file("pve3", "local:iso/a.iso").unwrap(), b"b");
    pve.configure("cicustom=user=local:iso/a.iso");
    assert_eq!(start(&pve), "local:iso/a.iso is not in the snippets directory");
    pve.configure("cicustom=user=fast-ssd:snippets/u.yaml&ide3=local:iso/a.iso,media=cdrom");
    pve.delete_file("pve1", "local:iso/a.iso").unwrap();
    assert_eq!(start(&pve), "volume 'local:iso/a.iso' does not exist");
    pve.configure("ide3=none,media=cdrom");
    assert_eq!(start(&pve), "OK");
    assert!(Simulator::start(Config::default().file("local-lvm:snippets/a", "")).is_err());
}

#[test]
fn a_nodes_memory_follows_its_running_guests() {
    let config = Config::from_json(r#"{"node_memory_gib": {"pve1": 8}}"#).unwrap();
    let pve = Pve::with(config.log_to_env_dir()).and_vm();
    pve.configure("memory=9000");
    assert_eq!(start(&pve), "start failed: QEMU exited with code 1");
    pve.configure("memory=2048");
    assert_eq!(pve.column("/cluster/resources?type=node", "mem"), [GIB; 3]);
    assert_eq!(start(&pve), "OK");
    assert_eq!(pve.column("/nodes", "mem"), [3 * GIB, GIB, GIB]);
    assert_eq!(pve.column("/nodes", "maxmem"), [8 * GIB, 512 * GIB, 512 * GIB]);
    assert_eq!(pve.get("/nodes/pve1/status")["memory"]["free"], 5 * GIB);
}

#[test]
fn thin_datastores_overcommit_and_thick_ones_do_not() {
    let stores = [("local-lvm", "lvmthin"), ("thick", "lvm")];
    let stores = stores.map(|(name, kind)| Datastore::new(name, kind).capacity(10 * GIB));
    let pve = Pve::with(Config::default().datastores(stores).log_to_env_dir());
    pve.create_vm("pve1", 100, &[("scsi0", "local-lvm:8"), ("scsi1", "thick:8")]).unwrap();
    assert_eq!(pve.column("/nodes/pve1/storage", "avail"), [2 * GIB; 2]);
    assert_eq!(pve.run_on_vm("PUT", "resize", "disk=scsi0&size=+4G"), "OK");
    assert!(pve.run_on_vm("PUT", "resize", "disk=scsi1&size=+4G").starts_with("not enough free"));
    assert!(pve.run_on_vm("POST", "config", "scsi2=thick:3").starts_with("not enough free"));
    assert_eq!(pve.column("/nodes/pve1/storage", "avail"), [0, 2 * GIB]);
}
