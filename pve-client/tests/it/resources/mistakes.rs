//! What a plan refuses, and what it says to write instead.

use iac_core::prelude::*;
use iac_sim::pve;
use pve_client::{
    Cdrom, CloudInit, ContentType, Disk, DiskFormat, Nic, Proxmox, VmBuilder, cloud_images,
};

use super::lab::*;

#[track_caller]
pub fn offline(stack: &Stack) -> String {
    let declare = |s: &Scope, (): &()| {
        s.provider(Proxmox::from_env());
        stack(s);
        Ok(())
    };
    iac_core::testing::plan(declare, ()).map(|plan| plan.to_string()).unwrap_err().to_string()
}

fn addressed(address: &str) -> VmBuilder {
    bare().disk(disk(0, 8)).nic(Nic::bridge("vmbr0").ipv4(address))
}

#[test]
fn a_vm_that_proxmox_would_refuse_fails_offline() {
    let nic = |nic| bare().disk(disk(0, 8)).nic(nic);
    let bridge = || Nic::bridge("vmbr0");
    let login = |settings| web().cloud_init(settings);
    let mistakes: Vec<(VmBuilder, &[&str])> = vec![
        (bare().name("srv_web 01"), &["name", "write \"srv-web-01\""]),
        (bare().vm_id(99), &["vm_id", "between 100 and"]),
        (bare().tags(["env:prod"]), &["write \"env-prod\""]),
        (bare().cores(0), &["cores", "at least 1"]),
        (bare().memory(MiB(4)), &["For 4 GiB, write 4096"]),
        (bare().memory(GiB(1)).balloon(GiB(2)), &["more than the memory"]),
        (bare().cpu_type("host,flags=+aes"), &["not a CPU model"]),
        (bare().machine("i440fx"), &["such as \"q35\""]),
        (bare().bios("uefi"), &["\"ovmf\""]),
        (bare().description("x".repeat(8193)), &["8192"]),
        (bare().template(true).started(true), &["cannot be started"]),
        (bare().linked_clone(true), &["set `clone_of`"]),
        (bare().disk(disk(31, 8)), &["scsi0 to scsi30"]),
        (bare().disk(disk(0, 0)), &["cannot have 0 GiB"]),
        (web().disk(disk(0, 8)), &["declared twice"]),
        (bare().disk(Disk::scsi(0)), &["needs a `datastore`", "needs a `size`"]),
        (bare().disk(disk(0, 8).slot("virtio0").ssd(true)), &["use a SCSI slot"]),
        (bare().disk(disk(0, 8).import_from("local:iso/a.img")), &["content_type \"import\""]),
        (bare().disk(disk(0, 8).import_from("a.qcow2")), &["DATASTORE:CONTENT/FILE"]),
        (web().cdrom(Cdrom::builder().slot("scsi0")), &["scsi0 is declared twice"]),
        (bare().cdrom(Cdrom::iso("local:import/a.qcow2")), &["`import_from`"]),
        (web().boot_order(["scsi1"]), &["no device \"scsi1\"", "Did you mean \"scsi0\""]),
        (addressed("192.0.2.21"), &["nics[0].ipv4", "Write \"192.0.2.21/24\""]),
        (addressed("192.0.2.010/24"), &["not an address"]),
        (addressed("192.0.2.21/24,gw=192.0.2.1"), &["not an address"]),
        (addressed("192.0.2.0/24"), &["first or last address"]),
        (addressed("10.0.0.1/4"), &["no prefix under /8"]),
        (nic(bridge().ipv4("192.0.2.1/24").gateway("192.0.2.1")), &["also the NIC's gateway"]),
        (nic(bridge().ipv4("dhcp").gateway("192.0.2.1")), &["needs a static address"]),
        (nic(bridge().ipv6("2001:db8::1")), &["Write \"2001:db8::1/64\""]),
        (nic(bridge().vlan(0)), &["leave it out"]),
        (nic(bridge().mac("01:00:5e:00:00:01")), &["unicast"]),
        (nic(Nic::bridge("vmbr0,tag=5")), &["not a bridge's name"]),
        (bare().nic(bridge().ipv4("dhcp")), &["cloud_init_datastore", "set this field"]),
        (login(CloudInit::builder().ssh_keys(["id.pub"])), &["not an OpenSSH public key"]),
        (login(CloudInit::builder().user("a\nargs: -x")), &["login name"]),
        (login(CloudInit::builder().password("secret\n")), &["line break"]),
    ];
    for (vm, parts) in mistakes {
        assert_says(offline(&only(vm)), &[&[WEB, "lab.rs"], parts].concat());
    }
}

