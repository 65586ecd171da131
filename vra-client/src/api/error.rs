//! What went wrong, by what the caller does next.

use std::fmt;

use iac_core::http::{self, Response, Verdict};
use iac_core::text::{printable, unreadable_reply};
use serde_json::Value as Json;

/// A result whose error is [`Error`].
pub type Result<T, E = Error> = std::result::Result<T, E>;

const LONGEST_PLAIN_MESSAGE: usize = 500;

/// Replacing anything shorter would garble the message, and so give the secret away.
const SHORTEST_SCRUBBED: usize = 4;

/// A call or a request that failed. It holds the server's own message, if there was one.
#[derive(Clone)]
pub struct Error(Box<Inner>);

#[derive(Clone)]
struct Inner {
    kind: Kind,
    summary: String,
    /// The part of the summary that the server wrote.
    message: Option<String>,
    details: Vec<String>,
    status: Option<u16>,
    uncertain: bool,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Kind {
    Invalid,
    Unauthenticated,
    PermissionDenied,
    NotFound,
    Conflict,
    Transient,
    RequestFailed,
    WaitTimeout,
    Other,
}

impl Error {
    fn new(kind: Kind, summary: impl Into<String>) -> Self {
        let summary = summary.into();
        Self(Box::new(Inner {
            kind,
            summary,
            message: None,
            details: Vec::new(),
            status: None,
            uncertain: false,
        }))
    }

    pub(super) fn invalid(summary: impl Into<String>) -> Self {
        Self::new(Kind::Invalid, summary)
    }

    pub(super) fn other(summary: impl Into<String>) -> Self {
        Self::new(Kind::Other, summary)
    }

    pub(super) fn request_failed(summary: impl Into<String>) -> Self {
        Self::new(Kind::RequestFailed, summary)
    }

    pub(super) fn wait_timeout(awaited: &str) -> Self {
        Self::new(Kind::WaitTimeout, format!("gave up waiting for {awaited}")).uncertain_if(true)
    }

    pub(super) fn unexpected_reply(subject: impl fmt::Display, problem: &str) -> Self {
        Self::other(format!("{subject}: {}: {problem}", unreadable_reply("vRA")))
            .with_detail("Check the URL, and any proxy in front of it.")
    }

    pub(super) fn of_setup(error: iac_core::Error) -> Self {
        Self::of_core(Kind::Invalid, &error)
    }

    pub(super) fn of_transport(error: http::Error) -> Self {
        let kind = if error.is_transient() { Kind::Transient } else { Kind::Other };
        Self::of_core(kind, &error.into())
    }

    fn of_core(kind: Kind, error: &iac_core::Error) -> Self {
        let first = error.diagnostics().first();
        let mut ours = Self::new(kind, first.map_or("", |first| first.summary()));
        ours.0.details.extend(first.and_then(|first| first.detail()).map(str::to_owned));
        ours.uncertain_if(error.is_uncertain())
    }

    /// `secrets` are what the request held, in case the server or a proxy quotes it.
    pub(super) fn of_response(subject: String, response: &Response, secrets: &[&str]) -> Self {
        let (status, text) = (response.status(), response.text());
        let body: Json = serde_json::from_slice(response.body()).unwrap_or_default();
        let kind = match status {
            _ if Verdict::of(response) != Verdict::Final => Kind::Transient,
            400 | 422 => Kind::Invalid,
            401 => Kind::Unauthenticated,
            403 => Kind::PermissionDenied,
            // A gateway whose service is down also answers 404, with a page of its own.
            404 if body.is_object() || text.trim().is_empty() => Kind::NotFound,
            409 => Kind::Conflict,
            _ => Kind::Other,
        };
        let secrets = secrets.iter().filter(|secret| secret.len() >= SHORTEST_SCRUBBED);
        let whole = stated_message(&body);
        let longest = if whole.is_some() { usize::MAX } else { LONGEST_PLAIN_MESSAGE };
        let message = secrets.fold(whole.unwrap_or_else(|| text.into_owned()), |text, secret| {
            text.replace(secret, "(hidden)")
        });
        let words: Vec<&str> = message.split_whitespace().collect();
        let message: String = words.join(" ").chars().take(longest).collect();
        let message = if message.is_empty() { response.reason() } else { &message };
        let mut error = Self::new(kind, format!("{subject}: HTTP {status}: {message}"));
        error.0.status = Some(status);
        error.0.message = Some(message.to_owned());
        error
    }

