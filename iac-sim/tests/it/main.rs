//! The simulators, driven over HTTPS.

mod binary;
mod pve;
mod tofu;
mod vcd;
mod vra;
