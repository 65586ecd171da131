//! Look-ups by name. A name that is not found fails the plan, and the error lists the choices.

mod catalog;
mod network;
mod vapp;
mod vdc;

pub use catalog::*;
use iac_core::{Error, Result};
pub use network::*;
pub use vapp::*;
pub use vdc::*;

use crate::connection::unknown;

/// The one of `all` that has `name`.
fn only<'a, T>(kind: &str, name: &str, all: &'a [T], name_of: fn(&T) -> &str) -> Result<&'a T> {
    let mut found = all.iter().filter(|candidate| name_of(candidate) == name);
    match (found.next(), found.next()) {
        (Some(only), None) => Ok(only),
        (None, _) => Err(unknown(kind, name, all.iter().map(name_of)).into()),
        _ => Err(Error::new(format!("more than one {kind} is named {name:?}"))
            .with_detail("Rename one, or write the id in place of this look-up.")),
    }
}
