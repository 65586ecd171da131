//! `proxmox_virtual_environment_file`.

mod review;
mod source;
pub(super) mod stored;
mod transfer;

use std::path::PathBuf;
use std::time::Duration;

use iac_core::backend::{
    Intent, Operation, Reading, Recovery, Resource, Review, Schema, TerraformEntry, Types, Verb,
    async_trait,
};
use iac_core::{Context, Result};
use stored::Stored;

use crate::{ChecksumAlgorithm, Connection, ContentType, Proxmox, VolumeId};

const DEFAULT_TIMEOUT_SECONDS: u32 = 1800;

pub(crate) fn register(types: &mut Types<Proxmox>) {
    types.add::<UploadFile>();
}

/// A local file that is uploaded to a datastore: a disk image, an ISO or a container template.
///
/// ```
/// use pve_client::UploadFile;
///
/// let golden = UploadFile::builder().node("pve1").datastore("local").source("out/golden.qcow2");
/// ```
#[derive(Clone, Debug, Schema)]
#[non_exhaustive]
pub struct UploadFile {
    /// The node that gets it.
    #[iac(replace)]
    pub node: String,
    /// The datastore that keeps it.
    #[iac(replace)]
    pub datastore: String,
    /// The path of the local file. Other content is uploaded again; another path alone is not.
    #[iac(write_only)]
    pub source: String,
    /// What it is for. By default, what its name's ending suggests.
    #[iac(computed, replace)]
    pub content_type: Option<ContentType>,
    /// Its name on the datastore. By default, that of the source.
    #[iac(computed, replace)]
    pub file_name: Option<String>,
    /// Its digest, bare or as `sha256:HEX`. By default every plan reads the source to find it. With
    /// one, the source is needed only for an upload.
    #[iac(write_only)]
    pub checksum: Option<String>,
    /// The checksum's algorithm. By default, what its prefix or its length says, or SHA-256.
    #[iac(write_only)]
    pub checksum_algorithm: Option<ChecksumAlgorithm>,
    /// Whether to replace a file of this name that the stack did not make. Off by default.
    #[iac(write_only)]
    pub overwrite_unmanaged: Option<bool>,
    /// How long the upload may take. 1800 seconds by default.
    #[iac(write_only, unit = "s")]
    pub upload_timeout: Option<u32>,
    /// What a disk's `import_from` or a CD drive's `iso` takes.
    #[iac(output)]
    pub volume_id: Option<VolumeId>,
    /// The volume id, after the node's name unless the datastore is shared.
    #[iac(output, identity)]
    pub location: String,
    /// Its size now, in bytes.
    #[iac(output)]
    pub size: u64,
    /// Its size when it was uploaded, in bytes.
    #[iac(output)]
    pub uploaded_size: u64,
}

impl UploadFile {
    fn stored(&self) -> Result<Stored> {
        let volume = self.volume_id.clone().context("the file's volume id is not known")?;
        Ok(Stored { node: self.node.clone(), volume })
    }

    fn path(&self) -> PathBuf {
        self.source.clone().into()
    }
}

#[async_trait]
impl Resource for UploadFile {
    const TYPE_NAME: &'static str = "proxmox_virtual_environment_file";
    const IMPORT_FORMS: &'static [&'static str] = stored::IMPORT_FORMS;
    const TERRAFORM_IGNORES: &'static [&'static str] = &["source_file"];
    type Provider = Proxmox;

    fn review(planned: &UploadFilePlan, review: &mut Review<'_, Self>) {
        review::declaration(planned, review);
    }

    async fn check(
        planned: &UploadFilePlan,
        review: &mut Review<'_, Self>,
        api: &Connection,
    ) -> Result<()> {
        review::against_cluster(planned, review, api).await
    }

    async fn check_delete(&self, api: &Connection) -> Result<Vec<String>> {
        stored::refuse_if_claimed_by::<crate::DownloadFile>(&self.location, api)
            .map(|()| Vec::new())
    }

    async fn create(&self, api: &Connection, op: &Operation) -> Result<Self> {
        transfer::upload(self, api, op).await
    }

    async fn read(&self, api: &Connection, _: &Reading) -> Result<Option<Self>> {
        Ok(self.stored()?.size(api).await?.map(|size| Self { size, ..self.clone() }))
    }

    async fn update(&self, _: &Self, _: &Connection, _: &Operation) -> Result<Self> {
        Ok(self.clone())
    }

    async fn delete(&self, api: &Connection, op: &Operation) -> Result<()> {
        self.stored()?.remove(api, op).await
    }

    async fn recover(&self, api: &Connection, intent: &Intent) -> Result<Recovery<Self>> {
        transfer::recover(self, api, intent).await
    }

    fn timeout(&self, _: Verb) -> Duration {
        Duration::from_secs(self.upload_timeout.unwrap_or(DEFAULT_TIMEOUT_SECONDS).into())
    }

    async fn import(id: &str, api: &Connection, _: &Reading) -> Result<Option<Self>> {
        let stored = Stored::parse(id, api).await?;
        let (content, name) = stored.content_and_name()?;
        let Some(size) = stored.size(api).await? else { return Ok(None) };
        Ok(Some(Self {
            location: stored.location(api).await?,
            datastore: stored.volume.datastore().to_owned(),
            source: String::new(),
            content_type: Some(content),
            file_name: Some(name),
            checksum: None,
            checksum_algorithm: None,
            overwrite_unmanaged: None,
            upload_timeout: None,
            node: stored.node,
            volume_id: Some(stored.volume),
            size,
            uploaded_size: size,
        }))
    }

    async fn adopt(
        entry: TerraformEntry<'_>,
        api: &Connection,
        reading: &Reading,
    ) -> Result<Option<Self>> {
        Self::import(&Stored::id_of(entry)?, api, reading).await
    }

    async fn import_id(&self, _: &Connection) -> Result<Option<String>> {
        Ok(Some(self.stored()?.id()))
    }
}
