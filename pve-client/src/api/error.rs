//! What went wrong, by what the caller does next.

use std::fmt;

use iac_core::http::{self, Response};
use iac_core::text::{printable, unreadable_reply};
use serde_json::Value;

use super::Upid;
use super::error_kind::Kind;
use super::reply::{self, Fields};

/// A result whose error is [`Error`].
pub type Result<T, E = Error> = std::result::Result<T, E>;

const LONGEST_PLAIN_MESSAGE: usize = 300;

/// Replacing anything shorter would garble the message, and so give the secret away.
const SHORTEST_SCRUBBED: usize = 4;

/// A call or a task that failed.
///
/// Proxmox reports nearly everything as status 500 with a line of text. The predicates read that
/// text, and work alike for a refused call and a failed task.
#[derive(Clone)]
pub struct Error(Box<Inner>);

#[derive(Clone, Default)]
struct Inner {
    kind: Kind,
    /// The call or task, where the message does not name it.
    subject: String,
    message: String,
    status: Option<u16>,
    parameters: Vec<(String, String)>,
    details: Vec<String>,
    task: Option<Upid>,
    log_tail: Vec<String>,
    from_handler: bool,
    uncertain: bool,
}

impl Error {
    fn new(kind: Kind, subject: String, message: impl Into<String>) -> Self {
        Self(Box::new(Inner { kind, subject, message: message.into(), ..Inner::default() }))
    }

    pub(crate) fn invalid(message: impl Into<String>) -> Self {
        Self::new(Kind::Invalid, String::new(), message)
    }

    pub(crate) fn unauthenticated(message: String) -> Self {
        Self::new(Kind::Unauthenticated, String::new(), message)
    }

    pub(crate) fn other(message: impl Into<String>) -> Self {
        Self::new(Kind::Other, String::new(), message)
    }

    pub(crate) fn unexpected_reply(subject: String) -> Self {
        Self::new(Kind::Other, subject, unreadable_reply("Proxmox VE"))
            .with_detail("Check the endpoint, and any proxy in front of it.")
    }

    pub(crate) fn of_setup(error: iac_core::Error) -> Self {
        Self::of_core(Kind::Invalid, &error)
    }

    pub(crate) fn of_transport(error: http::Error) -> Self {
        let kind = if error.is_transient() { Kind::Transport } else { Kind::Invalid };
        Self::of_core(kind, &error.into())
    }

    fn of_core(kind: Kind, error: &iac_core::Error) -> Self {
        let first = error.diagnostics().first();
        let mut ours = Self::new(kind, String::new(), first.map_or("", |first| first.summary()));
        ours.0.details.extend(first.and_then(|first| first.detail()).map(str::to_owned));
        ours.uncertain_if(error.is_uncertain())
    }

    /// `secrets` are what the request held, in case the server or a proxy quotes it.
    pub(crate) fn of_response(subject: String, response: &Response, secrets: &[&str]) -> Self {
        let scrub = |text: &str| {
            let secrets = secrets.iter().filter(|secret| secret.len() >= SHORTEST_SCRUBBED);
            secrets.fold(text.trim().to_owned(), |text, secret| text.replace(secret, "(hidden)"))
        };
        let body: Value = serde_json::from_slice(response.body()).unwrap_or_default();
        let message = body.text("message").filter(|message| !message.trim().is_empty());
        let message = message.as_deref().unwrap_or(response.reason());
        let parameters: Vec<_> = (body["errors"].as_object().into_iter().flatten())
            .filter_map(|(name, why)| Some((name.clone(), reply::text(why)?)))
            .collect();

        let status = response.status();
        let kind = match status {
            401 => Kind::Unauthenticated,
            403 => Kind::PermissionDenied,
            595..=597 => Kind::NodeUnreachable,
            400 => (parameters.iter().map(|(_, why)| why.as_str()).chain([message]))
                .find_map(Kind::of_message)
                .unwrap_or(Kind::Invalid),
            500 => Kind::of_message(message).unwrap_or_default(),
            _ => Kind::Other,
        };
        let mut error = Self::new(kind, subject, scrub(message));
        error.0.status = Some(status);
        error.0.parameters =
            parameters.into_iter().map(|(name, why)| (name, scrub(&why))).collect();
        error.0.from_handler = body.get("data").is_some();

        let is_plain = response.header("content-type").is_none_or(|t| t.starts_with("text/plain"));
        if is_plain && body.is_null() {
            let text: String =
                scrub(&response.text()).chars().take(LONGEST_PLAIN_MESSAGE).collect();
            error.0.details.extend((!text.is_empty() && text != error.0.message).then_some(text));
        }
        error.0.details.extend(advice(status).map(str::to_owned));
        error
    }

    pub(crate) fn of_task(task: &Upid, message: String, log_tail: Vec<String>) -> Self {
        let kind = Kind::of_message(&message).unwrap_or_default();
        let mut error = Self::new(kind, format!("{} failed", task.describe()), message);
        error.0.task = Some(task.clone());
        error.0.log_tail = log_tail;
        error
    }

    pub(crate) fn of_wait_timeout(task: &Upid, waited: std::time::Duration) -> Self {
        Self::new(Kind::WaitTimeout, task.describe(), format!("not finished after {waited:?}"))
            .with_detail(format!("The task was not stopped, and may still succeed. It is {task}"))
            .uncertain_if(true)
    }

    pub(crate) fn with_detail(mut self, detail: impl Into<String>) -> Self {
        self.0.details.push(detail.into());
        self
    }

    pub(crate) fn uncertain_if(mut self, uncertain: bool) -> Self {
        self.0.uncertain |= uncertain;
        self
    }

