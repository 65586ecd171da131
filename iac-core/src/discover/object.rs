//! One unmanaged object.

use std::sync::Arc;

use crate::Address;
use crate::backend::Found;
use crate::data::{BlockSpec, Data};

/// An object that exists on a platform, and not in state.
#[derive(Debug)]
pub struct Object {
    pub(super) address: Address,
    pub(super) found: Found,
    pub(super) provider: Arc<str>,
    pub(super) spec: &'static BlockSpec,
    pub(super) data: Data,
}

impl Object {
    /// The address that the generated code gives it.
    pub fn address(&self) -> &Address {
        &self.address
    }

    /// The id to import it by.
    pub fn id(&self) -> &str {
        &self.found.id
    }

    /// Its name on the platform.
    pub fn name(&self) -> &str {
        &self.found.name
    }
}
