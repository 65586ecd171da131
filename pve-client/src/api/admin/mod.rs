//! Pools, high availability, backups and access.
