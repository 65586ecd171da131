//! What all stores agree on about workspaces.

use std::collections::BTreeSet;
use std::fmt;

use crate::{Error, Result};

/// The workspace that every store has, and starts in.
pub const DEFAULT_WORKSPACE: &str = "default";

/// The longest name that a folder can have.
const LONGEST_NAME: usize = 255;

/// Terraform's rule, which is that a URL's path needs no escape for it, less what leaves a folder.
fn is_valid(name: &str) -> bool {
    let is_safe = |c: char| c.is_ascii_alphanumeric() || "-_.~$&+:=@".contains(c);
    !matches!(name, "" | "." | "..") && name.len() <= LONGEST_NAME && name.chars().all(is_safe)
}

/// `name` if it is valid, or `None` for the default workspace.
pub(super) fn named(name: &str) -> Result<Option<&str>> {
    if is_valid(name) {
        return Ok((name != DEFAULT_WORKSPACE).then_some(name));
    }
    Err(Error::new(format!("{name:?} cannot be the name of a workspace")).with_detail(format!(
        "Use up to {LONGEST_NAME} ASCII letters, digits, dashes, underscores and dots."
    )))
}

/// The default workspace, then those of `found` that can be opened, in order.
pub(super) fn listed(found: impl IntoIterator<Item = String>) -> Vec<String> {
    let others: BTreeSet<_> =
        found.into_iter().filter(|name| is_valid(name) && name != DEFAULT_WORKSPACE).collect();
    std::iter::once(DEFAULT_WORKSPACE.to_owned()).chain(others).collect()
}

pub(super) fn unsupported(store: &dyn fmt::Display) -> Error {
    Error::new(format!("{store} has no workspaces"))
}

pub(super) fn default_stays() -> Error {
    Error::new("the default workspace cannot be deleted")
}
