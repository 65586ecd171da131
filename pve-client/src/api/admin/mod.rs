//! Pools, high availability, backups and access.
//!
//! These are entries in the cluster's config files, so each call is done when it returns.
//!
//! ```no_run
//! use pve_client::api::{Client, Params, Result};
//!
//! # async fn example(client: Client) -> Result<()> {
//! client.groups().create("ops", &Params::new().with("comment", "On call")).await?;
//! client.users().update("ana@pve", &Params::new().with("groups", "ops"), &["email"]).await?;
//! assert_eq!(client.groups().get("ops").await?.unwrap().members, ["ana@pve"]);
//! # Ok(())
//! # }
//! ```

mod access;
mod acl;
mod backup;
mod collection;
mod ha;
mod pools;

pub use access::{GroupInfo, RoleInfo, TokenInfo, UserInfo};
pub use acl::AclEntry;
pub use backup::BackupJobInfo;
pub use collection::Collection;
pub use ha::{HaResourceInfo, HaRuleInfo};
pub use pools::PoolInfo;
