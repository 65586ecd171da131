//! Adding, growing, moving and removing disks.

use iac_core::Effect;
use iac_core::prelude::*;
use pve_client::{Disk, DiskCache, DiskFormat, EfiDisk, Nic, VmBuilder};

use super::lab::*;

fn with_disks(numbers: &[u8]) -> VmBuilder {
    bare().disks(numbers.iter().map(|number| disk(*number, u64::from(*number) + 1)))
}

#[test]
fn disks_are_added_grown_and_moved_while_it_runs() {
    let lab = Lab::new();
    let efi = |datastore| EfiDisk::builder().datastore(datastore);
    lab.apply(&only(bare().disk(disk(0, 8)).efi_disk(efi("local-lvm"))));
    let data = Disk::virtio(1).datastore("fast-ssd").size(GiB(4)).format(DiskFormat::Raw);
    let changed = bare().disk(disk(0, 20).datastore("fast-ssd")).disk(data.backup(false));
    assert_says(
        lab.apply(&only(changed.efi_disk(efi("fast-ssd")))),
        &["moves the disk", "8 GiB -> 20 GiB"],
    );

    let vm = lab.web();
    assert_says(vm.option("scsi0").unwrap(), &["fast-ssd:", "size=20G"]);
    assert_says(vm.option("virtio1").unwrap(), &[".raw", "backup=0", "size=4G"]);
    assert_eq!((vm.starts, lab.sim.volumes("pve1", "local-lvm")), (1, vec![]));
    lab.destroy_all();
}

