//! The guests that are under high availability.

use serde_json::{Value, json};

use super::decode_comment;
use crate::pve::api::route::{Call, Reply, Route, data, list, merged, route};
use crate::pve::api::site::editing::{COMMENT, DELETE, DIGEST, DONE, Section};
use crate::pve::api::site::editing::{check_digest, edit, file_digest};
use crate::pve::model::State;
use crate::pve::model::record::Record;
use crate::pve::model::site::ha::{drop_guest, vmid_in};
use crate::pve::wire::error::{ApiError, Result, fail};
use crate::pve::wire::formats::CONFIG_ID;
use crate::pve::wire::schema::Kind::OneOf;
use crate::pve::wire::schema::{Field, at_least, flag, optional, pattern, required};

const ID: &[Field] = &[required(
    "sid",
    pattern!(r"[a-z]+:\S+|\d+", "value does not look like a valid ha resource id"),
)];
const TYPE: &[Field] = &[optional("type", OneOf("ct vm"))];
const DETAILS: &[Field] = &[
    COMMENT.longest(4096),
    flag("failback"),
    optional("group", CONFIG_ID),
    optional("max_relocate", at_least(0)),
    optional("max_restart", at_least(0)),
    optional("state", OneOf("started stopped enabled disabled ignored")),
];
const SECTION: Section =
    Section { required: "", optional: "comment failback group max_relocate max_restart state" };
const ALL: &str = "/cluster/ha/resources";
const ONE: &str = "/cluster/ha/resources/{sid}";

pub const ROUTES: &[Route] = &[
    route("GET", ALL, &[TYPE], index).needs("/", &["Sys.Audit"]),
    route("POST", ALL, &[ID, TYPE, DETAILS], create).needs("/", &["Sys.Console"]),
    route("GET", ONE, &[ID], read).needs("/", &["Sys.Audit"]),
    route("PUT", ONE, &[ID, DETAILS, &[DELETE, DIGEST]], update).needs("/", &["Sys.Console"]),
    route("DELETE", ONE, &[ID, &[flag("purge")]], delete).needs("/", &["Sys.Console"]),
];

/// The guest that a service id such as `vm:100` names, if it is configured.
pub fn configured(state: &State, sid: &str) -> Option<u32> {
    vmid_in(sid).filter(|&vmid| state.ha.is_configured(vmid) && state.ha_sid(vmid) == sid)
}

fn sid_in(call: &Call, state: &State) -> Result<String> {
    let sid = call.params.text("sid");
    match sid.parse() {
        Ok(vmid) if state.guests.find(vmid).is_some() => Ok(state.ha_sid(vmid)),
        Ok(_) => fail!("unable to detect SID from VMID - VM/CT {sid} does not exist"),
        Err(_) => Ok(sid.into()),
    }
}

fn missing(sid: &str) -> ApiError {
    ApiError::failed(format!("no such resource '{sid}'"))
}

fn digest(state: &State) -> String {
    file_digest(&Vec::from_iter(state.ha.services.iter().map(|(id, it)| (id, &it.options))))
}

fn options_of(state: &State, vmid: u32) -> Record {
    state.ha.services.get(&vmid).map(|service| service.options.clone()).unwrap_or_default()
}

fn describe(state: &State, vmid: u32, digest: &str) -> Value {
    let sid = state.ha_sid(vmid);
    let identity = json!({"sid": sid, "type": sid.split(':').next(), "digest": digest});
    merged(options_of(state, vmid).to_json(&[DETAILS]), identity)
}

fn index(call: &Call, state: &mut State) -> Result<Reply> {
    let digest = digest(state);
    let all = state.ha.services.keys().map(|&vmid| describe(state, vmid, &digest));
    list(all.filter(|it| call.params.get("type").is_none_or(|kind| it["type"] == kind)))
}

fn read(call: &Call, state: &mut State) -> Result<Reply> {
    let sid = sid_in(call, state)?;
    data(describe(state, configured(state, &sid).ok_or_else(|| missing(&sid))?, &digest(state)))
}

fn changes(call: &Call) -> Result<Record> {
    if call.params.get("group").is_some() {
        fail!("invalid parameter 'group': ha groups have been migrated to rules");
    }
    Ok(Record::pick(&call.params, &[DETAILS]))
}

fn create(call: &Call, state: &mut State) -> Result<Reply> {
    let sid = sid_in(call, state)?;
    let (kind, name) = sid.split_once(':').unwrap_or_default();
    if call.params.get("type").is_some_and(|given| given != kind) {
        fail!("types does not match");
    }
    let mut options = changes(call)?;
    let exists = |vmid: &u32| state.guests.find(*vmid).is_some() && state.ha_sid(*vmid) == sid;
    let Some(vmid) = name.parse().ok().filter(exists) else {
        fail!("resource '{sid}' does not exist in cluster");
    };
    SECTION.check_new(&options)?;
    if state.ha.is_configured(vmid) {
        fail!("create resource failed: resource ID '{sid}' already defined");
    }
    decode_comment(&mut options);
    options.tidy();
    state.ha.configure(vmid, options);
    DONE
}

fn update(call: &Call, state: &mut State) -> Result<Reply> {
    let sid = sid_in(call, state)?;
    let (mut changes, vmid) = (changes(call)?, configured(state, &sid));
    let in_error = vmid.and_then(|vmid| state.ha_state(vmid)) == Some("error");
    if in_error && changes.text("state") != "disabled" {
        fail!("service '{sid}' in error state, must be disabled and fixed first");
    }
    let mut options = vmid.map(|vmid| options_of(state, vmid)).unwrap_or_default();
    let vmid = edit(&mut options, "update resources config failed", |options| {
        check_digest(&call.params, &digest(state))?;
        let vmid = vmid.ok_or_else(|| missing(&sid))?;
        SECTION.check_changes(&changes)?;
        decode_comment(&mut changes);
        // Here deleting wins over setting, where other files refuse to do both.
        options.update(&changes);
        SECTION.apply(options, &Record::default(), &call.params)?;
        Ok(vmid)
    })?;
    state.ha.configure(vmid, options);
    DONE
}

fn delete(call: &Call, state: &mut State) -> Result<Reply> {
    let sid = sid_in(call, state)?;
    let Some(vmid) = configured(state, &sid) else {
        fail!("cannot delete service '{sid}', not HA managed!");
    };
    state.ha.release(vmid);
    if call.params.get("purge") != Some("0") {
        drop_guest(&mut state.site.ha_rules, vmid);
    }
    DONE
}
