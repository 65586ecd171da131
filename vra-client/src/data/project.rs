//! `data.vra_project`.

use iac_core::backend::{DataSource, Schema, async_trait};
use iac_core::{IntoValue, Result};

use super::{By, by, no_such_id, no_such_name, only};
use crate::resources::unstamped;
use crate::{Connection, ProjectId, Vra};

/// `data.vra_project`: a project, by name or by id.
#[derive(Clone, Debug, Schema)]
#[non_exhaustive]
pub struct Project {
    /// Its name.
    #[iac(computed)]
    pub name: Option<String>,
    /// Its id.
    #[iac(computed)]
    pub id: Option<ProjectId>,
    /// Its description.
    #[iac(output)]
    pub description: String,
}

impl Project {
    /// Looks for the project with exactly this name.
    pub fn named(name: impl IntoValue<String>) -> ProjectBuilder {
        Self::builder().name(name.into_value())
    }
}

#[async_trait]
impl DataSource for Project {
    const TYPE_NAME: &'static str = "vra_project";
    type Provider = Vra;

    async fn read(&self, api: &Connection) -> Result<Self> {
        let client = api.client();
        let project = match by(&self.id, &self.name)? {
            By::Id(id) => {
                let mut all = client.projects().await?.into_iter();
                all.find(|one| one.id == *id).ok_or_else(|| no_such_id("project", id))?
            }
            By::Name(name) => {
                let found = client.projects_named(name).await?;
                let Some(project) = only("project", name, found, |one| one.id.to_string())? else {
                    let all = client.projects().await?;
                    return Err(no_such_name(
                        "project",
                        name,
                        all.iter().map(|one| &one.spec.name),
                    ));
                };
                project
            }
        };
        let description = unstamped(&project.spec.description).unwrap_or_default();
        Ok(Self { name: Some(project.spec.name), id: Some(project.id), description })
    }
}
