//! `data.vra_deployment`.

use iac_core::backend::{DataSource, Schema, async_trait};
use iac_core::{Error, IntoValue, Result};
use serde_json::Value as Json;

use super::{By, by, no_such_id, no_such_name, only};
use crate::resources::{in_order, readable_inputs, unstamped};
use crate::{
    BlueprintId, CatalogItemId, Connection, DeploymentId, DeploymentResource, DeploymentStatus,
    ProjectId, Timestamp, Vra, api,
};

/// `data.vra_deployment`: a deployment that this stack does not manage, by name or by id.
#[derive(Clone, Debug, Schema)]
#[non_exhaustive]
pub struct Deployment {
    /// Its name.
    #[iac(computed)]
    pub name: Option<String>,
    /// Its id.
    #[iac(computed)]
    pub id: Option<DeploymentId>,
    /// Its project. Give it where several projects use the name.
    #[iac(computed)]
    pub project_id: Option<ProjectId>,
    /// Its description.
    #[iac(output)]
    pub description: String,
    /// The outcome of its last request.
    #[iac(output)]
    pub status: DeploymentStatus,
    /// Who owns it.
    #[iac(output, nullable)]
    pub owner: Option<String>,
    /// When its lease ends, if it does.
    #[iac(output, nullable)]
    pub lease_expire_at: Option<Timestamp>,
    /// The blueprint behind it, unless it came from inline content.
    #[iac(output, nullable)]
    pub blueprint_id: Option<BlueprintId>,
    /// The version of that blueprint, unless it was a draft.
    #[iac(output, nullable)]
    pub blueprint_version: Option<String>,
    /// The catalog item that it was requested from.
    #[iac(output, nullable)]
    pub catalog_item_id: Option<CatalogItemId>,
    /// Its inputs, with the blueprint's defaults and without encrypted ones.
    #[iac(output)]
    pub inputs: Json,
    /// Its machines, networks and disks.
    #[iac(output)]
    pub resources: Vec<DeploymentResource>,
}

impl Deployment {
    /// Looks for the deployment with exactly this name.
    pub fn named(name: impl IntoValue<String>) -> DeploymentBuilder {
        Self::builder().name(name.into_value())
    }

    async fn find(&self, name: &str, client: &api::Client) -> Result<api::Deployment> {
        let mut found = client.deployments_named(name).await?;
        found.retain(|one| self.project_id.as_ref().is_none_or(|id| one.project_id == *id));
        match (only("deployment", name, found, |one| one.id.to_string())?, &self.project_id) {
            (Some(deployment), _) => Ok(deployment),
            (None, Some(project)) => {
                let all = client.deployments(Some(project)).await?;
                Err(no_such_name("deployment", name, all.iter().map(|one| &one.name)))
            }
            (None, None) => Err(Error::new(format!("this user sees no deployment named {name:?}"))),
        }
    }
}

#[async_trait]
impl DataSource for Deployment {
    const TYPE_NAME: &'static str = "vra_deployment";
    type Provider = Vra;

    async fn read(&self, api: &Connection) -> Result<Self> {
        let client = api.client();
        let live = match by(&self.id, &self.name)? {
            By::Id(id) => {
                client.deployment(id).await?.ok_or_else(|| no_such_id("deployment", id))?
            }
            By::Name(name) => self.find(name, client).await?,
        };
        Ok(Self {
            resources: in_order(client.deployment_resources(&live.id).await?),
            inputs: readable_inputs(&live, |_| false),
            blueprint_id: live.blueprint_id().cloned(),
            description: unstamped(&live.description).unwrap_or_default(),
            name: Some(live.name),
            id: Some(live.id),
            project_id: Some(live.project_id),
            status: live.status,
            owner: live.owned_by,
            lease_expire_at: live.lease_expire_at,
            blueprint_version: live.blueprint_version,
            catalog_item_id: live.catalog_item_id,
        })
    }
}
