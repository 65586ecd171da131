//! The grammar of quoted strings, heredocs and template files.

use super::ast::{Expr, Form, Loop, Part};
use super::cursor::Cursor;
use crate::inputs::limits::{self, MOST_DEPTH};
use crate::inputs::node::{Flaw, Node, Place};

#[derive(Clone, Copy, PartialEq)]
enum Ending<'a> {
    Quote,
    Marker(&'a str),
    #[cfg_attr(not(feature = "templates"), expect(dead_code))]
    File,
}

/// A template before its directives are paired. Text comes a line at a time, because that is as
/// far as `~` strips.
enum Piece {
    Text(String),
    Insert(Expr),
    If(Expr),
    For(Loop),
    Close(Closer, Place),
}

#[derive(Clone, Copy, PartialEq)]
enum Closer {
    Else,
    EndIf,
    EndFor,
}

impl<'a> Cursor<'a> {
    #[cfg(feature = "templates")]
    pub(super) fn template_file(&mut self) -> Result<Vec<Part>, Flaw> {
        pair(&mut self.pieces(Ending::File, self.here())?.into_iter())
    }

    /// What follows an opening quote.
    pub(super) fn quoted_string(&mut self, at: Place) -> Result<Form, Flaw> {
        let plain = self.plain_length();
        if self.rest[plain..].starts_with('"') {
            let text = self.advance(plain);
            self.advance(1);
            return Ok(Form::Literal(Node::composed(text, at)));
        }
        let mut parts = pair(&mut self.pieces(Ending::Quote, at)?.into_iter())?;
        // An interpolation alone keeps its value's type.
        match parts.pop() {
            Some(Part::Insert(only)) if parts.is_empty() => Ok(only.form),
            last => Ok(Form::Template(parts.into_iter().chain(last).collect())),
        }
    }

    /// What follows `<<`.
    pub(super) fn heredoc(&mut self, at: Place) -> Result<Form, Flaw> {
        let flush = self.take("-");
        let spaced = self.rest.starts_with([' ', '\t']);
        let marker = self.name("a word such as EOT after `<<`")?;
        if spaced || !self.take_line_break() {
            return Err(at.flaw("a heredoc opens with `<<EOT` and a new line, without spaces"));
        }
        let mut pieces = self.pieces(Ending::Marker(marker), at)?;
        if flush {
            remove_indent(&mut pieces);
        }
        pair(&mut pieces.into_iter()).map(Form::Template)
    }

    fn plain_length(&self) -> usize {
        let special = |byte| matches!(byte, b'"' | b'\\' | b'$' | b'%' | b'\n' | b'\r');
        self.rest.bytes().position(special).unwrap_or(self.rest.len())
    }

    fn pieces(&mut self, ending: Ending<'_>, opened: Place) -> Result<Vec<Piece>, Flaw> {
        let mut pieces = Vec::new();
        let (mut line_start, mut strip_next) = (true, false);
        while !self.take_ending(ending, line_start, opened)? {
            self.count_term()?;
            let inserts = self.take("${");
            if inserts || self.take("%{") {
                if self.take("~")
                    && let Some(Piece::Text(before)) = pieces.last_mut()
                {
                    before.truncate(before.trim_end().len());
                }
                pieces.push(self.bracketed(false, |cursor| cursor.sequence(inserts))?);
                (line_start, strip_next) = (false, self.take("~"));
                self.advance("}".len());
            } else {
                let text = self.line_of_text(ending == Ending::Quote)?;
                line_start = text.ends_with('\n');
                let strip = std::mem::take(&mut strip_next);
                pieces.push(Piece::Text(if strip { text.trim_start().to_owned() } else { text }));
            }
        }
        Ok(pieces)
    }

    fn take_ending(
        &mut self,
        ending: Ending<'_>,
        line_start: bool,
        at: Place,
    ) -> Result<bool, Flaw> {
        match ending {
            Ending::File => Ok(self.rest.is_empty()),
            Ending::Quote if self.rest.is_empty() || self.rest.starts_with(['\n', '\r']) => {
                Err(self.here().flaw("the string has no closing straight double quote on its line"))
            }
            Ending::Quote => Ok(self.take("\"")),
            Ending::Marker(_) if self.rest.is_empty() => Err(self.here().flaw(format!(
                "the heredoc of line {} is never closed: its word must stand alone on a line, \
                 with a new line after it",
                at.line
            ))),
            Ending::Marker(marker) => {
                let line = line_start.then(|| self.rest.split_once('\n')).flatten();
                let closing = line.filter(|(line, _)| line.trim() == marker);
                Ok(closing.map(|(line, _)| self.advance(line.len())).is_some())
            }
        }
    }

    /// Text up to the next sequence, the closing quote or the end of the line.
    fn line_of_text(&mut self, quoted: bool) -> Result<String, Flaw> {
        let mut text = String::new();
        loop {
            text.push_str(self.advance(self.plain_length()));
            match self.rest.as_bytes() {
                [] | [b'$' | b'%', b'{', ..] => return Ok(text),
                [b'"' | b'\n' | b'\r', ..] if quoted => return Ok(text),
                [b'\\', ..] if quoted => text.push(self.escape()?),
                [b'$', b'$', b'{', ..] | [b'%', b'%', b'{', ..] => {
                    text.push_str(&self.advance(3)[1..]);
                }
                [b'\n', ..] => return Ok(text + self.advance(1)),
                _ => text.push_str(self.advance(1)),
            }
        }
    }

