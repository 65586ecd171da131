//! What went wrong, by what the caller does next.

use std::fmt;

use iac_core::http::{self, Response};
use iac_core::text::{printable, unreadable_reply};
use serde_json::Value as Json;

use super::xml::Element;

/// A result whose error is [`Error`].
pub type Result<T, E = Error> = std::result::Result<T, E>;

/// A call or a task that failed. The predicates work alike for both.
#[derive(Clone, PartialEq, Eq)]
pub struct Error(Box<Inner>);

#[derive(Clone, Default, PartialEq, Eq)]
struct Inner {
    /// The call or task, where the message does not name it.
    subject: String,
    message: String,
    details: Vec<String>,
    status: Option<u16>,
    minor_code: Option<String>,
    of_task: bool,
    of_wait: bool,
    uncertain: bool,
}

impl Error {
    pub(crate) fn invalid(message: impl Into<String>) -> Self {
        Self(Box::new(Inner { message: message.into(), ..Inner::default() }))
    }

    pub(super) fn unexpected(why: impl fmt::Display) -> Self {
        Self::invalid(format!("{}: {why}", unreadable_reply("Cloud Director")))
            .with_detail("Check the URL, and any proxy in front of it.")
    }

    pub(crate) fn of_core(error: iac_core::Error) -> Self {
        let first = error.diagnostics().first();
        let mut ours = Self::invalid(first.map_or("", |first| first.summary()));
        ours.0.details.extend(first.and_then(|first| first.detail()).map(str::to_owned));
        ours.uncertain_if(error.is_uncertain())
    }

    pub(super) fn of_wait_timeout(task: impl fmt::Display, waited: std::time::Duration) -> Self {
        let mut error = Self::invalid(format!("the task {task} has not ended after {waited:?}"));
        error.0.of_wait = true;
        error.with_detail("It was not stopped, and may still succeed.").uncertain_if(true)
    }

    pub(super) fn of_response(response: &Response) -> Self {
        let text = response.text();
        let mut error = match serde_json::from_str::<Json>(&text) {
            Ok(json) => {
                let field = |name: &str| json[name].as_str().map(str::to_owned);
                let message = field("message").or(field("error_description")).or(field("error"));
                let mut error = Self::invalid(message.unwrap_or_default());
                error.0.minor_code = field("minorErrorCode");
                error
            }
            Err(_) => Element::parse(&text).map_or(Self::invalid(""), |xml| Self::of_xml(&xml)),
        };
        if error.0.message.is_empty() {
            error.0.message = response.reason().to_owned();
        }
        error.0.status = Some(response.status());
        error
    }

    pub(super) fn of_xml(xml: &Element) -> Self {
        let mut error = Self::invalid(xml.string("message").trim());
        error.0.status = xml.attribute("majorErrorCode").and_then(|code| code.parse().ok());
        error.0.minor_code = xml.attribute("minorErrorCode").map(str::to_owned);
        error
    }

    pub(super) fn of_transport(error: http::Error, subject: impl fmt::Display) -> Self {
        match error.response() {
            Some(response) => {
                Self::of_response(response).about(subject).uncertain_if(error.is_uncertain())
            }
            None => Self::of_core(error.into()),
        }
    }

    pub(super) fn in_task(mut self, operation: &str) -> Self {
        self.0.of_task = true;
        self.about(format_args!("the task {operation} failed"))
    }

    pub(super) fn about(mut self, subject: impl fmt::Display) -> Self {
        self.0.subject = subject.to_string();
        self
    }

    pub(crate) fn with_detail(mut self, detail: impl Into<String>) -> Self {
        self.0.details.push(detail.into());
        self
    }

    pub(crate) fn uncertain_if(mut self, uncertain: bool) -> Self {
        self.0.uncertain = uncertain;
        self
    }

    /// The server's own words, or ours if it gave none.
    pub fn message(&self) -> &str {
        &self.0.message
    }

    /// The HTTP status, or a failed task's major code.
    pub fn status(&self) -> Option<u16> {
        self.0.status
    }

    /// The server's code, such as `BUSY_ENTITY`.
    pub fn minor_code(&self) -> Option<&str> {
        self.0.minor_code.as_deref()
    }

    /// Whether nothing was done because another task holds the entity, or too many are running.
    pub fn is_busy(&self) -> bool {
        !self.0.uncertain
            && (matches!(self.minor_code(), Some("BUSY_ENTITY" | "OPERATION_LIMITS_EXCEEDED"))
                || self.0.message.contains("is busy completing an operation"))
    }

    /// Whether the entity is deleted or the user may not see it. The server does not say which.
    pub fn is_not_found_or_denied(&self) -> bool {
        matches!(self.status(), Some(403 | 404))
    }

    /// Whether the credentials were refused.
    pub fn is_unauthenticated(&self) -> bool {
        self.status() == Some(401)
    }

    /// Whether a task ran and failed. It may have done a part of its work.
    pub fn is_task_failure(&self) -> bool {
        self.0.of_task
    }

    /// Whether a wait ran out. The task goes on, and can be waited for again.
    pub fn is_wait_timeout(&self) -> bool {
        self.0.of_wait
    }

    /// Whether the request may have taken effect, or still may, as when its reply was lost.
    pub fn is_uncertain(&self) -> bool {
        self.0.uncertain
    }

    fn summary(&self) -> String {
        let Inner { subject, message, status, minor_code, .. } = &*self.0;
        let separator = if subject.is_empty() { "" } else { ": " };
        let code = match (status, minor_code) {
            (Some(status), Some(minor)) => format!(" ({status} {minor})"),
            (Some(status), None) => format!(" ({status})"),
            (None, _) => String::new(),
        };
        printable(&format!("{subject}{separator}{message}{code}")).into_owned()
    }
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.summary())?;
        self.0.details.iter().try_for_each(|detail| write!(f, "\n{detail}"))
    }
}

impl fmt::Debug for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}

impl std::error::Error for Error {}

impl From<Error> for iac_core::Error {
    fn from(error: Error) -> Self {
        let converted = error.0.details.iter().fold(Self::new(error.summary()), Self::with_detail);
        if error.0.uncertain { converted.uncertain() } else { converted }
    }
}
