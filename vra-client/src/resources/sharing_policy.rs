//! `vra_content_sharing_policy`.

use iac_core::backend::{
    Found, Intent, Operation, Reading, Recovery, Resource, Review, Schema, async_trait,
};
use iac_core::{Context, Error, Planned, Result};

use super::checks::{check_name, check_project};
use super::import_id::uuid;
use super::stamp::{Stamped, unstamped};
use crate::api::{self, SharingPolicySpec};
use crate::{CatalogItemId, CatalogSourceId, Connection, PolicyId, ProjectId, Vra};

/// `vra_content_sharing_policy`: lets everyone in a project request some catalog content.
///
/// On a release without such policies, use an [`Entitlement`](crate::Entitlement).
#[derive(Clone, Debug, Schema)]
#[non_exhaustive]
pub struct SharingPolicy {
    /// Its name.
    pub name: String,
    /// The project that gets the content.
    #[iac(parent)]
    pub project_id: ProjectId,
    /// Sources whose items are all shared.
    #[iac(unordered, default = Vec::new())]
    pub catalog_source_ids: Vec<CatalogSourceId>,
    /// Single items.
    #[iac(unordered, default = Vec::new())]
    pub catalog_item_ids: Vec<CatalogItemId>,
    /// Free text.
    pub description: Option<String>,
    /// Its id.
    #[iac(output)]
    pub id: PolicyId,
}

impl SharingPolicy {
    fn observed(api::SharingPolicy { id, spec, .. }: api::SharingPolicy) -> Self {
        Self {
            id,
            name: spec.name,
            project_id: spec.project_id,
            catalog_source_ids: spec.catalog_source_ids,
            catalog_item_ids: spec.catalog_item_ids,
            description: unstamped(&spec.description),
        }
    }

    /// A policy may also be of another kind, for the whole organisation, or for a few users.
    fn shares_with_a_project(&self) -> bool {
        let is_empty = self.catalog_source_ids.is_empty() && self.catalog_item_ids.is_empty();
        !is_empty && !self.project_id.as_str().is_empty()
    }

    fn spec(&self) -> SharingPolicySpec {
        SharingPolicySpec {
            name: self.name.clone(),
            description: self.description.clone().unwrap_or_default(),
            project_id: self.project_id.clone(),
            catalog_source_ids: self.catalog_source_ids.clone(),
            catalog_item_ids: self.catalog_item_ids.clone(),
        }
    }
}

#[async_trait]
impl Stamped for SharingPolicy {
    async fn post(&self, description: String, api: &Connection) -> api::Result<String> {
        let spec = SharingPolicySpec { description, ..self.spec() };
        Ok(api.client().create_sharing_policy(&spec).await?.id.to_string())
    }

    async fn namesakes(&self, api: &Connection) -> api::Result<Vec<(String, String)>> {
        let found = api.client().sharing_policies_named(&self.name).await?.into_iter();
        Ok(found.map(|policy| (policy.id.to_string(), policy.spec.description)).collect())
    }

    fn with_id(&self, id: String) -> Self {
        Self { id: PolicyId::new(id), ..self.clone() }
    }
}

#[async_trait]
impl Resource for SharingPolicy {
    const TYPE_NAME: &'static str = "vra_content_sharing_policy";
    const IMPORT_FORMS: &'static [&'static str] = &["UUID"];
    type Provider = Vra;

    fn review(planned: &SharingPolicyPlan, review: &mut Review<'_, Self>) {
        check_name(review, Self::NAME, &planned.name);
        if planned.catalog_source_ids == Planned::Known(Vec::new())
            && planned.catalog_item_ids == Planned::Known(Vec::new())
        {
            let problem = "it shares nothing: give `catalog_source_ids` or `catalog_item_ids`";
            review.error(Self::CATALOG_SOURCE_IDS, problem);
        }
    }

    async fn check(
        planned: &SharingPolicyPlan,
        review: &mut Review<'_, Self>,
        api: &Connection,
    ) -> Result<()> {
        check_project(review, Self::PROJECT_ID, &planned.project_id, api).await.map(drop)
    }

    async fn create(&self, api: &Connection, op: &Operation) -> Result<Self> {
        let created = self.create_stamped(self.description.as_deref(), api, op).await?;
        created.update(&created, api, op).await
    }

    async fn read(&self, api: &Connection, _: &Reading) -> Result<Option<Self>> {
        let found = api.believed(api.client().sharing_policy(&self.id).await?)?;
        Ok(found.map(Self::observed))
    }

    async fn update(&self, _: &Self, api: &Connection, _: &Operation) -> Result<Self> {
        let live = api.client().sharing_policy(&self.id).await?;
        let live = live.context("the policy has been deleted")?;
        api.client().update_sharing_policy(&live, &self.spec()).await?;
        Ok(self.clone())
    }

    async fn delete(&self, api: &Connection, _: &Operation) -> Result<()> {
        Ok(api.client().delete_sharing_policy(&self.id).await?)
    }

    async fn recover(&self, api: &Connection, intent: &Intent) -> Result<Recovery<Self>> {
        self.recover_stamped(api, intent).await
    }

    async fn import(id: &str, api: &Connection, _: &Reading) -> Result<Option<Self>> {
        let Some(id) = uuid(id).map(PolicyId::new) else { return Ok(None) };
        match api.client().sharing_policy(&id).await?.map(Self::observed) {
            // Declaring it would open its content to more people than have it now.
            Some(policy) if !policy.shares_with_a_project() => {
                Err(Error::new("the policy shares nothing with the whole of one project")
                    .with_detail("No other kind can be managed. Leave it undeclared."))
            }
            found => Ok(found),
        }
    }

    async fn import_id(&self, _: &Connection) -> Result<Option<String>> {
        Ok(Some(self.id.to_string()))
    }

    async fn discover(api: &Connection) -> Result<Vec<Found>> {
        let all = api.client().sharing_policies().await?.into_iter().map(Self::observed);
        Ok(all
            .filter(Self::shares_with_a_project)
            .map(|policy| Found::new(policy.id.as_str(), policy.name))
            .collect())
    }
}
