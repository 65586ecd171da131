//! Reading and updating a VM's config, and its cloud-init drive.

use std::collections::BTreeSet;

use serde_json::{Value, json};

use super::route::{Call, DIGEST, NewTask, Reply, Route, VM, data, list, route, without_nulls};
use crate::pve::model::State;
use crate::pve::model::disks::allocating_storages;
use crate::pve::model::guest::Guest;
use crate::pve::model::update::Update;
use crate::pve::wire::container;
use crate::pve::wire::error::{Result, fail};
use crate::pve::wire::formats::{CONFIG_ID, STORAGE};
use crate::pve::wire::options::{VM_OPTIONS, to_json};
use crate::pve::wire::params::Params;
use crate::pve::wire::schema::Kind::{Int, List};
use crate::pve::wire::schema::{Field, flag, optional, required};
use crate::pve::worker::{Job, LOCK_WAIT, job};

const CONFIG: &str = "/nodes/{node}/qemu/{vmid}/config";
const CLOUD_INIT: &str = "/nodes/{node}/qemu/{vmid}/cloudinit";
pub const READ: &[Field] = &[flag("current"), optional("snapshot", CONFIG_ID).longest(40)];
pub const CHANGES: &[Field] =
    &[optional("delete", List(&CONFIG_ID)), optional("revert", List(&CONFIG_ID))];
const UPDATE: &[Field] = &[flag("force"), flag("skiplock"), DIGEST];
const IN_BACKGROUND: &[Field] =
    &[optional("background_delay", Int(1, 30)), optional("import-working-storage", STORAGE)];
const UNLINK: &[Field] = &[required("idlist", List(&CONFIG_ID)), flag("force")];
const CONFIGURE: &[&str] = &[
    "VM.Config.Disk",
    "VM.Config.CDROM",
    "VM.Config.CPU",
    "VM.Config.Memory",
    "VM.Config.Network",
    "VM.Config.HWType",
    "VM.Config.Options",
    "VM.Config.Cloudinit",
];

pub const ROUTES: &[Route] = &[
    route("GET", CONFIG, &[VM, READ], read).needs_on_vm(&["VM.Audit"]),
    route("PUT", CONFIG, &[VM, VM_OPTIONS, CHANGES, UPDATE], |call, state| {
        Ok(Reply::Job(update(call, state, &call.params)?))
    })
    .needs_on_vm(CONFIGURE),
    route("POST", CONFIG, &[VM, VM_OPTIONS, CHANGES, UPDATE, IN_BACKGROUND], update_in_task)
        .needs_on_vm(CONFIGURE),
    route("GET", "/nodes/{node}/qemu/{vmid}/pending", &[VM], pending).needs_on_vm(&["VM.Audit"]),
    route("PUT", "/nodes/{node}/qemu/{vmid}/unlink", &[VM, UNLINK], unlink)
        .needs_on_vm(&["VM.Config.Disk"]),
    route("GET", CLOUD_INIT, &[VM], cloud_init).needs_on_vm(&["VM.Audit"]),
    route("PUT", CLOUD_INIT, &[VM], rebuild_cloud_init).needs_on_vm(&["VM.Config.Cloudinit"]),
];

fn read(call: &Call, state: &mut State) -> Result<Reply> {
    read_of(call, state.guests.on(call.node(), call.vmid())?)
}

fn typed(guest: &Guest, name: &str, value: &str) -> Value {
    if guest.is_container { container::to_json(name, value) } else { to_json(name, value) }
}

pub fn read_of(call: &Call, guest: &Guest) -> Result<Reply> {
    if let Some(snapshot) = call.params.get("snapshot") {
        fail!("snapshot '{snapshot}' does not exist");
    }
    let options =
        if call.params.flag("current") { &guest.options } else { &guest.future_options() };
    let mut config =
        Value::from_iter(options.iter().map(|(name, value)| (name, typed(guest, name, value))));
    config["digest"] = guest.digest().into();
    data(config)
}

fn pending(call: &Call, state: &mut State) -> Result<Reply> {
    pending_of(state.guests.on(call.node(), call.vmid())?)
}

pub fn pending_of(guest: &Guest) -> Result<Reply> {
    let names: BTreeSet<_> = guest.options.keys().chain(guest.pending.keys()).collect();
    let entries = names.into_iter().map(|name| {
        without_nulls(json!({
            "key": name,
            "value": guest.get(name).map(|value| typed(guest, name, value)),
            "pending": guest.pending.get(name).map(|value| typed(guest, name, value)),
            "delete": guest.pending_deletes.get(name).map(|&destroy| 1 + u8::from(destroy)),
        }))
    });
    list(entries.chain([json!({"key": "digest", "value": guest.digest()})]))
}

fn update(call: &Call, state: &mut State, params: &Params) -> Result<Job> {
    let vmid = call.vmid();
    let update = state.accept_update(&call.user, vmid, params)?;
    state.check_update(call.node(), vmid, &update)?;
    Ok(job(move |worker| async move {
        let _guest = worker.lock_guest(vmid, LOCK_WAIT).await?;
        worker.state().check_update(worker.node(), vmid, &update)?;
        worker.log(format!("update VM {vmid}: {}", as_arguments(&update)));
        worker.allocate(worker.node(), allocating_storages(&update.set)).await?;
        worker.state().update(worker.node(), vmid, &update)
    }))
}

fn as_arguments(update: &Update) -> String {
    let set = update.set.iter().map(|(name, value)| match name.as_str() {
        "cipassword" => format!("-{name} <hidden>"),
        _ => format!("-{name} {}", value.replace('\n', " ")),
    });
    set.chain(update.delete.iter().map(|name| format!("-delete {name}")))
        .collect::<Vec<_>>()
        .join(" ")
}

fn update_in_task(call: &Call, state: &mut State) -> Result<Reply> {
    let vmid = call.vmid();
    let seconds = call.params.number("background_delay");
    Ok(Reply::Task(NewTask {
        kind: "qmconfig",
        id: vmid.to_string(),
        job: update(call, state, &call.params)?,
        patience: seconds.map(|seconds| (seconds, format!("failed to update VM {vmid}: "))),
    }))
}

fn unlink(call: &Call, state: &mut State) -> Result<Reply> {
    let mut params = call.params.clone();
    params.0.insert("delete".into(), call.params.text("idlist").into());
    Ok(Reply::Job(update(call, state, &params)?))
}

/// What is on the drive, beside what would be if it were built again.
fn cloud_init(call: &Call, state: &mut State) -> Result<Reply> {
    let guest = state.guests.on(call.node(), call.vmid())?;
    let wanted = guest.cloud_init_settings();
    let built = if guest.is_running() { &guest.cloud_init_drive } else { &wanted };
    let names: BTreeSet<_> = built.keys().chain(wanted.keys()).collect();
    list(names.into_iter().map(|name| {
        let (old, new) = (built.get(name), wanted.get(name));
        without_nulls(json!({
            "key": name,
            "value": old.map(|value| to_json(name, value)),
            "pending": new.filter(|_| new != old).map(|value| to_json(name, value)),
            "delete": new.is_none().then_some(1),
        }))
    }))
}

fn rebuild_cloud_init(call: &Call, _: &mut State) -> Result<Reply> {
    let vmid = call.vmid();
    Ok(Reply::Job(job(move |worker| async move {
        let _guest = worker.lock_guest(vmid, LOCK_WAIT).await?;
        let mut state = worker.state();
        state.guests.on(worker.node(), vmid)?.check_unlocked()?;
        state.rebuild_cloud_init(worker.node(), vmid)
    })))
}
