//! What a plan says about an upload.

use std::path::Path;

use iac_core::Planned::{Known, Unknown, Unset};
use iac_core::backend::{FromText, Review};
use iac_core::{Effect, Error, Result};

use super::stored::claim;
use super::{Stored, UploadFile, UploadFilePlan, source};
use crate::resources::download_file::{checksum, name};
use crate::resources::site::{
    MAY_UPLOAD, report, require_datastore, require_node, require_privilege,
};
use crate::{ChecksumAlgorithm, Connection, VolumeId};

type FileReview<'a> = Review<'a, UploadFile>;

pub(super) fn declaration(planned: &UploadFilePlan, review: &mut FileReview<'_>) {
    name_and_content(planned, review);
    if let (Known(text), declared @ (Known(_) | Unset)) =
        (&planned.checksum, planned.checksum_algorithm)
    {
        match checksum::parse(text, declared.known().copied()) {
            Ok((algorithm, hex)) => {
                review.set(UploadFile::CHECKSUM, hex);
                review.set(UploadFile::CHECKSUM_ALGORITHM, algorithm);
            }
            Err(error) => review.error(UploadFile::CHECKSUM, error),
        }
    }
    if planned.upload_timeout == Known(0) {
        review.error(UploadFile::UPLOAD_TIMEOUT, "an upload needs more than 0 seconds");
    }
}

fn name_and_content(planned: &UploadFilePlan, review: &mut FileReview<'_>) {
    let file_name = match (&planned.file_name, &planned.source) {
        (Known(name), _) => name.clone(),
        (Unset, Known(path)) => {
            name::as_saved(&Path::new(path).file_name().unwrap_or_default().to_string_lossy())
        }
        _ => return,
    };
    let present = review.prior().and_then(|it| it.file_name.as_deref().zip(it.content_type));
    let declared = planned.content_type.known().copied();
    let content = match name::content_type_beside(present, &file_name, declared) {
        Ok(content) => content,
        Err(error) => return review.error(UploadFile::FILE_NAME, error),
    };
    review.set(UploadFile::FILE_NAME, file_name.clone());
    if planned.content_type.is_unknown() {
        return;
    }
    review.set(UploadFile::CONTENT_TYPE, content);
    if let Known(datastore) = &planned.datastore {
        match VolumeId::from_text(&format!("{datastore}:{content}/{file_name}")) {
            Ok(volume) => review.set(UploadFile::VOLUME_ID, volume),
            Err(_) => review
                .error(UploadFile::DATASTORE, format!("{datastore:?} is not a datastore's name")),
        }
    }
}

pub(super) async fn against_cluster(
    planned: &UploadFilePlan,
    review: &mut FileReview<'_>,
    api: &Connection,
) -> Result<()> {
    if let Known(volume) = &planned.volume_id {
        api.facts.declare_file(volume.clone(), planned.node.known().cloned());
    }
    if let Err(error) = content(planned, review).await {
        review.error(UploadFile::SOURCE, error);
    }
    if let Some(prior) = review.prior() {
        claim(&prior.location, UploadFile::FILE_NAME, review, api);
        if prior.size != prior.uploaded_size {
            renew(review, format!("it had {} bytes when it was uploaded", prior.uploaded_size));
        }
        return Ok(());
    }
    let Known(node) = &planned.node else { return Ok(()) };
    if let Err(error) = require_node(api, node).await {
        review.error(UploadFile::NODE, error);
        return Ok(());
    }
    let (Known(volume), Known(content)) = (&planned.volume_id, planned.content_type) else {
        return Ok(());
    };
    let free = match require_datastore(api, node, volume.datastore(), content.as_str()).await {
        Ok(datastore) => datastore.available,
        Err(error) => {
            review.error(UploadFile::DATASTORE, error);
            return Ok(());
        }
    };
    // Proxmox refuses only once it has taken the whole file.
    let allowed = require_privilege(api, volume.datastore(), MAY_UPLOAD, "an upload").await;
    report(review, UploadFile::DATASTORE, allowed);
    let size = planned.source.known().and_then(|path| Some(Path::new(path).metadata().ok()?.len()));
    if let Some((size, free)) = size.zip(free).filter(|(size, free)| size > free) {
        review.warn(
            UploadFile::DATASTORE,
            format!("it has {free} bytes free, and the file has {size}"),
        );
    }
    let stored = Stored { node: node.clone(), volume: volume.clone() };
    let location = stored.location(api).await?;
    claim(&location, UploadFile::FILE_NAME, review, api);
    review.set(UploadFile::LOCATION, location);
    match (stored.size(api).await?, planned.overwrite_unmanaged) {
        (None, _) => {}
        (Some(_), Known(true)) => review.warn(
            UploadFile::OVERWRITE_UNMANAGED,
            format!("{node} already has {volume}, which will be deleted and uploaded again"),
        ),
        (Some(_), _) => review.occupied(UploadFile::FILE_NAME, stored.name_is_taken()),
    }
    Ok(())
}

fn renew(review: &mut FileReview<'_>, reason: String) {
    review.set_unknown(UploadFile::SIZE);
    review.effect(UploadFile::SIZE, Effect::Replace);
    review.note(UploadFile::SIZE, reason);
}

/// Finds or verifies the checksum, and uploads again if it stands for other bytes than before.
async fn content(planned: &UploadFilePlan, review: &mut FileReview<'_>) -> Result<()> {
    let stored = review.prior().and_then(|it| it.checksum_algorithm.zip(it.checksum.clone()));
    let (Known(path), Known(_) | Unset, Known(_) | Unset) =
        (&planned.source, &planned.checksum, planned.checksum_algorithm)
    else {
        if !matches!(planned.checksum, Known(_)) || planned.checksum_algorithm == Unknown {
            review.set_unknown(UploadFile::CHECKSUM);
        }
        review.effect(UploadFile::CHECKSUM, Effect::Replace);
        return Ok(());
    };
    let algorithm =
        planned.checksum_algorithm.known().copied().unwrap_or(ChecksumAlgorithm::Sha256);
    let declared = planned.checksum.known();
    if declared.is_some() && stored.as_ref().map(|(_, hex)| hex) == declared {
        return Ok(());
    }
    let actual = source::digest(path, algorithm).await?;
    if let Some(declared) = declared.filter(|declared| **declared != actual) {
        return Err(Error::new(format!("{path:?} does not have the declared checksum"))
            .with_detail(format!("Its {algorithm} is {actual}, not {declared}.")));
    }
    let has_changed = match (stored, review.prior()) {
        (Some((before, hex)), _) if before == algorithm => hex != actual,
        (Some((before, hex)), _) => hex != source::digest(path, before).await?,
        // An imported file cannot be read back, so only its size can speak against it.
        (None, Some(prior)) => {
            let size = Path::new(path).metadata()?.len();
            if size != prior.size {
                review.set(UploadFile::SIZE, size);
                review.effect(UploadFile::SIZE, Effect::Replace);
            }
            false
        }
        (None, None) => false,
    };
    if has_changed {
        renew(review, "the source has other content".to_owned());
    }
    review.set(UploadFile::CHECKSUM, actual);
    review.set(UploadFile::CHECKSUM_ALGORITHM, algorithm);
    Ok(())
}
