//! The tree that every format is read into, and that expressions compute with.

use std::borrow::Cow;
use std::sync::Arc;

use indexmap::IndexMap;

use super::limits::{self, BYTES_PER_VALUE, MOST_DEPTH, MOST_VALUES};
use super::number::Number;

/// A line of one of a report's sources. Line 0 stands for the whole source.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub(crate) struct Place {
    pub(crate) source: u32,
    pub(crate) line: u32,
}

impl Place {
    pub(crate) fn on_line(self, line: usize) -> Self {
        Self { line: u32::try_from(line).unwrap_or(u32::MAX), ..self }
    }

    pub(crate) fn flaw(self, message: impl Into<String>) -> Flaw {
        Flaw { at: self, message: message.into() }
    }
}

/// A fault in the text of a source. Its message quotes no value, since any may be a secret.
#[derive(Clone, Debug)]
pub(crate) struct Flaw {
    pub(crate) at: Place,
    pub(crate) message: String,
}

/// A value and where it was written. Clones share their contents.
#[derive(Clone, Debug)]
pub(crate) struct Node {
    pub(crate) kind: Kind,
    pub(crate) at: Place,
}

#[derive(Clone, Debug)]
pub(crate) enum Kind {
    Null,
    Bool(bool),
    Number(Arc<Number>),
    Text(Arc<str>),
    /// An unquoted scalar, kept as typed until the field says what it is.
    Bare(Arc<str>),
    /// A spreadsheet's cell.
    Cell(Arc<str>),
    Argument(Arc<Argument>),
    List(Arc<Collection<Vec<Node>>>),
    Map(Arc<Collection<Entries>>),
}

/// Text from `-var`, the environment or a prompt: literal for a scalar, HCL for a collection.
#[derive(Debug)]
pub(crate) struct Argument {
    pub(crate) literal: Node,
    pub(crate) parsed: Result<Node, Flaw>,
}

pub(crate) type Entries = IndexMap<Arc<str>, Node>;

#[derive(Debug)]
pub(crate) struct Collection<T> {
    pub(crate) items: T,
    pub(crate) role: Role,
    weight: u32,
    depth: u8,
}

/// What a list or map stands for, where that changes how it is read.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Role {
    Plain,
    /// A list that is sorted and has no duplicates.
    Set,
    /// A map of a stack's variables.
    Variables,
    /// A map of rows or files, which can also fill a list.
    Inventory,
    /// A table's row, whose keys are headings and whose entry `key` names it.
    Row {
        key: u32,
    },
}

impl Node {
    pub(crate) fn new(kind: Kind, at: Place) -> Self {
        Self { kind, at }
    }

    pub(crate) fn list(items: Vec<Node>, role: Role, at: Place) -> Result<Self, Flaw> {
        let (weight, depth) = measure(&mut items.iter().map(|item| ("", item)), at)?;
        Ok(Self::new(Kind::List(Arc::new(Collection { items, role, weight, depth })), at))
    }

    pub(crate) fn map(mut items: Entries, role: Role, at: Place) -> Result<Self, Flaw> {
        let (weight, depth) = measure(&mut items.iter().map(|(key, item)| (&**key, item)), at)?;
        items.shrink_to_fit();
        Ok(Self::new(Kind::Map(Arc::new(Collection { items, role, weight, depth })), at))
    }

    /// Text in Unicode's composed form, as Terraform keeps all text.
    pub(crate) fn composed(text: &str, at: Place) -> Self {
        Self::new(Kind::Text(compose(text).into()), at)
    }

    pub(crate) fn placed(self, at: Place) -> Self {
        Self { at, ..self }
    }

    /// How many values this holds, counting shared ones each time.
    pub(crate) fn weight(&self) -> usize {
        match &self.kind {
            Kind::Null | Kind::Bool(_) | Kind::Number(_) => 1,
            Kind::Text(text) | Kind::Bare(text) | Kind::Cell(text) => {
                1 + text.len() / BYTES_PER_VALUE
            }
            Kind::Argument(argument) => argument.literal.weight(),
            Kind::List(list) => list.weight as usize,
            Kind::Map(map) => map.weight as usize,
        }
    }

