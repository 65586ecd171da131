//! Catalogs and their templates.

use iac_core::backend::{DataSource, Schema, async_trait};
use iac_core::{Context, IntoValue, Result};

use super::only;
use crate::{CatalogId, CloudDirector, Connection, TemplateId};

/// `data.vcd_catalog`: a catalog of this organization, or one that is shared with it.
#[derive(Clone, Debug, Schema)]
#[non_exhaustive]
pub struct Catalog {
    /// Its name.
    pub name: String,
    /// Its id.
    #[iac(output)]
    pub id: Option<CatalogId>,
}

impl Catalog {
    /// Looks for the catalog with exactly this name.
    pub fn named(name: impl IntoValue<String>) -> CatalogBuilder {
        Self::builder().name(name.into_value())
    }
}

#[async_trait]
impl DataSource for Catalog {
    const TYPE_NAME: &'static str = "vcd_catalog";
    type Provider = CloudDirector;

    async fn read(&self, api: &Connection) -> Result<Self> {
        let catalogs = api.catalogs().await?;
        let found = only("catalog", &self.name, &catalogs, |catalog| &catalog.name)?;
        Ok(Self { id: Some(found.id.clone()), ..self.clone() })
    }
}

/// `data.vcd_catalog_vapp_template`: a template to make VMs from.
#[derive(Clone, Debug, Schema)]
#[non_exhaustive]
pub struct VappTemplate {
    /// Its catalog.
    pub catalog_id: CatalogId,
    /// Its name.
    pub name: String,
    /// Its id.
    #[iac(output)]
    pub id: Option<TemplateId>,
}

#[async_trait]
impl DataSource for VappTemplate {
    const TYPE_NAME: &'static str = "vcd_catalog_vapp_template";
    type Provider = CloudDirector;

    async fn read(&self, api: &Connection) -> Result<Self> {
        let catalogs = api.catalogs().await?;
        let catalog = catalogs.iter().find(|catalog| catalog.id == self.catalog_id);
        let catalog = catalog.context(format!("there is no catalog {}", self.catalog_id))?;
        let templates = api.client().templates(catalog).await?;
        let found = only("template", &self.name, &templates, |template| &template.name)?;
        Ok(Self { id: Some(found.id.clone()), ..self.clone() })
    }
}
