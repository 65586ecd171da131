//! The results of a keyed module.

use indexmap::IndexMap;

use super::Dependency;
use crate::value::Dependencies;
use crate::{Error, Plain, Result, Value, text};

/// What the function given to [`Scope::modules`](crate::Scope::modules) returned, by key.
///
/// ```
/// use iac_core::prelude::*;
///
/// fn stack(s: &Scope, _: &()) -> Result<()> {
///     let sites = s.modules("site", ["east", "west"], |s, _, _| {
///         Ok(s.resource("name", RandomPet::builder()))
///     })?;
///     s.output("all", sites.collect(|pet| pet.id()));
///     s.output("east", sites.get("east")?.id());
///     Ok(())
/// }
/// ```
#[derive(Clone, Debug)]
pub struct Modules<T> {
    pub(super) address: String,
    pub(super) members: IndexMap<String, T>,
}

impl<T> Modules<T> {
    /// Each key with its result, in the order declared.
    pub fn iter(&self) -> indexmap::map::Iter<'_, String, T> {
        self.members.iter()
    }

    /// The number of modules.
    pub fn len(&self) -> usize {
        self.members.len()
    }

    /// Whether there are no modules.
    pub fn is_empty(&self) -> bool {
        self.members.is_empty()
    }

    /// The result for this key, or an error that lists the keys.
    #[track_caller]
    pub fn get(&self, key: &str) -> Result<&T> {
        let caller = std::panic::Location::caller();
        self.members.get(key).ok_or_else(|| {
            Error::new(format!("{} has no member {key:?}", self.address))
                .with_detail(text::choices(key, self.members.keys().map(String::as_str)))
                .map(|problem| problem.with_location(caller))
        })
    }

    /// One value of each module, as a list.
    pub fn list<V: Plain>(&self, pick: impl FnMut(&T) -> Value<V>) -> Value<Vec<V>> {
        Value::all(self.members.values().map(pick))
    }

    /// One value of each module, as a map by key.
    pub fn collect<V: Plain>(
        &self,
        pick: impl FnMut(&T) -> Value<V>,
    ) -> Value<IndexMap<String, V>> {
        let keys: Vec<String> = self.members.keys().cloned().collect();
        self.list(pick).map(move |values| keys.iter().cloned().zip(values.clone()).collect())
    }
}

impl<'a, T> IntoIterator for &'a Modules<T> {
    type Item = (&'a String, &'a T);
    type IntoIter = indexmap::map::Iter<'a, String, T>;

    fn into_iter(self) -> Self::IntoIter {
        self.members.iter()
    }
}

impl<T: Dependency> Dependency for Modules<T> {
    fn dependencies(&self) -> Dependencies {
        let each = self.members.values().flat_map(|it| it.dependencies().handles().to_vec());
        each.collect()
    }
}
