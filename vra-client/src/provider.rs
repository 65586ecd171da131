//! The provider.

use std::path::PathBuf;
use std::time::Duration;

use iac_core::backend::{Inspection, Provider, Types, async_trait};
use iac_core::{Result, Secret};

use crate::api::{Client, Config};
use crate::{Connection, inspection, resources};

const DEFAULT_ADDRESS_TIMEOUT: Duration = Duration::from_secs(5 * 60);

/// How to reach an organisation on vRA 8 or VCF Automation.
///
/// The usual settings are here. For the rest, convert a [`Config`].
///
/// ```
/// use vra_client::Vra;
///
/// let on_premises = Vra::new("https://vra.example").refresh_token("SECRET");
/// let with_private_ca = Vra::from_env().ca_file("company-ca.pem");
/// ```
#[derive(Clone, Debug)]
#[must_use]
pub struct Vra {
    config: Config,
    address_timeout: Duration,
}

impl Vra {
    /// The server at `endpoint`, such as `https://vra.example`.
    pub fn new(endpoint: impl Into<String>) -> Self {
        Config::new().endpoint(endpoint).into()
    }

    /// The settings in the `VRA_*` variables, as [`Config::from_env`] lists them.
    pub fn from_env() -> Self {
        Config::from_env().into()
    }

    /// Sets the server's address.
    pub fn endpoint(self, endpoint: impl Into<String>) -> Self {
        Self { config: self.config.endpoint(endpoint), ..self }
    }

    /// Logs in with a refresh token, and again whenever the access token runs out.
    pub fn refresh_token(self, token: impl Into<Secret>) -> Self {
        Self { config: self.config.refresh_token(token), ..self }
    }

    /// Uses an access token obtained elsewhere. It cannot be renewed.
    pub fn access_token(self, token: impl Into<Secret>) -> Self {
        Self { config: self.config.access_token(token), ..self }
    }

    /// Logs in with a password, and again whenever the access token runs out.
    pub fn login(self, user: impl Into<String>, password: impl Into<Secret>) -> Self {
        Self { config: self.config.login(user, password), ..self }
    }

    /// The organisation's name, which VCF Automation needs and vRA 8 does not.
    pub fn organization(self, name: impl Into<String>) -> Self {
        Self { config: self.config.organization(name), ..self }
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

    /// How long an apply waits for new machines to report their addresses, if the stack uses a
    /// deployment's resources. It then goes on without. The default is five minutes.
    pub fn address_timeout(self, address_timeout: Duration) -> Self {
        Self { address_timeout, ..self }
    }
}

impl From<Config> for Vra {
    fn from(config: Config) -> Self {
        Self { config, address_timeout: DEFAULT_ADDRESS_TIMEOUT }
    }
}

#[async_trait]
impl Provider for Vra {
    const NAME: &'static str = "vra";
    const TERRAFORM_SOURCE: Option<&'static str> = Some("vmware/vra");
    type Connection = Connection;

    async fn connect(&self) -> Result<Connection> {
        Connection::open(Client::connect(&self.config).await?, self.address_timeout).await
    }

    fn register(types: &mut Types<Self>) {
        resources::register(types);
    }

    async fn platform_id(api: &Connection) -> Result<Option<String>> {
        Ok(api.organization().map(|id| format!("the organisation {id}")))
    }

    async fn inspect(api: &Connection, report: &mut Inspection<'_>) -> Result<()> {
        inspection::inspect(api, report).await
    }
}
