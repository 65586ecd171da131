//! Git content sources and their syncs.

use serde::Deserialize;
use serde_json::{Value, json};

use super::catalog::common_fields;
use super::route::{Call, Reply, Route, empty, ok, reply, route};
use crate::server::TaskFaults;
use crate::vra::Quirk;
use crate::vra::model::State;
use crate::vra::model::access::Needs::{Assembler, AssemblerAdministrator};
use crate::vra::model::content::{FileResult, Source, Sync};
use crate::vra::wire::error::{ApiError, Result, bad_request, given, required};
use crate::vra::wire::paging::Style;
use crate::vra::wire::{compact, extend, plain_text};

pub const ROUTES: &[Route] = &[
    route("GET", "sources", Assembler, list),
    route("POST", "sources", AssemblerAdministrator, create),
    route("GET", "sources/{uuid}", Assembler, read),
    route("DELETE", "sources/{uuid}", AssemblerAdministrator, delete),
    route("POST", "sourcecontrol/sync-requests", Assembler, sync_one),
    route("POST", "sourcecontrol/sync-all-requests", Assembler, sync_all),
    route("GET", "sourcecontrol/sync-requests/{uuid}", Assembler, read_sync),
    route("GET", "sourcecontrol/sync-history", Assembler, history),
];

const TYPES: [&str; 4] = ["com.gitlab", "com.github", "com.github.enterprise", "org.bitbucket"];

fn show(state: &State, source: &Source) -> Value {
    let mut shown = common_fields(&source.meta);
    let fields = json!({
        "description": source.description,
        "orgId": state.org_id,
        "projectId": source.project_id,
        "typeId": source.type_id,
        "syncEnabled": source.sync_enabled,
        "config": source.config,
    });
    extend(&mut shown, fields);
    shown
}

fn list(call: &Call, state: &mut State) -> Result<Reply> {
    let query = &call.query;
    let enabled = query.flag("syncEnabled")?;
    let found = state.content.sources.iter().filter(|source| {
        let settings = ["contentType", "integrationId", "repository"];
        state.can_use(&source.project_id)
            && query.is("name", &source.meta.name)
            && query.finds("search", [&*source.meta.name])
            && query.admits("projectIds", &source.project_id)
            && query.admits("typeIds", &source.type_id)
            && enabled.is_none_or(|wanted| wanted == source.sync_enabled)
            && settings.iter().all(|key| query.is(key, &plain_text(&source.config[key])))
    });
    ok(call.pager(Style::Content).sorted(found, "createdAt", |source| show(state, source))?)
}

fn create(call: &Call, state: &mut State) -> Result<Reply> {
    #[derive(Deserialize)]
    #[serde(rename_all = "camelCase")]
    struct Body {
        name: Option<String>,
        description: Option<String>,
        project_id: String,
        type_id: String,
        sync_enabled: Option<bool>,
        config: Value,
    }
    let Body { name, description, project_id, type_id, sync_enabled, mut config } = call.body()?;
    let name = required("name", name)?;
    state.require_project(&project_id)?;
    if !TYPES.contains(&type_id.as_str()) {
        return Err(bad_request(format!("Type '{type_id}' is not one of {}", TYPES.join(", "))));
    }
    check_config(state, &config)?;
    if state.content.sources.name_is_taken(&name, "") {
        return Err(bad_request(format!("A content source named '{name}' already exists")));
    }
    extend(&mut config, json!({"projectName": state.projects.name_of(&project_id)}));
    let id = state.content.sources.insert(Source {
        meta: state.clock.meta(&name),
        description: given(description),
        project_id,
        type_id,
        sync_enabled: sync_enabled == Some(true),
        config,
        synced: Default::default(),
    });
    if sync_enabled == Some(true) && state.has(Quirk::SyncsOnCreate) {
        state.start_sync(&id, state.task(&TaskFaults::default()))?;
    }
    reply(201, show(state, state.content.sources.get(&id)?))
}

fn check_config(state: &State, config: &Value) -> Result<()> {
    let setting = |key| required(&format!("config.{key}"), config[key].as_str().map(Into::into));
    setting("repository")?;
    setting("branch")?;
    let integration = setting("integrationId")?;
    if integration != state.content.integration.id {
        return Err(ApiError::not_found("Integration", &integration).in_body());
    }
    match setting("contentType")?.as_str() {
        "BLUEPRINT" | "IMAGE" | "ABX_SCRIPTS" | "TERRAFORM_CONFIGURATION" => Ok(()),
        other => Err(bad_request(format!("Invalid content type '{other}'"))),
    }
}

