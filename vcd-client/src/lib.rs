//! VMware Cloud Director for `iac-core`.

pub mod api;
