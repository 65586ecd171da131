//! Day-2 actions, and the requests that carry them out.

use iac_core::http::Method;
use serde::Deserialize;
use serde_json::{Value as Json, json};

use super::call::Call;
use super::deployment::path;
use super::page::Paging;
use super::{Client, DeploymentId, Inputs, RequestId, Result, Ticket, Timestamp};

/// Something that can be done to a deployment.
#[derive(Clone, Debug, Deserialize)]
#[non_exhaustive]
pub struct Action {
    /// Such as [`Action::UPDATE`].
    pub id: String,
    /// Whether the deployment's state allows it now.
    #[serde(default)]
    pub valid: bool,
    /// The JSON schema of its inputs. A list leaves it out.
    pub schema: Option<Json>,
}

impl Action {
    /// Applies the deployment's own blueprint again, with new inputs.
    pub const UPDATE: &'static str = "Deployment.Update";
    /// Hands the deployment to another user.
    pub const CHANGE_OWNER: &'static str = "Deployment.ChangeOwner";
    /// Moves the end of the lease.
    pub const CHANGE_LEASE: &'static str = "Deployment.ChangeLease";
}

/// One piece of work on a deployment.
#[derive(Clone, Debug, Deserialize)]
#[serde(rename_all = "camelCase")]
#[non_exhaustive]
pub struct Request {
    /// Its id.
    pub id: RequestId,
    /// A label such as `Create`.
    #[serde(default)]
    pub name: String,
    /// The action, if it is one.
    pub action_id: Option<String>,
    /// How far it is.
    #[serde(default)]
    pub status: RequestStatus,
    /// Why it failed, or what it waits for.
    #[serde(default)]
    pub details: String,
    /// The steps that are done.
    #[serde(default)]
    pub completed_tasks: u32,
    /// All its steps.
    #[serde(default)]
    pub total_tasks: u32,
    /// When it was made.
    pub created_at: Option<Timestamp>,
}

impl Request {
    /// Whether it applies a blueprint, as a creation or an update does.
    pub(crate) fn applies_blueprint(&self) -> bool {
        let action = self.action_id.as_deref().unwrap_or_default();
        matches!(action.trim_start_matches("Deployment."), "" | "Create" | "Update")
    }
}

/// How far a request is.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "SCREAMING_SNAKE_CASE")]
#[non_exhaustive]
pub enum RequestStatus {
    /// It waits for an approver.
    ApprovalPending,
    /// It waits for somebody to fill in a form.
    UserInteractionPending,
    /// It has succeeded.
    Successful,
    /// It has failed.
    Failed,
    /// It was cancelled.
    Aborted,
    /// An approver said no.
    ApprovalRejected,
    /// Any other stage, from `CREATED` to `COMPLETION`.
    #[default]
    #[serde(other)]
    Running,
}

impl RequestStatus {
    /// Whether it has ended, well or badly.
    pub fn is_final(self) -> bool {
        matches!(self, Self::Successful | Self::Failed | Self::Aborted | Self::ApprovalRejected)
    }
}

impl Client {
    /// The actions that the user may take on a deployment, without their schemas.
    pub async fn actions(&self, id: &DeploymentId) -> Result<Vec<Action>> {
        self.fetch(Call::get(&path(id, &["actions"]))).await
    }

    /// One action, with its schema.
    pub async fn action(&self, id: &DeploymentId, action: &str) -> Result<Option<Action>> {
        self.find(Call::get(&path(id, &["actions", action]))).await
    }

    /// Starts an action. While another request runs, the error [is a conflict](super::Error::is_conflict).
    pub async fn run_action(
        &self,
        id: &DeploymentId,
        action: &str,
        inputs: &Inputs,
        reason: Option<&str>,
    ) -> Result<Ticket> {
        let body = json!({"actionId": action, "inputs": inputs, "reason": reason});
        let request: Request = self.fetch(Call::post(&path(id, &["requests"])).json(body)).await?;
        Ok(Ticket::of_request(id, request.id))
    }

    /// Starts to hand a deployment to another user.
    pub async fn change_owner(&self, id: &DeploymentId, owner: &str) -> Result<Ticket> {
        let inputs = Inputs::from_iter([("New Owner", owner.into())]);
        self.run_action(id, Action::CHANGE_OWNER, &inputs, None).await
    }

    /// Starts to move the end of a deployment's lease.
    pub async fn change_lease(&self, id: &DeploymentId, end: Timestamp) -> Result<Ticket> {
        let inputs = Inputs::from_iter([("Lease Expiration Date", end.to_wire().into())]);
        self.run_action(id, Action::CHANGE_LEASE, &inputs, None).await
    }

    /// Starts to delete a deployment and its machines. `None` if it is gone already.
    pub async fn delete_deployment(&self, id: &DeploymentId) -> Result<Option<Ticket>> {
        let request: Option<Request> = self.find(Call::new(Method::Delete, &path(id, &[]))).await?;
        Ok(request.map(|request| Ticket::of_request(id, request.id).for_deletion()))
    }

    /// One request as it now is.
    pub async fn request(&self, id: &RequestId) -> Result<Option<Request>> {
        self.find(Call::get(&["deployment", "api", "requests", id.as_str()])).await
    }

    /// A deployment's requests, oldest first.
    pub async fn requests(&self, id: &DeploymentId) -> Result<Vec<Request>> {
        let mut requests: Vec<Request> =
            self.list(Call::get(&path(id, &["requests"])), Paging::Offset).await?;
        // The server lists the newest first, which settles ties.
        requests.reverse();
        requests.sort_by_key(|request| request.created_at);
        Ok(requests)
    }

    /// A request on the deployment that has not ended. The deployment itself may not show it yet.
    pub(crate) async fn running_request(&self, id: &DeploymentId) -> Result<Option<Request>> {
        let call = Call::get(&path(id, &["requests"])).query("inprogressRequests", true);
        match self.list::<Request>(call, Paging::Offset).await {
            Err(error) if error.is_not_found() => Ok(None),
            requests => Ok(requests?.into_iter().find(|request| !request.status.is_final())),
        }
    }
}
