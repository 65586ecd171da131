//! What a folder remembers of its store.
//!
//! Credentials are encrypted with a key in the user's home, so that they do not travel with a folder
//! that is committed, cached or archived.

use std::path::PathBuf;
use std::sync::Arc;

use serde::{Deserialize, Serialize};

use super::settings::{Settings, TYPE, is_plain};
use super::{Choice, InCode, LOCAL, with};
use crate::cli::folder::{self, path_in_env};
use crate::state::{Label, Sealed, damaged, random, utf8};
use crate::store::{LocalStore, Store, StoreConfig};
use crate::{Context, Encryption, Error, Result};

/// Terraform's own `terraform.tfstate` there is left to it, so that both can work in one folder.
const FILE: &str = "iac-backend.json";
const FORMAT: &str = "iac-backend";
const CREDENTIALS: &str = "iac-encrypted-settings";
const VERSION: u64 = 1;

/// Where a store keeps its states. Credentials may change without changing this.
#[derive(Clone, PartialEq, Serialize, Deserialize)]
pub(super) struct Place {
    default: String,
    workspaces: Option<String>,
}

impl Place {
    pub(super) fn of(store: &dyn Store) -> Self {
        let workspaces = store.workspace("NAME").ok().map(|store| store.to_string());
        Self { default: store.to_string(), workspaces }
    }

    /// Words for both that differ.
    pub(super) fn contrasted(&self, other: &Self) -> (String, String) {
        let words = |place: &Self| match &place.workspaces {
            Some(workspaces) if self.default == other.default => workspaces.clone(),
            _ => place.default.clone(),
        };
        (words(self), words(other))
    }
}

#[derive(Serialize, Deserialize)]
pub(super) struct Record {
    format: String,
    format_version: u64,
    #[serde(rename = "type")]
    pub kind: Option<String>,
    pub place: Place,
    /// Kept for a migration, since the code will by then name another store.
    in_code: Settings,
    given: Settings,
    given_credentials: Option<Sealed>,
}

impl Record {
    pub(super) fn new(choice: &Choice) -> Result<Self> {
        let split = |settings: &Settings| -> (Settings, Settings) {
            settings.clone().into_iter().partition(|(name, value)| is_plain(name, value))
        };
        let (given, credentials) = split(&choice.given);
        let sealed = (!credentials.is_empty()).then(|| {
            let sealed = user_key(true).and_then(|key| {
                Sealed::new(
                    CREDENTIALS,
                    ("", 0),
                    &key.cipher()?,
                    &serde_json::to_vec(&credentials)?,
                )
            });
            let names: Vec<&str> = credentials.keys().map(String::as_str).collect();
            let sealed = sealed.context(format_args!("cannot keep {} safe", names.join(", ")));
            sealed
                .map_err(|error| error.with_detail("Give credentials in the environment instead."))
        });
        Ok(Self {
            format: FORMAT.to_owned(),
            format_version: VERSION,
            kind: choice.kind.clone(),
            place: Place::of(&choice.store),
            in_code: split(&choice.in_code).0,
            given,
            given_credentials: sealed.transpose()?,
        })
    }

    pub(super) fn load() -> Result<Option<Self>> {
        let path = folder::data_file(FILE);
        let decode = |bytes: Vec<u8>| {
            let json = utf8(&bytes)?;
            Label::of(json)?.is(FORMAT, VERSION)?;
            serde_json::from_slice(json).map_err(damaged)
        };
        let record = folder::read_if_there(&path)?.map(decode).transpose();
        record.context(format_args!("cannot use {}", path.display())).map_err(|error| {
            error.with_detail("Run `init -reconfigure`, with the store's -backend-config.")
        })
    }

    pub(super) fn save(&self) -> Result<()> {
        folder::replace(&folder::data_file(FILE), &serde_json::to_vec_pretty(self)?)
    }

    /// What `init` was given, unless the code has named another type of store since.
    pub(super) fn given(&self, code: &InCode) -> Result<Settings> {
        if code.kind(&self.given) != self.kind.as_deref() {
            return Ok(Settings::new());
        }
        let credentials = self.credentials().map_err(|error| {
            error.with_detail("Run `init` here again, with its -backend-config.")
        })?;
        Ok(self.given.clone().into_iter().chain(credentials).collect())
    }

    pub(super) fn given_type(&self, code: &InCode) -> Option<&str> {
        self.given.get(TYPE).filter(|_| matches!(code, InCode::Nothing))?.as_str()
    }

    /// The recorded store. Credentials that were not recorded may come from its `successor`.
    pub(super) fn open(&self, successor: &Choice) -> Result<Arc<dyn Store>> {
        let path = &self.place.default;
        let store = match &self.kind {
            Some(kind) => {
                let mut borrowed = successor.in_code.clone();
                borrowed
                    .retain(|name, value| successor.kind == self.kind && !is_plain(name, value));
                let layers = [&borrowed, &self.in_code, &self.given, &self.credentials()?];
                layers.into_iter().fold(StoreConfig::from_env(kind), with).open()?
            }
            None if PathBuf::from(path).is_file() => Arc::new(LocalStore::new(path)),
            None => StoreConfig::new(LOCAL).open()?,
        };
        if Place::of(&store) == self.place {
            return Ok(store);
        }
        Err(Error::new(format!("cannot open {path}, whose settings were not all given to `init`"))
            .with_detail("`Engine::migrate_state` copies between any two stores."))
    }

    fn credentials(&self) -> Result<Settings> {
        let Some(sealed) = &self.given_credentials else { return Ok(Settings::new()) };
        let opened = user_key(false).and_then(|key| sealed.open(&sealed.cipher(Some(&key))?));
        let opened = opened.and_then(|json| serde_json::from_slice(&json).map_err(damaged));
        opened.context("the credentials that `init` was given are for another user or machine")
    }
}

fn user_key(may_create: bool) -> Result<Encryption> {
    let home = || Some(path_in_env("HOME")?.join(".local/state"));
    let folder =
        path_in_env("XDG_STATE_HOME").or_else(|| path_in_env("LOCALAPPDATA")).or_else(home);
    let path = folder.context("neither HOME nor XDG_STATE_HOME is set")?.join("iac/backend.key");
    if may_create && !path.exists() {
        folder::create(&path, hex::encode(random::<32>()?).as_bytes())?;
    }
    let text =
        std::fs::read_to_string(&path).context(format_args!("cannot read {}", path.display()))?;
    Encryption::from_key_text(&text).context(format_args!("{} holds no key", path.display()))
}
