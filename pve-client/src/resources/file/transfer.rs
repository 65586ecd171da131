//! The calls that send a file, and that find out whether it arrived.

use std::sync::atomic::{AtomicU64, Ordering};

use iac_core::backend::{Intent, Operation, Recovery, Verb};
use iac_core::{Context, Error, Result};
use serde::{Deserialize, Serialize};

use super::UploadFile;
use super::stored::is_upload_running;
use crate::Connection;
use crate::api::{TaskStatus, Upid, Upload};
use crate::resources::task::finish;

/// Written once the file's name is known to be free.
#[derive(Serialize, Deserialize)]
struct Checkpoint {
    size: u64,
    task: Option<String>,
}

pub(super) async fn upload(
    file: &UploadFile,
    api: &Connection,
    op: &Operation,
) -> Result<UploadFile> {
    let stored = file.stored()?;
    let size = file.path().metadata().context(format_args!("cannot read {:?}", file.source))?.len();
    // Proxmox would overwrite it without a word.
    if stored.size_now(api).await?.is_some() {
        if file.overwrite_unmanaged != Some(true) {
            return Err(stored.name_is_taken());
        }
        stored.remove(api, op).await?;
    }
    let (content, name) = stored.content_and_name()?;
    let (algorithm, hex) =
        file.checksum_algorithm.zip(file.checksum.as_ref()).context("the plan has no checksum")?;
    let upload = Upload::file(file.path(), content.as_str(), &name).timeout(op.timeout());
    let upload = upload.checksum(algorithm.as_str(), hex);

    op.checkpoint(&Checkpoint { size, task: None }).await?;
    let shown = AtomicU64::new(u64::MAX);
    let progress = |sent: u64, total: u64| {
        let percent = sent.saturating_mul(100) / total.max(1);
        if shown.swap(percent, Ordering::Relaxed) != percent {
            op.progress(format!("uploaded {percent}% of {} MiB", size.div_ceil(1 << 20)));
        }
    };
    let task = api.client().storage(&file.node, &file.datastore).upload(&upload, progress).await?;
    op.checkpoint(&Checkpoint { size, task: Some(task.to_string()) }).await?;
    finish(api, op, &task).await.map_err(|error| {
        let advice =
            error.is_checksum_mismatch().then_some("The source may have changed since the plan.");
        advice.into_iter().fold(Error::from(error), Error::with_detail)
    })?;
    let size =
        stored.size_now(api).await?.context("the upload succeeded, but the file is not there")?;
    arrived(file, size, api).await
}

async fn arrived(file: &UploadFile, size: u64, api: &Connection) -> Result<UploadFile> {
    let location = file.stored()?.location(api).await?;
    Ok(UploadFile { size, uploaded_size: size, location, ..file.clone() })
}

pub(super) async fn recover(
    file: &UploadFile,
    api: &Connection,
    intent: &Intent,
) -> Result<Recovery<UploadFile>> {
    let stored = file.stored()?;
    if intent.verb() != Verb::Create {
        if stored.may_be_leaving(api).await? {
            return Ok(Recovery::Running(format!("a deletion on {}", file.node)));
        }
        let size = stored.size_now(api).await?;
        return Ok(size
            .map_or(Recovery::Absent, |size| Recovery::Ours(UploadFile { size, ..file.clone() })));
    }
    let Some(checkpoint) = intent.checkpoint::<Checkpoint>()? else { return Ok(Recovery::Absent) };
    let is_running = match checkpoint.task.and_then(|task| task.parse::<Upid>().ok()) {
        Some(task) => match api.client().task_status(&task).await {
            Err(error) if error.is_task_not_found() => false,
            status => status? == TaskStatus::Running,
        },
        None => is_upload_running(api).await?,
    };
    if is_running {
        return Ok(Recovery::Running(format!("the upload of {}", stored.volume)));
    }
    Ok(match stored.size_now(api).await? {
        None => Recovery::Absent,
        Some(size) if size == checkpoint.size => Recovery::Ours(arrived(file, size, api).await?),
        Some(size) => Recovery::Ambiguous(format!(
            "{} has {size} bytes, and the upload had {}. If it is what is left of that, delete it",
            stored.id(),
            checkpoint.size
        )),
    })
}
