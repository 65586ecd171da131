//! What Proxmox passes to cloud-init.

use std::net::IpAddr;

use iac_core::Secret;
use iac_core::backend::Schema;

/// The login and DNS settings of a [`Vm`](crate::Vm). Addresses are set on each [`Nic`](crate::Nic).
///
/// A change is saved at once and never replaces or restarts the VM. The guest sees it at its next
/// start.
#[derive(Clone, Debug, Schema)]
#[non_exhaustive]
pub struct CloudInit {
    /// The login's name, in place of the image's own.
    pub user: Option<String>,
    /// The login's password, in clear or as a crypt hash. A change made in Proxmox cannot be seen.
    pub password: Option<Secret>,
    /// The public keys that may log in. Each text may hold several lines.
    pub ssh_keys: Option<Vec<String>>,
    /// The name servers. By default, the node's.
    pub dns_servers: Option<Vec<IpAddr>>,
    /// The search domain. By default, the node's.
    pub dns_domain: Option<String>,
    /// Whether the first boot upgrades the packages, as it does by default.
    pub upgrade: Option<bool>,
}
