//! Applies in a test.

use std::fmt;
use std::sync::Arc;

use super::trial::{Declare, Trial};
use crate::backend::Provider;
use crate::backend::erased::AnyProvider;
use crate::{Applied, Plan, Result, Scope, State};

/// A stack that plans and applies for real, usually on a simulator, with its state in memory.
///
/// Each call blocks and stands for one run of the program. The stack's own providers are never
/// used unless [`own_providers`](Self::own_providers) allows it, so a test cannot reach the platform
/// that the environment names by accident.
///
/// ```
/// use iac_core::{prelude::*, testing::Online};
///
/// fn stack(s: &Scope, size: &usize) -> Result<()> {
///     s.count("suffix", *size, |_| RandomId::builder().byte_length(4));
///     Ok(())
/// }
///
/// let lab = Online::new(stack, 2);
/// lab.assert_converges();
/// assert_eq!(lab.edited(stack, 3).assert_converges().summary().add, 1);
/// ```
#[derive(Clone)]
#[must_use]
pub struct Online {
    trial: Trial,
    stack: Declare,
    providers: Vec<(String, Arc<dyn AnyProvider>)>,
    allows_own_providers: bool,
}

impl Online {
    /// `stack`, with no state yet.
    pub fn new<V: Send + Sync + 'static>(
        stack: impl Fn(&Scope, &V) -> Result<()> + Send + Sync + 'static,
        variables: V,
    ) -> Self {
        let stack = Arc::new(move |scope: &Scope| stack(scope, &variables));
        Self { trial: Trial::default(), stack, providers: Vec::new(), allows_own_providers: false }
    }

    /// Uses `provider` in place of the one of its kind that the stack declares.
    pub fn provider<P: Provider>(mut self, provider: P) -> Self {
        self.providers.push((P::NAME.to_owned(), Arc::new(provider)));
        self
    }

    /// As [`provider`](Self::provider), for one that is declared under `alias`.
    pub fn provider_as<P: Provider>(mut self, alias: &str, provider: P) -> Self {
        self.providers.push((format!("{}.{alias}", P::NAME), Arc::new(provider)));
        self
    }

    /// Lets the providers that are not replaced connect as the stack declares them.
    pub fn own_providers(self) -> Self {
        Self { allows_own_providers: true, ..self }
    }

    /// Another version of the stack, with the same providers and the same state.
    pub fn edited<V: Send + Sync + 'static>(
        &self,
        stack: impl Fn(&Scope, &V) -> Result<()> + Send + Sync + 'static,
        variables: V,
    ) -> Self {
        Self { stack: Self::new(stack, variables).stack, ..self.clone() }
    }

    /// Refreshes and plans.
    pub fn plan(&self) -> Result<Plan> {
        self.trial.plan(&self.declare())
    }

    /// Plans and applies.
    pub fn apply(&self) -> Result<Applied> {
        self.trial.apply(&self.declare())
    }

    /// Applies, and kills the run at `moment`: 0 is before its first write to state, 1 after
    /// it, 2 before the second, and so on. It gives `false` if the run ended before that.
    pub fn apply_and_kill(&self, moment: usize) -> Result<bool> {
        self.trial.apply_until(&self.declare(), moment)
    }

    /// Applies once, and plans again.
    ///
    /// # Panics
    ///
    /// With the error if either fails, and with the second plan if it is not empty.
    #[track_caller]
    pub fn assert_converges(&self) -> Applied {
        match self.trial.converge(&self.declare()) {
            Ok(applied) => applied,
            Err(error) => panic!("the stack does not converge:\n\n{error}"),
        }
    }

    /// Destroys everything in state.
    pub fn destroy(&self) -> Result<Applied> {
        self.trial.destroy(&self.declare())
    }

    /// What has been recorded so far.
    pub fn state(&self) -> Result<State> {
        self.trial.state()
    }

    fn declare(&self) -> Declare {
        let Self { stack, providers, allows_own_providers, .. } = self.clone();
        Arc::new(move |scope| {
            let outcome = stack(scope);
            scope.replace_providers(&providers, allows_own_providers);
            outcome
        })
    }
}

impl fmt::Debug for Online {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let providers: Vec<_> = self.providers.iter().map(|(name, _)| name).collect();
        f.debug_struct("Online").field("providers", &providers).finish_non_exhaustive()
    }
}
