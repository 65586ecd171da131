//! Reading and renaming deployments.

use std::collections::{BTreeSet, HashMap, HashSet};
use std::fmt;

use iac_core::http::Method;
use serde::{Deserialize, Serialize};
use serde_json::{Value as Json, json};

use super::blueprint::STABLE_ORDER;
use super::call::Call;
use super::page::Paging;
use super::{
    BlueprintId, CatalogItemId, Client, DeploymentId, DeploymentResource, Inputs, ProjectId,
    Request, Result, Timestamp,
};

/// Keeps a URL well under the 8 KB that gateways accept.
pub(super) const MOST_PROJECTS_A_CALL: usize = 50;

const DEPLOYMENTS: [&str; 3] = ["deployment", "api", "deployments"];
const EXPANDED: [&str; 2] = ["resources", "lastRequest"];

/// A deployment.
#[derive(Clone, Debug, Deserialize)]
#[serde(rename_all = "camelCase")]
#[non_exhaustive]
pub struct Deployment {
    /// Its id.
    pub id: DeploymentId,
    /// Its name.
    pub name: String,
    /// Free text.
    #[serde(default)]
    pub description: String,
    /// Its project.
    #[serde(default)]
    pub project_id: ProjectId,
    /// The outcome of its last request, whoever made it.
    #[serde(default)]
    pub status: DeploymentStatus,
    blueprint_id: Option<BlueprintId>,
    /// The version of its blueprint, unless that was a draft.
    pub blueprint_version: Option<String>,
    /// The catalog item that it was requested from.
    pub catalog_item_id: Option<CatalogItemId>,
    /// The version of that item.
    pub catalog_item_version: Option<String>,
    /// With defaults, and with ciphertext for encrypted ones. After a failed update they may be
    /// those that were attempted.
    #[serde(default)]
    pub inputs: Inputs,
    /// Its owner.
    pub owned_by: Option<String>,
    /// When its lease ends, if it does.
    pub lease_expire_at: Option<Timestamp>,
    /// Its last request, whoever made it.
    pub last_request: Option<Request>,
    /// Its resources, whose properties may be cut short here.
    /// [`Client::deployment_resources`] has them all.
    #[serde(default)]
    pub resources: Vec<DeploymentResource>,
}

impl Deployment {
    /// The blueprint behind it, also if it came from the catalog. Inline content has none.
    pub fn blueprint_id(&self) -> Option<&BlueprintId> {
        self.blueprint_id.as_ref().filter(|id| !matches!(id.as_str(), "" | "inline-blueprint"))
    }

    /// Whether a request on it has not ended.
    pub fn is_busy(&self) -> bool {
        self.status.is_in_progress()
            || self.last_request.as_ref().is_some_and(|request| !request.status.is_final())
    }
}

/// Where a deployment is in its life.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "SCREAMING_SNAKE_CASE")]
#[non_exhaustive]
#[allow(missing_docs)]
pub enum DeploymentStatus {
    #[serde(rename = "CREATE_INPROGRESS")]
    CreateInProgress,
    CreateSuccessful,
    CreateFailed,
    #[serde(rename = "UPDATE_INPROGRESS")]
    UpdateInProgress,
    UpdateSuccessful,
    UpdateFailed,
    #[serde(rename = "DELETE_INPROGRESS")]
    DeleteInProgress,
    DeleteSuccessful,
    DeleteFailed,
    /// One that this crate does not know.
    #[default]
    #[serde(other)]
    Other,
}

impl DeploymentStatus {
    /// Whether a request is running.
    pub fn is_in_progress(self) -> bool {
        matches!(self, Self::CreateInProgress | Self::UpdateInProgress | Self::DeleteInProgress)
    }

    /// Whether the last request failed.
    pub fn has_failed(self) -> bool {
        matches!(self, Self::CreateFailed | Self::UpdateFailed | Self::DeleteFailed)
    }
}

impl fmt::Display for DeploymentStatus {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(json!(self).as_str().unwrap_or_default())
    }
}

impl Client {
    /// One deployment, with its last request and its resources.
    pub async fn deployment(&self, id: &DeploymentId) -> Result<Option<Deployment>> {
        self.find(Call::get(&path(id, &[])).each("expand", EXPANDED)).await
    }

    /// A project's deployments, or all that the user can see, each with its last request and its resources.
    pub async fn deployments(&self, project: Option<&ProjectId>) -> Result<Vec<Deployment>> {
        self.list(listing().each("projects", project), Paging::Offset).await
    }

    /// The deployments with exactly this name.
    pub async fn deployments_named(&self, name: &str) -> Result<Vec<Deployment>> {
        let mut found: Vec<Deployment> =
            self.list(listing().query("name", name), Paging::Offset).await?;
        found.retain(|deployment| deployment.name == name);
        Ok(found)
    }

    /// Those of `wanted` that exist, read a page at a time where that takes fewer calls.
    pub async fn deployments_by_id(
        &self,
        wanted: &[(&DeploymentId, &ProjectId)],
    ) -> Result<HashMap<DeploymentId, Deployment>> {
        let mut unread: HashSet<&DeploymentId> = wanted.iter().map(|(id, _)| *id).collect();
        let projects: BTreeSet<&ProjectId> = wanted.iter().map(|(_, project)| *project).collect();
        let projects = Vec::from_iter(projects);
        let mut found = HashMap::new();
        for projects in projects.chunks(MOST_PROJECTS_A_CALL) {
            let mut pages = self.pages(listing().each("projects", projects), Paging::Offset);
            while unread.len() > pages.pages_left().max(1) {
                let page = match pages.next::<Deployment>().await {
                    Ok(Some(page)) => page,
                    Err(error) if !error.is_refusal() => return Err(error),
                    // One project that is gone may spoil the list for all.
                    Ok(None) | Err(_) => break,
                };
                let ours = page.into_iter().filter(|deployment| unread.remove(&deployment.id));
                found.extend(ours.map(|deployment| (deployment.id.clone(), deployment)));
            }
        }
        // A list can skip a row as it shifts, so only a read by id shows that one is gone.
        for id in unread {
            found.extend(self.deployment(id).await?.map(|deployment| (id.clone(), deployment)));
        }
        Ok(found)
    }

    /// Whether any deployment has this name, also one that the user cannot see.
    pub async fn is_deployment_name_taken(&self, name: &str) -> Result<bool> {
        let call = Call::get(&[&DEPLOYMENTS[..], &["names"]].concat()).query("name", name);
        Ok(self.find::<Json>(call).await?.is_some())
    }

    /// Sets a deployment's name and description.
    pub async fn rename_deployment(
        &self,
        id: &DeploymentId,
        name: &str,
        description: &str,
    ) -> Result<()> {
        let body = json!({"name": name, "description": description});
        self.send(&Call::new(Method::Patch, &path(id, &[])).json(body).repeatable()).await.map(drop)
    }
}

fn listing() -> Call {
    Call::get(&DEPLOYMENTS).each("expand", EXPANDED).query("$orderby", STABLE_ORDER)
}

pub(super) fn path<'a>(id: &'a DeploymentId, rest: &[&'a str]) -> Vec<&'a str> {
    [&DEPLOYMENTS[..], &[id.as_str()], rest].concat()
}
