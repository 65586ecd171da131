//! Blueprints, their versions, their input schemas and validation.

use serde::Deserialize;
use serde_json::{Value, json};

use super::route::{Call, Reply, Route, check_uuid, empty, ok, reply, route};
use crate::vra::Quirk;
use crate::vra::model::access::Needs::{Assembler, BlueprintReader};
use crate::vra::model::access::USER;
use crate::vra::model::blueprint::{Blueprint, Draft, Version};
use crate::vra::model::deployment::Order;
use crate::vra::model::{Meta, State};
use crate::vra::template::{Message, inputs, summary};
use crate::vra::wire::error::{ApiError, Result, bad_request, given};
use crate::vra::wire::paging::Style;
use crate::vra::wire::{Object, extend};

pub const ROUTES: &[Route] = &[
    route("GET", "blueprints", BlueprintReader, list),
    route("POST", "blueprints", Assembler, create),
    route("GET", "blueprints/{uuid}", BlueprintReader, read),
    route("PUT", "blueprints/{uuid}", Assembler, replace),
    route("DELETE", "blueprints/{uuid}", Assembler, delete),
    route("GET", "blueprints/{uuid}/inputs-schema", BlueprintReader, schema),
    route("GET", "blueprints/{uuid}/versions", BlueprintReader, list_versions),
    route("POST", "blueprints/{uuid}/versions", Assembler, create_version),
    route("GET", "blueprints/{uuid}/versions/{}", BlueprintReader, read_version),
    route("GET", "blueprints/{uuid}/versions/{}/inputs-schema", BlueprintReader, schema),
    route("POST", "blueprints/{uuid}/versions/{}/actions/release", Assembler, release::<true>),
    route("POST", "blueprints/{uuid}/versions/{}/actions/unrelease", Assembler, release::<false>),
    route("POST", "blueprints/{uuid}/versions/{}/actions/restore", Assembler, restore),
    route("POST", "blueprint-validation", Assembler, validate),
];

pub fn common_fields(state: &State, meta: &Meta, project_id: &str) -> Value {
    json!({
        "id": meta.id,
        "createdAt": meta.created.millis(),
        "createdBy": USER,
        "updatedAt": meta.updated.millis(),
        "updatedBy": USER,
        "orgId": state.org_id,
        "projectId": project_id,
        "projectName": state.projects.name_of(project_id).unwrap_or_default(),
    })
}

fn show(state: &State, blueprint: &Blueprint, with_content: bool) -> Value {
    let Blueprint { meta, draft, .. } = blueprint;
    let mut shown = common_fields(state, meta, &blueprint.project_id);
    let messages: Vec<_> = draft.messages.iter().map(Message::to_json).collect();
    let fields = json!({
        "name": meta.name,
        "description": blueprint.description,
        "selfLink": format!("/blueprint/api/blueprints/{}", meta.id),
        "content": with_content.then_some(&draft.content),
        "valid": draft.is_valid(),
        "validationMessages": with_content.then_some(messages),
        // Even with released versions.
        "status": "DRAFT",
        "totalVersions": blueprint.versions.len(),
        "totalReleasedVersions": blueprint.released().count(),
        "requestScopeOrg": blueprint.request_scope_org,
    });
    extend(&mut shown, fields);
    if let Some(origin) = &blueprint.origin {
        let fields = json!({
            "contentSourceId": origin.source_id,
            "contentSourcePath": origin.path,
            "contentSourceType": origin.type_id,
            "contentSourceSyncAt": origin.synced.millis(),
            "contentSourceSyncStatus": if origin.errors.is_empty() { "SUCCESSFUL" } else { "FAILED" },
            "contentSourceSyncMessages": origin.errors,
        });
        extend(&mut shown, fields);
    }
    shown
}

fn version_status(version: &Version) -> &'static str {
    if version.released { "RELEASED" } else { "VERSIONED" }
}

fn show_version(
    state: &State,
    blueprint: &Blueprint,
    version: &Version,
    with_content: bool,
) -> Value {
    let mut shown = common_fields(state, &version.meta, &blueprint.project_id);
    let (id, name) = (&blueprint.meta.id, &version.meta.id);
    let fields = json!({
        "blueprintId": id,
        "name": blueprint.meta.name,
        "description": blueprint.description,
        "selfLink": format!("/blueprint/api/blueprints/{id}/versions/{name}"),
        "version": name,
        "versionDescription": version.description,
        "versionChangeLog": version.change_log,
        "status": version_status(version),
        "valid": version.template.is_valid(),
        "content": with_content.then_some(&version.template.content),
    });
    extend(&mut shown, fields);
    shown
}

fn selects_content(call: &Call) -> bool {
    call.query.list("$select").iter().any(|field| matches!(*field, "*" | "content"))
}

fn is_visible(state: &State, blueprint: &Blueprint) -> bool {
    blueprint.request_scope_org || state.can_use(&blueprint.project_id)
}

fn find<'a>(state: &'a State, id: &str) -> Result<&'a Blueprint> {
    let blueprint = state.blueprints.get(id)?;
    if is_visible(state, blueprint) { Ok(blueprint) } else { Err(ApiError::forbidden()) }
}

fn check_writable(call: &Call, state: &State) -> Result<()> {
    state.require_project(&state.blueprints.get(call.id())?.project_id)
}

fn read_draft(call: &Call, state: &State) -> Result<Draft> {
    let draft: Draft = call.body()?;
    draft.project_id.iter().try_for_each(|id| state.require_project(id))?;
    Ok(draft)
}

