//! A typed client for the Proxmox VE API. It needs no stack, plan or state.
//!
//! ```no_run
//! use std::time::Duration;
//! use pve_client::api::{Client, Config, Params};
//!
//! # async fn example() -> pve_client::api::Result<()> {
//! let client = Client::connect(&Config::from_env()).await?;
//!
//! let vm = client.vm("pve1", client.next_vmid().await?);
//! let options = Params::new().with("name", "web").with("cores", 2).with("onboot", true);
//! let task = vm.create(&options).await?;
//! client.wait(&task, Duration::from_secs(300)).await?;
//!
//! assert_eq!(vm.config().await?.options.get("name"), Some("web"));
//! # Ok(())
//! # }
//! ```
//!
//! A call that starts a task returns its [`Upid`] at once, so that it can be recorded before
//! [`Client::wait`]. Reads are retried after any passing fault. A write is retried only when the
//! server is known to have done nothing; otherwise its error [is uncertain](Error::is_uncertain).
//!
//! [`Client::get`] and its siblings reach the endpoints that have no typed call.

pub(crate) mod admin;
mod agent;
mod auth;
mod call;
mod client;
mod cluster;
mod config;
mod container;
mod disk_size;
mod error;
mod error_kind;
pub(crate) mod firewall;
pub(crate) mod network;
mod params;
mod proof;
mod property_string;
mod reply;
mod storage;
mod task;
mod upid;
mod vm;
mod wait;

pub use agent::{AgentReply, GuestAddress, GuestInterface};
pub use client::Client;
pub(crate) use cluster::Mapping;
pub use cluster::{Bridge, Guest, GuestKind, Node, Version};
pub use config::Config;
pub use container::ContainerHandle;
pub use disk_size::DiskSize;
pub use error::{Error, Result};
pub use iac_core::http::{RequestLog, Retry};
pub use params::{Params, ToParam};
pub use property_string::PropertyString;
pub use storage::{Download, Storage, StorageHandle, Upload, UrlMetadata, Volume, VolumeInfo};
pub use task::{Task, TaskFilter, TaskStatus};
pub use upid::Upid;
pub use vm::{
    CloneOptions, DestroyOptions, MigrateOptions, MoveDiskOptions, PendingConfig, PowerState,
    ShutdownOptions, VmConfig, VmHandle, VmStatus, VmUpdate,
};
pub use wait::Finished;
