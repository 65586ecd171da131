//! A journal where nothing can be appended to: one small object, a segment, for each append.
//!
//! A segment is named `STAMP-NUMBER`, after the write that made the snapshot which it continues.
//! So a new snapshot voids all segments in one step, and those of a run that lost its lock are
//! void on arrival.

use std::collections::BTreeMap;

use futures_util::{StreamExt, TryStreamExt, stream};
use object_store::path::Path;

use super::client::Client;
use crate::{Context, Result};

const READS_AT_ONCE: usize = 16;

pub(super) fn segment(folder: &Path, stamp: &str, number: u64) -> Path {
    folder.clone().join(format!("{stamp}-{number:08}"))
}

fn parse(segment: &Path) -> Option<(&str, u64)> {
    let (stamp, number) = segment.filename()?.split_once('-')?;
    let is_stamp = stamp.len() == 32 && stamp.bytes().all(|byte| byte.is_ascii_hexdigit());
    Some((stamp, number.parse().ok().filter(|_| is_stamp)?))
}

/// Every segment, void or not.
pub(super) async fn list(client: &Client, folder: &Path) -> Result<Vec<Path>> {
    let mut found = client.list(folder).await?;
    found.retain(|path| parse(path).is_some_and(|(stamp, n)| *path == segment(folder, stamp, n)));
    Ok(found)
}

/// Removes first segments first, so that what a crash leaves is not taken for a journal.
pub(super) async fn remove(client: &Client, segments: Vec<Path>) -> Result<()> {
    let is_first = |path: &Path| parse(path).is_some_and(|(_, number)| number == 0);
    let (first, later): (Vec<_>, Vec<_>) = segments.into_iter().partition(is_first);
    client.delete(first).await?;
    client.delete(later).await
}

/// The journal of the snapshot with this stamp.
///
/// A snapshot without one was written by another tool, which knows of no journal. It gets any that
/// is there, so that what an interrupted run recorded is replayed or reported, but never dropped.
pub(super) async fn read(client: &Client, folder: &Path, stamp: Option<&str>) -> Result<Vec<u8>> {
    let segments = list(client, folder).await?;
    let mut spans: BTreeMap<&str, (u64, u64)> = BTreeMap::new();
    for (stamp, number) in segments.iter().filter_map(parse) {
        let (first, last) = spans.entry(stamp).or_insert((number, number));
        (*first, *last) = (number.min(*first), number.max(*last));
    }
    spans.retain(|found, (first, _)| stamp.map_or(*first == 0, |stamp| stamp == *found));

    let mut journal = Vec::new();
    for (stamp, (_, last)) in spans {
        // By number, since a listing made during an apply can skip a segment.
        let reads = stream::iter(0..=last).map(|number| async move {
            let path = segment(folder, stamp, number);
            client.get(&path).await?.context(format_args!("its journal lacks {path}"))
        });
        let parts: Vec<_> = reads.buffered(READS_AT_ONCE).try_collect().await?;
        journal.extend(parts.into_iter().flat_map(|part| part.bytes));
    }
    Ok(journal)
}
