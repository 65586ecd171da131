//! Reading and renaming deployments, and reading their resources.

use serde::Deserialize;
use serde_json::{Value, json};

use super::catalog::{common_fields, project_reference};
use super::requests::show_request;
use super::route::{Call, Reply, Route, empty, ok, route};
use crate::vra::Quirk;
use crate::vra::model::access::Needs::AnyRole;
use crate::vra::model::deployment::Deployment;
use crate::vra::model::resource::Resource;
use crate::vra::model::{Meta, Record, State};
use crate::vra::wire::error::{ApiError, Result, bad_request, given, required};
use crate::vra::wire::paging::Style;
use crate::vra::wire::{compact, extend};

pub const ROUTES: &[Route] = &[
    route("GET", "deployments", AnyRole, list),
    route("GET", "deployments/names", AnyRole, check_name),
    route("GET", "deployments/names/{}", AnyRole, check_name),
    route("GET", "deployments/{uuid}", AnyRole, read),
    route("PATCH", "deployments/{uuid}", AnyRole, update),
    route("GET", "deployments/{uuid}/resources", AnyRole, list_resources),
    route("GET", "deployments/{uuid}/resources/{uuid}", AnyRole, read_resource),
    route("GET", "resources", AnyRole, list_all_resources),
];

const EXPANSIONS: [&str; 6] =
    ["blueprint", "catalog", "lastRequest", "project", "resources", "inprogressRequests"];

fn expansions<'a>(call: &'a Call) -> Result<Vec<&'a str>> {
    let mut names = call.query.list("expand");
    if let Some(unknown) = names.iter().find(|name| !EXPANSIONS.contains(name)) {
        return Err(bad_request(format!("Invalid value '{unknown}' for 'expand'")));
    }
    let older = [
        ("expandResources", "resources"),
        ("expandLastRequest", "lastRequest"),
        ("expandProject", "project"),
    ];
    for (flag, name) in older {
        names.extend((call.query.flag(flag)? == Some(true)).then_some(name));
    }
    Ok(names)
}

fn show(state: &State, deployment: &Deployment, expand: &[&str]) -> Value {
    let order = &deployment.order;
    let (item, item_version) = order.catalog_item.clone().unzip();
    let mut shown = common_fields(&deployment.meta);
    let fields = json!({
        "description": deployment.description,
        "orgId": state.org_id,
        "projectId": deployment.project_id,
        "createdBy": deployment.created_by,
        "ownedBy": deployment.owner,
        "blueprintId": order.blueprint_id,
        "blueprintVersion": order.blueprint_version,
        "catalogItemId": item,
        "catalogItemVersion": item_version,
        "inputs": order.inputs,
        "leaseExpireAt": deployment.lease.map(|expiry| expiry.seconds()),
        "status": deployment.status,
        "deleted": (deployment.deleted && !deployment.lingers).then_some(true),
    });
    extend(&mut shown, fields);
    for &name in expand {
        shown[name] = expansion(state, deployment, name);
    }
    compact(shown)
}

fn expansion(state: &State, deployment: &Deployment, name: &str) -> Value {
    let order = &deployment.order;
    let reference = |id: &str, name: Option<&str>, version: Option<&String>| {
        name.map(|name| compact(json!({"id": id, "name": name, "version": version})))
    };
    match name {
        "project" => project_reference(state, &deployment.project_id),
        "blueprint" => {
            let id = &order.blueprint_id;
            reference(id, state.blueprints.name_of(id), order.blueprint_version.as_ref()).into()
        }
        "catalog" => {
            let item = order.catalog_item.as_ref();
            item.and_then(|(id, it)| reference(id, state.catalog.items.name_of(id), Some(it)))
                .into()
        }
        "lastRequest" => {
            let last = deployment.last_request.as_ref().and_then(|id| state.requests.get(id).ok());
            last.map(|request| show_request(state, request)).into()
        }
        "resources" => {
            let summary = state.has(Quirk::SummaryResources);
            deployment
                .resources
                .iter()
                .map(|it| show_resource(state, deployment, it, summary))
                .collect()
        }
        _ => state.running_on(&deployment.meta.id).map(|it| show_request(state, it)).collect(),
    }
}

fn resource_fields(state: &State, deployment: &Deployment, resource: &Resource) -> Value {
    json!({
        "id": resource.meta.id,
        "name": resource.meta.name,
        "type": resource.kind,
        "createdAt": resource.meta.created.micros(),
        "syncStatus": if resource.missing { "MISSING" } else { "SUCCESS" },
        "properties": state.observed(deployment, resource).properties(),
    })
}

fn show_resource(
    state: &State,
    deployment: &Deployment,
    resource: &Resource,
    summary: bool,
) -> Value {
    let mut shown = resource_fields(state, deployment, resource);
    let depends_on = Some(&resource.depends_on).filter(|names| !names.is_empty());
    extend(&mut shown, json!({"state": resource.state, "dependsOn": depends_on}));
    if let Some(properties) = shown["properties"].as_object_mut().filter(|_| summary) {
        properties.retain(|name, _| matches!(name.as_str(), "resourceName" | "powerState"));
    }
    shown
}

