//! One error or warning, and the place that it concerns.

use std::fmt;

use crate::secret::without_secrets;
use crate::text::printable;

/// Whether a [`Diagnostic`] stops the run.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Severity {
    /// The run cannot go on.
    Error,
    /// The run goes on.
    Warning,
}

/// A place in Rust source or in an input file.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Location {
    file: String,
    line: Option<usize>,
}

impl Location {
    /// A whole file, or a source without lines such as an environment variable.
    pub fn new(file: impl Into<String>) -> Self {
        Self { file: file.into(), line: None }
    }

    /// Narrows the place to a line, counted from 1.
    #[must_use]
    pub fn with_line(mut self, line: usize) -> Self {
        self.line = Some(line);
        self
    }

    /// The file's name, as it was given.
    pub fn file(&self) -> &str {
        &self.file
    }

    /// The line, counted from 1.
    pub fn line(&self) -> Option<usize> {
        self.line
    }
}

impl From<&std::panic::Location<'_>> for Location {
    fn from(caller: &std::panic::Location<'_>) -> Self {
        Self::new(caller.file()).with_line(caller.line() as usize)
    }
}

impl fmt::Display for Location {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&printable(&self.file))?;
        self.line.map_or(Ok(()), |line| write!(f, ":{line}"))
    }
}

/// One error or warning: what is wrong, where, and what to do about it.
///
/// `Display` escapes control characters, so text from files and servers cannot drive a terminal.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Diagnostic {
    severity: Severity,
    summary: String,
    detail: Option<String>,
    address: Option<String>,
    field: Option<String>,
    location: Option<Location>,
}

impl Diagnostic {
    /// An error with a one-line summary.
    pub fn error(summary: impl Into<String>) -> Self {
        Self {
            severity: Severity::Error,
            summary: summary.into(),
            detail: None,
            address: None,
            field: None,
            location: None,
        }
    }

    /// A warning with a one-line summary.
    pub fn warning(summary: impl Into<String>) -> Self {
        Self { severity: Severity::Warning, ..Self::error(summary) }
    }

    /// Adds a paragraph that explains the problem or says what to do.
    #[must_use]
    pub fn with_detail(mut self, detail: impl Into<String>) -> Self {
        self.detail = Some(match self.detail {
            Some(earlier) => format!("{earlier}\n{}", detail.into()),
            None => detail.into(),
        });
        self
    }

    /// Names the resource or output concerned, unless one is named already.
    #[must_use]
    pub fn with_address(mut self, address: impl fmt::Display) -> Self {
        self.address.get_or_insert_with(|| address.to_string());
        self
    }

    /// Names the field concerned, unless one is named already.
    #[must_use]
    pub fn with_field(mut self, field: impl fmt::Display) -> Self {
        self.field.get_or_insert_with(|| field.to_string());
        self
    }

    /// Names the place concerned, unless one is named already.
    #[must_use]
    pub fn with_location(mut self, location: impl Into<Location>) -> Self {
        self.location.get_or_insert_with(|| location.into());
        self
    }

    /// Whether this is an error or a warning.
    pub fn severity(&self) -> Severity {
        self.severity
    }

    /// What is wrong, in one line.
    pub fn summary(&self) -> &str {
        &self.summary
    }

    /// The explanation or remedy.
    pub fn detail(&self) -> Option<&str> {
        self.detail.as_deref()
    }

    /// The resource or output concerned.
    pub fn address(&self) -> Option<&str> {
        self.address.as_deref()
    }

    /// The path of the field concerned.
    pub fn field(&self) -> Option<&str> {
        self.field.as_deref()
    }

    /// The Rust source or input file concerned.
    pub fn location(&self) -> Option<&Location> {
        self.location.as_ref()
    }

    pub(crate) fn is_error(&self) -> bool {
        self.severity == Severity::Error
    }

    pub(crate) fn downgraded(self) -> Self {
        Self { severity: Severity::Warning, ..self }
    }

    /// Servers and backends quote what they were sent.
    pub(crate) fn without_secrets(mut self, secrets: &[String]) -> Self {
        self.summary = without_secrets(&self.summary, secrets);
        self.detail = self.detail.map(|detail| without_secrets(&detail, secrets));
        self
    }

    pub(crate) fn prefixed(mut self, prefix: &str) -> Self {
        self.summary = format!("{prefix}: {}", self.summary);
        self
    }
}

impl fmt::Display for Diagnostic {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut summary = self.summary.lines();
        f.write_str(&printable(summary.next().unwrap_or_default()))?;
        for line in summary {
            write!(f, "\n  {}", printable(line))?;
        }
        if let Some(address) = &self.address {
            write!(f, "\n  with  {}", printable(address))?;
        }
        if let Some(field) = &self.field {
            write!(f, "\n  field {}", printable(field))?;
        }
        if let Some(location) = &self.location {
            write!(f, "\n  at    {location}")?;
        }
        for line in self.detail.iter().flat_map(|detail| detail.lines()) {
            write!(f, "\n  {}", printable(line))?;
        }
        Ok(())
    }
}
