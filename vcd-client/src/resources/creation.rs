//! Creating an object so that it can be found again, whenever the run is cut short.
//!
//! An object is created with the operation's token as its description. That is replaced by the
//! declared one only after its id is in state.

use std::fmt::Display;
use std::str::FromStr;

use iac_core::backend::{Intent, Operation, Recovery, Resource, Verb, async_trait};
use iac_core::{Context, Result};
use serde::{Deserialize, Serialize};

use crate::api::{self, EdgeGatewayId, Task, TaskId, VappId};
use crate::{CloudDirector, Connection};

const STAMP: &str = "Being created by iac, operation ";

pub(super) fn stamp(token: &str) -> String {
    format!("{STAMP}{token}")
}

pub(super) fn is_stamp(description: &str) -> bool {
    description.starts_with(STAMP)
}

/// What an operation records on its way.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub(super) struct Checkpoint {
    pub task: Option<TaskId>,
    pub id: Option<String>,
    pub vapp: Option<VappId>,
    /// The disks or rules that the operation adds to the object, or the VMs that it stops.
    pub parts: Vec<String>,
}

impl Checkpoint {
    pub(super) fn of(intent: &Intent) -> Result<Self> {
        Ok(intent.checkpoint()?.unwrap_or_default())
    }
}

/// A resource that is made by one request, and has a description.
#[async_trait]
pub(super) trait Stamped: Resource<Provider = CloudDirector> {
    type Id: FromStr<Err = api::Error> + Display + Send + Sync;

    fn id(&self) -> Option<&Self::Id>;

    fn with_id(&self, id: Self::Id) -> Self;

    fn name(&self) -> &str;

    /// The gateway that its tasks may name in its place.
    fn edge_gateway(&self) -> Option<&EdgeGatewayId> {
        None
    }

    /// Sends the request, with `stamp` as the description.
    async fn start(&self, api: &Connection, stamp: &str) -> api::Result<Task>;

    /// The object that a task has made, if the task tells.
    async fn made_by(_api: &Connection, task: &Task) -> api::Result<Option<Self::Id>> {
        Ok(task.owner.as_ref().and_then(|owner| owner.parse().ok()))
    }

    /// The object of this name that has `stamp` as its description.
    async fn find(&self, api: &Connection, stamp: &str) -> api::Result<Option<Self::Id>>;

    /// Whether the object exists only as the remains of a failed creation.
    async fn is_broken(&self, _api: &Connection) -> Result<bool> {
        Ok(false)
    }
}

/// Makes the object, and returns `declared` with its id. Its description is still the stamp.
pub(super) async fn create<R: Stamped>(
    declared: &R,
    api: &Connection,
    op: &Operation,
) -> Result<R> {
    let stamp = stamp(op.token());
    api.forget();
    let start = || async {
        let task = declared.start(api, &stamp).await?;
        op.checkpoint(&Checkpoint { task: Some(task.id.clone()), ..Checkpoint::default() })
            .await
            .map_err(api::Error::of_core)?;
        Ok(task)
    };
    let task = api.perform(op, start).await?.context("no task was started")?;
    let id = match R::made_by(api, &task).await? {
        Some(id) => id,
        None => (declared.find(api, &stamp).await?)
            .context("the task succeeded, but the new object cannot be found")?,
    };
    op.checkpoint(&Checkpoint { id: Some(id.to_string()), ..Checkpoint::default() }).await?;
    Ok(declared.with_id(id))
}

pub(super) async fn recover<R: Stamped>(
    object: &R,
    api: &Connection,
    intent: &Intent,
) -> Result<Recovery<R>> {
    api.forget();
    let checkpoint = Checkpoint::of(intent)?;
    let mut object = match &checkpoint.id {
        Some(id) => object.with_id(id.parse()?),
        None => object.clone(),
    };
    let awaited = match (&checkpoint.task, object.id()) {
        (Some(task), _) => unfinished(api, task).await?,
        (None, id) => {
            let ids =
                [id.map(R::Id::to_string), object.edge_gateway().map(|edge| edge.to_string())];
            let ids: Vec<_> = ids.into_iter().flatten().collect();
            task_at_work(api, &ids, id.is_none().then(|| object.name())).await?
        }
    };
    if let Some(awaited) = awaited {
        return Ok(Recovery::Running(awaited));
    }
    if object.id().is_none() {
        match object.find(api, &stamp(intent.token())).await? {
            Some(id) => object = object.with_id(id),
            None => return Ok(Recovery::Absent),
        }
    }
    Ok(match object.read(api, intent.reading()).await? {
        None => Recovery::Absent,
        Some(found) if intent.verb() == Verb::Create && found.is_broken(api).await? => {
            Recovery::Broken(found)
        }
        Some(found) => Recovery::Ours(found),
    })
}

async fn unfinished(api: &Connection, id: &TaskId) -> Result<Option<String>> {
    match api.client().task(id).await {
        Ok(task) => Ok(task.outcome.is_none().then(|| awaited(&task.operation))),
        // Old tasks are purged.
        Err(error) if error.is_not_found_or_denied() => Ok(None),
        Err(error) => Err(error.into()),
    }
}

/// An unfinished task on one of `ids`, or on something whose name starts with `name`, as that of a
/// standalone VM's hidden vApp does. It may be ours, started by a request whose reply was lost.
pub(super) async fn task_at_work(
    api: &Connection,
    ids: &[String],
    name: Option<&str>,
) -> Result<Option<String>> {
    let uuids: Vec<&str> = ids.iter().filter_map(|id| id.rsplit(':').next()).collect();
    let tasks = api.client().unfinished_tasks().await?;
    let found = tasks.iter().find(|task| {
        uuids.iter().any(|uuid| task.object.contains(uuid))
            || name.is_some_and(|name| task.object_name.starts_with(name))
    });
    Ok(found.map(|task| awaited(&task.operation)))
}

pub(super) fn awaited(operation: &str) -> String {
    format!("the task {}", iac_core::text::printable(operation))
}

/// The description as the stack sees it.
pub(super) fn description(found: &str) -> Option<String> {
    Some(if is_stamp(found) { String::new() } else { found.to_owned() })
}