fn list(call: &Call, state: &mut State) -> Result<Reply> {
    let query = &call.query;
    query.not_simulated(&[
        "cloudAccounts",
        "cloudTypes",
        "createdAt",
        "expiresAt",
        "lastUpdatedAt",
    ])?;
    let (expand, deleted) = (expansions(call)?, query.flag("deleted")? == Some(true));
    let found = state.deployments.iter().filter(|deployment| {
        let Deployment { meta, description, resources, .. } = deployment;
        let names = resources.iter().flat_map(|it| [&*it.meta.name, &it.resource_name]);
        let last = deployment.last_request.iter().filter_map(|id| state.requests.get(id).ok());
        deployment.deleted == deleted
            && state.can_use(&deployment.project_id)
            && query.is("name", &meta.name)
            && query.finds("search", names.chain([&*meta.name]).chain(description.as_deref()))
            && query.admits("projects", &deployment.project_id)
            && query.admits("status", &deployment.status)
            && query.admits("ownedBy", &deployment.owner)
            && query.admits("requestedBy", &deployment.created_by)
            && query.admits_any("lastRequestStatus", last.map(|request| request.status))
            && query.admits_any("tags", deployment.tags.iter().map(String::as_str))
            && query.admits_any("resourceTypes", resources.iter().map(|it| &*it.kind))
    });
    ok(call.pager(Style::Spring).sorted(found, "createdAt desc", |it| show(state, it, &expand))?)
}

/// 200 for a name that is taken, and 404 for one that is free.
fn check_name(call: &Call, state: &mut State) -> Result<Reply> {
    let name = call.path.first().cloned().or(call.query.get("name").map(Into::into));
    empty(if state.check_deployment_name(&required("name", name)?, "").is_ok() { 404 } else { 200 })
}

fn read(call: &Call, state: &mut State) -> Result<Reply> {
    let deployment = state.deployments.get(call.id())?;
    let even_deleted = deployment.lingers || call.query.flag("deleted")? == Some(true);
    if !(even_deleted && state.can_use(&deployment.project_id)) {
        state.deployment(call.id())?;
    }
    let shown = show(state, deployment, &expansions(call)?);
    state.deployments.get_mut(call.id())?.lingers = false;
    ok(shown)
}

fn update(call: &Call, state: &mut State) -> Result<Reply> {
    #[derive(Deserialize)]
    struct Body {
        name: Option<String>,
        description: Option<String>,
    }
    let Body { name, description } = call.body()?;
    let old = state.deployment(call.id())?.meta.name.clone();
    let name = given(name).filter(|name| *name != old);
    name.iter().try_for_each(|name| state.check_deployment_name(name, call.id()))?;
    let deployment = state.deployments.get_mut(call.id())?;
    (deployment.meta.name, deployment.meta.updated) = (name.unwrap_or(old), state.clock.now);
    if description.is_some() {
        deployment.description = given(description);
    }
    ok(show(state, state.deployment(call.id())?, &[]))
}

fn list_resources(call: &Call, state: &mut State) -> Result<Reply> {
    call.query.not_simulated(&["tags"])?;
    let deployment = state.deployment(call.id())?;
    let found = deployment.resources.iter().filter(|resource| {
        call.query.admits("names", &resource.meta.name)
            && call.query.admits("resourceTypes", &resource.kind)
    });
    let show = |resource: &Resource| show_resource(state, deployment, resource, false);
    ok(call.pager(Style::Spring).sorted(found, "createdAt desc", show)?)
}

fn read_resource(call: &Call, state: &mut State) -> Result<Reply> {
    let deployment = state.deployment(call.id())?;
    let resource = deployment.resources.iter().find(|resource| resource.meta.id == call.path[1]);
    let resource = resource.ok_or_else(|| ApiError::not_found("Resource", &call.path[1]))?;
    ok(show_resource(state, deployment, resource, false))
}

impl Record for (&Deployment, &Resource) {
    fn meta(&self) -> &Meta {
        &self.1.meta
    }
}

fn list_all_resources(call: &Call, state: &mut State) -> Result<Reply> {
    let query = &call.query;
    query.not_simulated(&["cloudAccounts", "cloudTypes", "tags"])?;
    let expand = query.list("expand");
    let found: Vec<_> = state
        .live_deployments()
        .filter(|it| state.can_use(&it.project_id) && query.admits("projects", &it.project_id))
        .flat_map(|deployment| deployment.resources.iter().map(move |it| (deployment, it)))
        .filter(|(_, it)| {
            query.admits("resourceTypes", &it.kind)
                && query.finds("search", [&*it.meta.name, &it.resource_name])
        })
        .collect();
    ok(call.pager(Style::Spring).sorted(&found, "createdAt desc", |(deployment, resource)| {
        let Deployment { meta, project_id, owner, .. } = deployment;
        let reference = json!({"id": meta.id, "name": meta.name, "ownedBy": owner});
        let mut shown = resource_fields(state, deployment, resource);
        let fields = json!({
            "orgId": state.org_id,
            "projectId": project_id,
            "deploymentId": meta.id,
            "deployment": expand.contains(&"deployment").then_some(reference),
            "project": expand.contains(&"project").then(|| project_reference(state, project_id)),
        });
        extend(&mut shown, fields);
        shown
    })?)
}
