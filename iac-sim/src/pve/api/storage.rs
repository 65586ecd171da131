//! Datastores and their content.

use serde_json::{Value, json};

use super::route::{Call, NODE, NewTask, Reply, Route, data, list, merged, route, without_nulls};
use crate::pve::Datastore;
use crate::pve::model::State;
use crate::pve::model::storage::{VolumeName, mount_point};
use crate::pve::wire::error::{ApiError, Result, fail};
use crate::pve::wire::formats::{self, CONTENT, VMID};
use crate::pve::wire::schema::Kind::{Int, List, OneOf, Text};
use crate::pve::wire::schema::{Field, flag, optional, required};
use crate::pve::worker::job;

pub const STORAGE: &[Field] = &[required("storage", formats::STORAGE)];
pub const PATH: &str = "/storage/{storage}";
const AUDIT: &[&str] = &["Datastore.Audit", "Datastore.AllocateSpace"];
const VOLUME: &[Field] = &[required("volume", Text)];
const TYPE: Field = optional(
    "type",
    OneOf("btrfs cephfs cifs dir esxi iscsi iscsidirect lvm lvmthin nfs pbs rbd zfs zfspool"),
);
const NODE_FILTERS: &[Field] = &[
    optional("storage", formats::STORAGE),
    optional("content", List(&CONTENT)),
    optional("target", formats::NODE),
    flag("enabled"),
    flag("format"),
];
const CONTENT_FILTERS: &[Field] = &[optional("content", CONTENT), optional("vmid", VMID)];

pub const ROUTES: &[Route] = &[
    route("GET", "/storage", &[&[TYPE]], definitions),
    route("GET", "/storage/{storage}", &[STORAGE], |call, state| {
        data(definition(state.storage.datastore(call.params.text("storage"))?))
    })
    .needs(PATH, &["Datastore.Allocate"]),
    route("GET", "/nodes/{node}/storage", &[NODE, NODE_FILTERS], on_node),
    route("GET", "/nodes/{node}/storage/{storage}/status", &[NODE, STORAGE], |call, state| {
        data(status(
            state,
            call.node(),
            state.storage.datastore_on(call.node(), call.params.text("storage"))?,
        ))
    })
    .needs(PATH, AUDIT),
    route(
        "GET",
        "/nodes/{node}/storage/{storage}/content",
        &[NODE, STORAGE, CONTENT_FILTERS],
        content,
    )
    .needs(PATH, AUDIT),
    route(
        "GET",
        "/nodes/{node}/storage/{storage}/content/{volume}",
        &[NODE, STORAGE, VOLUME],
        volume,
    )
    .needs(PATH, AUDIT),
    route(
        "DELETE",
        "/nodes/{node}/storage/{storage}/content/{volume}",
        &[NODE, STORAGE, VOLUME, &[optional("delay", Int(1, 30))]],
        delete,
    )
    .needs(PATH, &["Datastore.Allocate"]),
];

fn visible<'a>(call: &'a Call, state: &'a State) -> impl Iterator<Item = &'a Datastore> {
    state
        .storage
        .datastores
        .iter()
        .filter(|datastore| state.access.sees_storage(&call.user, &datastore.name))
}

fn definition(datastore: &Datastore) -> Value {
    without_nulls(json!({
        "storage": datastore.name,
        "type": datastore.kind,
        "content": datastore.content.join(","),
        "shared": datastore.shared.then_some(1),
        "nodes": (!datastore.nodes.is_empty()).then(|| datastore.nodes.join(",")),
        "path": datastore.is_file_based().then(|| mount_point(datastore)),
        "digest": "0".repeat(40),
    }))
}

fn definitions(call: &Call, state: &mut State) -> Result<Reply> {
    let wanted =
        |datastore: &&Datastore| call.params.get("type").is_none_or(|kind| kind == datastore.kind);
    list(visible(call, state).filter(wanted).map(definition))
}

