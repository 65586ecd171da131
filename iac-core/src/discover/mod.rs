//! Objects that the stack does not manage, and Rust that imports them.
//!
//! Start with [`Engine::discover`](crate::Engine::discover).

mod code;
mod filter;
mod links;
mod literal;
mod names;
mod object;
mod search;

pub use filter::Filter;
pub use object::Object;

use crate::{Diagnostic, Engine, PlanOptions, Result};

/// What [`Engine::discover`] found.
#[derive(Debug)]
pub struct Discovery {
    objects: Vec<Object>,
    warnings: Vec<Diagnostic>,
}

impl Discovery {
    /// The objects, by provider, type and name.
    pub fn objects(&self) -> &[Object] {
        &self.objects
    }

    /// What could not be listed or read, and so is missing from [`objects`](Self::objects).
    pub fn warnings(&self) -> &[Diagnostic] {
        &self.warnings
    }

    /// A Rust module that declares and imports every object, with a function for each provider.
    pub fn rust(&self) -> String {
        code::module(&self.objects)
    }
}

impl Engine {
    /// Lists what the stack's providers can reach and the stack neither manages nor imports.
    /// It changes nothing.
    pub async fn discover(&self, filter: &Filter) -> Result<Discovery> {
        let plan = self.plan_without_lock(&PlanOptions::for_reading()).await?;
        let (objects, warnings) = search::unmanaged(&plan, filter).await?;
        Ok(Discovery { objects, warnings })
    }
}
