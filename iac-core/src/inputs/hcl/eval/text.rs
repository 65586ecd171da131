//! Writes out the text, insertions and directives of a string or a template.

use super::{Evaluator, Outcome, PENDING};
use crate::inputs::hcl::ast::Part;
use crate::inputs::limits::BYTES_PER_VALUE;
use crate::inputs::node::{Flaw, Node, Place};

#[derive(Default)]
struct Output {
    text: String,
    /// Whether a part that needs a pending value is left out, instead of ending the text.
    skips_pending: bool,
}

impl Evaluator<'_> {
    pub(crate) fn template(&mut self, parts: &[Part], at: Place) -> Outcome {
        let mut output = Output::default();
        self.write(parts, &mut output, at)?;
        Ok(Node::composed(&output.text, at))
    }

    /// Finds the errors that a template has whatever its absent variables turn out to be.
    #[cfg(feature = "templates")]
    pub(crate) fn rehearse(&mut self, parts: &[Part]) -> Outcome<()> {
        let mut output = Output { skips_pending: true, ..Output::default() };
        self.write(parts, &mut output, Place::default())
    }

    fn write(&mut self, parts: &[Part], output: &mut Output, at: Place) -> Outcome<()> {
        for part in parts {
            match self.write_part(part, output, at) {
                Err(flaw) if output.skips_pending && flaw.message == PENDING => {}
                outcome => outcome?,
            }
        }
        Ok(())
    }

    fn write_part(&mut self, part: &Part, output: &mut Output, at: Place) -> Outcome<()> {
        match part {
            Part::Text(text) => self.append(text, output, at),
            Part::Insert(expr) => {
                let value = self.evaluate(expr)?;
                let text = value.to_text().ok_or_else(|| not_text(&value, expr.at))?;
                self.append(&text, output, expr.at)
            }
            Part::If(condition, then, otherwise) => {
                let chosen = if self.test(condition)? { then } else { otherwise };
                self.deeper(condition.at, |this| this.write(chosen, output, condition.at))
            }
            Part::For(head, body) => {
                self.repeat(head, &mut |this| this.write(body, output, head.collection.at))
            }
        }
    }

    fn append(&mut self, text: &str, output: &mut Output, at: Place) -> Outcome<()> {
        self.spend(text.len().div_ceil(BYTES_PER_VALUE), at)?;
        output.text.push_str(text);
        Ok(())
    }
}

fn not_text(value: &Node, at: Place) -> Flaw {
    let remedy = if value.is_null() { "test it with `!= null`" } else { "use join or jsonencode" };
    at.flaw(format!("cannot put {} into text; {remedy}", value.sort()))
}