fn find<'a>(state: &'a State, id: &str) -> Result<&'a Source> {
    let source = state.content.sources.get(id)?;
    state.require_project(&source.project_id).map(|()| source)
}

fn read(call: &Call, state: &mut State) -> Result<Reply> {
    ok(show(state, find(state, call.id())?))
}

fn delete(call: &Call, state: &mut State) -> Result<Reply> {
    state.delete_content_source(call.id())?;
    empty(204)
}

fn show_sync(sync: &Sync) -> Value {
    compact(json!({
        "requestId": sync.meta.id,
        "sourceId": sync.source_id,
        "projectId": sync.project_id,
        "status": sync.status,
        "message": sync.message,
        "createdAt": sync.meta.created.millis(),
        "lastUpdatedAt": sync.meta.updated.millis(),
    }))
}

fn start(call: &Call, state: &mut State, source_id: &str) -> Result<Value> {
    let id = state.start_sync(source_id, state.task(call.faults))?;
    state.content.syncs.get(&id).map(show_sync)
}

fn sync_one(call: &Call, state: &mut State) -> Result<Reply> {
    let id = required("sourceId", call.body::<Value>()?["sourceId"].as_str().map(Into::into))?;
    find(state, &id)?;
    reply(202, start(call, state, &id)?)
}

fn sync_all(call: &Call, state: &mut State) -> Result<Reply> {
    #[derive(Default, Deserialize)]
    #[serde(rename_all = "camelCase")]
    struct Body {
        project_ids: Option<Vec<String>>,
    }
    let body: Body = if call.request.body.is_empty() { Body::default() } else { call.body()? };
    let projects = body.project_ids.unwrap_or_default();
    projects.iter().try_for_each(|id| state.require_project(id))?;
    let sources = state.content.sources.oldest_first().into_iter().filter(|source| {
        state.can_use(&source.project_id)
            && (projects.is_empty() || projects.contains(&source.project_id))
    });
    let ids: Vec<_> = sources.map(|source| source.meta.id.clone()).collect();
    let started = ids.iter().map(|id| start(call, state, id)).collect::<Result<Vec<_>>>()?;
    reply(202, json!({"content": started, "links": []}))
}

fn read_sync(call: &Call, state: &mut State) -> Result<Reply> {
    let sync = state.content.syncs.get(call.id())?;
    if state.can_use(&sync.project_id) { ok(show_sync(sync)) } else { Err(ApiError::forbidden()) }
}

fn file_status(file: &FileResult) -> &'static str {
    if file.error.is_some() { "FAILED" } else { "SUCCESSFUL" }
}

fn history(call: &Call, state: &mut State) -> Result<Reply> {
    let query = &call.query;
    let syncs = state.content.syncs.oldest_first().into_iter().rev().filter(|sync| {
        state.can_use(&sync.project_id)
            && query.is("requestId", &sync.meta.id)
            && query.admits("sourceIds", &sync.source_id)
            && query.admits("projectIds", &sync.project_id)
            && query.is("contentType", "BLUEPRINT")
            && query.is("integrationId", &state.content.integration.id)
    });
    let files = syncs.flat_map(|sync| sync.files.iter().map(move |file| (sync, file)));
    let files: Vec<_> = files
        .filter(|(_, file)| {
            query.is("contentName", &file.meta.name) && query.is("status", file_status(file))
        })
        .collect();
    ok(call.pager(Style::Content).page(&files, |(sync, file)| {
        compact(json!({
            "id": file.meta.id,
            "requestId": sync.meta.id,
            "sourceId": sync.source_id,
            "integrationId": state.content.integration.id,
            "projectId": sync.project_id,
            "projectName": state.projects.name_of(&sync.project_id),
            "contentType": "BLUEPRINT",
            "contentName": file.meta.name,
            "contentFullPath": file.path,
            "status": file_status(file),
            "details": Vec::from_iter(&file.error),
            "timestamp": file.meta.created.millis(),
        }))
    })?)
}