    fn escape(&mut self) -> Result<char, Flaw> {
        let code = |digits: usize| {
            let hex = self.rest.get(2..2 + digits).filter(|hex| !hex.starts_with('+'))?;
            Some((char::from_u32(u32::from_str_radix(hex, 16).ok()?)?, 2 + digits))
        };
        let escape = match self.rest.as_bytes().get(1) {
            Some(b'n') => Some(('\n', 2)),
            Some(b'r') => Some(('\r', 2)),
            Some(b't') => Some(('\t', 2)),
            Some(same @ (b'"' | b'\\')) => Some((char::from(*same), 2)),
            Some(b'u') => code(4),
            Some(b'U') => code(8),
            _ => None,
        };
        let (meaning, length) = escape.ok_or_else(|| {
            self.here().flaw(r"this escape sequence is not valid; write \\ for a backslash")
        })?;
        self.advance(length);
        Ok(meaning)
    }

    /// The inside of `${ }` or `%{ }`, which leaves the cursor on `}` or `~}`.
    fn sequence(&mut self, inserts: bool) -> Result<Piece, Flaw> {
        let piece = if inserts { self.expression().map(Piece::Insert) } else { self.directive() };
        let closed = piece.and_then(|piece| {
            if self.sees("}") || self.sees("~}") { Ok(piece) } else { Err(self.unexpected("`}`")) }
        });
        closed.map_err(|mut flaw| {
            if !flaw.message.contains(';') {
                let sign = if inserts { '$' } else { '%' };
                flaw.message += &format!("; write {sign}{sign}{{ for a literal {sign}{{");
            }
            flaw
        })
    }

    fn directive(&mut self) -> Result<Piece, Flaw> {
        const EXPECTED: &str = "if, else, endif, for or endfor";
        let at = self.here();
        match self.name(EXPECTED)? {
            "if" => self.expression().map(Piece::If),
            "for" => self.loop_head().map(Piece::For),
            "else" => Ok(Piece::Close(Closer::Else, at)),
            "endif" => Ok(Piece::Close(Closer::EndIf, at)),
            "endfor" => {
                self.unbind();
                Ok(Piece::Close(Closer::EndFor, at))
            }
            _ => Err(at.flaw(format!("expected {EXPECTED}"))),
        }
    }
}

/// Takes the common indent off the lines of a `<<-` heredoc, leaving blank lines as they are.
fn remove_indent(pieces: &mut [Piece]) {
    let mut lines = Vec::new();
    let mut line_start = true;
    for piece in pieces {
        let Piece::Text(text) = piece else {
            if line_start {
                return;
            }
            continue;
        };
        let ends_line = text.ends_with('\n');
        if line_start && !(ends_line && text.trim().is_empty()) {
            lines.push(text);
        }
        line_start = ends_line;
    }
    let indent = |line: &str| line.chars().take_while(|c| c.is_whitespace()).count();
    let common = lines.iter().map(|line| indent(line)).min().unwrap_or(0);
    for line in lines {
        *line = line.chars().skip(common).collect();
    }
}

type Pieces = std::vec::IntoIter<Piece>;

fn pair(pieces: &mut Pieces) -> Result<Vec<Part>, Flaw> {
    match block(pieces, 0)? {
        (parts, None) => Ok(parts),
        (_, Some((_, at))) => Err(at.flaw("this directive has no `if` or `for` to belong to")),
    }
}

/// Parts, and the directive that ended them.
type Block = (Vec<Part>, Option<(Closer, Place)>);

fn block(pieces: &mut Pieces, depth: usize) -> Result<Block, Flaw> {
    let inner = |pieces: &mut Pieces, at: Place| {
        if depth < MOST_DEPTH { block(pieces, depth + 1) } else { Err(at.flaw(limits::too_deep())) }
    };
    let mut parts = Vec::new();
    while let Some(piece) = pieces.next() {
        match piece {
            Piece::Text(text) => match parts.last_mut() {
                Some(Part::Text(before)) => before.push_str(&text),
                _ => parts.push(Part::Text(text)),
            },
            Piece::Insert(value) => parts.push(Part::Insert(value)),
            Piece::If(condition) => {
                let (then, mut closer) = inner(pieces, condition.at)?;
                let mut otherwise = Vec::new();
                if let Some((Closer::Else, at)) = closer {
                    (otherwise, closer) = inner(pieces, at)?;
                }
                check_closer(closer, Closer::EndIf, "if", condition.at)?;
                parts.push(Part::If(condition, then, otherwise));
            }
            Piece::For(head) => {
                let (body, closer) = inner(pieces, head.collection.at)?;
                check_closer(closer, Closer::EndFor, "for", head.collection.at)?;
                parts.push(Part::For(head, body));
            }
            Piece::Close(closer, at) => return Ok((parts, Some((closer, at)))),
        }
    }
    Ok((parts, None))
}

fn check_closer(
    found: Option<(Closer, Place)>,
    wanted: Closer,
    word: &str,
    opened: Place,
) -> Result<(), Flaw> {
    match found {
        Some((closer, _)) if closer == wanted => Ok(()),
        Some((_, at)) => {
            Err(at.flaw(format!("expected `end{word}` for the `{word}` of line {}", opened.line)))
        }
        None => Err(opened.flaw(format!("this `{word}` has no `end{word}`"))),
    }
}
