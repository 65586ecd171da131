//! What Proxmox passes to cloud-init.

use std::net::IpAddr;

use iac_core::Secret;
use iac_core::backend::Schema;

use crate::VolumeId;

/// The login, DNS settings and custom data of a [`Vm`](crate::Vm). Addresses are set on each [`Nic`](crate::Nic).
///
/// A change is saved at once and never replaces or restarts the VM. The guest sees it at its next
/// start.
///
/// Custom data is text, a rendered template or a [`CloudConfig`](crate::CloudConfig). It goes on an
/// ISO that takes the place of Proxmox's drive. Data that is made from a secret value stays out of
/// plans and state.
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

    /// A `#cloud-config` document or a script. It is laid over the login settings.
    #[iac(write_only, sensitive)]
    pub user_data: Option<String>,
    /// A network configuration, in place of the NICs' addresses and the DNS settings.
    #[iac(write_only, sensitive)]
    pub network_data: Option<String>,
    /// As `user_data`, for what the login settings or the user data may override.
    #[iac(write_only, sensitive)]
    pub vendor_data: Option<String>,
    /// The datastore for the ISO. By default one that takes ISOs, and a shared one if there is any.
    pub iso_datastore: Option<String>,

    /// An existing snippet, such as `local:snippets/web.yaml`, in place of the login settings.
    pub user_snippet: Option<VolumeId>,
    /// An existing snippet in place of the NICs' addresses and the DNS settings.
    pub network_snippet: Option<VolumeId>,
    /// An existing snippet with vendor data.
    pub vendor_snippet: Option<VolumeId>,
    /// An existing snippet with the instance's metadata.
    pub meta_snippet: Option<VolumeId>,
}

impl CloudInit {
    pub(crate) const NONE: Self = Self {
        user: None,
        password: None,
        ssh_keys: None,
        dns_servers: None,
        dns_domain: None,
        upgrade: None,
        user_data: None,
        network_data: None,
        vendor_data: None,
        iso_datastore: None,
        user_snippet: None,
        network_snippet: None,
        vendor_snippet: None,
        meta_snippet: None,
    };
}
