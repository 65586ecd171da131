//! The layout, limits and timing of a tenant.

use std::collections::BTreeSet;
use std::time::Duration;

use serde::Deserialize;

use super::model::State;
use super::wire::version::Version;
use super::{Quirk, SizingPolicy, Template};
use crate::Error;
use crate::server::{Settings, settings_methods};

const LONGEST_TASK: Duration = Duration::from_secs(24 * 3600);

/// What a [`Simulator`](super::Simulator) starts with.
///
/// The default is Cloud Director 10.6 with no delay of any kind, and:
///
/// | | |
/// |---|---|
/// | Organization, VDC | `acme`, `Acme vDC` |
/// | Catalog | `templates`, with the [`Template`] `alma-9` |
/// | Edge gateway | `edge`, which owns 203.0.113.10 to 203.0.113.29 |
/// | Network | `app-net`: 172.30.0.0/16, gateway 172.30.0.1, pool 172.30.128.1 to 172.30.191.254 |
/// | vApp | `demo`, empty, on `app-net` |
/// | Storage profiles | `standard` (the default) and `fast` |
/// | Sizing policies | `System Default` (fixes nothing), `small` (1 CPU, 1024 MB), `medium` (2, 2048), `large` (4, 8192) |
///
/// ```
/// use iac_sim::vcd::{Config, Quirk, Template};
///
/// let config = Config::default()
///     .template(Template::new("appliance").without_tools())
///     .quirk(Quirk::BusyInsideTask)
///     .task_time(std::time::Duration::from_millis(50));
/// ```
#[derive(Clone, Debug, Deserialize)]
#[serde(default, deny_unknown_fields)]
#[must_use]
pub struct Config {
    pub(super) org: String,
    pub(super) vdcs: Vec<String>,
    pub(super) networks: Vec<(String, String)>,
    pub(super) vapps: Vec<String>,
    pub(super) templates: Vec<Template>,
    pub(super) storage_profiles: Vec<String>,
    pub(super) sizing_policies: Vec<SizingPolicy>,
    pub(super) api_version: String,
    pub(super) quirks: BTreeSet<Quirk>,
    pub(super) withheld_rights: BTreeSet<String>,
    pub(super) largest_page: usize,
    pub(super) largest_batch: usize,
    pub(super) operation_limit: usize,
    pub(super) script_limit: usize,
    pub(super) extra_vm_percent: u32,
    #[serde(skip)]
    pub(super) task_time: Duration,
    #[serde(skip)]
    pub(super) guest_time: Duration,
    #[serde(skip)]
    pub(super) session_idle_time: Duration,
    #[serde(skip)]
    pub(super) server: Settings,
}

impl Default for Config {
    fn default() -> Self {
        Self {
            org: "acme".into(),
            vdcs: vec!["Acme vDC".into()],
            networks: vec![("app-net".into(), "172.30.0.1/16".into())],
            vapps: vec!["demo".into()],
            templates: vec![Template::new("alma-9")],
            storage_profiles: vec!["standard".into(), "fast".into()],
            sizing_policies: vec![
                SizingPolicy::new("small").cpus(1, 1).memory_mb(1024),
                SizingPolicy::new("medium").cpus(2, 1).memory_mb(2048),
                SizingPolicy::new("large").cpus(4, 1).memory_mb(8192),
            ],
            api_version: "39.0".into(),
            quirks: BTreeSet::new(),
            withheld_rights: BTreeSet::new(),
            largest_page: 128,
            largest_batch: usize::MAX,
            operation_limit: usize::MAX,
            script_limit: 49_000,
            extra_vm_percent: 25,
            task_time: Duration::ZERO,
            guest_time: Duration::ZERO,
            session_idle_time: Duration::from_secs(30 * 60),
            server: Settings::default(),
        }
    }
}

impl Config {
    /// Renames the organization.
    pub fn org(self, name: impl Into<String>) -> Self {
        Self { org: name.into(), ..self }
    }

    /// Replaces the VDCs. The first has the edge gateway, the networks and the vApps.
    pub fn vdcs(self, names: impl IntoIterator<Item = impl Into<String>>) -> Self {
        Self { vdcs: names.into_iter().map(Into::into).collect(), ..self }
    }

    /// Adds a routed network, in place of any with the same name. `gateway` has the prefix length,
    /// as in `10.0.0.1/24`. The third quarter of its addresses is the static pool.
    pub fn network(mut self, name: impl Into<String>, gateway: impl Into<String>) -> Self {
        let name = name.into();
        self.networks.retain(|(other, _)| *other != name);
        self.networks.push((name, gateway.into()));
        self
    }

    /// Replaces the vApps. Each is empty, and on the first network.
    pub fn vapps(self, names: impl IntoIterator<Item = impl Into<String>>) -> Self {
        Self { vapps: names.into_iter().map(Into::into).collect(), ..self }
    }

    /// Adds a template, in place of any with the same name in its catalog.
    pub fn template(mut self, new: Template) -> Self {
        self.templates.retain(|old| (&old.name, &old.catalog) != (&new.name, &new.catalog));
        self.templates.push(new);
        self
    }

    /// Replaces the storage profiles. The first is the default.
    pub fn storage_profiles(self, names: impl IntoIterator<Item = impl Into<String>>) -> Self {
        Self { storage_profiles: names.into_iter().map(Into::into).collect(), ..self }
    }

