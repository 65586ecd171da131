//! Typed names for fields.

use std::fmt;
use std::marker::PhantomData;

use super::Schema;
use crate::data::Step;
use crate::{FieldPath, Key};

/// Names the field of type `T` in the struct `B`, as in `Vm::TAGS`.
///
/// Reach inside a block or a list with [`field`](Self::field) and [`at`](Self::at):
/// `Vm::DISKS.at("scsi0").field(Disk::SIZE)`.
pub struct Field<B, T> {
    first: &'static str,
    rest: Vec<Step>,
    types: PhantomData<fn(B) -> T>,
}

/// A block of type `B`, or a list of them.
pub trait Holds<B> {}

impl<B: Schema> Holds<B> for B {}

impl<B: Schema> Holds<B> for Vec<B> {}

impl<B, T> Field<B, T> {
    #[doc(hidden)]
    pub const fn named(first: &'static str) -> Self {
        Self { first, rest: Vec::new(), types: PhantomData }
    }

    /// A field inside this block, or inside every member of this list.
    pub fn field<Inner, U>(mut self, inner: Field<Inner, U>) -> Field<B, U>
    where
        T: Holds<Inner>,
    {
        self.rest.extend(FieldPath::from(inner).0);
        Field { first: self.first, rest: self.rest, types: PhantomData }
    }
}

impl<B, Member: Schema> Field<B, Vec<Member>> {
    /// The member of this list that has `key`.
    pub fn at(mut self, key: impl Into<Key>) -> Field<B, Member> {
        self.rest.push(Step::Key(key.into()));
        Field { first: self.first, rest: self.rest, types: PhantomData }
    }
}

impl<B, T> From<Field<B, T>> for FieldPath {
    fn from(field: Field<B, T>) -> Self {
        Self(std::iter::once(Step::Field(field.first)).chain(field.rest).collect())
    }
}

impl<B, T> Clone for Field<B, T> {
    fn clone(&self) -> Self {
        Self { first: self.first, rest: self.rest.clone(), types: PhantomData }
    }
}

impl<B, T> fmt::Debug for Field<B, T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        FieldPath::from(self.clone()).fmt(f)
    }
}
