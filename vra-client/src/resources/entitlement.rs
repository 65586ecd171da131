//! `vra_catalog_source_entitlement`.

use iac_core::backend::{
    Intent, Operation, Reading, Recovery, Resource, Review, Schema, Verb, async_trait,
};
use iac_core::{Error, Result};

use super::checks::check_project;
use crate::{CatalogSourceId, Connection, EntitlementId, ProjectId, Vra, api};

/// `vra_catalog_source_entitlement`: shares a catalog source with a project, on releases that have
/// no [`SharingPolicy`](crate::SharingPolicy).
#[derive(Clone, Debug, Schema)]
#[non_exhaustive]
pub struct Entitlement {
    /// The project that gets the items.
    #[iac(parent, identity)]
    pub project_id: ProjectId,
    /// The source.
    #[iac(parent, identity)]
    pub catalog_source_id: CatalogSourceId,
    /// Its id.
    #[iac(output)]
    pub id: EntitlementId,
}

async fn find(
    project: &ProjectId,
    source: &CatalogSourceId,
    api: &Connection,
) -> api::Result<Option<EntitlementId>> {
    let all = match api.client().entitlements(project).await {
        Err(error) if error.is_not_found() && api.client().project(project).await?.is_none() => {
            return Ok(None);
        }
        outcome => outcome?,
    };
    Ok(all.into_iter().find(|one| one.is_for(source)).map(|one| one.id))
}

fn exists_already() -> Error {
    Error::new("the project is entitled to this source already, and not by this resource")
}

#[async_trait]
impl Resource for Entitlement {
    const TYPE_NAME: &'static str = "vra_catalog_source_entitlement";
    type Provider = Vra;

    async fn check(
        planned: &EntitlementPlan,
        review: &mut Review<'_, Self>,
        api: &Connection,
    ) -> Result<()> {
        if review.prior().is_none()
            && let Some(project) =
                check_project(review, Self::PROJECT_ID, &planned.project_id, api).await?
            && let Some(source) = planned.catalog_source_id.known()
            && find(project, source, api).await?.is_some()
        {
            review.occupied(Self::CATALOG_SOURCE_ID, exists_already());
        }
        Ok(())
    }

    async fn create(&self, api: &Connection, op: &Operation) -> Result<Self> {
        let Self { project_id: project, catalog_source_id: source, .. } = self;
        if find(project, source, api).await?.is_some() {
            return Err(exists_already());
        }
        // It has no field for a token, so the proof is that it was not there a moment ago.
        op.checkpoint(&"was absent").await?;
        let id = match api.client().create_entitlement(project, source).await {
            Err(error) if error.is_uncertain() => find(project, source, api).await?.ok_or(error)?,
            outcome => outcome?.id,
        };
        Ok(Self { id, ..self.clone() })
    }

    async fn read(&self, api: &Connection, _: &Reading) -> Result<Option<Self>> {
        let found = api.believed(find(&self.project_id, &self.catalog_source_id, api).await?)?;
        Ok(found.map(|id| Self { id, ..self.clone() }))
    }

    async fn delete(&self, api: &Connection, _: &Operation) -> Result<()> {
        Ok(api.client().delete_entitlement(&self.id).await?)
    }

    async fn recover(&self, api: &Connection, intent: &Intent) -> Result<Recovery<Self>> {
        if intent.verb() == Verb::Create && intent.checkpoint::<String>()?.is_none() {
            return Ok(Recovery::Absent);
        }
        Ok(self.read(api, intent.reading()).await?.map_or(Recovery::Absent, Recovery::Ours))
    }
}