    /// Adds a sizing policy, in place of any with the same name.
    pub fn sizing_policy(mut self, policy: SizingPolicy) -> Self {
        self.sizing_policies.retain(|other| other.name != policy.name);
        self.sizing_policies.push(policy);
        self
    }

    /// The newest API version offered, from `36.0` to `39.1`. Cloud Director 10.4 is `37.0`, 10.4.1
    /// `37.1`, 10.5 `38.0`, 10.5.1 `38.1` and 10.6, the default, `39.0`.
    pub fn api_version(self, version: impl Into<String>) -> Self {
        Self { api_version: version.into(), ..self }
    }

    /// Switches these quirks on.
    pub fn quirks(self, quirks: impl IntoIterator<Item = Quirk>) -> Self {
        quirks.into_iter().fold(self, Self::quirk)
    }

    /// Switches a quirk on.
    pub fn quirk(mut self, quirk: Quirk) -> Self {
        self.quirks.insert(quirk);
        self
    }

    /// Leaves a right such as `vApp: Delete` out of the list of the user's role. Calls that need it
    /// still succeed. Without `General: Administrator View`, the list itself is refused.
    pub fn without_right(mut self, right: impl Into<String>) -> Self {
        self.withheld_rights.insert(right.into());
        self
    }

    /// Lowers the most entries on a page from 128, so that a short listing has several pages.
    pub fn largest_page(self, largest_page: usize) -> Self {
        Self { largest_page, ..self }
    }

    /// A recompose with more items gets 400. Unlimited by default.
    pub fn largest_batch(self, largest_batch: usize) -> Self {
        Self { largest_batch, ..self }
    }

    /// More tasks at once get `OPERATION_LIMITS_EXCEEDED`. Unlimited by default.
    pub fn operation_limit(self, operation_limit: usize) -> Self {
        Self { operation_limit, ..self }
    }

    /// The most characters in a customization script. 49,000 by default.
    pub fn script_limit(self, script_limit: usize) -> Self {
        Self { script_limit, ..self }
    }

    /// How long a task on one object runs.
    ///
    /// At zero, the reply still says `queued`, but the task has ended by the time that arrives.
    pub fn task_time(self, task_time: Duration) -> Self {
        Self { task_time, ..self }
    }

    /// What each VM after the first adds to a task, in percent of the task time. 25 by default,
    /// which is an assumption and no measurement.
    pub fn extra_vm_percent(self, extra_vm_percent: u32) -> Self {
        Self { extra_vm_percent, ..self }
    }

    /// How long after power-on a guest has finished customization and has its DHCP address.
    pub fn guest_time(self, guest_time: Duration) -> Self {
        Self { guest_time, ..self }
    }

    /// How long an unused session lasts. 30 minutes by default.
    pub fn session_idle_time(self, session_idle_time: Duration) -> Self {
        Self { session_idle_time, ..self }
    }

    settings_methods!();

    /// Reads the `vcd` section of the binary's `--config`. What it leaves out keeps its default.
    ///
    /// ```
    /// iac_sim::vcd::Config::from_json(r#"{
    ///     "org": "lab",
    ///     "networks": [["dmz", "10.1.0.1/24"]],
    ///     "templates": [{"name": "debian-13", "catalog": "public", "memory_mb": 1024}],
    ///     "quirks": ["busy_inside_task"]
    /// }"#)?;
    /// # Ok::<(), iac_sim::Error>(())
    /// ```
    pub fn from_json(json: &str) -> Result<Self, Error> {
        let config: Self =
            serde_json::from_str(json).map_err(|error| Error::Config(error.to_string()))?;
        config.clone().into_state()?;
        Ok(config)
    }

    pub(super) fn into_state(self) -> Result<State, Error> {
        let version = self.validate().map_err(Error::Config)?;
        State::new(self, version).map_err(|error| Error::Config(error.message))
    }

    fn validate(&self) -> Result<Version, String> {
        if self.vdcs.is_empty() || self.storage_profiles.is_empty() {
            return Err("a tenant needs a VDC and a storage profile".into());
        }
        if self.task_time > LONGEST_TASK {
            return Err("the task time is more than a day".into());
        }
        if !(1..=128).contains(&self.largest_page) {
            return Err(format!("the largest page {} is not from 1 to 128", self.largest_page));
        }
        check_names("organization", [&self.org])?;
        check_names("VDC", &self.vdcs)?;
        check_names("storage profile", &self.storage_profiles)?;
        check_names("sizing policy", self.sizing_policies.iter().map(|policy| &policy.name))?;
        for template in &self.templates {
            check_names("catalog", [&template.catalog])?;
            let beside = self.templates.iter().filter(|other| other.catalog == template.catalog);
            check_names("template", beside.map(|other| &other.name))?;
            check_names("template VM", &template.vms)?;
        }
        Version::parse(&self.api_version)
            .filter(|version| Version::ALL.contains(version))
            .ok_or_else(|| {
                format!("'{}' is not an API version from 36.0 to 39.1", self.api_version)
            })
    }
}

fn check_names<'a>(what: &str, names: impl IntoIterator<Item = &'a String>) -> Result<(), String> {
    let mut seen = BTreeSet::new();
    for name in names {
        if name.trim().is_empty() {
            return Err(format!("every {what} needs a name"));
        }
        if !seen.insert(name) {
            return Err(format!("{what} '{name}' is given twice"));
        }
    }
    Ok(())
}
