//! One value of the input, with the way to it.

use std::borrow::Cow;

use serde::de::{DeserializeOwned, DeserializeSeed};

use super::fault::{Blame, Fault};
use super::names::{Fields, joined};
use super::session::Session;
use super::unknown::Unknown;
use crate::Diagnostic;
use crate::inputs::limits::MOST_REPORTED;
use crate::inputs::node::{Node, Role};
use crate::inputs::number::Number;
use crate::inputs::report::quoted_key;

/// One pass: calls [`Reader::fill`] for the user's type.
pub(crate) type Attempt<'f> = &'f mut dyn FnMut(Reader<'_>) -> Result<(), Fault>;

#[derive(Clone, Copy)]
pub(crate) struct Reader<'a> {
    pub(super) node: &'a Node,
    pub(super) parent: Option<&'a Reader<'a>>,
    pub(super) step: Step<'a>,
    pub(super) session: &'a Session,
    pub(super) secret: bool,
}

/// How a value is reached from its parent.
#[derive(Clone, Copy)]
pub(super) enum Step<'a> {
    Root,
    Field(&'a str),
    Key(&'a str),
    Index(usize),
}

/// The session's counters before a value is read.
#[derive(Clone, Copy)]
pub(super) struct Mark {
    patches: usize,
    secrets: usize,
}

/// A value as it is given to a visitor that takes anything.
pub(super) enum Any<'a> {
    Null,
    Bool(bool),
    Unsigned(u64),
    Signed(i64),
    Wide(i128),
    Float(f64),
    Text(Cow<'a, str>),
    Bytes(&'static [u8]),
    List,
    Map,
}

impl<'a> Reader<'a> {
    pub(super) fn root(node: &'a Node, session: &'a Session) -> Self {
        Self { node, parent: None, step: Step::Root, session, secret: false }
    }

    /// Sets `result`, unless this pass had to make do with part of the input.
    pub(crate) fn fill<T: DeserializeOwned>(self, result: &mut Option<T>) -> Result<(), Fault> {
        let (mark, value) = (self.mark(), T::deserialize(self)?);
        if self.session.patches.get() == mark.patches && !self.session.buffers.is_testing() {
            *result = Some(value);
        }
        Ok(())
    }

    /// As [`fill`](Self::fill), even with stand-ins for what is missing.
    pub(crate) fn sketch<T: DeserializeOwned>(self, result: &mut Option<T>) -> Result<(), Fault> {
        let value = T::deserialize(self)?;
        if !self.session.buffers.is_testing() {
            *result = Some(value);
        }
        Ok(())
    }

    pub(super) fn child(&'a self, node: &'a Node, step: Step<'a>) -> Self {
        Self { node, parent: Some(self), step, ..*self }
    }

    pub(super) fn mark(&self) -> Mark {
        Mark { patches: self.session.patches.get(), secrets: self.session.secrets.get() }
    }

    /// Reads this value, and takes the blame for an error that nothing inside it took.
    pub(super) fn read<'de, S: DeserializeSeed<'de>>(self, seed: S) -> Result<S::Value, Fault> {
        let mark = self.mark();
        seed.deserialize(self).map_err(|fault| fault.or_blame(|| self.blame(mark)))
    }

    pub(super) fn blame(&self, mark: Mark) -> Blame {
        let is_scalar = self.node.to_text().is_some();
        Blame {
            node: self.node.clone(),
            identity: self.node.identity(),
            path: self.path(),
            name: self.name().map(str::to_owned),
            is_variable: self.is_variable(),
            secret: self.secret || (is_scalar && self.session.secrets.get() > mark.secrets),
            after_patch: self.session.patches.get() > mark.patches,
        }
    }

    /// This value, as the entry of a key that none of `fields` takes.
    pub(super) fn as_unknown(&self, fields: Fields) -> Unknown {
        let map = self.parent.map_or(self.node, |map| map.node);
        Unknown::new(self.blame(self.mark()), map, fields)
    }

    pub(super) fn note_unknown(&self, fields: Fields) {
        let key = self.name().unwrap_or_default();
        self.session.unknown.borrow_mut().note(key, fields, || self.as_unknown(fields));
    }

    pub(super) fn name(&self) -> Option<&'a str> {
        if let Step::Field(name) | Step::Key(name) = self.step { Some(name) } else { None }
    }

    pub(super) fn is_variable(&self) -> bool {
        self.parent.is_some_and(|parent| parent.node.role() == Role::Variables)
    }

    pub(super) fn path(&self) -> String {
        let Some(parent) = self.parent else { return String::new() };
        let above = parent.path();
        match self.step {
            Step::Root => above,
            Step::Key(_) if parent.secret => format!("{above}[…]"),
            Step::Field(name) => joined(&above, name),
            Step::Key(key) if above.is_empty() && parent.node.role() != Role::Inventory => {
                joined("", key)
            }
            Step::Key(key) => format!("{above}[{}]", quoted_key(key)),
            Step::Index(index) => format!("{above}[{index}]"),
        }
    }

    pub(super) fn any_number(&self, number: &Number) -> Result<Any<'a>, Fault> {
        if let Some(whole) =
            number.whole().map(Any::Unsigned).or_else(|| number.whole().map(Any::Signed))
        {
            return Ok(whole);
        }
        let float = number.to_f64().ok_or_else(|| Fault::expected("a smaller number"))?;
        let mut rounded = self.session.rounded.borrow_mut();
        if !number.fits_untyped() && rounded.len() <= MOST_REPORTED {
            let warning = Diagnostic::warning("this number has more than 64 bits, and is rounded")
                .with_detail("A field of type u128, i128 or String keeps every digit.");
            rounded.push((warning.with_field(self.path()), self.node.at));
        }
        Ok(Any::Float(float))
    }
}
