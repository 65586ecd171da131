//! Finds out at compile time which literals a field's setter takes.
//!
//! An inherent constant hides a trait's of the same name, but only where its bounds hold.
#![allow(missing_docs)]

use std::marker::PhantomData;

use super::Attribute;
use crate::IntoValue;

pub fn takes<T: Attribute>(json: &serde_json::Value) -> bool {
    T::from_json(json).is_ok()
}

#[derive(Debug)]
pub struct Probe<T>(PhantomData<T>);

pub trait TakesNoText {
    const TAKES_TEXT: bool = false;
    const TAKES_TEXTS: bool = false;
}

impl<T> TakesNoText for Probe<T> {}

impl<T> Probe<T>
where
    &'static str: IntoValue<T>,
{
    pub const TAKES_TEXT: bool = true;
}

impl<T> Probe<T>
where
    [&'static str; 1]: IntoValue<T>,
{
    pub const TAKES_TEXTS: bool = true;
}