fn status(state: &State, node: &str, datastore: &Datastore) -> Value {
    let enabled = datastore.is_on(node);
    let (used, total) = if enabled {
        (state.storage.used(node, &datastore.name), datastore.capacity)
    } else {
        (0, 0)
    };
    json!({
        "type": datastore.kind,
        "content": datastore.content.join(","),
        "shared": u8::from(datastore.shared),
        "enabled": u8::from(enabled),
        "active": u8::from(enabled),
        "total": total,
        "used": used,
        "avail": total - used,
    })
}

/// A datastore that is limited to other nodes is listed too, as not enabled.
fn on_node(call: &Call, state: &mut State) -> Result<Reply> {
    let (params, node) = (&call.params, call.node());
    let wanted = visible(call, state).filter(|datastore| {
        params.get("storage").is_none_or(|name| name == datastore.name)
            && params.list("content").all(|content| datastore.takes(content))
            && (!params.flag("enabled") || datastore.is_on(node))
            && params
                .get("target")
                .is_none_or(|to| to == node || datastore.shared && datastore.is_on(to))
    });
    list(wanted.map(|datastore| {
        let used = state.storage.used(node, &datastore.name) as f64 / datastore.capacity as f64;
        let more = json!({"storage": datastore.name, "used_fraction": datastore.is_on(node).then_some(used)});
        merged(status(state, node, datastore), more)
    }))
}

fn content(call: &Call, state: &mut State) -> Result<Reply> {
    let datastore = state.storage.datastore_on(call.node(), call.params.text("storage"))?;
    let path = format!("/storage/{}", datastore.name);
    let sees_snippets = state.access.allows(&call.user, &path, &["Datastore.Allocate"]);
    list(state.storage.list(call.node(), &datastore.name).filter_map(|(volid, volume)| {
        let name = state.storage.parse(&volid).ok()?;
        let content = state.content_type(&name);
        let wanted = datastore.takes(content)
            && (content != "snippets" || sees_snippets)
            && call.params.get("content").is_none_or(|wanted| wanted == content)
            && call.params.number("vmid").is_none_or(|vmid| name.owner == Some(vmid));
        wanted.then(|| {
            without_nulls(json!({
                "volid": volid,
                "content": content,
                "format": name.format,
                "size": volume.size,
                "ctime": volume.created,
                "vmid": name.owner,
            }))
        })
    }))
}

/// The volume in the path, which may leave out its datastore.
fn named_volume(call: &Call, state: &State) -> Result<(String, VolumeName)> {
    let (storage, volume) = (call.params.text("storage"), call.params.text("volume"));
    let volid = match volume.split_once(':') {
        None => format!("{storage}:{volume}"),
        Some((named, _)) if named == storage => volume.to_owned(),
        Some((named, _)) => {
            return Err(ApiError::parameter(
                "volume",
                format!("storage ID mismatch ({named} != {storage})\n"),
            ));
        }
    };
    state.storage.datastore_on(call.node(), storage)?;
    let name = state.storage.parse(&volid)?;
    Ok((volid, name))
}

fn volume(call: &Call, state: &mut State) -> Result<Reply> {
    let (volid, name) = named_volume(call, state)?;
    let Some(volume) = state.storage.find(call.node(), &volid) else {
        fail!("volume_size_info on '{volid}' failed - no format");
    };
    let format = if matches!(name.content, "images" | "import") { &name.format } else { "raw" };
    data(
        json!({"path": state.storage.path(&name), "format": format, "size": volume.disk_size, "used": volume.size}),
    )
}

fn delete(call: &Call, state: &mut State) -> Result<Reply> {
    let (volid, name) = named_volume(call, state)?;
    Ok(Reply::Task(NewTask {
        kind: "imgdel",
        id: name.owner.map_or(name.storage.clone(), |owner| format!("{owner}@{}", name.storage)),
        patience: call.params.number("delay").map(|seconds| (seconds, String::new())),
        job: job(|worker| async move {
            worker.work().await?;
            worker.state().free_volume(worker.node(), &volid)?;
            worker.log(format!("Removed volume '{volid}'"));
            Ok(())
        }),
    }))
}
