//! The product, the user and the timing of a tenant.

use std::collections::BTreeSet;
use std::time::Duration;

use serde::Deserialize;

use super::Quirk;
use crate::Error;
use crate::server::Settings;

/// A service role of the simulated user. In JSON the names are in snake case.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Deserialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Role {
    /// Cloud Assembly Administrator: projects and content sources, and all that a user may do, in
    /// every project.
    AssemblerAdministrator,
    /// Cloud Assembly User: blueprints, blueprint requests, syncs and deployments.
    AssemblerUser,
    /// Service Broker Administrator: catalog sources, entitlements and policies, and all that a
    /// user may do, in every project.
    BrokerAdministrator,
    /// Service Broker User: the catalog and deployments.
    BrokerUser,
}

/// What a [`Simulator`](super::Simulator) starts with.
///
/// The default is vRA 8 with no delay of any kind, and a user who has every role. The tenant has
/// the project `platform`, of which the user is a member, and in it the blueprint `linux-vm`, whose
/// version `1` is shared with the project as the catalog item `linux-vm`. That makes a network
/// `net` and machines `vm[0]`, `vm[1]` and so on from these inputs:
///
/// | Input | Values | Default | A change |
/// |---|---|---|---|
/// | `vmCount` | 1 to 10 | 1 | adds or deletes machines |
/// | `vmSize` | `micro`, `small`, `medium`, `large` | `small` | updates them |
/// | `imageName` | text | `ubuntu-24.04` | recreates them |
/// | `cloudConfig` | text | empty | recreates them |
///
/// ```
/// use iac_sim::vra::{Config, Quirk, Role};
///
/// let config = Config::default()
///     .vcf_automation("acme")
///     .roles([Role::BrokerUser])
///     .quirk(Quirk::FloatBounds);
/// ```
#[derive(Clone, Debug)]
#[must_use]
pub struct Config {
    /// Set for VCF Automation.
    pub(super) organization: Option<String>,
    pub(super) roles: BTreeSet<Role>,
    pub(super) quirks: BTreeSet<Quirk>,
    pub(super) task_time: Duration,
    pub(super) task_reads: u32,
    pub(super) token_lifetime: Option<Duration>,
    pub(super) address_delay: Duration,
    pub(super) lease: Option<Duration>,
    pub(super) largest_page: usize,
    pub(super) server: Settings,
}

impl Default for Config {
    fn default() -> Self {
        Self {
            organization: None,
            roles: [Role::AssemblerAdministrator, Role::BrokerAdministrator].into(),
            quirks: BTreeSet::new(),
            task_time: Duration::ZERO,
            task_reads: 0,
            token_lifetime: None,
            address_delay: Duration::ZERO,
            lease: None,
            largest_page: 200,
            server: Settings::default(),
        }
    }
}

impl Config {
    /// Makes it VCF Automation 9, with this organization.
    pub fn vcf_automation(self, organization: impl Into<String>) -> Self {
        Self { organization: Some(organization.into()), ..self }
    }

    /// Replaces the user's roles.
    pub fn roles(self, roles: impl IntoIterator<Item = Role>) -> Self {
        Self { roles: roles.into_iter().collect(), ..self }
    }

    /// Turns a quirk on.
    pub fn quirk(self, quirk: Quirk) -> Self {
        self.quirks([quirk])
    }

    /// Turns these quirks on.
    pub fn quirks(mut self, quirks: impl IntoIterator<Item = Quirk>) -> Self {
        self.quirks.extend(quirks);
        self
    }

    /// How long a task runs: a deployment request, a plan, a sync or a catalog import.
    ///
    /// At zero, a task is answered as begun and has ended by the next request.
    pub fn task_time(self, task_time: Duration) -> Self {
        Self { task_time, ..self }
    }

    /// Keeps each task running until this many `GET`s of any kind have been answered. At 8, a lone
    /// poller sees every status in turn, without any dependence on time.
    pub fn task_reads(self, task_reads: u32) -> Self {
        Self { task_reads, ..self }
    }

    /// How long an access token lasts. By default 8 hours, or one on VCF Automation.
    pub fn token_lifetime(self, lifetime: Duration) -> Self {
        Self { token_lifetime: Some(lifetime), ..self }
    }

    /// How long after its creation a machine's `address` is still absent.
    pub fn address_delay(self, address_delay: Duration) -> Self {
        Self { address_delay, ..self }
    }

    /// A lease policy: new deployments expire after this long, and no lease can be extended to more
    /// than this from now. An expired deployment is powered off and cannot be updated.
    pub fn lease(self, lease: Duration) -> Self {
        Self { lease: Some(lease), ..self }
    }

    /// The size to which every page is silently cut. 200 by default.
    pub fn largest_page(self, largest_page: usize) -> Self {
        Self { largest_page, ..self }
    }

    crate::server::settings_methods!();

    /// Reads the settings from JSON. What it leaves out keeps its default.
    ///
    /// ```
    /// iac_sim::vra::Config::from_json(r#"{
    ///     "organization": "acme",
    ///     "roles": ["broker_user"],
    ///     "quirks": ["float_bounds"],
    ///     "lease_days": 30
    /// }"#)?;
    /// # Ok::<(), iac_sim::Error>(())
    /// ```
    pub fn from_json(json: &str) -> Result<Self, Error> {
        let file: ConfigFile =
            serde_json::from_str(json).map_err(|error| Error::Config(error.to_string()))?;
        let default = Self::default();
        let config = Self {
            organization: file.organization,
            roles: file.roles.unwrap_or(default.roles),
            quirks: file.quirks,
            task_reads: file.task_reads,
            token_lifetime: file.token_lifetime_ms.map(Duration::from_millis),
            address_delay: Duration::from_millis(file.address_delay_ms),
            lease: file.lease_days.map(|days| Duration::from_secs(u64::from(days) * 24 * 3600)),
            largest_page: file.largest_page.unwrap_or(default.largest_page),
            ..default
        };
        config.validate().map_err(Error::Config)?;
        Ok(config)
    }

    pub(super) fn validate(&self) -> Result<(), String> {
        if self.largest_page == 0 {
            return Err("the largest page must hold at least one item".into());
        }
        match &self.organization {
            Some(name) if name.is_empty() || name.eq_ignore_ascii_case("system") => {
                Err(format!("'{name}' cannot be the name of a tenant's organization"))
            }
            _ => Ok(()),
        }
    }
}

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
struct ConfigFile {
    organization: Option<String>,
    roles: Option<BTreeSet<Role>>,
    quirks: BTreeSet<Quirk>,
    task_reads: u32,
    token_lifetime_ms: Option<u64>,
    address_delay_ms: u64,
    lease_days: Option<u32>,
    largest_page: Option<usize>,
}
