//! An image, a VM from it, and a clone on another node.

use iac_core::prelude::*;
use pve_client::{Disk, DownloadFile, Nic, Proxmox, Vm};

use crate::Stage;

/// Declares the stack as it is at `stage`.
pub fn declare(s: &Scope, provider: Proxmox, stage: Stage) {
    s.provider(provider);

    let (is_updated, is_replaced) = (stage == Stage::Updated, stage == Stage::Replaced);
    let host = if is_replaced { "mirror" } else { "images" };
    let image = DownloadFile::builder().node("pve1").datastore("local").overwrite(false);
    let debian = s.resource("debian", image.url(format!("https://{host}.example/debian.qcow2")));

    let disk = |number, size| Disk::scsi(number).datastore("local-lvm").size(GiB(size));
    let web = Vm::builder()
        .name("web")
        .node("pve1")
        .vm_id(if is_replaced { 201 } else { 200 })
        .cores(if is_updated { 4 } else { 2 })
        .disk(disk(0, if is_updated { 32 } else { 16 }).import_from(debian.volume_id()))
        .disks(is_updated.then(|| disk(1, 4)))
        .nic(Nic::bridge("vmbr0").ipv4("192.0.2.10/24"));
    s.resource("web", web);

    let datastore = if is_updated { "fast-ssd" } else { "local-lvm" };
    let copy = Vm::builder().name("copy").node("pve2").clone_of(9000);
    let s = s.create_before_destroy().replace_triggered_by(&Value::new(is_replaced));
    s.resource("copy", copy.disk(Disk::scsi(0).datastore(datastore)));
}
