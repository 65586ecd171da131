//! A file on a datastore, however it got there.

use std::collections::BTreeSet;

use iac_core::backend::{Found, FromText, Operation, Resource, Review, TerraformEntry};
use iac_core::{Error, FieldPath, Result};

use crate::api::{TaskFilter, TaskStatus};
use crate::resources::site::{require_datastore, require_node};
use crate::resources::task::finish;
use crate::resources::vm::seed::is_seed;
use crate::{Connection, ContentType, VolumeId};

pub(crate) const IMPORT_FORMS: &[&str] = &["NODE/DATASTORE:CONTENT/FILE"];

pub(crate) struct Stored {
    pub node: String,
    pub volume: VolumeId,
}

impl Stored {
    pub(crate) async fn parse(id: &str, api: &Connection) -> Result<Self> {
        let parts = id.trim().split_once('/').filter(|(node, _)| !node.contains(':'));
        let Some((node, Ok(volume))) = parts.map(|(node, it)| (node, VolumeId::from_text(it)))
        else {
            return Err(Error::new(format!("{id:?} does not name a file"))
                .with_detail("Write one like pve1/local:iso/installer.iso."));
        };
        require_node(api, node).await?;
        Ok(Self { node: node.to_owned(), volume })
    }

    pub(crate) fn id(&self) -> String {
        format!("{}/{}", self.node, self.volume)
    }

    pub(crate) fn id_of(entry: TerraformEntry<'_>) -> Result<String> {
        Ok(format!("{}/{}", entry.text("node_name")?, entry.text("id")?))
    }

    pub(crate) fn content_and_name(&self) -> Result<(ContentType, String)> {
        let content = self.volume.folder().and_then(ContentType::parse).ok_or_else(|| {
            Error::new(format!("the API cannot write {}", self.volume)).with_detail(
                "It takes only `iso`, `import` and `vztmpl` content. To use a snippet, name it in \
                 a VM's `cloud_init` and leave it undeclared.",
            )
        })?;
        Ok((content, self.volume.as_str().split_once('/').unwrap_or_default().1.to_owned()))
    }

    /// What no other file has: the volume id, after the node unless the datastore is shared.
    pub(crate) async fn location(&self, api: &Connection) -> Result<String> {
        let is_shared = api.facts.is_shared(&self.node, self.volume.datastore()).await?;
        Ok(if is_shared { self.volume.to_string() } else { self.id() })
    }

    /// `None` if there is no such file.
    pub(crate) async fn size(&self, api: &Connection) -> Result<Option<u64>> {
        let (datastore, content) =
            (self.volume.datastore(), self.volume.folder().unwrap_or_default());
        let listing = match api.facts.files(&self.node, datastore, content).await {
            Err(error) if error.is_storage_not_found() => return Ok(None),
            listing => listing?,
        };
        let listed = listing.iter().find(|listed| listed.id == self.volume.as_str());
        if listed.is_none() {
            // A listing also hides files whose content type has been switched off.
            require_datastore(api, &self.node, datastore, content).await?;
        }
        Ok(listed.map(|listed| listed.size.unwrap_or_default()))
    }

    pub(crate) async fn size_now(&self, api: &Connection) -> Result<Option<u64>> {
        api.facts.forget_files();
        self.size(api).await
    }

    pub(crate) async fn remove(&self, api: &Connection, op: &Operation) -> Result<()> {
        let storage = api.client().storage(&self.node, self.volume.datastore());
        let outcome = finish(api, op, &storage.delete_volume(self.volume.as_str()).await?).await;
        api.facts.forget_files();
        Ok(outcome?)
    }

    /// Whether a deletion on its node, which may be its own, has yet to end.
    pub(crate) async fn may_be_leaving(&self, api: &Connection) -> Result<bool> {
        let tasks =
            api.client().tasks(&self.node, &TaskFilter::new().active().kind("imgdel")).await?;
        Ok(tasks.iter().any(|task| task.status == TaskStatus::Running))
    }

    pub(crate) fn name_is_taken(&self) -> Error {
        let Self { node, volume } = self;
        Error::new(format!("{node} already has {volume}, which this resource did not make")).with_detail(
            "Import it, choose another `file_name`, or set `overwrite_unmanaged` to replace it.",
        )
    }
}

/// Says that `R` stands for the file at `location`. The engine compares identities within a type.
pub(crate) fn claim<R: Resource>(
    location: &str,
    field: impl Into<FieldPath>,
    review: &mut Review<'_, R>,
    api: &Connection,
) {
    review.claim(field, format!("the file {location}"));
    api.facts.declare_entry(R::TYPE_NAME, location);
}

/// Refuses to delete the file at `location` while an `R` stands for it.
pub(crate) fn refuse_if_claimed_by<R: Resource>(location: &str, api: &Connection) -> Result<()> {
    if !api.facts.declares_entry(R::TYPE_NAME, location) {
        return Ok(());
    }
    Err(Error::new(format!(
        "this would delete {location}, which is declared as a {}",
        R::TYPE_NAME
    ))
    .with_detail("Drop this address with `forget`, or give the other another `file_name`."))
}

/// Whether an upload may be landing. Its task names no file, and runs where the request arrived.
pub(crate) async fn is_upload_running(api: &Connection) -> Result<bool> {
    for node in api.facts.nodes().await?.iter().filter(|node| node.online) {
        let filter = TaskFilter::new().active().kind("imgcopy");
        let tasks = api.client().tasks(&node.name, &filter).await?;
        if tasks.iter().any(|task| task.status == TaskStatus::Running) {
            return Ok(true);
        }
    }
    Ok(false)
}

/// The files that the stack has not declared, each once, but for those that belong to a VM.
pub(crate) async fn discover(api: &Connection) -> Result<Vec<Found>> {
    let (mut found, mut shared) = (Vec::new(), BTreeSet::new());
    for node in api.facts.nodes().await?.iter().filter(|node| node.online) {
        for storage in api.facts.storages(&node.name).await?.iter().filter(|it| it.active) {
            if storage.shared && !shared.insert(storage.name.clone()) {
                continue;
            }
            for content in storage.content.iter().filter(|it| ContentType::parse(it).is_some()) {
                for file in api.facts.files(&node.name, &storage.name, content).await?.iter() {
                    let Ok(volume) = VolumeId::from_text(&file.id) else { continue };
                    let declared_on = api.facts.declared_nodes(&volume);
                    let is_declared = declared_on.contains(&Some(node.name.clone()))
                        || (storage.shared && !declared_on.is_empty());
                    if !is_declared && !is_seed(&file.id) {
                        let name = file.id.rsplit('/').next().unwrap_or_default();
                        found.push(Found::new(format!("{}/{volume}", node.name), name));
                    }
                }
            }
        }
    }
    Ok(found)
}
