//! `vra_deployment`.

mod day_two;
mod effects;
pub mod failures;
mod inputs;
pub mod lifecycle;
mod refresh;
mod secrets;
mod waiting;
