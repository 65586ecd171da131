//! Firewall, networks, pools, high availability, backups and access.
