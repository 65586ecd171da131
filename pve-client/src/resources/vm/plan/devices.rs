//! The rules for disks and CD drives that hold whatever the VM already has.

use iac_core::Planned::Known;
use iac_core::{Error, GiB};

use super::VmReview;
use crate::resources::vm::config::Bus;
use crate::{Cdrom, Disk, DiskPlan, Vm, VmPlan};

/// Proxmox counts bytes in 64 bits, and no datastore comes near this.
const LARGEST_DISK: GiB = GiB(1 << 30);

pub(super) fn validate(planned: &VmPlan, review: &mut VmReview<'_>) {
    let mut taken = Vec::new();
    for disk in &planned.disks {
        let Known(slot) = &disk.slot else { continue };
        match Bus::of(slot) {
            Some(bus) => validate_disk(disk, slot, bus, review),
            None => review.error(Vm::DISKS.at(slot.as_str()), no_such_slot(slot)),
        }
        taken.push(slot);
    }
    for cdrom in &planned.cdroms {
        let Known(slot) = &cdrom.slot else { continue };
        let field = Vm::CDROMS.at(slot.as_str());
        if let Some(error) = refuse_for_cd(slot, &taken) {
            review.error(field.clone(), error);
        }
        if let Some(iso) = cdrom.iso.known().filter(|iso| iso.folder() != Some("iso")) {
            let error = Error::new(format!("{iso} is not `iso` content"))
                .with_detail("To boot from a disk image, pass it to a disk's `import_from`.");
            review.error(field.field(Cdrom::ISO), error);
        }
        taken.push(slot);
    }
    if let Some(error) = planned.cloud_init_slot.known().and_then(|it| refuse_for_cd(it, &taken)) {
        review.error(Vm::CLOUD_INIT_SLOT, error);
    }
}

fn no_such_slot(slot: &str) -> Error {
    Error::new(format!("a VM has no slot {slot:?}"))
        .with_detail(format!("The slots are {}.", Bus::describe_slots()))
}

fn refuse_for_cd(slot: &String, taken: &[&String]) -> Option<Error> {
    match Bus::of(slot) {
        None => Some(no_such_slot(slot)),
        Some(Bus::Virtio) => Some("a VirtIO slot takes only disks: use ide, sata or scsi".into()),
        _ => taken.contains(&slot).then(|| format!("{slot} is declared twice").into()),
    }
}

fn validate_disk(disk: &DiskPlan, slot: &str, bus: Bus, review: &mut VmReview<'_>) {
    let at = || Vm::DISKS.at(slot);
    if let Some(size) = disk.size.known().filter(|size| !(GiB(1)..=LARGEST_DISK).contains(*size)) {
        review.error(at().field(Disk::SIZE), format!("a disk cannot have {size}"));
    }
    if disk.ssd == Known(true) && bus == Bus::Virtio {
        review.error(at().field(Disk::SSD), "a VirtIO disk cannot pose as an SSD: use a SCSI slot");
    }
    if disk.iothread == Known(true) && !matches!(bus, Bus::Scsi | Bus::Virtio) {
        review.error(at().field(Disk::IOTHREAD), "only SCSI and VirtIO disks can have a thread");
    }
    if let Known(image) = &disk.import_from
        && let Some(content @ ("iso" | "vztmpl" | "snippets" | "backup")) = image.folder()
    {
        let error = Error::new(format!("{image} is `{content}` content, which cannot be imported"))
            .with_detail(
                "Download it with content_type \"import\", under a file_name that ends in its real \
                 format. Cloud images named .img are usually .qcow2.",
            );
        review.error(at().field(Disk::IMPORT_FROM), error);
    }
}
