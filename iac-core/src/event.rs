//! What a run reports while it works, and how it is told to stop.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;

use crate::backend::Verb;
use crate::store::LockInfo;
use crate::{Address, Diagnostic};

/// A step in a plan or an apply, as [`Engine::listener`](crate::Engine::listener) hears it.
#[derive(Clone, Debug)]
#[non_exhaustive]
#[allow(missing_docs)]
pub enum Event {
    /// Another run holds the state's lock, and this one begins to wait for it.
    #[non_exhaustive]
    WaitingForLock { holder: Box<LockInfo> },
    /// This many objects are about to be read from their platforms.
    #[non_exhaustive]
    Refreshing { objects: usize },
    /// One of them has been read.
    #[non_exhaustive]
    Refreshed { address: Address },
    /// An apply of this many operations begins.
    #[non_exhaustive]
    Applying { operations: usize },
    /// The object with this id is now managed at `address`.
    #[non_exhaustive]
    Imported { address: Address, id: String },
    /// Terraform's entry for `address` is now ours.
    #[non_exhaustive]
    Adopted { address: Address },
    /// An operation has been handed to its backend.
    #[non_exhaustive]
    Started { address: Address, verb: Verb },
    /// What is being done, or waited for.
    #[non_exhaustive]
    Progress { address: Address, message: String },
    /// An operation has succeeded.
    #[non_exhaustive]
    Finished { address: Address, verb: Verb, elapsed: Duration },
    /// An operation has failed. The apply's error says why.
    #[non_exhaustive]
    Failed { address: Address, verb: Verb, elapsed: Duration },
    /// A warning that came up only during apply.
    Warning(Diagnostic),
}

pub(crate) type Listener = Arc<dyn Fn(&Event) + Send + Sync>;

#[derive(Clone, Default)]
pub(crate) struct Listeners(pub Vec<Listener>);

impl Listeners {
    pub(crate) fn tell(&self, event: &Event) {
        self.0.iter().for_each(|listener| listener(event));
    }
}

/// Asks an apply to start nothing new. What is running finishes and is recorded.
#[derive(Clone, Debug, Default)]
pub struct Interrupt(Arc<AtomicBool>);

impl Interrupt {
    /// An interrupt that has not been raised.
    pub fn new() -> Self {
        Self::default()
    }

    /// Raises it, for good.
    pub fn raise(&self) {
        self.0.store(true, Ordering::SeqCst);
    }

    /// Whether it has been raised.
    pub fn is_raised(&self) -> bool {
        self.0.load(Ordering::SeqCst)
    }
}
