//! The catalog: sources import released blueprints as items, which are then shared with projects.

use serde_json::Value;

use super::blueprint::Version;
use super::clock::Task;
use super::{Meta, State, Table};
use crate::vra::wire::error::{ApiError, Result};
use crate::vra::wire::stamp::Stamp;

pub const BLUEPRINT_TYPE: &str = "com.vmw.blueprint";
pub const SHARING_POLICY: &str = "com.vmware.policy.catalog.entitlement";

pub struct Catalog {
    pub sources: Table<Source>,
    pub items: Table<Item>,
    pub entitlements: Table<Entitlement>,
    pub policies: Table<Policy>,
}

impl Catalog {
    pub fn new() -> Self {
        Self {
            sources: Table::new("Catalog source"),
            items: Table::new("Catalog item"),
            entitlements: Table::new("Entitlement"),
            policies: Table::new("Policy"),
        }
    }

    pub fn items_of(&self, source_id: &str) -> impl Iterator<Item = &Item> {
        self.items.iter().filter(move |item| item.source_ids.iter().any(|id| id == source_id))
    }
}

pub struct Source {
    pub meta: Meta,
    pub description: Option<String>,
    pub project_id: String,
    pub import: Option<Task>,
    pub imported: Option<Stamp>,
    pub errors: Vec<String>,
}

pub struct Item {
    pub meta: Meta,
    pub description: Option<String>,
    pub blueprint_id: String,
    /// A blueprint is one item, however many sources import it.
    pub source_ids: Vec<String>,
    /// Those that were released at the last import.
    pub versions: Vec<String>,
}

pub struct Entitlement {
    pub meta: Meta,
    pub project_id: String,
    /// A source or an item.
    pub content_id: String,
}

pub struct Policy {
    pub meta: Meta,
    /// `None` for the whole organization.
    pub project_id: Option<String>,
    /// An object with the fields that read back as they were written.
    pub fields: Value,
}

impl Policy {
    pub fn shared_ids(&self) -> impl Iterator<Item = &str> {
        let users = self.fields["definition"]["entitledUsers"].as_array().into_iter().flatten();
        let items = users.flat_map(|user| user["items"].as_array().into_iter().flatten());
        items.filter_map(|item| item["id"].as_str())
    }
}

impl State {
    /// The ids of the projects that an item is shared with.
    pub fn shared_with(&self, item: &Item) -> Vec<&str> {
        let covers = |id: &str| id == item.meta.id || item.source_ids.iter().any(|it| it == id);
        let shared = |project: &&str| {
            let Catalog { entitlements, policies, .. } = &self.catalog;
            entitlements.iter().any(|it| it.project_id == *project && covers(&it.content_id))
                || policies.iter().any(|policy| {
                    policy.project_id.as_deref().is_none_or(|id| id == *project)
                        && policy.shared_ids().any(covers)
                })
        };
        let projects = self.projects.oldest_first().into_iter();
        projects.map(|project| project.meta.id.as_str()).filter(shared).collect()
    }

    /// The versions that can be requested, oldest first.
    pub fn offered(&self, item: &Item) -> Vec<&Version> {
        let released = self.blueprints.get(&item.blueprint_id).into_iter();
        let released = released.flat_map(|blueprint| blueprint.released());
        released.filter(|version| item.versions.contains(&version.meta.id)).collect()
    }

    /// No version means the latest.
    pub fn offered_version(&self, item: &Item, version: Option<&str>) -> Result<&Version> {
        let mut offered = self.offered(item).into_iter();
        let found = offered.rfind(|it| version.is_none_or(|wanted| wanted == it.meta.id));
        found
            .ok_or_else(|| ApiError::not_found("Catalog item version", version.unwrap_or("latest")))
    }

