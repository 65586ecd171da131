//! Day-2 actions on a deployment, and the requests that follow its every change.

use serde::Deserialize;
use serde_json::{Value, json};

use super::route::{Call, Reply, Route, empty, ok, route};
use crate::vra::Quirk;
use crate::vra::model::State;
use crate::vra::model::access::Needs::AnyRole;
use crate::vra::model::access::USER;
use crate::vra::model::action::ACTIONS;
use crate::vra::model::deployment::Deployment;
use crate::vra::model::request::{Request, Submission};
use crate::vra::wire::error::{ApiError, Result, bad_request};
use crate::vra::wire::paging::Style;
use crate::vra::wire::{Object, compact};

pub const ROUTES: &[Route] = &[
    route("DELETE", "deployments/{uuid}", AnyRole, delete),
    route("GET", "deployments/{uuid}/actions", AnyRole, list_actions),
    route("GET", "deployments/{uuid}/actions/{}", AnyRole, read_action),
    route("POST", "deployments/{uuid}/requests", AnyRole, run_action),
    route("GET", "deployments/{uuid}/requests", AnyRole, list),
    route("GET", "requests/{uuid}", AnyRole, read),
    route("POST", "requests/{uuid}", AnyRole, cancel),
    route("GET", "requests/{uuid}/events", AnyRole, events),
];

pub fn show_request(state: &State, request: &Request) -> Value {
    let versioned = |id: &str, version: Option<&String>| {
        version.map_or_else(|| id.to_owned(), |version| format!("{id}:{version}"))
    };
    let order = request.work.order();
    let item = order.and_then(|order| order.catalog_item.as_ref());
    let mut inputs = request.inputs.clone();
    if state.has(Quirk::RequestInputsAsStrings) {
        let scalars = inputs.values_mut().filter(|value| value.is_number() || value.is_boolean());
        scalars.for_each(|value| *value = value.to_string().into());
    }
    compact(json!({
        "id": request.meta.id,
        "name": request.meta.name,
        "actionId": request.work.action_id(),
        "deploymentId": request.deployment_id,
        "blueprintId": order.map(|it| versioned(&it.blueprint_id, it.blueprint_version.as_ref())),
        "catalogItemId": item.map(|(id, version)| versioned(id, Some(version))),
        "inputs": inputs,
        "requestedBy": request.requested_by,
        "status": request.status,
        "details": request.details,
        "completedTasks": request.completed_tasks,
        "totalTasks": request.total_tasks,
        "cancelable": request.completed.is_none(),
        "createdAt": request.meta.created.micros(),
        "updatedAt": request.meta.updated.micros(),
        "approvedAt": request.approved.map(|time| time.millis()),
        "completedAt": request.completed.map(|time| time.micros()),
    }))
}

fn show_action(state: &State, deployment: &Deployment, action: &str) -> Value {
    let name = action.trim_start_matches("Deployment.");
    json!({
        "id": action,
        "name": name,
        "displayName": name,
        "actionType": "RESOURCE_ACTION",
        "valid": state.check_valid(deployment, action).is_ok(),
    })
}

fn list_actions(call: &Call, state: &mut State) -> Result<Reply> {
    let deployment = state.deployment(call.id())?;
    let offered = ACTIONS.iter().filter(|action| state.offers(action));
    ok(offered.map(|action| show_action(state, deployment, action)).collect())
}

fn read_action(call: &Call, state: &mut State) -> Result<Reply> {
    let (deployment, action) = (state.deployment(call.id())?, &call.path[1]);
    if !state.offers(action) {
        return Err(ApiError::not_found("Action", action));
    }
    let mut shown = show_action(state, deployment, action);
    shown["schema"] = state.action_schema(deployment, action);
    ok(shown)
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Action {
    action_id: String,
    inputs: Option<Object>,
    reason: Option<String>,
}

fn run_action(call: &Call, state: &mut State) -> Result<Reply> {
    submit(call, state, call.body()?)
}

fn delete(call: &Call, state: &mut State) -> Result<Reply> {
    submit(
        call,
        state,
        Action { action_id: "Deployment.Delete".into(), inputs: None, reason: None },
    )
}

fn submit(
    call: &Call,
    state: &mut State,
    Action { action_id, inputs, reason }: Action,
) -> Result<Reply> {
    let deployment = state.deployment(call.id())?.clone();
    if state.withheld_actions.contains(&action_id) {
        return Err(ApiError::forbidden());
    }
    let inputs = inputs.unwrap_or_default();
    let work = state.read_action(call.id(), &action_id, &inputs)?;
    let (task, gate) = (state.task(call.faults), state.gate);
    let id =
        state.submit(deployment, Submission { work, inputs, reason, user: USER, task, gate })?;
    ok(show_request(state, state.requests.get(&id)?))
}

fn list(call: &Call, state: &mut State) -> Result<Reply> {
    let deleted = call.query.flag("deleted")? == Some(true);
    if !(deleted && state.can_use(&state.deployments.get(call.id())?.project_id)) {
        state.deployment(call.id())?;
    }
    let only_running = call.query.flag("inprogressRequests")? == Some(true);
    let found = state.requests.iter().filter(|request| {
        request.deployment_id == call.id() && !(only_running && request.completed.is_some())
    });
    ok(call.pager(Style::Spring).sorted(found, "createdAt desc", |it| show_request(state, it))?)
}

fn find<'a>(call: &Call, state: &'a State) -> Result<&'a Request> {
    let request = state.requests.get(call.id())?;
    let deployment = state.deployments.get(&request.deployment_id)?;
    let gone =
        deployment.deleted && !deployment.lingers && state.has(Quirk::RequestsGoWithDeployment);
    if gone || !state.can_use(&deployment.project_id) {
        return Err(ApiError::not_found("Request", call.id()));
    }
    Ok(request)
}

fn read(call: &Call, state: &mut State) -> Result<Reply> {
    ok(show_request(state, find(call, state)?))
}

fn cancel(call: &Call, state: &mut State) -> Result<Reply> {
    find(call, state)?;
    match call.query.get("action") {
        Some("cancel") => state.cancel(call.id()).and_then(|()| empty(200)),
        Some("dismiss") => Err(ApiError::not_simulated("dismissing a request")),
        _ => Err(bad_request("'action' must be cancel or dismiss")),
    }
}

fn events(call: &Call, state: &mut State) -> Result<Reply> {
    let events: Vec<_> = find(call, state)?.events.iter().rev().collect();
    ok(call.pager(Style::Numbered).page(&events, |event| {
        let (name, kind) = event.resource.clone().unzip();
        compact(json!({
            "id": event.meta.id,
            "name": event.meta.name,
            "timestamp": event.meta.created.micros(),
            "details": event.details,
            "resourceName": name,
            "resourceType": kind,
            "userEvent": false,
            "hasLogs": false,
        }))
    })?)
}
