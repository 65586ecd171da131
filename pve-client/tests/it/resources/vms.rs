//! A VM's life.

use iac_core::Action;
use iac_core::prelude::*;
use iac_sim::{Fault, When, pve};
use pve_client::{Bios, Cdrom, EfiDisk, Nic, NicModel, OsType, Vm};

use super::lab::*;

fn from_image(memory: u64, tags: &'static [&'static str]) -> Stack {
    stack(move |s| {
        let debian = s.resource("debian", image());
        let vm = bare()
            .cores(2)
            .memory(MiB(memory))
            .tags(tags.to_vec())
            .disk(disk(0, 32).import_from(debian.volume_id()))
            .nic(Nic::bridge("vmbr0").vlan(20).ipv4("192.0.2.10/24").gateway("192.0.2.1"));
        s.output("address", s.resource("web", vm).ipv4());
    })
}

#[test]
fn create_update_drift_and_destroy() {
    let lab = Lab::new();
    let text = lab.apply(&from_image(2048, &["Web", "db", "web"]));
    assert_says(text, &["2 to add", r#"+ address = "192.0.2.10""#]);
    let vm = lab.web();
    assert!(vm.running);
    assert_eq!(vm.option("tags"), Some("db;web"));
    assert_eq!(vm.property("scsi0", "size").unwrap(), "32G");
    assert_eq!(vm.property("net0", "tag").unwrap(), "20");
    assert_eq!(vm.booted_cloud_init["ipconfig0"], "ip=192.0.2.10/24,gw=192.0.2.1");

    let larger = from_image(4096, &["web"]);
    assert_says(
        lab.apply(&larger),
        &["0 to add, 1 to change, 0 to destroy", "2048 MiB -> 4096 MiB"],
    );
    let updated = lab.web();
    assert_eq!((updated.option("memory"), updated.option("tags")), (Some("4096"), Some("web")));
    assert_eq!(updated.option("net0"), vm.option("net0"));

    lab.sim.stop_vm(vm.vmid).unwrap();
    lab.sim.set_option(vm.vmid, "cores", "1").unwrap();
    lab.sim.delete_option(vm.vmid, "tags").unwrap();
    let plan = lab.plan(&larger);
    let drifted: Vec<_> = plan.drift()[0].fields().iter().map(|it| it.path().to_string()).collect();
    assert_eq!(drifted, ["tags", "started", "cores"]);
    lab.apply(&larger);
    assert_eq!((lab.web().config, lab.web().running), (updated.config, true));

    lab.sim.delete_vm(vm.vmid).unwrap();
    assert!(lab.plan(&larger).drift()[0].is_deleted());
    assert_says(lab.apply(&larger), &["1 to add, 0 to change"]);
    lab.destroy_all();
}

#[test]
fn an_empty_vm_needs_only_a_name_and_a_node() {
    let lab = Lab::new();
    lab.apply(&only(bare()));
    assert_eq!(lab.web().option("scsihw"), Some("virtio-scsi-single"));
    lab.destroy_all();
}

#[test]
fn installing_from_an_iso_under_uefi() {
    let lab = Lab::new();
    let installing = |is_done: bool| {
        stack(move |s| {
            let iso = s.resource("installer", image().url("https://images.example/os.iso"));
            let vm = web().bios(Bios::Ovmf).machine("q35").os_type(OsType::Linux).on_boot(true);
            let vm = vm.efi_disk(EfiDisk::builder().datastore("local-lvm").pre_enrolled_keys(true));
            s.resource(
                "web",
                match is_done {
                    false => vm.cdrom(Cdrom::iso(iso.volume_id())).boot_order(["ide3", "scsi0"]),
                    true => vm.cdrom(Cdrom::builder()).boot_order(["scsi0", "net0"]),
                },
            );
        })
    };
    lab.apply(&installing(false));
    let vm = lab.web();
    assert_eq!(vm.property("ide3", "file").unwrap(), "local:iso/os.iso");
    assert_eq!((vm.option("boot"), vm.option("bios")), (Some("order=ide3;scsi0"), Some("ovmf")));
    assert_eq!(vm.property("efidisk0", "pre-enrolled-keys").unwrap(), "1");

    assert_says(lab.apply(&installing(true)), &["ejects it"]);
    assert_eq!(lab.web().option("ide3"), Some("none,media=cdrom"));
    assert_eq!(lab.web().option("boot"), Some("order=scsi0;net0"));
    lab.destroy_all();
}

#[test]
fn what_was_never_set_is_left_alone_and_what_is_dropped_is_reset() {
    let lab = Lab::new();
    lab.apply(&only(web().started(false).description("notes").cores(4).cpu_type("host")));
    let vmid = lab.web().vmid;
    lab.sim.set_option(vmid, "memory", "3000").unwrap();
    lab.sim.set_option(vmid, "cpu", "host,flags=+aes").unwrap();
    lab.sim.set_option(vmid, "net0", "virtio=BC:24:11:00:00:01,bridge=vmbr0,rate=5").unwrap();
    lab.sim.set_option(vmid, "net1", "virtio,bridge=vmbr0").unwrap();
    lab.sim.set_option(vmid, "scsi5", "local-lvm:1").unwrap();

    lab.apply(&only(bare().started(false).disk(disk(0, 8)).nic(Nic::bridge("vmbr0").vlan(7))));
    let vm = lab.web();
    assert_eq!((vm.option("description"), vm.option("cores")), (None, None));
    assert_eq!(vm.option("memory"), Some("3000"));
    assert_eq!(vm.option("cpu"), Some("x86-64-v2-AES,flags=+aes"));
    assert_eq!(vm.option("net0"), Some("virtio=BC:24:11:00:00:01,bridge=vmbr0,rate=5,tag=7"));
    assert!(vm.option("net1").is_some() && vm.option("scsi5").is_some());
}

#[test]
fn nics_are_added_changed_and_removed_while_it_runs() {
    let lab = Lab::with(pve::Config::default().bridges(["vmbr0", "dmz"]).log_to_env_dir());
    lab.apply(&only(web()));
    let mac = lab.web().property("net0", "macaddr");
    let second = Nic::bridge("vmbr0").mac("bc-24-11-aa-bb-cc").mtu(1400).firewall(true);
    lab.apply(&only(
        bare().disk(disk(0, 8)).nic(Nic::bridge("dmz").model(NicModel::E1000)).nic(second),
    ));
    let vm = lab.web();
    assert_eq!(vm.option("net0").unwrap(), format!("e1000={},bridge=dmz", mac.unwrap()));
    assert_eq!(
        vm.option("net1"),
        Some("virtio=BC:24:11:AA:BB:CC,bridge=vmbr0,firewall=1,mtu=1400")
    );

    lab.apply(&only(bare().disk(disk(0, 8)).nic(Nic::bridge("dmz"))));
    assert_eq!((lab.web().option("net1"), lab.web().starts), (None, 1));
}

#[test]
fn a_windows_guest_keeps_the_machine_version_that_proxmox_pins() {
    let lab = Lab::new();
    lab.apply(&only(web().os_type(OsType::Windows11).machine("q35")));
    assert_says(lab.web().option("machine").unwrap(), &["pc-q35-"]);
}

#[test]
fn text_stays_text() {
    let lab = Lab::new();
    let description = "  a=b&c;d,e %20 + \"ü\" \r\n\n# cores: 9\n[snapshot]\n\u{1b}[31m \n";
    let text = lab.apply(&only(bare().description(description)));
    assert!(!text.contains('\u{1b}'));
    assert_eq!(lab.web().option("description"), Some(description.trim_end()));
    assert_eq!(lab.web().option("cores"), None);
}

#[test]
fn power_follows_the_declaration_unless_it_is_ignored() {
    let lab = Lab::new();
    lab.apply(&only(web()));
    lab.sim.set_ignores_shutdown(lab.web().vmid, true);
    assert_says(lab.apply(&only(web().started(false))), &["shuts the guest down"]);
    assert!(!lab.web().running);

    lab.apply(&stack(|s| drop(s.ignore_changes(Vm::STARTED).resource("web", web().cores(2)))));
    assert_eq!((lab.web().running, lab.web().option("cores")), (false, Some("2")));
    lab.apply(&only(web().cores(2)));
    assert!(lab.web().running);
}

#[test]
fn another_id_replaces_and_another_name_does_not() {
    let lab = Lab::new();
    lab.apply(&only(web().vm_id(200)));
    assert_says(lab.apply(&only(web().vm_id(200).name("www"))), &["1 to change"]);
    assert_eq!(
        (lab.sim.vm(200).unwrap().name(), lab.sim.vm(200).unwrap().starts),
        (Some("www"), 1)
    );
    assert!(lab.plan(&only(web().name("www"))).is_empty());

    assert_says(lab.apply(&only(web().vm_id(201))), &["-/+", "vm_id"]);
    assert_eq!(lab.sim.vms().iter().map(|vm| vm.vmid).collect::<Vec<_>>(), [201]);
}

#[test]
fn another_node_migrates_it_running_or_not() {
    let lab = Lab::new();
    let vm = || bare().disk(disk(0, 8)).nic(Nic::bridge("vmbr0").ipv4("dhcp"));
    lab.apply(&only(vm()));
    let before = lab.web();
    assert_says(lab.apply(&only(vm().node("pve2"))), &["migrates the VM while it runs"]);
    let after = lab.web();
    assert_eq!((after.node.as_str(), after.vmid, after.starts), ("pve2", before.vmid, 1));

    lab.apply(&only(vm().node("pve3").started(false)));
    assert_eq!(lab.web().node, "pve3");
    lab.destroy_all();
}

#[test]
fn a_migration_reaches_a_datastore_that_only_the_target_has() {
    let tank = pve::Datastore::new("tank", "lvm").only_on(["pve2"]);
    let zfs = pve::Datastore::new("zfs", "zfspool").only_on(["pve2"]);
    let lvm = pve::Datastore::new("local-lvm", "lvmthin").only_on(["pve1"]);
    let lab = Lab::with(
        pve::Config::default().datastore(tank).datastore(zfs).datastore(lvm).log_to_env_dir(),
    );
    lab.sim.put_file("pve1", "local:iso/os.iso", "").unwrap();
    let nic = || Nic::bridge("vmbr0").ipv4("dhcp");
    let mounted = || bare().nic(nic()).cdrom(Cdrom::iso("local:iso/os.iso"));
    lab.apply(&only(mounted().disk(disk(0, 8))));

    let refusal = lab.refusal(&only(mounted().node("pve2").disk(disk(0, 8))));
    assert_says(
        refusal,
        &["pve2 has no datastore \"local-lvm\"", "while ide3 holds local:iso/os.iso"],
    );
    let to_zfs = bare().nic(nic()).node("pve2").disk(disk(0, 8).datastore("zfs"));
    assert_says(lab.refusal(&only(to_zfs)), &["cannot copy to \"zfs\"", "to a shared datastore"]);
    let moved = disk(0, 8).datastore("tank");
    lab.apply(&only(bare().nic(nic()).cdrom(Cdrom::builder()).node("pve2").disk(moved)));
    assert_says(lab.web().option("scsi0").unwrap(), &["tank:"]);
    assert_eq!((lab.web().node.as_str(), lab.web().starts), ("pve2", 1));
}

#[test]
fn a_migration_changes_the_type_of_datastore_by_a_move_afterwards() {
    let zfs = pve::Datastore::new("zfs", "zfspool").only_on(["pve2"]);
    let lab = Lab::with(pve::Config::default().datastore(zfs).log_to_env_dir());
    let vm = || bare().started(false).nic(Nic::bridge("vmbr0").ipv4("dhcp"));
    lab.apply(&only(vm().disk(disk(0, 8))));
    lab.apply(&only(vm().node("pve2").disk(disk(0, 8).datastore("zfs"))));
    assert_says(lab.web().option("scsi0").unwrap(), &["zfs:"]);
}

#[test]
fn only_a_stopped_vm_can_change_its_node_and_its_bridge_at_once() {
    let lab = Lab::with(pve::Config::default().bridge_on("pve1", "dmz").log_to_env_dir());
    lab.apply(&only(bare().nic(Nic::bridge("dmz"))));
    let moved = || bare().node("pve2").nic(Nic::bridge("vmbr0"));
    assert_says(
        lab.refusal(&only(moved())),
        &["while it runs on \"dmz\"", "set `started` to false"],
    );
    lab.apply(&only(moved().started(false)));
    assert_eq!(lab.web().node, "pve2");
}

#[test]
fn a_vm_that_failed_over_is_never_replaced() {
    let lab = Lab::new();
    let vm = || bare().disk(disk(0, 8).datastore("fast-ssd"));
    lab.apply(&only(vm()));
    lab.sim.move_vm(lab.web().vmid, "pve2").unwrap();
    lab.sim.set_node_online("pve1", false).unwrap();

    let anywhere = stack(move |s| drop(s.ignore_changes(Vm::NODE).resource("web", vm())));
    assert!(lab.plan(&anywhere).is_empty());
    lab.apply(&only(vm().nodes(["pve2", "pve3"])));
    assert_eq!(lab.web().node, "pve2");

    lab.sim.set_node_online("pve1", true).unwrap();
    assert_eq!(lab.plan(&only(vm())).resource(WEB).unwrap().action(), Action::Update);
    lab.apply(&only(vm()));
    assert_eq!((lab.web().node.as_str(), lab.web().starts), ("pve1", 1));
}

#[test]
fn only_a_definite_absence_drops_it_from_state() {
    let lab = Lab::new();
    let vm = only(web().node("pve2").vm_id(100));
    lab.apply(&vm);

    lab.sim.set_node_online("pve2", false).unwrap();
    assert_says(lab.refusal(&vm), &[WEB, "595"]);
    lab.sim.set_node_online("pve2", true).unwrap();

    lab.sim.deny("/vms/100", "VM.Audit").unwrap();
    assert_says(lab.refusal(&vm), &[WEB, "VM.Audit"]);
    lab.sim.allow("/vms/100", "VM.Audit");

    let elsewhere = Lab::new();
    let config = elsewhere.config().api_token(elsewhere.sim.api_token());
    let error = block_on(lab.engine_with(config, &vm).plan()).map(drop).unwrap_err();
    assert_says(error, &["another platform"]);
    assert!(lab.plan(&vm).is_empty());
}

#[test]
fn a_protected_vm_is_not_even_shut_down() {
    let lab = Lab::new();
    lab.apply(&only(web()));
    lab.sim.set_option(lab.web().vmid, "protection", "1").unwrap();
    assert_says(lab.try_destroy().unwrap_err(), &["protected"]);
    assert!(lab.web().running);
}

#[test]
fn a_failed_start_shows_the_log_and_keeps_the_vm() {
    let lab = Lab::new();
    let fault = Fault::fail_task("start failed: QEMU exited with code 1", &["kvm: no memory"]);
    lab.sim.inject(When::request("POST", "/nodes/*/qemu/*/status/start"), fault);
    let error = lab.try_apply(&only(web())).unwrap_err();
    assert_says(error, &["QEMU exited with code 1", "kvm: no memory", "is in state"]);

    let vmid = lab.web().vmid;
    assert_says(lab.apply(&only(web())), &["0 to add, 1 to change, 0 to destroy"]);
    assert_eq!((lab.web().vmid, lab.web().running), (vmid, true));
}

#[test]
fn a_login_that_expires_during_apply_is_renewed() {
    let lab = Lab::new();
    lab.sim.before_request(When::request("POST", "/nodes/*/qemu"), |sim| sim.expire_sessions());
    let config = lab.config().login(lab.sim.username(), lab.sim.password());
    let engine = lab.engine_with(config, &only(web()));
    block_on(async { engine.apply(engine.plan().await?).await }).unwrap();
    assert!(lab.web().running);
}
