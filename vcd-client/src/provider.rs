//! The provider.

use std::path::PathBuf;
use std::time::Duration;

use iac_core::backend::{Inspection, Provider, Types, async_trait};
use iac_core::{Result, Secret};

use crate::api::Config;
use crate::{Connection, inspection, resources};

const DEFAULT_BATCH_SIZE: usize = 50;
const DEFAULT_CUSTOMIZATION_TIMEOUT: Duration = Duration::from_secs(15 * 60);

/// How to reach one VDC of a Cloud Director organization.
///
/// The usual settings are here. For the rest, convert a [`Config`].
///
/// ```
/// use vcd_client::CloudDirector;
///
/// let hosted = CloudDirector::new("https://vcd.example/api").org("acme").api_token("SECRET");
/// let production = CloudDirector::from_env().vdc("Production").batch_size(20);
/// ```
#[derive(Clone, Debug)]
#[must_use]
pub struct CloudDirector {
    config: Config,
    batch_size: usize,
    customization_timeout: Duration,
}

impl CloudDirector {
    /// The server at `endpoint`, such as `https://vcd.example/api`.
    pub fn new(endpoint: impl Into<String>) -> Self {
        Config::new().endpoint(endpoint).into()
    }

    /// The settings in the `VCD_*` variables, as [`Config::from_env`] lists them.
    pub fn from_env() -> Self {
        Config::from_env().into()
    }

    /// Sets the server's address.
    pub fn endpoint(self, endpoint: impl Into<String>) -> Self {
        Self { config: self.config.endpoint(endpoint), ..self }
    }

    /// The organization to log in to.
    pub fn org(self, name: impl Into<String>) -> Self {
        Self { config: self.config.org(name), ..self }
    }

    /// The VDC that resources are made in. It may be left out if there is only one.
    pub fn vdc(self, name: impl Into<String>) -> Self {
        Self { config: self.config.vdc(name), ..self }
    }

    /// Logs in with an API token, and again whenever the session expires.
    pub fn api_token(self, token: impl Into<Secret>) -> Self {
        Self { config: self.config.api_token(token), ..self }
    }

    /// Logs in with a password, and again whenever the session expires.
    pub fn login(self, user: impl Into<String>, password: impl Into<Secret>) -> Self {
        Self { config: self.config.login(user, password), ..self }
    }

    /// Trusts the certificate authority in this PEM file, in place of the system's.
    pub fn ca_file(self, path: impl Into<PathBuf>) -> Self {
        Self { config: self.config.ca_file(path), ..self }
    }

    /// Trusts this certificate authority, in place of the system's.
    pub fn ca_pem(self, pem: impl Into<Vec<u8>>) -> Self {
        Self { config: self.config.ca_pem(pem), ..self }
    }

    /// Accepts any certificate, so that anyone on the path can read the credentials.
    pub fn insecure(self, insecure: bool) -> Self {
        Self { config: self.config.insecure(insecure), ..self }
    }

    /// The most VMs of a vApp that are added, changed or deleted together. The default is 50.
    pub fn batch_size(self, most: usize) -> Self {
        Self { batch_size: most.max(1), ..self }
    }

    /// How long to wait for a guest that is customized once. The default is 15 minutes.
    pub fn customization_timeout(self, timeout: Duration) -> Self {
        Self { customization_timeout: timeout, ..self }
    }
}

impl From<Config> for CloudDirector {
    fn from(config: Config) -> Self {
        Self {
            config,
            batch_size: DEFAULT_BATCH_SIZE,
            customization_timeout: DEFAULT_CUSTOMIZATION_TIMEOUT,
        }
    }
}

#[async_trait]
impl Provider for CloudDirector {
    const NAME: &'static str = "vcd";
    const TERRAFORM_SOURCE: Option<&'static str> = Some("vmware/vcd");
    type Connection = Connection;

    async fn connect(&self) -> Result<Connection> {
        Connection::open(&self.config, self.batch_size, self.customization_timeout).await
    }

    fn register(types: &mut Types<Self>) {
        resources::register(types);
    }

    // The VDC is a part of it, because names of vApps and networks mean something only inside one.
    async fn platform_id(api: &Connection) -> Result<Option<String>> {
        Ok(Some(format!("{}/{}", api.client().org().id, api.vdc_id())))
    }

    async fn inspect(api: &Connection, report: &mut Inspection<'_>) -> Result<()> {
        inspection::inspect(api.client(), report).await
    }
}
