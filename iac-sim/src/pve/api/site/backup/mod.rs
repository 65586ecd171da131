//! Backup jobs. They are kept and checked, and never run.

mod fields;
mod schedule;

use serde_json::{Value, json};

use self::fields::{OPTIONS, START_TIME, TIMING};
use super::editing::{DELETE, DONE, check_single_lines, refuse};
use crate::pve::api::route::{Call, Reply, Route, data, list, merged, route};
use crate::pve::model::State;
use crate::pve::model::access::ROOT;
use crate::pve::model::record::{Record, is_among};
use crate::pve::model::stamps::new_uuid;
use crate::pve::wire::error::{Result, fail};
use crate::pve::wire::formats::CONFIG_ID;
use crate::pve::wire::property::Properties;
use crate::pve::wire::schema::{Field, Kind, find, optional, pattern, required};

const ID: &[Field] = &[required("id", pattern!(r"\S+")).longest(50)];
const ALL: &str = "/cluster/backup";
const ONE: &str = "/cluster/backup/{id}";

pub const ROUTES: &[Route] = &[
    route("GET", ALL, &[], |_, state| {
        list(state.site.backup_jobs.iter().map(|(id, job)| describe(id, job)))
    })
    .needs("/", &["Sys.Audit"]),
    route("POST", ALL, &[&[optional("id", CONFIG_ID)], OPTIONS, TIMING, START_TIME], create)
        .needs("/", &["Sys.Modify"]),
    route("GET", ONE, &[ID], |call, state| {
        data(describe(call.params.text("id"), existing(call, state)?))
    })
    .needs("/", &["Sys.Audit"]),
    route("PUT", ONE, &[ID, OPTIONS, TIMING, START_TIME, &[DELETE]], update)
        .needs("/", &["Sys.Modify"]),
    route("DELETE", ONE, &[ID], |call, state| {
        existing(call, state)?;
        state.site.backup_jobs.shift_remove(call.params.text("id"));
        DONE
    })
    .needs("/", &["Sys.Modify"]),
];

fn existing<'a>(call: &Call, state: &'a State) -> Result<&'a Record> {
    let id = call.params.text("id");
    state.site.backup_jobs.get(id).map_or_else(|| refuse("id", format!("No such job '{id}'")), Ok)
}

fn properties(job: &Record, key: &str) -> Option<Record> {
    let Kind::Properties(fields) = find(&[OPTIONS], key)?.kind else { return None };
    Some(Properties::parse(fields, job.get(key)?).ok()?.0.into_iter().collect())
}

/// Property strings read back as objects, in which counts are text.
fn describe(id: &str, job: &Record) -> Value {
    const FLAGS: &[Field] = &[optional("enabled", Kind::Bool), optional("keep-all", Kind::Bool)];
    let objects = job.keys().filter_map(|key| Some((key, properties(job, key)?.to_json(&[FLAGS]))));
    let entry = merged(job.to_json(&[OPTIONS, TIMING]), objects.collect());
    merged(entry, json!({"id": id, "type": "vzdump"}))
}

fn check_privileges(call: &Call, state: &State, sent: &Record) -> Result<()> {
    let mut touched = sent.keys().map(String::as_str).chain(call.params.list("delete"));
    if let Some(key) =
        touched.find(|key| call.user != ROOT && is_among("tmpdir dumpdir script", key))
    {
        return refuse(key, "Only root may set this option.");
    }
    if let Some(storage) = properties(sent, "fleecing").and_then(|mut it| it.remove("storage")) {
        state.access.require_space(&call.user, &storage)?;
    }
    if let Some(pool) = sent.truthy("pool") {
        if !state.pools.contains_key(pool) {
            fail!("pool '{pool}' does not exist");
        }
        state.access.require(&call.user, &format!("/pool/{pool}"), &["VM.Backup"])?;
    }
    Ok(())
}

fn check_target(call: &Call, state: &State, job: &Record) -> Result<()> {
    if job.has("dumpdir") && call.user != ROOT {
        fail!("only root@pam may edit jobs with a 'dumpdir' option.");
    }
    let path = format!("/storage/{}", job.truthy("storage").unwrap_or("local"));
    state.access.require(&call.user, &path, &["Datastore.Allocate"])
}