#[test]
fn one_address_id_or_mac_declared_twice_names_both() {
    let both = |a: VmBuilder, b: VmBuilder| {
        stack(move |s| drop((s.resource("a", a.clone()), s.resource("b", b.clone()))))
    };
    let with_mac = |mac| bare().nic(Nic::bridge("vmbr0").mac(mac));
    let clashes = [
        (both(addressed("192.0.2.5/24"), addressed("192.0.2.5/25")), "192.0.2.5"),
        (both(bare().vm_id(150), bare().node("pve2").vm_id(150)), "150"),
        (both(with_mac("bc:24:11:00:00:01"), with_mac("BC:24:11:00:00:01")), "BC:24:11:00:00:01"),
    ];
    for (stack, what) in clashes {
        assert_says(offline(&stack), &["_vm.a", "_vm.b", what]);
    }
    let twice = addressed("192.0.2.5/24").nic(Nic::bridge("vmbr0").ipv4("192.0.2.5/24"));
    assert_says(offline(&only(twice)), &["192.0.2.5"]);

    let apart = bare().disk(disk(0, 8)).nic(Nic::bridge("vmbr0").vlan(2).ipv4("192.0.2.5/24"));
    assert_eq!(Lab::new().plan(&both(addressed("192.0.2.5/24"), apart)).summary().add, 2);
}

#[test]
fn what_the_cluster_lacks_is_refused_with_the_choices() {
    let lab = Lab::with(pve::Config::default().bridge_on("pve2", "dmz").log_to_env_dir());
    let refusal = |vm| lab.refusal(&only(vm));
    assert_says(
        refusal(web().node("pve-node01")),
        &["no node \"pve-node01\"", r#""pve1", "pve2", "pve3""#],
    );
    assert_says(refusal(web().nodes(["pve9"])), &["nodes", "no node"]);
    assert_says(refusal(web().cores(512)), &["cannot start a VM with 512"]);
    assert_says(refusal(bare().disk(disk(0, 8).format(DiskFormat::Qcow2))), &["only raw disks"]);
    assert_says(refusal(bare().cdrom(Cdrom::iso("local:iso/a.iso"))), &["has no file"]);

    let several =
        bare().disk(disk(0, 8).datastore("local-lmv")).disk(disk(1, 8).datastore("local"));
    let parts = [
        "Did you mean \"local-lvm\"",
        "\"local\" does not take `images` content",
        "pve1 has no bridge \"dmz\"",
    ];
    assert_says(refusal(several.nic(Nic::bridge("dmz"))), &parts);

    let refusal = |file| lab.refusal(&only(file));
    assert_says(refusal(image().node("pve")), &["Did you mean \"pve1\""]);
    assert_says(
        refusal(image().datastore("local-lvm")),
        &["does not take `import`", "\"fast-ssd\""],
    );
    lab.sim.set_node_online("pve3", false).unwrap();
    assert_says(refusal(image().node("pve3")), &["offline"]);
}

#[test]
fn an_image_on_another_nodes_local_datastore_is_refused() {
    let lab = Lab::new();
    let apart = |datastore: &'static str| {
        stack(move |s| {
            let debian = s.resource("debian", image().datastore(datastore));
            s.resource("web", bare().node("pve2").disk(disk(0, 8).import_from(debian.volume_id())));
        })
    };
    assert_says(lab.refusal(&apart("local")), &["It is downloaded to pve1", "to pve2 as well"]);
    lab.apply(&apart("fast-ssd"));
}

#[test]
fn a_download_that_proxmox_would_refuse_fails_offline() {
    let img = || image().url("https://images.example/jammy.img");
    let mistakes: Vec<(_, &[&str])> = vec![
        (img().content_type(ContentType::Import), &["file_name \"jammy.qcow2\""]),
        (image().content_type("iso"), &["content_type \"import\""]),
        (image().content_type("snippets"), &["The choices are"]),
        (image().file_name("debian 13.qcow2"), &["file_name \"debian_13.qcow2\""]),
        (image().url("ftp://images.example/a.iso"), &["https://"]),
        (image().url("https://images.example/"), &["Set `file_name`"]),
        (image().decompression("gz"), &["only `iso` content"]),
        (img().decompression("xz"), &["\"zst\""]),
        (
            image().checksum("a".repeat(64)).checksum_algorithm("sha512"),
            &["128 hex digits, not 64"],
        ),
        (image().checksum_algorithm("md5"), &["Add the `checksum`"]),
    ];
    for (file, parts) in mistakes {
        assert_says(offline(&only(file)), &[&[IMAGE], parts].concat());
    }
}

#[test]
fn a_module_reports_every_image_at_fault() {
    let config: cloud_images::Config = serde_json::from_value(serde_json::json!({
        "global": { "node_name": "pve1", "datastore_id": "local" },
        "images": {
            "a": { "url": "https://images.example/a.img", "content_type": "import" },
            "b": { "url": URL, "checksum": "sha256:abc" },
            "c": { "url": "not looked at", "enabled": false },
        },
    }))
    .unwrap();
    let error = offline(&stack(move |s| drop(cloud_images::declare(&s.module("m"), &config))));
    assert_says(&error, &[r#"cloud_images["a"]"#, r#"cloud_images["b"]"#, "mistakes.rs"]);
    assert!(!error.contains(r#"cloud_images["c"]"#));
}
