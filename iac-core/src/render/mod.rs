//! Plans and state as text for people.

pub(crate) mod graph;
pub(crate) mod import_blocks;
pub(crate) mod markdown;
mod page;
mod plan;
mod repeats;
#[cfg(feature = "cli")]
mod state;
mod values;

#[cfg(feature = "cli")]
pub(crate) use page::{Page, Tone};
pub(crate) use repeats::folded;
#[cfg(feature = "cli")]
pub(crate) use state::{instances, outputs, state};
#[cfg(feature = "cli")]
pub(crate) use values::literal;
