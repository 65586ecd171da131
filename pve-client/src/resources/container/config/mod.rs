//! Translation between a [`Container`](crate::Container) and Proxmox's options, without I/O.

mod decode;
mod encode;
pub(super) mod options;

pub(super) use decode::{Mount, decode};
pub(super) use encode::encode;
use iac_core::{GiB, MiB};

pub(super) const ROOT_DISK: &str = "rootfs";
pub(super) const MOST_MOUNT_POINTS: usize = 256;
pub(super) const DEFAULT_DISK_SIZE: GiB = GiB(4);

/// Proxmox's default for memory and for swap. It writes both into a new container's config.
pub(super) const DEFAULT_MEMORY: MiB = MiB(512);
