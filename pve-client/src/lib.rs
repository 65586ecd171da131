//! Proxmox VE as typed, testable Rust.

pub mod api;
