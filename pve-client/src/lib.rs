//! Proxmox VE as typed, testable Rust.
//!
//! ```
//! use iac_core::prelude::*;
//! use pve_client::{Disk, DownloadFile, Nic, Proxmox, Vm};
//!
//! const DEBIAN: &str = "https://images.example/debian-13-generic-amd64.qcow2";
//!
//! fn lab(s: &Scope, _: &()) -> Result<()> {
//!     s.provider(Proxmox::from_env());
//!
//!     let image = DownloadFile::builder().node("pve1").datastore("local").url(DEBIAN);
//!     let debian = s.resource("debian", image);
//!
//!     let system = Disk::scsi(0).datastore("local-lvm").size(GiB(32));
//!     let web = Vm::builder()
//!         .name("web")
//!         .node("pve1")
//!         .cores(2)
//!         .memory(GiB(4))
//!         .disk(system.import_from(debian.volume_id()))
//!         .nic(Nic::bridge("vmbr0").ipv4("192.0.2.10/24").gateway("192.0.2.1"));
//!     s.output("address", s.resource("web", web).ipv4());
//!     Ok(())
//! }
//!
//! let plan = iac_core::testing::plan(lab, ())?;
//! assert!(plan.created::<Vm>().all(|vm| vm.cores == Known(2)));
//! # Ok::<(), Error>(())
//! ```
//!
//! | | |
//! |---|---|
//! | Provider | [`Proxmox`] |
//! | Resources | [`Vm`], [`DownloadFile`], [`UploadFile`] |
//! | Containers | [`Container`] |
//! | Administration | [`Pool`], [`PoolMembership`], [`HaResource`], [`HaRule`], [`BackupJob`] |
//! | Access | [`User`], [`Group`], [`Role`], [`Acl`], [`ApiToken`] |
//! | Data sources | [`data`] |
//! | Modules | [`cloud_images`] |
//! | The HTTP client alone | [`api`] |

pub mod api;
pub mod cloud_images;
mod connection;
pub mod data;
mod inspection;
mod provider;
mod resources;

pub use connection::Connection;
pub use provider::Proxmox;
pub use resources::*;
