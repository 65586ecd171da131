//! Blueprint requests, which create, update or only plan a deployment.

use serde::Deserialize;
use serde_json::{Value, json};

use super::blueprints::{Subject, common_fields};
use super::route::{Call, Reply, Route, empty, ok, reply, route};
use crate::vra::Quirk;
use crate::vra::model::State;
use crate::vra::model::access::Needs::{Assembler, BlueprintReader};
use crate::vra::model::access::USER;
use crate::vra::model::action::Work;
use crate::vra::model::deployment::{Deployment, Order};
use crate::vra::model::provision::Change;
use crate::vra::model::request::{BlueprintRequest, Outcome, Submission};
use crate::vra::wire::error::{ApiError, Result, bad_request, given, required};
use crate::vra::wire::paging::Style;
use crate::vra::wire::{Object, compact, extend};

pub const ROUTES: &[Route] = &[
    route("POST", "blueprint-requests", Assembler, create),
    route("GET", "blueprint-requests", BlueprintReader, list),
    route("GET", "blueprint-requests/{uuid}", BlueprintReader, read),
    route("DELETE", "blueprint-requests/{uuid}", Assembler, delete),
    route("POST", "blueprint-requests/{uuid}/actions/cancel", Assembler, cancel),
    route("GET", "blueprint-requests/{uuid}/plan", BlueprintReader, task_plan),
    route("GET", "blueprint-requests/{uuid}/resources-plan", BlueprintReader, resources_plan),
];

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Body {
    #[serde(flatten)]
    subject: Subject,
    deployment_id: Option<String>,
    deployment_name: Option<String>,
    description: Option<String>,
    reason: Option<String>,
    plan: Option<bool>,
    simulate: Option<bool>,
    destroy: Option<bool>,
}

fn status(state: &State, request: &BlueprintRequest) -> (&'static str, Option<String>) {
    match &request.outcome {
        Outcome::Refused(why) => ("FAILED", Some(why.clone())),
        Outcome::Planned(task, _) if !task.has_ended(&state.clock) => {
            (if task.stage(&state.clock) == 0 { "CREATED" } else { "STARTED" }, None)
        }
        Outcome::Planned(task, _) if task.failure.is_some() => ("FAILED", task.failure.clone()),
        Outcome::Planned(..) => ("FINISHED", None),
        Outcome::Submitted(id) => match state.requests.get(id).map(|it| (it.status, &it.details)) {
            Ok(("CREATED", _)) => ("CREATED", None),
            Ok(("SUCCESSFUL", _)) => ("FINISHED", None),
            Ok(("FAILED", details)) => ("FAILED", details.clone()),
            Ok(("ABORTED" | "APPROVAL_REJECTED", details)) => ("CANCELLED", details.clone()),
            _ => ("STARTED", None),
        },
    }
}

fn show(state: &State, request: &BlueprintRequest) -> Value {
    let mut shown = common_fields(state, &request.meta, &request.project_id);
    let (status, failure) = status(state, request);
    extend(&mut shown, request.fields.clone());
    extend(&mut shown, json!({"status": status, "failureMessage": failure}));
    shown
}

fn create(call: &Call, state: &mut State) -> Result<Reply> {
    let body: Body = call.body()?;
    if body.destroy == Some(true) {
        return Err(ApiError::not_simulated("'destroy' in a blueprint request"));
    }
    let order = body.subject.order(state)?;
    let (deployment, is_new) = target(state, &body, &order)?;
    check_scope(state, &order, &deployment)?;
    let project_id = deployment.project_id.clone();
    let mut fields = json!({
        "deploymentName": deployment.meta.name,
        "description": body.description,
        "reason": body.reason,
        "blueprintId": order.blueprint_id,
        "blueprintVersion": order.blueprint_version,
        "plan": body.plan == Some(true),
        "simulate": body.simulate == Some(true),
        "destroy": false,
    });
    let eager = state.has(Quirk::AnswersWhenFinished);
    let outcome = match start(call, state, &body, (deployment, is_new), order, &mut fields) {
        Err(error) if eager => Outcome::Refused(error.message),
        outcome => outcome?,
    };
    let mut meta = state.clock.meta("");
    if let Outcome::Submitted(id) = &outcome
        && state.has(Quirk::SharedRequestId)
    {
        meta.id.clone_from(id);
    }
    let id =
        state.blueprint_requests.insert(BlueprintRequest { meta, project_id, fields, outcome });
    if eager {
        state.advance();
    }
    let mut shown = show(state, state.blueprint_requests.get(&id)?);
    if eager && matches!(shown["status"].as_str(), Some("FINISHED" | "FAILED")) {
        return reply(201, shown);
    }
    extend(&mut shown, json!({"status": "CREATED"}));
    shown["failureMessage"] = Value::Null;
    reply(202, compact(shown))
}

/// The deployment that the request is for, and whether it is a new one.
fn target(state: &mut State, body: &Body, order: &Order) -> Result<(Deployment, bool)> {
    let Some(id) = given(body.deployment_id.clone()) else {
        let project_id = required("projectId", body.subject.project_id.clone())?;
        state.require_project(&project_id)?;
        let name = required("deploymentName", body.deployment_name.clone())?;
        return Ok((state.new_deployment(&name, &project_id, order.clone(), USER)?, true));
    };
    let deployment = state.deployment(&id).map_err(ApiError::in_body)?;
    if given(body.subject.project_id.clone()).is_some_and(|id| id != deployment.project_id) {
        return Err(bad_request("A blueprint request cannot move a deployment to another project"));
    }
    if deployment.order.catalog_item.is_some() && state.has(Quirk::CatalogDeploymentsPinned) {
        return Err(bad_request(
            "A deployment from the catalog cannot be updated from a blueprint",
        ));
    }
    if !body.only_plans() {
        state.check_valid(deployment, "Deployment.Update")?;
    }
    Ok((deployment.clone(), false))
}

