//! State in memory.

use std::fmt;
use std::sync::{Arc, Mutex};

use async_trait::async_trait;

use super::{Lease, LockInfo, Store, Stored};
use crate::Result;
use crate::sync::lock;

#[derive(Debug, Default)]
struct Shelf {
    stored: Stored,
    holder: Option<LockInfo>,
}

/// State in memory, for tests. Its clones share one state and one lock.
#[derive(Clone, Debug, Default)]
pub struct MemoryStore(Arc<Mutex<Shelf>>);

impl MemoryStore {
    /// A store with no state.
    pub fn new() -> Self {
        Self::default()
    }
}

impl From<Stored> for MemoryStore {
    fn from(stored: Stored) -> Self {
        Self(Arc::new(Mutex::new(Shelf { stored, holder: None })))
    }
}

impl fmt::Display for MemoryStore {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("memory")
    }
}

#[async_trait]
impl Store for MemoryStore {
    async fn read(&self) -> Result<Stored> {
        Ok(lock(&self.0).stored.clone())
    }

    async fn lock(&self, info: &LockInfo) -> Result<Box<dyn Lease>> {
        let mut shelf = lock(&self.0);
        if shelf.holder.is_some() {
            return Err(LockInfo::contention(shelf.holder.as_ref()));
        }
        shelf.holder = Some(info.clone());
        Ok(Box::new(MemoryLease(self.0.clone())))
    }
}

struct MemoryLease(Arc<Mutex<Shelf>>);

#[async_trait]
impl Lease for MemoryLease {
    async fn read(&mut self) -> Result<Stored> {
        Ok(lock(&self.0).stored.clone())
    }

    async fn write(&mut self, snapshot: Vec<u8>) -> Result<()> {
        lock(&self.0).stored = Stored::new(snapshot, Vec::new());
        Ok(())
    }

    fn can_append(&self) -> bool {
        true
    }

    async fn append(&mut self, lines: Vec<u8>) -> Result<()> {
        lock(&self.0).stored.journal.extend(lines);
        Ok(())
    }

    async fn release(self: Box<Self>) -> Result<()> {
        Ok(())
    }
}

impl Drop for MemoryLease {
    fn drop(&mut self) {
        lock(&self.0).holder = None;
    }
}
