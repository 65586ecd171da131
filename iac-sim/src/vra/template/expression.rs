//! The syntax of `${...}`.

use serde_json::Value;

/// Both bound recursion: the first while parsing, the second in a long chain such as `1+1+...`.
const DEEPEST: usize = 32;
const MOST_TERMS: usize = 200;

/// From the loosest to the tightest. Within a level, no operator is the start of a later one.
const OPERATORS: [&[&str]; 6] =
    [&["||"], &["&&"], &["==", "!="], &["<=", ">=", "<", ">"], &["+", "-"], &["*", "/", "%"]];

pub enum Part {
    Text(String),
    Expression(Expr),
}

pub enum Expr {
    Literal(Value),
    Root(String),
    List(Vec<Expr>),
    Map(Vec<(String, Expr)>),
    /// `a.b` and `a[b]`.
    Index(Box<Expr>, Box<Expr>),
    /// `a[*].b.c`.
    Splat(Box<Expr>, Vec<String>),
    Call(String, Vec<Expr>),
    Not(Box<Expr>),
    Binary(&'static str, Box<Expr>, Box<Expr>),
    Choice(Box<[Expr; 3]>),
}

/// A root such as `input`, and the member that is taken from it, if that is a constant.
type Reference<'a> = (&'a str, Option<&'a str>);

impl Part {
    pub fn references(&self) -> Vec<Reference<'_>> {
        match self {
            Self::Text(_) => Vec::new(),
            Self::Expression(expr) => expr.references(),
        }
    }
}

impl Expr {
    fn references(&self) -> Vec<Reference<'_>> {
        let children: Vec<&Self> = match self {
            Self::Literal(_) => Vec::new(),
            Self::Root(root) => return vec![(root, None)],
            Self::Index(base, key) => match (&**base, &**key) {
                (Self::Root(root), Self::Literal(key)) => return vec![(root, key.as_str())],
                (base, key) => vec![base, key],
            },
            Self::List(items) | Self::Call(_, items) => items.iter().collect(),
            Self::Map(entries) => entries.iter().map(|(_, value)| value).collect(),
            Self::Splat(inner, _) | Self::Not(inner) => vec![inner],
            Self::Binary(_, left, right) => vec![left, right],
            Self::Choice(parts) => parts.iter().collect(),
        };
        children.into_iter().flat_map(Self::references).collect()
    }
}

/// Splits a string into its plain text and its expressions.
pub fn parse_text(mut text: &str) -> Result<Vec<Part>, String> {
    let mut parts = Vec::new();
    while let Some((before, source)) = text.split_once("${") {
        if !before.is_empty() {
            parts.push(Part::Text(before.to_owned()));
        }
        let mut parser = Parser { rest: source, depth: 0, terms: 0 };
        let parsed = parser.expression().and_then(|expr| parser.expect("}").map(|()| expr));
        parts.push(Part::Expression(parsed.map_err(|why| {
            let start: String = source.chars().take_while(|&c| c != '\n').take(60).collect();
            format!("Invalid expression '${{{start}': {why}")
        })?));
        text = parser.rest;
    }
    if !text.is_empty() {
        parts.push(Part::Text(text.to_owned()));
    }
    Ok(parts)
}

struct Parser<'a> {
    rest: &'a str,
    depth: usize,
    terms: usize,
}

impl<'a> Parser<'a> {
    fn take(&mut self, token: &str) -> bool {
        self.rest.trim_start().strip_prefix(token).map(|rest| self.rest = rest).is_some()
    }

    fn expect(&mut self, token: &str) -> Result<(), String> {
        if self.take(token) { Ok(()) } else { Err(format!("expected '{token}'")) }
    }

