//! `vra_catalog_source_blueprint`.

use std::time::Duration;

use iac_core::backend::{
    Found, Intent, Operation, Reading, Recovery, Resource, Review, Schema, async_trait,
};
use iac_core::text::printable;
use iac_core::{Context, Diagnostic, Error, Result};
use serde_json::Value as Json;
use tokio::time::Instant;

use super::checks::{check_name, check_project, is_new, name_taken};
use super::import_id::uuid;
use super::stamp::{Stamped, unstamped};
use crate::api::{self, CatalogSourceSpec, patiently};
use crate::{CatalogSourceId, Connection, ProjectId, Timestamp, Vra};

/// Until an import starts, the source still shows the one before as complete.
const TIME_FOR_AN_IMPORT_TO_START: Duration = Duration::from_secs(5);

/// `vra_catalog_source_blueprint`: brings one project's released blueprints into the catalog.
///
/// Each apply that touches it imports, and waits for that. To let a project request the items, add
/// a [`SharingPolicy`](crate::SharingPolicy).
#[derive(Clone, Debug, Schema)]
#[non_exhaustive]
pub struct CatalogSource {
    /// Unique in the organisation.
    #[iac(identity)]
    pub name: String,
    /// The project whose blueprints it imports.
    #[iac(parent)]
    pub project_id: ProjectId,
    /// Free text.
    pub description: Option<String>,
    /// Any value, such as the versions that the stack releases. A change imports again.
    #[iac(json)]
    pub triggers: Option<Json>,
    /// Its id.
    #[iac(output)]
    pub id: CatalogSourceId,
}

impl CatalogSource {
    fn spec(&self) -> CatalogSourceSpec {
        CatalogSourceSpec {
            name: self.name.clone(),
            description: self.description.clone().unwrap_or_default(),
            source_project_id: self.project_id.clone(),
        }
    }

    /// The source, once an import other than the one that ended at `earlier` has ended.
    async fn imported(
        &self,
        earlier: Option<Timestamp>,
        api: &Connection,
        op: &Operation,
    ) -> Result<api::CatalogSource> {
        let started = Instant::now();
        let has_ended = |source: &api::CatalogSource| {
            source.has_imported()
                && (source.last_import_completed_at != earlier
                    || started.elapsed() > TIME_FOR_AN_IMPORT_TO_START)
        };
        let check = || async {
            let found = api.client().catalog_source(&self.id).await?;
            Ok(found.as_ref().is_none_or(has_ended).then_some(found))
        };
        patiently(op.timeout(), "the import", check).await?.context("the source has been deleted")
    }
}

#[async_trait]
impl Stamped for CatalogSource {
    async fn post(&self, description: String, api: &Connection) -> api::Result<String> {
        let spec = CatalogSourceSpec { description, ..self.spec() };
        Ok(api.client().save_catalog_source(None, &spec).await?.id.to_string())
    }

    async fn namesakes(&self, api: &Connection) -> api::Result<Vec<(String, String)>> {
        let found = api.client().catalog_sources_named(&self.name).await?.into_iter();
        Ok(found.map(|source| (source.id.to_string(), source.description)).collect())
    }

    fn with_id(&self, id: String) -> Self {
        Self { id: CatalogSourceId::new(id), ..self.clone() }
    }
}

#[async_trait]
impl Resource for CatalogSource {
    const TYPE_NAME: &'static str = "vra_catalog_source_blueprint";
    const IMPORT_FORMS: &'static [&'static str] = &["UUID"];
    type Provider = Vra;

    fn review(planned: &CatalogSourcePlan, review: &mut Review<'_, Self>) {
        check_name(review, Self::NAME, &planned.name);
    }

    async fn check(
        planned: &CatalogSourcePlan,
        review: &mut Review<'_, Self>,
        api: &Connection,
    ) -> Result<()> {
        check_project(review, Self::PROJECT_ID, &planned.project_id, api).await?;
        if let Some(name) = planned.name.known().filter(|_| is_new(review, Self::NAME))
            && !api.client().catalog_sources_named(name).await?.is_empty()
        {
            review.occupied(Self::NAME, name_taken("catalog source", name));
        }
        Ok(())
    }

    async fn create(&self, api: &Connection, op: &Operation) -> Result<Self> {
        let created = self.create_stamped(self.description.as_deref(), api, op).await?;
        created.update(&created, api, op).await
    }

    async fn read(&self, api: &Connection, _: &Reading) -> Result<Option<Self>> {
        let found = api.believed(api.client().catalog_source(&self.id).await?)?;
        Ok(found.map(|found| Self {
            project_id: found.source_project_id().unwrap_or_else(|| self.project_id.clone()),
            description: unstamped(&found.description),
            name: found.name,
            ..self.clone()
        }))
    }

    async fn update(&self, _: &Self, api: &Connection, op: &Operation) -> Result<Self> {
        op.progress("waiting for the import");
        let earlier = self.imported(None, api, op).await?.last_import_completed_at;
        api.client().save_catalog_source(Some(&self.id), &self.spec()).await?;
        let errors = self.imported(earlier, api, op).await?.last_import_errors;
        let failure =
            |why: &String| Diagnostic::error(format!("the import failed: {}", printable(why)));
        Error::check(errors.iter().map(failure).collect()).map(|()| self.clone())
    }

    async fn delete(&self, api: &Connection, _: &Operation) -> Result<()> {
        Ok(api.client().delete_catalog_source(&self.id).await?)
    }

    async fn recover(&self, api: &Connection, intent: &Intent) -> Result<Recovery<Self>> {
        self.recover_stamped(api, intent).await
    }

    async fn import(id: &str, api: &Connection, _: &Reading) -> Result<Option<Self>> {
        let Some(id) = uuid(id).map(CatalogSourceId::new) else { return Ok(None) };
        let Some(found) = api.client().catalog_source(&id).await? else { return Ok(None) };
        let project_id = found.source_project_id().context("it is not a source of blueprints")?;
        let description = unstamped(&found.description);
        Ok(Some(Self { id, name: found.name, project_id, description, triggers: None }))
    }

    async fn align(&self, planned: &CatalogSourcePlan, _: &Connection) -> Result<Option<Self>> {
        Ok(Some(Self { triggers: planned.triggers.known().cloned(), ..self.clone() }))
    }

    async fn import_id(&self, _: &Connection) -> Result<Option<String>> {
        Ok(Some(self.id.to_string()))
    }

    async fn discover(api: &Connection) -> Result<Vec<Found>> {
        let all = api.client().catalog_sources().await?.into_iter();
        let of_blueprints = all.filter(|source| source.source_project_id().is_some());
        Ok(of_blueprints.map(|source| Found::new(source.id.as_str(), source.name)).collect())
    }
}
