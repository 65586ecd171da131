//! `vra_blueprint`.

use std::path::Path;

use iac_core::backend::{
    Found, Intent, Operation, Reading, Recovery, Resource, Review, Schema, async_trait,
};
use iac_core::{Context, Error, Result, Set, Value};

use super::checks::{
    check_content, check_name, check_project, is_new, name_taken, require_valid, review_content,
    take_changed,
};
use super::import_id::uuid;
use super::stamp::{Stamped, unstamped};
use crate::api::{self, BlueprintSpec};
use crate::{BlueprintId, Connection, Content, ProjectId, Vra};

/// `vra_blueprint`: a cloud template and its draft.
///
/// Editing it changes no deployment. To roll an edit out, deploy a
/// [`BlueprintVersion`](crate::BlueprintVersion) of it.
#[derive(Clone, Debug, Schema)]
#[non_exhaustive]
pub struct Blueprint {
    /// Unique in its project.
    #[iac(identity)]
    pub name: String,
    /// The project that owns it.
    #[iac(identity)]
    pub project_id: ProjectId,
    /// YAML text, a [`Content`] or a [`Template`](crate::blueprint::Template). It is compared as
    /// YAML, so a change of comments or layout alone is no change.
    pub content: Content,
    /// Free text.
    pub description: Option<String>,
    /// Whether every project of the organisation may deploy it.
    pub request_scope_org: Option<bool>,
    /// Its id.
    #[iac(output)]
    pub id: BlueprintId,
}

impl<Name, Project, Yaml> BlueprintBuilder<Name, Project, Yaml> {
    /// Takes the [`content`](Self::content) from a YAML file, as it is.
    pub fn content_file(self, path: impl AsRef<Path>) -> BlueprintBuilder<Name, Project, Set> {
        self.content(Content::from_file(path).map_or_else(Value::error, Value::new))
    }
}

impl Blueprint {
    fn spec(&self) -> BlueprintSpec {
        BlueprintSpec {
            name: self.name.clone(),
            description: self.description.clone().unwrap_or_default(),
            project_id: self.project_id.clone(),
            content: self.content.as_str().to_owned(),
            request_scope_org: self.request_scope_org.unwrap_or_default(),
        }
    }

    async fn save(&self, api: &Connection) -> Result<Self> {
        let saved = api.client().update_blueprint(&self.id, &self.spec()).await?;
        require_valid(&saved.validation)?;
        if saved.spec.project_id != self.project_id {
            return Err(Error::new("vRA has left the blueprint in its old project")
                .with_detail("Declare a new blueprint in the other project."));
        }
        Ok(self.observed(saved))
    }

    async fn released_versions(&self, api: &Connection) -> Result<Vec<String>> {
        let versions = match api.client().blueprint_versions(&self.id).await {
            Err(error) if error.is_not_found() => Vec::new(),
            outcome => outcome?,
        };
        Ok(versions.into_iter().filter(|one| one.is_released()).map(|one| one.version).collect())
    }

    fn observed(&self, found: api::Blueprint) -> Self {
        Self::of(found, &self.content)
    }

    fn of(api::Blueprint { id, spec, .. }: api::Blueprint, known: &Content) -> Self {
        Self {
            id,
            name: spec.name,
            project_id: spec.project_id,
            content: Content::observed(spec.content, known),
            description: unstamped(&spec.description),
            request_scope_org: Some(spec.request_scope_org),
        }
    }
}

/// The blueprints, without those that a sync from Git owns.
pub(super) async fn declarable(api: &Connection) -> Result<Vec<api::Blueprint>> {
    let mut all = api.client().blueprints(None).await?;
    all.retain(|one| one.content_source_id.as_ref().is_none_or(|id| id.as_str().is_empty()));
    Ok(all)
}

#[async_trait]
impl Stamped for Blueprint {
    async fn post(&self, description: String, api: &Connection) -> api::Result<String> {
        let spec = BlueprintSpec { description, ..self.spec() };
        Ok(api.client().create_blueprint(&spec).await?.id.to_string())
    }

    async fn namesakes(&self, api: &Connection) -> api::Result<Vec<(String, String)>> {
        let found = api.client().blueprints_named(&self.name, Some(&self.project_id)).await?;
        Ok(found.into_iter().map(|one| (one.id.to_string(), one.spec.description)).collect())
    }

    fn with_id(&self, id: String) -> Self {
        Self { id: BlueprintId::new(id), ..self.clone() }
    }
}

