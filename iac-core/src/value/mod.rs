//! Values that may not be known until apply.

mod convert;
mod handle;
mod interpolate;
mod misuse;
mod raw;

use std::fmt;
use std::marker::PhantomData;
use std::panic::Location;
use std::sync::Arc;

use indexmap::IndexMap;

pub use convert::{FromText, IntoJson, IntoOptional, IntoValue};
pub use handle::Dependencies;
pub(crate) use handle::{Epoch, Handle};
pub use interpolate::{Interpolation, Piece};
pub(crate) use raw::{Outcome, Payload, RawValue, Results, input};

use crate::{Error, Result};

/// What a [`Value`] can hold: any owned type that can be cloned and shared between threads.
pub trait Plain: Clone + Send + Sync + 'static {}

impl<T: Clone + Send + Sync + 'static> Plain for T {}

/// A `T` that may not be known yet, such as the address of a VM that is still to be created.
///
/// Every field takes a literal or a `Value`. A value carries the resources it comes from, whether
/// it is secret, and any error, through every method here. Using it in a field orders the two
/// resources. It has no `Display`: build text with [`interpolate!`](crate::interpolate).
///
/// ```
/// use iac_core::prelude::*;
///
/// fn stack(s: &Scope, _: &()) -> Result<()> {
///     let suffix = s.resource("suffix", RandomId::builder().byte_length(4));
///     s.output("name", suffix.hex().map(|hex| format!("web-{hex}")));
///     Ok(())
/// }
/// ```
pub struct Value<T> {
    raw: RawValue,
    holds: PhantomData<fn() -> T>,
}

impl<T> Value<T> {
    pub(crate) fn from_raw(raw: RawValue) -> Self {
        Self { raw, holds: PhantomData }
    }

    pub(crate) fn raw(&self) -> &RawValue {
        &self.raw
    }
}

impl<T: Plain> Value<T> {
    /// A value that is known already.
    pub fn new(value: T) -> Self {
        Self::from_raw(RawValue::fixed(Ok(Outcome { known: Some(Arc::new(value)), secret: false })))
    }

    /// A value that fails the plan wherever it is used.
    pub fn error(error: impl Into<Error>) -> Self {
        Self::from_raw(RawValue::fixed(Err(error.into())))
    }

    /// Transforms the value once it is known. `change` may run more than once.
    pub fn map<U: Plain>(&self, change: impl Fn(&T) -> U + Send + Sync + 'static) -> Value<U> {
        Value::derived(vec![self.raw.clone()], move |inputs| Ok(change(input(inputs, 0)?)))
    }

    /// Like [`map`](Self::map), for a step that can fail. Its error names the calling line.
    #[track_caller]
    pub fn try_map<U: Plain, E: fmt::Display>(
        &self,
        change: impl Fn(&T) -> Result<U, E> + Send + Sync + 'static,
    ) -> Value<U> {
        let caller = Location::caller();
        self.convert(move |value| {
            let failed = |cause: E| Error::new(cause.to_string()).map(|d| d.with_location(caller));
            change(value).map_err(failed)
        })
    }

    /// Both values as a pair, known once both are.
    pub fn zip<U: Plain>(&self, other: &Value<U>) -> Value<(T, U)> {
        Value::derived(vec![self.raw.clone(), other.raw.clone()], |inputs| {
            Ok((input::<T>(inputs, 0)?.clone(), input::<U>(inputs, 1)?.clone()))
        })
    }

    /// All `values` as one list, known once all are.
    pub fn all(values: impl IntoIterator<Item = Value<T>>) -> Value<Vec<T>> {
        Value::derived(values.into_iter().map(|value| value.raw).collect(), |inputs| {
            (0..inputs.len()).map(|index| input::<T>(inputs, index).cloned()).collect()
        })
    }

    /// All `values` as one map, known once all are. For values of several types, use
    /// [`vars!`](crate::vars).
    pub fn all_by_key(
        values: impl IntoIterator<Item = (impl Into<String>, Value<T>)>,
    ) -> Value<IndexMap<String, T>> {
        let (keys, values): (Vec<String>, Vec<_>) =
            values.into_iter().map(|(key, value)| (key.into(), value)).unzip();
        Value::all(values).map(move |values| keys.iter().cloned().zip(values.clone()).collect())
    }

    /// Marks the value, and all that is made from it, as secret.
    #[must_use]
    pub fn secret(&self) -> Self {
        Self::from_raw(self.raw.clone().with_secrecy(true))
    }

    /// Lifts the secrecy, so that the value is shown in plans and stored in clear.
    #[must_use]
    pub fn reveal(&self) -> Self {
        Self::from_raw(self.raw.clone().with_secrecy(false))
    }

    pub(crate) fn convert<U: Plain>(
        &self,
        change: impl Fn(&T) -> Result<U> + Send + Sync + 'static,
    ) -> Value<U> {
        Value::derived(vec![self.raw.clone()], move |inputs| change(input(inputs, 0)?))
    }

    fn derived(
        inputs: Vec<RawValue>,
        combine: impl Fn(&[Payload]) -> Result<T> + Send + Sync + 'static,
    ) -> Self {
        let combine = move |inputs: &[Payload]| Ok(Arc::new(combine(inputs)?) as Payload);
        Self::from_raw(RawValue::derived(inputs, None, Box::new(combine)))
    }
}

impl<T: Plain> Value<Option<T>> {
    /// The value inside, or an error at the calling line if there is none.
    #[track_caller]
    pub fn required(&self) -> Value<T> {
        self.try_map(|value| value.clone().ok_or("a required value is not set"))
    }

    /// The value inside, or `fallback`.
    pub fn unwrap_or(&self, fallback: T) -> Value<T> {
        self.map(move |value| value.as_ref().unwrap_or(&fallback).clone())
    }
}

impl<T: Plain> FromIterator<Value<T>> for Value<Vec<T>> {
    fn from_iter<I: IntoIterator<Item = Value<T>>>(values: I) -> Self {
        Value::all(values)
    }
}

impl<T> Clone for Value<T> {
    fn clone(&self) -> Self {
        Self::from_raw(self.raw.clone())
    }
}

impl<T> fmt::Debug for Value<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Value").field("from", self.raw.dependencies()).finish_non_exhaustive()
    }
}
