//! The endpoints, and the steps that a request takes to reach one.

mod access;
mod agent;
mod cluster;
mod container;
mod download;
mod ha;
mod mappings;
mod nodes;
pub(super) mod route;
pub(super) mod site;
mod storage;
mod tasks;
mod upload;
mod vm_config;
mod vm_disks;
mod vm_lifecycle;
mod vm_power;
mod vm_status;

use std::sync::Arc;
use std::time::Duration;

use serde_json::{Value, json};

use self::route::{Call, NewTask, Reply, Route};
use super::model::State;
use super::model::access::ROOT;
use super::model::registry::{VM_FOLDER, missing};
use super::wire::error::{ApiError, JSON, Result, fail};
use super::wire::form::{self, RawParams};
use super::wire::params::{Params, plain_text, validate};
use super::worker::{Worker, World};
use crate::server::{Platform, Request, Response, TaskFaults, pause};

const ROUTES: &[&[Route]] = &[
    tasks::ROUTES,
    vm_config::ROUTES,
    vm_status::ROUTES,
    vm_power::ROUTES,
    vm_lifecycle::ROUTES,
    vm_disks::ROUTES,
    agent::ROUTES,
    container::config::ROUTES,
    container::status::ROUTES,
    container::power::ROUTES,
    container::lifecycle::ROUTES,
    container::volumes::ROUTES,
    cluster::ROUTES,
    nodes::ROUTES,
    storage::ROUTES,
    download::ROUTES,
    upload::ROUTES,
    mappings::ROUTES,
    access::ROUTES,
];

const ROOT_ONLY: [&str; 7] = [
    "skiplock",
    "keepActive",
    "force-cpu",
    "migratedfrom",
    "migration_network",
    "migration_type",
    "stateuri",
];

impl Platform for World {
    const NAME: &str = "pve";
    const BASE_PATH: &str = "/api2/json";
    const IDLE_TIMEOUT: Duration = Duration::from_secs(5);

    async fn handle(self: Arc<Self>, request: &Request, faults: TaskFaults) -> Response {
        match answer(&self, request, faults).await {
            Ok(body) => Response::new(200).with_body(JSON, body.to_string()),
            Err(error) => {
                if error.status == 401 {
                    pause(self.config.unauthorized_delay).await;
                }
                error.into_response()
            }
        }
    }

    fn error(status: u16, message: &str) -> Response {
        match status {
            400 | 403 | 500 => ApiError::new(status, message),
            _ => ApiError::transport(status, message),
        }
        .into_response()
    }

    fn closes_connection(status: u16, served: u64) -> bool {
        status >= 400 || served >= 100
    }

    fn redact(text: &str) -> String {
        form::redact(text)
    }
}

async fn answer(world: &Arc<World>, request: &Request, faults: TaskFaults) -> Result<Value> {
    let (call, reply) = dispatch(world, request)?;
    let (data, total) = match reply {
        Reply::Data(data) => (data, None),
        Reply::Page(items, total) => (items.into(), Some(total)),
        Reply::WithChanges(data, changes) => return Ok(json!({"data": data, "changes": changes})),
        Reply::Later(data) => (data.await?, None),
        Reply::Job(job) => {
            job(Worker::for_request(Arc::clone(world), call.node())).await?;
            (Value::Null, None)
        }
        Reply::Task(task) => (fork(&call, call.node(), task, faults).await?, None),
        Reply::UnnamedTask(task) => {
            (fork(&call, call.node(), task, faults).await.map(|_| Value::Null)?, None)
        }
        Reply::TaskOn(node, task) => (fork(&call, &node, task, faults).await?, None),
    };
    // Not `json!`, which would copy a large listing.
    let mut envelope = Value::from_iter([("data", data)]);
    if let Some(total) = total {
        envelope["total"] = json!(total);
    }
    Ok(envelope)
}

