//! Standard input, output and error.

use std::fmt::Display;
use std::io::{self, IsTerminal, Write};

use serde_json::Value as Json;

use crate::documents::stream;
use crate::render::{Page, Tone, folded};
use crate::text::is_hidden;
use crate::{Context, Diagnostic, Result};

/// Who reads standard output.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Manner {
    Text,
    /// It gets only the answer. Warnings and questions go to standard error.
    Document,
    /// It gets everything, errors included, as lines of JSON.
    Stream,
}

#[derive(Clone, Copy)]
pub(super) struct Console {
    pub colour: bool,
    pub manner: Manner,
    error_colour: bool,
}

impl Console {
    /// Colours go to a terminal unless `NO_COLOR` is set, and elsewhere if `CLICOLOR_FORCE` is.
    pub(super) fn new(colour: bool, manner: Manner) -> Self {
        let value = |name| std::env::var_os(name).filter(|value| !value.is_empty());
        let is_allowed = colour && manner != Manner::Stream && value("NO_COLOR").is_none();
        let is_forced = value("CLICOLOR_FORCE").is_some_and(|value| value != "0");
        Self {
            colour: is_allowed && (is_forced || io::stdout().is_terminal()),
            manner,
            error_colour: is_allowed && (is_forced || io::stderr().is_terminal()),
        }
    }

    pub(super) fn paint(self, tone: Tone, text: impl Display) -> String {
        Page::new(self.colour).paint(tone, text)
    }

    /// A closed pipe must not end an apply halfway, so failures are ignored.
    pub(super) fn print(self, text: impl Display) {
        match self.manner {
            Manner::Text => drop(self.answer(text)),
            Manner::Document => drop(write!(io::stderr(), "{text}")),
            Manner::Stream => {
                let text = text.to_string();
                self.emit((!text.trim().is_empty()).then(|| stream::log(text.trim())));
            }
        }
    }

    /// Adds to the stream, if there is one.
    pub(super) fn emit(self, messages: impl IntoIterator<Item = Json>) {
        if self.manner == Manner::Stream {
            messages.into_iter().for_each(|message| drop(self.answer_line(&message)));
        }
    }

    pub(super) fn answer_json(self, json: &Json) -> Result<()> {
        self.answer(printable_json(&format!("{json:#}\n")))
    }

    pub(super) fn answer_line(self, json: &Json) -> Result<()> {
        self.answer(printable_json(&format!("{json}\n")))
    }

    /// Prints what the command was run for. Only a reader that has gone away is no failure.
    pub(super) fn answer(self, text: impl Display) -> Result<()> {
        // Buffered, so that a line leaves in one piece and a long text is not copied.
        let mut out = io::BufWriter::new(io::stdout().lock());
        match write!(out, "{text}").and_then(|()| out.flush()) {
            Err(error) if error.kind() == io::ErrorKind::BrokenPipe => Ok(()),
            outcome => outcome.context("cannot write to standard output"),
        }
    }

    /// As in Terraform, errors go to standard error and warnings to standard output.
    pub(super) fn report(self, diagnostics: &[Diagnostic]) {
        if self.manner == Manner::Stream {
            return self.emit(diagnostics.iter().map(stream::diagnostic));
        }
        for diagnostic in &folded(diagnostics) {
            if diagnostic.is_error() {
                let title = Page::new(self.error_colour).paint(Tone::Removed, "Error:");
                let _ = writeln!(io::stderr(), "\n{title} {diagnostic}");
            } else {
                self.print(self.warning(diagnostic));
            }
        }
    }

    pub(super) fn warning(self, diagnostic: &Diagnostic) -> String {
        let is_aside = self.manner == Manner::Document;
        let mut page = Page::new(if is_aside { self.error_colour } else { self.colour });
        page.warning(diagnostic);
        page.finish()
    }

    /// Whether the user answers `yes`.
    pub(super) async fn confirm(self, question: &str) -> Result<bool> {
        let question =
            format!("{}\n  Only 'yes' will be accepted.", self.paint(Tone::Strong, question));
        let answer = tokio::task::spawn_blocking(move || self.ask(&question, false)).await;
        Ok(answer.context("cannot ask for approval")??.trim() == "yes")
    }

    /// Reads one line. A secret is not echoed.
    pub(super) fn ask(self, question: &str, is_secret: bool) -> Result<String> {
        self.print(format_args!(
            "\n{question}\n\n  {} ",
            self.paint(Tone::Strong, "Enter a value:")
        ));
        let mut line = String::new();
        if is_secret {
            line = rpassword::read_password().context("cannot ask for a secret")?;
        } else if io::stdin().read_line(&mut line).context("cannot read the answer")? == 0 {
            return Err("the input ended before an answer was given".into());
        }
        self.print("\n");
        Ok(line.trim_end_matches(['\r', '\n']).to_owned())
    }
}

/// serde_json escapes only the controls that JSON forbids, and a terminal acts on more.
pub(super) fn printable_json(json: &str) -> String {
    let mut shown = String::with_capacity(json.len());
    for c in json.chars() {
        if c != '\n' && is_hidden(c) {
            shown.push_str(&format!("\\u{:04x}", u32::from(c)));
        } else {
            shown.push(c);
        }
    }
    shown
}
