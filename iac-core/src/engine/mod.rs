//! Plan and apply as library calls, which neither print, prompt nor exit.

mod locked;
mod outline;
mod takeover;
mod upkeep;
mod workspaces;

use std::fmt;
use std::path::PathBuf;
use std::sync::Arc;
use std::time::Duration;

pub use locked::Locked;

use crate::event::Listeners;
use crate::execute::Applied;
use crate::read::Stack;
use crate::state::State;
use crate::store::in_workspace;
use crate::store::{DEFAULT_WORKSPACE, LocalStore, Store};
use crate::{Encryption, Event, Interrupt, Plan, PlanOptions, Result, SavedPlan, Scope, Secret};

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
    workspace: String,
    lock_timeout: Duration,
    parallelism: usize,
    listeners: Listeners,
    interrupt: Interrupt,
    encryption: Option<Encryption>,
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
            workspace: DEFAULT_WORKSPACE.to_owned(),
            lock_timeout: Duration::ZERO,
            parallelism: DEFAULT_PARALLELISM,
            listeners: Listeners::default(),
            interrupt: Interrupt::new(),
            encryption: None,
            accept_new_platform: false,
            recovery_file: "errored.tfstate".into(),
        }
    }

    /// Keeps the state in `store`.
    pub fn store(self, store: impl Store) -> Self {
        Self { store: Arc::new(store), ..self }
    }

    /// Works in the store's workspace `name`, which has a state of its own. An apply creates it.
    pub fn workspace(self, name: impl Into<String>) -> Self {
        Self { workspace: name.into(), ..self }
    }

    /// How long to wait for a lock that another run holds. By default it fails at once.
    pub fn lock_timeout(self, patience: Duration) -> Self {
        Self { lock_timeout: patience, ..self }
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

    /// Lets `interrupt` stop an apply, or the wait for a lock.
    pub fn interrupt(self, interrupt: Interrupt) -> Self {
        Self { interrupt, ..self }
    }

    /// Encrypts state, its journal and saved plans. A state in clear is then refused, until
    /// [`rekey`](Self::rekey) has encrypted it.
    pub fn encryption(self, encryption: Encryption) -> Self {
        Self { encryption: Some(encryption), ..self }
    }

    /// Short for [`encryption`](Self::encryption) with [`Encryption::passphrase`].
    pub fn passphrase(self, passphrase: impl Into<Secret>) -> Self {
        self.encryption(Encryption::passphrase(passphrase))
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
        self.plan_with(&PlanOptions::new()).await
    }

    /// Refreshes, and plans to destroy everything in state.
    pub async fn plan_destroy(&self) -> Result<Plan> {
        self.plan_with(&PlanOptions::new().destroy(true)).await
    }

    /// As [`plan`](Self::plan), in another mode or for a part of the stack.
    pub async fn plan_with(&self, options: &PlanOptions) -> Result<Plan> {
        let locked = self.lock("OperationTypePlan").await?;
        let plan = locked.plan_with(options).await;
        locked.release_after(plan).await
    }

    /// Does what `plan` says, or less. A plan for another state, or whose state has changed since,
    /// is refused. After an error, everything that finished is recorded all the same.
    ///
    /// Dropping the future is like killing the program: nothing is lost, but a store on a server
    /// may stay locked. In a service, spawn it, and stop it with an [`Interrupt`].
    pub async fn apply(&self, plan: Plan) -> Result<Applied> {
        self.lock("OperationTypeApply").await?.apply(plan).await
    }

    /// Applies a plan from [`Plan::save`], unless it is [stale](Locked::restore).
    pub async fn apply_saved(&self, saved: &SavedPlan) -> Result<Applied> {
        let locked = self.lock("OperationTypeApply").await?;
        match locked.restore(saved).await {
            Ok(plan) => locked.apply(plan).await,
            Err(error) => locked.release_after(Err(error)).await,
        }
    }

    /// The recorded state. It takes no lock, and includes what a running apply has finished.
    pub async fn state(&self) -> Result<State> {
        let store = self.own_store()?;
        State::open(&store, &store.read().await?, self.access())
    }

    fn own_store(&self) -> Result<Arc<dyn Store>> {
        in_workspace(&self.store, &self.workspace)
    }
}

impl fmt::Debug for Engine {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut shown = f.debug_struct("Engine");
        shown.field("store", &self.store.to_string()).field("workspace", &self.workspace);
        shown.finish_non_exhaustive()
    }
}
