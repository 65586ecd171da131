//! Declaring a template's inputs.

use std::marker::PhantomData;
use std::ops::{Bound, RangeBounds};

use serde_json::Value as Json;

use super::yaml::{Fields, Node};

/// An input of type `T`, for [`Template::input`](super::Template::input).
#[derive(Clone, Debug)]
#[must_use]
pub struct Input<T> {
    pub(super) keywords: Fields,
    holds: PhantomData<T>,
}

impl<T: Into<Json>> Input<T> {
    fn of_type(name: &str) -> Self {
        Self { keywords: Fields::new(), holds: PhantomData }.keyword("type", name)
    }

    /// The label in the request form.
    pub fn title(self, title: impl Into<String>) -> Self {
        self.keyword("title", title.into())
    }

    /// The help in the request form.
    pub fn description(self, description: impl Into<String>) -> Self {
        self.keyword("description", description.into())
    }

    /// The value that it has unless one is given.
    pub fn default(self, value: impl Into<T>) -> Self {
        self.keyword("default", value.into())
    }

    /// The only values that it may have.
    pub fn choices(self, values: impl IntoIterator<Item = impl Into<T>>) -> Self {
        self.keyword("enum", values.into_iter().map(|value| value.into().into()).collect::<Json>())
    }

    /// Any other keyword of the schema, such as `maxItems`.
    pub fn keyword(mut self, name: &str, value: impl Into<Json>) -> Self {
        self.keywords.insert(name.to_owned(), Node::from(value));
        self
    }
}

impl Input<String> {
    /// Text.
    pub fn string() -> Self {
        Self::of_type("string")
    }

    /// A regular expression that it must match.
    pub fn pattern(self, pattern: impl Into<String>) -> Self {
        self.keyword("pattern", pattern.into())
    }

    /// Has vRA keep the value encrypted. A deployment gives it with `secret_input`.
    pub fn encrypted(self) -> Self {
        self.keyword("encrypted", true)
    }
}

impl Input<i64> {
    /// A whole number.
    pub fn integer() -> Self {
        Self::of_type("integer")
    }

    /// The values that it may have, such as `1..=5` or `1..`.
    pub fn range(mut self, range: impl RangeBounds<i64>) -> Self {
        let ends = [("minimum", range.start_bound(), 1), ("maximum", range.end_bound(), -1)];
        for (keyword, bound, inward) in ends {
            self = match bound {
                Bound::Included(end) => self.keyword(keyword, *end),
                Bound::Excluded(end) => self.keyword(keyword, end.saturating_add(inward)),
                Bound::Unbounded => self,
            };
        }
        self
    }
}

impl Input<f64> {
    /// Any number.
    pub fn number() -> Self {
        Self::of_type("number")
    }
}

impl Input<bool> {
    /// True or false.
    pub fn boolean() -> Self {
        Self::of_type("boolean")
    }
}

impl Input<Json> {
    /// A list of `items`.
    pub fn array<T>(items: Input<T>) -> Self {
        let mut list = Self::of_type("array");
        list.keywords.insert("items".to_owned(), Node::Map(items.keywords));
        list
    }

    /// An object. Give it members with [`field`](Self::field).
    pub fn object() -> Self {
        Self::of_type("object")
    }

    /// Adds a member to an [`object`](Self::object).
    pub fn field<T>(mut self, name: &str, field: Input<T>) -> Self {
        let fields = self.keywords.entry("properties".to_owned());
        if let Node::Map(fields) = fields.or_insert(Node::Map(Fields::new())) {
            fields.insert(name.to_owned(), Node::Map(field.keywords));
        }
        self
    }
}
