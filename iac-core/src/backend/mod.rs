//! What a backend implements: a [`Provider`], its [`Resource`]s and its [`DataSource`]s.
//!
//! ```
//! use iac_core::backend::*;
//! use iac_core::{Context, Result};
//!
//! struct Disk;
//!
//! #[async_trait]
//! impl Provider for Disk {
//!     const NAME: &'static str = "disk";
//!     type Connection = ();
//!
//!     async fn connect(&self) -> Result<()> {
//!         Ok(())
//!     }
//!
//!     fn register(types: &mut Types<Self>) {
//!         types.add::<Note>();
//!     }
//! }
//!
//! #[derive(Clone, Schema)]
//! struct Note {
//!     #[iac(replace, identity)]
//!     path: String,
//!     text: String,
//! }
//!
//! #[async_trait]
//! impl Resource for Note {
//!     const TYPE_NAME: &'static str = "disk_note";
//!     type Provider = Disk;
//!
//!     async fn create(&self, _: &(), _: &Operation) -> Result<Self> {
//!         std::fs::write(&self.path, &self.text).context(&self.path)?;
//!         Ok(self.clone())
//!     }
//!
//!     async fn read(&self, _: &(), _: &Reading) -> Result<Option<Self>> {
//!         match std::fs::read_to_string(&self.path) {
//!             Err(error) if error.kind() == std::io::ErrorKind::NotFound => Ok(None),
//!             text => Ok(Some(Self { text: text.context(&self.path)?, ..self.clone() })),
//!         }
//!     }
//!
//!     async fn update(&self, _prior: &Self, disk: &(), op: &Operation) -> Result<Self> {
//!         self.create(disk, op).await
//!     }
//!
//!     async fn delete(&self, _: &(), _: &Operation) -> Result<()> {
//!         std::fs::remove_file(&self.path).context(&self.path)
//!     }
//! }
//! ```

mod batch;
mod draft;
pub(crate) mod erased;
mod operation;
mod recovery;
mod review;
mod traits;

pub use async_trait::async_trait;
pub use batch::{Batch, Job, Limit, Work};
pub(crate) use draft::{Claim, Draft, Prior};
pub use iac_core_derive::Schema;
pub use operation::{Operation, Reading, Verb};
pub(crate) use operation::{Supervisor, Ticket};
pub use recovery::{Intent, Recovery};
pub use review::Review;
pub use traits::{Connection, DataSource, Provider, Resource, Types};

pub use crate::schema::{Attribute, Schema};
pub use crate::value::FromText;
