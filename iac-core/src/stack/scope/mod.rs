//! The handle through which a stack declares everything.

mod declare;
mod lifecycle;
mod surroundings;

use std::fmt;
use std::marker::PhantomData;
use std::panic::Location;
use std::sync::{Arc, Mutex, MutexGuard};

use super::options::Caller;
use super::{Alias, Answers, Graph, Options, OutputNode, Policy, Surroundings};
use crate::address::is_identifier;
use crate::backend::erased::{AnyProvider, resource_kind};
use crate::backend::{Provider, Resource, Types};
use crate::builtin::Builtin;
use crate::schema::Lazy;
use crate::sync::lock;
use crate::value::input;
use crate::{Diagnostic, Error, IntoJson, Plain, Plan, Result, Value};

/// Declares providers, resources and outputs.
///
/// Methods such as [`module`](Self::module) and [`prevent_destroy`](Self::prevent_destroy) return
/// a child scope whose setting holds for all that is declared through it. So a module is an
/// ordinary function that takes a `&Scope`. Mistakes are collected, and fail the plan together.
///
/// The engine may run a stack function several times, so it should only declare.
#[derive(Clone)]
pub struct Scope {
    graph: Arc<Mutex<Graph>>,
    answers: Arc<Answers>,
    surroundings: Arc<Surroundings>,
    options: Arc<Options>,
}

impl Scope {
    /// Runs `stack`, and returns what it declared.
    pub(crate) fn run(
        answers: Arc<Answers>,
        surroundings: Arc<Surroundings>,
        stack: &dyn Fn(&Scope) -> Result<()>,
    ) -> Graph {
        let scope = Self { graph: Arc::default(), answers, surroundings, options: Arc::default() };
        let outcome = stack(&scope);
        let mut graph = std::mem::take(&mut *scope.graph());
        graph.diagnostics.extend(outcome.err().into_iter().flat_map(Error::into_diagnostics));
        let misplaced: Vec<_> =
            graph.ignore_rules.iter().filter_map(|rule| rule.misplaced()).collect();
        graph.diagnostics.extend(misplaced);
        graph
    }

    /// Declares the provider that resources of its types use.
    #[track_caller]
    pub fn provider<P: Provider>(&self, provider: P) {
        self.add_provider(P::NAME.into(), provider, Location::caller());
    }

    /// Declares one more provider of a kind, for resources under [`using`](Self::using).
    #[track_caller]
    pub fn provider_as<P: Provider>(&self, alias: &str, provider: P) -> Alias<P> {
        self.check_name(alias, Location::caller());
        let name: Arc<str> = format!("{}.{alias}", P::NAME).into();
        self.add_provider(name.clone(), provider, Location::caller());
        Alias { name, provider: PhantomData }
    }

    /// Makes known a resource type that its provider does not list, such as one of your own, so
    /// that its objects can still be destroyed after the last declaration is gone.
    pub fn register<R: Resource>(&self) {
        self.graph().types.insert(R::TYPE_NAME, resource_kind::<R>());
    }

    /// Declares an output, which is shown after apply and stored in state.
    #[track_caller]
    pub fn output(&self, name: &str, value: impl IntoJson) {
        self.add_output(name, &value.into_json(), false, Location::caller());
    }

    /// Declares an output that only `output NAME` and `output -json` reveal.
    ///
    /// It has to be stored, so it needs either an encrypted state
    /// ([`Engine::encryption`](crate::Engine::encryption), or `IAC_PASSPHRASE` on the command line)
    /// or [`store_secrets_in_clear`](Self::store_secrets_in_clear).
    #[track_caller]
    pub fn sensitive_output(&self, name: &str, value: impl IntoJson) {
        self.add_output(name, &value.into_json(), true, Location::caller());
    }

    /// Allows sensitive outputs, and secrets that only state can hold, such as a `RandomPassword`,
    /// in a state that is not encrypted.
    pub fn store_secrets_in_clear(&self) {
        self.graph().secrets_in_clear = true;
    }

    /// Adds a warning to the plan.
    #[track_caller]
    pub fn warn(&self, warning: Diagnostic) {
        self.graph().report(warning, Location::caller());
    }

    /// Has `judge` look at every plan of this stack, in tests and before each apply. An error among
    /// its findings refuses the plan, and a warning is shown with it.
    ///
    /// It sees the whole plan, whichever scope declares it. Declare it first, as you would a
    /// provider: a destroy and a targeted plan go on even where the stack function ends early.
    ///
    /// ```
    /// use iac_core::prelude::*;
    ///
    /// fn long_enough(plan: &Plan) -> Vec<Diagnostic> {
    ///     let short = plan.declared::<RandomId>().filter(|(_, id)| id.byte_length == Known(1));
    ///     short.map(|(change, _)| change.refuse("one byte is too few")).collect()
    /// }
    ///
    /// fn stack(s: &Scope, bytes: &usize) -> Result<()> {
    ///     s.policy("long ids", long_enough);
    ///     s.resource("suffix", RandomId::builder().byte_length(bytes));
    ///     Ok(())
    /// }
    ///
    /// assert!(iac_core::testing::plan(stack, 4).is_ok());
    /// assert!(iac_core::testing::plan(stack, 1).is_err());
    /// ```
    #[track_caller]
    pub fn policy(
        &self,
        name: impl Into<String>,
        judge: impl Fn(&Plan) -> Vec<Diagnostic> + Send + Sync + 'static,
    ) {
        let policy =
            Policy { name: name.into(), judge: Box::new(judge), caller: Location::caller() };
        self.graph().policies.push(policy);
    }

