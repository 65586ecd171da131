//! Disks and CD drives.

use iac_core::backend::Schema;
use iac_core::{GiB, IntoOptional};

use crate::VolumeId;
use crate::resources::choice::choice;

/// One disk of a [`Vm`](crate::Vm).
///
/// A new disk needs a datastore, and a size or an image. For one that a clone inherits, set only
/// what should differ.
#[derive(Clone, Debug, Schema)]
#[non_exhaustive]
pub struct Disk {
    /// Its bus and number, such as `scsi0`.
    #[iac(key)]
    pub slot: String,
    /// The datastore that holds it. A change moves it.
    #[iac(computed)]
    pub datastore: Option<String>,
    /// Its size, rounded down when read. It can grow and never shrinks.
    #[iac(computed, unit = "GiB")]
    pub size: Option<GiB>,
    /// The image that it starts as a copy of.
    #[iac(create_only)]
    pub import_from: Option<VolumeId>,
    /// Its format on a file-based datastore. By default, that datastore's own.
    #[iac(create_only)]
    pub format: Option<DiskFormat>,
    /// How the host caches it.
    #[iac(restart)]
    pub cache: Option<DiskCache>,
    /// Whether the guest's TRIM frees space on the datastore.
    #[iac(restart)]
    pub discard: Option<bool>,
    /// Whether the guest sees an SSD. Not for VirtIO disks.
    #[iac(restart)]
    pub ssd: Option<bool>,
    /// Whether it has a thread of its own. Only for SCSI and VirtIO disks.
    #[iac(restart)]
    pub iothread: Option<bool>,
    /// Whether backups include it, as they do by default.
    pub backup: Option<bool>,
    /// The volume that holds its data.
    #[iac(output)]
    pub volume_id: Option<VolumeId>,
}

impl Disk {
    /// The SCSI disk with this number, from 0 to 30.
    pub fn scsi(number: u8) -> DiskBuilder {
        Self::builder().slot(format!("scsi{number}"))
    }

    /// The VirtIO disk with this number, from 0 to 15.
    pub fn virtio(number: u8) -> DiskBuilder {
        Self::builder().slot(format!("virtio{number}"))
    }

    /// The SATA disk with this number, from 0 to 5.
    pub fn sata(number: u8) -> DiskBuilder {
        Self::builder().slot(format!("sata{number}"))
    }

    /// The IDE disk with this number, from 0 to 3.
    pub fn ide(number: u8) -> DiskBuilder {
        Self::builder().slot(format!("ide{number}"))
    }
}

choice! {
    /// The format of a [`Disk`].
    DiskFormat, "a disk format" {
        /// Plain bytes.
        Raw = "raw",
        /// QEMU's own, which allows snapshots.
        Qcow2 = "qcow2",
        /// VMware's.
        Vmdk = "vmdk",
    }
}

choice! {
    /// How the host caches a [`Disk`].
    DiskCache, "a cache mode" {
        /// Not at all, and Proxmox's default.
        None = "none",
        /// Reads only.
        Writethrough = "writethrough",
        /// Reads and writes.
        Writeback = "writeback",
        /// Not at all, and every write is flushed.
        Directsync = "directsync",
        /// Reads and writes, and flushes are ignored.
        Unsafe = "unsafe",
    }
}

/// The small disk on which UEFI firmware keeps its settings and boot entries.
#[derive(Clone, Debug, Schema)]
#[non_exhaustive]
pub struct EfiDisk {
    /// The datastore that holds it. A change moves it.
    pub datastore: String,
    /// Starts it with the distributions' and Microsoft's keys, which switches Secure Boot on.
    #[iac(create_only)]
    pub pre_enrolled_keys: Option<bool>,
}

/// One CD drive of a [`Vm`](crate::Vm).
#[derive(Clone, Debug, Schema)]
#[non_exhaustive]
pub struct Cdrom {
    /// Its bus and number. `ide3` by default, which leaves `ide2` to cloud-init.
    #[iac(key, default = "ide3".to_owned())]
    pub slot: String,
    /// The image in it. Without one, it is empty.
    pub iso: Option<VolumeId>,
}

impl Cdrom {
    /// A drive that holds `iso`.
    pub fn iso(iso: impl IntoOptional<VolumeId>) -> CdromBuilder {
        Self::builder().iso(iso)
    }
}
