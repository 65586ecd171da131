//! What the server has to say about a declaration.

use iac_core::backend::Review;
use iac_core::text::printable;
use iac_core::{Context, Effect, Error, FieldPath, Planned, Result};

use super::forecast::Forecast;
use super::given::Given;
use super::refresh::uncover_failure;
use super::review::{
    changes_source, content_at_hand, lacks_consent, planned_source, sends_request,
};
use super::rollout::{Rollout, Route};
use super::schemas::{explain_absence, out_of_reach, schema_of};
use super::{Deployment, DeploymentPlan, Foreseen};
use crate::api::{self, Action, Inputs, NewDeployment, RequestStatus, Source};
use crate::blueprint::InputSchema;
use crate::resources::checks::{check_content, check_project, is_new, name_taken, touches};
use crate::{Connection, DeploymentStatus};

const ASKED_AGAIN: &str = "vRA is asked at apply, which stops if a machine would be destroyed";
/// The Update action goes ahead without a plan, since some users can never have one.
const PERHAPS_UNPLANNED: &str =
    "vRA is asked at apply; if it offers no plan, machines may be rebuilt";

pub(super) async fn check(
    planned: &DeploymentPlan,
    review: &mut Review<'_, Deployment>,
    api: &Connection,
) -> Result<()> {
    review.set(Deployment::FORESEEN_CONTENT, Foreseen(None));
    let mut checker = Checker { planned, given: Given::planned(planned, review), review, api };
    match checker.review.prior() {
        None => checker.creation().await,
        // It is reviewed again, as a creation.
        Some(_) if is_new(checker.review, Deployment::PROJECT_ID) => Ok(()),
        Some(prior) => checker.update(prior).await,
    }
}

struct Checker<'a, 'r> {
    planned: &'a DeploymentPlan,
    given: Given,
    review: &'a mut Review<'r, Deployment>,
    api: &'a Connection,
}

impl Checker<'_, '_> {
    async fn creation(&mut self) -> Result<()> {
        let project = &self.planned.project_id;
        let project = check_project(self.review, Deployment::PROJECT_ID, project, self.api).await?;
        self.name().await?;
        let Some(source) = self.source().await? else { return Ok(()) };
        // Only a warning, since this very run may share it.
        if let Some(project) = project
            && let Some(obstacle) = out_of_reach(&source, project, self.api).await?
        {
            self.review.warn(Deployment::PROJECT_ID, obstacle);
        }
        match schema_of(&source, self.api).await? {
            Some(schema) => self.inputs(&source, &schema, &self.given.values()).await.map(drop),
            None => self.report_absence(&source).await,
        }
    }

    async fn update(&mut self, prior: &Deployment) -> Result<()> {
        self.name().await?;
        let changes = self.review.changes();
        if touches(&changes, Deployment::OWNER) {
            self.require_action(Deployment::OWNER, Action::CHANGE_OWNER, prior).await?;
        }
        if touches(&changes, Deployment::LEASE_EXPIRE_AT) {
            self.require_action(Deployment::LEASE_EXPIRE_AT, Action::CHANGE_LEASE, prior).await?;
        }
        if !sends_request(self.review) {
            return Ok(());
        }
        let live = self.api.client().deployment(&prior.id).await?;
        let mut live = live.context("the deployment was deleted a moment ago; plan again")?;
        uncover_failure(&mut live, self.api).await?;
        if live.status.has_failed() && !self.can_be_retried(prior, &live).await? {
            self.review.effect(Deployment::STATUS, Effect::Replace);
            self.review.note(Deployment::STATUS, "its creation failed, and cannot be continued");
            return Ok(());
        }
        match self.planned.catalog_item_id {
            Planned::Unset => self.review.note(Deployment::RESOURCES, ASKED_AGAIN),
            _ => self.review.doubt(Deployment::RESOURCES, PERHAPS_UNPLANNED),
        }
        let Some(source) = self.source().await? else { return Ok(()) };
        let Some(rollout) = Rollout::prepare(&source, prior, &live, self.api).await? else {
            return self.report_absence(&source).await;
        };
        if matches!(rollout.route, Route::Action) {
            self.review.doubt(Deployment::RESOURCES, PERHAPS_UNPLANNED);
            self.require_action(Deployment::INPUTS, Action::UPDATE, prior).await?;
        }
        let inputs = rollout.inputs(&self.given, prior, &live);
        let drops_secrets = self.report_secrets_left_behind(prior, &rollout.schema);
        if self.inputs(&source, &rollout.schema, &inputs).await? && !drops_secrets {
            self.forecast(&rollout, &inputs, prior, &live).await?;
        }
        Ok(())
    }

