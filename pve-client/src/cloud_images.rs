//! A module that downloads the images listed in a file.
//!
//! ```yaml
//! global:
//!   node_name: pve1
//!   datastore_id: local
//! images:
//!   debian_13:
//!     url: https://images.example/debian-13-generic-amd64.qcow2
//!   ubuntu_24_04:
//!     enabled: false
//!     url: https://images.example/noble-server-cloudimg-amd64.img
//!     file_name: ubuntu-24.04.qcow2
//!     datastore_id: fast-ssd
//! ```
//!
//! ```
//! use iac_core::prelude::*;
//! use pve_client::cloud_images;
//!
//! fn images(s: &Scope, config: &cloud_images::Config) -> Result<()> {
//!     let files = cloud_images::declare(&s.module("cloud_images"), config);
//!     s.output("files", files.list(|file| file.file_name()));
//!     Ok(())
//! }
//! ```

use iac_core::{Instances, Scope};
use indexmap::IndexMap;
use serde::Deserialize;

use crate::{ChecksumAlgorithm, ContentType, Decompression, DownloadFile, DownloadFileRef};

const DEFAULT_TIMEOUT_SECONDS: u32 = 3600;

/// The whole file.
#[derive(Clone, Debug, Deserialize)]
#[serde(deny_unknown_fields)]
#[non_exhaustive]
pub struct Config {
    /// What holds for every image that does not say otherwise.
    pub global: Global,
    /// The images, by a name of your choice.
    pub images: IndexMap<String, Image>,
}

/// The defaults for all images.
#[derive(Clone, Debug, Deserialize)]
#[serde(deny_unknown_fields)]
#[non_exhaustive]
pub struct Global {
    /// [`DownloadFile::node`].
    pub node_name: String,
    /// [`DownloadFile::datastore`].
    pub datastore_id: String,
    /// [`DownloadFile::upload_timeout`], here 3600 seconds by default.
    pub upload_timeout: Option<u32>,
    /// [`DownloadFile::overwrite`], here off by default.
    pub overwrite: Option<bool>,
    /// [`DownloadFile::overwrite_unmanaged`].
    pub overwrite_unmanaged: Option<bool>,
}

/// One image. Only its `url` is required.
#[derive(Clone, Debug, Deserialize)]
#[serde(deny_unknown_fields)]
#[non_exhaustive]
pub struct Image {
    /// Whether it is wanted, as it is by default. Switching it off deletes the file.
    pub enabled: Option<bool>,
    /// [`DownloadFile::url`].
    pub url: String,
    /// [`DownloadFile::content_type`].
    pub content_type: Option<ContentType>,
    /// [`DownloadFile::file_name`].
    pub file_name: Option<String>,
    /// [`DownloadFile::checksum`].
    pub checksum: Option<String>,
    /// [`DownloadFile::checksum_url`].
    pub checksum_url: Option<String>,
    /// [`DownloadFile::checksum_algorithm`].
    pub checksum_algorithm: Option<ChecksumAlgorithm>,
    /// [`DownloadFile::decompression`]. It may also be called `compression`.
    #[serde(alias = "compression")]
    pub decompression_algorithm: Option<Decompression>,
    /// [`DownloadFile::verify_certificates`].
    pub verify: Option<bool>,
    /// In place of [`Global::node_name`].
    pub node_name: Option<String>,
    /// In place of [`Global::datastore_id`].
    pub datastore_id: Option<String>,
    /// In place of [`Global::upload_timeout`].
    pub upload_timeout: Option<u32>,
    /// In place of [`Global::overwrite`].
    pub overwrite: Option<bool>,
    /// In place of [`Global::overwrite_unmanaged`].
    pub overwrite_unmanaged: Option<bool>,
}

/// Declares `proxmox_virtual_environment_download_file.cloud_images["NAME"]` for each enabled image.
#[track_caller]
pub fn declare(scope: &Scope, config: &Config) -> Instances<DownloadFileRef> {
    let global = &config.global;
    let enabled = config.images.iter().filter(|(_, image)| image.enabled != Some(false));
    scope.for_each("cloud_images", enabled, |_, image| {
        let timeout = image.upload_timeout.or(global.upload_timeout);
        DownloadFile::builder()
            .node(image.node_name.as_ref().unwrap_or(&global.node_name))
            .datastore(image.datastore_id.as_ref().unwrap_or(&global.datastore_id))
            .url(&image.url)
            .content_type(image.content_type)
            .file_name(&image.file_name)
            .checksum(&image.checksum)
            .checksum_url(&image.checksum_url)
            .checksum_algorithm(image.checksum_algorithm)
            .decompression(image.decompression_algorithm)
            .verify_certificates(image.verify)
            .upload_timeout(timeout.unwrap_or(DEFAULT_TIMEOUT_SECONDS))
            .overwrite(image.overwrite.or(global.overwrite).unwrap_or(false))
            .overwrite_unmanaged(image.overwrite_unmanaged.or(global.overwrite_unmanaged))
    })
}
