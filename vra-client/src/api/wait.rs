//! Following one's own request on a deployment to its end.
//!
//! A deployment's `status` and `lastRequest` may belong to an earlier request or to somebody
//! else's, so they never decide that ours has ended.

use std::sync::{Mutex, PoisonError};
use std::time::Duration;

use iac_core::http::poll;
use serde::{Deserialize, Serialize};
use tokio::time::Instant;

use super::{
    BlueprintRequestId, Client, DeploymentId, DeploymentStatus, Error, Request, RequestId,
    RequestStatus, Result,
};

const TIME_TO_APPEAR: Duration = Duration::from_secs(60);

/// Names work that was started on a deployment. Store it to go on waiting in another run.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Ticket {
    deployment: DeploymentId,
    /// Neither the catalog nor the blueprint service tells it.
    request: Option<RequestId>,
    /// While `request` is unknown: those that it cannot be.
    earlier: Vec<RequestId>,
    blueprint_request: Option<BlueprintRequestId>,
    creates: bool,
    deletes: bool,
}

impl Ticket {
    /// The deployment that the work is on.
    pub fn deployment_id(&self) -> &DeploymentId {
        &self.deployment
    }

    fn on(deployment: DeploymentId, earlier: Vec<RequestId>) -> Self {
        Self {
            deployment,
            earlier,
            request: None,
            blueprint_request: None,
            creates: false,
            deletes: false,
        }
    }

    pub(crate) fn of_creation(deployment: DeploymentId) -> Self {
        Self { creates: true, ..Self::on(deployment, Vec::new()) }
    }

    pub(super) fn of_request(deployment: &DeploymentId, request: RequestId) -> Self {
        Self { request: Some(request), ..Self::on(deployment.clone(), Vec::new()) }
    }

    pub(super) fn through(self, request: BlueprintRequestId) -> Self {
        Self { blueprint_request: Some(request), ..self }
    }

    pub(super) fn for_deletion(self) -> Self {
        Self { deletes: true, ..self }
    }
}

/// How the work behind a [`Ticket`] stands.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub enum Progress {
    /// vRA shows no request for it, or not yet.
    Unseen,
    /// It goes on. The text says what is awaited, such as `an approval of the request "Create"`.
    Running(String),
    /// It has succeeded.
    Done,
    /// It has failed, or was rejected or cancelled.
    Failed(Error),
}

impl Client {
    /// A ticket for the next creation or update, to be stored before that is asked for.
    pub(crate) async fn next_request(&self, deployment: &DeploymentId) -> Result<Ticket> {
        let earlier = self.requests(deployment).await?.into_iter().map(|request| request.id);
        Ok(Ticket::on(deployment.clone(), earlier.collect()))
    }

    /// Looks once at how the work stands, and notes in `ticket` what shortens the next look.
    pub async fn progress(&self, ticket: &mut Ticket) -> Result<Progress> {
        let request = match &ticket.request {
            Some(id) => self.request(id).await?,
            None => self.identify(ticket).await?,
        };
        let Some(request) = request else { return self.progress_without_request(ticket).await };
        ticket.request = Some(request.id.clone());
        if !request.status.is_final() {
            return Ok(Progress::Running(awaited(&request)));
        }
        // The deployment follows its request a moment later.
        let deployment = self.deployment(&ticket.deployment).await?;
        let lags = deployment.as_ref().is_some_and(|deployment| {
            deployment.status.is_in_progress()
                && deployment.last_request.as_ref().is_none_or(|last| last.id == request.id)
        });
        Ok(match (failure(&request), deployment) {
            (_, None) if ticket.deletes => Progress::Done,
            _ if lags => Progress::Running("vRA to record the outcome".to_owned()),
            (Some(error), _) => Progress::Failed(error),
            (None, Some(_)) if ticket.deletes => Progress::Running("its removal".to_owned()),
            (None, _) => Progress::Done,
        })
    }

    async fn identify(&self, ticket: &Ticket) -> Result<Option<Request>> {
        let mut requests = match self.requests(&ticket.deployment).await {
            Err(error) if error.is_not_found() => return Ok(None),
            outcome => outcome?,
        };
        requests.retain(|request| {
            !ticket.earlier.contains(&request.id) && (ticket.creates || request.applies_blueprint())
        });
        let ours = ticket.blueprint_request.as_ref().map(BlueprintRequestId::as_str);
        let twin = requests.iter().position(|request| Some(request.id.as_str()) == ours);
        Ok(requests.into_iter().nth(twin.unwrap_or(0)))
    }

