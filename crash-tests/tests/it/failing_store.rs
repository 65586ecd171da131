//! A store that fails from one write on.

use std::fmt;
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};

use iac_core::Result;
use iac_core::backend::async_trait;
use iac_core::store::{Lease, LockInfo, Store, Stored};
use tokio::sync::Notify;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Failure {
    KillBefore,
    /// Leaves a torn tail in the journal. A snapshot is replaced whole or not at all.
    KillHalfWay,
    KillAfter,
    Full,
    GoneAfterWriting,
}

#[derive(Clone)]
pub struct FailingStore {
    inner: Arc<dyn Store>,
    writes: Arc<AtomicU64>,
    first_to_fail: u64,
    failure: Failure,
    death: Arc<Notify>,
}

impl FailingStore {
    pub fn new(
        inner: Arc<dyn Store>,
        first_to_fail: u64,
        failure: Failure,
        death: Arc<Notify>,
    ) -> Self {
        Self { inner, writes: Arc::default(), first_to_fail, failure, death }
    }

    /// One that only counts.
    pub fn sound(inner: Arc<dyn Store>) -> Self {
        Self::new(inner, u64::MAX, Failure::Full, Arc::default())
    }

    pub fn writes(&self) -> u64 {
        self.writes.load(Ordering::SeqCst)
    }
}

impl fmt::Display for FailingStore {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("the failing store")
    }
}

#[async_trait]
impl Store for FailingStore {
    async fn read(&self) -> Result<Stored> {
        self.inner.read().await
    }

    async fn lock(&self, info: &LockInfo) -> Result<Box<dyn Lease>> {
        Ok(Box::new(FailingLease { inner: self.inner.lock(info).await?, store: self.clone() }))
    }
}

struct FailingLease {
    inner: Box<dyn Lease>,
    store: FailingStore,
}

impl FailingLease {
    async fn put(&mut self, mut bytes: Vec<u8>, is_snapshot: bool) -> Result<()> {
        let FailingStore { writes, first_to_fail, failure, death, .. } = &self.store;
        let number = writes.fetch_add(1, Ordering::SeqCst) + 1;
        if number >= *first_to_fail {
            bytes.truncate(match failure {
                _ if number > *first_to_fail => 0,
                Failure::KillAfter | Failure::GoneAfterWriting => bytes.len(),
                Failure::KillHalfWay | Failure::Full if !is_snapshot => bytes.len() / 2,
                _ => 0,
            });
        }
        match is_snapshot {
            _ if bytes.is_empty() => {}
            true => self.inner.write(bytes).await?,
            false => self.inner.append(bytes).await?,
        }
        match failure {
            _ if number < *first_to_fail => Ok(()),
            Failure::Full => Err("no space left on device".into()),
            Failure::GoneAfterWriting => Err("connection reset".into()),
            _ => {
                death.notify_one();
                std::future::pending().await
            }
        }
    }
}

#[async_trait]
impl Lease for FailingLease {
    async fn read(&mut self) -> Result<Stored> {
        self.inner.read().await
    }

    async fn write(&mut self, snapshot: Vec<u8>) -> Result<()> {
        self.put(snapshot, true).await
    }

    fn can_append(&self) -> bool {
        self.inner.can_append()
    }

    async fn append(&mut self, lines: Vec<u8>) -> Result<()> {
        self.put(lines, false).await
    }

    async fn release(self: Box<Self>) -> Result<()> {
        self.inner.release().await
    }
}
