//! Asking for a deployment, for another blueprint in one, or for a plan of that.

use std::time::Duration;

use serde::{Deserialize, Serialize};
use serde_json::{Value as Json, json};

use super::call::Call;
use super::page::Paging;
use super::wait::patiently;
use super::{
    BlueprintId, BlueprintRequestId, CatalogItemId, Client, Deployment, DeploymentId, Error,
    Inputs, ProjectId, Result, Ticket, ValidationMessage,
};

const REQUESTS: [&str; 3] = ["blueprint", "api", "blueprint-requests"];
const TIME_FOR_A_PLAN: Duration = Duration::from_secs(300);

/// What a deployment is made from.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Source {
    /// A saved blueprint.
    #[non_exhaustive]
    Blueprint {
        /// The blueprint.
        id: BlueprintId,
        /// `None` is the draft.
        version: Option<String>,
    },
    /// YAML that is saved nowhere.
    Inline(String),
    /// An item of the catalog.
    #[non_exhaustive]
    CatalogItem {
        /// The item.
        id: CatalogItemId,
        /// `None` is the newest.
        version: Option<String>,
    },
}

impl Source {
    /// A version of a saved blueprint, or its draft.
    pub fn blueprint(id: &BlueprintId, version: Option<&str>) -> Self {
        Self::Blueprint { id: id.clone(), version: version.map(str::to_owned) }
    }

    /// A version of a catalog item, or its newest.
    pub fn catalog_item(id: &CatalogItemId, version: Option<&str>) -> Self {
        Self::CatalogItem { id: id.clone(), version: version.map(str::to_owned) }
    }
}

/// A deployment to ask for.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct NewDeployment {
    /// A name that no other deployment has.
    pub name: String,
    /// Its project.
    pub project_id: ProjectId,
    /// What it is made from.
    pub source: Source,
    /// The blueprint's inputs.
    pub inputs: Inputs,
    /// Free text. The catalog takes none: use [`Client::rename_deployment`] afterwards.
    pub description: Option<String>,
    /// What approvers are told.
    pub reason: Option<String>,
}

impl NewDeployment {
    /// A deployment with no description and no reason.
    pub fn new(name: &str, project: &ProjectId, source: Source, inputs: Inputs) -> Self {
        let (name, project_id) = (name.to_owned(), project.clone());
        Self { name, project_id, source, inputs, description: None, reason: None }
    }
}

/// What to apply to a deployment that exists.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Redeployment {
    /// A blueprint or inline content. The catalog cannot change a deployment.
    pub source: Source,
    /// The blueprint's inputs.
    pub inputs: Inputs,
    /// What approvers are told.
    pub reason: Option<String>,
}

impl Redeployment {
    /// A change with no reason.
    pub fn new(source: Source, inputs: Inputs) -> Self {
        Self { source, inputs, reason: None }
    }
}

/// The blueprint service's record of a request.
#[derive(Clone, Debug, Deserialize)]
#[serde(rename_all = "camelCase")]
pub(crate) struct BlueprintRequest {
    /// Its id.
    pub id: BlueprintRequestId,
    /// The reason that it was given.
    pub reason: Option<String>,
    deployment_id: Option<DeploymentId>,
    #[serde(default)]
    status: String,
    failure_message: Option<String>,
    #[serde(default)]
    validation_messages: Vec<ValidationMessage>,
}

impl BlueprintRequest {
    /// Whether it has finished, or why it has failed.
    pub(super) fn has_finished(&self) -> Result<bool> {
        match self.status.as_str() {
            "FAILED" | "CANCELLED" => Err(self.failure()),
            status => Ok(status == "FINISHED"),
        }
    }

    fn failure(&self) -> Error {
        let why = self.failure_message.as_deref().unwrap_or("vRA gives no reason");
        let summary = format!("the blueprint request ended as {}: {why}", self.status);
        let errors = self.validation_messages.iter().filter(|message| message.is_error());
        errors.fold(Error::request_failed(summary), |error, message| {
            error.with_detail(message.to_string())
        })
    }
}

/// What an update would do to one resource.
#[derive(Clone, Debug, Deserialize)]
#[non_exhaustive]
pub struct PlannedResource {
    /// Its name in the blueprint, perhaps with an index.
    #[serde(rename = "resourceName")]
    pub name: String,
    /// What happens to it.
    #[serde(rename = "resourceReason", default)]
    pub change: ResourceChange,
    #[serde(rename = "oldProperties", default)]
    before: Before,
}

#[derive(Clone, Debug, Default, Deserialize)]
#[serde(rename_all = "camelCase")]
struct Before {
    resource_name: Option<String>,
}

impl PlannedResource {
    /// Its present name on its cloud, if the plan tells.
    pub fn resource_name(&self) -> Option<&str> {
        self.before.resource_name.as_deref()
    }
}

