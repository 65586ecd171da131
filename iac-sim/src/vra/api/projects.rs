//! Projects, through both of their APIs, and the Git integration.

use serde_json::{Value, json};

use super::route::{Call, Reply, Route, empty, ok, reply, route};
use crate::vra::Quirk;
use crate::vra::model::access::Needs::{AnyRole, Assembler, AssemblerAdministrator};
use crate::vra::model::project::Project;
use crate::vra::model::{Meta, Record, State};
use crate::vra::wire::error::{ApiError, Result};
use crate::vra::wire::filter::Filter;
use crate::vra::wire::paging::Style;
use crate::vra::wire::{compact, extend};

pub const IAAS_ROUTES: &[Route] = &[
    route("GET", "projects", Assembler, list),
    route("POST", "projects", AssemblerAdministrator, create),
    route("GET", "projects/{}", Assembler, read),
    route("PATCH", "projects/{}", AssemblerAdministrator, update),
    route("DELETE", "projects/{}", AssemblerAdministrator, delete),
    route("GET", "integrations", AssemblerAdministrator, integrations),
];

pub const SERVICE_ROUTES: &[Route] = &[
    route("GET", "projects", AnyRole, service_list),
    route("GET", "projects/{}", AnyRole, service_read),
];

fn iaas_fields(state: &State, meta: &Meta, collection: &str) -> Value {
    json!({
        "id": meta.id,
        "name": meta.name,
        "orgId": state.org_id,
        "_links": {"self": {"href": format!("/iaas/api/{collection}/{}", meta.id)}},
    })
}

fn show(state: &State, project: &Project) -> Value {
    let mut shown = iaas_fields(state, &project.meta, "projects");
    extend(&mut shown, project.settings.clone());
    extend(&mut shown, json!({"organizationId": state.org_id}));
    shown
}

fn iaas_page<'a, T: Record + 'a>(
    call: &Call,
    state: &State,
    records: impl Iterator<Item = &'a T>,
    show: impl Fn(&T) -> Value,
) -> Result<Reply> {
    let parse = |filter| Filter::parse(filter, !state.has(Quirk::NoQuotesInFilter));
    let filter = call.query.get("$filter").map(parse).transpose()?;
    let records = records.filter(|record| {
        filter.as_ref().is_none_or(|it| it.admits(&record.meta().id, &record.meta().name))
    });
    let style = Style::Iaas { total: !state.has(Quirk::NoTotalElements) };
    ok(call.pager(style).sorted(records, "createdAt", show)?)
}

fn visible(state: &State) -> impl Iterator<Item = &Project> {
    state.projects.iter().filter(|project| state.can_use(&project.meta.id))
}

fn find<'a>(call: &Call, state: &'a State) -> Result<&'a Project> {
    let project = state.projects.get(call.id())?;
    if state.can_use(call.id()) { Ok(project) } else { Err(ApiError::forbidden()) }
}

fn list(call: &Call, state: &mut State) -> Result<Reply> {
    iaas_page(call, state, visible(state), |project| show(state, project))
}

fn create(call: &Call, state: &mut State) -> Result<Reply> {
    let id = state.create_project(call.body()?)?;
    reply(201, show(state, state.projects.get(&id)?))
}

fn read(call: &Call, state: &mut State) -> Result<Reply> {
    ok(show(state, find(call, state)?))
}

fn update(call: &Call, state: &mut State) -> Result<Reply> {
    state.update_project(call.id(), call.body()?)?;
    read(call, state)
}

fn delete(call: &Call, state: &mut State) -> Result<Reply> {
    state.delete_project(call.id())?;
    empty(204)
}

fn integrations(call: &Call, state: &mut State) -> Result<Reply> {
    iaas_page(call, state, [&state.content.integration].into_iter(), |meta| {
        let mut shown = iaas_fields(state, meta, "integrations");
        let properties = json!({"url": "https://git.example"});
        extend(
            &mut shown,
            json!({"integrationType": "com.gitlab", "integrationProperties": properties}),
        );
        shown
    })
}

fn show_in_service(state: &State, Project { meta, settings }: &Project) -> Value {
    compact(json!({
        "id": meta.id,
        "name": meta.name,
        "orgId": state.org_id,
        "description": settings["description"],
        "administrators": settings["administrators"],
        "members": settings["members"],
        "viewers": settings["viewers"],
        "supervisors": settings["supervisors"],
        "properties": settings["customProperties"],
        "operationTimeout": settings["operationTimeout"],
        "sharedResources": settings["sharedResources"],
    }))
}

fn service_list(call: &Call, state: &mut State) -> Result<Reply> {
    ok(call
        .pager(Style::Numbered)
        .sorted(visible(state), "name", |it| show_in_service(state, it))?)
}

fn service_read(call: &Call, state: &mut State) -> Result<Reply> {
    ok(show_in_service(state, find(call, state)?))
}
