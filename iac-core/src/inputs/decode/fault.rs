//! Serde's errors, kept apart from the values that caused them until those are known to be public.

use std::fmt;

use serde::de::{self, Expected, Unexpected};

use super::names::Fields;
use super::presented::Presented;
use crate::Diagnostic;
use crate::inputs::node::{Kind, Node};
use crate::inputs::report::{quoted, quoted_key};
use crate::text::choices;

#[derive(Debug)]
pub(crate) struct Fault(Box<(Problem, Option<Blame>)>);

#[derive(Debug)]
pub(super) enum Problem {
    /// What was expected, and the scalar that a visitor refused.
    Expected(String, Option<Presented>),
    /// A list or a map was expected. What was found may be a secret that belongs inside it.
    ExpectedCollection(&'static str, String),
    Missing(&'static str, Fields),
    UnknownField(String, Fields),
    UnknownVariant(String, Fields),
    /// A type's own message, which may quote the value.
    Custom(String),
    StandInRefused(&'static str),
}

/// The innermost value that was being read.
#[derive(Debug)]
pub(super) struct Blame {
    pub(super) node: Node,
    pub(super) identity: usize,
    pub(super) path: String,
    /// The value's key in its map.
    pub(super) name: Option<String>,
    pub(super) is_variable: bool,
    pub(super) secret: bool,
    pub(super) after_patch: bool,
}

impl Fault {
    pub(super) fn new(problem: Problem) -> Self {
        Self(Box::new((problem, None)))
    }

    pub(super) fn expected(what: impl Into<String>) -> Self {
        Self::new(Problem::Expected(what.into(), None))
    }

    /// The innermost value keeps the blame.
    pub(super) fn or_blame(mut self, blame: impl FnOnce() -> Blame) -> Self {
        self.0.1.get_or_insert_with(blame);
        self
    }

    pub(super) fn unblamed(mut self) -> Self {
        self.0.1 = None;
        self
    }

    pub(super) fn in_struct(mut self, fields: Fields) -> Self {
        if let (Problem::Missing(_, owner), None) = &mut *self.0 {
            *owner = fields;
        }
        self
    }

    pub(super) fn refusing_type(&self) -> Option<&'static str> {
        if let Problem::StandInRefused(name) = self.0.0 { Some(name) } else { None }
    }

    pub(super) fn into_parts(self, root: impl FnOnce() -> Blame) -> (Problem, Blame) {
        let (problem, blame) = *self.0;
        (problem, blame.unwrap_or_else(root))
    }
}

impl Blame {
    /// The identity of the value whose members were read, which for a `-var` is its HCL.
    pub(super) fn node_read_as_map(&self) -> usize {
        if matches!(self.node.kind, Kind::Argument(_)) {
            self.node.parsed().identity()
        } else {
            self.identity
        }
    }

    pub(super) fn explain(&self, problem: &Problem) -> Diagnostic {
        let (sort, shown) = (self.node.sort(), self.shown());
        let found = shown.as_deref().unwrap_or(if self.secret {
            "a value that is not shown"
        } else {
            sort
        });
        let diagnostic = match problem {
            Problem::Expected(what, _) => {
                Diagnostic::error(format!("expected {what}, found {found}"))
            }
            Problem::ExpectedCollection(what, detail) => {
                let diagnostic = Diagnostic::error(format!("expected {what}, found {sort}"));
                if detail.is_empty() { diagnostic } else { diagnostic.with_detail(detail) }
            }
            Problem::UnknownVariant(given, variants) => {
                let given = if shown.is_some() { given.as_str() } else { "" };
                Diagnostic::error(format!("expected one of the choices, found {found}"))
                    .with_detail(choices(given, variants.iter().copied()))
            }
            Problem::UnknownField(key, fields) if !self.secret => {
                Diagnostic::error(format!("the key {} is not known", quoted_key(key)))
                    .with_detail(choices(key, fields.iter().copied()))
            }
            Problem::Missing(field, _) => {
                Diagnostic::error(format!("the required field {field:?} has no value"))
            }
            Problem::Custom(message) if !self.secret => Diagnostic::error(match &shown {
                Some(shown) if !message.contains(shown) => format!("{message}: {shown}"),
                Some(_) => message.clone(),
                None => without_values(message.clone(), &self.node),
            }),
            _ => Diagnostic::error("this secret is not valid for its type"),
        };
        if self.path.is_empty() { diagnostic } else { diagnostic.with_field(&self.path) }
    }

    fn shown(&self) -> Option<String> {
        // The text of a whole list or map may hold a secret.
        let text =
            self.node.parsed().to_text().and(self.node.to_text()).filter(|_| !self.secret)?;
        let bare = matches!(self.node.kind, Kind::Bool(_) | Kind::Number(_)) && text.len() < 80;
        Some(if bare { text.into_owned() } else { quoted(&text) })
    }
}

/// A message about a whole map or list may quote any value in it, a secret included.
fn without_values(message: String, node: &Node) -> String {
    match &node.parsed().kind {
        Kind::List(list) => list.items.iter().fold(message, without_values),
        Kind::Map(map) => map.items.values().fold(message, without_values),
        _ => match node.to_text() {
            // Hiding the shortest values would only garble the words around them.
            Some(text) if text.len() > 3 && text.len() <= message.len() => {
                message.replace(&*text, "…").replace(&text.escape_debug().to_string(), "…")
            }
            _ => message,
        },
    }
}

impl de::Error for Fault {
    fn custom<T: fmt::Display>(message: T) -> Self {
        Self::new(Problem::Custom(message.to_string()))
    }

    fn invalid_type(found: Unexpected<'_>, expected: &dyn Expected) -> Self {
        Self::new(Problem::Expected(expected.to_string(), Presented::from_serde(found)))
    }

    fn invalid_value(found: Unexpected<'_>, expected: &dyn Expected) -> Self {
        Self::invalid_type(found, expected)
    }

    fn unknown_variant(variant: &str, variants: Fields) -> Self {
        Self::new(Problem::UnknownVariant(variant.to_owned(), variants))
    }

    fn unknown_field(field: &str, fields: Fields) -> Self {
        Self::new(Problem::UnknownField(field.to_owned(), fields))
    }

    fn missing_field(field: &'static str) -> Self {
        Self::new(Problem::Missing(field, &[]))
    }
}

/// Seen only by a user's own `Deserialize` that wraps an error in another.
impl fmt::Display for Fault {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match &*self.0 {
            (problem, Some(blame)) => f.write_str(blame.explain(problem).summary()),
            (Problem::Expected(what, _), _) => write!(f, "expected {what}"),
            (Problem::ExpectedCollection(what, _), _) => write!(f, "expected {what}"),
            (Problem::Missing(field, _), _) => {
                write!(f, "the required field {field:?} has no value")
            }
            (Problem::Custom(message), _) => f.write_str(message),
            _ => f.write_str("this value is not valid"),
        }
    }
}

impl std::error::Error for Fault {}
