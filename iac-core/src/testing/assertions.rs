//! Assertions that print the part of the plan which breaks them.

use crate::backend::Resource;
use crate::{Action, Change, Diagnostic, Plan};

/// Assertions for tests. Each panics with the relevant part of the plan, or returns the plan.
impl Plan {
    /// There is nothing to do.
    #[track_caller]
    pub fn assert_empty(&self) -> &Self {
        assert!(self.is_empty(), "the plan is not empty:\n\n{self}");
        self
    }

    /// No object is replaced, and none that stays [may lose](Change::may_destroy) a part, as a
    /// deployment does whose machines are rebuilt.
    #[track_caller]
    pub fn assert_replaces_nothing(&self) -> &Self {
        self.assert_none("the plan replaces", |change| {
            change.may_destroy() && change.action() != Action::Delete
        })
    }

    /// No object is destroyed or replaced, and none [may lose](Change::may_destroy) data.
    #[track_caller]
    pub fn assert_destroys_nothing(&self) -> &Self {
        self.assert_none("the plan destroys", Change::may_destroy)
    }

    /// No guest is restarted.
    #[track_caller]
    pub fn assert_restarts_nothing(&self) -> &Self {
        self.assert_none("the plan restarts", Change::restarts)
    }

    /// This is what happens to the object at `address`.
    #[track_caller]
    pub fn assert_action(&self, address: &str, expected: Action) -> &Self {
        match self.resource(address) {
            Ok(change) => assert!(
                change.action() == expected,
                "the action is {:?}, not {expected:?}:\n{change}",
                change.action()
            ),
            Err(error) => panic!("{error}"),
        }
        self
    }

    /// The stack declares at least one `R`, and each will be as `holds` wants.
    #[track_caller]
    pub fn assert_all<R: Resource>(&self, holds: impl Fn(&R::Planned) -> bool) -> &Self {
        assert!(self.declared::<R>().next().is_some(), "the stack declares no {}", R::TYPE_NAME);
        let failing = self.declared::<R>().filter(|(_, planned)| !holds(planned));
        let failing: String = failing.map(|(change, _)| change.snapshot()).collect();
        assert!(failing.is_empty(), "the condition does not hold for:\n\n{failing}");
        self
    }

    /// A warning contains `text`.
    #[track_caller]
    pub fn assert_warns(&self, text: &str) -> &Self {
        let warnings: Vec<_> = self.warnings().iter().map(Diagnostic::to_string).collect();
        assert!(
            warnings.iter().any(|warning| warning.contains(text)),
            "none of the {} warnings contains {text:?}\n\n{}",
            warnings.len(),
            warnings.join("\n\n")
        );
        self
    }

    #[track_caller]
    fn assert_none(&self, problem: &str, is_wrong: fn(&Change) -> bool) -> &Self {
        let wrong = self.changes().filter(|change| is_wrong(change));
        let wrong: String = wrong.map(Change::to_string).collect();
        assert!(wrong.is_empty(), "{problem}:\n{wrong}");
        self
    }
}