/// In the real server's order: login, route, privileges, the relay to a node, and then validation.
fn dispatch(world: &Arc<World>, request: &Request) -> Result<(Call, Reply)> {
    let Some(path) =
        request.path.strip_prefix(World::BASE_PATH).filter(|path| path.starts_with('/'))
    else {
        return Err(ApiError::transport(500, format!("no such file '{}'", request.path)));
    };
    let segments: Vec<_> = path.split('/').filter(|segment| !segment.is_empty()).collect();
    let mut state = world.state();
    let user = if segments == ["access", "ticket"] {
        String::new()
    } else {
        access::authenticate(&mut state, request)?
    };
    let mut raw = form::parameters(request)?;

    let mut routes = ROUTES
        .iter()
        .chain(site::ROUTES)
        .copied()
        .flatten()
        .filter(|route| route.method == request.method);
    let Some((route, in_path)) = routes.find_map(|route| Some((route, route.capture(&segments)?)))
    else {
        return Err(ApiError::new(
            501,
            format!("Method '{} {path}' not implemented", request.method),
        ));
    };
    for (name, value) in in_path {
        if raw
            .insert(name.into(), value.clone().into())
            .is_some_and(|given| plain_text(&given) != value)
        {
            return Err(ApiError::parameter(
                name,
                "duplicate parameter (already defined in URI) with conflicting values!",
            ));
        }
    }
    state.note_future_member(&raw);
    route.check_privileges(&state, &user, &raw)?;
    check_reachable(&state, &raw, &segments)?;
    let params = validate(route.fields, raw)?;
    check_root_only(&user, &params)?;
    let in_shared_files = ["qemu", "lxc", "pools", "cluster", "firewall", "access"];
    let changes_cluster = request.method != "GET"
        && segments != ["access", "ticket"]
        && segments.iter().any(|segment| in_shared_files.contains(segment));
    if changes_cluster && !state.has_quorum() {
        fail!("cluster not ready - no quorum?");
    }

    let call = Call { world: Arc::clone(world), user, params, file: request.file.clone() };
    check_is_no_container(&state, &call, &segments)?;
    let reply = (route.handler)(&call, &mut state)?;
    Ok((call, reply))
}

fn check_reachable(state: &State, raw: &RawParams, segments: &[&str]) -> Result<()> {
    let (Some(Value::String(name)), ["nodes", ..]) = (raw.get("node"), segments) else {
        return Ok(());
    };
    match state.node(name) {
        Ok(node) if node.online || segments.last() == Some(&"upload") => Ok(()),
        Ok(_) => Err(ApiError::transport(595, "No route to host")),
        Err(_) => {
            fail!(
                "hostname lookup '{name}' failed - failed to get address info for: {name}: Name or service not known"
            )
        }
    }
}

/// To a VM's endpoints, a container is as missing as anything else. Its firewall has one file for both.
fn check_is_no_container(state: &State, call: &Call, segments: &[&str]) -> Result<()> {
    let is_for_vm =
        matches!(segments, ["nodes", _, "qemu", _, ..]) && !segments.contains(&"firewall");
    if is_for_vm && state.container(call.node(), call.vmid()).is_ok() {
        return Err(missing(call.node(), VM_FOLDER, call.vmid()));
    }
    Ok(())
}

fn check_root_only(user: &str, params: &Params) -> Result<()> {
    match ROOT_ONLY.iter().find(|name| params.get(name).is_some_and(|value| value != "0")) {
        Some(name) if user != ROOT => {
            Err(ApiError::parameter(name, "Only root may use this option."))
        }
        _ => Ok(()),
    }
}

/// Starts a task. The answer is its UPID, or its outcome if the caller waits and it ends in time.
async fn fork(call: &Call, node: &str, task: NewTask, mut faults: TaskFaults) -> Result<Value> {
    let world = &call.world;
    faults.run_hooks().await;
    let index = world.tasks().begin(node, task.kind, &task.id, &call.user);
    let running = Worker::for_task(Arc::clone(world), node, index, faults).launch(task.job).await;
    if let (Some(running), Some((seconds, _))) = (running, &task.patience) {
        let _ = tokio::time::timeout(world.simulated_seconds(*seconds), running).await;
    }
    let tasks = world.tasks();
    let record = &tasks.records[index];
    match (task.patience, record.exit_status()) {
        (Some(_), Some(status)) if status == "OK" || status.starts_with("WARNINGS: ") => {
            Ok(Value::Null)
        }
        (Some((_, prefix)), Some(error)) => fail!("{prefix}{error}"),
        _ => Ok(record.upid.as_str().into()),
    }
}