fn check_notes(template: &str) -> Result<()> {
    let names = template.split("{{").skip(1).filter_map(|rest| Some(rest.split_once("}}")?.0));
    let variables = names
        .filter(|name| !name.is_empty() && !name.contains(char::is_whitespace))
        .filter(|name| !is_among("cluster guestname node vmid", name))
        .map(|name| format!("variable '{name}'"));
    let unescaped = template.replace(r"\\", "");
    let escapes = unescaped.split('\\').skip(1).filter_map(|rest| rest.chars().next());
    let escapes = escapes.filter(|it| *it != 'n').map(|it| format!(r"escape sequence '\{it}'"));
    match Vec::from_iter(escapes.chain(variables)).join(", ").as_str() {
        _ if template.contains('\n') => refuse("notes-template", "contains a line feed\n"),
        "" => Ok(()),
        unknown => refuse("notes-template", format!("found unknown: {unknown}\n")),
    }
}

/// Also makes `exclude` imply `all`.
fn verify(job: &mut Record) -> Result<()> {
    if let Some(key) = ["all", "exclude", "pool"].iter().find(|it| job.has(it) && job.has("vmid")) {
        return refuse(key, "option conflicts with option 'vmid'");
    }
    let keep = properties(job, "prune-backups").unwrap_or_default();
    if keep.has("keep-all") && keep.keys().any(|key| key != "keep-all" && keep.has(key)) {
        let why = "invalid format - keep-all cannot be set together with other options.\n";
        return refuse("prune-backups", why);
    }
    let fleecing = properties(job, "fleecing").unwrap_or_default();
    if fleecing.has("enabled") && !fleecing.has("storage") {
        let why = "invalid format - 'storage' parameter is required when 'enabled' is set\n";
        return refuse("fleecing", why);
    }
    check_notes(job.text("notes-template"))?;
    if job.contains_key("exclude") && !job.has("pool") {
        job.set("all", "1");
    }
    check_single_lines(job)
}

fn sent_options(call: &Call, state: &State) -> Result<Record> {
    let mut sent = Record::pick(&call.params, &[OPTIONS, TIMING]);
    check_privileges(call, state, &sent)?;
    if let Some(time) = call.params.get("starttime") {
        if sent.contains_key("schedule") {
            return refuse("starttime", "'starttime' and 'schedule' cannot both be set");
        }
        match Vec::from_iter(call.params.list("dow")).join(",").as_str() {
            "" | "mon,tue,wed,thu,fri,sat,sun" => sent.set("schedule", time),
            days => sent.set("schedule", format!("{days} {time}")),
        }
    }
    verify(&mut sent)?;
    Ok(sent)
}

fn store(state: &mut State, id: &str, mut job: Record) -> Result<Reply> {
    verify(&mut job)?;
    if !["all", "stop", "pool", "vmid"].iter().any(|key| job.has(key)) {
        return refuse("vmid", "property is missing");
    }
    job.tidy();
    state.site.backup_jobs.insert(id.into(), job);
    DONE
}

fn create(call: &Call, state: &mut State) -> Result<Reply> {
    let mut job = sent_options(call, state)?;
    check_target(call, state, &job)?;
    if !job.contains_key("schedule") {
        return refuse("schedule", "neither 'starttime' nor 'schedule' were set");
    }
    job.entry("enabled".into()).or_insert("1".into());
    let id = call.owned("id").unwrap_or_else(new_uuid);
    if state.site.backup_jobs.contains_key(&id) {
        fail!("Job '{id}' already exists");
    }
    store(state, &id, job)
}

fn update(call: &Call, state: &mut State) -> Result<Reply> {
    let (id, sent) = (call.params.text("id"), sent_options(call, state)?);
    if sent.is_empty() && call.params.list("delete").next().is_none() {
        fail!("no options specified");
    }
    let Some(mut job) = state.site.backup_jobs.get(id).cloned() else {
        fail!("no such vzdump job");
    };
    check_target(call, state, &job)?;
    for key in call.params.list("delete") {
        if find(&[OPTIONS], key).is_none() {
            return refuse("delete", format!("unknown option '{key}'"));
        }
        job.remove(key);
    }
    job.update(&sent);
    check_target(call, state, &job)?;
    // A new way to select guests displaces the others.
    let displaced = match () {
        () if sent.contains_key("vmid") => "all exclude pool",
        () if sent.has("all") => "vmid pool",
        () if job.has("pool") => "vmid all exclude",
        () => "",
    };
    job.retain(|key, _| !is_among(displaced, key));
    store(state, id, job)
}
