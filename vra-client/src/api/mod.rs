//! A typed client for the vRA API. It needs no stack, plan or state.
//!
//! ```no_run
//! use std::time::Duration;
//! use vra_client::api::{Client, Config, Inputs, NewDeployment, Source};
//!
//! # async fn example() -> vra_client::api::Result<()> {
//! let client = Client::connect(&Config::from_env()).await?;
//! let project = &client.projects_named("platform").await?[0];
//! let item = &client.catalog_items_named("linux-vm", Some(&project.id)).await?[0];
//!
//! let source = Source::catalog_item(&item.id, None);
//! let inputs = Inputs::of(&serde_json::json!({ "size": "small" }))?;
//! let ticket = client.deploy(&NewDeployment::new("web", &project.id, source, inputs)).await?;
//! client.wait(&ticket, Duration::from_secs(3600)).await?;
//!
//! for resource in client.deployment_resources(ticket.deployment_id()).await? {
//!     println!("{} {:?}", resource.name, resource.address());
//! }
//! # Ok(())
//! # }
//! ```
//!
//! A call that starts work returns a [`Ticket`] at once, so that it can be recorded before
//! [`Client::wait`]. Reads are retried after any passing fault. A write is retried only when that
//! can do no harm; otherwise its error [is uncertain](Error::is_uncertain). Lists are read to
//! their end. A read by id gives `None` only if vRA itself says that there is no such object.
//!
//! [`Client::get`] and [`Client::post`] reach the endpoints that have no typed call.

mod auth;
mod blueprint;
mod call;
mod catalog;
mod client;
mod config;
mod content;
mod deployment;
mod environment;
mod error;
mod identity;
mod ids;
mod inputs;
mod login;
mod page;
mod project;
mod provision;
mod request;
mod resource;
mod service;
mod sharing;
mod timestamp;
mod wait;

pub use blueprint::{
    Blueprint, BlueprintSpec, BlueprintVersion, Validation, ValidationMessage, VersionSpec,
};
pub use catalog::{CatalogItem, CatalogItemVersion, CatalogSource, CatalogSourceSpec};
pub use client::Client;
pub use config::Config;
pub use content::{
    ContentSource, ContentSourceSpec, GitHost, Repository, SyncRequest, SyncStatus, SyncedFile,
};
pub use deployment::{Deployment, DeploymentStatus};
pub use error::{Error, Result};
pub use iac_core::http::{RequestLog, Retry};
use ids::BlueprintRequestId;
pub use ids::{
    BlueprintId, CatalogItemId, CatalogSourceId, ContentSourceId, DeploymentId, EntitlementId,
    IntegrationId, PolicyId, ProjectId, RequestId, SyncRequestId, ZoneId,
};
pub use inputs::Inputs;
pub(crate) use login::major_release;
pub use project::{Constraint, Principal, Project, ProjectSpec, ZoneAssignment};
pub use provision::{NewDeployment, PlannedResource, Redeployment, ResourceChange, Source};
pub use request::{Action, Request, RequestStatus};
pub use resource::DeploymentResource;
pub use sharing::{Entitlement, SharingPolicy, SharingPolicySpec};
pub use timestamp::Timestamp;
pub use wait::{Progress, Ticket};
pub(crate) use wait::{awaited, failure, patiently};
