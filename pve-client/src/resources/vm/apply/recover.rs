//! Finding out what became of an operation whose end was not recorded.

use iac_core::Result;
use iac_core::backend::{Intent, Recovery, Verb};
use serde::{Deserialize, Serialize};

use super::{Found, addresses, find, seed};
use crate::api::{TaskFilter, TaskStatus, Upid};
use crate::resources::file::stored::is_upload_running;
use crate::resources::vm::config::{marker, uuid};
use crate::{Connection, Vm};

/// The tasks that an operation starts on a VM that exists. A clone counts for its source.
const CHANGING_TASKS: [&str; 9] = [
    "qmconfig",
    "resize",
    "qmmove",
    "qmigrate",
    "qmstart",
    "qmshutdown",
    "qmtemplate",
    "qmdestroy",
    "qmcreate",
];

/// The status of a task whose process was killed, or whose node went down.
const DIED: &str = "unexpected status";

/// Written before each request that could make the VM.
#[derive(Serialize, Deserialize)]
pub(super) struct Checkpoint {
    pub vmid: u32,
    pub node: String,
    pub task: Option<String>,
    /// A clone's UUID, once the clone is known to be ours.
    pub uuid: Option<String>,
}

/// Written by an update before it uploads an ISO.
#[derive(Serialize, Deserialize)]
pub(super) struct Uploading {
    pub uploading: bool,
}

pub(crate) async fn recover(vm: &Vm, api: &Connection, intent: &Intent) -> Result<Recovery<Vm>> {
    api.facts.forget_guests();
    let is_creation = intent.verb() == Verb::Create;
    let may_have_uploaded = match intent.verb() {
        Verb::Create => vm.has_custom_data(),
        Verb::Update => intent.checkpoint::<Uploading>()?.is_some(),
        Verb::Delete => false,
    };
    if may_have_uploaded && is_upload_running(api).await? {
        return Ok(Recovery::Running("an upload".to_owned()));
    }
    let found = match if is_creation { intent.checkpoint::<Checkpoint>()? } else { None } {
        Some(checkpoint) => match fate_of_creation(&checkpoint, intent.token(), api).await? {
            Recovery::Ours(found) => Some(found),
            Recovery::Running(what) => return Ok(Recovery::Running(what)),
            Recovery::Ambiguous(why) => return Ok(Recovery::Ambiguous(why)),
            _ => None,
        },
        None if is_creation => None,
        None => find::refresh(vm, api).await?.map(|(found, _)| found),
    };
    let Some(Found { handle, .. }) = found else { return Ok(Recovery::Absent) };
    let filter = TaskFilter::new().active().vmid(handle.vmid());
    if let Some(task) = running_task(api, handle.node(), &filter, &CHANGING_TASKS).await? {
        return Ok(Recovery::Running(format!("the task {} of VM {}", task.kind(), handle.vmid())));
    }
    // A task may have ended since the VM was read.
    let Some(found) = find::by_id(api, handle.vmid(), handle.node()).await? else {
        return Ok(Recovery::Absent);
    };
    let mut observed = found.observe(vm, found.is_running().await?);
    find::complete(&mut observed, api).await?;
    if may_have_uploaded {
        seed::find_leftovers(&mut observed, api).await?;
        // The data may have been declared otherwise since, and no ISO can be read back.
        observed.cloud_init_outdated |= is_creation;
    }
    if is_creation && vm.clone_of.is_some() {
        observed.forget_password();
    }
    if intent.reading().wants(Vm::IPV4) || intent.reading().wants(Vm::ADDRESSES) {
        // Not being allowed to ask must not keep the VM out of state.
        let _ = addresses::ask_once(&mut observed, &found.handle).await;
    }
    Ok(Recovery::Ours(observed))
}

impl Vm {
    /// A clone's password may still be its source's, which reads the same.
    pub(super) fn forget_password(&mut self) {
        self.cloud_init.iter_mut().for_each(|settings| settings.password = None);
    }
}

/// Whether the checkpoint's id holds a VM that the operation with `token` made.
pub(super) async fn fate_of_creation(
    checkpoint: &Checkpoint,
    token: &str,
    api: &Connection,
) -> Result<Recovery<Found>> {
    let Checkpoint { vmid, node, .. } = checkpoint;
    let still_running = || Ok(Recovery::Running(format!("the creation of VM {vmid}")));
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
        let kinds = ["qmcreate", "qmclone", "qmrestore"];
        creating = running_task(api, node, &TaskFilter::new().active(), &kinds).await?;
    }
    let Some(found) = find::by_id(api, *vmid, node).await? else {
        // A clone claims its id only once its task has begun.
        let may_be_ours = creating.is_some_and(|task| task.kind() == "qmclone");
        return if may_be_ours { still_running() } else { Ok(Recovery::Absent) };
    };
    let options = &found.config.current;
    let present = uuid(options);
    let is_ours = present.as_deref() == Some(token)
        || (present.is_some() && present == checkpoint.uuid)
        || options.get("description").is_some_and(|text| text.trim() == marker(token));
    match found.config.lock.as_deref() {
        Some("create" | "clone") if creating.is_some() => still_running(),
        Some(lock @ ("create" | "clone"))
            if is_ours || (may_have_died && found.handle.node() == node) =>
        {
            Ok(Recovery::Ambiguous(format!(
                "VM {vmid} on {node} has the lock `{lock}`, and no task is seen at work on it. If \
                 its creation died, run `qm unlock {vmid}` and `qm destroy {vmid}` there"
            )))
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
