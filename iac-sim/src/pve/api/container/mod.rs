//! The endpoints below `/nodes/{node}/lxc`.

pub mod config;
pub mod lifecycle;
pub mod power;
pub mod status;
pub mod volumes;

use crate::pve::wire::schema::Kind::Number;
use crate::pve::wire::schema::{Field, optional};

const BANDWIDTH: Field = optional("bwlimit", Number(0.0, f64::MAX));
