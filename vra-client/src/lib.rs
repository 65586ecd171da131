//! vRA 8 (Aria Automation) and VCF Automation as typed, testable Rust.
//!
//! ```
//! use iac_core::prelude::*;
//! use vra_client::{Blueprint, BlueprintVersion, Deployment, Vra, data};
//!
//! const WEB: &str = "
//! formatVersion: 1
//! inputs:
//!   count: { type: integer, maximum: 5 }
//! resources:
//!   web:
//!     type: Cloud.Machine
//!     properties: { image: debian, flavor: small, count: '${input.count}' }
//! ";
//!
//! fn site(s: &Scope, count: &u32) -> Result<()> {
//!     s.provider(Vra::from_env());
//!     let project = s.data("platform", data::Project::named("platform")).id();
//!
//!     let draft = s.resource("web", Blueprint::builder().name("web").project_id(&project).content(WEB));
//!     let version = s.resource("web", BlueprintVersion::builder().blueprint(&draft));
//!
//!     let web = Deployment::builder().name("web").project_id(&project).blueprint(&version);
//!     s.output("addresses", s.resource("web", web.input("count", count)).addresses_by_vm_name());
//!     Ok(())
//! }
//!
//! assert_eq!(iac_core::testing::plan(site, 2)?.summary().add, 3);
//! assert!(iac_core::testing::plan(site, 9).unwrap_err().to_string().contains("at most 5"));
//! # Ok::<(), Error>(())
//! ```
//!
//! | | |
//! |---|---|
//! | Provider | [`Vra`] |
//! | Resources | [`Project`], [`Blueprint`], [`BlueprintVersion`], [`Deployment`] |
//! | Git | [`ContentSource`], [`ContentSync`] |
//! | The catalog | [`CatalogSource`], [`SharingPolicy`], [`Entitlement`] |
//! | Data sources | [`data::Project`], [`data::Blueprint`], [`data::BlueprintVersion`], [`data::CatalogItem`], [`data::Deployment`] |
//! | Blueprints from a file or in Rust | [`blueprint`] |
//! | The HTTP client alone | [`api`] |

pub mod api;
pub mod blueprint;
mod connection;
pub mod data;
mod inspection;
mod provider;
mod resources;

pub use api::{
    BlueprintId, CatalogItemId, CatalogSourceId, Constraint, ContentSourceId, DeploymentId,
    DeploymentResource, DeploymentStatus, EntitlementId, GitHost, IntegrationId, PolicyId,
    Principal, ProjectId, Timestamp, ZoneId,
};
pub use blueprint::Content;
pub use connection::Connection;
pub use provider::Vra;
pub use resources::*;
