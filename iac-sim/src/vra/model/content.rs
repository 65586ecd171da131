//! Git content sources, and syncs from repositories that exist only in memory.

use std::collections::BTreeMap;

use serde::Deserialize;
use serde_json::Value;

use super::blueprint::{Draft, NewVersion, Origin};
use super::clock::{LAST_STAGE, Task};
use super::{Meta, State, Table};
use crate::vra::Quirk;
use crate::vra::template::read_yaml;
use crate::vra::wire::error::{Result, bad_request};
use crate::vra::wire::plain_text;

/// Contents by path.
type Files = BTreeMap<String, String>;

pub struct Content {
    pub integration: Meta,
    /// By repository and branch.
    pub branches: BTreeMap<(String, String), Files>,
    pub sources: Table<Source>,
    pub syncs: Table<Sync>,
    running: Vec<String>,
}

impl Content {
    pub fn new(integration: Meta) -> Self {
        Self {
            integration,
            branches: BTreeMap::new(),
            sources: Table::new("Content source"),
            syncs: Table::new("Sync request"),
            running: Vec::new(),
        }
    }
}

#[derive(Clone)]
pub struct Source {
    pub meta: Meta,
    pub description: Option<String>,
    pub project_id: String,
    pub type_id: String,
    pub sync_enabled: bool,
    pub config: Value,
    /// The files as they were when each was last synced without an error.
    pub synced: Files,
}

pub struct Sync {
    pub meta: Meta,
    pub source_id: String,
    pub project_id: String,
    pub status: &'static str,
    pub message: Option<String>,
    pub files: Vec<FileResult>,
    task: Task,
}

pub struct FileResult {
    pub meta: Meta,
    pub path: String,
    pub error: Option<String>,
}

#[derive(Deserialize)]
struct Header {
    name: Option<String>,
    version: Option<String>,
}

impl State {
    pub fn start_sync(&mut self, source_id: &str, task: Task) -> Result<String> {
        let project_id = self.content.sources.get(source_id)?.project_id.clone();
        let id = self.content.syncs.insert(Sync {
            meta: self.clock.meta(""),
            source_id: source_id.to_owned(),
            project_id,
            status: "REQUESTED",
            message: None,
            files: Vec::new(),
            task,
        });
        self.content.running.push(id.clone());
        Ok(id)
    }

    pub fn advance_syncs(&mut self) {
        for id in std::mem::take(&mut self.content.running) {
            let Ok(mut sync) = self.content.syncs.remove(&id) else { continue };
            let stage = sync.task.stage(&self.clock);
            sync.meta.updated = self.clock.now;
            sync.status = match stage {
                0 | 1 => "REQUESTED",
                2 | 3 => "STARTED",
                4..LAST_STAGE => "PROCESSING",
                _ => self.run_sync(&mut sync).unwrap_or_else(|error| {
                    sync.message = Some(error.message);
                    "FAILED"
                }),
            };
            self.content.running.extend((stage < LAST_STAGE).then_some(id));
            self.content.syncs.insert(sync);
        }
    }

    /// Returns the final status.
    fn run_sync(&mut self, sync: &mut Sync) -> Result<&'static str> {
        if let Some(failure) = &sync.task.failure {
            return Err(bad_request(failure));
        }
        let mut source = self.content.sources.get(&sync.source_id)?.clone();
        for (path, content) in self.changed_files(&source)? {
            let mut meta = self.clock.meta(&path);
            let error = self.sync_file(&source, &path, &content, &mut meta.name).err();
            if error.is_none() {
                source.synced.insert(path.clone(), content);
            }
            sync.files.push(FileResult { meta, path, error: error.map(|error| error.message) });
        }
        self.content.sources.insert(source);
        let failed = sync.files.iter().filter(|file| file.error.is_some()).count();
        if failed > 0 && self.has(Quirk::FileFailureFailsSync) {
            return Err(bad_request(format!("Failed to sync {failed} of {}", sync.files.len())));
        }
        let skipped = sync.files.is_empty() && !self.has(Quirk::SyncNeverSkips);
        Ok(if skipped { "SKIPPED" } else { "COMPLETED" })
    }

    fn changed_files(&self, source: &Source) -> Result<Files> {
        let [repository, branch, folder] =
            ["repository", "branch", "path"].map(|key| plain_text(&source.config[key]));
        let missing = format!("Branch '{branch}' of repository '{repository}' not found");
        let mut files =
            self.content.branches.get(&(repository, branch)).ok_or(bad_request(missing))?.clone();
        let folder = folder.trim_matches('/');
        files.retain(|path, content| {
            let is_blueprint = path.rsplit('/').next() == Some("blueprint.yaml")
                || (self.has(Quirk::SyncsAnyYaml)
                    && (path.ends_with(".yaml") || path.ends_with(".yml")));
            is_blueprint
                && source.config["contentType"] == "BLUEPRINT"
                && (folder.is_empty() || path.starts_with(&format!("{folder}/")))
                && source.synced.get(path) != Some(content)
        });
        Ok(files)
    }

    /// Sets `name` to the blueprint's, once that is known.
    fn sync_file(
        &mut self,
        source: &Source,
        path: &str,
        content: &str,
        name: &mut String,
    ) -> Result<()> {
        let header: Header = read_yaml(content).map_err(bad_request)?;
        if (header.name.is_none() || header.version.is_none()) && !self.has(Quirk::SyncsAnyYaml) {
            return Err(bad_request("A blueprint file must have a name and a version"));
        }
        *name = header.name.unwrap_or_else(|| path.to_owned());
        let is_this_file = |it: &Origin| it.source_id == source.meta.id && it.path == path;
        let known = self.blueprints.iter().find(|it| it.origin.as_ref().is_some_and(is_this_file));
        let id = match known.map(|blueprint| blueprint.meta.id.clone()) {
            Some(id) => id,
            None => self.create_blueprint(Draft::new(name, &source.project_id, content))?,
        };
        self.set_content(&id, content)?;
        let versioned =
            header.version.map(|it| self.create_version(&id, NewVersion::new(&it, false)));
        let versioned = versioned.transpose();
        let blueprint = self.blueprints.get_mut(&id)?;
        blueprint.meta.name.clone_from(name);
        blueprint.origin = Some(Origin {
            source_id: source.meta.id.clone(),
            type_id: source.type_id.clone(),
            path: path.to_owned(),
            synced: self.clock.now,
            errors: versioned
                .as_ref()
                .err()
                .map(|error| error.message.clone())
                .into_iter()
                .collect(),
        });
        versioned.map(drop)
    }

    /// Its blueprints stay, as ordinary ones.
    pub fn delete_content_source(&mut self, id: &str) -> Result<()> {
        self.content.sources.remove(id)?;
        self.blueprints.retain(|blueprint| {
            blueprint.origin.take_if(|origin| origin.source_id == id);
            true
        });
        Ok(())
    }
}
