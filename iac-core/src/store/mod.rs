//! Where state is kept.
//!
//! Build a store in code, or from Terraform's backend settings with [`StoreConfig`].
//!
//! | Backend | In code | Cargo feature |
//! |---|---|---|
//! | `local` | [`LocalStore`] | |
//! | | [`MemoryStore`] | |
//! | `s3` | `S3Config` | `store-s3` |
//! | `gcs` | `GcsConfig` | `store-gcs` |
//! | `azurerm` | `AzureConfig` | `store-azure` |
//! | `http` | `HttpConfig` | `store-http` |
//! | `pg` | `PostgresConfig` | `store-postgres` |

#[cfg(any(
    feature = "store-s3",
    feature = "store-gcs",
    feature = "store-azure",
    feature = "store-http"
))]
mod address;
#[cfg(any(feature = "store-s3", feature = "store-gcs", feature = "store-azure"))]
mod bucket;
mod config;
pub mod conformance;
mod file_lock;
#[cfg(feature = "store-http")]
mod http;
mod local;
mod lock_info;
mod lock_record;
mod memory;
#[cfg(feature = "store-postgres")]
mod postgres;
#[cfg(any(
    feature = "store-s3",
    feature = "store-gcs",
    feature = "store-azure",
    feature = "store-http"
))]
mod remote_lock;
mod settings;
mod workspace;

use std::fmt;
use std::sync::Arc;

use async_trait::async_trait;
#[cfg(feature = "store-azure")]
pub use bucket::azure::AzureConfig;
#[cfg(feature = "store-gcs")]
pub use bucket::gcs::GcsConfig;
#[cfg(feature = "store-s3")]
pub use bucket::s3::S3Config;
pub use config::StoreConfig;
#[cfg(feature = "store-http")]
pub use http::config::HttpConfig;
pub use local::LocalStore;
pub(crate) use lock_info::LockFault;
pub use lock_info::LockInfo;
pub use memory::MemoryStore;
#[cfg(feature = "store-postgres")]
pub use postgres::config::PostgresConfig;
pub use workspace::DEFAULT_WORKSPACE;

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

    pub(crate) fn has_snapshot(&self) -> bool {
        !is_blank(&self.snapshot)
    }
}

/// Whether `snapshot` is empty, as a shell or an editor would leave it.
fn is_blank(snapshot: &[u8]) -> bool {
    snapshot.strip_prefix("\u{feff}".as_bytes()).unwrap_or(snapshot).trim_ascii().is_empty()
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

    /// Frees the lock with this id, which a dead run left. Any other lock stays.
    async fn force_unlock(&self, _id: &str) -> Result<()> {
        Err(format!("the lock of {self} cannot be freed by force").into())
    }

    /// The store of the workspace `name`, which need not exist yet. Nothing is read or written.
    ///
    /// Each workspace of a store leads to all the others, [`DEFAULT_WORKSPACE`] included.
    fn workspace(&self, _name: &str) -> Result<Arc<dyn Store>> {
        Err(workspace::unsupported(&self))
    }

    /// [`DEFAULT_WORKSPACE`], then the others in order. Writing a snapshot creates a workspace.
    async fn workspaces(&self) -> Result<Vec<String>> {
        Err(workspace::unsupported(&self))
    }

    /// What tells this store from any other, even while both are empty.
    fn identity(&self) -> String {
        self.to_string()
    }

    /// Whether an earlier state is known to be kept. A plan then warns if there is no state.
    fn has_backup(&self) -> bool {
        false
    }

    /// What to tell a user whose state cannot be read, such as where a backup is.
    fn way_back(&self) -> Option<String> {
        None
    }
}

#[async_trait]
#[warn(clippy::missing_trait_methods)]
impl<S: Store + ?Sized> Store for Arc<S> {
    async fn read(&self) -> Result<Stored> {
        S::read(self).await
    }

    async fn lock(&self, info: &LockInfo) -> Result<Box<dyn Lease>> {
        S::lock(self, info).await
    }

    async fn force_unlock(&self, id: &str) -> Result<()> {
        S::force_unlock(self, id).await
    }

    fn workspace(&self, name: &str) -> Result<Arc<dyn Store>> {
        S::workspace(self, name)
    }

    async fn workspaces(&self) -> Result<Vec<String>> {
        S::workspaces(self).await
    }

    fn identity(&self) -> String {
        S::identity(self)
    }

    fn has_backup(&self) -> bool {
        S::has_backup(self)
    }

    fn way_back(&self) -> Option<String> {
        S::way_back(self)
    }
}

/// The lock on a [`Store`], and the only way to write to it.
///
/// A write is durable when it returns. It must fail with [`LockInfo::lost`] if the lock has been
/// lost, or if someone else has written since [`read`](Self::read).
///
/// End it with [`release`](Self::release): on some stores, a lease that is dropped keeps its lock.
#[async_trait]
pub trait Lease: Send + Sync {
    /// Reads under the lock.
    async fn read(&mut self) -> Result<Stored>;

    /// Replaces the snapshot in one step, and then empties the journal.
    async fn write(&mut self, snapshot: Vec<u8>) -> Result<()>;

    /// Whether [`append`](Self::append) works now. If not, the engine writes a snapshot.
    ///
    /// The answer may change with a [`write`](Self::write), so ask each time.
    fn can_append(&self) -> bool {
        false
    }

    /// Adds to the journal.
    async fn append(&mut self, _lines: Vec<u8>) -> Result<()> {
        Err("this store has no journal".into())
    }

    /// Keeps `snapshot` beside the state for good, under a name that ends in `label`, and says
    /// where. With `None`, the engine keeps it in a local file instead.
    async fn keep_copy(&mut self, _label: &str, _snapshot: Vec<u8>) -> Result<Option<String>> {
        Ok(None)
    }

    /// Removes this workspace with its state, unless it is the default one. Only
    /// [`release`](Self::release) may follow.
    async fn delete_workspace(&mut self) -> Result<()> {
        Err(workspace::unsupported(&"this store"))
    }

    /// Gives the lock up.
    async fn release(self: Box<Self>) -> Result<()>;
}

/// The part of `store` that holds the workspace `name`.
pub(crate) fn in_workspace(store: &Arc<dyn Store>, name: &str) -> Result<Arc<dyn Store>> {
    if name == DEFAULT_WORKSPACE { Ok(store.clone()) } else { store.workspace(name) }
}
