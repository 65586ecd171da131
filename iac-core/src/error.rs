//! The library's one error type.

use std::fmt;

use crate::Diagnostic;

/// A result whose error is [`Error`].
pub type Result<T, E = Error> = std::result::Result<T, E>;

/// Everything that went wrong in one step, as one or more [`Diagnostic`]s.
#[derive(Clone, PartialEq, Eq)]
pub struct Error {
    diagnostics: Vec<Diagnostic>,
    uncertain: bool,
    pub(crate) lock: Option<crate::store::LockFault>,
}

impl Error {
    /// An error with a one-line summary.
    pub fn new(summary: impl Into<String>) -> Self {
        Diagnostic::error(summary).into()
    }

    /// An error that holds the message of `cause` and of each of its sources.
    pub fn from_cause(cause: &(dyn std::error::Error + 'static)) -> Self {
        if let Some(ours) = cause.downcast_ref::<Self>() {
            return ours.clone();
        }
        let mut text = cause.to_string();
        for source in std::iter::successors(cause.source(), |source| source.source()) {
            let source = source.to_string();
            if !text.contains(&source) {
                text = format!("{text}: {source}");
            }
        }
        Self::new(text)
    }

    /// Fails with all of `diagnostics` together, unless there are none.
    pub fn check(diagnostics: Vec<Diagnostic>) -> Result<()> {
        if diagnostics.is_empty() {
            Ok(())
        } else {
            Err(Self { diagnostics, uncertain: false, lock: None })
        }
    }

    /// Adds a paragraph that explains the problem or says what to do.
    #[must_use]
    pub fn with_detail(self, detail: impl Into<String>) -> Self {
        let detail = detail.into();
        self.map(|diagnostic| diagnostic.with_detail(&detail))
    }

    /// Marks that the request may have taken effect all the same, as when its reply was lost.
    ///
    /// The engine then asks the platform what happened before it tries again.
    #[must_use]
    pub fn uncertain(mut self) -> Self {
        self.uncertain = true;
        self
    }

    /// Whether the request may have taken effect all the same.
    pub fn is_uncertain(&self) -> bool {
        self.uncertain
    }

    /// Each problem, in the order found.
    pub fn diagnostics(&self) -> &[Diagnostic] {
        &self.diagnostics
    }

    /// Each problem, in the order found.
    pub fn into_diagnostics(self) -> Vec<Diagnostic> {
        self.diagnostics
    }

    pub(crate) fn map(self, change: impl FnMut(Diagnostic) -> Diagnostic) -> Self {
        Self { diagnostics: self.diagnostics.into_iter().map(change).collect(), ..self }
    }
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        for (index, diagnostic) in self.diagnostics.iter().enumerate() {
            let separator = if index == 0 { "" } else { "\n\n" };
            write!(f, "{separator}{diagnostic}")?;
        }
        Ok(())
    }
}

// `unwrap` in a test prints `Debug`, and people want to read the message there.
impl fmt::Debug for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}

impl std::error::Error for Error {}

impl From<Diagnostic> for Error {
    fn from(diagnostic: Diagnostic) -> Self {
        Self { diagnostics: vec![diagnostic], uncertain: false, lock: None }
    }
}

impl From<String> for Error {
    fn from(summary: String) -> Self {
        Self::new(summary)
    }
}

impl From<&str> for Error {
    fn from(summary: &str) -> Self {
        Self::new(summary)
    }
}

macro_rules! from_causes {
    ($($cause:ty),*) => {$(
        impl From<$cause> for Error {
            fn from(cause: $cause) -> Self {
                Self::from_cause(&cause)
            }
        }
    )*};
}

from_causes!(
    std::io::Error,
    std::env::VarError,
    std::net::AddrParseError,
    std::num::ParseIntError,
    std::num::TryFromIntError,
    ipnet::AddrParseError,
    serde_json::Error,
    url::ParseError
);

mod sealed {
    pub trait Fallible {}
    impl<T, E> Fallible for Result<T, E> {}
    impl<T> Fallible for Option<T> {}
}

/// Turns any failure into an [`Error`] that says what was being done.
pub trait Context<T>: sealed::Fallible {
    /// Puts `doing` before the message.
    fn context(self, doing: impl fmt::Display) -> Result<T>;
}

impl<T, E: std::error::Error + 'static> Context<T> for Result<T, E> {
    fn context(self, doing: impl fmt::Display) -> Result<T> {
        self.map_err(|cause| {
            let doing = doing.to_string();
            Error::from_cause(&cause).map(|diagnostic| diagnostic.prefixed(&doing))
        })
    }
}

impl<T> Context<T> for Option<T> {
    fn context(self, missing: impl fmt::Display) -> Result<T> {
        self.ok_or_else(|| Error::new(missing.to_string()))
    }
}
