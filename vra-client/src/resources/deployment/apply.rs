//! Creating, updating and deleting a deployment.

use iac_core::backend::Operation;
use iac_core::http::poll;
use iac_core::{Context, Effect, Error, Result};

use super::Deployment;
use super::forecast::Forecast;
use super::given::Given;
use super::journal::{Stage, TIME_TO_SHOW, Target};
use super::recover::find_created;
use super::rollout::{Rollout, Route};
use super::run::{MOST_CONFLICTS, Run};
use super::schemas::explain_absence;
use crate::Connection;
use crate::api::{self, Action, Inputs, NewDeployment, Progress, Ticket};
use crate::resources::checks::{name_taken, touches};
use crate::resources::stamp::stamped;

pub(super) async fn create(
    desired: &Deployment,
    api: &Connection,
    op: &Operation,
) -> Result<Deployment> {
    let mut run = Run::new(desired.id.clone(), api, op);
    let ticket = run.request_creation(desired).await?;
    run.id = ticket.deployment_id().clone();
    run.follow(ticket).await?;
    // The catalog takes no description, and a blueprint request's has the stamp.
    run.describe(desired).await?;
    if let Some(end) = desired.lease_expire_at {
        run.set_lease(end).await?;
    }
    run.await_addresses().await?;
    if let Some(owner) = &desired.owner {
        run.set_owner(owner).await?;
    }
    Ok(desired.applied(&run.read().await?))
}

pub(super) async fn update(
    desired: &Deployment,
    prior: &Deployment,
    api: &Connection,
    op: &Operation,
) -> Result<Deployment> {
    let (mut run, changes) = (Run::new(prior.id.clone(), api, op), op.changes());
    // The lease comes first, since an expired deployment allows little else.
    if let Some(end) =
        desired.lease_expire_at.filter(|_| touches(changes, Deployment::LEASE_EXPIRE_AT))
    {
        run.set_lease(end).await?;
    }
    if op.resumes()
        || touches(changes, Deployment::NAME)
        || touches(changes, Deployment::DESCRIPTION)
    {
        run.describe(desired).await?;
    }
    let reapplies = touches(changes, Deployment::RESOURCES);
    if reapplies {
        run.reapply(desired, prior).await?;
        run.await_addresses().await?;
    }
    // The owner comes last, since the user may have no rights afterwards.
    if let Some(owner) = desired.owner.as_ref().filter(|_| touches(changes, Deployment::OWNER)) {
        run.set_owner(owner).await?;
    }
    let live = run.read().await?;
    Ok(if reapplies { desired.applied(&live) } else { desired.observed(&live) })
}

pub(super) async fn delete(prior: &Deployment, api: &Connection, op: &Operation) -> Result<()> {
    let mut run = Run::new(prior.id.clone(), api, op);
    for _ in 0..MOST_CONFLICTS {
        match api.client().delete_deployment(&prior.id).await {
            Ok(Some(ticket)) => return run.follow(ticket).await,
            Ok(None) => return Ok(()),
            // If the reply was lost, the request that is then waited for is our own.
            Err(error) if error.is_uncertain() || run.is_busy(&error).await => {
                match run.idle().await? {
                    None => return Ok(()),
                    Some(live) if error.is_uncertain() && live.status.has_failed() => {
                        return Err(live
                            .last_request
                            .as_ref()
                            .and_then(api::failure)
                            .unwrap_or(error)
                            .into());
                    }
                    Some(_) => run.conflict = Some(error),
                }
            }
            Err(error) => return Err(error.into()),
        }
    }
    Err(run.last_conflict())
}

