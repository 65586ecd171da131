//! What a plan says about a download.

use iac_core::Planned::{self, Known, Unknown, Unset};
use iac_core::backend::{FromText, Review};
use iac_core::{Effect, Error, Result};

use super::{ContentType, DownloadFile, DownloadFilePlan, Stored, checksum, name, sums};
use crate::resources::file::stored::claim;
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
    let is_unneeded = |url: &&String| url.is_empty() && review.prior().is_some();
    let url = match planned
        .url
        .known()
        .filter(|url| !is_unneeded(url))
        .map(|url| name::parse_url(url))
        .transpose()
    {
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
    let present = review.prior().and_then(|it| it.file_name.as_deref().zip(it.content_type));
    let named =
        file_name.and_then(|file| Ok((name::content_type_beside(present, &file, declared)?, file)));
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
    if !planned.checksum_url.is_unset() {
        if !planned.checksum.is_unset() {
            review.error(
                DownloadFile::CHECKSUM_URL,
                "give either a `checksum` or a list to find it in",
            );
        } else if let Some(Err(error)) =
            planned.checksum_url.known().map(|url| name::parse_url(url))
        {
            review.error(DownloadFile::CHECKSUM_URL, error);
        }
    }
    match (&planned.checksum, planned.checksum_algorithm) {
        (Unset, _) if !planned.checksum_url.is_unset() => {}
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
    look_up_checksum(planned, review, api).await;
    if let Some(prior) = review.prior() {
        claim(&prior.location, DownloadFile::FILE_NAME, review, api);
        let is_replaced = review.changes().iter().any(|change| change.effect() == Effect::Replace);
        let has_origin = planned.url != Known(String::new());
        if planned.overwrite != Known(false) && has_origin && !is_replaced {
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
    if let Err(error) = require_datastore(api, node, volume.datastore(), content.as_str()).await {
        review.error(DownloadFile::DATASTORE, error);
        return Ok(());
    }
    let stored = Stored { node: node.clone(), volume: volume.clone() };
    let location = stored.location(api).await?;
    claim(&location, DownloadFile::FILE_NAME, review, api);
    review.set(DownloadFile::LOCATION, location);
    if stored.size(api).await?.is_some() {
        refuse_or_announce(planned.overwrite_unmanaged, &stored, review);
    }
    Ok(())
}

async fn look_up_checksum(
    planned: &DownloadFilePlan,
    review: &mut FileReview<'_>,
    api: &Connection,
) {
    let (list, url) = match (&planned.checksum_url, &planned.url) {
        (Unset, _) => return,
        (Known(list), Known(url)) => (list, url),
        _ => return review.set_unknown(DownloadFile::CHECKSUM),
    };
    let (Ok(list), Ok(url)) = (name::parse_url(list), name::parse_url(url)) else { return };
    let stored = review.prior().and_then(|it| it.checksum_algorithm.zip(it.checksum.clone()));
    let is_kept = planned.overwrite == Known(false) && review.prior().is_some();
    let found = match is_kept {
        true => Ok(None),
        false => api.facts.checksum_list(list.as_str(), sums::fetch(list.clone())).await.and_then(
            |text| {
                // A list with several algorithms must not seem to change when it gains one.
                let find = |wanted| sums::find(&text, &name::in_url(&url), wanted);
                let declared = planned.checksum_algorithm.known().copied();
                find(declared.or(stored.as_ref().map(|it| it.0)))
                    .or_else(|_| find(declared))
                    .map(Some)
            },
        ),
    };
    let found = found.unwrap_or_else(|error| {
        if review.prior().is_some() {
            let reason = error.diagnostics().first().map_or("", |problem| problem.summary());
            let warning = format!("cannot tell whether the checksum has changed: {reason}");
            review.warn(DownloadFile::CHECKSUM_URL, warning);
        } else {
            review.error(DownloadFile::CHECKSUM_URL, error);
        }
        None
    });
    if let Some((algorithm, hex)) = found.or(stored) {
        review.set(DownloadFile::CHECKSUM, hex);
        review.set(DownloadFile::CHECKSUM_ALGORITHM, algorithm);
    }
}

fn refuse_or_announce(overwrite: Planned<bool>, stored: &Stored, review: &mut FileReview<'_>) {
    let Stored { node, volume } = stored;
    match overwrite {
        Known(true) => review.warn(
            DownloadFile::OVERWRITE_UNMANAGED,
            format!("{node} already has {volume}, which will be deleted and downloaded again"),
        ),
        _ => review.occupied(DownloadFile::FILE_NAME, stored.name_is_taken()),
    }
}

async fn renew_if_stale(
    planned: &DownloadFilePlan,
    prior: &DownloadFile,
    review: &mut FileReview<'_>,
    api: &Connection,
) {
    // A checksum pins the bytes, so a download from a URL that has moved on could only fail.
    let is_pinned = !planned.checksum.is_unset() || !planned.checksum_url.is_unset();
    let follows_url = !is_pinned && prior.decompression.is_none();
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
