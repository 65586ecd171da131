//! State in an object store: S3, Google Cloud Storage or Azure Blob Storage.

#[cfg(feature = "store-azure")]
pub(super) mod azure;
mod client;
#[cfg(feature = "store-gcs")]
pub(super) mod gcs;
mod journal;
mod layout;
mod lease;
#[cfg(feature = "store-s3")]
pub(super) mod s3;
#[cfg(feature = "store-s3")]
mod s3_settings;

use std::fmt;
use std::sync::Arc;

use async_trait::async_trait;
use url::Url;

use self::client::{Client, Object, Put};
use self::layout::{Layout, Paths};
use self::lease::BucketLease;
use super::{Lease, LockInfo, Store, Stored, workspace};
use crate::{Context, Error, Result};

/// How often to start over when another run replaces the snapshot while we read its journal.
const READ_ATTEMPTS: usize = 10;

#[derive(Clone)]
struct BucketStore {
    client: Arc<Client>,
    /// Such as `s3://bucket`.
    origin: String,
    endpoint: Option<Url>,
    layout: Layout,
    paths: Paths,
    is_default: bool,
}

impl BucketStore {
    fn open(
        client: Client,
        origin: String,
        endpoint: Option<Url>,
        layout: Layout,
    ) -> Result<Arc<dyn Store>> {
        let paths = layout.paths(None)?;
        Ok(Arc::new(Self {
            client: Arc::new(client),
            origin,
            endpoint,
            layout,
            paths,
            is_default: true,
        }))
    }

    /// The snapshot, and the journal that belongs to it.
    async fn fetch(&self) -> Result<(Option<Object>, Vec<u8>)> {
        let Self { client, paths, .. } = self;
        for _ in 0..READ_ATTEMPTS {
            let snapshot = client.get(&paths.state).await?;
            let revision = snapshot.as_ref().map(|snapshot| &snapshot.revision);
            let stamp = revision.and_then(|revision| revision.stamp.as_deref());
            let journal = journal::read(client, &paths.journal, stamp).await;
            if client.revision(&paths.state).await?.as_ref() == revision {
                return Ok((snapshot, journal?));
            }
        }
        Err("it keeps changing".into())
    }

    async fn holder(&self) -> Result<Option<LockInfo>> {
        Ok(self.client.get(&self.paths.lock).await?.map(|lock| self.holder_in(&lock)))
    }

    fn holder_in(&self, lock: &Object) -> LockInfo {
        LockInfo::parse(&lock.bytes).unwrap_or_else(|| LockInfo {
            info: format!(
                "{} is not a lock's record. If no run holds it, delete it.",
                self.paths.lock
            ),
            ..LockInfo::default()
        })
    }

    async fn take_lock(&self, info: &LockInfo) -> Result<Result<(), Option<LockInfo>>> {
        // Looking first keeps a server that ignores conditions from replacing someone's lock.
        if let Some(holder) = self.holder().await? {
            return Ok(Err(Some(holder)));
        }
        let record = serde_json::to_vec(info)?;
        let taken = self.client.put_if(&self.paths.lock, record.clone(), None).await;
        if let Put::Refused(lock) = taken.map_err(|error| info.may_remain(error))? {
            return Ok(Err(lock.map(|lock| self.holder_in(&lock))));
        }
        let refusal = match self.client.ignored_condition(&self.paths.lock, record).await {
            Ok(None) => return Ok(Ok(())),
            Ok(Some(condition)) => {
                Error::new("the server ignores conditional writes").with_detail(format!(
                    "It {condition}, so two runs could hold the lock at once. Upgrade the server, \
                     or keep the state elsewhere."
                ))
            }
            Err(error) => error,
        };
        Err(match self.unlock(&info.id).await {
            Ok(()) => refusal,
            Err(_) => info.may_remain(refusal),
        })
    }

    async fn unlock(&self, id: &str) -> Result<()> {
        self.confirm_lock(id).await?;
        self.remove_lock(id).await
    }

    /// Looks before it tries again, since the lock may be the next run's by then.
    async fn remove_lock(&self, id: &str) -> Result<()> {
        let remove = || self.client.delete([self.paths.lock.clone()]);
        for _ in 1..client::ATTEMPTS {
            match remove().await {
                Err(error) if error.is_uncertain() => {}
                outcome => return outcome,
            }
            if self.holder().await?.is_none_or(|holder| holder.id != id) {
                return Ok(());
            }
        }
        remove().await
    }

    async fn confirm_lock(&self, id: &str) -> Result<()> {
        match self.holder().await? {
            Some(holder) if holder.id == id => Ok(()),
            Some(holder) => Err(holder.took_over()),
            None => Err(LockInfo::lost("it was freed by force")),
        }
    }
}

impl fmt::Display for BucketStore {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}/{}", self.origin, self.paths.state)?;
        self.endpoint
            .iter()
            .try_for_each(|url| write!(f, " at {}", url.as_str().trim_end_matches('/')))
    }
}

#[async_trait]
impl Store for BucketStore {
    async fn read(&self) -> Result<Stored> {
        let (snapshot, journal) = self.fetch().await.context(format_args!("cannot read {self}"))?;
        Ok(Stored::new(snapshot.map(|snapshot| snapshot.bytes).unwrap_or_default(), journal))
    }

    async fn lock(&self, info: &LockInfo) -> Result<Box<dyn Lease>> {
        let path = format!("{}/{}", self.origin.trim_start_matches("s3://"), self.paths.state);
        let info = LockInfo { path, ..info.clone() };
        match self.take_lock(&info).await.context(format_args!("cannot lock {self}"))? {
            Ok(()) => Ok(Box::new(BucketLease::new(self.clone(), info))),
            Err(holder) => Err(LockInfo::contention(holder.as_ref())),
        }
    }

    async fn force_unlock(&self, id: &str) -> Result<()> {
        let doing = format!("cannot unlock {self}");
        LockInfo::check_id(self.holder().await.context(&doing)?.as_ref(), id, self)?;
        self.remove_lock(id).await.context(doing)
    }

    fn workspace(&self, name: &str) -> Result<Arc<dyn Store>> {
        let name = workspace::named(name)?;
        let paths = self.layout.paths(name)?;
        Ok(Arc::new(Self { paths, is_default: name.is_none(), ..self.clone() }))
    }

    async fn workspaces(&self) -> Result<Vec<String>> {
        let keys = self.client.list(&self.layout.folder()?).await;
        let keys = keys.context(format_args!("cannot list the workspaces of {self}"))?;
        let names = keys.iter().filter_map(|key| self.layout.workspace_at(key.as_ref()));
        Ok(workspace::listed(names.map(str::to_owned)))
    }

    fn way_back(&self) -> Option<String> {
        Some(format!(
            "If the bucket keeps versions, restore an earlier one of {}. Its journal is the \
             objects under {}/.",
            self.paths.state, self.paths.journal
        ))
    }
}
