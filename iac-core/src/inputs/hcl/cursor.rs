//! A position in HCL text, and the tokens there.

use std::sync::Arc;

use indexmap::IndexMap;

use crate::inputs::limits::{self, MOST_DEPTH, MOST_VALUES};
use crate::inputs::node::{Flaw, Lines, Place};

pub(super) struct Cursor<'a> {
    text: &'a str,
    pub(super) rest: &'a str,
    lines: Lines,
    /// Whether a line break ends an expression here, as it does in an object but not in a list.
    line_ends_item: bool,
    /// Whether `True` and `False` are booleans, as in what Ansible passes to `-var`.
    pub(super) capital_booleans: bool,
    depth: usize,
    terms: usize,
    /// The names that the enclosing `for`s bind.
    pub(super) bound: Vec<Arc<str>>,
    pub(super) free_names: IndexMap<Arc<str>, Place>,
    pub(super) called: IndexMap<Arc<str>, Place>,
}

impl<'a> Cursor<'a> {
    pub(super) fn new(text: &'a str, source: Place) -> Self {
        Self {
            text,
            rest: text,
            lines: Lines::new(text, source),
            line_ends_item: true,
            capital_booleans: false,
            depth: 0,
            terms: 0,
            bound: Vec::new(),
            free_names: IndexMap::new(),
            called: IndexMap::new(),
        }
    }

    pub(super) fn here(&self) -> Place {
        self.lines.at(self.text.len() - self.rest.len())
    }

    pub(super) fn advance(&mut self, bytes: usize) -> &'a str {
        let (taken, rest) = self.rest.split_at(bytes);
        self.rest = rest;
        taken
    }

    /// Takes `token` if it is next, without skipping anything first.
    pub(super) fn take(&mut self, token: &str) -> bool {
        self.rest.strip_prefix(token).map(|rest| self.rest = rest).is_some()
    }

    pub(super) fn take_line_break(&mut self) -> bool {
        self.take("\n") || self.take("\r\n")
    }

    /// Skips spaces and comments, and line breaks where they mean nothing.
    pub(super) fn skip_space(&mut self) {
        loop {
            let length = match self.rest.as_bytes() {
                [b' ' | b'\t', ..] => 1,
                [b'\n', ..] | [b'\r', b'\n', ..] if !self.line_ends_item => 1,
                [b'#', ..] | [b'/', b'/', ..] => {
                    let line = self.rest.split('\n').next().unwrap_or_default();
                    // With CR alone as the line ending, one comment would hide the whole file.
                    line.find('\r').filter(|_| line == self.rest).unwrap_or(line.len())
                }
                [b'/', b'*', ..] => match self.rest[2..].find("*/") {
                    Some(end) => end + 4,
                    None => return,
                },
                _ => return,
            };
            self.advance(length);
        }
    }

    pub(super) fn skip_lines(&mut self) {
        self.skip_space();
        while self.take_line_break() {
            self.skip_space();
        }
    }

    pub(super) fn sees(&mut self, token: &str) -> bool {
        self.skip_space();
        self.rest.starts_with(token)
    }

    pub(super) fn accept(&mut self, token: &str) -> bool {
        self.skip_space();
        self.take(token)
    }

    pub(super) fn expect(&mut self, token: &str, expected: &str) -> Result<(), Flaw> {
        if self.accept(token) { Ok(()) } else { Err(self.unexpected(expected)) }
    }

    pub(super) fn peek_name(&mut self) -> Option<&'a str> {
        self.skip_space();
        let starts = |c: char| c == '_' || unicode_ident::is_xid_start(c);
        let ends = |c: char| c != '-' && !unicode_ident::is_xid_continue(c);
        self.rest.starts_with(starts).then(|| self.rest.split(ends).next())?
    }

    pub(super) fn name(&mut self, expected: &str) -> Result<&'a str, Flaw> {
        let name = self.peek_name().ok_or_else(|| self.unexpected(expected))?;
        Ok(self.advance(name.len()))
    }

    pub(super) fn accept_word(&mut self, word: &str) -> bool {
        self.peek_name() == Some(word) && self.take(word)
    }

    /// Describes what is next by its sort alone, because it may be part of a secret.
    pub(super) fn unexpected(&self, expected: &str) -> Flaw {
        let found = match self.rest.chars().next() {
            None => "the end of the text",
            _ if self.rest.starts_with("/*") => "a comment that is never closed",
            _ if self.rest.starts_with('\n') || self.rest.starts_with("\r\n") => {
                "the end of the line"
            }
            Some('\r') => "a carriage return without a line feed; save the file with LF or CRLF",
            Some('\'') => "a single quote; strings take double quotes",
            Some('“' | '”' | '„' | '‘' | '’' | '«' | '»') => {
                "a typographic quote; strings take straight double quotes"
            }
            Some(c) if c.is_whitespace() || matches!(c, '\u{200b}' | '\u{feff}') => {
                "a non-breaking or invisible space; type an ordinary one"
            }
            Some(_) => return self.here().flaw(format!("expected {expected}")),
        };
        self.here().flaw(format!("expected {expected}, found {found}"))
    }

    pub(super) fn count_term(&mut self) -> Result<(), Flaw> {
        self.terms += 1;
        if self.terms > MOST_VALUES {
            return Err(self.here().flaw(limits::too_many_values()));
        }
        Ok(())
    }

    /// Runs `parse` one level deeper.
    pub(super) fn deeper<T>(
        &mut self,
        parse: impl FnOnce(&mut Self) -> Result<T, Flaw>,
    ) -> Result<T, Flaw> {
        self.bracketed(self.line_ends_item, parse)
    }

    /// Runs `parse` one level deeper, with that level's rule for line breaks.
    pub(super) fn bracketed<T>(
        &mut self,
        line_ends_item: bool,
        parse: impl FnOnce(&mut Self) -> Result<T, Flaw>,
    ) -> Result<T, Flaw> {
        if self.depth >= MOST_DEPTH {
            return Err(self.here().flaw(limits::too_deep()));
        }
        let outer = std::mem::replace(&mut self.line_ends_item, line_ends_item);
        self.depth += 1;
        let parsed = parse(self);
        self.depth -= 1;
        self.line_ends_item = outer;
        parsed
    }

    pub(super) fn ignore_line_breaks(&mut self) {
        self.line_ends_item = false;
    }
}
