//! Plan and apply as library calls, which neither print, prompt nor exit.

use std::fmt;
use std::path::PathBuf;
use std::sync::Arc;

use crate::address::Target;
use crate::event::Listeners;
use crate::execute::{self, Applied};
use crate::read::{self, Stack};
use crate::state::{ObjectId, Record, State};
use crate::store::{Lease, LocalStore, LockInfo, Store, Stored};
use crate::{Address, Diagnostic, Error, Event, Interrupt, Plan, Result, Scope, Secret};

const DEFAULT_PARALLELISM: usize = 10;

/// A stack with its variables and its state. It needs a Tokio runtime.
///
/// ```
/// use iac_core::prelude::*;
/// use iac_core::{Engine, store::MemoryStore};
///
/// fn stack(s: &Scope, greeting: &String) -> Result<()> {
///     let data = s.resource("greeting", TerraformData::builder().input(greeting));
///     s.output("greeting", data.output());
///     Ok(())
/// }
///
/// # #[tokio::main(flavor = "current_thread")]
/// # async fn main() -> Result<()> {
/// let engine = Engine::new(stack, "hello".to_owned()).store(MemoryStore::new());
/// let plan = engine.plan().await?;
/// assert_eq!(plan.summary().add, 1);
///
/// let applied = engine.apply(plan).await?;
/// assert_eq!(applied.state().output("greeting")?.value::<String>()?, "hello");
/// assert!(engine.plan().await?.is_empty());
/// # Ok(())
/// # }
/// ```
#[derive(Clone)]
#[must_use]
pub struct Engine {
    stack: Arc<Stack>,
    store: Arc<dyn Store>,
    parallelism: usize,
    listeners: Listeners,
    interrupt: Interrupt,
    passphrase: Option<Secret>,
    accept_new_platform: bool,
    recovery_file: PathBuf,
}

impl Engine {
    /// An engine for `stack`, with its state in `terraform.tfstate`.
    pub fn new<V: Send + Sync + 'static>(
        stack: impl Fn(&Scope, &V) -> Result<()> + Send + Sync + 'static,
        variables: V,
    ) -> Self {
        Self {
            stack: Arc::new(move |scope| stack(scope, &variables)),
            store: Arc::new(LocalStore::default()),
            parallelism: DEFAULT_PARALLELISM,
            listeners: Listeners::default(),
            interrupt: Interrupt::new(),
            passphrase: None,
            accept_new_platform: false,
            recovery_file: "errored.tfstate".into(),
        }
    }

    /// Keeps the state in `store`.
    pub fn store(self, store: impl Store) -> Self {
        Self { store: Arc::new(store), ..self }
    }

    /// How many operations, or batches, run at once. The default is 10.
    pub fn parallelism(self, at_once: usize) -> Self {
        Self { parallelism: at_once.max(1), ..self }
    }

    /// Calls `listener` for each [`Event`]. It should return quickly.
    pub fn listener(mut self, listener: impl Fn(&Event) + Send + Sync + 'static) -> Self {
        self.listeners.0.push(Arc::new(listener));
        self
    }

    /// Lets `interrupt` stop an apply.
    pub fn interrupt(self, interrupt: Interrupt) -> Self {
        Self { interrupt, ..self }
    }

    /// Encrypts sensitive outputs in state with `passphrase`.
    pub fn passphrase(self, passphrase: impl Into<Secret>) -> Self {
        Self { passphrase: Some(passphrase.into()), ..self }
    }

    /// Goes on where a provider reaches another platform than the one that state was written for.
    pub fn accept_new_platform(self, accept: bool) -> Self {
        Self { accept_new_platform: accept, ..self }
    }

    /// Where state is saved if the store fails during an apply. The default is `errored.tfstate`.
    pub fn recovery_file(self, path: impl Into<PathBuf>) -> Self {
        Self { recovery_file: path.into(), ..self }
    }

    /// Refreshes, and plans what would make the platforms match the stack. It writes nothing.
    pub async fn plan(&self) -> Result<Plan> {
        let locked = self.lock("OperationTypePlan").await?;
        let plan = locked.plan().await;
        locked.release_after(plan).await
    }

    /// Refreshes, and plans to destroy everything in state.
    pub async fn plan_destroy(&self) -> Result<Plan> {
        let locked = self.lock("OperationTypePlan").await?;
        let plan = locked.plan_destroy().await;
        locked.release_after(plan).await
    }

    /// Does what `plan` says, or less. A plan whose state has changed since is refused.
    ///
    /// After an error, everything that finished is recorded all the same.
    pub async fn apply(&self, plan: Plan) -> Result<Applied> {
        self.lock("OperationTypeApply").await?.apply(plan).await
    }

    /// Takes the state's lock, to keep it from a plan to its apply. `operation` is shown to others.
    pub async fn lock(&self, operation: &str) -> Result<Locked<'_>> {
        let mut lease = self.store.lock(&LockInfo::new(operation)).await?;
        match lease.read().await.and_then(|stored| Ok((self.open(&stored)?, stored))) {
            Ok((state, stored)) => Ok(Locked {
                engine: self,
                lease,
                state: Arc::new(state),
                has_journal: !stored.journal().is_empty(),
            }),
            Err(error) => {
                // The first error is the one that the user can act on.
                let _ = lease.release().await;
                Err(error)
            }
        }
    }

    /// The recorded state. It takes no lock, and includes what a running apply has finished.
    pub async fn state(&self) -> Result<State> {
        self.open(&self.store.read().await?)
    }

    /// Drops instances, resources or modules from state, and leaves the objects as they are.
    pub async fn remove_from_state(&self, addresses: &[&str]) -> Result<Vec<Address>> {
        let targets: Vec<Target> =
            addresses.iter().map(|text| text.parse()).collect::<Result<_>>()?;
        let mut locked = self.lock("state-rm").await?;
        let removed = locked.remove(&targets).await;
        locked.release_after(removed).await
    }

    fn open(&self, stored: &Stored) -> Result<State> {
        State::open(stored, self.passphrase.clone()).map_err(|error| {
            let error = error.map(|problem| {
                problem.prefixed(&format!("cannot open the state in {}", self.store))
            });
            self.store
                .way_back()
                .into_iter()
                .fold(error.with_detail("It has not been changed."), Error::with_detail)
        })
    }
}

