//! A store chosen at run time, by the names that Terraform's backends use.

use std::collections::BTreeMap;
use std::fmt;
use std::sync::Arc;

use serde_json::Value as Json;

use super::settings::Settings;
use super::{LocalStore, Store};
use crate::{Error, Result, text};

/// Each backend type other than `local`, and its cargo feature.
const FEATURES: [(&str, &str); 5] = [
    ("s3", "store-s3"),
    ("gcs", "store-gcs"),
    ("azurerm", "store-azure"),
    ("http", "store-http"),
    ("pg", "store-postgres"),
];

/// The type and settings of a Terraform `backend` block. `Debug` shows no values.
///
/// ```
/// use iac_core::store::StoreConfig;
///
/// let store = StoreConfig::new("local").set("path", "lab.tfstate").open()?;
/// assert_eq!(store.to_string(), "lab.tfstate");
/// # Ok::<(), iac_core::Error>(())
/// ```
#[derive(Clone)]
#[must_use]
pub struct StoreConfig {
    kind: String,
    settings: BTreeMap<String, Json>,
    environment: BTreeMap<String, String>,
}

impl StoreConfig {
    /// A store of type `local`, `s3`, `gcs`, `azurerm`, `http` or `pg` that sees no environment.
    pub fn new(kind: impl Into<String>) -> Self {
        Self { kind: kind.into(), settings: BTreeMap::new(), environment: BTreeMap::new() }
    }

    /// Like [`new`](Self::new), but a setting that is not given comes from the environment
    /// variable that Terraform reads for it.
    pub fn from_env(kind: impl Into<String>) -> Self {
        let environment = std::env::vars_os().filter_map(|(name, value)| {
            Some((name.into_string().ok()?, value.into_string().ok()?))
        });
        Self { environment: environment.collect(), ..Self::new(kind) }
    }

    /// Gives a setting, replacing an earlier value. Null unsets it.
    ///
    /// Text converts to a flag or a number. A nested setting is an object, or has a dotted name
    /// such as `endpoints.s3`.
    pub fn set(mut self, name: impl Into<String>, value: impl Into<Json>) -> Self {
        let name = name.into();
        match value.into() {
            Json::Object(members) => {
                let members = members.into_iter();
                self.settings.extend(members.map(|(key, value)| (format!("{name}.{key}"), value)));
            }
            value => drop(self.settings.insert(name, value)),
        }
        self
    }

    /// Sets an environment variable, for this store alone.
    pub fn env(mut self, name: impl Into<String>, value: impl Into<String>) -> Self {
        self.environment.insert(name.into(), value.into());
        self
    }

    #[cfg(feature = "cli")]
    pub(crate) fn kind(&self) -> &str {
        &self.kind
    }

    #[cfg(feature = "cli")]
    pub(crate) fn settings(&self) -> &BTreeMap<String, Json> {
        &self.settings
    }

    /// The store, in its default workspace. Nothing is sent yet.
    ///
    /// # Errors
    ///
    /// If the type is unknown or its cargo feature is off, or for each setting that is unknown,
    /// unsupported, missing or of the wrong type.
    pub fn open(&self) -> Result<Arc<dyn Store>> {
        let settings = &mut self.reader();
        Ok(match self.kind.as_str() {
            "local" => Arc::new(LocalStore::from_settings(settings)?),
            #[cfg(feature = "store-s3")]
            "s3" => super::S3Config::from_settings(settings)?.open()?,
            #[cfg(feature = "store-gcs")]
            "gcs" => super::GcsConfig::from_settings(settings)?.open()?,
            #[cfg(feature = "store-azure")]
            "azurerm" => super::AzureConfig::from_settings(settings)?.open()?,
            #[cfg(feature = "store-http")]
            "http" => super::HttpConfig::from_settings(settings)?.open()?,
            #[cfg(feature = "store-postgres")]
            "pg" => super::PostgresConfig::from_settings(settings)?.open()?,
            other => return Err(unavailable(other)),
        })
    }

    pub(super) fn reader(&self) -> Settings<'_> {
        Settings::new(&self.kind, &self.settings, &self.environment)
    }
}

fn unavailable(kind: &str) -> Error {
    match FEATURES.iter().find(|(known, _)| *known == kind) {
        Some((_, feature)) => Error::new(format!(
            "this program was built without the {kind} backend"
        ))
        .with_detail(format!("Enable its feature with `cargo add iac-core --features {feature}`.")),
        None => {
            let kinds = std::iter::once("local").chain(FEATURES.map(|(kind, _)| kind));
            Error::new(format!("there is no backend of type {kind:?}"))
                .with_detail(text::choices(kind, kinds))
        }
    }
}

impl fmt::Debug for StoreConfig {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut shown = f.debug_struct("StoreConfig");
        shown.field("kind", &self.kind).field("settings", &self.settings.keys());
        shown.finish_non_exhaustive()
    }
}