/// What happens to a resource.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "SCREAMING_SNAKE_CASE")]
#[non_exhaustive]
pub enum ResourceChange {
    /// It is added.
    Create,
    /// It is destroyed and made anew.
    Recreate,
    /// It is changed in place.
    #[serde(alias = "ACTION")]
    Update,
    /// It is destroyed.
    Delete,
    /// It is left as it is.
    Read,
    /// Something that this crate does not know.
    #[default]
    #[serde(other)]
    Other,
}

impl Client {
    /// Asks for a new deployment. After an [uncertain](Error::is_uncertain) error, look for it with
    /// [`deployments_named`](Self::deployments_named) before asking again.
    pub async fn deploy(&self, new: &NewDeployment) -> Result<Ticket> {
        let mut body = creation_body(new);
        if let Source::CatalogItem { id, version } = &new.source {
            body["version"] = json!(version);
            let call = Call::post(&["catalog", "api", "items", id.as_str(), "request"]).json(body);
            let reply = self.send(&call).await?;
            return Ok(Ticket::of_creation(call.decode(reply[0]["deploymentId"].clone())?));
        }
        body["description"] = json!(new.description);
        let mut request: BlueprintRequest = self.fetch(request_for(&new.source, body)?).await?;
        match request.deployment_id.take().filter(|id| !id.as_str().is_empty()) {
            Some(id) => Ok(Ticket::of_creation(id).through(request.id)),
            None => Err(request.failure().uncertain_if(request.has_finished().is_ok())),
        }
    }

    /// Starts to apply a blueprint or inline content to a deployment that exists.
    pub async fn redeploy(&self, deployment: &Deployment, change: &Redeployment) -> Result<Ticket> {
        let Redeployment { source, inputs, reason } = change;
        let ticket = self.next_request(&deployment.id).await?;
        let mut body = update_body(deployment, inputs);
        body["reason"] = json!(reason);
        let request: BlueprintRequest = self.fetch(request_for(source, body)?).await?;
        Ok(ticket.through(request.id))
    }

    /// What [`redeploy`](Self::redeploy) would do, by vRA's own plan. Nothing is changed.
    pub async fn plan_redeploy(
        &self,
        deployment: &Deployment,
        change: &Redeployment,
    ) -> Result<Vec<PlannedResource>> {
        self.plan(&change.source, update_body(deployment, &change.inputs)).await
    }

    /// What [`deploy`](Self::deploy) would make, by vRA's own plan. The catalog has none.
    pub async fn plan_deploy(&self, new: &NewDeployment) -> Result<Vec<PlannedResource>> {
        self.plan(&new.source, creation_body(new)).await
    }

    async fn plan(&self, source: &Source, mut body: Json) -> Result<Vec<PlannedResource>> {
        #[derive(Deserialize)]
        struct Plan {
            #[serde(default)]
            resources: Vec<PlannedResource>,
        }

        body["plan"] = true.into();
        let request: BlueprintRequest = self.fetch(request_for(source, body)?.harmless()).await?;
        if !request.has_finished()? {
            let check = || async {
                Ok(self.blueprint_request(&request.id).await?.has_finished()?.then_some(()))
            };
            patiently(TIME_FOR_A_PLAN, "vRA's plan", check).await?;
        }
        let path = [&REQUESTS[..], &[request.id.as_str(), "resources-plan"]].concat();
        Ok(self.fetch::<Plan>(Call::get(&path)).await?.resources)
    }

    /// The blueprint requests that made or changed a deployment.
    pub(crate) async fn blueprint_requests(
        &self,
        id: &DeploymentId,
    ) -> Result<Vec<BlueprintRequest>> {
        self.list(Call::get(&REQUESTS).query("deploymentId", id), Paging::Offset).await
    }

    pub(super) async fn blueprint_request(
        &self,
        id: &BlueprintRequestId,
    ) -> Result<BlueprintRequest> {
        self.fetch(Call::get(&[&REQUESTS[..], &[id.as_str()]].concat())).await
    }
}

fn creation_body(new: &NewDeployment) -> Json {
    json!({
        "deploymentName": new.name,
        "projectId": new.project_id,
        "inputs": new.inputs,
        "reason": new.reason,
    })
}

fn update_body(deployment: &Deployment, inputs: &Inputs) -> Json {
    json!({
        "deploymentId": deployment.id,
        "deploymentName": deployment.name,
        "description": deployment.description,
        "projectId": deployment.project_id,
        "inputs": inputs,
    })
}

fn request_for(source: &Source, mut body: Json) -> Result<Call> {
    match source {
        Source::Blueprint { id, version } => {
            body["blueprintId"] = json!(id);
            body["blueprintVersion"] = json!(version);
        }
        Source::Inline(content) => body["content"] = json!(content),
        Source::CatalogItem { .. } => {
            return Err(Error::invalid("the catalog can neither plan nor change a deployment")
                .with_detail("Name the blueprint behind the item."));
        }
    }
    Ok(Call::post(&REQUESTS).json(body))
}
