//! What a scope passes on to the resources that are declared in it.

use std::marker::PhantomData;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;

use indexmap::IndexMap;

use crate::backend::{Attribute, Verb};
use crate::schema::Lazy;
use crate::value::{Dependencies, Handle};
use crate::{Diagnostic, FieldPath, Reference, Value};

#[derive(Clone, Default)]
pub(crate) struct Options {
    pub module: String,
    pub after: Dependencies,
    pub prevent_destroy: bool,
    pub create_before_destroy: bool,
    pub ignored: Vec<Arc<IgnoreRule>>,
    pub triggers: Vec<Watched>,
    pub timeouts: Timeouts,
    pub rollouts: Vec<Rollout>,
    /// Provider names, each with the aliased name that stands in for it.
    pub aliases: Vec<(&'static str, Arc<str>)>,
}

impl Options {
    pub(crate) fn provider(&self, name: &'static str) -> Arc<str> {
        let alias = self.aliases.iter().rfind(|(provider, _)| *provider == name);
        alias.map_or_else(|| name.into(), |(_, alias)| alias.clone())
    }

    pub(crate) fn ignored_in(&self, type_name: &str) -> Vec<FieldPath> {
        let rules = self.ignored.iter().filter(|rule| rule.type_name == type_name);
        rules.map(|rule| rule.path.clone()).collect()
    }
}

/// One call of `rolling`.
#[derive(Clone, Copy)]
pub(crate) struct Rollout {
    pub number: usize,
    pub at_once: usize,
    pub caller: Caller,
}

/// One call of `ignore_changes`.
pub(crate) struct IgnoreRule {
    type_name: &'static str,
    path: FieldPath,
    caller: Caller,
    met_own_type: AtomicBool,
    met_other_type: AtomicBool,
}

impl IgnoreRule {
    pub(super) fn new(type_name: &'static str, path: FieldPath, caller: Caller) -> Self {
        Self { type_name, path, caller, met_own_type: false.into(), met_other_type: false.into() }
    }

    pub(super) fn meet(&self, type_name: &str) {
        let met =
            if type_name == self.type_name { &self.met_own_type } else { &self.met_other_type };
        met.store(true, Ordering::Relaxed);
    }

    pub(super) fn misplaced(&self) -> Option<Diagnostic> {
        let only_others = self.met_other_type.load(Ordering::Relaxed)
            && !self.met_own_type.load(Ordering::Relaxed);
        only_others.then(|| {
            let Self { path, type_name, .. } = self;
            Diagnostic::error(format!(
                "`ignore_changes` names `{path}` of {type_name}, but its scope declares only other types"
            ))
            .with_location(self.caller)
        })
    }
}

/// A provider declared under a second name, for [`Scope::using`](crate::Scope::using).
#[derive(Debug)]
pub struct Alias<P> {
    pub(super) name: Arc<str>,
    pub(super) provider: PhantomData<fn() -> P>,
}

impl<P> Clone for Alias<P> {
    fn clone(&self) -> Self {
        Self { name: self.name.clone(), provider: PhantomData }
    }
}

/// How long operations may take. What is left out keeps the resource's own default.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[must_use]
pub struct Timeouts {
    create: Option<Duration>,
    update: Option<Duration>,
    delete: Option<Duration>,
}

impl Timeouts {
    /// No time set yet.
    pub fn new() -> Self {
        Self::default()
    }

    /// The same time for every operation.
    pub fn all(time: Duration) -> Self {
        Self::new().create(time).update(time).delete(time)
    }

    /// The time for a create.
    pub fn create(self, time: Duration) -> Self {
        Self { create: Some(time), ..self }
    }

    /// The time for an update.
    pub fn update(self, time: Duration) -> Self {
        Self { update: Some(time), ..self }
    }

    /// The time for a delete.
    pub fn delete(self, time: Duration) -> Self {
        Self { delete: Some(time), ..self }
    }

    pub(crate) fn of(self, verb: Verb) -> Option<Duration> {
        match verb {
            Verb::Create => self.create,
            Verb::Update => self.update,
            Verb::Delete => self.delete,
        }
    }

    pub(super) fn over(self, outer: Self) -> Self {
        Self {
            create: self.create.or(outer.create),
            update: self.update.or(outer.update),
            delete: self.delete.or(outer.delete),
        }
    }
}

/// What [`Scope::depends_on`](crate::Scope::depends_on) takes: a reference, a [`Value`],
/// [`Instances`](crate::Instances), the scope of a module, or a collection of these.
pub trait Dependency {
    #[doc(hidden)]
    fn dependencies(&self) -> Dependencies;
}

impl<R: Reference> Dependency for R {
    fn dependencies(&self) -> Dependencies {
        Dependencies::one(self.raw().handle.clone())
    }
}

impl<T> Dependency for Value<T> {
    fn dependencies(&self) -> Dependencies {
        self.raw().dependencies().clone()
    }
}

fn all<'a, D: Dependency + 'a>(parts: impl IntoIterator<Item = &'a D>) -> Dependencies {
    Dependencies::merged(&parts.into_iter().map(D::dependencies).collect::<Vec<_>>())
}

impl<D: Dependency> Dependency for Option<D> {
    fn dependencies(&self) -> Dependencies {
        all(self)
    }
}

impl<D: Dependency> Dependency for Vec<D> {
    fn dependencies(&self) -> Dependencies {
        all(self)
    }
}

impl<K, D: Dependency> Dependency for IndexMap<K, D> {
    fn dependencies(&self) -> Dependencies {
        all(self.values())
    }
}

#[derive(Clone)]
pub(crate) enum Watched {
    Object(Handle),
    Value(Lazy),
}

impl Watched {
    pub(super) fn dependencies(&self) -> Dependencies {
        match self {
            Self::Object(handle) => Dependencies::one(handle.clone()),
            Self::Value(lazy) => lazy.value.dependencies().clone(),
        }
    }
}

/// What [`Scope::replace_triggered_by`](crate::Scope::replace_triggered_by) watches: a reference,
/// [`Instances`](crate::Instances) or a [`Value`].
pub trait Trigger {
    #[doc(hidden)]
    fn watched(&self) -> Watch;
}

/// Keeps [`Watched`] out of the trait's signature.
#[allow(missing_debug_implementations)]
pub struct Watch(pub(super) Watched);

impl<R: Reference> Trigger for R {
    fn watched(&self) -> Watch {
        Watch(Watched::Object(self.raw().handle.clone()))
    }
}

impl<T: Attribute> Trigger for Value<T> {
    fn watched(&self) -> Watch {
        Watch(Watched::Value(Lazy::required(self)))
    }
}

pub(crate) type Caller = &'static std::panic::Location<'static>;
