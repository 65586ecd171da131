//! The grammar of expressions.

use std::sync::Arc;

use super::ast::{Call, Comprehension, Expr, Form, Loop, Operator, Step};
use super::cursor::Cursor;
use crate::inputs::limits::{self, MOST_DEPTH};
use crate::inputs::node::{Flaw, Kind, Node, Place};
use crate::inputs::number::Number;

/// Each operator with its precedence. A token comes before any that it starts with.
const OPERATORS: [(&str, Operator, u8); 13] = [
    ("||", Operator::Or, 1),
    ("&&", Operator::And, 2),
    ("==", Operator::Equal, 3),
    ("!=", Operator::NotEqual, 3),
    ("<=", Operator::LessOrEqual, 4),
    (">=", Operator::GreaterOrEqual, 4),
    ("<", Operator::Less, 4),
    (">", Operator::Greater, 4),
    ("+", Operator::Add, 5),
    ("-", Operator::Subtract, 5),
    ("*", Operator::Multiply, 6),
    ("/", Operator::Divide, 6),
    ("%", Operator::Modulo, 6),
];

impl<'a> Cursor<'a> {
    /// The next `name = expression` of a tfvars file.
    pub(super) fn assignment(&mut self) -> Result<Option<(&'a str, Place, Expr)>, Flaw> {
        self.skip_lines();
        if self.rest.is_empty() {
            return Ok(None);
        }
        let at = self.here();
        if self.sees("{") {
            return Err(at.flaw("expected a variable's name; a JSON file's name must end .json"));
        }
        let name = self.name("a variable's name, without quotes")?;
        if self.sees("{") || self.sees("\"") {
            return Err(at.flaw("blocks are not allowed here; write `name = value`"));
        }
        self.expect("=", "`=` after the variable's name")?;
        let value = self.expression()?;
        self.skip_space();
        if !self.rest.is_empty() && !self.take_line_break() {
            return Err(self.unexpected("a new line after the value; text needs double quotes"));
        }
        Ok(Some((name, at, value)))
    }

    /// The whole text of a `-var`.
    pub(super) fn lone_expression(&mut self) -> Result<Expr, Flaw> {
        self.ignore_line_breaks();
        self.capital_booleans = true;
        let value = self.expression()?;
        self.skip_space();
        if self.rest.is_empty() { Ok(value) } else { Err(self.unexpected("just one value")) }
    }

    pub(super) fn expression(&mut self) -> Result<Expr, Flaw> {
        let condition = self.operation(0)?;
        if !self.accept("?") {
            return Ok(condition);
        }
        self.deeper(|cursor| {
            let (at, then) = (condition.at, cursor.expression()?);
            cursor.expect(":", "`:` and the result for a false condition")?;
            let form = Form::Conditional(Box::new([condition, then, cursor.expression()?]));
            Ok(Expr { form, at })
        })
    }

    /// Terms joined by operators that bind tighter than `floor`.
    fn operation(&mut self, floor: u8) -> Result<Expr, Flaw> {
        let mut left = self.term()?;
        while let Some((.., level)) = self.peek_operator().filter(|(.., level)| *level > floor) {
            let mut chain = Vec::new();
            while let Some((token, operator, _)) =
                self.peek_operator().filter(|(.., next)| *next == level)
            {
                self.advance(token.len());
                chain.push((operator, self.deeper(|cursor| cursor.operation(level))?));
            }
            left = Expr { at: left.at, form: Form::Chain(Box::new(left), chain) };
        }
        Ok(left)
    }

    fn peek_operator(&mut self) -> Option<(&'static str, Operator, u8)> {
        if self.sees("/*") || self.rest.starts_with(['\n', ',', '}', ']']) {
            return None;
        }
        OPERATORS.into_iter().find(|(token, ..)| self.rest.starts_with(token))
    }

    fn term(&mut self) -> Result<Expr, Flaw> {
        self.skip_space();
        self.count_term()?;
        let at = self.here();
        if self.take("-") {
            return Ok(Expr { form: Form::Negate(Box::new(self.deeper(Self::term)?)), at });
        }
        if self.take("!") {
            return Ok(Expr { form: Form::Not(Box::new(self.deeper(Self::term)?)), at });
        }
        let base = Expr { form: self.primary(at)?, at };
        let steps = self.steps()?;
        Ok(if steps.is_empty() {
            base
        } else {
            Expr { form: Form::Steps(Box::new(base), steps), at }
        })
    }

