//! The data sources: look-ups of what this stack does not manage.

mod blueprint;
mod blueprint_version;
mod catalog_item;
mod deployment;
mod project;

use std::fmt::Display;

pub use blueprint::*;
pub use blueprint_version::*;
pub use catalog_item::*;
pub use deployment::*;
use iac_core::text::choices;
use iac_core::{Error, Result};
pub use project::*;

/// What a look-up goes by.
enum By<'a, Id> {
    Id(&'a Id),
    Name(&'a str),
}

fn by<'a, Id>(id: &'a Option<Id>, name: &'a Option<String>) -> Result<By<'a, Id>> {
    match (id, name) {
        (Some(id), None) => Ok(By::Id(id)),
        (None, Some(name)) => Ok(By::Name(name)),
        _ => Err("give either `name` or `id`".into()),
    }
}

/// The one object called `name`, if there is any. `describe` tells several apart.
fn only<T>(
    kind: &str,
    name: &str,
    mut found: Vec<T>,
    describe: impl Fn(&T) -> String,
) -> Result<Option<T>> {
    if found.len() <= 1 {
        return Ok(found.pop());
    }
    let listed: Vec<String> = found.iter().map(describe).collect();
    Err(Error::new(format!("{} {kind}s are named {name:?}: {}", found.len(), listed.join(", ")))
        .with_detail("Narrow the look-up to one project, or go by `id`."))
}

fn no_such_name<'a>(kind: &str, name: &str, names: impl Iterator<Item = &'a String>) -> Error {
    Error::new(format!("this user sees no {kind} named {name:?}"))
        .with_detail(choices(name, names.map(String::as_str)))
}

fn no_such_id(kind: &str, id: impl Display) -> Error {
    Error::new(format!("this user sees no {kind} with the id {id}"))
}
