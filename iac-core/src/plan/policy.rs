//! Has the stack's policies judge a plan.

use super::{Change, Claims, Outcomes, Plan};
use crate::backend::erased::Links;
use crate::stack::Policy;
use crate::{Diagnostic, Error, Result};

impl Plan {
    /// The plan with its policies' warnings, unless one of them refuses it.
    pub(crate) fn policed(mut self) -> Result<Self> {
        self.warnings.extend(self.findings());
        if self.warnings.iter().any(Diagnostic::is_error) {
            Error::check(std::mem::take(&mut self.warnings))?;
        }
        Ok(self)
    }

    pub(crate) fn findings(&self) -> Vec<Diagnostic> {
        self.graph.policies.iter().flat_map(|policy| self.judged_by(policy)).collect()
    }

    /// All that a policy can see, without what only an apply needs.
    pub(crate) fn copy_to_judge(&self) -> Self {
        Self {
            options: self.options.clone(),
            resources: self.resources.clone(),
            drift: self.drift.clone(),
            outputs: self.outputs.clone(),
            untouched_outputs: self.untouched_outputs.clone(),
            warnings: self.warnings.clone(),
            graph: self.graph.clone(),
            outcomes: Outcomes::new(0),
            claims: Claims::default(),
            links: Links::default(),
            state: self.state.clone(),
            origin: self.origin.clone(),
            ..*self
        }
    }

    fn judged_by(&self, policy: &Policy) -> Vec<Diagnostic> {
        let source = format!("This comes from the policy {:?}.", policy.name);
        let located = (policy.judge)(self).into_iter().map(|finding| {
            let address = finding.address().and_then(|address| address.parse().ok());
            let node = address.and_then(|address| self.graph.node_at(&address));
            finding.with_detail(&source).with_location(node.map_or(policy.caller, |it| it.caller))
        });
        located.collect()
    }
}

impl Change {
    /// What a [policy](crate::Scope::policy) returns to fail the plan because of this object.
    pub fn refuse(&self, reason: impl Into<String>) -> Diagnostic {
        Diagnostic::error(reason).with_address(self.address())
    }

    /// What a [policy](crate::Scope::policy) returns to warn about this object.
    pub fn warn(&self, reason: impl Into<String>) -> Diagnostic {
        Diagnostic::warning(reason).with_address(self.address())
    }
}