#[test]
fn removing_one_disk_touches_no_other_and_keeps_its_data() {
    let lab = Lab::new();
    lab.apply(&only(with_disks(&[0, 1, 7, 8, 10])));
    let before = lab.web();
    let fewer = only(with_disks(&[10, 8, 1, 0]));
    let plan = lab.plan(&fewer);
    let change = plan.resource(WEB).unwrap();
    let paths: Vec<_> = change.fields().iter().map(|field| field.path().to_string()).collect();
    assert_eq!((paths, change.is_destructive()), (vec![r#"disks["scsi7"]"#.to_owned()], false));

    assert_says(lab.apply(&fewer), &["detached: its data stays"]);
    let after = lab.web();
    assert_eq!(after.option("unused0"), before.property("scsi7", "file").as_deref());
    for slot in ["scsi0", "scsi1", "scsi8", "scsi10"] {
        assert_eq!(after.option(slot), before.option(slot));
    }
    lab.destroy_all();
}

#[test]
fn destroying_a_removed_disk_is_a_choice_that_prevent_destroy_forbids() {
    let lab = Lab::new();
    let sata = Disk::sata(0).datastore("local-lvm").size(GiB(1));
    lab.apply(&only(with_disks(&[0, 1]).disk(sata)));
    let fewer = || with_disks(&[0]).destroy_removed_disks(true);
    let protected = stack(move |s| drop(s.prevent_destroy().resource("web", fewer())));
    assert_says(lab.refusal(&protected), &["prevent_destroy"]);

    let plan = lab.plan(&only(fewer()));
    let change = plan.resource(WEB).unwrap();
    assert!(
        change.restarts() && change.fields().iter().any(|it| it.effect() == Effect::Destructive)
    );
    assert_says(lab.apply(&only(fewer())), &["its data is destroyed"]);
    assert_eq!((lab.sim.all_volumes().len(), lab.web().starts), (1, 2));
}

#[test]
fn what_a_snapshot_blocks_is_refused_before_the_guest_is_touched() {
    let lab = Lab::new();
    lab.apply(&only(web()));
    lab.sim.add_snapshot(lab.web().vmid, "before-upgrade").unwrap();
    let moved = bare().disk(disk(0, 8).datastore("fast-ssd")).nic(Nic::bridge("vmbr0"));
    for vm in [moved, web().template(true), web().node("pve2")] {
        assert_says(lab.refusal(&only(vm)), &["has snapshots", "\"before-upgrade\""]);
    }
    lab.apply(&only(web().cores(2)));
}

#[test]
fn a_disk_never_shrinks() {
    let lab = Lab::new();
    lab.apply(&only(web()));
    lab.sim.grow_disk(lab.web().vmid, "scsi0", "12G").unwrap();
    let refusal = lab.refusal(&only(web()));
    assert_says(
        refusal,
        &[WEB, r#"disks["scsi0"].size"#, "cannot shrink to 8 GiB", "at least 12 GiB"],
    );

    lab.apply(&only(bare().disk(Disk::scsi(0))));
    assert_eq!(lab.web().property("scsi0", "size").unwrap(), "12G");
}

#[test]
fn a_disk_smaller_than_its_image_is_refused_before_the_vm_exists() {
    let lab = Lab::new();
    let small = stack(|s| {
        let debian = s.resource("debian", image());
        s.resource("web", bare().disk(disk(0, 1).import_from(debian.volume_id())));
    });
    assert_says(lab.try_apply(&small).unwrap_err(), &["does not fit in 1 GiB", "at least"]);
    assert_eq!(lab.sim.vms(), []);
    assert_says(lab.refusal(&small), &["does not fit in 1 GiB"]);
}

#[test]
fn the_image_matters_only_at_creation() {
    let lab = Lab::new();
    let from = |url: &'static str| {
        stack(move |s| {
            let debian = s.resource("debian", image().url(url));
            s.resource("web", bare().disk(disk(0, 32).import_from(debian.volume_id())));
        })
    };
    lab.apply(&from(URL));
    let before = lab.web();
    assert_says(lab.apply(&from("https://images.example/next.qcow2")), &["only at creation"]);
    lab.apply(&only(bare().disk(disk(0, 32))));
    assert_eq!(lab.web(), before);
}

#[test]
fn a_pending_option_survives_a_move_and_a_resize() {
    let lab = Lab::new();
    let vm = |disk| only(bare().allow_restart(false).disk(disk));
    lab.apply(&vm(disk(0, 8)));
    lab.apply(&vm(disk(0, 8).cache(DiskCache::Writeback).ssd(true)));
    let last = vm(disk(0, 16).datastore("fast-ssd").cache(DiskCache::Writeback).ssd(true));
    lab.apply(&last);

    lab.sim.stop_vm(lab.web().vmid).unwrap();
    let parts = ["fast-ssd:", "cache=writeback", "ssd=1", "size=16G"];
    assert_says(lab.web().option("scsi0").unwrap(), &parts);
    assert_eq!(lab.sim.all_volumes().len(), 1);
}

#[test]
fn a_disk_that_is_declared_again_before_its_removal_took_effect_keeps_its_data() {
    let lab = Lab::new();
    let patient = || bare().allow_restart(false).destroy_removed_disks(true);
    let sata = || Disk::sata(0).datastore("local-lvm").size(GiB(1));
    lab.apply(&only(patient().disk(sata())));
    let before = lab.web();
    lab.apply(&only(patient()));
    assert!(lab.web().pending.contains_key("sata0"));

    assert_says(lab.apply(&only(patient().disk(sata()))), &["takes back its removal"]);
    assert_eq!(lab.web(), before);
}

#[test]
fn a_restart_that_carries_out_a_pending_destruction_is_destructive() {
    let lab = Lab::new();
    let sata = Disk::sata(0).datastore("local-lvm").size(GiB(1));
    lab.apply(&only(web().disk(sata)));
    lab.apply(&only(web().allow_restart(false).destroy_removed_disks(true)));
    for vm in [web().cores(2), web().started(false)] {
        let plan = lab.plan(&only(vm));
        assert!(plan.resource(WEB).unwrap().is_destructive());
        assert_says(
            plan,
            &["a pending change destroys sata0", "also puts earlier, pending changes"],
        );
    }
    assert!(!lab.plan(&only(web())).resource(WEB).unwrap().is_destructive());
}

#[test]
fn an_image_imported_into_a_cold_slot_is_grown_during_the_restart() {
    let lab = Lab::new();
    lab.sim.put_file("pve1", "local:import/a.qcow2", "").unwrap();
    lab.apply(&only(web()));
    let sata =
        Disk::sata(1).datastore("local-lvm").size(GiB(40)).import_from("local:import/a.qcow2");
    lab.apply(&only(web().disk(sata)));
    assert_eq!(
        (lab.web().property("sata1", "size").unwrap().as_str(), lab.web().starts),
        ("40G", 2)
    );
}

#[test]
fn a_disk_added_by_hand_after_the_plan_is_not_written_over() {
    let lab = Lab::new();
    lab.apply(&only(with_disks(&[0])));
    let engine = lab.engine(&only(with_disks(&[0, 1])));
    let error = block_on(async {
        let plan = engine.plan().await?;
        lab.sim.set_option(lab.web().vmid, "scsi1", "local-lvm:50").unwrap();
        engine.apply(plan).await.map(drop)
    });
    assert_says(error.unwrap_err(), &["scsi1 has been changed since the plan"]);
    assert_eq!(lab.web().property("scsi1", "size").unwrap(), "50G");
}
