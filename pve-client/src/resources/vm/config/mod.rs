//! Translation between a [`Vm`](crate::Vm) and Proxmox's options. Nothing here does I/O.

mod decode;
mod edit;
mod encode;
mod encode_devices;
mod extras;
mod lenient;
pub(crate) mod options;
mod slot;

pub(crate) use decode::words;
pub(crate) use decode::{Drive, boot_order, decode, drives, is_marker, marker, tags, uuid};
pub(crate) use edit::{Edit, Transition, Wish, edited};
pub(super) use encode::{encode, encode_boot_order};
pub(super) use encode_devices::cloud_init_slot;
pub(super) use extras::Numbered;
pub(crate) use lenient::{number, properties};
pub(super) use slot::{Bus, CLOUD_INIT_SLOTS};

pub(super) const EFI_DISK: &str = "efidisk0";
pub(super) const TPM: &str = "tpmstate0";

pub(super) fn is_disk_slot(key: &str) -> bool {
    Bus::of(key).is_some() || key == EFI_DISK || key == TPM
}

/// What Proxmox's own wizard gives a new VM. The API's defaults cannot boot many cloud images.
const NEW_CPU_TYPE: &str = "x86-64-v2-AES";
const NEW_SCSI_CONTROLLER: &str = "virtio-scsi-single";
