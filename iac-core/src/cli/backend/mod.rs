//! Which store a folder uses: what the code names, and what `init` was given.

mod init;
mod record;
mod settings;
mod state_file;

use std::sync::Arc;

pub(super) use init::init;
use serde_json::Value as Json;
pub(super) use state_file::{StateFile, refuse_beside_remote};

use self::record::{Place, Record};
use self::settings::{Settings, TYPE};
use super::{Session, folder};
use crate::store::in_workspace;
use crate::store::{LocalStore, Store, StoreConfig};
use crate::{Error, Result};

const LOCAL: &str = "local";

#[derive(Clone)]
pub(super) enum InCode {
    Nothing,
    Config(StoreConfig),
    Store(Arc<dyn Store>),
}

impl InCode {
    /// The type of the store, together with the `given` settings. A ready store has none.
    fn kind<'a>(&'a self, given: &'a Settings) -> Option<&'a str> {
        match self {
            Self::Nothing => Some(given.get(TYPE).and_then(Json::as_str).unwrap_or(LOCAL)),
            Self::Config(config) => Some(config.kind()),
            Self::Store(_) => None,
        }
    }
}

struct Choice {
    store: Arc<dyn Store>,
    kind: Option<String>,
    in_code: Settings,
    given: Settings,
}

impl Choice {
    fn new(code: &InCode, given: Settings) -> Result<Self> {
        let kind = code.kind(&given).map(str::to_owned);
        let config = match code {
            InCode::Nothing => StoreConfig::from_env(kind.as_deref().unwrap_or(LOCAL)),
            InCode::Config(config) => config.clone(),
            InCode::Store(store) if given.is_empty() => {
                return Ok(Self { store: store.clone(), kind, in_code: Settings::new(), given });
            }
            InCode::Store(store) => {
                return Err(Error::new(format!("this program keeps its state in {store}"))
                    .with_detail("For -backend-config, it has to call `Program::backend`."));
            }
        };
        if given.get(TYPE).is_some_and(|named| named != config.kind()) {
            let kind = config.kind();
            return Err(format!("-backend-config names another type than the code's {kind}").into());
        }
        let is_unnamed = matches!(code, InCode::Nothing) && !given.contains_key(TYPE);
        let in_code = config.settings().clone();
        let store = with(config, &given).open().map_err(|error| match is_unnamed {
            true => error.with_detail("Name another type with, say, -backend-config=type=s3."),
            false => error,
        })?;
        Ok(Self { store, kind, in_code, given })
    }

    fn is_default(&self) -> bool {
        Place::of(&self.store) == Place::of(&LocalStore::default())
    }
}

fn with(config: StoreConfig, settings: &Settings) -> StoreConfig {
    let settings = settings.iter().filter(|(name, _)| *name != TYPE);
    settings.fold(config, |config, (name, value)| config.set(name, value.clone()))
}

/// The store for every command but `init`. One that has changed is refused, since it would read as
/// an empty state.
pub(super) async fn current(session: &Session) -> Result<Arc<dyn Store>> {
    let Some(record) = Record::load()? else {
        let choice = Choice::new(&session.in_code, Settings::new())?;
        if choice.is_default() {
            refuse_unread_block(&session.in_code)?;
            refuse_terraforms_backend()?;
            return Ok(choice.store);
        }
        let local: Arc<dyn Store> = Arc::new(LocalStore::default());
        if leaves_state_behind(session, &local, &choice.store).await? {
            return Err(changed(&Place::of(&local), &choice));
        }
        // The record only catches a later change, and a read-only folder has to work.
        let _ = Record::new(&choice).and_then(|record| record.save());
        return Ok(choice.store);
    };
    let choice = Choice::new(&session.in_code, record.given(&session.in_code)?)?;
    if record.place == Place::of(&choice.store) {
        Ok(choice.store)
    } else {
        Err(changed(&record.place, &choice))
    }
}

async fn leaves_state_behind(
    session: &Session,
    old: &Arc<dyn Store>,
    new: &Arc<dyn Store>,
) -> Result<bool> {
    let place = |store, name: &str| in_workspace(store, name).ok().map(|store| store.to_string());
    let used = session.engine_for(old).used_workspaces().await?;
    Ok(used.iter().any(|name| place(old, name) != place(new, name)))
}

fn changed(old: &Place, new: &Choice) -> Error {
    let (old, new) = old.contrasted(&Place::of(&new.store));
    Error::new(format!("the store has changed from {old} to {new}")).with_detail(
        "Run `init -migrate-state` to copy the state there, or `init -reconfigure` to use the new \
         store as it is.",
    )
}

/// Only `init` reads `main.tf`, and until then the local state is the wrong one.
fn refuse_unread_block(code: &InCode) -> Result<()> {
    match settings::of_block(code) {
        Some(block) if block.len() > 1 || block[TYPE] != LOCAL => {
            Err(Error::new(format!("main.tf names the {} backend", block[TYPE]))
                .with_detail("Run `init` first."))
        }
        _ => Ok(()),
    }
}

/// In a folder that Terraform has set up for a remote store, the local state is the wrong one.
fn refuse_terraforms_backend() -> Result<()> {
    let cache = folder::read_if_there(&folder::data_file("terraform.tfstate"))?;
    let cache: Json = serde_json::from_slice(&cache.unwrap_or_default()).unwrap_or_default();
    let backend = &cache["backend"];
    let has_path = backend["config"]["path"].as_str().is_some_and(|at| at != "terraform.tfstate");
    match backend["type"].as_str().filter(|kind| *kind != LOCAL || has_path) {
        None => Ok(()),
        Some(kind) => Err(Error::new(format!(
            "Terraform keeps this folder's state in its {kind:?} backend, and this program names no store"
        ))
        .with_detail(
            "Name it with `init -backend-config=type=TYPE -backend-config=FILE`, or use \
             terraform.tfstate after `init -reconfigure`.",
        )),
    }
}
