//! Ordering, protection, replacement, renaming and imports.

use std::panic::Location;
use std::sync::Arc;

use super::Scope;
use crate::address::Target;
use crate::backend::{Provider, Resource};
use crate::stack::options::Caller;
use crate::stack::options::IgnoreRule;
use crate::stack::{Alias, Dependency, Import, Move, Options, Rollout, Timeouts, Trigger};
use crate::value::Dependencies;
use crate::{Diagnostic, Field, Reference};

impl Scope {
    /// A scope whose resources use the provider behind `alias` instead of the default one.
    #[must_use]
    pub fn using<P: Provider>(&self, alias: &Alias<P>) -> Scope {
        self.child(|options| options.aliases.push((P::NAME, alias.name.clone())))
    }

    /// A scope whose resources are created after `dependency` and destroyed before it.
    ///
    /// Using one of its values in a field does the same. Neither makes any other field unknown.
    #[must_use]
    pub fn depends_on(&self, dependency: &impl Dependency) -> Scope {
        let added = dependency.dependencies();
        self.child(|options| options.after = Dependencies::merged([&options.after, &added]))
    }

    /// A scope whose resources no plan may destroy, replace or rob of data.
    ///
    /// The protection is stored in state, so deleting the declaration does not lift it. To lift
    /// it, keep the declaration and take this call away.
    #[must_use]
    pub fn prevent_destroy(&self) -> Scope {
        self.child(|options| options.prevent_destroy = true)
    }

    /// A scope whose resources, and what they depend on, are replaced by creating the new object
    /// first.
    #[must_use]
    pub fn create_before_destroy(&self) -> Scope {
        self.child(|options| options.create_before_destroy = true)
    }

    /// A scope in which `field`, such as `Vm::TAGS`, is set at creation and then left alone.
    #[track_caller]
    #[must_use]
    pub fn ignore_changes<R: Resource, T>(&self, field: Field<R, T>) -> Scope {
        let rule = Arc::new(IgnoreRule::new(R::TYPE_NAME, field.into(), Location::caller()));
        self.graph().ignore_rules.push(rule.clone());
        self.child(|options| options.ignored.push(rule))
    }

    /// A scope whose resources are replaced when `trigger` changes: a value, or a resource that
    /// is updated or replaced.
    ///
    /// The trigger is remembered in state, so a failed or killed apply does not lose it.
    #[must_use]
    pub fn replace_triggered_by(&self, trigger: &impl Trigger) -> Scope {
        let watched = trigger.watched().0;
        self.child(|options| options.triggers.push(watched))
    }

    /// A scope whose operations are given up after these times.
    #[must_use]
    pub fn timeouts(&self, timeouts: Timeouts) -> Scope {
        self.child(|options| options.timeouts = timeouts.over(options.timeouts))
    }

    /// A scope in which at most `at_once` resources restart or are replaced at a time. After the
    /// first of them has failed, no other begins.
    ///
    /// The limit is shared by all that is declared through the scope. A replacement holds its place
    /// from the delete until the new object is there. Other changes are not held up, nor is what
    /// exists only in state, such as a `RandomId`.
    #[track_caller]
    #[must_use]
    pub fn rolling(&self, at_once: usize) -> Scope {
        let caller = Location::caller();
        let mut graph = self.graph();
        if at_once == 0 {
            graph.report(Diagnostic::error("`rolling` needs at least 1 at a time"), caller);
        }
        graph.rollouts += 1;
        let rollout = Rollout { number: graph.rollouts, at_once: at_once.max(1), caller };
        self.child(|options| options.rollouts.push(rollout))
    }

    /// Makes the existing object with this `id` the one that `resource` manages, instead of
    /// creating one. It does nothing once state has an object at that address.
    ///
    /// Only declared fields become managed, and those that the platform does not report are taken
    /// as declared. A difference that would replace the object fails the plan.
    ///
    /// ```
    /// use iac_core::prelude::*;
    ///
    /// fn stack(s: &Scope, ids: &IndexMap<String, String>) -> Result<()> {
    ///     let main = s.resource("main", RandomId::builder().byte_length(4));
    ///     s.import(&main, "p-9hUg");
    ///
    ///     let teams = s.for_each("team", ids, |_, _| RandomId::builder().byte_length(4));
    ///     for (team, suffix) in &teams {
    ///         s.import(suffix, &ids[team]);
    ///     }
    ///     Ok(())
    /// }
    /// ```
    #[track_caller]
    pub fn import(&self, resource: &impl Reference, id: impl Into<String>) {
        let (address, id, caller) = (resource.resource_address(), id.into(), Location::caller());
        let mut graph = self.graph();
        let problem = match graph.imports.get(address) {
            _ if address.is_data() => "a data source cannot be imported".to_owned(),
            _ if id.trim().is_empty() => "the id to import is empty".to_owned(),
            Some(first) if first.id != id => {
                format!("it is imported twice, as {:?} and as {id:?}", first.id)
            }
            _ => return drop(graph.imports.insert(address.clone(), Import { id, caller })),
        };
        graph.report(Diagnostic::error(problem).with_address(address), caller);
    }

    /// Says that what state holds at the address `from` is now declared at `to`.
    ///
    /// Both are relative to this scope's module, and name an instance, a resource or a module.
    #[track_caller]
    pub fn moved(&self, from: &str, to: &str) {
        let caller = Location::caller();
        let (Some(from), Some(to)) = (self.target(from, caller), self.target(to, caller)) else {
            return;
        };
        let problem = match (&from, &to) {
            _ if from.as_str() == to.as_str() => "they are the same address",
            (Target::Resource(a), Target::Resource(b)) if a.type_name() != b.type_name() => {
                "they are of different types"
            }
            (Target::Resource(_), Target::Module(_)) | (Target::Module(_), Target::Resource(_)) => {
                "one is a module and the other a resource"
            }
            _ => return self.graph().moves.push(Move { from, to, caller }),
        };
        let problem = format!("cannot move {} to {}: {problem}", from.as_str(), to.as_str());
        self.graph().report(Diagnostic::error(problem), caller);
    }

    /// Drops an instance, a resource or a module from state, and leaves the objects as they are.
    #[track_caller]
    pub fn forget(&self, address: &str) {
        let caller = Location::caller();
        if let Some(target) = self.target(address, caller) {
            self.graph().forgotten.push(target);
        }
    }

    pub(super) fn child(&self, change: impl FnOnce(&mut Options)) -> Scope {
        let mut options = Options::clone(&self.options);
        change(&mut options);
        Scope { options: Arc::new(options), ..self.clone() }
    }

    fn target(&self, address: &str, caller: Caller) -> Option<Target> {
        let module = &self.options.module;
        let dot = if module.is_empty() { "" } else { "." };
        let parsed = format!("{module}{dot}{address}").parse::<Target>();
        let report = |error: crate::Error| {
            error
                .into_diagnostics()
                .into_iter()
                .for_each(|problem| self.graph().report(problem, caller));
        };
        parsed.map_err(report).ok()
    }
}

/// All that the scope's module holds so far.
impl Dependency for Scope {
    fn dependencies(&self) -> Dependencies {
        let module = Target::Module(self.options.module.clone());
        let graph = self.graph();
        // A group stands for its members.
        let wholes = graph.nodes.iter().filter(|node| node.address().key().is_none());
        let inside =
            wholes.filter(|node| module.as_str().is_empty() || module.contains(node.address()));
        inside.map(|node| node.handle.clone()).collect()
    }
}
