//! What a plan says about a download.

use iac_core::Planned::{self, Known, Unknown, Unset};
use iac_core::backend::{FromText, Review};
use iac_core::{Effect, Error, Result};

use super::{ContentType, DownloadFile, DownloadFilePlan, checksum, name};
use crate::resources::site::{require_datastore, require_node};
use crate::{Connection, VolumeId};

type FileReview<'a> = Review<'a, DownloadFile>;

pub(super) fn declaration(planned: &DownloadFilePlan, review: &mut FileReview<'_>) {
    name_and_content(planned, review);
    normalise_checksum(planned, review);
    if planned.upload_timeout == Known(0) {
        review.error(DownloadFile::UPLOAD_TIMEOUT, "a download needs more than 0 seconds");
    }
}

fn name_and_content(planned: &DownloadFilePlan, review: &mut FileReview<'_>) {
    let url = match planned.url.known().map(|url| name::parse_url(url)).transpose() {
        Ok(url) => url,
        Err(error) => return review.error(DownloadFile::URL, error),
    };
    let file_name = match (&planned.file_name, &url, &planned.decompression) {
        (Known(name), ..) => Ok(name.clone()),
        (Unset, Some(url), Unset | Known(_)) => {
            name::from_url(url, planned.decompression.known().copied())
        }
        _ => return,
    };
    let declared = planned.content_type.known().copied();
    let named = file_name.and_then(|file| Ok((name::content_type(&file, declared)?, file)));
    let (content, file_name) = match named {
        Ok(named) => named,
        Err(error) => return review.error(DownloadFile::FILE_NAME, error),
    };
    review.set(DownloadFile::FILE_NAME, file_name.clone());
    if planned.content_type.is_unknown() {
        return;
    }
    review.set(DownloadFile::CONTENT_TYPE, content);
    if content != ContentType::Iso && !planned.decompression.is_unset() {
        let refusal = Error::new(format!("Proxmox unpacks only `iso` content, not `{content}`"));
        review.error(DownloadFile::DECOMPRESSION, refusal.with_detail("Leave it out."));
    }
    if let Known(datastore) = &planned.datastore {
        match VolumeId::from_text(&format!("{datastore}:{content}/{file_name}")) {
            Ok(volume) => review.set(DownloadFile::VOLUME_ID, volume),
            Err(_) => review
                .error(DownloadFile::DATASTORE, format!("{datastore:?} is not a datastore's name")),
        }
    }
}

fn normalise_checksum(planned: &DownloadFilePlan, review: &mut FileReview<'_>) {
    match (&planned.checksum, planned.checksum_algorithm) {
        (Known(text), declared @ (Known(_) | Unset)) => {
            match checksum::parse(text, declared.known().copied()) {
                Ok((algorithm, hex)) => {
                    review.set(DownloadFile::CHECKSUM, hex);
                    review.set(DownloadFile::CHECKSUM_ALGORITHM, algorithm);
                }
                Err(error) => review.error(DownloadFile::CHECKSUM, error),
            }
        }
        (Unset, Known(algorithm)) => review.error(
            DownloadFile::CHECKSUM_ALGORITHM,
            Error::new(format!("there is no checksum for {algorithm} to check"))
                .with_detail("Add the `checksum`, or leave its algorithm out."),
        ),
        (Unset, _) => return,
        (Unknown | Known(_), _) => {}
    }
    // An unpacked file is no longer what the checksum covers.
    match review.prior().map(|prior| prior.checksum.is_none() && prior.decompression.is_none()) {
        Some(true) => review.note(DownloadFile::CHECKSUM, "verifies the stored file"),
        Some(false) => review.effect(DownloadFile::CHECKSUM, Effect::Replace),
        None => {}
    }
}

pub(super) async fn against_cluster(
    planned: &DownloadFilePlan,
    review: &mut FileReview<'_>,
    api: &Connection,
) -> Result<()> {
    if let Known(volume) = &planned.volume_id {
        api.facts.declare_file(volume.clone(), planned.node.known().cloned());
    }
    if let Some(prior) = review.prior() {
        let is_replaced = review.changes().iter().any(|change| change.effect() == Effect::Replace);
        if planned.overwrite != Known(false) && !is_replaced {
            renew_if_stale(planned, prior, review, api).await;
        }
        return Ok(());
    }
    let Known(node) = &planned.node else { return Ok(()) };
    if let Err(error) = require_node(api, node).await {
        review.error(DownloadFile::NODE, error);
        return Ok(());
    }
    let (Known(volume), Known(content)) = (&planned.volume_id, planned.content_type) else {
        return Ok(());
    };
    let datastore = match require_datastore(api, node, volume.datastore(), content.as_str()).await {
        Ok(datastore) => datastore,
        Err(error) => {
            review.error(DownloadFile::DATASTORE, error);
            return Ok(());
        }
    };
    review.set(DownloadFile::LOCATION, location(node, volume, datastore.shared));
    let files = api.facts.files(node, &datastore.name, content.as_str()).await?;
    if files.iter().any(|file| file.id == volume.as_str()) {
        refuse_or_announce(planned.overwrite_unmanaged, node, volume, review);
    }
    Ok(())
}

pub(super) fn location(node: &str, volume: &VolumeId, is_shared: bool) -> String {
    if is_shared { volume.to_string() } else { format!("{node}/{volume}") }
}

pub(super) fn name_is_taken(node: &str, volume: &VolumeId) -> Error {
    Error::new(format!("{node} already has {volume}, which this resource did not download"))
        .with_detail("Choose another `file_name`, or set `overwrite_unmanaged` to replace it.")
}

fn refuse_or_announce(
    overwrite: Planned<bool>,
    node: &str,
    volume: &VolumeId,
    review: &mut FileReview<'_>,
) {
    match overwrite {
        Known(true) => review.warn(
            DownloadFile::OVERWRITE_UNMANAGED,
            format!("{node} already has {volume}, which will be deleted and downloaded again"),
        ),
        _ => review.occupied(DownloadFile::FILE_NAME, name_is_taken(node, volume)),
    }
}

async fn renew_if_stale(
    planned: &DownloadFilePlan,
    prior: &DownloadFile,
    review: &mut FileReview<'_>,
    api: &Connection,
) {
    // A checksum pins the bytes, so a download from a URL that has moved on could only fail.
    let follows_url = planned.checksum.is_unset() && prior.decompression.is_none();
    let reason = if prior.size != prior.downloaded_size {
        format!("it had {} bytes when it was downloaded", prior.downloaded_size)
    } else if let (Known(url), true) = (&planned.url, follows_url) {
        let verify = planned.verify_certificates != Known(false);
        match api.client().url_metadata(&prior.node, url, verify).await.map(|found| found.size) {
            Ok(Some(size)) if size != prior.size => format!("the URL now has {size} bytes"),
            Ok(_) => return,
            Err(error) => {
                let warning =
                    format!("cannot tell whether the URL has changed: {}", error.message());
                return review.warn(DownloadFile::URL, warning);
            }
        }
    } else {
        return;
    };
    review.set_unknown(DownloadFile::SIZE);
    review.effect(DownloadFile::SIZE, Effect::Replace);
    review.note(DownloadFile::SIZE, reason);
}
