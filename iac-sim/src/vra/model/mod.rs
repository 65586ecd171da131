//! What a tenant holds, and the rules by which it changes.
//!
//! Nothing runs in the background: tasks move on whenever the state is looked at.

pub mod access;
pub mod action;
pub mod blueprint;
pub mod catalog;
pub mod clock;
pub mod content;
pub mod deployment;
pub mod project;
pub mod provision;
pub mod request;
pub mod resource;

use std::collections::BTreeMap;

use serde_json::json;

use self::access::{Access, USER};
use self::blueprint::{Blueprint, Draft, NewVersion};
use self::catalog::Catalog;
use self::clock::Clock;
use self::content::Content;
use self::deployment::Deployment;
use self::project::{Project, ProjectChange};
use self::request::{BlueprintRequest, Gate, Request};
use super::wire::error::{ApiError, Result};
use super::wire::new_id;
use super::wire::stamp::Stamp;
use super::{Config, Quirk};

pub struct State {
    pub config: Config,
    pub clock: Clock,
    pub org_id: String,
    pub access: Access,
    pub projects: Table<Project>,
    pub blueprints: Table<Blueprint>,
    pub catalog: Catalog,
    pub content: Content,
    pub deployments: Table<Deployment>,
    pub requests: Table<Request>,
    pub blueprint_requests: Table<BlueprintRequest>,
    /// What each new deployment request waits for.
    pub gate: Option<Gate>,
    /// Day-2 actions that a policy withholds.
    pub withheld_actions: Vec<String>,
    /// The text of each encrypted input, by its ciphertext.
    pub secrets: BTreeMap<String, String>,
    /// The ids of the requests that have not ended, oldest first.
    running: Vec<String>,
    machines_made: u32,
}

impl State {
    pub fn new(config: Config) -> Result<Self> {
        let mut clock = Clock::default();
        clock.tick();
        let mut state = Self {
            config,
            org_id: new_id(),
            access: Access::new(),
            projects: Table::new("Project"),
            blueprints: Table::new("Blueprint"),
            catalog: Catalog::new(),
            content: Content::new(clock.meta("git")),
            deployments: Table::new("Deployment"),
            requests: Table::new("Request"),
            blueprint_requests: Table::new("Blueprint request"),
            gate: None,
            withheld_actions: Vec::new(),
            secrets: BTreeMap::new(),
            running: Vec::new(),
            machines_made: 0,
            clock,
        };
        let project = state.create_project_for_user("platform")?;
        let draft = Draft::new("linux-vm", &project, include_str!("linux-vm.yaml"));
        let blueprint = state.create_blueprint(draft)?;
        state.create_version(&blueprint, NewVersion::new("1", true))?;
        state.publish(&project, &project)?;
        Ok(state)
    }

    pub fn create_project_for_user(&mut self, name: &str) -> Result<String> {
        let members = json!({"name": name, "members": [{"email": USER, "type": "user"}]});
        self.create_project(ProjectChange::from_json(members)?)
    }

    pub fn has(&self, quirk: Quirk) -> bool {
        self.config.quirks.contains(&quirk)
    }

    pub fn advance(&mut self) {
        self.clock.tick();
        self.advance_requests();
        self.advance_syncs();
        self.advance_imports();
    }
}

#[derive(Clone, Debug)]
pub struct Meta {
    pub id: String,
    pub name: String,
    /// No two are the same, so this also orders records.
    pub created: Stamp,
    pub updated: Stamp,
}

pub trait Record {
    fn meta(&self) -> &Meta;
}

macro_rules! records {
    ($($kind:ty),*) => {
        $(impl Record for $kind {
            fn meta(&self) -> &Meta {
                &self.meta
            }
        })*
    };
}

records!(Project, Blueprint, blueprint::Version, Deployment, Request, BlueprintRequest);
records!(catalog::Source, catalog::Item, catalog::Entitlement, catalog::Policy);
records!(content::Source, content::Sync, resource::Resource);

impl Record for Meta {
    fn meta(&self) -> &Meta {
        self
    }
}

/// Records by id.
pub struct Table<T> {
    kind: &'static str,
    records: BTreeMap<String, T>,
}

impl<T: Record> Table<T> {
    fn new(kind: &'static str) -> Self {
        Self { kind, records: BTreeMap::new() }
    }

    /// Returns the id.
    pub fn insert(&mut self, record: T) -> String {
        let id = record.meta().id.clone();
        self.records.insert(id.clone(), record);
        id
    }

    pub fn get(&self, id: &str) -> Result<&T> {
        self.records.get(id).ok_or_else(|| ApiError::not_found(self.kind, id))
    }

    pub fn get_mut(&mut self, id: &str) -> Result<&mut T> {
        self.records.get_mut(id).ok_or_else(|| ApiError::not_found(self.kind, id))
    }

    pub fn remove(&mut self, id: &str) -> Result<T> {
        self.records.remove(id).ok_or_else(|| ApiError::not_found(self.kind, id))
    }

    pub fn retain(&mut self, mut keep: impl FnMut(&mut T) -> bool) {
        self.records.retain(|_, record| keep(record));
    }

    /// In no useful order.
    pub fn iter(&self) -> impl Iterator<Item = &T> {
        self.records.values()
    }

    pub fn oldest_first(&self) -> Vec<&T> {
        let mut records: Vec<_> = self.iter().collect();
        records.sort_by_key(|record| record.meta().created);
        records
    }

    /// The id of the record with this id or name.
    pub fn resolve(&self, key: &str) -> Result<String> {
        let named = self.iter().map(T::meta).filter(|meta| meta.id == key || meta.name == key);
        let oldest = named.min_by_key(|meta| meta.created);
        oldest.map(|meta| meta.id.clone()).ok_or_else(|| ApiError::not_found(self.kind, key))
    }

    pub fn name_of(&self, id: &str) -> Option<&str> {
        self.records.get(id).map(|record| record.meta().name.as_str())
    }

    /// Whether a record other than `except` has this name.
    pub fn name_is_taken(&self, name: &str, except: &str) -> bool {
        self.iter().map(T::meta).any(|meta| meta.name == name && meta.id != except)
    }
}
