//! The integration tests, in one binary so that they are linked once.

mod admin;
mod api;
mod containers;
mod network;
mod resources;
#[path = "../../../iac-sim/tests/it/tofu.rs"]
mod tofu;
