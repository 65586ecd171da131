//! Infrastructure as typed, testable Rust.

mod diagnostic;
mod error;
#[cfg(feature = "http")]
pub mod http;
#[cfg(feature = "variables")]
pub mod inputs;
mod secret;
mod size;
pub mod text;

pub use diagnostic::{Diagnostic, Location, Severity};
pub use error::{Context, Error, Result};
pub use secret::Secret;
pub use size::{GiB, MiB};
