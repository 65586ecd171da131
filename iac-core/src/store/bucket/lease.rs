//! Writing to an object store under its lock.
//!
//! The lock can be freed by force between any two requests, so looking at it is not enough. A lease
//! begins with a snapshot, written on condition that the last one is unchanged. From then on every
//! earlier lease fails that condition, and its journal is void.

use async_trait::async_trait;

use super::client::{Put, Revision};
use super::{BucketStore, journal};
use crate::store::{Lease, LockInfo, Stored, workspace};
use crate::{Context, Result};

pub(super) struct BucketLease {
    store: BucketStore,
    info: LockInfo,
    /// Of the snapshot as we last read or wrote it, once we have.
    seen: Option<Option<Revision>>,
    /// Whether the credentials may write a journal, once that has been tried.
    may_append: Option<bool>,
    /// The stamp of our last snapshot, and the number of its next segment.
    next_segment: Option<(String, u64)>,
}

impl BucketLease {
    pub(super) fn new(store: BucketStore, info: LockInfo) -> Self {
        Self { store, info, seen: None, may_append: None, next_segment: None }
    }

    async fn replace_snapshot(&mut self, snapshot: Vec<u8>) -> Result<()> {
        let BucketStore { client, paths, .. } = &self.store;
        let seen = match self.seen.clone() {
            Some(seen) => seen,
            None => client.revision(&paths.state).await?,
        };
        // Listed first: afterwards, the segments could be those of the next holder.
        let mut folded = journal::list(client, &paths.journal).await?;
        self.store.confirm_lock(&self.info.id).await?;
        // A policy written for Terraform allows only the state and its lock.
        if self.may_append.is_none() {
            let trial = journal::segment(&paths.journal, &"0".repeat(32), 1);
            let is_allowed = client.may_write(&trial).await?;
            folded.extend(is_allowed.then_some(trial));
            self.may_append = Some(is_allowed);
        }
        self.next_segment = None;
        let Put::Written(revision) = client.put_if(&paths.state, snapshot, seen.as_ref()).await?
        else {
            return Err(LockInfo::lost("something else has written the state"));
        };
        self.next_segment = revision.stamp.clone().map(|stamp| (stamp, 0));
        self.seen = Some(Some(revision));
        // They are void, and the next write removes any that stay.
        let _ = journal::remove(client, folded).await;
        Ok(())
    }

    async fn add_segment(&mut self, lines: Vec<u8>) -> Result<()> {
        let BucketStore { client, paths, .. } = &self.store;
        let (stamp, number) = self.next_segment.take().context("a snapshot has to come first")?;
        let segment = journal::segment(&paths.journal, &stamp, number);
        if let Put::Refused(_) = client.put_if(&segment, lines, None).await? {
            return Err(LockInfo::lost("something else has written the journal"));
        }
        // Afterwards, since only then is the next holder sure to read the segment.
        self.store.confirm_lock(&self.info.id).await?;
        self.next_segment = Some((stamp, number + 1));
        Ok(())
    }

    async fn remove_all(&self) -> Result<()> {
        let BucketStore { client, paths, .. } = &self.store;
        let segments = journal::list(client, &paths.journal).await?;
        self.store.confirm_lock(&self.info.id).await?;
        journal::remove(client, segments).await?;
        client.delete([paths.state.clone()]).await
    }
}

#[async_trait]
impl Lease for BucketLease {
    async fn read(&mut self) -> Result<Stored> {
        let fetched = self.store.fetch().await;
        let (snapshot, journal) = fetched.context(format_args!("cannot read {}", self.store))?;
        let (bytes, revision) = snapshot.map(|found| (found.bytes, found.revision)).unzip();
        self.seen = Some(revision);
        Ok(Stored::new(bytes.unwrap_or_default(), journal))
    }

    async fn write(&mut self, snapshot: Vec<u8>) -> Result<()> {
        self.replace_snapshot(snapshot).await.context(format_args!("cannot write {}", self.store))
    }

    fn can_append(&self) -> bool {
        self.may_append == Some(true) && self.next_segment.is_some()
    }

    async fn append(&mut self, lines: Vec<u8>) -> Result<()> {
        let added = self.add_segment(lines).await;
        added.context(format_args!("cannot add to the journal of {}", self.store))
    }

    async fn keep_copy(&mut self, label: &str, snapshot: Vec<u8>) -> Result<Option<String>> {
        let BucketStore { client, paths, origin, .. } = &self.store;
        let path = paths.copy(label)?;
        // A policy written for Terraform allows only the state and its lock.
        if !client.may_write(&path).await? {
            return Ok(None);
        }
        match client.put_if(&path, snapshot, client.revision(&path).await?.as_ref()).await? {
            Put::Written(_) => Ok(Some(format!("{origin}/{path}"))),
            Put::Refused(_) => Err(format!("something else has written {origin}/{path}").into()),
        }
    }

    async fn delete_workspace(&mut self) -> Result<()> {
        if self.store.is_default {
            return Err(workspace::default_stays());
        }
        self.remove_all().await.context(format_args!("cannot delete {}", self.store))
    }

    async fn release(self: Box<Self>) -> Result<()> {
        let released = self.store.unlock(&self.info.id).await;
        let released = released.map_err(|error| self.info.may_remain(error));
        released.context(format_args!("cannot unlock {}", self.store))
    }
}
