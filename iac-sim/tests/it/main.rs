//! The simulators, driven over HTTPS.

mod pve;
