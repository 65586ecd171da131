//! Catalog items, requests for them, and the sources that they are imported by.

use serde::Deserialize;
use serde_json::{Value, json};

use super::route::{Call, Reply, Route, empty, ok, reply, route};
use crate::vra::Quirk;
use crate::vra::model::access::Needs::{Broker, BrokerAdministrator};
use crate::vra::model::access::USER;
use crate::vra::model::action::Work;
use crate::vra::model::blueprint::Version;
use crate::vra::model::catalog::{BLUEPRINT_TYPE, Item, Source};
use crate::vra::model::request::Submission;
use crate::vra::model::{Meta, State};
use crate::vra::wire::error::{ApiError, Result, bad_request, given, required};
use crate::vra::wire::paging::Style;
use crate::vra::wire::{Object, compact, extend};

pub const ROUTES: &[Route] = &[
    route("GET", "items", Broker, list::<false>),
    route("GET", "items/{uuid}", Broker, read::<false>),
    route("GET", "items/{uuid}/versions", Broker, list_versions),
    route("GET", "items/{uuid}/versions/{}", Broker, read_version),
    route("POST", "items/{uuid}/request", Broker, request),
    route("GET", "admin/items", BrokerAdministrator, list::<true>),
    route("GET", "admin/items/{uuid}", BrokerAdministrator, read::<true>),
    route("GET", "admin/sources", BrokerAdministrator, list_sources),
    route("POST", "admin/sources", BrokerAdministrator, save_source),
    route("GET", "admin/sources/{uuid}", BrokerAdministrator, read_source),
    route("DELETE", "admin/sources/{uuid}", BrokerAdministrator, delete_source),
];

pub fn common_fields(meta: &Meta) -> Value {
    json!({
        "id": meta.id,
        "name": meta.name,
        "createdAt": meta.created.micros(),
        "createdBy": USER,
        "lastUpdatedAt": meta.updated.micros(),
        "lastUpdatedBy": USER,
    })
}

fn usable_in<'a>(state: &'a State, item: &Item) -> Vec<&'a str> {
    state.shared_with(item).into_iter().filter(|project| state.can_use(project)).collect()
}

fn is_visible(state: &State, item: &Item) -> bool {
    !usable_in(state, item).is_empty() && !state.offered(item).is_empty()
}

fn find<'a>(call: &Call, state: &'a State) -> Result<&'a Item> {
    let item = state.catalog.items.get(call.id()).ok().filter(|item| is_visible(state, item));
    item.ok_or_else(|| ApiError::not_found("Catalog item", call.id()))
}

fn show(state: &State, item: &Item, with_projects: bool) -> Value {
    let (source, projects) = (item.source_ids.first(), usable_in(state, item));
    let references = projects.iter().map(|id| project_reference(state, id));
    let mut shown = common_fields(&item.meta);
    let fields = json!({
        "description": item.description,
        "type": {
            "id": BLUEPRINT_TYPE,
            "name": "VMware Cloud Templates",
            "link": format!("/catalog/api/types/{BLUEPRINT_TYPE}"),
        },
        "externalId": format!("/blueprint/api/blueprints/{}", item.blueprint_id),
        "sourceId": source,
        "sourceName": source.and_then(|id| state.catalog.sources.name_of(id)),
        "projectIds": projects,
        "projects": with_projects.then(|| references.collect::<Vec<_>>()),
        "bulkRequestLimit": 1,
    });
    extend(&mut shown, fields);
    shown
}

fn list<const ALL: bool>(call: &Call, state: &mut State) -> Result<Reply> {
    let query = &call.query;
    let with_projects = query.flag("expandProjects")? == Some(true);
    let found = state.catalog.items.iter().filter(|item| {
        (ALL || is_visible(state, item))
            && query
                .finds("search", [&*item.meta.name].into_iter().chain(item.description.as_deref()))
            && query.admits("types", BLUEPRINT_TYPE)
            && query.admits_any(if ALL { "projectId" } else { "projects" }, usable_in(state, item))
            && query.admits_any("sourceIds", item.source_ids.iter().map(String::as_str))
    });
    ok(call.pager(Style::Spring).sorted(found, "name", |item| show(state, item, with_projects))?)
}

fn read<const ALL: bool>(call: &Call, state: &mut State) -> Result<Reply> {
    let item = if ALL { state.catalog.items.get(call.id()) } else { find(call, state) }?;
    let mut shown = show(state, item, call.query.flag("expandProjects")? == Some(true));
    let latest = state.offered_version(item, None).ok();
    extend(&mut shown, json!({"schema": latest.map(|it| state.inputs_schema(&it.template))}));
    ok(shown)
}

fn show_version(item: &Item, version: &Version) -> Value {
    let id = &version.meta.id;
    compact(json!({
        "id": id,
        "description": version.description,
        "createdAt": version.meta.created.micros(),
        "externalId": format!("/blueprint/api/blueprints/{}/versions/{id}", item.blueprint_id),
    }))
}

fn list_versions(call: &Call, state: &mut State) -> Result<Reply> {
    let item = find(call, state)?;
    let show = |version: &Version| show_version(item, version);
    ok(call.pager(Style::Numbered).sorted(state.offered(item), "createdAt desc", show)?)
}