    fn primary(&mut self, at: Place) -> Result<Form, Flaw> {
        if self.take("\"") {
            self.quoted_string(at)
        } else if self.take("<<") {
            self.heredoc(at)
        } else if self.take("[") {
            self.bracketed(false, |cursor| cursor.list(at))
        } else if self.take("{") {
            self.bracketed(true, |cursor| cursor.object(at))
        } else if self.take("(") {
            self.enclosed(")", "`)`").map(|inner| inner.form)
        } else if self.rest.starts_with(|c: char| c.is_ascii_digit()) {
            self.number(at)
        } else {
            self.named(at)
        }
    }

    fn enclosed(&mut self, close: &str, expected: &str) -> Result<Expr, Flaw> {
        self.bracketed(false, |cursor| {
            let inner = cursor.expression()?;
            cursor.expect(close, expected).map(|()| inner)
        })
    }

    fn number(&mut self, at: Place) -> Result<Form, Flaw> {
        let mut length = 0;
        loop {
            length += match self.rest.as_bytes()[length..] {
                [b'0'..=b'9', ..] => 1,
                [b'.' | b'e' | b'E', b'0'..=b'9', ..] => 2,
                [b'e' | b'E', b'+' | b'-', b'0'..=b'9', ..] => 3,
                [b'.', b'e' | b'E', b'0'..=b'9', ..] => 3,
                _ => break,
            };
        }
        let number = Number::parse(self.advance(length)).ok_or_else(|| {
            at.flaw("this number is not valid or is out of range; text needs double quotes")
        })?;
        Ok(Form::Literal(Node::new(Kind::Number(number.into()), at)))
    }

    fn named(&mut self, at: Place) -> Result<Form, Flaw> {
        let mut name = self.name("a value")?;
        if name == "core" && self.take("::") {
            name = self.name("a function's name")?;
        }
        if self.accept("(") {
            self.called.entry(name.into()).or_insert(at);
            return self.bracketed(false, |cursor| cursor.call(name));
        }
        let kind = match name {
            "true" => Kind::Bool(true),
            "false" => Kind::Bool(false),
            "True" | "False" if self.capital_booleans => Kind::Bool(name == "True"),
            "null" => Kind::Null,
            _ => {
                let name = Arc::<str>::from(name);
                if !self.bound.contains(&name) {
                    self.free_names.entry(name.clone()).or_insert(at);
                }
                return Ok(Form::Name(name));
            }
        };
        Ok(Form::Literal(Node::new(kind, at)))
    }

    fn call(&mut self, name: &str) -> Result<Form, Flaw> {
        let mut call = Call { name: name.into(), arguments: Vec::new(), spread: false };
        while !self.accept(")") {
            call.arguments.push(self.expression()?);
            call.spread = self.accept("...");
            if call.spread || !self.accept(",") {
                self.expect(")", "a comma or `)` after the argument")?;
                break;
            }
        }
        Ok(Form::Call(Box::new(call)))
    }

    fn steps(&mut self) -> Result<Vec<Step>, Flaw> {
        let mut steps = Vec::new();
        loop {
            if self.accept_dot() {
                let step = if self.accept("*") { self.attribute_splat() } else { self.attribute() };
                steps.push(step?);
            } else if !self.accept("[") {
                return Ok(steps);
            } else if self.accept("*") {
                self.expect("]", "`]` after `[*`")?;
                steps.push(Step::Splat(self.deeper(Self::steps)?));
            } else {
                steps.push(Step::Index(self.enclosed("]", "`]` after the index")?));
            }
        }
    }

    fn accept_dot(&mut self) -> bool {
        !self.sees("...") && self.take(".")
    }

    /// Unlike `[*]`, the older `.*` takes only the dotted steps after it from each item.
    fn attribute_splat(&mut self) -> Result<Step, Flaw> {
        let mut steps = Vec::new();
        while self.accept_dot() {
            steps.push(self.attribute()?);
        }
        Ok(Step::Splat(steps))
    }

