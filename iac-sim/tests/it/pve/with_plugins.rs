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
    assert!(sim.tasks().iter().all(|task| !task.failed()), "{:#?}", sim.tasks());
    let refused: Vec<_> = sim.exchanges().into_iter().filter(|it| it.status == Some(501)).collect();
    assert_eq!(refused, [], "the provider called something that is not simulated");
}
