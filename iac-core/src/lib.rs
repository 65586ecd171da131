//! Infrastructure as typed, testable Rust.

mod diagnostic;
mod error;
#[cfg(feature = "http")]
pub mod http;
mod secret;
mod size;
pub mod text;

pub use diagnostic::{Diagnostic, Location, Severity};
pub use error::{Context, Error, Result};
pub use secret::Secret;
pub use size::{GiB, MiB};