impl Run<'_> {
    async fn request_creation(&mut self, desired: &Deployment) -> Result<Ticket> {
        let (api, token) = (self.api, self.op.token());
        if api.client().is_deployment_name_taken(&desired.name).await? {
            return Err(name_taken("deployment", &desired.name));
        }
        let (source, inputs) = (desired.source()?, desired.declared_inputs());
        let new = NewDeployment {
            description: Some(stamped(desired.description.as_deref(), token)),
            reason: Some(stamped(desired.reason.as_deref(), token)),
            ..NewDeployment::new(&desired.name, &desired.project_id, source, inputs)
        };
        let earlier = api.client().deployments_named(&desired.name).await?;
        let earlier: Vec<_> = earlier.into_iter().map(|namesake| namesake.id).collect();
        self.record(Stage::Creating(earlier.clone())).await?;
        match api.client().deploy(&new).await {
            Ok(ticket) => Ok(ticket),
            Err(error) if error.is_uncertain() => {
                Ok(poll(TIME_TO_SHOW, |_| find_created(desired, &earlier, token, api))
                    .await?
                    .ok_or(error)?)
            }
            Err(error) => self.record(Stage::Idle).await.and(Err(error.into())),
        }
    }

    async fn reapply(&mut self, desired: &Deployment, prior: &Deployment) -> Result<()> {
        let (api, source) = (self.api, desired.source()?);
        let (client, reason) = (api.client(), desired.reason.as_deref());
        for _ in 0..MOST_CONFLICTS {
            let live = self.idle().await?.context("the deployment has been deleted")?;
            let Some(rollout) = Rollout::prepare(&source, prior, &live, api).await? else {
                return Err(explain_absence(&source, api).await?.1);
            };
            let given = Given::of(desired);
            let inputs = rollout.inputs(&given, prior, &live);
            self.hold_to_the_plan(&rollout, &given, &inputs, prior, &live).await?;

            let unsent = client.next_request(&self.id).await?;
            self.journal.target = Some(Target::of(desired, prior)?);
            self.record(Stage::Following(unsent.clone())).await?;
            let sent = match &rollout.route {
                Route::Action => client.run_action(&self.id, Action::UPDATE, &inputs, reason).await,
                Route::Blueprint(source) => {
                    let mut change = api::Redeployment::new(source.clone(), inputs.clone());
                    change.reason = reason.map(str::to_owned);
                    client.redeploy(&live, &change).await
                }
                Route::Blocked(why) => {
                    return Err(format!("it cannot be moved in place: {why}").into());
                }
            };
            let error = match sent {
                Ok(ticket) => return self.follow_update(ticket).await,
                Err(error) if error.is_uncertain() && self.shows(&unsent).await? => {
                    return self.follow_update(unsent).await;
                }
                Err(error) if error.is_uncertain() => return Err(error.into()),
                Err(error) => error,
            };
            self.journal.target = None;
            self.record(Stage::Idle).await?;
            if !self.is_busy(&error).await {
                return Err(error.into());
            }
            self.conflict = Some(error);
        }
        Err(self.last_conflict())
    }

    async fn follow_update(&mut self, ticket: Ticket) -> Result<()> {
        self.follow(ticket).await?;
        self.journal.is_applied = true;
        Ok(())
    }

    /// Whether a request whose reply was lost has arrived.
    async fn shows(&self, ticket: &Ticket) -> api::Result<bool> {
        let look = |_| async {
            let progress = self.api.client().progress(&mut ticket.clone()).await?;
            Ok::<_, api::Error>((!matches!(progress, Progress::Unseen)).then_some(()))
        };
        Ok(poll(TIME_TO_SHOW, look).await?.is_some())
    }

    /// Asks for vRA's plan once more, since the server may have changed since ours was made.
    async fn hold_to_the_plan(
        &self,
        rollout: &Rollout,
        given: &Given,
        inputs: &Inputs,
        prior: &Deployment,
        live: &api::Deployment,
    ) -> Result<()> {
        let Some(source) = rollout.source_to_plan(live) else { return Ok(()) };
        let change = api::Redeployment::new(source, inputs.clone());
        let plan = match self.api.client().plan_redeploy(live, &change).await {
            // Either the plan has warned of this, or the request itself is about to be refused.
            Err(error) if error.is_refusal() || error.is_task_failure() => return Ok(()),
            outcome => outcome?,
        };
        let changes = self.op.changes().iter();
        let mut reviewed = changes.filter(|change| change.effect() == Effect::Destructive);
        let shown = reviewed.find_map(|change| change.note()).unwrap_or_default();
        let forecast = Forecast::of(&plan, &prior.resources);
        if forecast.is_covered_by(shown, &given.secret_texts()) {
            return Ok(());
        }
        Err(Error::new(format!("{}, which the plan did not show", forecast.summary))
            .with_detail("The update was not sent. Plan again."))
    }
}