    /// Turns a value into plain data, say to drive a `for_each` by a data source's answer.
    ///
    /// Pass the error on with `?`: the engine then reads what the value needs and runs the stack
    /// function again. It fails for good if the value is known only after an apply, or is secret.
    /// Declare providers and [`moved`](Self::moved) before it.
    #[track_caller]
    pub fn known<T: Plain>(&self, value: Value<T>) -> Result<T> {
        let caller = Location::caller();
        let fail = |problem: Diagnostic| Error::from(problem.with_location(caller));
        let sources = value.raw().dependencies().handles();
        let mut graph = self.graph();
        let nodes = graph.indexes(value.raw().dependencies(), caller);
        graph.asked.extend(&nodes);
        if !nodes.iter().all(|node| self.answers.cover(&graph, &graph.nodes[*node])) {
            graph.awaits_answers = true;
            return Err(fail(Diagnostic::error("this value has not been read yet")));
        }
        drop(graph);
        let outcome = value.raw().evaluate(&*self.answers);
        let outcome =
            outcome.map_err(|error| error.map(|problem| problem.with_location(caller)))?;
        if outcome.known.is_none() && !outcome.secret {
            self.graph().unanswerable.push(caller);
        }
        match outcome.known {
            _ if outcome.secret => Err(fail(
                Diagnostic::error("a secret cannot become plain data")
                    .with_detail("If that is acceptable, pass its `.reveal()`."),
            )),
            Some(payload) => input::<T>(&[payload], 0).cloned(),
            None if self.answers.offline && sources.iter().all(|s| s.address().is_data()) => {
                Err(fail(
                    Diagnostic::error(
                        "this value comes from a data source, which a test does not read",
                    )
                    .with_detail("Give its answer with `testing::Offline::answer`."),
                ))
            }
            None => {
                let sources: Vec<&str> =
                    sources.iter().map(|source| source.address().as_str()).collect();
                Err(fail(Diagnostic::error("this value is known only after apply").with_detail(
                    format!(
                        "It comes from {}. Use the `Value` itself in a field, or apply that first, with \
                         -target.",
                        sources.join(", ")
                    ),
                )))
            }
        }
    }

    /// Puts a test's providers in place of the stack's.
    pub(crate) fn replace_providers(
        &self,
        given: &[(String, Arc<dyn AnyProvider>)],
        allows_others: bool,
    ) {
        let mut graph = self.graph();
        for (name, (own, caller)) in std::mem::take(&mut graph.providers) {
            let replacement = given.iter().rfind(|(given, _)| **given == *name);
            let is_allowed = allows_others || &*name == Builtin::NAME;
            match replacement.map(|(_, it)| it.clone()).or(is_allowed.then_some(own)) {
                Some(provider) => drop(graph.providers.insert(name, (provider, caller))),
                None => {
                    graph.report(
                        Diagnostic::error(format!("the test does not replace the provider {name}"))
                            .with_detail(
                                "Call `provider(..)` or `own_providers()` on the `Online`.",
                            ),
                        caller,
                    );
                    graph.withheld.push(name);
                }
            }
        }
    }

    fn graph(&self) -> MutexGuard<'_, Graph> {
        lock(&self.graph)
    }

    fn check_name(&self, name: &str, caller: Caller) {
        if !is_identifier(name) {
            let problem = Diagnostic::error(format!("{name:?} cannot be a name")).with_detail(
                "A name starts with a letter or `_`, and goes on with letters, digits, `_` and `-`. \
                 A `for_each` key can be any text.",
            );
            self.graph().report(problem, caller);
        }
    }

    fn add_provider<P: Provider>(&self, name: Arc<str>, provider: P, caller: Caller) {
        let kinds = Types::<P>::of_provider().kinds;
        let mut graph = self.graph();
        if graph.reserve(&format!("the provider {name}"), caller) {
            graph.providers.insert(name, (Arc::new(provider), caller));
            graph.types.extend(kinds.into_iter().map(|kind| (kind.info().name, kind)));
        }
    }

    fn add_output(
        &self,
        name: &str,
        value: &Value<serde_json::Value>,
        sensitive: bool,
        caller: Caller,
    ) {
        self.check_name(name, caller);
        let mut graph = self.graph();
        if !self.options.module.is_empty() {
            let problem =
                Diagnostic::error(format!("the output {name} is declared inside a module"))
                    .with_detail(
                        "Return the value from the module's function, and output it at the root.",
                    );
            graph.report(problem, caller);
        } else if graph.reserve(&format!("the output {name}"), caller) {
            graph.indexes(value.raw().dependencies(), caller);
            let output = OutputNode { value: Lazy::required(value), sensitive, caller };
            graph.outputs.insert(name.to_owned(), output);
        }
    }
}

impl fmt::Debug for Scope {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Scope").field("module", &self.options.module).finish_non_exhaustive()
    }
}