    async fn name(&mut self) -> Result<()> {
        if let Some(name) = self.planned.name.known()
            && is_new(self.review, Deployment::NAME)
            && self.api.client().is_deployment_name_taken(name).await?
        {
            self.review.occupied(Deployment::NAME, name_taken("deployment", name));
        }
        Ok(())
    }

    /// What to check against, unless that is unknown or the server refuses it.
    async fn source(&mut self) -> Result<Option<Source>> {
        let (planned, field) = (self.planned, Deployment::BLUEPRINT_CONTENT);
        if let Some(content) = planned.blueprint_content.known()
            && is_new(self.review, field.clone())
            && !check_content(self.review, field, content, planned.project_id.known(), self.api)
                .await?
        {
            return Ok(None);
        }
        let is_deployed = self.review.prior().is_some()
            && !planned.blueprint_version.is_unset()
            && !changes_source(&self.review.changes());
        Ok(match content_at_hand(planned) {
            Some(content) if !is_deployed => Some(Source::Inline(content.as_str().to_owned())),
            _ if planned.foreseen_content.is_unknown() => None,
            _ => planned_source(planned),
        })
    }

    async fn report_absence(&mut self, source: &Source) -> Result<()> {
        let (field, error) = explain_absence(source, self.api).await?;
        self.review.error(field, error);
        Ok(())
    }

    /// Whether the inputs pass. `sent` is all that the request would carry.
    async fn inputs(
        &mut self,
        source: &Source,
        schema: &InputSchema,
        sent: &Inputs,
    ) -> Result<bool> {
        let problems = self.given.problems(schema);
        let is_sound = problems.is_empty();
        // Against content at hand, the offline review has reported them.
        if content_at_hand(self.planned).is_none() {
            problems.into_iter().for_each(|(field, problem)| self.review.error(field, problem));
        }
        let missing = schema.missing(|name| self.given.has(name) || sent.get(name).is_some());
        let Err(mut error) = Error::check(missing) else { return Ok(is_sound) };
        // The YAML does not settle whether such an input is required. vRA's plan does.
        if matches!(source, Source::Inline(_)) {
            let refusal = if is_sound { self.refusal(source, sent).await? } else { None };
            let Some(refusal) = refusal else {
                self.review.warn(Deployment::INPUTS, error.to_string());
                return Ok(is_sound);
            };
            error = error.with_detail(refusal.to_string());
        }
        self.review.error(Deployment::INPUTS, error);
        Ok(false)
    }

    /// Why vRA refuses to plan a new deployment with these inputs, if it does.
    async fn refusal(&self, source: &Source, sent: &Inputs) -> Result<Option<api::Error>> {
        let Some(project) = self.planned.project_id.known().filter(|_| self.given.is_known())
        else {
            return Ok(None);
        };
        let name = format!("plan of {}", self.review.address());
        let trial = NewDeployment::new(&name, project, source.clone(), sent.clone());
        match self.api.client().plan_deploy(&trial).await {
            Err(error) if error.is_invalid() || error.is_task_failure() => Ok(Some(error)),
            Err(error) if !error.is_refusal() => Err(error.into()),
            _ => Ok(None),
        }
    }

    /// A secret that the server kept would be read back into state, once it is not known as one.
    fn report_secrets_left_behind(&mut self, prior: &Deployment, schema: &InputSchema) -> bool {
        let mut any = false;
        for name in prior.secret_inputs.iter().map(|input| &input.name) {
            let is_reset = !schema.takes(name) || schema.default_of(name).is_some();
            if !self.given.has(name) && !is_reset && !schema.is_encrypted(name) {
                let problem =
                    format!("the input {name} has no default to go back to; give it a value");
                self.review.error(Deployment::SECRET_INPUTS, problem);
                any = true;
            }
        }
        any
    }

