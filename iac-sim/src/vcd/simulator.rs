//! The running server and its credentials.

use std::fmt;
use std::ops::Deref;
use std::sync::Arc;

use super::Config;
use super::model::access::USER;
use super::worker::World;
use crate::Error;
use crate::server::{Identity, Server, traffic_methods};

/// A Cloud Director on a free loopback port. It stops when dropped.
///
/// It runs on a thread of its own, so it suits plain and async tests alike. The methods of
/// [`Tenant`] are called on it directly. Paths in a [`When`](crate::When) and an
/// [`Exchange`](crate::Exchange) are whole: they start with `/api`, `/cloudapi` or `/oauth`.
pub struct Simulator {
    server: Server,
    tenant: Tenant,
    endpoint: String,
    ca_pem: String,
    org: String,
    vdc: String,
    password: String,
    api_token: String,
}

/// The organization from the inside. Nothing done here is a request, a task or takes time.
///
/// Methods take an object's name or its URN. Of two objects with one name, they find the older.
#[derive(Clone)]
pub struct Tenant {
    pub(super) world: Arc<World>,
}

impl Simulator {
    /// Starts a server with a new certificate authority and new credentials.
    pub fn start(config: Config) -> Result<Self, Error> {
        let settings = config.server.clone();
        let state = config.into_state()?;
        let (org, vdc) = (state.org.name.clone(), state.home_vdc().name.clone());
        let (password, api_token) = (state.access.password.clone(), state.access.api_token.clone());
        let identity = Identity::generate().map_err(Error::Start)?;
        let world = Arc::new(World::new(state));
        let server = Server::start(Arc::clone(&world), &identity, &settings)?;
        let endpoint = format!("https://{}/api", server.address);
        let ca_pem = identity.authority.pem;
        Ok(Self {
            server,
            tenant: Tenant { world },
            endpoint,
            ca_pem,
            org,
            vdc,
            password,
            api_token,
        })
    }

    /// `https://127.0.0.1:PORT/api`.
    pub fn endpoint(&self) -> &str {
        &self.endpoint
    }

    /// The certificate authority that signed the server's certificate.
    pub fn ca_pem(&self) -> &str {
        &self.ca_pem
    }

    /// The organization's name.
    pub fn org(&self) -> &str {
        &self.org
    }

    /// The first VDC's name.
    pub fn vdc(&self) -> &str {
        &self.vdc
    }

    /// `iac`, an administrator of the organization. There is no system administrator.
    pub fn username(&self) -> &str {
        USER
    }

    /// The user's password.
    pub fn password(&self) -> &str {
        &self.password
    }

    /// A refresh token that can be used any number of times.
    pub fn api_token(&self) -> &str {
        &self.api_token
    }

    /// The one refresh token of the service account that is valid now. Each use replaces it.
    pub fn service_account_token(&self) -> String {
        self.world.state().access.service_token.clone()
    }

    /// Opens a session and returns its access token. This does not count as a login.
    pub fn access_token(&self) -> String {
        self.world.state().access.open_session()
    }

    /// The variables that point the Terraform provider here: `VCD_URL`, `VCD_ORG`, `VCD_VDC`,
    /// `VCD_USER`, `VCD_PASSWORD` and, since it has none for a private CA,
    /// `VCD_ALLOW_UNVERIFIED_SSL`.
    pub fn env(&self) -> Vec<(String, String)> {
        let variables = [
            ("URL", self.endpoint()),
            ("ORG", self.org()),
            ("VDC", self.vdc()),
            ("USER", self.username()),
            ("PASSWORD", self.password()),
            ("ALLOW_UNVERIFIED_SSL", "true"),
        ];
        variables.map(|(name, value)| (format!("VCD_{name}"), value.to_owned())).into()
    }

    traffic_methods!(tenant: Tenant);
}

impl Deref for Simulator {
    type Target = Tenant;

    fn deref(&self) -> &Tenant {
        &self.tenant
    }
}

impl fmt::Debug for Simulator {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Simulator").field("endpoint", &self.endpoint).finish_non_exhaustive()
    }
}

impl fmt::Debug for Tenant {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Tenant").finish_non_exhaustive()
    }
}
