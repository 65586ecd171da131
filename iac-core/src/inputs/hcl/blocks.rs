//! HCL with blocks, as far as a backend's settings use them.

use super::cursor::Cursor;
use super::eval::Evaluator;
use crate::inputs::node::{Entries, Flaw, Node, Place, Role};

/// A file as a map. `name "label" { .. }` reads as `name = { label = { .. } }`.
pub(crate) fn with_blocks(text: &str, source: Place) -> Result<Node, Flaw> {
    let mut cursor = Cursor::new(text, source);
    let body = cursor.body(&mut Evaluator::constant())?;
    if cursor.rest.is_empty() { Ok(body) } else { Err(cursor.unexpected("a setting's name")) }
}

impl Cursor<'_> {
    fn body(&mut self, evaluator: &mut Evaluator) -> Result<Node, Flaw> {
        let (start, mut entries) = (self.here(), Entries::new());
        self.skip_lines();
        while !self.rest.is_empty() && !self.sees("}") {
            let (at, name) = (self.here(), self.name("a setting's name, without quotes")?);
            let value = match self.accept("=") {
                true => evaluator.evaluate(&self.expression()?)?,
                false => self.deeper(|cursor| cursor.block(evaluator))?,
            };
            if entries.insert(name.into(), value.placed(at)).is_some() {
                return Err(at.flaw(format!("{name} is set twice")));
            } else if !self.sees("}") && !self.rest.is_empty() && !self.take_line_break() {
                return Err(self.unexpected("a new line after the value; text needs double quotes"));
            }
            self.skip_lines();
        }
        Node::map(entries, Role::Plain, start)
    }

    /// What follows a block's name.
    fn block(&mut self, evaluator: &mut Evaluator) -> Result<Node, Flaw> {
        let at = self.here();
        if self.accept("\"") {
            let label = self.name("a block's label")?;
            self.expect("\"", "a quote after the label")?;
            let inner = self.deeper(|cursor| cursor.block(evaluator))?;
            return Node::map(Entries::from([(label.into(), inner)]), Role::Plain, at);
        }
        self.expect("{", "`=` after the setting's name")?;
        let body = self.body(evaluator)?;
        self.expect("}", "`}` at the end of the block").map(|()| body)
    }
}
