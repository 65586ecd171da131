//! Lines of text, coloured or not.

use std::fmt::{Display, Write};

use anstyle::{AnsiColor, Style};

use crate::Diagnostic;

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Tone {
    Plain,
    Strong,
    Added,
    Changed,
    Removed,
    Read,
}

impl Tone {
    fn style(self) -> Style {
        match self {
            Self::Plain => Style::new(),
            Self::Strong => Style::new().bold(),
            Self::Added => AnsiColor::Green.on_default(),
            Self::Changed => AnsiColor::Yellow.on_default(),
            Self::Removed => AnsiColor::Red.on_default(),
            Self::Read => AnsiColor::Cyan.on_default(),
        }
    }
}

pub(crate) struct Page {
    text: String,
    colour: bool,
}

impl Page {
    pub(crate) fn new(colour: bool) -> Self {
        Self { text: String::new(), colour }
    }

    pub(crate) fn paint(&self, tone: Tone, text: impl Display) -> String {
        let style = tone.style();
        if self.colour { format!("{style}{text}{style:#}") } else { text.to_string() }
    }

    /// `+`, `-`, `~`, `<=` and their combinations, each in its colour.
    pub(crate) fn sign(&self, sign: &str) -> String {
        if sign == "<=" {
            return self.paint(Tone::Read, sign);
        }
        let tone = |symbol| match symbol {
            '+' => Tone::Added,
            '-' => Tone::Removed,
            '~' => Tone::Changed,
            _ => Tone::Plain,
        };
        sign.chars().map(|symbol| self.paint(tone(symbol), symbol)).collect()
    }

    pub(crate) fn line(&mut self, text: impl Display) {
        let _ = writeln!(self.text, "{text}");
    }

    /// Adds to the end of the last line.
    pub(crate) fn extend_line(&mut self, end: char) {
        self.text.pop();
        self.line(end);
    }

    pub(crate) fn toned(&mut self, tone: Tone, text: impl Display) {
        self.line(self.paint(tone, text));
    }

    pub(crate) fn warning(&mut self, warning: &Diagnostic) {
        self.line(format_args!("\n{} {warning}", self.paint(Tone::Changed, "Warning:")));
    }

    /// A line whose text starts at column `indent`, with its sign in the margin before.
    pub(crate) fn signed(&mut self, indent: usize, sign: &str, text: impl Display) {
        self.margin(indent, sign);
        self.line(text);
    }

    /// As [`signed`](Self::signed) for plain pieces, of which a large plan has millions.
    pub(crate) fn signed_pieces(&mut self, indent: usize, sign: &str, pieces: &[&str]) {
        self.margin(indent, sign);
        self.text.extend(pieces.iter().copied());
        self.text.push('\n');
    }

    fn margin(&mut self, indent: usize, sign: &str) {
        let gap = if sign.is_empty() { "" } else { " " };
        push_spaces(&mut self.text, indent.saturating_sub(sign.len() + gap.len()));
        match self.colour {
            true => self.text.push_str(&self.sign(sign)),
            false => self.text.push_str(sign),
        }
        self.text.push_str(gap);
    }

    pub(crate) fn finish(self) -> String {
        self.text
    }
}

pub(super) fn push_spaces(text: &mut String, count: usize) {
    const SPACES: &str = "                                ";
    text.extend(std::iter::repeat_n(SPACES, count / SPACES.len()));
    text.push_str(&SPACES[..count % SPACES.len()]);
}
