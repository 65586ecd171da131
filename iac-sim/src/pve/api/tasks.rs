//! Following and listing tasks.

use serde_json::{Value, json};

use super::route::{Call, NODE, Reply, Route, data, merged, route, without_nulls};
use crate::pve::model::State;
use crate::pve::model::task::{TaskRecord, Tasks};
use crate::pve::wire::error::{ApiError, Result};
use crate::pve::wire::formats::VMID;
use crate::pve::wire::params::Params;
use crate::pve::wire::schema::Kind::{List, OneOf, Text};
use crate::pve::wire::schema::{Field, Kind, at_least, flag, optional, pattern, required};

const PAGE_SIZE: usize = 50;
const UPID: &[Field] = &[required("upid", Text)];
const PAGING: &[Field] = &[optional("start", at_least(0)), optional("limit", at_least(0))];
const OUTCOME: Kind = pattern!("(?i)ok|error|warning|unknown", "invalid status '{}'");
const FILTERS: &[Field] = &[
    optional("source", OneOf("archive active all")),
    optional("vmid", VMID),
    optional("typefilter", Text),
    optional("userfilter", Text),
    optional("statusfilter", List(&OUTCOME)),
    optional("since", at_least(i64::MIN)),
    optional("until", at_least(i64::MIN)),
    flag("errors"),
];

pub const ROUTES: &[Route] = &[
    route("GET", "/nodes/{node}/tasks/{upid}/status", &[NODE, UPID], status),
    route("GET", "/nodes/{node}/tasks/{upid}/log", &[NODE, UPID, PAGING, &[flag("download")]], log),
    route("GET", "/nodes/{node}/tasks", &[NODE, PAGING, FILTERS], index),
];

/// A user sees their tokens' tasks too, but a token sees only its own.
fn is_own(call: &Call, task: &TaskRecord) -> bool {
    task.user == call.user || task.user.split_once('!').is_some_and(|(owner, _)| owner == call.user)
}

fn check_may_audit(call: &Call, state: &State) -> Result<()> {
    state.access.require(&call.user, &format!("/nodes/{}", call.node()), &["Sys.Audit"])
}

fn find<'a>(call: &Call, state: &State, tasks: &'a Tasks) -> Result<&'a TaskRecord> {
    let upid = call.params.text("upid");
    let is_upid = upid.starts_with("UPID:") && upid.ends_with(':') && upid.split(':').count() == 9;
    let task = tasks.find(upid).filter(|task| task.node == call.node()).ok_or_else(|| {
        ApiError::parameter(
            "upid",
            if is_upid { "no such task" } else { "unable to parse worker upid" },
        )
    })?;
    if !is_own(call, task) {
        check_may_audit(call, state)?;
    }
    Ok(task)
}

fn describe(task: &TaskRecord) -> Value {
    let (user, token) = task.user.split_once('!').unzip();
    without_nulls(json!({
        "upid": task.upid,
        "node": task.node,
        "type": task.kind,
        "id": task.id,
        "user": user.unwrap_or(&task.user),
        "tokenid": token,
        "pid": task.pid,
        "pstart": task.process_start(),
        "starttime": task.started,
    }))
}

fn status(call: &Call, state: &mut State) -> Result<Reply> {
    let tasks = call.world.tasks();
    let task = find(call, state, &tasks)?;
    let status = if task.ended.is_some() { "stopped" } else { "running" };
    data(merged(describe(task), json!({"status": status, "exitstatus": task.exit_status()})))
}

fn log(call: &Call, state: &mut State) -> Result<Reply> {
    if call.params.flag("download") {
        return Err(ApiError::not_simulated("downloading a task's log"));
    }
    let tasks = call.world.tasks();
    let lines = match find(call, state, &tasks)?.log.as_slice() {
        [] => &["no content".to_owned()],
        lines => lines,
    };
    let limit = match call.params.number("limit") {
        Some(0) => usize::MAX,
        limit => limit.unwrap_or(PAGE_SIZE),
    };
    let page = lines.iter().zip(1..).skip(call.params.number("start").unwrap_or(0)).take(limit);
    Ok(Reply::Page(
        page.map(|(text, number)| json!({"n": number, "t": text})).collect(),
        lines.len(),
    ))
}

fn index(call: &Call, state: &mut State) -> Result<Reply> {
    let sees_all = check_may_audit(call, state).is_ok();
    let tasks = call.world.tasks();
    let newest_first = tasks.records.iter().rev().filter(|task| task.node == call.node());
    let found: Vec<_> = newest_first
        .filter(|task| (sees_all || is_own(call, task)) && passes(&call.params, task))
        .collect();
    let page = found.iter().skip(call.params.number("start").unwrap_or(0));
    let page = page.take(call.params.number("limit").unwrap_or(PAGE_SIZE)).map(|task| {
        let end = task.ended.as_ref().map(|(at, _)| at);
        merged(
            describe(task),
            json!({"endtime": end, "status": task.exit_status().unwrap_or("RUNNING")}),
        )
    });
    Ok(Reply::Page(page.collect(), found.len()))
}

fn passes(params: &Params, task: &TaskRecord) -> bool {
    let outcome = match task.exit_status() {
        None => "unknown",
        Some("OK") => "ok",
        Some(status) if status.starts_with("WARNINGS: ") => "warning",
        Some(_) => "error",
    };
    let in_source = match params.get("source") {
        Some("all") => true,
        Some("active") => task.ended.is_none(),
        _ => task.ended.is_some(),
    };
    let has_outcome = match params.get("statusfilter") {
        Some(_) => params.list("statusfilter").any(|wanted| wanted.eq_ignore_ascii_case(outcome)),
        None => !params.flag("errors") || outcome != "ok",
    };
    let started = task.started as i64;
    in_source
        && has_outcome
        && params.get("vmid").is_none_or(|vmid| vmid == task.id)
        && params.get("typefilter").is_none_or(|kind| kind.is_empty() || kind == task.kind)
        && params
            .get("userfilter")
            .is_none_or(|part| task.user.to_lowercase().contains(&part.to_lowercase()))
        && params.number("since").is_none_or(|since: i64| started >= since)
        && params.number("until").is_none_or(|until: i64| started <= until)
}
