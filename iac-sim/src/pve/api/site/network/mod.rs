//! Each node's interfaces.

mod consistency;
pub mod endpoints;

use crate::pve::wire::schema::{Kind, pattern};

pub const INTERFACE: Kind =
    pattern!(r"[a-zA-Z]\w{1,20}([:.]\d+)?", "invalid network interface name '{}'");
