//! A store whose process dies at one of its writes.

use std::fmt;
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};

use async_trait::async_trait;
use tokio::sync::Notify;

use crate::Result;
use crate::store::{Lease, LockInfo, MemoryStore, Store, Stored};

#[derive(Clone)]
pub(super) struct MortalStore {
    inner: MemoryStore,
    /// Each write has two moments to die at: just before it, and just after.
    fatal_moment: usize,
    moments: Arc<AtomicUsize>,
    death: Arc<Notify>,
}

impl MortalStore {
    pub(super) fn new(inner: MemoryStore, fatal_moment: usize) -> Self {
        Self { inner, fatal_moment, moments: Arc::default(), death: Arc::default() }
    }

    pub(super) async fn death(&self) {
        self.death.notified().await;
    }

    async fn pass_moment(&self) {
        if self.moments.fetch_add(1, Ordering::SeqCst) >= self.fatal_moment {
            self.death.notify_one();
            std::future::pending::<()>().await;
        }
    }
}

impl fmt::Display for MortalStore {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.inner.fmt(f)
    }
}

#[async_trait]
impl Store for MortalStore {
    async fn read(&self) -> Result<Stored> {
        self.inner.read().await
    }

    async fn lock(&self, info: &LockInfo) -> Result<Box<dyn Lease>> {
        Ok(Box::new(MortalLease { inner: self.inner.lock(info).await?, store: self.clone() }))
    }
}

struct MortalLease {
    inner: Box<dyn Lease>,
    store: MortalStore,
}

#[async_trait]
impl Lease for MortalLease {
    async fn read(&mut self) -> Result<Stored> {
        self.inner.read().await
    }

    async fn write(&mut self, snapshot: Vec<u8>) -> Result<()> {
        self.store.pass_moment().await;
        self.inner.write(snapshot).await?;
        self.store.pass_moment().await;
        Ok(())
    }

    fn can_append(&self) -> bool {
        self.inner.can_append()
    }

    async fn append(&mut self, lines: Vec<u8>) -> Result<()> {
        self.store.pass_moment().await;
        self.inner.append(lines).await?;
        self.store.pass_moment().await;
        Ok(())
    }

    async fn release(self: Box<Self>) -> Result<()> {
        self.inner.release().await
    }
}
