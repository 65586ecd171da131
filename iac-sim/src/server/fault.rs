//! Which requests go wrong, and how.

use std::fmt;
use std::sync::atomic::{AtomicBool, AtomicU64, Ordering};
use std::sync::{Arc, Mutex};
use std::time::Duration;

use percent_encoding::percent_decode;

use super::{Request, lock};

/// Selects requests for a [`Fault`] or a hook. It selects one, unless told otherwise.
///
/// ```
/// # use iac_sim::When;
/// When::request("POST", "/nodes/*/qemu").containing("vmid=101");
/// When::request("GET", "/nodes/pve2/**").skip(1).times(3);
/// When::number(7);
/// ```
#[derive(Clone, Debug)]
#[must_use]
pub struct When {
    method: String,
    pattern: String,
    number: Option<u64>,
    text: Option<String>,
    pub(super) skip: u64,
    pub(super) times: u64,
}

impl When {
    /// The next request with this method (`*` for any) and path.
    ///
    /// The path is as in [`Exchange::path`](crate::Exchange::path), without the query. In it, `*`
    /// stands for one segment and a final `**` for all the rest.
    pub fn request(method: &str, pattern: &str) -> Self {
        let (method, pattern) = (method.to_uppercase(), pattern.to_owned());
        Self { method, pattern, number: None, text: None, skip: 0, times: 1 }
    }

    /// The next request of any kind.
    pub fn any() -> Self {
        Self::request("*", "**")
    }

    /// The request with this [`number`](crate::Exchange::number), counted from the simulator's start.
    pub fn number(number: u64) -> Self {
        Self { number: Some(number), ..Self::any() }
    }

    /// Only requests whose percent-decoded query or body holds this text.
    pub fn containing(self, text: impl Into<String>) -> Self {
        Self { text: Some(text.into()), ..self }
    }

    /// Lets this many matching requests pass first.
    pub fn skip(self, skip: u64) -> Self {
        Self { skip, ..self }
    }

    /// Selects this many requests.
    pub fn times(self, times: u64) -> Self {
        Self { times, ..self }
    }

    /// Selects every matching request, until [cancelled](Injection::cancel).
    pub fn always(self) -> Self {
        self.times(u64::MAX)
    }

    pub(super) fn matches(&self, number: u64, request: &Request, base: &str) -> bool {
        let holds = |bytes: &[u8], text| percent_decode(bytes).decode_utf8_lossy().contains(text);
        let pattern = self.pattern.strip_prefix(base).unwrap_or(&self.pattern);
        self.number.is_none_or(|wanted| wanted == number)
            && (self.method == "*" || self.method == request.method)
            && path_matches(pattern, request.path_below(base))
            && self.text.as_deref().is_none_or(|text| {
                holds(request.query.as_bytes(), text) || holds(&request.body, text)
            })
    }
}

fn path_matches(pattern: &str, path: &str) -> bool {
    let mut segments = path.split('/').filter(|segment| !segment.is_empty());
    for wanted in pattern.split('/').filter(|segment| !segment.is_empty()) {
        if wanted == "**" {
            return true;
        }
        if !segments.next().is_some_and(|segment| wanted == "*" || wanted == segment) {
            return false;
        }
    }
    segments.next().is_none()
}

/// What goes wrong with a request.
///
/// The faults for tasks select the request that starts the task, and do nothing to other requests.
#[derive(Clone, Debug)]
#[must_use]
pub struct Fault(pub(super) Effect);

impl Fault {
    /// Answers with an error and does not act.
    pub fn status(status: u16, message: impl Into<String>) -> Self {
        Self(Effect::Outcome(Outcome { acts: false, reply: Some((status, message.into())) }))
    }

    /// Acts and then answers with an error, as a proxy that timed out does.
    pub fn status_after_acting(status: u16, message: impl Into<String>) -> Self {
        Self(Effect::Outcome(Outcome { acts: true, reply: Some((status, message.into())) }))
    }

    /// Closes the connection and does not act.
    pub fn lose_request() -> Self {
        Self(Effect::Outcome(Outcome { acts: false, reply: None }))
    }

    /// Acts and then closes the connection without a reply.
    pub fn lose_reply() -> Self {
        Self(Effect::Outcome(Outcome { acts: true, reply: None }))
    }

    /// Waits before acting, and acts even if the client has given up by then.
    pub fn delay(delay: Duration) -> Self {
        Self(Effect::Delay(delay))
    }

    /// The task logs these lines, undoes its work and ends with this error.
    pub fn fail_task(error: impl Into<String>, log: &[&str]) -> Self {
        Self(Effect::FailTask(error.into(), log.iter().map(|&line| line.into()).collect()))
    }

    /// The task succeeds with a warning.
    pub fn warn_task(warning: impl Into<String>) -> Self {
        Self(Effect::WarnTask(warning.into()))
    }

    /// The task takes this much longer, and holds its locks meanwhile.
    pub fn slow_task(extra: Duration) -> Self {
        Self(Effect::SlowTask(extra))
    }

    /// The task keeps running, and holds its locks, until the injection is
    /// [cancelled](Injection::cancel).
    pub fn hold_task() -> Self {
        Self(Effect::HoldTask)
    }
}

/// A fault or hook that has been set. Dropping this leaves it in place.
#[derive(Clone, Debug)]
pub struct Injection(Arc<Progress>);

#[derive(Debug, Default)]
struct Progress {
    hits: AtomicU64,
    cancelled: AtomicBool,
    on_cancel: tokio::sync::Notify,
}

impl Injection {
    pub(crate) fn new() -> Self {
        Self(Arc::default())
    }

    /// How many requests it has selected so far.
    pub fn hits(&self) -> u64 {
        self.0.hits.load(Ordering::SeqCst)
    }

    /// Selects no more requests, and lets held tasks finish.
    pub fn cancel(&self) {
        self.0.cancelled.store(true, Ordering::SeqCst);
        self.0.on_cancel.notify_waiters();
    }

    /// Counts a hit, unless it has been cancelled.
    pub(crate) fn hit(&self) -> bool {
        let active = !self.is_cancelled();
        self.0.hits.fetch_add(active.into(), Ordering::SeqCst);
        active
    }

    pub(crate) fn is_cancelled(&self) -> bool {
        self.0.cancelled.load(Ordering::SeqCst)
    }

    pub(crate) async fn cancelled(&self) {
        let notified = self.0.on_cancel.notified();
        if !self.is_cancelled() {
            notified.await;
        }
    }
}

#[derive(Clone)]
pub(crate) struct Hook(pub(super) Arc<Mutex<dyn FnMut() + Send>>);

impl fmt::Debug for Hook {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("Hook")
    }
}

/// Runs hooks off the server's thread, so that one may block or make requests of its own.
pub(super) async fn run_hooks(hooks: Vec<Hook>) {
    for Hook(hook) in hooks {
        // A panic has been printed by the time it gets here, and the server should outlive it.
        let _ = tokio::task::spawn_blocking(move || lock(&hook)()).await;
    }
}

#[derive(Clone, Debug)]
pub(super) struct Outcome {
    pub acts: bool,
    pub reply: Option<(u16, String)>,
}

#[derive(Clone, Debug)]
pub(super) enum Effect {
    Outcome(Outcome),
    Delay(Duration),
    Hook(Hook),
    FailTask(String, Vec<String>),
    WarnTask(String),
    SlowTask(Duration),
    HoldTask,
    TaskHook(Hook),
}
