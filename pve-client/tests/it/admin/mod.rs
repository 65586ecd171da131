//! Containers, pools, high availability, backups and access.
