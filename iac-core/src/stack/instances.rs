//! The members of a `for_each` or a `count`.

use std::fmt::{self, Display};
use std::hash::Hash;

use indexmap::IndexMap;

use super::options::Watch;
use super::{Dependency, Trigger, Watched};
use crate::value::{Dependencies, Handle};
use crate::{Error, Plain, Reference, Result, Value, text};

/// What `for_each` and its kin go through: anything that a `for` loop takes.
#[diagnostic::on_unimplemented(
    message = "`{Self}` is not a collection of plain data",
    note = "keys have to be known when planning: get a `Value`'s content with `s.known(value)?`"
)]
pub trait Collection<T> {
    /// Its items, in order.
    fn into_items(self) -> impl Iterator<Item = T>;
}

#[diagnostic::do_not_recommend]
impl<I: IntoIterator> Collection<I::Item> for I {
    fn into_items(self) -> impl Iterator<Item = I::Item> {
        self.into_iter()
    }
}

/// One item of a `for_each`: a map's key and value, or a set's string, which is its own key.
#[diagnostic::on_unimplemented(
    message = "`for_each` cannot take a key from `{Self}`",
    note = "pass a map, a set of strings or `(key, item)` pairs, or use `for_each_by`"
)]
pub trait Entry {
    /// What the closure gets beside the key.
    type Item;

    /// The key and the item.
    fn into_entry(self) -> (String, Self::Item);
}

impl<K: Display, V> Entry for (K, V) {
    type Item = V;

    fn into_entry(self) -> (String, V) {
        (self.0.to_string(), self.1)
    }
}

macro_rules! own_key {
    ($($text:ty),*) => {$(
        impl Entry for $text {
            type Item = Self;

            fn into_entry(self) -> (String, Self) {
                (self.to_string(), self)
            }
        }
    )*};
}

own_key!(String, &String, &str, &&str);

/// References to the members of a `for_each`, by key, or of a `count`, by index.
#[derive(Clone)]
pub struct Instances<R, K = String> {
    pub(super) members: IndexMap<K, R>,
    pub(super) group: Handle,
}

impl<R: Reference, K: Hash + Eq> Instances<R, K> {
    /// Each key with its member, in the order declared.
    pub fn iter(&self) -> indexmap::map::Iter<'_, K, R> {
        self.members.iter()
    }

    /// The number of members.
    pub fn len(&self) -> usize {
        self.members.len()
    }

    /// Whether there are no members.
    pub fn is_empty(&self) -> bool {
        self.members.is_empty()
    }

    /// One value of each member, as a list.
    pub fn list<T: Plain>(&self, pick: impl FnMut(&R) -> Value<T>) -> Value<Vec<T>> {
        let all = Value::all(self.members.values().map(pick));
        let resource = self.group.address().as_str();
        let picked = all.raw().dependencies().handles().iter();
        let others = picked.filter(|handle| handle.address().resource() != resource);
        let dependencies = others.chain([&self.group]).cloned().collect();
        Value::from_raw(all.raw().clone().depending_on(dependencies))
    }

    fn missing(&self, key: impl fmt::Debug) -> Error {
        Error::new(format!("{} has no member {key:?}", self.group.address()))
    }
}

impl<R: Reference> Instances<R> {
    /// The member with this key, or an error that lists the keys.
    #[track_caller]
    pub fn get(&self, key: &str) -> Result<&R> {
        let caller = std::panic::Location::caller();
        self.members.get(key).ok_or_else(|| {
            let choices = text::choices(key, self.members.keys().map(String::as_str));
            self.missing(key).with_detail(choices).map(|problem| problem.with_location(caller))
        })
    }

    /// One value of each member, as a map by key.
    pub fn collect<T: Plain>(
        &self,
        pick: impl FnMut(&R) -> Value<T>,
    ) -> Value<IndexMap<String, T>> {
        let keys: Vec<String> = self.members.keys().cloned().collect();
        self.list(pick).map(move |values| keys.iter().cloned().zip(values.clone()).collect())
    }
}

impl<R: Reference> Instances<R, usize> {
    /// The member with this index, or an error if there are too few.
    #[track_caller]
    pub fn get(&self, index: usize) -> Result<&R> {
        let caller = std::panic::Location::caller();
        self.members.get(&index).ok_or_else(|| {
            let count = format!("Its count is {}.", self.len());
            self.missing(index).with_detail(count).map(|problem| problem.with_location(caller))
        })
    }
}

impl<'a, R, K> IntoIterator for &'a Instances<R, K> {
    type Item = (&'a K, &'a R);
    type IntoIter = indexmap::map::Iter<'a, K, R>;

    fn into_iter(self) -> Self::IntoIter {
        self.members.iter()
    }
}

impl<R, K> Dependency for Instances<R, K> {
    fn dependencies(&self) -> Dependencies {
        Dependencies::one(self.group.clone())
    }
}

impl<R, K> Trigger for Instances<R, K> {
    fn watched(&self) -> Watch {
        Watch(Watched::Object(self.group.clone()))
    }
}

impl<R, K: fmt::Debug> fmt::Debug for Instances<R, K> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}{:?}", self.group.address(), self.members.keys())
    }
}