    fn attribute(&mut self) -> Result<Step, Flaw> {
        self.skip_space();
        let at = self.here();
        let digits = self.rest.bytes().take_while(u8::is_ascii_digit).count();
        if let Some(index) = Number::parse(self.advance(digits)) {
            if matches!(self.rest.as_bytes(), [b'.', b'0'..=b'9', ..]) {
                return Err(at.flaw("two indexes in a row need brackets, as in [0][1]"));
            }
            let form = Form::Literal(Node::new(Kind::Number(index.into()), at));
            return Ok(Step::Index(Expr { form, at }));
        }
        Ok(Step::Attribute(self.name("an attribute's name after the dot")?.into()))
    }

    fn list(&mut self, opened: Place) -> Result<Form, Flaw> {
        if self.accept_word("for") {
            return self.comprehension("]");
        }
        let mut items = Vec::new();
        while !self.accept("]") {
            self.refuse_end("list", opened)?;
            items.push(self.expression()?);
            if !self.accept(",") && !self.sees("]") {
                self.refuse_end("list", opened)?;
                return Err(self.unexpected("a comma or `]` after the list's item"));
            }
        }
        Ok(Form::List(items))
    }

    fn object(&mut self, opened: Place) -> Result<Form, Flaw> {
        self.skip_lines();
        if self.accept_word("for") {
            self.ignore_line_breaks();
            return self.comprehension("}");
        }
        let mut members = Vec::new();
        while !self.accept("}") {
            self.refuse_end("object", opened)?;
            let key = self.key()?;
            if !self.accept("=") {
                self.expect(":", "`=` after the key")?;
            }
            members.push((key, self.expression()?));
            if !(self.accept(",") || self.take_line_break() || self.sees("}")) {
                self.refuse_end("object", opened)?;
                return Err(self.unexpected("a comma, a new line or `}` after the value"));
            }
            self.skip_lines();
        }
        members.shrink_to_fit();
        Ok(Form::Object(members))
    }

    fn refuse_end(&self, what: &str, opened: Place) -> Result<(), Flaw> {
        if self.rest.is_empty() {
            Err(opened.flaw(format!("this {what} is never closed")))
        } else {
            Ok(())
        }
    }

    /// A name alone is the key itself, not a reference.
    fn key(&mut self) -> Result<Expr, Flaw> {
        let (start, at) = (self.rest, self.here());
        if let Some(name) = self.peek_name() {
            self.advance(name.len());
            if self.sees(":") || (self.sees("=") && !self.sees("==")) {
                return Ok(Expr { form: Form::Literal(Node::composed(name, at)), at });
            }
            if self.sees(".") {
                return Err(
                    at.flaw("a key with a dot needs quotes, or brackets if it is a reference")
                );
            }
            self.rest = start;
        }
        self.expression()
    }

    /// What follows the word `for`. Its names stay bound until [`Self::unbind`].
    pub(super) fn loop_head(&mut self) -> Result<Loop, Flaw> {
        let mut value: Arc<str> = self.name("a name after `for`")?.into();
        let mut key = None;
        if self.accept(",") {
            key = Some(std::mem::replace(&mut value, self.name("a name after the comma")?.into()));
        }
        if !self.accept_word("in") {
            return Err(self.unexpected("`in` after the names of a `for`"));
        }
        let collection = self.expression()?;
        // Directives are paired only later, and each name is looked up among all that are bound.
        if self.bound.len() >= 4 * MOST_DEPTH {
            return Err(collection.at.flaw(limits::too_deep()));
        }
        self.bound.extend([key.clone().unwrap_or_default(), value.clone()]);
        Ok(Loop { key, value, collection })
    }

    pub(super) fn unbind(&mut self) {
        self.bound.truncate(self.bound.len().saturating_sub(2));
    }

    fn comprehension(&mut self, close: &str) -> Result<Form, Flaw> {
        let head = self.loop_head()?;
        self.expect(":", "`:` after the collection of a `for`")?;
        let mut key = None;
        if close == "}" {
            key = Some(self.expression()?);
            self.expect("=>", "`=>` between the key and the value")?;
        }
        let value = self.expression()?;
        let grouped = key.is_some() && self.accept("...");
        let condition = self.accept_word("if").then(|| self.expression()).transpose()?;
        self.expect(close, "the bracket that closes the `for`")?;
        self.unbind();
        Ok(Form::For(Box::new(Comprehension { head, key, value, grouped, condition })))
    }
}