    async fn forecast(
        &mut self,
        rollout: &Rollout,
        inputs: &Inputs,
        prior: &Deployment,
        live: &api::Deployment,
    ) -> Result<()> {
        if let Route::Blocked(why) = &rollout.route {
            self.replace_with_consent(why, prior);
            return Ok(());
        }
        if !self.given.is_known() {
            return Ok(());
        }
        let Some(source) = rollout.source_to_plan(live) else {
            self.cannot_foresee("it has no blueprint version to plan with");
            return Ok(());
        };
        let change = api::Redeployment::new(source, inputs.clone());
        let refusal = match self.api.client().plan_redeploy(live, &change).await {
            Ok(plan) => {
                let forecast = Forecast::of(&plan, &prior.resources);
                if !forecast.doomed.is_empty() {
                    self.review.effect(Deployment::RESOURCES, Effect::Destructive);
                }
                self.review.note(Deployment::RESOURCES, forecast.summary);
                return Ok(());
            }
            Err(error) if error.is_refusal() || error.is_task_failure() => error,
            Err(error) => return Err(error.into()),
        };
        let is_mistake = refusal.is_invalid() || refusal.is_task_failure();
        if refusal.is_conflict() || self.may_become_possible(prior).await? {
            self.review.warn(Deployment::RESOURCES, format!("vRA cannot plan yet: {refusal}"));
        } else if rollout.leaves_catalog_version {
            self.replace_with_consent(&refusal.to_string(), prior);
        } else if is_mistake && matches!(rollout.route, Route::Blueprint(_)) {
            return Err(refusal).context("vRA cannot plan this update");
        } else {
            self.cannot_foresee(&refusal.to_string());
        }
        Ok(())
    }

    fn cannot_foresee(&mut self, why: &str) {
        self.review.doubt(Deployment::RESOURCES, "vRA does not say what happens to them");
        let warning = "vRA offers no plan for this update, which may rebuild machines";
        self.review.warn(Deployment::RESOURCES, format!("{warning}: {}", one_line(why)));
    }

    fn replace_with_consent(&mut self, why: &str, prior: &Deployment) {
        let field: FieldPath = if is_new(self.review, Deployment::CATALOG_ITEM_ID) {
            Deployment::CATALOG_ITEM_ID.into()
        } else {
            Deployment::CATALOG_ITEM_VERSION.into()
        };
        if self.planned.allow_replace == Planned::Known(true) {
            self.review.effect(&field, Effect::Replace);
            self.review.note(&field, "vRA cannot move it in place");
        } else {
            self.review.error(field, lacks_consent(&one_line(why), prior));
        }
    }

    /// Shows the failure, and says whether an update can mend it.
    async fn can_be_retried(&mut self, prior: &Deployment, live: &api::Deployment) -> Result<bool> {
        let last = live.last_request.as_ref();
        let mut news = match last.and_then(api::failure) {
            Some(failure) => format!("it is {}: {failure}", live.status),
            None => format!("it is {}", live.status),
        };
        // The engine masks the secrets that are declared now, but not those sent then.
        let sent =
            prior.secret_inputs.iter().filter_map(|one| live.inputs.get(&one.name)?.as_str());
        for secret in sent.filter(|secret| !secret.is_empty()) {
            news = news.replace(secret, "(hidden)");
        }
        self.review.warn(Deployment::STATUS, news);
        if live.status != DeploymentStatus::CreateFailed {
            return Ok(true);
        }
        // An update must not stand in for a creation that was turned down.
        let was_refused = last.is_some_and(|last| last.status == RequestStatus::ApprovalRejected);
        let actions = self.api.client().actions(&live.id).await?;
        Ok(!was_refused && actions.iter().any(|one| one.id == Action::UPDATE && one.valid))
    }

    async fn require_action(
        &mut self,
        field: impl Into<FieldPath>,
        id: &str,
        prior: &Deployment,
    ) -> Result<()> {
        let actions = self.api.client().actions(&prior.id).await?;
        let problem = match actions.iter().find(|action| action.id == id) {
            Some(action) if action.valid || self.may_become_possible(prior).await? => return Ok(()),
            // A failed creation is mended or replaced first.
            _ if prior.status == DeploymentStatus::CreateFailed => return Ok(()),
            Some(_) => Error::new(format!("vRA does not allow the action {id} on it now"))
                .with_detail("If its lease has expired, extend that with `lease_expire_at`."),
            None => Error::new(format!("this user may not run the action {id} on it")).with_detail(
                "Ask for a day-2 policy that grants it, or for the project's administrator role.",
            ),
        };
        self.review.error(field, problem);
        Ok(())
    }

    /// Whether the apply first waits for another request, or renews a lease that has expired.
    async fn may_become_possible(&self, prior: &Deployment) -> Result<bool> {
        let has_expired = prior.lease_expire_at.is_some_and(|end| end <= crate::Timestamp::now());
        Ok((has_expired && is_new(self.review, Deployment::LEASE_EXPIRE_AT))
            || self.api.client().running_request(&prior.id).await?.is_some())
    }
}

fn one_line(text: &str) -> String {
    printable(&text.replace('\n', ". ")).into_owned()
}
