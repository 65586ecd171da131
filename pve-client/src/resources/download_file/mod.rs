//! `proxmox_virtual_environment_download_file`.

pub(super) mod checksum;
pub(super) mod name;
mod review;
mod sums;
mod transfer;

use std::time::Duration;

pub use checksum::ChecksumAlgorithm;
use iac_core::Result;
use iac_core::backend::{
    Found, Intent, Operation, Reading, Recovery, Resource, Review, Schema, TerraformEntry, Verb,
    async_trait,
};
pub use name::{ContentType, Decompression};

use crate::resources::file::stored::{self, Stored};
use crate::{Connection, Proxmox, VolumeId};

const DEFAULT_TIMEOUT_SECONDS: u32 = 600;

/// A file that a node downloads to a datastore: a cloud image, an ISO or a container template.
///
/// ```
/// use pve_client::DownloadFile;
///
/// let ubuntu = DownloadFile::builder()
///     .node("pve1")
///     .datastore("local")
///     .url("https://images.example/noble-server-cloudimg-amd64.img")
///     .file_name("ubuntu-24.04.qcow2");
/// ```
#[derive(Clone, Debug, Schema)]
#[non_exhaustive]
pub struct DownloadFile {
    /// The node that downloads it.
    #[iac(replace)]
    pub node: String,
    /// The datastore that keeps it.
    #[iac(replace)]
    pub datastore: String,
    /// Where it comes from. Pass a secret value if the URL holds a password or a signature.
    /// It may be empty for a file that exists, and whose origin is not known.
    #[iac(create_only, replace, sensitive)]
    pub url: String,
    /// What it is for. By default, what its name's ending suggests.
    #[iac(computed, replace)]
    pub content_type: Option<ContentType>,
    /// Its name on the datastore. By default, the last part of the URL.
    #[iac(computed, replace)]
    pub file_name: Option<String>,
    /// The digest of the bytes before any decompression, bare or as `sha256:HEX`.
    ///
    /// Another digest downloads the file again. A first one verifies it where it lies.
    #[iac(write_only)]
    pub checksum: Option<String>,
    /// The URL of a list such as `SHA256SUMS`, in which each plan looks the checksum up. Like
    /// `url`, it may be a secret value.
    #[iac(write_only, sensitive)]
    pub checksum_url: Option<String>,
    /// The checksum's algorithm. By default, what its prefix or its length says.
    #[iac(write_only)]
    pub checksum_algorithm: Option<ChecksumAlgorithm>,
    /// How to unpack the download. Proxmox does this only for `iso` content.
    #[iac(create_only, replace)]
    pub decompression: Option<Decompression>,
    /// Whether the node checks the web server's certificate. It does by default.
    #[iac(write_only)]
    pub verify_certificates: Option<bool>,
    /// Whether to download again when the file's size has changed, on the datastore or, without a
    /// checksum, at the URL. On by default.
    #[iac(write_only)]
    pub overwrite: Option<bool>,
    /// Whether to replace a file of this name that the stack did not make. Off by default.
    #[iac(write_only)]
    pub overwrite_unmanaged: Option<bool>,
    /// How long the download may take. 600 seconds by default.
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
    /// Its size when it was downloaded, in bytes.
    #[iac(output)]
    pub downloaded_size: u64,
}

#[async_trait]
impl Resource for DownloadFile {
    const TYPE_NAME: &'static str = "proxmox_virtual_environment_download_file";
    const IMPORT_FORMS: &'static [&'static str] = stored::IMPORT_FORMS;
    const TERRAFORM_ALIASES: &'static [&'static str] = &["proxmox_download_file"];
    const TERRAFORM_IGNORES: &'static [&'static str] =
        &["url", "checksum", "checksum_algorithm", "decompression_algorithm"];
    type Provider = Proxmox;

    fn review(planned: &DownloadFilePlan, review: &mut Review<'_, Self>) {
        review::declaration(planned, review);
    }

    async fn check(
        planned: &DownloadFilePlan,
        review: &mut Review<'_, Self>,
        api: &Connection,
    ) -> Result<()> {
        review::against_cluster(planned, review, api).await
    }

    async fn check_delete(&self, api: &Connection) -> Result<Vec<String>> {
        stored::refuse_if_claimed_by::<crate::UploadFile>(&self.location, api).map(|()| Vec::new())
    }

    async fn create(&self, api: &Connection, op: &Operation) -> Result<Self> {
        transfer::download(self, api, op).await
    }

    async fn read(&self, api: &Connection, _: &Reading) -> Result<Option<Self>> {
        transfer::observe(self, api).await
    }

    async fn update(&self, prior: &Self, api: &Connection, op: &Operation) -> Result<Self> {
        if self.checksum.is_some() && prior.checksum.is_none() {
            transfer::verify(self, api, op).await?;
        }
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
            url: String::new(),
            content_type: Some(content),
            file_name: Some(name),
            checksum: None,
            checksum_url: None,
            checksum_algorithm: None,
            decompression: None,
            verify_certificates: None,
            overwrite: None,
            overwrite_unmanaged: None,
            upload_timeout: None,
            node: stored.node,
            volume_id: Some(stored.volume),
            size,
            downloaded_size: size,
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

    async fn discover(api: &Connection) -> Result<Vec<Found>> {
        stored::discover(api).await
    }
}