fn list(call: &Call, state: &mut State) -> Result<Reply> {
    let query = &call.query;
    query.not_simulated(&["propertyGroups"])?;
    let (released, versioned) = (query.flag("released")?, query.flag("versioned")?);
    let loosely = state.has(Quirk::BlueprintNameIsSubstring);
    let found = state.blueprints.iter().filter(|blueprint| {
        let name = blueprint.meta.name.as_str();
        is_visible(state, blueprint)
            && if loosely { query.finds("name", [name]) } else { query.is("name", name) }
            && query.finds("search", [name].into_iter().chain(blueprint.description.as_deref()))
            && query.admits("projects", &blueprint.project_id)
            && released.is_none_or(|wanted| wanted == blueprint.released().next().is_some())
            && versioned.is_none_or(|wanted| wanted != blueprint.versions.is_empty())
    });
    let show = |blueprint: &Blueprint| show(state, blueprint, selects_content(call));
    ok(call.pager(Style::Spring).sorted(found, "updatedAt desc", show)?)
}

fn create(call: &Call, state: &mut State) -> Result<Reply> {
    let id = state.create_blueprint(read_draft(call, state)?)?;
    reply(201, show(state, state.blueprints.get(&id)?, true))
}

fn read(call: &Call, state: &mut State) -> Result<Reply> {
    ok(show(state, find(state, call.id())?, true))
}

fn replace(call: &Call, state: &mut State) -> Result<Reply> {
    check_writable(call, state)?;
    state.replace_blueprint(call.id(), read_draft(call, state)?)?;
    read(call, state)
}

fn delete(call: &Call, state: &mut State) -> Result<Reply> {
    check_writable(call, state)?;
    if state.has(Quirk::ReleasedVersionBlocksDelete)
        && find(state, call.id())?.released().count() > 0
    {
        return Err(ApiError::new(409, "A blueprint with released versions cannot be deleted"));
    }
    state.delete_blueprint(call.id())?;
    empty(204)
}

fn schema(call: &Call, state: &mut State) -> Result<Reply> {
    let version = call.path.get(1).map(String::as_str);
    ok(state.inputs_schema(find(state, call.id())?.template(version)?))
}

fn list_versions(call: &Call, state: &mut State) -> Result<Reply> {
    let blueprint = find(state, call.id())?;
    let found = blueprint.versions.iter().filter(|version| {
        call.query.is("version", &version.meta.id)
            && call.query.is("status", version_status(version))
    });
    let show = |version: &Version| show_version(state, blueprint, version, selects_content(call));
    ok(call.pager(Style::Spring).sorted(found, "updatedAt desc", show)?)
}

fn version_json(call: &Call, state: &State, version: &str) -> Result<Value> {
    let blueprint = find(state, call.id())?;
    let with_content = selects_content(call) || state.has(Quirk::VersionContentWithoutSelect);
    Ok(show_version(state, blueprint, blueprint.version(version)?, with_content))
}

fn create_version(call: &Call, state: &mut State) -> Result<Reply> {
    check_writable(call, state)?;
    let version = state.create_version(call.id(), call.body()?)?;
    reply(201, version_json(call, state, &version)?)
}

fn read_version(call: &Call, state: &mut State) -> Result<Reply> {
    ok(version_json(call, state, &call.path[1])?)
}

fn release<const RELEASED: bool>(call: &Call, state: &mut State) -> Result<Reply> {
    check_writable(call, state)?;
    state.set_released(call.id(), &call.path[1], RELEASED)?;
    read_version(call, state)
}

fn restore(call: &Call, state: &mut State) -> Result<Reply> {
    check_writable(call, state)?;
    let content = find(state, call.id())?.version(&call.path[1])?.template.content.clone();
    state.set_content(call.id(), &content)?;
    read(call, state)
}

/// How a body names a blueprint, or carries one.
#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Subject {
    pub blueprint_id: Option<String>,
    blueprint_version: Option<String>,
    content: Option<String>,
    pub project_id: Option<String>,
    pub inputs: Option<Object>,
}

impl Subject {
    pub fn order(&self, state: &State) -> Result<Order> {
        match (given(self.blueprint_id.clone()), given(self.content.clone())) {
            (Some(id), None) => {
                check_uuid(&id)?;
                find(state, &id).map_err(ApiError::in_body)?;
                let version = given(self.blueprint_version.clone());
                state.blueprint_order(&id, version.as_deref()).map_err(ApiError::in_body)
            }
            (None, Some(content)) => Ok(Order::inline(&content)),
            _ => Err(bad_request("Exactly one of 'blueprintId' and 'content' is required")),
        }
    }
}

/// Inputs are checked only if some are given.
fn validate(call: &Call, state: &mut State) -> Result<Reply> {
    let subject: Subject = call.body()?;
    subject.project_id.iter().try_for_each(|id| state.require_project(id))?;
    let template = subject.order(state)?.template;
    let mut messages = template.messages.clone();
    if let Some(given) = subject.inputs.filter(|inputs| !inputs.is_empty()) {
        let accepted = inputs::accept(&template.inputs, &given, state.has(Quirk::InputsOptional));
        messages.extend(accepted.err().unwrap_or_default());
    }
    let shown: Vec<_> = messages.iter().map(Message::to_json).collect();
    ok(json!({"valid": summary(&messages).is_none(), "validationMessages": shown}))
}
