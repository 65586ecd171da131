//! Pools, high availability, backups and access.
//!
//! `entry` has the lifecycle that they share, and `rules` the checks.

mod acl;
mod api_token;
mod backup_job;
mod entry;
mod expiry;
mod group;
mod ha_resource;
mod ha_rule;
mod own_rights;
mod pool;
mod pool_membership;
mod principal;
mod role;
mod rules;
mod schedule;
mod user;

pub use acl::*;
pub use api_token::*;
pub use backup_job::*;
pub use expiry::Expiry;
pub use group::*;
pub use ha_resource::*;
pub use ha_rule::*;
use iac_core::backend::Types;
pub use pool::*;
pub use pool_membership::*;
pub use role::*;
pub use user::*;

use crate::Proxmox;

pub(super) fn register(types: &mut Types<Proxmox>) {
    types.add::<Pool>().add::<PoolMembership>().add::<BackupJob>();
    types.add::<HaResource>().add::<HaRule>();
    types.add::<Group>().add::<User>().add::<ApiToken>().add::<Role>().add::<Acl>();
}
