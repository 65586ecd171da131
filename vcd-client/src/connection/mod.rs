//! The connection that the resources share.

mod directory;
mod facts;
mod memo;
mod roster;

use std::collections::HashMap;
use std::fmt;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::Duration;

use futures_util::future::BoxFuture;
use futures_util::{StreamExt, stream};
use iac_core::backend::Operation;
use iac_core::text::choices;
use iac_core::{Error, Result};
use tokio::sync::OwnedMutexGuard;

pub(crate) use directory::{Kind, Place};
pub(crate) use facts::{NetworkFacts, unless_gone};

use self::facts::Facts;
use self::roster::Roster;
use crate::api::{self, Client, Config, Named, Task, VappId, VdcId};

/// An organization's cap on simultaneous operations is waited for, but better not reached.
const CALLS_AT_ONCE: usize = 10;

/// What [`CloudDirector`](crate::CloudDirector) gives its resources: a session with one VDC, for one
/// plan and its apply. Use it to write a resource of your own.
pub struct Connection {
    client: Client,
    vdc: Named<VdcId>,
    pub(crate) batch_size: usize,
    pub(crate) customization_timeout: Duration,
    import_separator: String,
    facts: Mutex<Arc<Facts>>,
    roster: Mutex<Roster>,
    turns: Mutex<HashMap<VappId, Arc<tokio::sync::Mutex<()>>>>,
}

impl Connection {
    pub(crate) async fn open(
        config: &Config,
        batch_size: usize,
        customization_timeout: Duration,
    ) -> Result<Self> {
        let client = Client::connect(config).await?;
        let (vdcs, name) = (client.vdcs().await?, config.vdc_name());
        let vdc = match (&name, vdcs.as_slice()) {
            (Some(name), _) => vdcs.iter().find(|vdc| vdc.name == *name),
            (None, [only]) => Some(only),
            (None, _) => None,
        };
        let Some(vdc) = vdc.cloned() else {
            let problem = match &name {
                Some(name) => format!("the organization has no VDC {name:?}"),
                None => "no VDC is chosen: use `vdc`, or set VCD_VDC".to_owned(),
            };
            let names = vdcs.iter().map(|vdc| vdc.name.as_str());
            return Err(Error::new(problem).with_detail(choices(&name.unwrap_or_default(), names)));
        };
        Ok(Self {
            client,
            vdc,
            batch_size,
            customization_timeout,
            import_separator: config.separator(),
            facts: Mutex::default(),
            roster: Mutex::default(),
            turns: Mutex::default(),
        })
    }

    /// The API client.
    pub fn client(&self) -> &Client {
        &self.client
    }

    /// The VDC that resources are made in.
    pub fn vdc_id(&self) -> &VdcId {
        &self.vdc.id
    }

    pub(crate) fn roster(&self) -> MutexGuard<'_, Roster> {
        locked(&self.roster)
    }

    /// Drops what has been read, because it may no longer be true.
    pub(crate) fn forget(&self) {
        *locked(&self.facts) = Arc::default();
    }

    /// Waits for this run's other work on a vApp, which may take longer than a busy one is retried.
    pub(crate) async fn take_turn(&self, vapp: &VappId) -> OwnedMutexGuard<()> {
        let turn = locked(&self.turns).entry(vapp.clone()).or_default().clone();
        let turn = turn.lock_owned().await;
        self.forget();
        turn
    }

    /// Starts a task and waits for it. While the entity is busy it says so, and starts again.
    pub(crate) fn perform<'a, F, T>(
        &'a self,
        op: &'a Operation,
        start: impl Fn() -> F + Send + Sync + 'a,
    ) -> BoxFuture<'a, api::Result<Option<Task>>>
    where
        F: Future<Output = api::Result<T>> + Send + 'a,
        T: Into<Option<Task>> + Send + 'a,
    {
        Box::pin(async move {
            let is_retry = AtomicBool::new(false);
            let attempt = || async {
                if is_retry.swap(true, Ordering::Relaxed) {
                    self.forget();
                }
                match start().await?.into() {
                    Some(task) => self.client.wait(&task, op.timeout()).await.map(Some),
                    None => Ok(None),
                }
            };
            let on_busy = |busy: &api::Error| {
                op.progress(format!("waiting, because the server says: {}", busy.message()));
            };
            let outcome = self.client.when_free(on_busy, attempt).await;
            self.forget();
            outcome
        })
    }
}

/// Runs `calls` a few at a time, and answers in their order.
pub(crate) fn several<'a, T: Send + 'a>(calls: Vec<BoxFuture<'a, T>>) -> BoxFuture<'a, Vec<T>> {
    let numbered =
        calls.into_iter().enumerate().map(|(index, call)| async move { (index, call.await) });
    let running = stream::iter(numbered.collect::<Vec<_>>()).buffer_unordered(CALLS_AT_ONCE);
    let answers: BoxFuture<'a, Vec<(usize, T)>> = Box::pin(running.collect());
    Box::pin(async move {
        let mut answers = answers.await;
        answers.sort_by_key(|(index, _)| *index);
        answers.into_iter().map(|(_, answer)| answer).collect()
    })
}

fn locked<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

impl fmt::Debug for Connection {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("Connection").field(&self.client).field(&self.vdc.name).finish()
    }
}

/// The error for a name that is not one of `known`.
pub(crate) fn unknown<'a>(
    kind: &str,
    name: &str,
    known: impl IntoIterator<Item = &'a str>,
) -> api::Error {
    api::Error::invalid(format!("there is no {kind} {name:?}")).with_detail(choices(name, known))
}
