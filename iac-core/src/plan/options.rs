//! What a plan is asked to do, beside following the stack.

use super::Witness;
use crate::address::Target;
use crate::{Address, Context, Error, Result};

/// The mode and the reach of a plan, for [`Engine::plan_with`](crate::Engine::plan_with).
///
/// A malformed address, or options that contradict each other, fail the plan.
///
/// ```
/// use iac_core::prelude::*;
/// use iac_core::{Engine, PlanOptions, store::MemoryStore};
///
/// fn stack(s: &Scope, _: &()) -> Result<()> {
///     s.count("suffix", 3, |_| RandomId::builder().byte_length(4));
///     Ok(())
/// }
///
/// # #[tokio::main(flavor = "current_thread")]
/// # async fn main() -> Result<()> {
/// let engine = Engine::new(stack, ()).store(MemoryStore::new());
/// let plan = engine.plan_with(&PlanOptions::new().target("random_id.suffix[1]")).await?;
/// assert_eq!(plan.summary().add, 1);
/// # Ok(())
/// # }
/// ```
#[derive(Clone, Debug, Default)]
#[must_use]
pub struct PlanOptions {
    pub(crate) destroy: bool,
    pub(crate) refresh_only: bool,
    pub(crate) skip_refresh: bool,
    pub(crate) targets: Vec<String>,
    pub(crate) excluded: Vec<String>,
    pub(crate) replaced: Vec<String>,
    /// An import beside those that the stack declares.
    pub(crate) import: Option<(Address, String)>,
    /// Whether only the stack itself is looked at, as far as it gets without any answer.
    pub(crate) is_outline: bool,
    /// Set for a plan that is only a means of reading, and is never applied.
    pub(crate) skips_policies: bool,
    /// Set for a check, which goes on past errors and wants to know what the plan got to see.
    pub(crate) witness: Option<Witness>,
}

/// The addresses in [`PlanOptions`], parsed.
pub(crate) struct Reach {
    pub targets: Vec<Target>,
    pub excluded: Vec<Target>,
    pub replaced: Vec<Address>,
}

impl PlanOptions {
    /// A plan of the whole stack, after a refresh.
    pub fn new() -> Self {
        Self::default()
    }

    /// For a plan that is never applied.
    pub(crate) fn for_reading() -> Self {
        Self { skips_policies: true, ..Self::default() }
    }

    /// Plans to destroy what state holds.
    pub fn destroy(self, destroy: bool) -> Self {
        Self { destroy, ..self }
    }

    /// Plans only to bring state and outputs in line with what the platforms report.
    pub fn refresh_only(self, refresh_only: bool) -> Self {
        Self { refresh_only, ..self }
    }

    /// With `false`, trusts state. An object is still read if an operation on it was interrupted,
    /// or if the stack refers to a value that state lacks.
    pub fn refresh(self, refresh: bool) -> Self {
        Self { skip_refresh: !refresh, ..self }
    }

    /// Plans only this instance, resource or module, and what it depends on. A destroy takes what
    /// depends on it instead.
    pub fn target(mut self, address: impl Into<String>) -> Self {
        self.targets.push(address.into());
        self
    }

    /// Leaves out this instance, resource or module, and what depends on it. A destroy leaves out
    /// what it depends on instead.
    pub fn exclude(mut self, address: impl Into<String>) -> Self {
        self.excluded.push(address.into());
        self
    }

    /// Replaces this instance, even if nothing about it has changed.
    pub fn replace(mut self, address: impl Into<String>) -> Self {
        self.replaced.push(address.into());
        self
    }

    /// Whether [`destroy`](Self::destroy) is set.
    pub fn is_destroy(&self) -> bool {
        self.destroy
    }

    /// Whether [`refresh_only`](Self::refresh_only) is set.
    pub fn is_refresh_only(&self) -> bool {
        self.refresh_only
    }

    /// What was given to [`target`](Self::target).
    pub fn targets(&self) -> &[String] {
        &self.targets
    }

    /// What was given to [`exclude`](Self::exclude).
    pub fn excluded(&self) -> &[String] {
        &self.excluded
    }

    /// Whether a part of the stack is left out.
    pub(crate) fn is_narrowed(&self) -> bool {
        !self.targets.is_empty() || !self.excluded.is_empty()
    }

    pub(crate) fn reach(&self) -> Result<Reach> {
        let replaces = !self.replaced.is_empty();
        let contradictions = [
            (self.destroy && self.refresh_only, "-destroy and -refresh-only"),
            (self.refresh_only && self.skip_refresh, "-refresh-only and -refresh=false"),
            (self.destroy && replaces, "-destroy and -replace"),
            (self.refresh_only && replaces, "-refresh-only and -replace"),
            (!self.targets.is_empty() && !self.excluded.is_empty(), "-target and -exclude"),
        ];
        if let Some((_, pair)) = contradictions.iter().find(|(holds, _)| *holds) {
            return Err(format!("{pair} cannot be used together").into());
        }
        let reach = Reach {
            targets: parsed(&self.targets, "-target")?,
            excluded: parsed(&self.excluded, "-exclude")?,
            replaced: parsed(&self.replaced, "-replace")?,
        };
        match reach.replaced.iter().find(|address| address.is_data()) {
            Some(lookup) => Err(format!("-replace: {lookup} is a data source").into()),
            None => Ok(reach),
        }
    }
}

fn parsed<T: std::str::FromStr<Err = Error>>(texts: &[String], flag: &str) -> Result<Vec<T>> {
    texts.iter().map(|text| text.trim().parse().context(flag)).collect()
}