    fn depth(&self) -> u8 {
        match &self.kind {
            Kind::List(list) => list.depth,
            Kind::Map(map) => map.depth,
            _ => 0,
        }
    }

    /// The same for every use of one written value, through aliases and defaults too.
    pub(crate) fn identity(&self) -> usize {
        match &self.kind {
            Kind::Null | Kind::Bool(_) => std::ptr::from_ref(self).addr(),
            Kind::Number(number) => Arc::as_ptr(number).addr(),
            Kind::Text(text) | Kind::Bare(text) | Kind::Cell(text) => Arc::as_ptr(text).addr(),
            Kind::Argument(argument) => Arc::as_ptr(argument).addr(),
            Kind::List(list) => Arc::as_ptr(list).addr(),
            Kind::Map(map) => Arc::as_ptr(map).addr(),
        }
    }

    /// An argument's reading as HCL, if it has one, and otherwise this value.
    pub(crate) fn parsed(&self) -> &Self {
        match &self.kind {
            Kind::Argument(argument) => argument.parsed.as_ref().unwrap_or(self),
            _ => self,
        }
    }

    pub(crate) fn is_null(&self) -> bool {
        matches!(self.kind, Kind::Null)
    }

    pub(crate) fn entries(&self) -> Option<&Entries> {
        if let Kind::Map(map) = &self.kind { Some(&map.items) } else { None }
    }

    pub(crate) fn items(&self) -> Option<&[Node]> {
        if let Kind::List(list) = &self.kind { Some(&list.items) } else { None }
    }

    pub(crate) fn role(&self) -> Role {
        match &self.kind {
            Kind::List(list) => list.role,
            Kind::Map(map) => map.role,
            _ => Role::Plain,
        }
    }

    /// Terraform's conversion to a string.
    pub(crate) fn to_text(&self) -> Option<Cow<'_, str>> {
        match &self.kind {
            Kind::Bool(flag) => Some(if *flag { "true" } else { "false" }.into()),
            Kind::Number(number) => Some(number.to_string().into()),
            Kind::Text(text) | Kind::Bare(text) | Kind::Cell(text) => Some((**text).into()),
            Kind::Argument(argument) => argument.literal.to_text(),
            Kind::Null | Kind::List(_) | Kind::Map(_) => None,
        }
    }

    /// What sort of value this is, for a message.
    pub(crate) fn sort(&self) -> &'static str {
        match &self.kind {
            Kind::Null => "null",
            Kind::Bool(_) => "a boolean",
            Kind::Number(_) => "a number",
            Kind::Text(_) | Kind::Cell(_) | Kind::Argument(_) => "a string",
            Kind::Bare(_) => "a single value",
            Kind::List(_) => "a list",
            Kind::Map(_) => "a map",
        }
    }
}

/// Every collection passes through here, so none is ever too large or too deep to walk.
fn measure(members: &mut dyn Iterator<Item = (&str, &Node)>, at: Place) -> Result<(u32, u8), Flaw> {
    let (mut weight, mut depth) = (1, 1);
    for (key, member) in members {
        weight += member.weight() + key.len() / BYTES_PER_VALUE;
        depth = depth.max(member.depth() + 1);
        if weight > MOST_VALUES {
            return Err(at.flaw(limits::too_many_values()));
        }
    }
    if usize::from(depth) > MOST_DEPTH {
        return Err(at.flaw(limits::too_deep()));
    }
    Ok((weight as u32, depth))
}

pub(crate) fn compose(text: &str) -> Cow<'_, str> {
    if text.is_ascii() {
        return text.into();
    }
    icu_normalizer::ComposingNormalizerBorrowed::new_nfc().normalize(text)
}

/// Finds the line of a byte offset.
pub(crate) struct Lines {
    source: Place,
    ends: Vec<usize>,
}

impl Lines {
    pub(crate) fn new(text: &str, source: Place) -> Self {
        Self { source, ends: text.match_indices('\n').map(|(offset, _)| offset).collect() }
    }

    pub(crate) fn at(&self, offset: usize) -> Place {
        self.source.on_line(self.ends.partition_point(|end| *end < offset) + 1)
    }
}
