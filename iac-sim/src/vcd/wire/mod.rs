//! The formats of the API, which know nothing of the tenant.

pub mod body;
pub mod error;
pub mod filter;
pub mod namespace;
mod order;
pub mod read;
pub mod redact;
pub mod urn;
pub mod version;
pub mod write;
