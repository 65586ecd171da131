//! OpenTofu and the real bpg/proxmox provider.

use iac_sim::pve::{Config, Simulator};

use crate::tofu::Tofu;

#[test]
#[ignore = "needs `tofu` on the PATH and the provider's binary in IAC_PLUGIN_DIR"]
fn the_real_provider_applies_replans_empty_and_destroys() {
    let sim = Simulator::start(Config::default().log_to_env_dir()).unwrap();
    let golden = [("name", "golden"), ("scsi0", "local-lvm:4"), ("net0", "virtio,bridge=vmbr0")];
    sim.create_template("pve1", 9000, &golden).unwrap();
    let before = (sim.vms(), sim.all_volumes());
    let tofu = Tofu::init(include_str!("../../outside/pve/main.tf"), sim.env());

    tofu.converge(&[]);
    let web = sim.vm_named("web").unwrap();
    assert!(web.running);
    assert_eq!((web.option("cores"), web.pool.as_deref()), (Some("2"), Some("lab")));
    assert_eq!(web.property("scsi0", "size").unwrap(), "8G");
    assert_eq!(web.booted_cloud_init["ciuser"], "admin");
    assert_eq!(sim.volumes("pve1", "local")[0].volid, "local:import/debian-13.qcow2");
    assert_eq!(tofu.run(&["output", "-raw", "address"]), "192.0.2.50");

    tofu.converge(&["-var=cores=4", "-var=disk_gb=12", "-var=clones=1"]);
    let updated = sim.vm(web.vmid).unwrap();
    assert!(updated.running && updated.pending.is_empty() && updated.starts > web.starts);
    assert_eq!(updated.option("cores"), Some("4"));
    assert_eq!(updated.property("scsi0", "size").unwrap(), "12G");
    assert_eq!(updated.option("smbios1"), web.option("smbios1"), "the VM was replaced");
    let copy = sim.vm_named("copy-0").unwrap();
    assert!(copy.running && !copy.template);
    assert_eq!(copy.option("memory"), Some("1024"));
    assert!(copy.option("scsi0").unwrap().starts_with("fast-ssd:"));

    tofu.converge(&["-var=cores=4", "-var=disk_gb=12", "-var=clones=1", "-var=node=pve2"]);
    let moved = sim.vm(web.vmid).unwrap();
    assert_eq!((moved.node.as_str(), moved.option("smbios1")), ("pve2", web.option("smbios1")));

    tofu.run(&["destroy", "-auto-approve"]);
    assert_eq!((sim.vms(), sim.all_volumes()), before);
    assert_nothing_failed(&sim);
}

#[test]
#[ignore = "needs `tofu` on the PATH and the provider's binary in IAC_PLUGIN_DIR"]
fn the_real_provider_uploads_a_file_and_adds_devices() {
    let config = Config::default().pci_mapping("gpu", ["pve2"]).usb_mapping("dongle", ["pve2"]);
    let config = config.file("fast-ssd:snippets/user.yaml", "#cloud-config\n");
    let sim = Simulator::start(config.log_to_env_dir()).unwrap();
    let before = sim.all_volumes();
    let tofu = Tofu::init(include_str!("../../outside/pve/hardware.tf"), sim.env());
    let image = "not really a disc\r\n".repeat(200_000);
    tofu.write("tools.iso", &image);

    tofu.converge(&[]);
    assert!(sim.read_file("pve2", "local:iso/tools.iso").unwrap() == image.as_bytes());
    let vm = sim.vm(120).unwrap();
    assert!(vm.running);
    assert_eq!(vm.property("ide3", "file").unwrap(), "local:iso/tools.iso");
    assert_eq!(vm.property("hostpci0", "mapping").unwrap(), "gpu");
    assert_eq!(vm.property("numa1", "cpus").unwrap(), "2-3");
    assert_eq!(vm.property("tpmstate0", "version").unwrap(), "v2.0");
    assert_eq!(vm.booted_cloud_init["cicustom"], "user=fast-ssd:snippets/user.yaml");

    tofu.converge(&["-var=display=std", "-var=protected=false"]);
    let updated = sim.vm(120).unwrap();
    assert!(updated.pending.is_empty() && updated.starts > vm.starts);
    assert_eq!(updated.property("vga", "type").unwrap(), "std");

    tofu.run(&["destroy", "-auto-approve"]);
    assert_eq!((sim.vms(), sim.all_volumes()), (vec![], before));
    assert_nothing_failed(&sim);
}

#[test]
#[ignore = "needs `tofu` on the PATH and the provider's binary in IAC_PLUGIN_DIR"]
fn the_real_provider_manages_containers() {
    let sim = Simulator::start(Config::default().log_to_env_dir()).unwrap();
    let golden = [("rootfs", "local-lvm:4"), ("hostname", "golden"), ("template", "1")];
    sim.create_container("pve1", 9100, &golden).unwrap();
    let before = (sim.containers(), sim.all_volumes());
    let tofu = Tofu::init(include_str!("../../outside/pve/containers.tf"), sim.env());

    tofu.converge(&[]);
    let cache = sim.container_named("cache").unwrap();
    assert!(cache.running && sim.container_named("copy").unwrap().running);
    assert_eq!(cache.property("mp0", "volume").unwrap(), "fast-ssd:200/vm-200-disk-0.raw");
    assert_eq!(cache.password.as_deref(), Some("hunter2-in-the-stack"));
    assert_eq!(tofu.run(&["output", "-raw", "address"]), "192.0.2.60");

    tofu.converge(&["-var=cores=2", "-var=disk_gb=6"]);
    let updated = sim.container(200).unwrap();
    assert_eq!(
        (updated.option("cores"), updated.option("net0")),
        (Some("2"), cache.option("net0"))
    );
    assert_eq!(updated.property("rootfs", "size").unwrap(), "6G");

    tofu.converge(&["-var=cores=2", "-var=disk_gb=6", "-var=started=false"]);
    assert!(!sim.container(200).unwrap().running);

    tofu.run(&["destroy", "-auto-approve"]);
    assert_eq!((sim.containers(), sim.all_volumes()), before);
    assert_nothing_failed(&sim);
}

#[track_caller]
fn assert_nothing_failed(sim: &Simulator) {
    assert!(sim.tasks().iter().all(|task| !task.failed()), "{:#?}", sim.tasks());
    let refused: Vec<_> = sim.exchanges().into_iter().filter(|it| it.status == Some(501)).collect();
    assert_eq!(refused, [], "the provider called something that is not simulated");
}
