//! `vra_catalog_source_entitlement`.

use iac_core::backend::{
    Found, Intent, Operation, Reading, Recovery, Resource, Review, Schema, TerraformEntry, Verb,
    async_trait,
};
use iac_core::{Error, Result};

use super::checks::check_project;
use super::import_id::uuid;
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

/// Every entitlement to a source, with a name for it. vRA lists them only by project.
async fn all(api: &Connection) -> Result<Vec<(Entitlement, String)>> {
    let mut all = Vec::new();
    for api::Project { id: project_id, spec } in api.client().projects().await? {
        for one in api.client().entitlements(&project_id).await? {
            let Some((catalog_source_id, source)) = one.source() else { continue };
            let name = format!("{source} for {}", spec.name);
            all.push((
                Entitlement { project_id: project_id.clone(), catalog_source_id, id: one.id },
                name,
            ));
        }
    }
    Ok(all)
}

fn exists_already() -> Error {
    Error::new("the project is entitled to this source already, and not by this resource")
}

#[async_trait]
impl Resource for Entitlement {
    const TYPE_NAME: &'static str = "vra_catalog_source_entitlement";
    const IMPORT_FORMS: &'static [&'static str] = &["UUID"];
    // The provider's importer leaves out the source, without which it finds no entitlement.
    const TERRAFORM_IMPORTS: bool = false;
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

    async fn import(id: &str, api: &Connection, _: &Reading) -> Result<Option<Self>> {
        let Some(id) = uuid(id).map(EntitlementId::new) else { return Ok(None) };
        Ok(all(api).await?.into_iter().map(|(one, _)| one).find(|one| one.id == id))
    }

    async fn adopt(
        entry: TerraformEntry<'_>,
        api: &Connection,
        _: &Reading,
    ) -> Result<Option<Self>> {
        let project_id = ProjectId::new(entry.text("project_id")?);
        let catalog_source_id = CatalogSourceId::new(entry.text("catalog_source_id")?);
        let found = find(&project_id, &catalog_source_id, api).await?;
        Ok(found.map(|id| Self { project_id, catalog_source_id, id }))
    }

    async fn import_id(&self, _: &Connection) -> Result<Option<String>> {
        Ok(Some(self.id.to_string()))
    }

    async fn discover(api: &Connection) -> Result<Vec<Found>> {
        Ok(all(api)
            .await?
            .into_iter()
            .map(|(one, name)| Found::new(one.id.as_str(), name))
            .collect())
    }
}
