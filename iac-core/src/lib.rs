//! Infrastructure as typed, testable Rust.
//!
//! A stack is a function that declares resources on a [`Scope`]. Hand it to [`cli::run`] for a
//! program that plans and applies, to [`Engine`] to do that from your own code, or to
//! [`testing::plan`] in a unit test.
//!
//! ```no_run
//! use iac_core::prelude::*;
//!
//! #[derive(serde::Deserialize)]
//! struct Vars {
//!     teams: Vec<String>,
//! }
//!
//! fn stack(s: &Scope, vars: &Vars) -> Result<()> {
//!     let suffixes = s.for_each("suffix", &vars.teams, |team, _| {
//!         RandomId::builder().byte_length(4).prefix(format!("{team}-"))
//!     });
//!     s.output("names", suffixes.collect(|suffix| suffix.hex()));
//!     Ok(())
//! }
//!
//! fn main() -> ExitCode {
//!     iac_core::cli::run(stack)
//! }
//! ```
//!
//! This crate knows no platform. Backends such as `pve-client` bring the resources, through the
//! traits in [`backend`].
//!
//! Mistakes do not compile: a builder that lacks a required field, one kind of id in place of
//! another, a size without its unit, or a [`Value`] used as if it were known.
//!
//! # Features
//!
//! | Feature | Default | Brings |
//! |---|---|---|
//! | `cli` | yes | the command line, and `variables` |
//! | `variables` | yes | tfvars and JSON inputs |
//! | `yaml`, `toml`, `csv` | yes | those input formats |
//! | `templates` | yes | `templatefile` |
//! | `http` | no | the HTTP client that backends share |
//! | `store-s3`, `store-gcs`, `store-azure`, `store-http`, `store-postgres` | no | those [stores](store) |

// The derive writes `::iac_core::..`, here as well.
extern crate self as iac_core;

mod address;
pub mod backend;
pub mod builtin;
pub mod check;
pub mod cidr;
#[cfg(feature = "cli")]
pub mod cli;
mod data;
mod diagnostic;
mod diff;
pub mod discover;
pub mod documents;
mod engine;
mod error;
mod event;
mod execute;
#[cfg(feature = "http")]
pub mod http;
#[cfg(feature = "variables")]
pub mod inputs;
pub mod inventory;
mod plan;
mod private_file;
mod read;
mod render;
mod schema;
mod secret;
mod size;
mod stack;
mod state;
pub mod store;
mod sync;
#[cfg(feature = "templates")]
pub mod template;
pub mod testing;
pub mod text;
mod value;

pub use address::{Address, Key};
pub use data::FieldPath;
pub use diagnostic::{Diagnostic, Location, Severity};
pub use diff::{Effect, FieldChange};
pub use engine::{Engine, Locked};
pub use error::{Context, Error, Result};
pub use event::{Event, Interrupt};
pub use execute::Applied;
pub use plan::{
    Action, Change, Drift, OutputChange, Plan, PlanOptions, Reason, SavedPlan, Summary,
};
pub use render::graph::DependencyGraph;
pub use schema::{Builder, Field, Holds, JsonText, Missing, Planned, Reference, Set, from_json};
pub use secret::Secret;
pub use size::{GiB, MiB};
pub use stack::{
    Alias, Collection, Dependency, Entry, Instances, Modules, RemoteState, Scope, Timeouts, Trigger,
};
pub use state::{Encryption, Output, State};
pub use value::{IntoJson, IntoOptional, IntoValue, Plain, Value};

/// What nearly every stack uses: `use iac_core::prelude::*`.
pub mod prelude {
    pub use std::process::ExitCode;

    pub use indexmap::IndexMap;

    pub use crate::Planned::{Known, Unknown, Unset};
    pub use crate::builtin::{
        AnsibleGroup, AnsibleHost, RandomId, RandomInteger, RandomPassword, RandomPet,
        RandomString, RandomUuid, TerraformData,
    };
    pub use crate::cidr::{cidrhost, cidrsubnet};
    pub use crate::{
        Action, Context, Diagnostic, Error, GiB, Instances, MiB, Plan, Result, Scope, Secret,
        Timeouts, Value, interpolate,
    };
    #[cfg(feature = "templates")]
    pub use crate::{template::templatefile, vars};
}

/// What the macros' output calls. It is not part of the API.
#[doc(hidden)]
pub mod __private {
    pub use crate::data::{BlockSpec, Data, FieldSpec, Setter, Shape, flags};
    pub use crate::schema::{Config, Probe, RawRef, Reader, TakesNoText, encode, takes};
    pub use crate::value::{Interpolation, Piece};
}

/// Runs the examples in the manual.
#[cfg(doctest)]
#[doc = include_str!("../../docs/backends.md")]
#[doc = include_str!("../../docs/cli.md")]
#[doc = include_str!("../../docs/state.md")]
#[doc = include_str!("../../docs/stores.md")]
struct Manual;
