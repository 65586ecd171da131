//! `vra_content_source`.

use iac_core::backend::{
    Found, Intent, Operation, Reading, Recovery, Resource, Review, Schema, async_trait,
};
use iac_core::text::choices;
use iac_core::{Error, Planned, Result};

use super::checks::{check_name, check_project, name_taken};
use super::import_id::uuid;
use super::stamp::{Stamped, unstamped};
use crate::api::{self, ContentSourceSpec, Repository};
use crate::{Connection, ContentSourceId, GitHost, IntegrationId, ProjectId, Vra};

const CONTENT_TYPES: [&str; 4] = ["BLUEPRINT", "IMAGE", "ABX_SCRIPTS", "TERRAFORM_CONFIGURATION"];

/// `vra_content_source`: a folder in Git that a project takes blueprints from.
///
/// vRA cannot edit one, so any change replaces it. [`ContentSync`](crate::ContentSync) reads it.
#[derive(Clone, Debug, Schema)]
#[non_exhaustive]
pub struct ContentSource {
    /// Its name.
    #[iac(replace, identity)]
    pub name: String,
    /// The project that gets the blueprints.
    #[iac(parent, identity)]
    pub project_id: ProjectId,
    /// The kind of server.
    #[iac(replace)]
    pub host: GitHost,
    /// The integration that holds the server's address and token. It must exist already.
    #[iac(replace)]
    pub integration_id: IntegrationId,
    /// Such as `platform/blueprints`.
    #[iac(replace)]
    pub repository: String,
    /// The branch.
    #[iac(replace)]
    pub branch: String,
    /// A folder inside the repository. By default, the whole of it.
    #[iac(replace, default = String::new())]
    pub path: String,
    /// `BLUEPRINT`, the default, or `IMAGE`, `ABX_SCRIPTS` or `TERRAFORM_CONFIGURATION`.
    #[iac(replace, default = CONTENT_TYPES[0].to_owned())]
    pub content_type: String,
    /// Whether vRA also syncs it by itself.
    #[iac(replace, default = false)]
    pub sync_enabled: bool,
    /// Free text. On the server, the token of its creation follows it.
    #[iac(replace)]
    pub description: Option<String>,
    /// Its id.
    #[iac(output)]
    pub id: ContentSourceId,
}

impl ContentSource {
    fn observed(api::ContentSource { id, spec }: api::ContentSource) -> Self {
        Self {
            id,
            name: spec.name,
            project_id: spec.project_id,
            host: spec.type_id,
            integration_id: spec.config.integration_id,
            repository: spec.config.repository,
            branch: spec.config.branch,
            path: spec.config.path.unwrap_or_default(),
            content_type: spec.config.content_type.to_ascii_uppercase(),
            sync_enabled: spec.sync_enabled,
            description: unstamped(&spec.description),
        }
    }
}

#[async_trait]
impl Stamped for ContentSource {
    async fn post(&self, description: String, api: &Connection) -> api::Result<String> {
        let spec = ContentSourceSpec {
            name: self.name.clone(),
            description,
            project_id: self.project_id.clone(),
            type_id: self.host,
            sync_enabled: self.sync_enabled,
            config: Repository {
                integration_id: self.integration_id.clone(),
                repository: self.repository.clone(),
                branch: self.branch.clone(),
                path: Some(self.path.clone()).filter(|path| !path.is_empty()),
                content_type: self.content_type.clone(),
            },
        };
        Ok(api.client().create_content_source(&spec).await?.id.to_string())
    }

    async fn namesakes(&self, api: &Connection) -> api::Result<Vec<(String, String)>> {
        let found = api.client().content_sources(&self.project_id).await?.into_iter();
        Ok(found.map(|source| (source.id.to_string(), source.spec.description)).collect())
    }

    fn with_id(&self, id: String) -> Self {
        Self { id: ContentSourceId::new(id), ..self.clone() }
    }
}

#[async_trait]
impl Resource for ContentSource {
    const TYPE_NAME: &'static str = "vra_content_source";
    const IMPORT_FORMS: &'static [&'static str] = &["UUID"];
    type Provider = Vra;

    fn review(planned: &ContentSourcePlan, review: &mut Review<'_, Self>) {
        check_name(review, Self::NAME, &planned.name);
        check_name(review, Self::REPOSITORY, &planned.repository);
        check_name(review, Self::BRANCH, &planned.branch);
        if planned.host == Planned::Known(GitHost::Other) {
            review.error(Self::HOST, "name GitLab, GitHub, GitHubEnterprise or Bitbucket");
        }
        if let Some(kind) = planned.content_type.known()
            && !CONTENT_TYPES.contains(&kind.as_str())
        {
            let error = Error::new(format!("{kind:?} is not a content type"));
            review.error(Self::CONTENT_TYPE, error.with_detail(choices(kind, CONTENT_TYPES)));
        }
    }

    async fn check(
        planned: &ContentSourcePlan,
        review: &mut Review<'_, Self>,
        api: &Connection,
    ) -> Result<()> {
        if review.prior().is_none()
            && let Some(project) =
                check_project(review, Self::PROJECT_ID, &planned.project_id, api).await?
            && let Some(name) = planned.name.known()
            && api.client().content_sources(project).await?.iter().any(|s| s.spec.name == *name)
        {
            review.occupied(Self::NAME, name_taken("content source", name));
        }
        Ok(())
    }

    async fn create(&self, api: &Connection, op: &Operation) -> Result<Self> {
        self.create_stamped(self.description.as_deref(), api, op).await
    }

    async fn read(&self, api: &Connection, _: &Reading) -> Result<Option<Self>> {
        let found = api.believed(api.client().content_source(&self.id).await?)?;
        Ok(found.map(Self::observed))
    }

    async fn delete(&self, api: &Connection, _: &Operation) -> Result<()> {
        Ok(api.client().delete_content_source(&self.id).await?)
    }

    async fn recover(&self, api: &Connection, intent: &Intent) -> Result<Recovery<Self>> {
        self.recover_stamped(api, intent).await
    }

    async fn import(id: &str, api: &Connection, _: &Reading) -> Result<Option<Self>> {
        let Some(id) = uuid(id).map(ContentSourceId::new) else { return Ok(None) };
        Ok(api.client().content_source(&id).await?.map(Self::observed))
    }

    async fn import_id(&self, _: &Connection) -> Result<Option<String>> {
        Ok(Some(self.id.to_string()))
    }

    async fn discover(api: &Connection) -> Result<Vec<Found>> {
        let mut found = Vec::new();
        for project in api.client().projects().await? {
            let all = api.client().content_sources(&project.id).await?.into_iter();
            let in_git = all.filter(|source| source.spec.type_id != GitHost::Other);
            found.extend(in_git.map(|source| Found::new(source.id.as_str(), source.spec.name)));
        }
        Ok(found)
    }
}
