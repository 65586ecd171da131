//! Standard input, output and error.

use std::fmt::Display;
use std::io::{self, IsTerminal, Write};

use crate::render::{Page, Tone, folded};
use crate::{Context, Diagnostic, Result};

#[derive(Clone, Copy)]
pub(super) struct Console {
    pub colour: bool,
    error_colour: bool,
}

impl Console {
    /// Colours go to a terminal unless `NO_COLOR` is set, and elsewhere if `CLICOLOR_FORCE` is.
    pub(super) fn new(colour: bool) -> Self {
        let is_set =
            |name| std::env::var_os(name).is_some_and(|value| !value.is_empty() && value != "0");
        let paints = |is_terminal: bool| {
            colour && !is_set("NO_COLOR") && (is_terminal || is_set("CLICOLOR_FORCE"))
        };
        Self {
            colour: paints(io::stdout().is_terminal()),
            error_colour: paints(io::stderr().is_terminal()),
        }
    }

    pub(super) fn paint(self, tone: Tone, text: impl Display) -> String {
        Page::new(self.colour).paint(tone, text)
    }

    /// A closed pipe must not end an apply halfway, so failures are ignored.
    pub(super) fn print(self, text: impl Display) {
        let _ = self.answer(text);
    }

    /// Prints what the command was run for. Only a reader that has gone away is no failure.
    pub(super) fn answer(self, text: impl Display) -> Result<()> {
        let mut out = io::stdout().lock();
        match out.write_all(text.to_string().as_bytes()).and_then(|()| out.flush()) {
            Err(error) if error.kind() == io::ErrorKind::BrokenPipe => Ok(()),
            outcome => outcome.context("cannot write to standard output"),
        }
    }

    /// As in Terraform, errors go to standard error and warnings to standard output.
    pub(super) fn report(self, diagnostics: &[Diagnostic]) {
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
        let mut page = Page::new(self.colour);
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
