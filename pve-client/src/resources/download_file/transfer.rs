//! The calls that fetch, find and remove a file.

use iac_core::backend::{Intent, Operation, Recovery, Verb};
use iac_core::{Context, Error, Result};
use serde::{Deserialize, Serialize};

use super::DownloadFile;
use crate::Connection;
use crate::api::{self, Download, TaskFilter, TaskStatus, Upid};
use crate::resources::file::stored::Stored;
use crate::resources::task::finish;

/// How far back to look for a download whose reply was lost.
const TASKS_SEARCHED: usize = 500;

/// Written once the file's name is known to be free.
#[derive(Serialize, Deserialize)]
struct Checkpoint {
    task: Option<String>,
    /// Who asks for the download. Someone else may be the one to recover it.
    user: Option<String>,
}

impl DownloadFile {
    pub(super) fn stored(&self) -> Result<Stored> {
        let volume = self.volume_id.clone().context("the file's volume id is not known")?;
        Ok(Stored { node: self.node.clone(), volume })
    }

    fn content(&self) -> &'static str {
        self.content_type.map(|content| content.as_str()).unwrap_or_default()
    }

    fn name(&self) -> &str {
        self.file_name.as_deref().unwrap_or_default()
    }

    async fn send(&self, api: &Connection) -> api::Result<Upid> {
        let mut download = Download::new(&self.url, self.content(), self.name());
        if let (Some(algorithm), Some(hex)) = (self.checksum_algorithm, &self.checksum) {
            download = download.checksum(algorithm.as_str(), hex);
        }
        if let Some(packing) = self.decompression {
            download = download.decompress(packing.as_str());
        }
        if let Some(verify) = self.verify_certificates {
            download = download.verify_certificates(verify);
        }
        api.client().storage(&self.node, &self.datastore).download(&download).await
    }
}

pub(super) async fn observe(file: &DownloadFile, api: &Connection) -> Result<Option<DownloadFile>> {
    Ok(file.stored()?.size(api).await?.map(|size| DownloadFile { size, ..file.clone() }))
}

async fn observe_now(file: &DownloadFile, api: &Connection) -> Result<Option<DownloadFile>> {
    api.facts.forget_files();
    observe(file, api).await
}

async fn just_downloaded(file: &DownloadFile, api: &Connection) -> Result<Option<DownloadFile>> {
    let location = file.stored()?.location(api).await?;
    let found = observe_now(file, api).await?;
    Ok(found.map(|found| DownloadFile { downloaded_size: found.size, location, ..found }))
}

pub(super) async fn download(
    file: &DownloadFile,
    api: &Connection,
    op: &Operation,
) -> Result<DownloadFile> {
    // Proxmox never overwrites, and takes a file with the right checksum for a finished download.
    if observe_now(file, api).await?.is_some() {
        if file.overwrite_unmanaged != Some(true) {
            return Err(file.stored()?.name_is_taken());
        }
        file.stored()?.remove(api, op).await?;
    }
    let mut checkpoint = Checkpoint { task: None, user: api.client().user().map(str::to_owned) };
    let earlier = latest_download(file, api, &checkpoint).await?.map(|task| task.upid);
    op.checkpoint(&checkpoint).await?;
    let task = match file.send(api).await {
        // Only the reply may have been lost.
        Err(error) if error.is_uncertain() => {
            let latest = latest_download(file, api, &checkpoint).await.ok().flatten();
            latest
                .map(|task| task.upid)
                .filter(|task| Some(task) != earlier.as_ref())
                .ok_or(error)?
        }
        sent => sent?,
    };
    checkpoint.task = Some(task.to_string());
    op.checkpoint(&checkpoint).await?;
    finish(api, op, &task).await.map_err(|error| {
        let is_mismatch = error.is_checksum_mismatch();
        let advice = "A URL with `latest` or `current` in it changes. Use that of one release.";
        is_mismatch.then_some(advice).into_iter().fold(Error::from(error), Error::with_detail)
    })?;
    just_downloaded(file, api).await?.context("the download succeeded, but the file is not there")
}

/// Given a checksum, Proxmox hashes the file that is there and downloads nothing.
pub(super) async fn verify(file: &DownloadFile, api: &Connection, op: &Operation) -> Result<()> {
    match finish(api, op, &file.send(api).await?).await {
        Err(error) if error.is_checksum_mismatch() => Err(Error::from(error).with_detail(
            "The stored file was kept. To download it again, give it another `file_name`.",
        )),
        outcome => Ok(outcome?),
    }
}

pub(super) async fn recover(
    file: &DownloadFile,
    api: &Connection,
    intent: &Intent,
) -> Result<Recovery<DownloadFile>> {
    let found = match (intent.verb(), intent.checkpoint::<Checkpoint>()?) {
        (Verb::Create, None) => None,
        (Verb::Create, Some(checkpoint)) => match download_status(file, api, checkpoint).await? {
            Some(TaskStatus::Running) => {
                return Ok(Recovery::Running(format!("the download of {}", file.name())));
            }
            Some(TaskStatus::Succeeded { .. }) => just_downloaded(file, api).await?,
            _ => None,
        },
        _ => {
            if file.stored()?.may_be_leaving(api).await? {
                return Ok(Recovery::Running(format!("a deletion on {}", file.node)));
            }
            observe_now(file, api).await?
        }
    };
    Ok(found.map_or(Recovery::Absent, Recovery::Ours))
}

/// The status of the checkpoint's task, or else of its user's latest download of that name.
async fn download_status(
    file: &DownloadFile,
    api: &Connection,
    checkpoint: Checkpoint,
) -> Result<Option<TaskStatus>> {
    let client = api.client();
    if let Some(task) = checkpoint.task.as_ref().and_then(|task| task.parse::<Upid>().ok()) {
        match client.task_status(&task).await {
            Err(error) if error.is_task_not_found() => {}
            status => return Ok(Some(status?)),
        }
    }
    Ok(latest_download(file, api, &checkpoint).await?.map(|task| task.status))
}

async fn latest_download(
    file: &DownloadFile,
    api: &Connection,
    checkpoint: &Checkpoint,
) -> Result<Option<api::Task>> {
    let filter = TaskFilter::new().kind("download").limit(TASKS_SEARCHED);
    let tasks = api.client().tasks(&file.node, &filter).await?;
    let latest = tasks.into_iter().find(|task| task.upid.id() == file.name());
    let is_ours =
        |task: &api::Task| checkpoint.user.as_deref().is_none_or(|user| user == task.upid.user());
    Ok(latest.filter(is_ours))
}
