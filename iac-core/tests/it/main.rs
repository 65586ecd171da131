//! The integration tests, in one binary so that they link once.

mod harness;
#[cfg(all(feature = "yaml", feature = "toml", feature = "csv", feature = "templates"))]
mod inputs;
mod lifecycle;
mod platform;
