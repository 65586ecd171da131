//! Blueprints: a draft that can be edited, and versions that cannot.

use std::sync::Arc;

use serde::Deserialize;

use super::{Meta, State};
use crate::vra::Quirk;
use crate::vra::template::{Template, reformat, summary};
use crate::vra::wire::error::{ApiError, Result, bad_request, given, required};
use crate::vra::wire::stamp::Stamp;

pub struct Blueprint {
    pub meta: Meta,
    pub description: Option<String>,
    pub project_id: String,
    pub request_scope_org: bool,
    pub draft: Arc<Template>,
    /// Oldest first.
    pub versions: Vec<Version>,
    pub origin: Option<Origin>,
}

/// The file that a blueprint is synced from.
pub struct Origin {
    pub source_id: String,
    pub type_id: String,
    pub path: String,
    pub synced: Stamp,
    pub errors: Vec<String>,
}

pub struct Version {
    /// Its id and its name are both the version string.
    pub meta: Meta,
    pub template: Arc<Template>,
    pub description: Option<String>,
    pub change_log: Option<String>,
    pub released: bool,
}

impl Blueprint {
    pub fn version(&self, version: &str) -> Result<&Version> {
        let found = self.versions.iter().find(|it| it.meta.id == version);
        found.ok_or_else(|| ApiError::not_found("Blueprint version", version))
    }

    /// No version means the draft.
    pub fn template(&self, version: Option<&str>) -> Result<&Arc<Template>> {
        version.map_or(Ok(&self.draft), |version| Ok(&self.version(version)?.template))
    }

    pub fn released(&self) -> impl Iterator<Item = &Version> {
        self.versions.iter().filter(|version| version.released)
    }
}

#[derive(Default, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Draft {
    pub name: Option<String>,
    pub description: Option<String>,
    pub project_id: Option<String>,
    pub content: Option<String>,
    pub request_scope_org: Option<bool>,
}

impl Draft {
    pub fn new(name: &str, project_id: &str, content: &str) -> Self {
        let [name, project_id, content] = [name, project_id, content].map(|it| Some(it.into()));
        Self { name, project_id, content, ..Self::default() }
    }
}

#[derive(Default, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct NewVersion {
    version: Option<String>,
    description: Option<String>,
    change_log: Option<String>,
    release: Option<bool>,
}

impl NewVersion {
    pub fn new(version: &str, release: bool) -> Self {
        Self { version: Some(version.into()), release: Some(release), ..Self::default() }
    }
}

impl State {
    pub fn create_blueprint(&mut self, draft: Draft) -> Result<String> {
        let blueprint = self.read_draft(draft)?;
        Ok(self.blueprints.insert(blueprint))
    }

    /// A PUT: what the draft leaves out is cleared.
    pub fn replace_blueprint(&mut self, id: &str, draft: Draft) -> Result<()> {
        let new = self.read_draft(draft)?;
        let Blueprint { meta, versions, origin, .. } = self.blueprints.remove(id)?;
        let meta = Meta { id: meta.id, created: meta.created, ..new.meta };
        self.blueprints.insert(Blueprint { meta, versions, origin, ..new });
        Ok(())
    }

    fn read_draft(&mut self, draft: Draft) -> Result<Blueprint> {
        let project_id = required("projectId", draft.project_id)?;
        self.projects.get(&project_id).map_err(ApiError::in_body)?;
        Ok(Blueprint {
            meta: self.clock.meta(&required("name", draft.name)?),
            description: given(draft.description),
            project_id,
            request_scope_org: draft.request_scope_org.unwrap_or(false),
            draft: self.stored(&draft.content.unwrap_or_default()),
            versions: Vec::new(),
            origin: None,
        })
    }

    fn stored(&self, content: &str) -> Arc<Template> {
        let reformatted = self.has(Quirk::ReformatsContent).then(|| reformat(content));
        Arc::new(Template::parse(reformatted.as_deref().unwrap_or(content)))
    }

    pub fn set_content(&mut self, id: &str, content: &str) -> Result<()> {
        let draft = self.stored(content);
        let blueprint = self.blueprints.get_mut(id)?;
        (blueprint.draft, blueprint.meta.updated) = (draft, self.clock.tick());
        Ok(())
    }

    /// Returns the version string.
    pub fn create_version(&mut self, id: &str, new: NewVersion) -> Result<String> {
        let blueprint = self.blueprints.get(id)?;
        let version = required("version", new.version)?;
        if blueprint.version(&version).is_ok() {
            let status = if self.has(Quirk::DuplicateVersionIsConflict) { 409 } else { 400 };
            return Err(ApiError::new(status, format!("Version {version} already exists.")));
        }
        if let Some(errors) = summary(&blueprint.draft.messages)
            && !self.has(Quirk::VersionsInvalidDraft)
        {
            return Err(bad_request(format!("Cannot version an invalid blueprint: {errors}")));
        }
        let blueprint = self.blueprints.get_mut(id)?;
        blueprint.versions.push(Version {
            meta: Meta { id: version.clone(), ..self.clock.meta(&version) },
            template: Arc::clone(&blueprint.draft),
            description: given(new.description),
            change_log: given(new.change_log),
            released: false,
        });
        self.set_released(id, &version, new.release.unwrap_or(false))?;
        Ok(version)
    }

    pub fn set_released(&mut self, id: &str, version: &str, released: bool) -> Result<()> {
        let blueprint = self.blueprints.get_mut(id)?;
        blueprint.version(version)?;
        blueprint.meta.updated = self.clock.tick();
        for version in blueprint.versions.iter_mut().filter(|it| it.meta.id == version) {
            (version.released, version.meta.updated) = (released, self.clock.now);
        }
        if self.has(Quirk::CatalogFollowsReleases) {
            self.import_everything();
        }
        Ok(())
    }

    /// Its deployments live on, with the content that they were made from.
    pub fn delete_blueprint(&mut self, id: &str) -> Result<()> {
        self.catalog.items.retain(|item| item.blueprint_id != id);
        self.blueprints.remove(id).map(drop)
    }
}
