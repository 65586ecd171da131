//! Changes that a running guest does not take.

use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};

use iac_core::prelude::*;
use iac_sim::{Fault, When, pve};
use pve_client::{
    Bios, Cdrom, Disk, DiskCache, EfiDisk, Hotplug, Nic, NicModel, OsType, ScsiController, Vm,
    VmBuilder,
};

use super::lab::*;

#[test]
fn more_cores_are_in_effect_after_apply() {
    let lab = Lab::new();
    lab.apply(&only(web().cores(2)));
    assert_says(lab.apply(&only(web().cores(4))), &["2 -> 4", "restart"]);
    let vm = lab.web();
    assert_eq!((vm.option("cores"), vm.running, vm.starts), (Some("4"), true, 2));
    assert!(vm.pending.is_empty());
}

#[test]
fn where_restarts_are_forbidden_every_plan_says_so_until_there_is_one() {
    let lab = Lab::new();
    lab.apply(&only(web().cores(2)));
    let patient = only(web().cores(4).allow_restart(false));
    assert!(!lab.plan(&patient).resource(WEB).unwrap().restarts());
    assert_says(lab.apply(&patient), &["waits for a reboot"]);
    assert_eq!((lab.web().option("cores"), lab.web().starts), (Some("2"), 1));
    for _ in 0..2 {
        assert_says(lab.apply(&patient), &["waiting for a reboot", "cores"]);
    }

    let willing = only(web().cores(4));
    assert!(lab.plan(&willing).resource(WEB).unwrap().restarts());
    lab.apply(&willing);
    assert_eq!((lab.web().option("cores"), lab.web().starts), (Some("4"), 2));
    assert!(lab.plan(&willing).warnings().is_empty());
}

#[test]
fn someone_elses_pending_change_causes_no_restart() {
    let lab = Lab::new();
    let described = |text: &'static str| {
        stack(move |s| {
            drop(s.ignore_changes(Vm::CORES).resource("web", web().cores(2).description(text)))
        })
    };
    lab.apply(&described("old"));
    let vm = lab.web();
    let threaded = format!("{},aio=threads", vm.option("scsi0").unwrap());
    for (key, value) in [("vga", "qxl"), ("cores", "4"), ("scsi0", &threaded)] {
        lab.sim.set_option(vm.vmid, key, value).unwrap();
    }
    assert_says(lab.apply(&described("new")), &["waiting for a reboot", "cores, scsi0, vga"]);
    assert_eq!((lab.web().starts, lab.web().pending.len()), (1, 3));
}

#[test]
fn a_stopped_vm_is_not_restarted() {
    let lab = Lab::new();
    lab.apply(&only(web().started(false)));
    let larger = only(web().started(false).cores(4));
    assert!(!lab.plan(&larger).resource(WEB).unwrap().restarts());
    lab.apply(&larger);
    assert_eq!((lab.web().option("cores"), lab.web().starts), (Some("4"), 0));
}

