//! Catalog items, and the sources that they are imported from.

use serde::Deserialize;
use serde_json::{Value as Json, json};

use super::call::Call;
use super::page::Paging;
use super::{BlueprintId, CatalogItemId, CatalogSourceId, Client, ProjectId, Result, Timestamp};

const BLUEPRINTS: &str = "com.vmw.blueprint";
const SOURCES: [&str; 4] = ["catalog", "api", "admin", "sources"];

/// Something that can be requested from the catalog.
#[derive(Clone, Debug, Deserialize)]
#[serde(rename_all = "camelCase")]
#[non_exhaustive]
pub struct CatalogItem {
    /// Its id.
    pub id: CatalogItemId,
    /// Its name, which need not be unique.
    pub name: String,
    /// Free text.
    #[serde(default)]
    pub description: String,
    /// The projects that it is shared with. The server may leave them out.
    #[serde(default)]
    pub project_ids: Vec<ProjectId>,
    /// The JSON schema of its newest version's inputs. A list leaves it out.
    pub schema: Option<Json>,
    external_id: Option<String>,
}

impl CatalogItem {
    /// The blueprint behind it, if the server tells.
    pub fn blueprint_id(&self) -> Option<BlueprintId> {
        let external = self.external_id.as_deref()?;
        let id = external.strip_prefix("/blueprint/api/blueprints/").unwrap_or(external);
        (!id.is_empty() && !id.contains('/')).then(|| BlueprintId::new(id))
    }
}

/// A released version of a catalog item.
#[derive(Clone, Debug, Deserialize)]
#[serde(rename_all = "camelCase")]
#[non_exhaustive]
pub struct CatalogItemVersion {
    /// Its name, such as `1.0.1`.
    #[serde(rename = "id")]
    pub version: String,
    /// When it was made.
    pub created_at: Option<Timestamp>,
    /// The JSON schema of its inputs. A list leaves it out.
    pub schema: Option<Json>,
}

/// What brings one project's released blueprints into the catalog.
#[derive(Clone, Debug, Deserialize)]
#[serde(rename_all = "camelCase")]
#[non_exhaustive]
pub struct CatalogSource {
    /// Its id.
    pub id: CatalogSourceId,
    /// Its name.
    pub name: String,
    /// Free text.
    #[serde(default)]
    pub description: String,
    /// How many items the last import brought.
    #[serde(default)]
    pub items_imported: u32,
    /// What went wrong in the last import.
    #[serde(default)]
    pub last_import_errors: Vec<String>,
    last_import_started_at: Option<Timestamp>,
    /// When the last import ended.
    pub last_import_completed_at: Option<Timestamp>,
    #[serde(default)]
    type_id: String,
    #[serde(default)]
    config: Json,
}

impl CatalogSource {
    /// The project whose blueprints it imports.
    pub fn source_project_id(&self) -> Option<ProjectId> {
        let project = self.config["sourceProjectId"].as_str();
        project.filter(|_| [BLUEPRINTS, ""].contains(&&*self.type_id)).map(ProjectId::new)
    }

    /// Whether the last import has ended.
    pub fn has_imported(&self) -> bool {
        self.last_import_completed_at.is_some()
            && self.last_import_completed_at >= self.last_import_started_at
    }
}

/// A catalog source's settings.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct CatalogSourceSpec {
    /// Its name.
    pub name: String,
    /// Free text.
    pub description: String,
    /// The project whose blueprints it imports.
    pub source_project_id: ProjectId,
}

impl Client {
    /// The items that the user may request in one project or in any, without their schemas.
    pub async fn catalog_items(&self, project: Option<&ProjectId>) -> Result<Vec<CatalogItem>> {
        self.list(items(&[]).each("projects", project), Paging::Offset).await
    }

    /// The items with exactly this name, without their schemas.
    pub async fn catalog_items_named(
        &self,
        name: &str,
        project: Option<&ProjectId>,
    ) -> Result<Vec<CatalogItem>> {
        let call = items(&[]).each("projects", project).query("search", name);
        let mut found: Vec<CatalogItem> = self.list(call, Paging::Offset).await?;
        found.retain(|item| item.name == name);
        Ok(found)
    }

    /// One item.
    pub async fn catalog_item(&self, id: &CatalogItemId) -> Result<Option<CatalogItem>> {
        self.find(items(&[id.as_str()])).await
    }

    /// An item's released versions, oldest first.
    pub async fn catalog_item_versions(
        &self,
        id: &CatalogItemId,
    ) -> Result<Vec<CatalogItemVersion>> {
        let mut versions: Vec<CatalogItemVersion> =
            self.list(items(&[id.as_str(), "versions"]), Paging::Numbered).await?;
        // The server lists the newest first, which settles ties.
        versions.reverse();
        versions.sort_by_key(|version| version.created_at);
        Ok(versions)
    }

    /// One version, with its schema. One that is no longer released may be `None`.
    pub async fn catalog_item_version(
        &self,
        id: &CatalogItemId,
        version: &str,
    ) -> Result<Option<CatalogItemVersion>> {
        self.find(items(&[id.as_str(), "versions", version])).await
    }

    /// Every catalog source, of blueprints or of anything else.
    pub async fn catalog_sources(&self) -> Result<Vec<CatalogSource>> {
        self.list(Call::get(&SOURCES), Paging::Offset).await
    }

    /// The catalog sources with exactly this name.
    pub async fn catalog_sources_named(&self, name: &str) -> Result<Vec<CatalogSource>> {
        let mut found: Vec<CatalogSource> =
            self.list(Call::get(&SOURCES).query("search", name), Paging::Offset).await?;
        found.retain(|source| source.name == name);
        Ok(found)
    }

    /// One catalog source.
    pub async fn catalog_source(&self, id: &CatalogSourceId) -> Result<Option<CatalogSource>> {
        self.find(Call::get(&[&SOURCES[..], &[id.as_str()]].concat())).await
    }

    /// Creates a catalog source, or replaces the settings of `id`. Either starts an import.
    pub async fn save_catalog_source(
        &self,
        id: Option<&CatalogSourceId>,
        spec: &CatalogSourceSpec,
    ) -> Result<CatalogSource> {
        let call = Call::post(&SOURCES).json(json!({
            "id": id,
            "name": spec.name,
            "description": spec.description,
            "typeId": BLUEPRINTS,
            "config": {"sourceProjectId": spec.source_project_id},
        }));
        self.fetch(if id.is_some() { call.repeatable() } else { call }).await
    }

    /// Deletes a catalog source, and with it its items.
    pub async fn delete_catalog_source(&self, id: &CatalogSourceId) -> Result<()> {
        self.remove(&[&SOURCES[..], &[id.as_str()]].concat()).await
    }
}

fn items(rest: &[&str]) -> Call {
    Call::get(&[&["catalog", "api", "items"], rest].concat())
}
