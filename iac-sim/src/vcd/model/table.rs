//! Objects by URN, in order of creation.

use indexmap::IndexMap;

use crate::vcd::wire::error::{ApiError, Result};

pub trait Entity {
    const NOUN: &str;
    fn id(&self) -> &str;
    fn id_mut(&mut self) -> &mut String;
    fn name(&self) -> &str;
}

/// For a struct with the fields `id` and `name`, or another that stands for the name.
macro_rules! entity {
    ($type:ty, $noun:literal) => {
        entity!($type, $noun, name);
    };
    ($type:ty, $noun:literal, $name:ident) => {
        impl $crate::vcd::model::table::Entity for $type {
            const NOUN: &str = $noun;

            fn id(&self) -> &str {
                &self.id
            }

            fn id_mut(&mut self) -> &mut String {
                &mut self.id
            }

            fn name(&self) -> &str {
                &self.$name
            }
        }
    };
}
pub(crate) use entity;

#[derive(Debug)]
pub struct Table<T>(IndexMap<String, T>);

impl<T> Default for Table<T> {
    fn default() -> Self {
        Self(IndexMap::new())
    }
}

impl<T: Entity> FromIterator<T> for Table<T> {
    fn from_iter<I: IntoIterator<Item = T>>(objects: I) -> Self {
        Self(objects.into_iter().map(|object| (object.id().to_owned(), object)).collect())
    }
}

impl<T: Entity> Table<T> {
    /// Returns the object that it replaces.
    pub fn put(&mut self, object: T) -> Option<T> {
        self.0.insert(object.id().to_owned(), object)
    }

    pub fn lookup(&self, id: &str) -> Option<&T> {
        self.0.get(id)
    }

    pub fn get(&self, id: &str) -> Result<&T> {
        self.0.get(id).ok_or_else(|| ApiError::no_access(id))
    }

    pub fn get_mut(&mut self, id: &str) -> Result<&mut T> {
        self.0.get_mut(id).ok_or_else(|| ApiError::no_access(id))
    }

    pub fn remove(&mut self, id: &str) -> Option<T> {
        self.0.shift_remove(id)
    }

    /// By URN or by name.
    pub fn find(&self, key: &str) -> Option<&T> {
        self.lookup(key).or_else(|| self.iter().find(|object| object.name() == key))
    }

    pub fn id_of(&self, key: &str) -> Option<String> {
        self.find(key).map(|object| object.id().to_owned())
    }

    pub fn name_of(&self, id: &str) -> Option<&str> {
        self.lookup(id).map(T::name)
    }

    pub fn iter(&self) -> impl Iterator<Item = &T> {
        self.0.values()
    }

    pub fn iter_mut(&mut self) -> impl Iterator<Item = &mut T> {
        self.0.values_mut()
    }
}