/// The simulator decides what stays pending, so this sets the plan's forecast against it.
#[test]
fn the_plan_shows_a_restart_exactly_where_one_is_needed() {
    let lab = Lab::with(pve::Config::default().bridges(["vmbr0", "dmz"]).log_to_env_dir());
    lab.sim.put_file("pve1", "local:iso/a.iso", "").unwrap();
    let nic = || Nic::bridge("vmbr0");
    let base = || bare().memory(GiB(2)).boot_order(["scsi0"]);
    let with = |disk, nic| base().disk(disk).nic(nic);
    let plain = || with(disk(0, 8), nic());
    let second =
        |disk: pve_client::DiskBuilder| plain().disk(disk.datastore("local-lvm").size(GiB(1)));
    let cold = || Vec::<Hotplug>::new();
    let changes: Vec<(VmBuilder, VmBuilder, bool)> = vec![
        (plain(), plain().description("a").tags(["b"]).on_boot(true), false),
        (plain(), plain().sockets(2), true),
        (plain(), plain().cpu_type("host"), true),
        (plain(), plain().memory(GiB(4)), true),
        (plain().hotplug(["memory"]), plain().hotplug(["memory"]).memory(GiB(4)), false),
        (plain(), plain().hotplug(["memory", "disk"]), true),
        (plain(), plain().hotplug(["disk"]), false),
        (plain().balloon(GiB(1)), plain().balloon(MiB(512)), false),
        (plain().balloon(GiB(1)), plain().balloon(MiB(0)), true),
        (plain(), plain().bios(Bios::Ovmf), true),
        (plain(), plain().efi_disk(EfiDisk::builder().datastore("local-lvm")), true),
        (plain(), plain().machine("q35"), true),
        (plain(), plain().os_type(OsType::Linux), true),
        (plain(), plain().scsi_controller(ScsiController::VirtioScsiPci), true),
        (plain(), plain().boot_order(["net0", "scsi0"]), true),
        (plain(), plain().agent(true), true),
        (plain(), plain().agent(false), false),
        (plain().agent(false), plain(), false),
        (plain(), second(Disk::scsi(1)), false),
        (plain(), second(Disk::sata(1)), true),
        (plain().hotplug(cold()), second(Disk::scsi(1)).hotplug(cold()), true),
        (plain(), with(disk(0, 9).backup(false), nic()), false),
        (plain(), with(disk(0, 8).ssd(true), nic()), true),
        (plain(), with(disk(0, 8).discard(true), nic()), true),
        (plain(), with(disk(0, 8).iothread(true), nic()), true),
        (plain(), with(disk(0, 8).cache(DiskCache::Unsafe), nic()), true),
        (plain(), plain().cdrom(Cdrom::builder()), true),
        (plain().cdrom(Cdrom::builder()), plain().cdrom(Cdrom::iso("local:iso/a.iso")), false),
        (plain(), with(disk(0, 8), Nic::bridge("dmz").vlan(5).firewall(true)), false),
        (plain(), with(disk(0, 8), nic().model(NicModel::Vmxnet3).mtu(1400)), false),
        (plain().hotplug(cold()), with(disk(0, 8), nic().mtu(1400)).hotplug(cold()), true),
        (plain().hotplug(cold()), plain().nic(nic()).hotplug(cold()), true),
        (plain(), with(disk(0, 8), nic().ipv4("dhcp")), true),
    ];
    for (before, after, restarts) in changes {
        lab.apply(&only(before));
        let plan = lab.plan(&only(after.clone()));
        assert_eq!(plan.changes().any(|it| it.restarts()), restarts, "{plan}");
        lab.apply(&only(after));
        let vm = lab.web();
        assert_eq!((vm.starts > 1, vm.pending.len()), (restarts, 0), "{plan}\n{vm:?}");
        lab.try_destroy().unwrap();
    }
}

fn tier(at_once: usize, cores: u32) -> Stack {
    stack(move |s| drop(s.rolling(at_once).count("web", 6, |_| web().cores(cores))))
}

#[test]
fn rolling_limits_how_many_vms_are_down_at_once() {
    let lab = Lab::new();
    lab.apply(&tier(2, 1));
    let most_down = Arc::new(AtomicUsize::new(0));
    let seen = most_down.clone();
    lab.sim.before_request(When::any().always(), move |cluster| {
        seen.fetch_max(cluster.vms().iter().filter(|vm| !vm.running).count(), Ordering::Relaxed);
    });
    // The first VM stays down until a third is, which has had to wait for the second.
    let start = || When::request("POST", "/nodes/*/qemu/*/status/start");
    let first = lab.sim.inject(start(), Fault::hold_task());
    lab.sim.before_request(start().skip(2), move |_| first.cancel());
    lab.apply(&tier(2, 2));
    assert_eq!(most_down.load(Ordering::Relaxed), 2);
    assert!(lab.sim.vms().iter().all(|vm| vm.running && vm.option("cores") == Some("2")));
}

#[test]
fn rolling_stops_at_the_first_vm_that_does_not_come_back() {
    let lab = Lab::new();
    lab.apply(&tier(1, 1));
    let second = When::request("POST", "/nodes/*/qemu/*/status/start").skip(1).always();
    let broken = lab.sim.inject(second, Fault::fail_task("kvm: cannot allocate memory", &[]));
    // Another attempt takes no more down.
    for _ in 0..2 {
        assert_says(lab.try_apply(&tier(1, 2)).unwrap_err(), &["cannot allocate memory"]);
        let vms = lab.sim.vms();
        assert_eq!(vms.iter().filter(|vm| !vm.running).count(), 1);
        assert_eq!(vms.iter().filter(|vm| vm.option("cores") == Some("1")).count(), 4);
    }
    broken.cancel();
    lab.apply(&tier(1, 2));
}
