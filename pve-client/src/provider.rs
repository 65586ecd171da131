//! The provider.

use std::path::PathBuf;

use iac_core::backend::{Inspection, Provider, Types, async_trait};
use iac_core::{Result, Secret};

use crate::api::{Client, Config};
use crate::{Connection, resources};

/// How to reach a Proxmox VE cluster.
///
/// The usual settings are here. For the rest, convert a [`Config`].
///
/// ```
/// use pve_client::Proxmox;
///
/// let lab = Proxmox::new("https://pve1.example:8006/").api_token("iac@pve!ci=SECRET");
/// let with_private_ca = Proxmox::from_env().ca_file("pve-root-ca.pem");
/// ```
#[derive(Clone, Debug)]
#[must_use]
pub struct Proxmox(Config);

impl Proxmox {
    /// The cluster at `endpoint`, such as `https://pve1.example:8006/`.
    pub fn new(endpoint: impl Into<String>) -> Self {
        Self(Config::new().endpoint(endpoint))
    }

    /// The settings in the `PROXMOX_VE_*` variables, as [`Config::from_env`] lists them.
    pub fn from_env() -> Self {
        Self(Config::from_env())
    }

    /// Sets the address of any one node.
    pub fn endpoint(self, endpoint: impl Into<String>) -> Self {
        Self(self.0.endpoint(endpoint))
    }

    /// Uses an API token, written `user@realm!name=secret`.
    pub fn api_token(self, token: impl Into<Secret>) -> Self {
        Self(self.0.api_token(token))
    }

    /// Logs in as `user@realm`, and renews the ticket as needed.
    pub fn login(self, user: impl Into<String>, password: impl Into<Secret>) -> Self {
        Self(self.0.login(user, password))
    }

    /// Trusts the certificate authority in this PEM file, in place of the system's.
    pub fn ca_file(self, path: impl Into<PathBuf>) -> Self {
        Self(self.0.ca_file(path))
    }

    /// Trusts this certificate authority, in place of the system's.
    pub fn ca_pem(self, pem: impl Into<Vec<u8>>) -> Self {
        Self(self.0.ca_pem(pem))
    }

    /// Accepts any certificate, so that anyone on the path can read the credentials.
    pub fn insecure(self, insecure: bool) -> Self {
        Self(self.0.insecure(insecure))
    }
}

impl From<Config> for Proxmox {
    fn from(config: Config) -> Self {
        Self(config)
    }
}

#[async_trait]
impl Provider for Proxmox {
    const NAME: &'static str = "proxmox";
    const TERRAFORM_SOURCE: Option<&'static str> = Some("bpg/proxmox");
    type Connection = Connection;

    async fn connect(&self) -> Result<Connection> {
        Ok(Connection::new(Client::connect(&self.0).await?))
    }

    fn register(types: &mut Types<Self>) {
        resources::register(types);
    }

    async fn platform_id(api: &Connection) -> Result<Option<String>> {
        let fingerprint = api.client().cluster_identity().await?;
        Ok(Some(format!("the cluster with the root CA {fingerprint}")))
    }

    async fn inspect(api: &Connection, report: &mut Inspection<'_>) -> Result<()> {
        crate::inspection::inspect(api.client(), report).await
    }

    async fn commit(api: &Connection, group: &str) -> Result<()> {
        resources::network::commit(api, group).await
    }
}