impl Body {
    fn only_plans(&self) -> bool {
        self.plan == Some(true) || self.simulate == Some(true)
    }
}

fn check_scope(state: &State, order: &Order, deployment: &Deployment) -> Result<()> {
    match state.blueprints.get(&order.blueprint_id) {
        Ok(blueprint)
            if !blueprint.request_scope_org && blueprint.project_id != deployment.project_id =>
        {
            Err(bad_request("The blueprint is not shared with the deployment's project"))
        }
        _ => Ok(()),
    }
}

/// Adds to `fields` what is known only if the request is accepted.
fn start(
    call: &Call,
    state: &mut State,
    body: &Body,
    (mut deployment, is_new): (Deployment, bool),
    order: Order,
    fields: &mut Value,
) -> Result<Outcome> {
    let given_inputs = body.subject.inputs.clone().unwrap_or_default();
    let mut order = state.fill(order, &given_inputs, &deployment.order.inputs)?;
    order.catalog_item = catalog_item_after(state, &deployment.order, &order);
    let hides_id = is_new && body.only_plans() && state.has(Quirk::PlanWithoutDeploymentId);
    let accepted =
        json!({"deploymentId": (!hides_id).then_some(&deployment.meta.id), "inputs": order.inputs});
    let task = state.task(call.faults);
    let outcome = if body.only_plans() {
        Outcome::Planned(task, state.plan(&deployment, &order)?)
    } else {
        deployment.description = given(body.description.clone()).or(deployment.description);
        let work = if is_new {
            deployment.order = order.clone();
            Work::Create(order)
        } else {
            Work::Update(order)
        };
        let (reason, gate) = (body.reason.clone(), state.gate);
        let submission = Submission { work, inputs: Object::new(), reason, user: USER, task, gate };
        Outcome::Submitted(state.submit(deployment, submission)?)
    };
    extend(fields, accepted);
    Ok(outcome)
}

fn catalog_item_after(state: &State, old: &Order, new: &Order) -> Option<(String, String)> {
    let (item, version) = old.catalog_item.clone()?;
    let follows =
        old.blueprint_id == new.blueprint_id && !state.has(Quirk::CatalogVersionGoesStale);
    Some((item, new.blueprint_version.clone().filter(|_| follows).unwrap_or(version)))
}

fn find<'a>(call: &Call, state: &'a State) -> Result<&'a BlueprintRequest> {
    let request = state.blueprint_requests.get(call.id())?;
    if state.can_use(&request.project_id) { Ok(request) } else { Err(ApiError::forbidden()) }
}

fn list(call: &Call, state: &mut State) -> Result<Reply> {
    let with_plans = call.query.flag("includePlan")? == Some(true);
    let found = state.blueprint_requests.iter().filter(|request| {
        state.can_use(&request.project_id)
            && (with_plans || request.fields["plan"] == false)
            && call
                .query
                .is("deploymentId", request.fields["deploymentId"].as_str().unwrap_or_default())
    });
    ok(call.pager(Style::Spring).sorted(found, "updatedAt desc", |request| show(state, request))?)
}

fn read(call: &Call, state: &mut State) -> Result<Reply> {
    ok(show(state, find(call, state)?))
}

fn delete(call: &Call, state: &mut State) -> Result<Reply> {
    find(call, state)?;
    state.blueprint_requests.remove(call.id())?;
    empty(204)
}

fn cancel(call: &Call, state: &mut State) -> Result<Reply> {
    let Outcome::Submitted(id) = &find(call, state)?.outcome else {
        return Err(bad_request("The request cannot be cancelled"));
    };
    state.cancel(&id.clone())?;
    empty(200)
}

fn planned(call: &Call, state: &State, show: fn(&Change) -> Value) -> Result<Vec<Value>> {
    let changes = match &find(call, state)?.outcome {
        Outcome::Planned(task, _) if task.failure.is_some() => &[][..],
        Outcome::Planned(task, all)
            if task.has_ended(&state.clock) || state.has(Quirk::PlanReadyAtOnce) =>
        {
            all
        }
        _ => &[],
    };
    let entries = changes.iter().filter_map(|change| {
        let resource = change.resource()?;
        let mut entry = json!({
            "resourceName": resource.meta.name,
            "resourceType": resource.kind,
            "resourceReason": change.reason,
        });
        extend(&mut entry, show(change));
        Some(entry)
    });
    Ok(entries.collect())
}

fn resources_plan(call: &Call, state: &mut State) -> Result<Reply> {
    let resources = planned(call, state, |Change { old, new, .. }| {
        json!({
            "oldProperties": old.as_ref().map(|old| &old.declared),
            "newProperties": new.as_ref().map(|new| &new.declared),
            "dependsOnResources": new.as_ref().map(|new| &new.depends_on),
        })
    })?;
    ok(json!({"resources": resources}))
}

fn task_plan(call: &Call, state: &mut State) -> Result<Reply> {
    let tasks = planned(call, state, |change| {
        json!({
            "name": change.resource().map(|it| format!("{}_{}", change.reason, it.meta.name)),
            "inputProperties": change.resource().map(|resource| &resource.declared),
        })
    })?;
    ok(json!({"tasks": tasks}))
}
