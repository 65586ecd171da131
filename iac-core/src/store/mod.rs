//! Where state is kept.

mod file_lock;
mod local;
mod lock_info;
mod memory;

use std::fmt;

use async_trait::async_trait;
pub use local::LocalStore;
pub(crate) use local::private;
pub use lock_info::LockInfo;
pub use memory::MemoryStore;

use crate::Result;

/// The bytes that a store holds. Both parts are empty before the first write.
#[derive(Clone, Default, PartialEq, Eq)]
pub struct Stored {
    snapshot: Vec<u8>,
    journal: Vec<u8>,
}

impl Stored {
    /// A snapshot, and what has been appended since it was written.
    pub fn new(snapshot: Vec<u8>, journal: Vec<u8>) -> Self {
        Self { snapshot, journal }
    }

    /// The last snapshot written.
    pub fn snapshot(&self) -> &[u8] {
        &self.snapshot
    }

    /// What has been appended since.
    pub fn journal(&self) -> &[u8] {
        &self.journal
    }
}

impl fmt::Debug for Stored {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Stored({} + {} bytes)", self.snapshot.len(), self.journal.len())
    }
}

/// A place for one state. `Display` names it in messages, so it must show no credentials.
#[async_trait]
pub trait Store: fmt::Display + Send + Sync + 'static {
    /// Reads without taking the lock.
    async fn read(&self) -> Result<Stored>;

    /// Takes the lock, or fails at once with [`LockInfo::contention`].
    async fn lock(&self, info: &LockInfo) -> Result<Box<dyn Lease>>;

    /// What to tell a user whose state cannot be read, such as where a backup is.
    fn way_back(&self) -> Option<String> {
        None
    }
}

/// The lock on a [`Store`], and the only way to write to it.
///
/// A write is durable when it returns. It must fail if the lock has been lost, or if someone else
/// has written since [`read`](Self::read).
#[async_trait]
pub trait Lease: Send + Sync {
    /// Reads under the lock.
    async fn read(&mut self) -> Result<Stored>;

    /// Replaces the snapshot in one step, and then empties the journal.
    async fn write(&mut self, snapshot: Vec<u8>) -> Result<()>;

    /// Whether [`append`](Self::append) works. If not, the engine writes snapshots in groups.
    fn can_append(&self) -> bool {
        false
    }

    /// Adds to the journal.
    async fn append(&mut self, _lines: Vec<u8>) -> Result<()> {
        Err("this store has no journal".into())
    }

    /// Gives the lock up.
    async fn release(self: Box<Self>) -> Result<()>;
}
