//! The simulators, driven over HTTPS.

mod pve;
mod tofu;