    pub(crate) fn certain(mut self) -> Self {
        self.0.uncertain = false;
        self
    }

    /// Whether a status 500 is Proxmox's own answer, and not that of a failing proxy.
    pub(crate) fn is_from_proxmox(&self) -> bool {
        self.0.from_handler || self.0.kind != Kind::Other
    }

    /// Whether asking the same thing later could give another answer.
    pub(crate) fn may_pass(&self) -> bool {
        matches!(
            self.0.kind,
            Kind::Other | Kind::Transport | Kind::NodeUnreachable | Kind::LockTimeout
        )
    }

    /// The server's own message, or ours where it gave none.
    pub fn message(&self) -> &str {
        &self.0.message
    }

    /// The HTTP status, if a reply refused the call.
    pub fn status(&self) -> Option<u16> {
        self.0.status
    }

    /// Each parameter that the server refused, and why.
    pub fn parameter_errors(&self) -> impl Iterator<Item = (&str, &str)> {
        self.0.parameters.iter().map(|(name, why)| (name.as_str(), why.as_str()))
    }

    /// Whether a task ran and failed. It may have done a part of its work.
    pub fn is_task_failure(&self) -> bool {
        self.0.task.is_some()
    }

    /// The task, if this is one that ran to its end and failed.
    pub fn failed_task(&self) -> Option<&Upid> {
        self.0.task.as_ref()
    }

    /// The last lines of the failed task's log.
    pub fn log_tail(&self) -> &[String] {
        &self.0.log_tail
    }

    /// The call may have taken effect, or the task may still run. Look before trying again.
    pub fn is_uncertain(&self) -> bool {
        self.0.uncertain
    }
}

macro_rules! predicates {
    ($($(#[$doc:meta])* $name:ident => $kind:ident,)*) => {
        impl Error {$(
            $(#[$doc])*
            pub fn $name(&self) -> bool {
                self.0.kind == Kind::$kind
            }
        )*}
    };
}

predicates! {
    /// The node says that it has no such guest. One that moved to another node reads the same, so
    /// look in [`Client::guests`](super::Client::guests) before calling it gone.
    is_guest_not_found => GuestNotFound,
    /// The cluster has no storage of that name.
    is_storage_not_found => StorageNotFound,
    /// The node has no record of that task.
    is_task_not_found => TaskNotFound,
    /// The credentials were refused, and logging in again did not help or is not possible.
    is_unauthenticated => Unauthenticated,
    /// A privilege is missing. This says nothing about whether the object exists.
    is_permission_denied => PermissionDenied,
    /// The endpoint answered, but could not reach the node that the call is for.
    is_node_unreachable => NodeUnreachable,
    /// Some guest, not necessarily the caller's, already has that VMID.
    is_vmid_taken => VmidTaken,
    /// Another operation held a guest's, a storage's or the cluster's lock for too long.
    is_lock_timeout => LockTimeout,
    /// The guest's config has a `lock`, as it does during a clone, backup or migration.
    is_config_locked => ConfigLocked,
    /// The config has changed since the given digest was read.
    is_stale_digest => StaleDigest,
    /// The VM to be started is running.
    is_already_running => AlreadyRunning,
    /// The call needs a running VM.
    is_not_running => NotRunning,
    /// A download would have overwritten a file.
    is_file_exists => FileExists,
    /// A download, or the file already in its place, does not have the given checksum.
    is_checksum_mismatch => ChecksumMismatch,
    /// A wait reached its deadline. The task was left running.
    is_wait_timeout => WaitTimeout,
}

fn advice(status: u16) -> Option<&'static str> {
    Some(match status {
        300..=399 => "Redirects are not followed. Set the endpoint to the final address.",
        401 => "Check the credentials, and that they have not expired.",
        403 => "Grant it to the user, and to an API token too if that has privilege separation.",
        595..=597 => "The endpoint could not relay the call. Check that the node is online.",
        _ => return None,
    })
}

impl Error {
    fn summary(&self) -> String {
        let Inner { subject, message, status, .. } = &*self.0;
        let separator = if subject.is_empty() { "" } else { ": " };
        let first_line = printable(message.lines().next().unwrap_or("no reason was given"));
        let status = status.map(|status| format!(" (HTTP {status})")).unwrap_or_default();
        format!("{}{separator}{first_line}{status}", printable(subject))
    }

    fn detail(&self) -> Option<String> {
        let Inner { message, parameters, details, log_tail, .. } = &*self.0;
        let mut paragraphs: Vec<String> = message.lines().skip(1).map(str::to_owned).collect();
        paragraphs.extend(parameters.iter().map(|(name, why)| format!("{name}: {why}")));
        paragraphs.extend_from_slice(details);
        if !log_tail.is_empty() {
            paragraphs.push("The task's log ends:".to_owned());
            paragraphs.extend(log_tail.iter().map(|line| format!("  {line}")));
        }
        let lines: Vec<_> =
            paragraphs.iter().flat_map(|text| text.lines()).map(printable).collect();
        (!lines.is_empty()).then(|| lines.join("\n"))
    }
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.summary())?;
        self.detail().map_or(Ok(()), |detail| write!(f, "\n{detail}"))
    }
}

// `unwrap` prints `Debug`, and people want to read the message there.
impl fmt::Debug for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}

impl std::error::Error for Error {}

impl From<Error> for iac_core::Error {
    fn from(error: Error) -> Self {
        let mut converted = Self::new(error.summary());
        if let Some(detail) = error.detail() {
            converted = converted.with_detail(detail);
        }
        if error.is_uncertain() { converted.uncertain() } else { converted }
    }
}
