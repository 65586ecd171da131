//! Finding out what became of an operation on a guest whose end was not recorded.

use iac_core::Result;
use iac_core::backend::{Intent, Operation, Recovery, Verb};
use serde::{Deserialize, Serialize};

use super::{Found, by_id};
use crate::Connection;
use crate::api::{GuestKind, TaskFilter, TaskStatus, Upid};
use crate::resources::vm::config::{marker, uuid};

/// The tasks that an operation starts on a guest that exists. A clone counts for its source.
const CHANGING_TASKS: &str = "resize qmconfig qmmove qmigrate qmstart qmshutdown qmtemplate \
    qmdestroy qmcreate move_volume vzmigrate vzstart vzshutdown vztemplate vzdestroy vzcreate";

/// The status of a task whose process was killed, or whose node went down.
const DIED: &str = "unexpected status";

/// Written before each request that could make the guest.
#[derive(Serialize, Deserialize)]
pub(super) struct Checkpoint {
    pub vmid: u32,
    pub node: String,
    pub task: Option<String>,
    /// The guest's [`fingerprint`], once it is known to be ours.
    pub uuid: Option<String>,
}

/// A VM's UUID. A container has none, and goes by its host name.
fn fingerprint(found: &Found) -> Option<String> {
    match found.handle.kind() {
        GuestKind::Container => found.config.current.get("hostname").map(str::to_owned),
        _ => uuid(&found.config.current),
    }
}

/// Records that a new guest is ours, before the marker in its description is removed.
pub(crate) async fn prove(found: &Found, op: &Operation) -> Result<()> {
    let (vmid, node) = (found.handle.vmid(), found.handle.node().to_owned());
    op.checkpoint(&Checkpoint { vmid, node, task: None, uuid: fingerprint(found) }).await
}

/// The guest of `intent` once no task is changing it, or else the answer to give.
///
/// `existing` is the guest of an update or a deletion. That of a creation is looked up here.
pub(crate) async fn at_rest<R>(
    kind: GuestKind,
    existing: Option<Found>,
    intent: &Intent,
    api: &Connection,
) -> Result<Result<Found, Recovery<R>>> {
    let checkpoint = if intent.verb() == Verb::Create { intent.checkpoint()? } else { None };
    let found = match checkpoint {
        Some(checkpoint) => match fate_of_creation(kind, &checkpoint, intent.token(), api).await? {
            Recovery::Ours(found) => Some(found),
            Recovery::Running(what) => return Ok(Err(Recovery::Running(what))),
            Recovery::Ambiguous(why) => return Ok(Err(Recovery::Ambiguous(why))),
            _ => None,
        },
        None => existing,
    };
    let Some(Found { handle, .. }) = found else { return Ok(Err(Recovery::Absent)) };
    let (node, vmid) = (handle.node(), handle.vmid());
    let kinds: Vec<&str> = CHANGING_TASKS.split(' ').collect();
    if let Some(task) =
        running_task(api, node, &TaskFilter::new().active().vmid(vmid), &kinds).await?
    {
        let what = format!("the task {} of {} {vmid}", task.kind(), kind.noun());
        return Ok(Err(Recovery::Running(what)));
    }
    // A task may have ended since the guest was read.
    Ok(by_id(api, kind, vmid, node).await?.ok_or(Recovery::Absent))
}

/// Whether the checkpoint's id holds a guest that the operation with `token` made.
pub(super) async fn fate_of_creation(
    kind: GuestKind,
    checkpoint: &Checkpoint,
    token: &str,
    api: &Connection,
) -> Result<Recovery<Found>> {
    let Checkpoint { vmid, node, .. } = checkpoint;
    let (noun, tool) = (kind.noun(), if kind == GuestKind::Vm { "qm" } else { "pct" });
    let still_running = || Ok(Recovery::Running(format!("the creation of {noun} {vmid}")));
    let task = checkpoint.task.as_ref().and_then(|task| task.parse::<Upid>().ok());
    // Whether a lock on the id could be the leftover of a task of ours that did not clean up.
    let mut may_have_died = task.is_none() && checkpoint.uuid.is_none();
    // Listed first, so that a lock which is seen afterwards cannot belong to a task that has ended.
    let mut creating = None;
    if let Some(task) = &task {
        match api.client().task_status(task).await {
            Ok(TaskStatus::Running) => return still_running(),
            Ok(status) => may_have_died = status == TaskStatus::Failed(DIED.to_owned()),
            Err(error) if error.is_task_not_found() => may_have_died = true,
            Err(error) => return Err(error.into()),
        }
    } else if may_have_died {
        let kinds = ["qmcreate", "qmclone", "qmrestore", "vzcreate", "vzclone", "vzrestore"];
        creating = running_task(api, node, &TaskFilter::new().active(), &kinds).await?;
    }
    let Some(found) = by_id(api, kind, *vmid, node).await? else {
        // A VM's clone claims its id only once its task has begun.
        let may_be_ours =
            kind == GuestKind::Vm && creating.is_some_and(|task| task.kind() == "qmclone");
        return if may_be_ours { still_running() } else { Ok(Recovery::Absent) };
    };
    let options = &found.config.current;
    let present = fingerprint(&found);
    let is_ours = present.as_deref() == Some(token)
        || (present.is_some() && present == checkpoint.uuid)
        || options.get("description").is_some_and(|text| text.trim() == marker(token));
    match found.config.lock.as_deref() {
        Some("create" | "clone") if creating.is_some() => still_running(),
        Some(lock @ ("create" | "clone"))
            if is_ours || (may_have_died && found.handle.node() == node) =>
        {
            Ok(Recovery::Ambiguous(format!(
                "{noun} {vmid} on {node} has the lock `{lock}`, and no task is seen at work on it. If \
                 its creation died, run `{tool} unlock {vmid}` and `{tool} destroy {vmid}` there"
            )))
        }
        // A container loses its lock before its task has ended.
        _ if creating.as_ref().is_some_and(|task| task.vmid() == Some(*vmid)) && is_ours => {
            still_running()
        }
        _ if is_ours => Ok(Recovery::Ours(found)),
        _ => Ok(Recovery::Absent),
    }
}

async fn running_task(
    api: &Connection,
    node: &str,
    filter: &TaskFilter,
    kinds: &[&str],
) -> Result<Option<Upid>> {
    let tasks = api.client().tasks(node, filter).await?.into_iter();
    let mut running = tasks.filter(|task| task.status == TaskStatus::Running).map(|task| task.upid);
    Ok(running.find(|task| kinds.contains(&task.kind())))
}
