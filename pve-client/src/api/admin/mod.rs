//! Pools, high availability, backups and access.
//!
//! These are entries in the cluster's config files, so each call is done when it returns.

mod access;
mod acl;
mod backup;
mod collection;
mod ha;
mod pools;

pub(crate) use acl::AclEntry;
pub(crate) use backup::BackupJobInfo;
pub(crate) use collection::Collection;
pub(crate) use pools::PoolInfo;
