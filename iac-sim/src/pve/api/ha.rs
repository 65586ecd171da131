//! HA resources, and the tasks that hand a request to their manager.

use serde_json::{Value, json};

use super::route::{Call, Reply, Route, data, list, route, task};
use crate::pve::model::State;
use crate::pve::model::ha::HaRequest;
use crate::pve::wire::error::{Result, fail};
use crate::pve::wire::schema::Kind::{OneOf, Text};
use crate::pve::wire::schema::{optional, required};

pub const ROUTES: &[Route] = &[
    route("GET", "/cluster/ha/resources", &[&[optional("type", OneOf("ct vm"))]], index)
        .needs("/", &["Sys.Audit"]),
    route("GET", "/cluster/ha/resources/{sid}", &[&[required("sid", Text)]], read)
        .needs("/", &["Sys.Audit"]),
];

fn resource(state: &State, vmid: u32) -> Option<Value> {
    let stopped = matches!(state.ha_state(vmid)?, "stopped" | "request_stop" | "relocate");
    Some(json!({
        "sid": format!("vm:{vmid}"),
        "type": "vm",
        "state": if stopped { "stopped" } else { "started" },
        "digest": format!("{vmid:039x}{}", u8::from(stopped)),
    }))
}

fn index(call: &Call, state: &mut State) -> Result<Reply> {
    let managed = state.ha.managed.keys().filter(|_| call.params.get("type") != Some("ct"));
    list(managed.filter_map(|&vmid| resource(state, vmid)))
}

fn read(call: &Call, state: &mut State) -> Result<Reply> {
    let sid = call.params.text("sid");
    let vmid = sid.strip_prefix("vm:").unwrap_or(sid).parse().ok();
    match vmid.and_then(|vmid| resource(state, vmid)) {
        Some(resource) => data(resource),
        None => fail!("no such resource '{sid}'"),
    }
}

/// The task ends well whether or not the manager will succeed.
pub fn hand_over(vmid: u32, request: HaRequest) -> Result<Reply> {
    let (kind, line) = match &request {
        HaRequest::Start => ("hastart", format!("Requesting HA start for VM {vmid}")),
        HaRequest::Stop => ("hastop", format!("Requesting HA stop for VM {vmid}")),
        HaRequest::Migrate(to) => {
            ("hamigrate", format!("Requesting HA migration for VM {vmid} to node {to}"))
        }
    };
    task(kind, vmid, move |worker| async move {
        worker.log(line);
        worker.work().await?;
        let ha = &mut worker.state().ha;
        if !ha.manages(vmid) {
            fail!("no such resource 'vm:{vmid}'");
        }
        ha.request(vmid, request);
        Ok(())
    })
}
