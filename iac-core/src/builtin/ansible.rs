//! Hosts and groups of an Ansible inventory.

use super::Builtin;
use crate::backend::Types;

pub(super) fn register(_types: &mut Types<Builtin>) {}
