//! How Proxmox reads requests and words its errors. Nothing here knows the cluster's state.

pub(super) mod container;
pub(super) mod devices;
pub(super) mod error;
pub(super) mod form;
pub(super) mod formats;
pub(super) mod options;
pub(super) mod params;
pub(super) mod property;
pub(super) mod schema;
