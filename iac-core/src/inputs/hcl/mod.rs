//! The expressions and templates of HCL, for tfvars files and `templatefile`.
//!
//! The `hcl-rs` crates cannot give OpenTofu's answers: they keep objects in a vector, which takes
//! quadratic time, refuse repeated keys, round numbers to 64 bits and lose positions on evaluation.

mod ast;
#[cfg(feature = "cli")]
mod blocks;
mod cursor;
mod eval;
mod expression;
pub(crate) mod operators;
mod strings;

use std::sync::Arc;

#[cfg(feature = "cli")]
pub(crate) use blocks::with_blocks;
use cursor::Cursor;
pub(crate) use eval::Evaluator;

use super::node::{Argument, Entries, Flaw, Kind, Node, Place, Role, compose};
use super::report::{Report, quoted};
use crate::Diagnostic;

/// The variables of a tfvars file, as a map.
pub(crate) fn tfvars(text: &str, source: Place, report: &mut Report) -> Result<Node, Flaw> {
    let mut cursor = Cursor::new(text, source);
    let mut evaluator = Evaluator::constant();
    let mut variables = Entries::new();
    while let Some((name, at, expression)) = cursor.assignment()? {
        let value = evaluator.evaluate(&expression).unwrap_or_else(|flaw| {
            report.add(Diagnostic::error(flaw.message).with_field(name), flaw.at);
            Node::new(Kind::Null, at)
        });
        if let Some(first) = variables.insert(compose(name).into(), value.placed(at)) {
            let summary = format!("the variable {} is set twice", quoted(name));
            report.add_repeat(Diagnostic::error(summary), first.at, at);
        }
    }
    evaluator.warn_of_repeated_keys(report);
    Node::map(variables, Role::Plain, source)
}

/// The value of `-var`, of an environment variable or of an answer at the prompt.
pub(crate) fn argument(text: &str, source: Place, report: &mut Report) -> Node {
    let mut evaluator = Evaluator::constant();
    let parsed = Cursor::new(text, source)
        .lone_expression()
        .and_then(|expression| evaluator.evaluate(&expression));
    evaluator.warn_of_repeated_keys(report);
    let argument = Argument { literal: Node::composed(text, source), parsed };
    Node::new(Kind::Argument(Arc::new(argument)), source)
}

/// A template file.
#[cfg(feature = "templates")]
pub(crate) struct Parsed {
    pub(crate) body: Vec<ast::Part>,
    /// The first use of each name that the template does not bind itself.
    pub(crate) free_names: indexmap::IndexMap<Arc<str>, Place>,
    /// The first call of each function.
    pub(crate) called: indexmap::IndexMap<Arc<str>, Place>,
}

#[cfg(feature = "templates")]
pub(crate) fn template(text: &str, source: Place) -> Result<Parsed, Flaw> {
    let mut cursor = Cursor::new(text, source);
    let body = cursor.template_file()?;
    Ok(Parsed { body, free_names: cursor.free_names, called: cursor.called })
}
