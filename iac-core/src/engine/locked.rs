//! Taking the state's lock, and planning and applying under it.

use std::fmt;
use std::panic::AssertUnwindSafe;
use std::sync::Arc;
use std::time::Duration;

use futures_util::FutureExt;
use sha2::{Digest, Sha256};
use tokio::time::Instant;

use super::Engine;
use crate::execute::{self, Applied};
use crate::plan::Origin;
use crate::state::{Access, State};
use crate::store::{DEFAULT_WORKSPACE, Lease, LockInfo, Store, Stored};
use crate::{Diagnostic, Error, Event, Plan, PlanOptions, Result, SavedPlan, read};

const FIRST_PAUSE: Duration = Duration::from_millis(100);
const LONGEST_PAUSE: Duration = Duration::from_secs(2);
/// How long a run that was told to exit at once tries to give its lock up.
const HASTY_RELEASE: Duration = Duration::from_secs(5);

/// A state as it was read, with the journal replayed.
pub(super) struct Basis {
    pub state: Arc<State>,
    pub has_journal: bool,
    /// Whether the store holds anything at all.
    pub exists: bool,
    checksum: String,
}

/// An [`Engine`] that holds its state's lock. End with [`apply`](Self::apply) or
/// [`release`](Self::release).
pub struct Locked<'a> {
    pub(super) engine: &'a Engine,
    pub(super) lease: Box<dyn Lease>,
    pub(super) basis: Basis,
}

impl Engine {
    /// Takes the state's lock, to keep it from a plan to its apply. `operation` is shown to others.
    pub async fn lock(&self, operation: &str) -> Result<Locked<'_>> {
        self.lock_and_open(operation, |store, stored| State::open(store, stored, self.access()))
            .await
    }

    /// A plan that neither takes the lock nor waits for it.
    pub(crate) async fn plan_without_lock(&self, options: &PlanOptions) -> Result<Plan> {
        let store = self.own_store()?;
        let stored = store.read().await?;
        let state = State::open(&store, &stored, self.access())?;
        self.plan_on(&Basis::new(state, &stored), options).await
    }

    pub(super) fn access(&self) -> Access<'_> {
        Access::Exactly(self.encryption.as_ref())
    }

    pub(super) async fn lock_and_open(
        &self,
        operation: &str,
        open: impl FnOnce(&dyn Store, &Stored) -> Result<State>,
    ) -> Result<Locked<'_>> {
        let store = self.own_store()?;
        let mut lease = self.wait_for_lock(&store, operation).await?;
        match lease.read().await.and_then(|stored| Ok(Basis::new(open(&store, &stored)?, &stored)))
        {
            Ok(basis) => Ok(Locked { engine: self, lease, basis }),
            Err(error) => {
                // The first error is the one that the user can act on.
                let _ = lease.release().await;
                Err(error)
            }
        }
    }

    async fn wait_for_lock(&self, store: &dyn Store, operation: &str) -> Result<Box<dyn Lease>> {
        let (started, mut pause) = (Instant::now(), FIRST_PAUSE);
        loop {
            let error = match store.lock(&LockInfo::new(operation)).await {
                Ok(lease) => return Ok(lease),
                Err(error) => error,
            };
            let left = self.lock_timeout.saturating_sub(started.elapsed());
            let Some(holder) = error.lock_holder().filter(|_| !left.is_zero()) else {
                return Err(error);
            };
            if pause == FIRST_PAUSE {
                self.listeners.tell(&Event::WaitingForLock { holder: Box::new(holder.clone()) });
            }
            tokio::time::sleep(pause.min(left)).await;
            if self.interrupt.is_raised() {
                return Err(error.with_detail("The wait for it was interrupted."));
            }
            pause = LONGEST_PAUSE.min(pause * 2);
        }
    }

    async fn plan_on(&self, basis: &Basis, options: &PlanOptions) -> Result<Plan> {
        let request = read::Request {
            stack: &*self.stack,
            state: basis.state.clone(),
            workspace: &self.workspace,
            encryption: self.encryption.as_ref(),
            options,
            offline: None,
            accept_new_platform: self.accept_new_platform,
            parallelism: self.parallelism,
            listeners: &self.listeners,
        };
        // A panic that unwound any further would leave the lock held on a server.
        let planned = AssertUnwindSafe(read::plan(&request)).catch_unwind().await;
        let mut plan = planned.map_err(|_| "the stack function, or a backend, panicked")??;
        plan.origin = self.origin(basis)?;
        if !basis.exists {
            plan.warnings.extend(self.doubt_about_no_state()?);
        }
        execute::check_order(&plan).map(|()| plan)
    }

    /// A deleted file or a mistyped workspace reads as no state, and the plan creates everything.
    fn doubt_about_no_state(&self) -> Result<Option<Diagnostic>> {
        let store = self.own_store()?;
        Ok(match store.way_back().filter(|_| store.has_backup()) {
            Some(way_back) => Some(
                Diagnostic::warning(format!("{store} holds no state, but once did"))
                    .with_detail(way_back),
            ),
            None if self.workspace == DEFAULT_WORKSPACE => None,
            None => Some(
                Diagnostic::warning(format!("the workspace {} has no state yet", self.workspace))
                    .with_detail("Check its name. An apply creates it."),
            ),
        })
    }

    fn origin(&self, basis: &Basis) -> Result<Origin> {
        Ok(Origin {
            store: self.own_store()?.identity(),
            workspace: self.workspace.clone(),
            checksum: basis.checksum.clone(),
            accept_new_platform: self.accept_new_platform,
        })
    }
}