#[async_trait]
impl Resource for Blueprint {
    const TYPE_NAME: &'static str = "vra_blueprint";
    const IMPORT_FORMS: &'static [&'static str] = &["UUID"];
    type Provider = Vra;

    fn review(planned: &BlueprintPlan, review: &mut Review<'_, Self>) {
        check_name(review, Self::NAME, &planned.name);
        let existing = review.prior().map(|prior| &prior.content);
        review_content(review, Self::CONTENT, &planned.content, existing);
    }

    async fn check(
        planned: &BlueprintPlan,
        review: &mut Review<'_, Self>,
        api: &Connection,
    ) -> Result<()> {
        let project = check_project(review, Self::PROJECT_ID, &planned.project_id, api).await?;
        if let Some(content) = planned.content.known().filter(|_| is_new(review, Self::CONTENT)) {
            check_content(review, Self::CONTENT, content, project, api).await?;
        }
        if let Some(name) = planned.name.known()
            && project.is_some()
            && (is_new(review, Self::NAME) || is_new(review, Self::PROJECT_ID))
            && !api.client().blueprints_named(name, project).await?.is_empty()
        {
            review.occupied(Self::NAME, name_taken("blueprint", name));
        }
        Ok(())
    }

    async fn create(&self, api: &Connection, op: &Operation) -> Result<Self> {
        let created = self.create_stamped(self.description.as_deref(), api, op).await?;
        created.save(api).await
    }

    async fn read(&self, api: &Connection, _: &Reading) -> Result<Option<Self>> {
        Ok(api.believed(api.client().blueprint(&self.id).await?)?.map(|found| self.observed(found)))
    }

    /// A write sends everything, so what the plan does not change is sent as it is now.
    async fn update(&self, _: &Self, api: &Connection, op: &Operation) -> Result<Self> {
        let live = api.client().blueprint(&self.id).await?;
        let live = live.context("the blueprint has been deleted")?;
        let content = Content::unchecked(live.spec.content.clone());
        let mut next = Self { content, ..self.observed(live) };
        take_changed!(next, self, op.changes();
            name: NAME, project_id: PROJECT_ID, content: CONTENT, description: DESCRIPTION,
            request_scope_org: REQUEST_SCOPE_ORG,
        );
        let saved = next.save(api).await?;
        Ok(Self {
            content: Content::observed(saved.content.as_str().to_owned(), &self.content),
            ..saved
        })
    }

    async fn check_delete(&self, api: &Connection) -> Result<Vec<String>> {
        let released = self.released_versions(api).await?;
        let warning = format!("these released versions leave the catalog with it: {released:?}");
        Ok(if released.is_empty() { Vec::new() } else { vec![warning] })
    }

    async fn delete(&self, api: &Connection, _: &Operation) -> Result<()> {
        let client = api.client();
        match client.delete_blueprint(&self.id).await {
            // Some releases keep a blueprint for as long as a version of it is released.
            Err(error) if error.is_conflict() => {
                let released = self.released_versions(api).await?;
                for version in &released {
                    client.set_released(&self.id, version, false).await?;
                }
                let outcome = client.delete_blueprint(&self.id).await;
                // Something else keeps it, so the catalog must go on offering it.
                if outcome.as_ref().is_err_and(api::Error::is_refusal) {
                    for version in &released {
                        client.set_released(&self.id, version, true).await?;
                    }
                }
                Ok(outcome?)
            }
            outcome => Ok(outcome?),
        }
    }

    async fn recover(&self, api: &Connection, intent: &Intent) -> Result<Recovery<Self>> {
        self.recover_stamped(api, intent).await
    }

    async fn import(id: &str, api: &Connection, _: &Reading) -> Result<Option<Self>> {
        let Some(id) = uuid(id).map(BlueprintId::new) else { return Ok(None) };
        Ok(api.client().blueprint(&id).await?.map(|found| Self::of(found, &Content::default())))
    }

    async fn import_id(&self, _: &Connection) -> Result<Option<String>> {
        Ok(Some(self.id.to_string()))
    }

    async fn discover(api: &Connection) -> Result<Vec<Found>> {
        let all = declarable(api).await?.into_iter();
        // The plan refuses content that vRA finds invalid.
        let valid = all.filter(|blueprint| blueprint.validation.is_valid());
        Ok(valid.map(|blueprint| Found::new(blueprint.id.as_str(), blueprint.spec.name)).collect())
    }
}
