//! Pools, high availability, backups and access.

use iac_core::backend::Types;

use crate::Proxmox;

pub(super) fn register(_types: &mut Types<Proxmox>) {}