fn read_version(call: &Call, state: &mut State) -> Result<Reply> {
    let item = find(call, state)?;
    let version = if state.has(Quirk::UnreleasedVersionReadable) {
        state.blueprints.get(&item.blueprint_id)?.version(&call.path[1])?
    } else {
        state.offered_version(item, Some(&call.path[1]))?
    };
    let mut shown = show_version(item, version);
    extend(&mut shown, json!({"schema": state.inputs_schema(&version.template)}));
    ok(shown)
}

fn request(call: &Call, state: &mut State) -> Result<Reply> {
    #[derive(Deserialize)]
    #[serde(rename_all = "camelCase")]
    struct Body {
        deployment_name: Option<String>,
        project_id: Option<String>,
        version: Option<String>,
        inputs: Option<Object>,
        reason: Option<String>,
        bulk_request_count: Option<u32>,
    }
    let item = find(call, state)?;
    let body: Body = call.body()?;
    let name = required("deploymentName", body.deployment_name)?;
    let project_id = required("projectId", body.project_id)?;
    state.require_project(&project_id)?;
    if !state.shared_with(item).contains(&project_id.as_str()) {
        return Err(bad_request("The catalog item is not shared with the project"));
    }
    if body.bulk_request_count.is_some_and(|count| count > 1) {
        return Err(bad_request("The catalog item's bulk request limit is 1"));
    }
    let order = state.catalog_order(call.id(), given(body.version).as_deref())?;
    let order = state.fill(order, &body.inputs.unwrap_or_default(), &Object::new())?;
    let mut deployment = state.new_deployment(&name, &project_id, order.clone(), USER)?;
    // The Terraform provider relies on this: it sends the description as the reason.
    deployment.description = given(body.reason.clone());
    let created = json!([{"deploymentId": deployment.meta.id, "deploymentName": name}]);
    let submission = Submission {
        work: Work::Create(order),
        inputs: Object::new(),
        reason: body.reason,
        user: USER,
        task: state.task(call.faults),
        gate: state.gate,
    };
    state.submit(deployment, submission)?;
    ok(created)
}

fn show_source(state: &State, source: &Source) -> Value {
    let items = state.catalog.items_of(&source.meta.id).count();
    let mut shown = common_fields(&source.meta);
    let fields = json!({
        "description": source.description,
        "typeId": BLUEPRINT_TYPE,
        "config": {"sourceProjectId": source.project_id},
        "projectId": source.project_id,
        "global": false,
        "itemsFound": items,
        "itemsImported": items,
        "lastImportStartedAt": source.meta.updated.micros(),
        "lastImportCompletedAt": source.imported.map(|time| time.micros()),
        "lastImportErrors": source.errors,
    });
    extend(&mut shown, fields);
    shown
}

fn list_sources(call: &Call, state: &mut State) -> Result<Reply> {
    let found = state.catalog.sources.iter().filter(|source| {
        let texts = [&*source.meta.name].into_iter().chain(source.description.as_deref());
        call.query.finds("search", texts) && call.query.is("projectId", &source.project_id)
    });
    ok(call.pager(Style::Spring).sorted(found, "name", |source| show_source(state, source))?)
}

/// Creates a source, or with an id updates one. Either way it starts an import.
fn save_source(call: &Call, state: &mut State) -> Result<Reply> {
    #[derive(Deserialize)]
    #[serde(rename_all = "camelCase")]
    struct Body {
        id: Option<String>,
        name: Option<String>,
        description: Option<String>,
        type_id: String,
        config: Value,
    }
    call.query.not_simulated(&["validationOnly"])?;
    let body: Body = call.body()?;
    if body.type_id != BLUEPRINT_TYPE {
        return Err(ApiError::not_simulated(&format!("sources of type '{}'", body.type_id)));
    }
    let name = required("name", body.name)?;
    let project_id = body.config["sourceProjectId"].as_str().map(Into::into);
    let project_id = required("config.sourceProjectId", project_id)?;
    state.projects.get(&project_id).map_err(ApiError::in_body)?;
    let (mut meta, mut imported) = (state.clock.meta(&name), None);
    if let Some(id) = given(body.id) {
        let old = state.catalog.sources.get(&id)?;
        (meta.id, meta.created, imported) = (id, old.meta.created, old.imported);
    }
    if state.catalog.sources.name_is_taken(&name, &meta.id) {
        return Err(bad_request(format!("A catalog source named '{name}' already exists")));
    }
    let (description, import) = (given(body.description), Some(state.task(call.faults)));
    let source = Source { meta, description, project_id, import, imported, errors: Vec::new() };
    let id = state.catalog.sources.insert(source);
    if state.has(Quirk::ImportsAtOnce) {
        state.finish_import(&id)?;
    }
    reply(201, show_source(state, state.catalog.sources.get(&id)?))
}

fn read_source(call: &Call, state: &mut State) -> Result<Reply> {
    ok(show_source(state, state.catalog.sources.get(call.id())?))
}

fn delete_source(call: &Call, state: &mut State) -> Result<Reply> {
    state.delete_catalog_source(call.id())?;
    empty(204)
}

pub fn project_reference(state: &State, id: &str) -> Value {
    compact(json!({"id": id, "name": state.projects.name_of(id)}))
}
