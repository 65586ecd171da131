//! The code that `discover` writes for VMs and files that were made by hand.
//!
//! `written.rs` is that code, compiled here. Set `IAC_RECORD` to write it again.

#[rustfmt::skip]
mod written;

use iac_core::discover::Filter;
use iac_sim::pve;

use super::clones::add_template;
use super::lab::*;

fn made_by_hand() -> Lab {
    let lab = Lab::with(pve::Config::default().pci_mapping("gpu", ["pve2"]).log_to_env_dir());
    add_template(&lab);
    for file in ["local:iso/2024.iso", "fast-ssd:import/type.qcow2", "fast-ssd:snippets/a.yaml"] {
        lab.sim.put_file("pve2", file, "theirs").unwrap();
    }
    let equipped = [
        ("name", "1st.lab.example"),
        ("description", "\"quoted\" \\ {braces}\nžluťoučký"),
        ("machine", "q35"),
        ("bios", "ovmf"),
        ("efidisk0", "local-lvm:1,efitype=4m"),
        ("tpmstate0", "local-lvm:1"),
        ("scsi0", "local-lvm:8,ssd=1,aio=threads"),
        ("virtio3", "local-lvm:0.5"),
        ("ide0", "local:iso/2024.iso,media=cdrom"),
        ("sata1", "fast-ssd:cloudinit"),
        ("cicustom", "vendor=fast-ssd:snippets/a.yaml"),
        ("net2", "e1000=BC:24:11:00:00:01,bridge=vmbr0,tag=20"),
        ("ipconfig2", "ip=192.0.2.10/24,gw=192.0.2.1"),
        ("hostpci1", "mapping=gpu,pcie=1"),
        ("serial0", "socket"),
        ("vga", "serial0"),
        ("startup", "order=2,up=30"),
        ("protection", "1"),
        ("args", "-no-hpet"),
        ("tablet", "0"),
    ];
    lab.sim.delete_option(9000, "net0").unwrap();
    lab.sim.create_vm("pve2", 100, &equipped).unwrap();
    lab.sim.start_vm(100).unwrap();
    for vmid in [101, 102] {
        lab.sim.create_vm("pve1", vmid, &[("name", "match")]).unwrap();
    }
    lab.sim.create_vm("pve3", 103, &[]).unwrap();
    lab
}

#[test]
fn it_compiles_and_plans_imports_and_nothing_else() {
    let lab = made_by_hand();
    let filter = Filter::new().of_type("*_vm").of_type("*_file");
    let found = block_on(lab.engine(&stack(|_| {})).discover(&filter)).unwrap();
    assert!(found.warnings().is_empty(), "{found:?}");
    if std::env::var_os("IAC_RECORD").is_some() {
        let path = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/it/resources/discovery/written.rs");
        std::fs::write(path, found.rust()).unwrap();
    }
    assert_eq!(found.rust(), include_str!("written.rs"));

    let imported = stack(written::import_proxmox);
    let (text, requests) = lab.requests(|| lab.apply(&imported));
    assert_says(text, &["7 to import, 0 to add, 0 to change, 0 to destroy"]);
    assert!(!requests.iter().any(|request| request.is_write()));
}
