//! Reads the files that people already have into their own serde types.
//!
//! [`Variables`] gathers a stack's variables as Terraform does. [`read`] takes one data file, and
//! [`Inventory`] also takes a folder of them or a spreadsheet's export.
//!
//! A value is converted to its field's type: `"240"` fills a number and `22` a string. Serde's
//! defaults fill what is absent. Errors name the file, the line and the field, come all together,
//! and never show a [`Secret`](crate::Secret). A key that no field takes is always reported.

pub(crate) mod decode;
pub(crate) mod encoding;
pub(crate) mod formats;
pub(crate) mod hcl;
mod inventory;
pub(crate) mod limits;
pub(crate) mod node;
pub(crate) mod number;
pub(crate) mod report;
mod variables;

use std::path::Path;

pub use inventory::Inventory;
use serde::de::DeserializeOwned;
pub use variables::{Question, Variables};

use crate::{Diagnostic, Error, Result, Scope};

/// A value that was read, and what its author should be told about it.
#[derive(Clone, Debug)]
#[non_exhaustive]
#[must_use]
pub struct Loaded<T> {
    /// The value.
    pub value: T,
    /// What was ignored or guessed on the way.
    pub warnings: Vec<Diagnostic>,
}

impl<T> Loaded<T> {
    /// The value, with the warnings added to the plan.
    #[track_caller]
    pub fn report_to(self, scope: &Scope) -> T {
        for warning in self.warnings {
            scope.warn(warning);
        }
        self.value
    }

    /// The value, provided that nothing was ignored or guessed.
    ///
    /// # Errors
    ///
    /// Fails with each warning turned into an error.
    pub fn strict(self) -> Result<T> {
        Error::check(self.warnings.iter().map(as_error).collect()).map(|()| self.value)
    }
}

fn as_error(warning: &Diagnostic) -> Diagnostic {
    let error = Diagnostic::error(warning.summary().trim_end_matches(report::IGNORED));
    let error = warning.detail().into_iter().fold(error, Diagnostic::with_detail);
    let error = warning.field().into_iter().fold(error, Diagnostic::with_field);
    warning.location().cloned().into_iter().fold(error, Diagnostic::with_location)
}

/// Reads one YAML, JSON, TOML or tfvars file, told apart by its ending.
///
/// # Errors
///
/// Fails with every error together. What [`Inventory::file`] only warns of, such as a key that no
/// field takes, is an error here.
pub fn read<T: DeserializeOwned>(path: impl AsRef<Path>) -> Result<T> {
    Inventory::file(path).load()?.strict()
}
