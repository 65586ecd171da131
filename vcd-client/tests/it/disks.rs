//! A VM's own disks, and independent ones.

use std::time::Duration;

use iac_core::prelude::*;
use iac_sim::vcd::Config;
use vcd_client::{Disk, DiskAttachment, DiskBus, IndependentDisk, IndependentDiskBuilder};

use crate::lab::{Lab, Stack, WEB, assert_says, only, stack};

fn data(size: u64) -> IndependentDiskBuilder {
    IndependentDisk::builder().name("data").size(GiB(size))
}

/// The disk, attached to a VM whose name is also its address.
fn attached(lab: &Lab, size: u64, vm_name: &'static str) -> Stack {
    let vm = lab.vm().name(vm_name);
    stack(move |s| {
        let (disk, vm) = (s.resource("data", data(size)), s.resource(vm_name, vm.clone()));
        let attachment = DiskAttachment::builder().disk_id(disk.id()).vm_id(vm.id());
        s.resource("data", attachment.bus_number(1).unit_number(3));
    })
}

#[test]
fn only_a_disk_that_the_stack_added_is_deleted_with_its_declaration() {
    let lab = Lab::new();
    let disk = |unit| Disk::scsi(0, unit).size(GiB(20));
    let serials = || Vec::from_iter(lab.web().disks.into_iter().map(|disk| disk.serial));
    lab.apply(&only(lab.vm().disks([disk(0), disk(1), disk(2)]).consolidate_disks_on_create(true)));
    let mut expected = serials();

    let without_boot = only(lab.vm().disks([disk(1), disk(2)]));
    assert!(!lab.plan(&without_boot).resource(WEB).unwrap().is_destructive());
    assert_says(lab.apply(&without_boot), &["the disk stays"]);
    assert_eq!(serials(), expected);

    let without_first = only(lab.vm().disk(disk(2)));
    assert!(lab.plan(&without_first).resource(WEB).unwrap().is_destructive());
    assert_says(lab.apply(&without_first), &["scsi0:1", "deletes the disk"]);
    expected.remove(1);
    assert_eq!((serials(), lab.web().boots), (expected, 1));
}

#[test]
fn an_independent_disk_from_creation_to_deletion() {
    let lab = Lab::new();
    lab.apply(&only(data(1).bus(DiskBus::Sata)));
    let made = lab.sim.disk("data").unwrap();
    assert_eq!((made.size_mb, &*made.bus_type, &*made.description), (1024, "20", ""));

    let stack = only(data(2).name("logs").description("d").storage_profile("fast"));
    lab.apply(&stack);
    lab.sim.edit_disk("logs", |disk| disk.description.clear()).unwrap();
    lab.repair(&stack);
    let disk = lab.sim.disk("logs").unwrap();
    assert_eq!(
        (disk.id, disk.size_mb, &*disk.storage_profile, &*disk.description),
        (made.id, 2048, "fast", "d")
    );
    assert_says(lab.refusal(&only(data(1))), &["size", "cannot shrink from 2048 MiB to 1024 MiB"]);

    lab.sim.delete("logs").unwrap();
    lab.repair(&stack);
    assert_eq!(lab.sim.disks().len(), 1);
    lab.destroy_all();
}

#[test]
fn an_attached_disk_grows_comes_back_and_outlives_its_vm() {
    let lab = Lab::new();
    let plugged = |vm| {
        let disks = lab.sim.vm(vm).unwrap().disks.into_iter();
        Vec::from_iter(
            disks.filter_map(|disk| Some((disk.independent?, disk.bus, disk.unit, disk.size_mb))),
        )
    };
    lab.apply(&attached(&lab, 1, "web"));
    let id = lab.sim.disk("data").unwrap().id;
    assert_says(lab.apply(&attached(&lab, 2, "web")), &["is detached from \"web\""]);
    assert_eq!(plugged("web"), [(id.clone(), 1, 3, 2048)]);

    lab.sim.edit_vm("web", |vm| vm.disks.truncate(1)).unwrap();
    lab.repair(&attached(&lab, 2, "web"));
    assert_eq!(plugged("web").len(), 1);

    lab.apply(&attached(&lab, 2, "heir"));
    assert_eq!((plugged("heir"), lab.sim.vms().len()), (vec![(id, 1, 3, 2048)], 1));
    lab.destroy_all();
}

#[test]
fn a_disk_that_grows_while_its_attachment_goes_ends_up_detached() {
    let lab = Lab::with(Config::default().task_time(Duration::from_millis(30)));
    lab.apply(&attached(&lab, 1, "web"));
    let vm = lab.vm();
    lab.apply(&stack(move |s| {
        s.resource("data", data(2));
        s.resource("web", vm.clone());
    }));
    assert!(lab.web().disks.iter().all(|disk| disk.independent.is_none()));
    assert_eq!(lab.sim.disk("data").unwrap().size_mb, 2048);
}

#[test]
fn a_disk_with_a_declared_profile_does_not_move_with_its_vm() {
    let lab = Lab::new();
    let boot = Disk::scsi(0, 0).size(GiB(16)).storage_profile("standard");
    let vm = lab.vm().disk(boot).disk(Disk::scsi(0, 1).size(GiB(1)));
    lab.apply(&only(vm.clone()));
    lab.apply(&only(vm.storage_profile("fast")));
    let own = Vec::from_iter(lab.web().disks.into_iter().map(|disk| disk.storage_profile));
    assert_eq!(
        (own, &*lab.web().storage_profile),
        (vec![Some("standard".to_owned()), None], "fast")
    );
}

#[test]
fn a_new_disk_is_sent_with_the_profile_of_its_vm() {
    let lab = Lab::new();
    lab.apply(&only(lab.vm()));
    let requests = lab.requests(|| lab.apply(&only(lab.vm().disk(Disk::scsi(0, 1).size(GiB(1))))));
    let sent = requests.iter().find(|sent| sent.path.ends_with("reconfigureVm")).unwrap();
    assert_eq!(sent.body.matches("<StorageProfile ").count(), 2);
}
