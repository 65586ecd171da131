//! State in memory.

use std::collections::BTreeMap;
use std::fmt;
use std::sync::{Arc, Mutex};

use async_trait::async_trait;

use super::{Lease, LockInfo, Store, Stored, workspace};
use crate::Result;
use crate::sync::lock;

#[derive(Debug, Default)]
struct Shelf {
    stored: Stored,
    holder: Option<Arc<LockInfo>>,
    copies: BTreeMap<String, Stored>,
}

/// State in memory, for tests. Its clones share their states and locks.
#[derive(Clone, Debug, Default)]
pub struct MemoryStore {
    shelves: Arc<Mutex<BTreeMap<Option<String>, Shelf>>>,
    workspace: Option<String>,
    id: Id,
}

#[derive(Clone, Copy, Debug)]
struct Id(uuid::Uuid);

impl Default for Id {
    fn default() -> Self {
        Self(uuid::Uuid::new_v4())
    }
}

impl MemoryStore {
    /// A store with no state.
    pub fn new() -> Self {
        Self::default()
    }

    /// The copies of Terraform's state that adoptions have kept.
    pub fn copies(&self) -> Vec<Stored> {
        self.with(|shelf| shelf.copies.values().cloned().collect())
    }

    fn with<T>(&self, work: impl FnOnce(&mut Shelf) -> T) -> T {
        work(lock(&self.shelves).entry(self.workspace.clone()).or_default())
    }
}

impl From<Stored> for MemoryStore {
    fn from(stored: Stored) -> Self {
        let store = Self::new();
        store.with(|shelf| shelf.stored = stored);
        store
    }
}

impl fmt::Display for MemoryStore {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("memory")?;
        self.workspace.iter().try_for_each(|name| write!(f, " (workspace {name})"))
    }
}

#[async_trait]
impl Store for MemoryStore {
    fn identity(&self) -> String {
        format!("{self} {}", self.id.0)
    }

    async fn read(&self) -> Result<Stored> {
        Ok(self.with(|shelf| shelf.stored.clone()))
    }

    async fn lock(&self, info: &LockInfo) -> Result<Box<dyn Lease>> {
        let info = Arc::new(info.clone());
        self.with(|shelf| match &shelf.holder {
            Some(holder) => Err(LockInfo::contention(Some(holder))),
            None => {
                shelf.holder = Some(info.clone());
                Ok(())
            }
        })?;
        Ok(Box::new(MemoryLease { store: self.clone(), info }))
    }

    async fn force_unlock(&self, id: &str) -> Result<()> {
        self.with(|shelf| {
            LockInfo::check_id(shelf.holder.as_deref(), id, self).map(|()| shelf.holder = None)
        })
    }

    fn workspace(&self, name: &str) -> Result<Arc<dyn Store>> {
        let workspace = workspace::named(name)?.map(str::to_owned);
        Ok(Arc::new(Self { workspace, ..self.clone() }))
    }

    async fn workspaces(&self) -> Result<Vec<String>> {
        let shelves = lock(&self.shelves);
        let written = shelves.iter().filter(|(_, shelf)| !shelf.stored.snapshot.is_empty());
        Ok(workspace::listed(written.filter_map(|(name, _)| name.clone())))
    }
}

struct MemoryLease {
    store: MemoryStore,
    info: Arc<LockInfo>,
}

impl MemoryLease {
    fn change(&self, work: impl FnOnce(&mut Shelf)) -> Result<()> {
        self.store.with(|shelf| {
            if !shelf.holder.as_ref().is_some_and(|holder| Arc::ptr_eq(holder, &self.info)) {
                return Err(LockInfo::lost("it was freed by force"));
            }
            work(shelf);
            Ok(())
        })
    }
}

#[async_trait]
impl Lease for MemoryLease {
    async fn read(&mut self) -> Result<Stored> {
        self.store.read().await
    }

    async fn write(&mut self, snapshot: Vec<u8>) -> Result<()> {
        self.change(|shelf| shelf.stored = Stored::new(snapshot, Vec::new()))
    }

    fn can_append(&self) -> bool {
        true
    }

    async fn append(&mut self, lines: Vec<u8>) -> Result<()> {
        self.change(|shelf| shelf.stored.journal.extend(lines))
    }

    async fn keep_copy(&mut self, label: &str, snapshot: Vec<u8>) -> Result<Option<String>> {
        let copy = Stored::new(snapshot, Vec::new());
        self.change(|shelf| drop(shelf.copies.insert(label.to_owned(), copy)))?;
        Ok(Some(format!("{}, as {label}", self.store)))
    }

    async fn delete_workspace(&mut self) -> Result<()> {
        self.store.workspace.as_ref().ok_or_else(workspace::default_stays)?;
        self.change(|shelf| shelf.stored = Stored::default())
    }

    async fn release(self: Box<Self>) -> Result<()> {
        Ok(())
    }
}

impl Drop for MemoryLease {
    fn drop(&mut self) {
        // A lock that is someone else's by now stays theirs.
        let _ = self.change(|shelf| shelf.holder = None);
    }
}
