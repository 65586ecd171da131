//! What a backend implements: a [`Provider`], its [`Resource`]s and its [`DataSource`]s.
//!
//! Derive [`Schema`](macro@Schema) for a plain struct, and write its API calls. The manual's
//! `docs/backends.md` has a whole backend in one short file.

mod batch;
mod draft;
pub(crate) mod erased;
mod host;
pub(crate) mod inspection;
mod operation;
mod recovery;
mod review;
mod takeover;
mod traits;

pub use async_trait::async_trait;
pub use batch::{Batch, Job, Limit, Work};
pub(crate) use draft::{Claim, Draft, Prior};
pub use host::Host;
pub use iac_core_derive::Schema;
pub use inspection::Inspection;
pub use operation::{Operation, Reading, Verb};
pub(crate) use operation::{Supervisor, Ticket};
pub use recovery::{Intent, Recovery};
pub use review::Review;
pub use takeover::{Found, TerraformEntry};
pub use traits::{Connection, DataSource, Provider, Resource, Types};

pub use crate::schema::{Attribute, Schema};
pub use crate::value::FromText;

/// Whether `text` is what a backend gets in place of a stored secret. It must never be sent.
pub fn is_digest(text: &str) -> bool {
    text.starts_with(crate::data::DIGEST_PREFIX)
}