    pub(super) fn with_detail(mut self, detail: impl Into<String>) -> Self {
        self.0.details.push(detail.into());
        self
    }

    pub(super) fn uncertain_if(mut self, uncertain: bool) -> Self {
        self.0.uncertain = uncertain;
        self
    }

    /// vRA refuses a login with 400 or 403, which elsewhere mean other things.
    pub(super) fn into_refused_login(mut self, advice: &str) -> Self {
        if !self.is_refusal() {
            return self;
        }
        self.0.kind = Kind::Unauthenticated;
        self.0.summary = format!("the login was refused: {}", self.0.summary);
        self.with_detail(advice)
    }

    /// Whether the server understood the call and said no.
    pub(crate) fn is_refusal(&self) -> bool {
        !self.is_transient() && matches!(self.status(), Some(400..=499 | 501))
    }

    /// The server's own message in a refusal, or else ours.
    pub fn message(&self) -> &str {
        self.0.message.as_deref().unwrap_or(&self.0.summary)
    }

    /// The HTTP status, if there was a reply.
    pub fn status(&self) -> Option<u16> {
        self.0.status
    }

    /// Whether a setting or an argument is wrong.
    pub fn is_invalid(&self) -> bool {
        self.0.kind == Kind::Invalid
    }

    /// Whether the credentials were refused.
    pub fn is_unauthenticated(&self) -> bool {
        self.0.kind == Kind::Unauthenticated
    }

    /// Whether the user lacks a role, or is not a member of the project.
    pub fn is_permission_denied(&self) -> bool {
        self.0.kind == Kind::PermissionDenied
    }

    /// Whether vRA itself, and not a gateway before it, said that there is no such object.
    pub fn is_not_found(&self) -> bool {
        self.0.kind == Kind::NotFound
    }

    /// Whether the object is busy or in use, or the name is taken.
    pub fn is_conflict(&self) -> bool {
        self.0.kind == Kind::Conflict
    }

    /// Whether the fault may pass by itself.
    pub fn is_transient(&self) -> bool {
        self.0.kind == Kind::Transient
    }

    /// Whether vRA accepted a request which then failed, or was rejected or cancelled.
    pub fn is_task_failure(&self) -> bool {
        self.0.kind == Kind::RequestFailed
    }

    /// Whether a wait ran out. The request goes on, and can be waited for again.
    pub fn is_wait_timeout(&self) -> bool {
        self.0.kind == Kind::WaitTimeout
    }

    /// Whether the call may have changed something all the same.
    pub fn is_uncertain(&self) -> bool {
        self.0.uncertain
    }
}

/// Each service has its own name for it.
fn stated_message(body: &Json) -> Option<String> {
    let text = |name| body[name].as_str().filter(|text| !text.trim().is_empty());
    let message = ["message", "serverMessage", "error_description", "error"];
    let message = message.into_iter().find_map(text)?;
    let reasons = body["validationMessages"].as_array().into_iter().flatten();
    let reasons = reasons.filter_map(|reason| reason["message"].as_str());
    let parts: Vec<&str> =
        [message].into_iter().chain(reasons.filter(|reason| !message.contains(reason))).collect();
    Some(parts.join("; "))
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&printable(&self.0.summary))?;
        self.0.details.iter().try_for_each(|detail| write!(f, "\n{}", printable(detail)))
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
        let Inner { summary, details, uncertain, .. } = *error.0;
        let converted = details.iter().fold(Self::new(printable(&summary)), |error, detail| {
            error.with_detail(printable(detail))
        });
        if uncertain { converted.uncertain() } else { converted }
    }
}
