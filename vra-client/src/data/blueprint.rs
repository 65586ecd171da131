//! `data.vra_blueprint`.

use iac_core::backend::{DataSource, Schema, async_trait};
use iac_core::{IntoValue, Result};

use super::{By, by, no_such_id, no_such_name, only};
use crate::resources::unstamped;
use crate::{BlueprintId, Connection, Content, ProjectId, Vra, api};

/// `data.vra_blueprint`: a blueprint, by name or by id.
#[derive(Clone, Debug, Schema)]
#[non_exhaustive]
pub struct Blueprint {
    /// Its name.
    #[iac(computed)]
    pub name: Option<String>,
    /// Its id.
    #[iac(computed)]
    pub id: Option<BlueprintId>,
    /// The project that owns it. Give it where several projects use the name.
    #[iac(computed)]
    pub project_id: Option<ProjectId>,
    /// Its description.
    #[iac(output)]
    pub description: String,
    /// Its draft.
    #[iac(output)]
    pub content: Content,
    /// Whether vRA finds the draft valid.
    #[iac(output)]
    pub valid: bool,
}

impl Blueprint {
    /// Looks for the blueprint with exactly this name.
    pub fn named(name: impl IntoValue<String>) -> BlueprintBuilder {
        Self::builder().name(name.into_value())
    }

    async fn id_of(&self, name: &str, client: &api::Client) -> Result<BlueprintId> {
        let project = self.project_id.as_ref();
        let found = client.blueprints_named(name, project).await?;
        let describe = |one: &api::Blueprint| format!("{} in {:?}", one.id, one.project_name);
        if let Some(blueprint) = only("blueprint", name, found, describe)? {
            return Ok(blueprint.id);
        }
        let all = client.blueprints(project).await?;
        Err(no_such_name("blueprint", name, all.iter().map(|one| &one.spec.name)))
    }
}

#[async_trait]
impl DataSource for Blueprint {
    const TYPE_NAME: &'static str = "vra_blueprint";
    type Provider = Vra;

    async fn read(&self, api: &Connection) -> Result<Self> {
        let id = match by(&self.id, &self.name)? {
            By::Id(id) => id.clone(),
            By::Name(name) => self.id_of(name, api.client()).await?,
        };
        let found =
            api.client().blueprint(&id).await?.ok_or_else(|| no_such_id("blueprint", &id))?;
        Ok(Self {
            id: Some(id),
            name: Some(found.spec.name),
            project_id: Some(found.spec.project_id),
            description: unstamped(&found.spec.description).unwrap_or_default(),
            content: Content::unchecked(found.spec.content),
            valid: found.validation.is_valid(),
        })
    }
}
