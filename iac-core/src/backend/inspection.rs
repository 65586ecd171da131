//! What a backend tells `check` about its platform.

use std::collections::{BTreeMap, BTreeSet};
use std::fmt;

use super::Resource;
use crate::data::Data;
use crate::{Diagnostic, Error, Result};

/// One provider's platform, as [`Engine::check`](crate::Engine::check) found it.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Platform {
    /// The provider's name, with its alias after a dot.
    pub provider: String,
    /// Whether the provider could log in and tell which platform this is.
    pub is_connected: bool,
    /// The product and its version, if the platform says.
    pub version: Option<String>,
    /// The versions that the backend was written for.
    pub written_for: Option<String>,
    /// Who is logged in, if the platform says.
    pub user: Option<String>,
    /// Each permission that the login lacks, with the types that need it.
    pub missing_permissions: BTreeMap<String, BTreeSet<&'static str>>,
    /// What the platform would not tell, and so is unchecked.
    pub unchecked: Vec<String>,
}

/// What [`Provider::inspect`](super::Provider::inspect) asks about the stack, and reports to.
pub struct Inspection<'a> {
    /// Each with its type's name.
    pub(crate) objects: Vec<(&'static str, &'a Data)>,
    pub(crate) platform: Platform,
    pub(crate) diagnostics: Vec<Diagnostic>,
}

impl Inspection<'_> {
    /// Each `R` of this provider: as it will be if it is declared, or as it is if it is only in
    /// state.
    pub fn objects<R: Resource>(&self) -> Vec<R::Planned> {
        let own = self.objects.iter().filter(|(type_name, _)| *type_name == R::TYPE_NAME);
        own.map(|(_, data)| R::view(data)).collect()
    }

    /// Whether this provider has any object of the type with this [name](Resource::TYPE_NAME).
    pub fn uses(&self, type_name: &str) -> bool {
        self.objects.iter().any(|(used, _)| *used == type_name)
    }

    /// Names the version `found`, and warns unless it `is_among` those of `written_for`.
    pub fn version(&mut self, found: impl Into<String>, written_for: &str, is_among: bool) {
        let found = found.into();
        if !is_among {
            let doubt = format!("this is {found}, and the backend was written for {written_for}");
            self.diagnostics.push(Diagnostic::warning(doubt));
        }
        self.platform.version = Some(found);
        self.platform.written_for = Some(written_for.to_owned());
    }

    /// Names who is logged in.
    pub fn user(&mut self, user: impl Into<String>) {
        self.platform.user = Some(user.into());
    }

    /// Reports that the login lacks a `permission` which the type `needed_by` needs.
    pub fn missing(&mut self, permission: impl Into<String>, needed_by: &'static str) {
        self.platform.missing_permissions.entry(permission.into()).or_default().insert(needed_by);
    }

    /// Says, in a sentence, what the platform would not tell. That does not fail the check.
    pub fn unchecked(&mut self, what: impl Into<String>) {
        self.platform.unchecked.push(what.into());
    }

    /// Gives the value of `outcome`, or reports its error so that the inspection can go on.
    pub fn attempt<T>(&mut self, outcome: Result<T, impl Into<Error>>) -> Option<T> {
        outcome.map_err(|error| self.diagnostics.extend(error.into().into_diagnostics())).ok()
    }
}

impl fmt::Debug for Inspection<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("Inspection").field(&self.platform).finish()
    }
}
