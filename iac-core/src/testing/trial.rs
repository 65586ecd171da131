//! One state, and runs on it that each get a runtime of their own, as separate processes would.

use std::sync::Arc;
use std::{panic, thread};

use super::mortal_store::MortalStore;
use crate::store::{MemoryStore, Store};
use crate::{Applied, Context, Encryption, Engine, Error, Plan, Result, Scope, State};

pub(super) type Declare = Arc<dyn Fn(&Scope) -> Result<()> + Send + Sync>;

#[derive(Clone, Default)]
pub(super) struct Trial {
    store: MemoryStore,
}

impl Trial {
    /// What is applied to the copy happens behind the back of this state.
    pub(super) fn copy(&self) -> Result<Self> {
        Ok(Self { store: in_own_runtime(self.store.read())?.into() })
    }

    pub(super) fn plan(&self, stack: &Declare) -> Result<Plan> {
        in_own_runtime(self.engine(stack).plan())
    }

    pub(super) fn apply(&self, stack: &Declare) -> Result<Applied> {
        in_own_runtime(apply(&self.engine(stack)))
    }

    pub(super) fn converge(&self, stack: &Declare) -> Result<Applied> {
        let applied = self.apply(stack)?;
        self.require_settled(stack).map(|()| applied)
    }

    pub(super) fn require_settled(&self, stack: &Declare) -> Result<()> {
        let next = self.plan(stack)?;
        require(next.is_empty() && next.drift().is_empty(), "the next plan is not empty", &next)
    }

    /// Applies, and says whether the run got as far as `moment` and was killed there.
    pub(super) fn apply_until(&self, stack: &Declare, moment: usize) -> Result<bool> {
        let store = MortalStore::new(self.store.clone(), moment);
        let engine = self.engine(stack).store(store.clone());
        in_own_runtime(async {
            tokio::select! {
                () = store.death() => Ok(true),
                applied = apply(&engine) => applied.map(|_| false),
            }
        })
    }

    pub(super) fn destroy(&self, stack: &Declare) -> Result<Applied> {
        let engine = self.engine(stack);
        in_own_runtime(async { engine.apply(engine.plan_destroy().await?).await })
    }

    pub(super) fn state(&self) -> Result<State> {
        in_own_runtime(self.engine(&(Arc::new(|_: &Scope| Ok(())) as Declare)).state())
    }

    pub(super) fn engine(&self, stack: &Declare) -> Engine {
        let engine = Engine::new(|scope, stack: &Declare| stack(scope), stack.clone());
        // The key lets state hold secrets, and it never leaves memory.
        engine.store(self.store.clone()).encryption(Encryption::key([0; 32]))
    }
}

pub(super) fn require(holds: bool, problem: &str, plan: &Plan) -> Result<()> {
    if holds { Ok(()) } else { Err(Error::new(problem).with_detail(plan.to_string())) }
}

/// Whatever `work` has spawned ends with it.
pub(super) fn in_own_runtime<T: Send>(work: impl Future<Output = Result<T>> + Send) -> Result<T> {
    let run = || {
        let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build();
        runtime.context("cannot start a runtime")?.block_on(work)
    };
    // The caller's thread may be inside a runtime already.
    thread::scope(|scope| scope.spawn(run).join()).unwrap_or_else(|it| panic::resume_unwind(it))
}

async fn apply(engine: &Engine) -> Result<Applied> {
    engine.apply(engine.plan().await?).await
}
