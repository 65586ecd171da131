//! Parsed expressions. Chains of operators and steps are flat, so only brackets add depth.

use std::sync::Arc;

use crate::inputs::node::{Node, Place};

#[derive(Debug)]
pub(crate) struct Expr {
    pub(crate) form: Form,
    pub(crate) at: Place,
}

#[derive(Debug)]
pub(crate) enum Form {
    Literal(Node),
    Name(Arc<str>),
    List(Vec<Expr>),
    Object(Vec<(Expr, Expr)>),
    Template(Vec<Part>),
    Call(Box<Call>),
    Steps(Box<Expr>, Vec<Step>),
    Not(Box<Expr>),
    Negate(Box<Expr>),
    /// Operators of one precedence, applied from the left.
    Chain(Box<Expr>, Vec<(Operator, Expr)>),
    Conditional(Box<[Expr; 3]>),
    For(Box<Comprehension>),
}

#[derive(Debug)]
pub(crate) struct Call {
    pub(crate) name: Arc<str>,
    pub(crate) arguments: Vec<Expr>,
    /// Whether the last argument is followed by `...`.
    pub(crate) spread: bool,
}

#[derive(Debug)]
pub(crate) enum Step {
    Attribute(Arc<str>),
    Index(Expr),
    /// Steps to take from each item.
    Splat(Vec<Step>),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Operator {
    Or,
    And,
    Equal,
    NotEqual,
    Less,
    LessOrEqual,
    Greater,
    GreaterOrEqual,
    Add,
    Subtract,
    Multiply,
    Divide,
    Modulo,
}

/// `for key, value in collection`
#[derive(Debug)]
pub(crate) struct Loop {
    pub(crate) key: Option<Arc<str>>,
    pub(crate) value: Arc<str>,
    pub(crate) collection: Expr,
}

#[derive(Debug)]
pub(crate) struct Comprehension {
    pub(crate) head: Loop,
    /// Present when the result is a map.
    pub(crate) key: Option<Expr>,
    pub(crate) value: Expr,
    pub(crate) grouped: bool,
    pub(crate) condition: Option<Expr>,
}

#[derive(Debug)]
pub(crate) enum Part {
    Text(String),
    Insert(Expr),
    If(Expr, Vec<Part>, Vec<Part>),
    For(Loop, Vec<Part>),
}