impl Basis {
    fn new(state: State, stored: &Stored) -> Self {
        let checksum = Sha256::new().chain_update(stored.snapshot()).chain_update(stored.journal());
        Self {
            state: Arc::new(state),
            has_journal: !stored.journal().is_empty(),
            exists: stored.has_snapshot(),
            checksum: hex::encode(checksum.finalize()),
        }
    }
}

impl Locked<'_> {
    /// As [`Engine::plan`].
    pub async fn plan(&self) -> Result<Plan> {
        self.plan_with(&PlanOptions::new()).await
    }

    /// As [`Engine::plan_destroy`].
    pub async fn plan_destroy(&self) -> Result<Plan> {
        self.plan_with(&PlanOptions::new().destroy(true)).await
    }

    /// As [`Engine::plan_with`].
    pub async fn plan_with(&self, options: &PlanOptions) -> Result<Plan> {
        self.engine.plan_on(&self.basis, options).await
    }

    /// Plans again, and gives that plan if it does exactly what `saved` says.
    ///
    /// # Errors
    ///
    /// If state has changed since `saved` was made, or any action or known value differs.
    pub async fn restore(&self, saved: &SavedPlan) -> Result<Plan> {
        let Basis { state, exists, checksum, .. } = &self.basis;
        saved.check_fresh(&self.engine.origin(&self.basis)?, exists.then_some(state))?;
        // The lineage salts the plan's hashes, and a state that was never written has none yet.
        let state = match exists {
            true => state.clone(),
            false => Arc::new(State::empty_of(saved.lineage(), self.engine.encryption.as_ref())?),
        };
        let basis = Basis { state, checksum: checksum.clone(), ..self.basis };
        let engine = self.engine.clone().accept_new_platform(saved.accepts_new_platform());
        let plan = engine.plan_on(&basis, &saved.options()).await?;
        saved.check_same(&plan).map(|()| plan)
    }

    /// As [`Engine::apply`], and gives the lock up.
    pub async fn apply(self, plan: Plan) -> Result<Applied> {
        self.apply_until(plan, std::future::pending()).await
    }

    /// Gives the lock up.
    pub async fn release(self) -> Result<()> {
        self.lease.release().await
    }

    /// As [`apply`](Self::apply), but abandons what is running as soon as `stop` ends.
    pub(crate) async fn apply_until(
        mut self,
        plan: Plan,
        stop: impl Future<Output = Error>,
    ) -> Result<Applied> {
        let ended = tokio::select! {
            applied = self.carry_out(plan) => Ok(applied),
            error = stop => Err(error),
        };
        match ended {
            Ok(applied) => self.release_after(applied).await,
            Err(error) => match tokio::time::timeout(HASTY_RELEASE, self.release()).await {
                Ok(Ok(())) => Err(error),
                _ => Err(error.with_detail("The lock may still be held. See `force-unlock`.")),
            },
        }
    }

    pub(crate) async fn release_after<T>(self, outcome: Result<T>) -> Result<T> {
        let released = self.release().await;
        outcome.and_then(|value| released.map(|()| value))
    }

    /// Stores `state` in place of the one that was read.
    pub(super) async fn replace(&mut self, mut state: State) -> Result<()> {
        let mut serial = self.basis.state.serial;
        // The journal is folded apart, so that a crash cannot leave it beside another snapshot.
        if self.basis.has_journal {
            let mut folded = State::clone(&self.basis.state);
            folded.serial += 1;
            self.lease.write(folded.encode()?).await?;
            serial = folded.serial;
        }
        state.serial = state.serial.max(serial + 1);
        self.lease.write(state.encode()?).await
    }

    async fn carry_out(&mut self, plan: Plan) -> Result<Applied> {
        let Engine { parallelism, listeners, interrupt, recovery_file, .. } = self.engine;
        let settings =
            execute::Settings { parallelism: *parallelism, listeners, interrupt, recovery_file };
        if plan.is_offline {
            return Err("a plan from `testing` has seen no platform, and cannot be applied".into());
        }
        plan.origin.check_place(&self.engine.origin(&self.basis)?, self.basis.exists)?;
        if !plan.state.is_same_as(&self.basis.state) {
            return Err(Error::new("the plan is stale: state has changed since it was made")
                .with_detail("Plan again."));
        }
        let backup = match plan.released().is_empty() {
            true => None,
            false => Some(self.back_up().await?),
        };
        let mut applied =
            execute::apply(plan, &mut *self.lease, self.basis.has_journal, &settings).await?;
        applied.backup = backup;
        Ok(applied)
    }
}

impl fmt::Debug for Locked<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("Locked").field(self.engine).finish()
    }
}