    /// Shares the released blueprints of one project with another, or with itself.
    pub fn publish(&mut self, from: &str, to: &str) -> Result<()> {
        let existing = self.catalog.sources.oldest_first();
        let source_id = match existing.into_iter().find(|source| source.project_id == from) {
            Some(source) => source.meta.id.clone(),
            None => {
                let name = format!("{} blueprints", self.projects.get(from)?.meta.name);
                self.catalog.sources.insert(Source {
                    meta: self.clock.meta(&name),
                    description: None,
                    project_id: from.to_owned(),
                    import: None,
                    imported: None,
                    errors: Vec::new(),
                })
            }
        };
        self.import(&source_id)?;
        self.entitle(to, &source_id);
        Ok(())
    }

    /// Returns the entitlement's id, and whether it is new.
    pub fn entitle(&mut self, project_id: &str, content_id: &str) -> (String, bool) {
        let is_same =
            |it: &&Entitlement| it.project_id == project_id && it.content_id == content_id;
        if let Some(existing) = self.catalog.entitlements.iter().find(is_same) {
            return (existing.meta.id.clone(), false);
        }
        let (project_id, content_id) = (project_id.to_owned(), content_id.to_owned());
        let entitlement = Entitlement { meta: self.clock.meta(""), project_id, content_id };
        (self.catalog.entitlements.insert(entitlement), true)
    }

    pub fn advance_imports(&mut self) {
        let ended =
            |source: &&Source| source.import.as_ref().is_some_and(|it| it.has_ended(&self.clock));
        let ids: Vec<_> =
            self.catalog.sources.iter().filter(ended).map(|it| it.meta.id.clone()).collect();
        for id in ids {
            let _ = self.finish_import(&id);
        }
    }

    pub fn finish_import(&mut self, id: &str) -> Result<()> {
        let source = self.catalog.sources.get_mut(id)?;
        let Some(failure) = source.import.take().and_then(|task| task.failure) else {
            return self.import(id);
        };
        (source.errors, source.imported) = (vec![failure], Some(self.clock.now));
        Ok(())
    }

    pub fn import_everything(&mut self) {
        let ids: Vec<_> = self.catalog.sources.iter().map(|it| it.meta.id.clone()).collect();
        for id in ids {
            let _ = self.import(&id);
        }
    }

    fn import(&mut self, source_id: &str) -> Result<()> {
        let Catalog { sources, items, .. } = &mut self.catalog;
        let source = sources.get_mut(source_id)?;
        (source.errors, source.imported) = (Vec::new(), Some(self.clock.now));
        items.retain(|item| {
            item.source_ids.retain(|id| id != source_id);
            true
        });
        for blueprint in self.blueprints.oldest_first() {
            let versions: Vec<_> = blueprint.released().map(|it| it.meta.id.clone()).collect();
            if blueprint.project_id != source.project_id || versions.is_empty() {
                continue;
            }
            let known = items.iter().find(|item| item.blueprint_id == blueprint.meta.id);
            let (mut meta, mut source_ids) = match known {
                Some(item) => (item.meta.clone(), item.source_ids.clone()),
                None => (self.clock.meta(""), Vec::new()),
            };
            (meta.name, meta.updated) = (blueprint.meta.name.clone(), self.clock.now);
            source_ids.push(source_id.to_owned());
            let (description, blueprint_id) =
                (blueprint.description.clone(), blueprint.meta.id.clone());
            items.insert(Item { meta, description, blueprint_id, source_ids, versions });
        }
        items.retain(|item| !item.source_ids.is_empty());
        Ok(())
    }

    pub fn delete_catalog_source(&mut self, source_id: &str) -> Result<()> {
        let Catalog { sources, items, entitlements, .. } = &mut self.catalog;
        sources.remove(source_id)?;
        items.retain(|item| {
            item.source_ids.retain(|id| id != source_id);
            !item.source_ids.is_empty()
        });
        entitlements
            .retain(|it| sources.get(&it.content_id).is_ok() || items.get(&it.content_id).is_ok());
        Ok(())
    }
}
