//! The running server, its credentials and its faults.

use std::fmt;
use std::ops::Deref;
use std::sync::Arc;

use super::Config;
use super::model::access::{ROOT, USER};
use super::model::drive::storage_of;
use super::worker::World;
use crate::Error;
use crate::server::{Identity, Server};

/// A Proxmox VE cluster on a free loopback port. It stops when dropped.
///
/// It runs on a thread of its own, so it suits plain and async tests alike. The methods of
/// [`Cluster`] are called on it directly.
///
/// ```
/// # use iac_sim::{When, pve};
/// # let sim = pve::Simulator::start(pve::Config::default())?;
/// // A rival takes the id between `nextid` and the create.
/// sim.before_request(When::request("POST", "/nodes/*/qemu"), |cluster| {
///     cluster.create_vm("pve2", 100, &[("name", "rival")]).unwrap();
/// });
/// # Ok::<(), iac_sim::Error>(())
/// ```
pub struct Simulator {
    server: Server,
    cluster: Cluster,
    endpoint: String,
    api_token: String,
    password: String,
}

/// The cluster from the inside. Nothing done here is a request, takes time or needs a privilege.
#[derive(Clone)]
pub struct Cluster {
    pub(super) world: Arc<World>,
}

impl Simulator {
    /// Starts a cluster with a new certificate authority and new credentials.
    pub fn start(config: Config) -> Result<Self, Error> {
        config.validate().map_err(Error::Config)?;
        let world = Arc::new(World::new(config, Identity::generate().map_err(Error::Start)?));
        Cluster { world: Arc::clone(&world) }.put_configured_files()?;
        let server = Server::start(Arc::clone(&world), &world.identity, &world.config.server)?;
        let api_token = world.state().access.token.clone();
        let password = world.state().access.password.clone();
        let endpoint = format!("https://{}/", server.address);
        Ok(Self { server, cluster: Cluster { world }, endpoint, api_token, password })
    }

    /// `https://127.0.0.1:PORT/`, without `api2/json`.
    pub fn endpoint(&self) -> &str {
        &self.endpoint
    }

    /// The certificate authority that signed the server's certificate.
    pub fn ca_pem(&self) -> &str {
        &self.world.identity.authority.pem
    }

    /// `iac@pve!sim=SECRET`. It has every privilege, but is not root.
    pub fn api_token(&self) -> &str {
        &self.api_token
    }

    /// `iac@pve`, who has every privilege but is not root.
    pub fn username(&self) -> &str {
        USER
    }

    /// `root@pam`, to whom no privilege can be denied.
    pub fn root_username(&self) -> &str {
        ROOT
    }

    /// The password of both users.
    pub fn password(&self) -> &str {
        &self.password
    }

    /// The variables that point the Terraform provider here: `PROXMOX_VE_ENDPOINT`,
    /// `PROXMOX_VE_API_TOKEN` and, since it has none for a private CA, `PROXMOX_VE_INSECURE`.
    pub fn env(&self) -> Vec<(String, String)> {
        let variables =
            [("ENDPOINT", self.endpoint()), ("API_TOKEN", self.api_token()), ("INSECURE", "true")];
        variables.map(|(name, value)| (format!("PROXMOX_VE_{name}"), value.to_owned())).into()
    }

    crate::server::traffic_methods!(cluster: Cluster);
}

impl Cluster {
    fn put_configured_files(&self) -> Result<(), Error> {
        let Config { files, nodes, datastores, .. } = &self.world.config;
        for (volid, content) in files {
            let is_limited_to_others = |node: &str| {
                let mut named = datastores.iter().filter(|it| storage_of(volid) == Some(&it.name));
                named.any(|datastore| !datastore.is_on(node))
            };
            for node in nodes.iter().filter(|node| !is_limited_to_others(node)) {
                self.put_file(node, volid, content)
                    .map_err(|error| Error::Config(format!("file '{volid}': {error}")))?;
            }
        }
        Ok(())
    }
}

impl Deref for Simulator {
    type Target = Cluster;

    fn deref(&self) -> &Cluster {
        &self.cluster
    }
}

impl fmt::Debug for Simulator {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Simulator").field("endpoint", &self.endpoint).finish_non_exhaustive()
    }
}

impl fmt::Debug for Cluster {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Cluster").field("nodes", &self.world.config.nodes).finish_non_exhaustive()
    }
}