    async fn progress_without_request(&self, ticket: &Ticket) -> Result<Progress> {
        if let Some(id) = &ticket.blueprint_request {
            match self.blueprint_request(id).await.map(|request| request.has_finished()) {
                Ok(Ok(false)) => return Ok(Progress::Running("the request to start".to_owned())),
                Ok(Err(failure)) => return Ok(Progress::Failed(failure)),
                Err(error) if !error.is_not_found() => return Err(error),
                Ok(Ok(true)) | Err(_) => {}
            }
        }
        let was_accepted =
            ticket.creates || ticket.request.is_some() || ticket.blueprint_request.is_some();
        let status = self.deployment(&ticket.deployment).await?.map(|found| found.status);
        Ok(match status {
            None if ticket.deletes => Progress::Done,
            None if ticket.creates && ticket.request.is_none() => Progress::Unseen,
            None => Progress::Failed(vanished()),
            Some(_) if !was_accepted => Progress::Unseen,
            Some(status) if status.has_failed() => {
                Progress::Failed(Error::request_failed(format!("the deployment is {status}")))
            }
            Some(DeploymentStatus::CreateSuccessful | DeploymentStatus::UpdateSuccessful)
                if !ticket.deletes =>
            {
                Progress::Done
            }
            Some(status) => Progress::Running(format!("the deployment, which is {status}")),
        })
    }

    /// Waits for the work to end, through passing faults.
    ///
    /// # Errors
    ///
    /// If it [fails](Error::is_task_failure), or `timeout` [runs out](Error::is_wait_timeout).
    pub async fn wait(&self, ticket: &Ticket, timeout: Duration) -> Result<()> {
        self.wait_with_progress(ticket, timeout, |_| {}).await
    }

    /// Like [`wait`](Self::wait), and tells `report` each new stage.
    pub async fn wait_with_progress(
        &self,
        ticket: &Ticket,
        timeout: Duration,
        report: impl Fn(&str) + Send + Sync,
    ) -> Result<()> {
        let started = Instant::now();
        let shared = Mutex::new((ticket.clone(), String::new()));
        let state = || shared.lock().unwrap_or_else(PoisonError::into_inner);
        let check = || async {
            let mut ticket = state().0.clone();
            let awaited = match self.progress(&mut ticket).await? {
                Progress::Done => return Ok(Some(())),
                Progress::Failed(error) => return Err(error),
                Progress::Unseen if started.elapsed() > TIME_TO_APPEAR => return Err(vanished()),
                Progress::Unseen => "the request to appear".to_owned(),
                Progress::Running(awaited) => awaited,
            };
            let (_, told) = std::mem::replace(&mut *state(), (ticket, awaited.clone()));
            if told != awaited {
                report(&format!("waiting for {awaited}"));
            }
            Ok(None)
        };
        patiently(timeout, "the deployment's request", check).await
    }
}

fn vanished() -> Error {
    Error::request_failed("the deployment is gone: it was deleted, or its creation was rejected")
}

/// Polls `check` until it has a value. A fault that may pass counts as "not yet".
pub(crate) async fn patiently<T, F: Future<Output = Result<Option<T>>>>(
    timeout: Duration,
    awaited: &str,
    check: impl Fn() -> F,
) -> Result<T> {
    let tolerant = |waited| {
        let look = check();
        async move {
            match look.await {
                Err(error) if error.is_transient() && waited < timeout => Ok(None),
                outcome => outcome,
            }
        }
    };
    poll(timeout, tolerant).await?.ok_or_else(|| Error::wait_timeout(awaited))
}

/// What a request that has not ended is waiting for.
pub(crate) fn awaited(request: &Request) -> String {
    let Request { name, completed_tasks, total_tasks, .. } = request;
    match request.status {
        RequestStatus::ApprovalPending => format!("an approval of the request {name:?}"),
        RequestStatus::UserInteractionPending => format!("an answer to the request {name:?}"),
        _ if *total_tasks == 0 => format!("the request {name:?}"),
        _ => format!("the request {name:?} ({completed_tasks} of {total_tasks} tasks done)"),
    }
}

/// Why a request has ended badly, if it has.
pub(crate) fn failure(request: &Request) -> Option<Error> {
    let fate = match request.status {
        RequestStatus::Failed => "failed",
        RequestStatus::Aborted => "was cancelled",
        RequestStatus::ApprovalRejected => "was rejected by an approver",
        _ => return None,
    };
    let separator = if request.details.is_empty() { "" } else { ": " };
    let Request { name, details, .. } = request;
    Some(Error::request_failed(format!("the request {name:?} {fate}{separator}{details}")))
}
