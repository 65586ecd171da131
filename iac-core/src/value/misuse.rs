//! Compiler messages for treating a [`Value`] as plain data.
//!
//! The standard traits cannot be given a message of ours. So `Value` implements them under a bound
//! that never holds, and the compiler reports that bound.

use std::fmt;
use std::iter::Empty;

use serde::{Serialize, Serializer};

use super::Value;

macro_rules! never {
    ($(#[$message:meta] $name:ident)*) => {$(
        #[$message]
        pub trait $name {
            /// Nothing implements it, so this is never run.
            fn never<T>(&self) -> T;
        }
    )*};
}

never! {
    #[diagnostic::on_unimplemented(
        message = "a `Value` may not be known yet, so it cannot be formatted",
        label = "not plain data",
        note = "build text with `interpolate!(..)` in place of `format!(..)`, or with `.map(..)`",
        note = "a key or a resource's name has to be plain data: get that with `s.known(value)?`"
    )]
    PlainText

    #[diagnostic::on_unimplemented(
        message = "a `Value` may not be known yet, so it cannot be iterated",
        label = "not plain data",
        note = "get the collection with `s.known(value)?`, or work on it inside `.map(..)`"
    )]
    PlainCollection

    #[diagnostic::on_unimplemented(
        message = "a `Value` may not be known yet, so it cannot be compared",
        label = "not plain data",
        note = "compare inside `.map(..)`, or get plain data with `s.known(value)?`"
    )]
    PlainOperand

    #[diagnostic::on_unimplemented(
        message = "a `Value` may not be known yet, so it cannot be serialized",
        label = "holds a `Value`",
        note = "gather values with `Value::all(list)`, `Value::all_by_key(map)` or \
                `vars!(name = value)`"
    )]
    PlainData
}

#[doc(hidden)]
impl<T> fmt::Display for Value<T>
where
    Self: PlainText,
{
    fn fmt(&self, _: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.never()
    }
}

#[doc(hidden)]
impl<T: IntoIterator> IntoIterator for Value<T>
where
    Self: PlainCollection,
{
    type Item = T::Item;
    type IntoIter = Empty<T::Item>;

    fn into_iter(self) -> Self::IntoIter {
        self.never()
    }
}

#[doc(hidden)]
impl<T, Other> PartialEq<Other> for Value<T>
where
    Self: PlainOperand,
{
    fn eq(&self, _: &Other) -> bool {
        self.never()
    }
}

#[doc(hidden)]
impl<T> Serialize for Value<T>
where
    Self: PlainData,
{
    fn serialize<S: Serializer>(&self, _: S) -> Result<S::Ok, S::Error> {
        self.never()
    }
}
