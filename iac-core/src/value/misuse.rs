//! Compiler messages for treating a [`Value`] as plain data.
//!
//! The standard traits cannot be given a message of ours. So `Value` implements them under a bound
//! that never holds, and the compiler reports that bound, as long as it is on another type than
//! the one that was misused.

use std::fmt;
use std::marker::PhantomData;

use serde::{Serialize, Serializer};

use super::Value;

#[derive(Debug)]
pub struct Content<T>(PhantomData<T>);

macro_rules! never {
    ($(#[$message:meta] $name:ident)*) => {$(
        #[$message]
        pub trait $name {
            /// Nothing implements it, so this is never run.
            fn never<T>() -> T;
        }
    )*};
}

never! {
    #[diagnostic::on_unimplemented(
        message = "a `Value` may not be known yet, so it cannot be formatted",
        label = "not plain data",
        note = "build text with `interpolate!(..)` in place of `format!(..)`, or with `.map(..)`",
        note = "in `interpolate!`, pass a `Value` as an argument, such as `name = name`",
        note = "a key or a resource's name has to be plain data: get that with `s.known(value)?`"
    )]
    PlainText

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
    Content<T>: PlainText,
{
    fn fmt(&self, _: &mut fmt::Formatter<'_>) -> fmt::Result {
        Content::<T>::never()
    }
}

#[doc(hidden)]
impl<T> Serialize for Value<T>
where
    Content<T>: PlainData,
{
    fn serialize<S: Serializer>(&self, _: S) -> Result<S::Ok, S::Error> {
        Content::<T>::never()
    }
}
