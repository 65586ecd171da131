//! `data.vra_catalog_item`.

use iac_core::backend::{DataSource, Schema, async_trait};
use iac_core::{IntoValue, Result};
use serde_json::Value as Json;

use super::{By, by, no_such_id, no_such_name, only};
use crate::{CatalogItemId, Connection, ProjectId, Vra, api};

/// `data.vra_catalog_item`: an item of the catalog, by name or by id.
#[derive(Clone, Debug, Schema)]
#[non_exhaustive]
pub struct CatalogItem {
    /// Its name.
    #[iac(computed)]
    pub name: Option<String>,
    /// Its id.
    #[iac(computed)]
    pub id: Option<CatalogItemId>,
    /// A project that it is shared with. Give it where several items have the name.
    pub project_id: Option<ProjectId>,
    /// Its description.
    #[iac(output)]
    pub description: String,
    /// Its released versions, oldest first.
    #[iac(output)]
    pub versions: Vec<String>,
    /// The JSON schema of its newest version's inputs.
    #[iac(output, nullable)]
    pub schema: Option<Json>,
}

impl CatalogItem {
    /// Looks for the item with exactly this name.
    pub fn named(name: impl IntoValue<String>) -> CatalogItemBuilder {
        Self::builder().name(name.into_value())
    }

    async fn id_of(&self, name: &str, client: &api::Client) -> Result<CatalogItemId> {
        let project = self.project_id.as_ref();
        let found = client.catalog_items_named(name, project).await?;
        if let Some(item) = only("catalog item", name, found, |one| one.id.to_string())? {
            return Ok(item.id);
        }
        let all = client.catalog_items(project).await?;
        Err(no_such_name("catalog item", name, all.iter().map(|one| &one.name)))
    }
}

#[async_trait]
impl DataSource for CatalogItem {
    const TYPE_NAME: &'static str = "vra_catalog_item";
    type Provider = Vra;

    async fn read(&self, api: &Connection) -> Result<Self> {
        let client = api.client();
        let id = match by(&self.id, &self.name)? {
            By::Id(id) => id.clone(),
            By::Name(name) => self.id_of(name, client).await?,
        };
        let item =
            client.catalog_item(&id).await?.ok_or_else(|| no_such_id("catalog item", &id))?;
        let versions = client.catalog_item_versions(&id).await?;
        Ok(Self {
            id: Some(id),
            name: Some(item.name),
            project_id: self.project_id.clone(),
            description: item.description,
            versions: versions.into_iter().map(|one| one.version).collect(),
            schema: item.schema,
        })
    }
}