    fn span(&mut self, belongs: fn(char) -> bool) -> &'a str {
        let rest = self.rest.trim_start();
        let (span, after) = rest.split_at(rest.find(|c| !belongs(c)).unwrap_or(rest.len()));
        self.rest = after;
        span
    }

    fn name(&mut self) -> Result<String, String> {
        match self.span(|c| c.is_alphanumeric() || c == '_') {
            "" => Err("expected a name or a value".into()),
            name => Ok(name.to_owned()),
        }
    }

    fn count_term(&mut self) -> Result<(), String> {
        self.terms += 1;
        if self.terms > MOST_TERMS { Err(format!("more than {MOST_TERMS} terms")) } else { Ok(()) }
    }

    fn expression(&mut self) -> Result<Expr, String> {
        self.depth += 1;
        if self.depth > DEEPEST {
            return Err(format!("nested more than {DEEPEST} deep"));
        }
        let mut expr = self.binary(0)?;
        if self.take("?") {
            let yes = self.expression()?;
            self.expect(":")?;
            expr = Expr::Choice(Box::new([expr, yes, self.expression()?]));
        }
        self.depth -= 1;
        Ok(expr)
    }

    fn binary(&mut self, level: usize) -> Result<Expr, String> {
        let Some(operators) = OPERATORS.get(level) else { return self.unary() };
        let mut left = self.binary(level + 1)?;
        while let Some(operator) = operators.iter().find(|operator| self.take(operator)) {
            left = Expr::Binary(operator, left.into(), self.binary(level + 1)?.into());
        }
        Ok(left)
    }

    fn unary(&mut self) -> Result<Expr, String> {
        self.count_term()?;
        if self.take("!") {
            return Ok(Expr::Not(self.unary()?.into()));
        }
        if self.take("-") {
            return Ok(Expr::Binary("-", Expr::Literal(0.into()).into(), self.unary()?.into()));
        }
        let mut expr = self.primary()?;
        loop {
            expr = if self.take("[*]") {
                let mut names = Vec::new();
                while self.take(".") {
                    names.push(self.name()?);
                }
                Expr::Splat(expr.into(), names)
            } else if self.take("[") {
                let key = self.expression()?;
                self.expect("]")?;
                Expr::Index(expr.into(), key.into())
            } else if self.take(".") {
                Expr::Index(expr.into(), Expr::Literal(self.name()?.into()).into())
            } else {
                return Ok(expr);
            };
            self.count_term()?;
        }
    }

    fn primary(&mut self) -> Result<Expr, String> {
        if self.take("(") {
            let inner = self.expression()?;
            return self.expect(")").map(|()| inner);
        }
        if self.take("[") {
            return self.sequence("]", Self::expression).map(Expr::List);
        }
        if self.take("{") {
            return self.sequence("}", Self::entry).map(Expr::Map);
        }
        if let Some(text) = self.quoted()? {
            return Ok(Expr::Literal(text.into()));
        }
        if self.rest.trim_start().starts_with(|c: char| c.is_ascii_digit()) {
            let digits = self.span(|c| c.is_ascii_digit() || c == '.');
            return digits.parse().map(Expr::Literal).map_err(|_| format!("bad number {digits}"));
        }
        let name = self.name()?;
        Ok(match name.as_str() {
            "null" => Expr::Literal(Value::Null),
            "true" | "false" => Expr::Literal((name == "true").into()),
            _ if self.take("(") => Expr::Call(name, self.sequence(")", Self::expression)?),
            _ => Expr::Root(name),
        })
    }

    fn entry(&mut self) -> Result<(String, Expr), String> {
        let key = self.quoted()?.map_or_else(|| self.name(), Ok)?;
        self.expect(":")?;
        Ok((key, self.expression()?))
    }

    fn sequence<T>(
        &mut self,
        end: &str,
        item: fn(&mut Self) -> Result<T, String>,
    ) -> Result<Vec<T>, String> {
        let mut items = Vec::new();
        while !self.take(end) {
            if !items.is_empty() {
                self.expect(",")?;
            }
            items.push(item(self)?);
        }
        Ok(items)
    }

    fn quoted(&mut self) -> Result<Option<String>, String> {
        let mut chars = self.rest.trim_start().chars();
        let Some(quote @ ('"' | '\'')) = chars.next() else { return Ok(None) };
        let mut text = String::new();
        loop {
            match chars.next().ok_or("a string is not closed")? {
                '\\' => text.extend(chars.next().map(|c| if c == 'n' { '\n' } else { c })),
                c if c == quote => break,
                c => text.push(c),
            }
        }
        self.rest = chars.as_str();
        Ok(Some(text))
    }
}