impl fmt::Debug for Engine {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Engine").field("store", &self.store.to_string()).finish_non_exhaustive()
    }
}

/// An [`Engine`] that holds its state's lock. End with [`apply`](Self::apply) or
/// [`release`](Self::release).
pub struct Locked<'a> {
    engine: &'a Engine,
    lease: Box<dyn Lease>,
    state: Arc<State>,
    has_journal: bool,
}

impl Locked<'_> {
    /// As [`Engine::plan`].
    pub async fn plan(&self) -> Result<Plan> {
        self.read(false).await
    }

    /// As [`Engine::plan_destroy`].
    pub async fn plan_destroy(&self) -> Result<Plan> {
        self.read(true).await
    }

    /// As [`Engine::apply`], and gives the lock up.
    pub async fn apply(mut self, plan: Plan) -> Result<Applied> {
        let Engine { parallelism, listeners, interrupt, recovery_file, .. } = self.engine;
        let settings =
            execute::Settings { parallelism: *parallelism, listeners, interrupt, recovery_file };
        let applied = if plan.is_offline {
            Err("a plan from `testing` has seen no platform, and cannot be applied".into())
        } else if plan.state.is_same_as(&self.state) {
            execute::apply(plan, &mut *self.lease, self.has_journal, &settings).await
        } else {
            Err(Error::new("the plan is stale: state has changed since it was made")
                .with_detail("Plan again."))
        };
        self.release_after(applied).await
    }

    /// Gives the lock up.
    pub async fn release(self) -> Result<()> {
        self.lease.release().await
    }

    pub(crate) async fn release_after<T>(self, outcome: Result<T>) -> Result<T> {
        let released = self.release().await;
        outcome.and_then(|value| released.map(|()| value))
    }

    async fn read(&self, is_destroy: bool) -> Result<Plan> {
        let engine = self.engine;
        let mut plan = read::plan(&read::Request {
            stack: &*engine.stack,
            state: self.state.clone(),
            is_destroy,
            offline: None,
            accept_new_platform: engine.accept_new_platform,
            parallelism: engine.parallelism,
            listeners: &engine.listeners,
        })
        .await?;
        // A truncated or deleted state file reads as none, and the plan would create everything.
        if self.state.serial == 0
            && let Some(way_back) = engine.store.way_back()
        {
            let warning =
                Diagnostic::warning(format!("{} holds no state, but once did", engine.store));
            plan.warnings.push(warning.with_detail(way_back));
        }
        execute::check_order(&plan).map(|()| plan)
    }

    async fn remove(&mut self, targets: &[Target]) -> Result<Vec<Address>> {
        let mut state = State::clone(&self.state);
        let mut removed: Vec<ObjectId> = Vec::new();
        for target in targets {
            let before = removed.len();
            removed.extend(state.objects.keys().filter(|id| target.contains(&id.address)).cloned());
            if removed.len() == before {
                return Err(format!("this stack's state has nothing at {}", target.as_str()).into());
            }
        }
        // The journal is folded apart, so that replaying it after a crash cannot undo the removal.
        if self.has_journal {
            state.serial += 1;
            self.lease.write(state.encode()?).await?;
        }
        removed.sort();
        removed.dedup();
        removed.iter().for_each(|id| state.apply(Record::Remove(id.clone())));
        state.serial += 1;
        self.lease.write(state.encode()?).await?;
        Ok(removed.into_iter().map(|id| id.address).collect())
    }
}

impl fmt::Debug for Locked<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("Locked").field(self.engine).finish()
    }
}
