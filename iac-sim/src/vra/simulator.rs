//! The running server, its credentials and its faults.

use std::fmt;
use std::ops::Deref;
use std::sync::{Arc, Mutex, MutexGuard};

use super::Config;
use super::model::State;
use super::model::access::{DOMAIN, USER};
use crate::Error;
use crate::server::{Identity, Server, lock};

/// A vRA tenant on a free loopback port. It stops when dropped.
///
/// It runs on a thread of its own, so it suits plain and async tests alike. The methods of
/// [`Tenant`] are called on it directly.
///
/// # Faults
///
/// Patterns are whole paths. The faults for tasks apply to the deployment request, plan, sync or
/// catalog import that the selected request starts. A held or slow deployment request stays
/// `INPROGRESS`. A create that fails leaves its first machine behind, and the lines of its log
/// become events. An injected status has no body if its message is empty, and an HTML one if the
/// message starts with `<`.
///
/// ```
/// # use iac_sim::{Fault, When, vra};
/// # let sim = vra::Simulator::start(vra::Config::default())?;
/// let update = When::request("POST", "/deployment/api/deployments/*/requests");
/// sim.inject(update, Fault::fail_task("No placement exists", &[]));
/// # Ok::<(), iac_sim::Error>(())
/// ```
pub struct Simulator {
    server: Server,
    tenant: Tenant,
    endpoint: String,
    ca_pem: String,
    password: String,
}

/// The tenant from the inside. Nothing done here is a request, takes time or needs a role.
///
/// Wherever a method takes a project, blueprint, catalog item or deployment, its id and its name
/// both work. Of several with one name, the oldest is meant.
#[derive(Clone)]
pub struct Tenant(Arc<Mutex<State>>);

impl Tenant {
    /// The state, with every task brought up to the present.
    pub(super) fn state(&self) -> MutexGuard<'_, State> {
        let mut state = lock(&self.0);
        state.advance();
        state
    }
}

impl Simulator {
    /// Starts a tenant with a new certificate authority and new credentials.
    pub fn start(config: Config) -> Result<Self, Error> {
        config.validate().map_err(Error::Config)?;
        let identity = Identity::generate().map_err(Error::Start)?;
        let settings = config.server.clone();
        let state = State::new(config)?;
        let password = state.access.password.clone();
        let tenant = Tenant(Arc::new(Mutex::new(state)));
        let server = Server::start(Arc::new(tenant.clone()), &identity, &settings)?;
        let endpoint = format!("https://{}", server.address);
        Ok(Self { server, tenant, endpoint, ca_pem: identity.authority.pem, password })
    }

    /// `https://127.0.0.1:PORT`.
    pub fn endpoint(&self) -> &str {
        &self.endpoint
    }

    /// The certificate authority that signed the server's certificate.
    pub fn ca_pem(&self) -> &str {
        &self.ca_pem
    }

    /// The refresh token that is valid now.
    pub fn refresh_token(&self) -> String {
        self.state().access.refresh_token.clone()
    }

    /// A new access token, as a login would give.
    pub fn access_token(&self) -> String {
        self.state().issue_access_token()
    }

    /// `iac`, the only user who can log in.
    pub fn username(&self) -> &str {
        USER
    }

    /// The user's password.
    pub fn password(&self) -> &str {
        &self.password
    }

    /// `System Domain`, the user's domain. A login may leave it out.
    pub fn domain(&self) -> &str {
        DOMAIN
    }

    /// The variables that point the Terraform provider here: `VRA_URL`, `VRA_REFRESH_TOKEN`,
    /// `VRA_INSECURE` since it has none for a private CA, and on VCF Automation `VCFA_ORGANIZATION`.
    pub fn env(&self) -> Vec<(String, String)> {
        let mut variables = vec![
            ("VRA_URL".into(), self.endpoint.clone()),
            ("VRA_REFRESH_TOKEN".into(), self.refresh_token()),
            ("VRA_INSECURE".into(), "true".into()),
        ];
        let organization = self.state().config.organization.clone();
        variables.extend(organization.map(|name| ("VCFA_ORGANIZATION".into(), name)));
        variables
    }

    crate::server::traffic_methods!(tenant: Tenant);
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
