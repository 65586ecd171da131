//! The steps that operations on a deployment are made of.

use std::sync::{Mutex, PoisonError};
use std::time::Duration;

use iac_core::backend::Operation;
use iac_core::{Context, Error, Result};

use super::Deployment;
use super::journal::{Journal, Stage};
use super::observe::{awaited_address, same_lease};
use super::refresh::complete;
use crate::api::{self, Ticket, patiently};
use crate::{Connection, DeploymentId, DeploymentStatus, Timestamp};

/// A conflict that is not for another request's sake would come back for ever.
pub(super) const MOST_CONFLICTS: usize = 5;

/// What is kept of an operation's time for the steps after the wait for addresses.
const TIME_TO_FINISH: Duration = Duration::from_secs(10);

pub(super) struct Run<'a> {
    pub id: DeploymentId,
    pub api: &'a Connection,
    pub op: &'a Operation,
    pub journal: Journal,
    started: tokio::time::Instant,
    told: Mutex<String>,
    pub conflict: Option<api::Error>,
}

impl<'a> Run<'a> {
    pub(super) fn new(id: DeploymentId, api: &'a Connection, op: &'a Operation) -> Self {
        let started = tokio::time::Instant::now();
        Self {
            id,
            api,
            op,
            journal: Journal::default(),
            started,
            told: Mutex::default(),
            conflict: None,
        }
    }

    /// Reports what is awaited, once however often it is polled.
    fn tell(&self, news: String) {
        let mut told = self.told.lock().unwrap_or_else(PoisonError::into_inner);
        if *told != news {
            self.op.progress(&news);
            *told = news;
        }
    }

    pub(super) async fn record(&mut self, stage: Stage) -> Result<()> {
        (self.journal.stage, self.journal.written_at) = (stage, Some(Timestamp::now()));
        self.op.checkpoint(&self.journal).await
    }

    pub(super) async fn follow(&mut self, ticket: Ticket) -> Result<()> {
        self.record(Stage::Following(ticket.clone())).await?;
        let op = self.op;
        // The engine ends the operation when its time is up, and keeps the ticket for the next run.
        Ok(self
            .api
            .client()
            .wait_with_progress(&ticket, Duration::MAX, |stage| op.progress(stage))
            .await?)
    }

    pub(super) async fn describe(&self, desired: &Deployment) -> Result<()> {
        let description = desired.description.as_deref().unwrap_or_default();
        Ok(self.api.client().rename_deployment(&self.id, &desired.name, description).await?)
    }

    pub(super) async fn set_lease(&mut self, end: Timestamp) -> Result<()> {
        let (client, id) = (self.api.client(), self.id.clone());
        let is_done =
            |live: &api::Deployment| live.lease_expire_at.is_some_and(|it| same_lease(it, end));
        match self.act(&is_done, || client.change_lease(&id, end)).await? {
            live if is_done(&live) => Ok(()),
            live => {
                let found = live.lease_expire_at.map_or("never".to_owned(), |end| end.to_string());
                Err(Error::new(format!("vRA has set the lease to end {found}, and not {end}"))
                    .with_detail("A lease policy probably limits it."))
            }
        }
    }

    pub(super) async fn set_owner(&mut self, owner: &str) -> Result<()> {
        let (client, id) = (self.api.client(), self.id.clone());
        let is_done = |live: &api::Deployment| {
            live.owned_by.as_ref().is_some_and(|found| found.eq_ignore_ascii_case(owner))
        };
        match self.act(&is_done, || client.change_owner(&id, owner)).await? {
            live if is_done(&live) => Ok(()),
            live => {
                let found = live.owned_by.unwrap_or_default();
                Err(format!("vRA gives the owner as {found:?}, and not {owner:?}; declare that")
                    .into())
            }
        }
    }

    /// Runs an action that sets a value, unless the value is there. Such an action can be repeated.
    async fn act<F: Future<Output = api::Result<Ticket>>>(
        &mut self,
        is_done: &(dyn Fn(&api::Deployment) -> bool + Sync),
        send: impl Fn() -> F,
    ) -> Result<api::Deployment> {
        for _ in 0..MOST_CONFLICTS {
            let live = self.idle().await?.context("the deployment has been deleted")?;
            if is_done(&live) {
                return Ok(live);
            }
            match send().await {
                Ok(ticket) => {
                    self.follow(ticket).await?;
                    return self.read().await;
                }
                Err(error) if error.is_uncertain() || self.is_busy(&error).await => {
                    self.conflict = Some(error);
                }
                Err(error) => return Err(error.into()),
            }
        }
        Err(self.last_conflict())
    }

    /// The deployment once no request runs on it, or `None` if it is gone.
    pub(super) async fn idle(&self) -> Result<Option<api::Deployment>> {
        let client = self.api.client();
        let look = || async {
            if let Some(request) = client.running_request(&self.id).await? {
                self.tell(format!("waiting for {}, which came first", api::awaited(&request)));
                return Ok(None);
            }
            Ok(match client.deployment(&self.id).await? {
                Some(live) if live.is_busy() => None,
                live => Some(live.filter(|live| live.status != DeploymentStatus::DeleteSuccessful)),
            })
        };
        Ok(patiently(Duration::MAX, "another request", look).await?)
    }

    /// Whether a refusal is for another request's sake. Some releases say so with a plain 400.
    pub(super) async fn is_busy(&self, refusal: &api::Error) -> bool {
        let running = || self.api.client().running_request(&self.id);
        refusal.is_conflict() || (refusal.is_invalid() && matches!(running().await, Ok(Some(_))))
    }

    pub(super) fn last_conflict(&mut self) -> Error {
        self.conflict.take().map_or_else(|| "the deployment stays busy".into(), Error::from)
    }

    pub(super) async fn await_addresses(&self) -> Result<()> {
        if !self.op.wants(Deployment::RESOURCES) {
            return Ok(());
        }
        let look = || async {
            let resources = self.api.client().deployment_resources(&self.id).await?;
            let Some(awaited) = awaited_address(&resources) else { return Ok(Some(())) };
            self.tell(format!("waiting for {awaited}"));
            Ok(None)
        };
        let left = self.op.timeout().saturating_sub(self.started.elapsed() + TIME_TO_FINISH);
        match patiently(self.api.address_timeout.min(left), "addresses", look).await {
            Err(error) if error.is_wait_timeout() => Ok(()),
            outcome => Ok(outcome?),
        }
    }

    pub(super) async fn read(&self) -> Result<api::Deployment> {
        let found = self.api.client().deployment(&self.id).await?;
        let mut live = found.context("the deployment has been deleted")?;
        complete(&mut live, self.api).await?;
        Ok(live)
    }
}
