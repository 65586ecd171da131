//! One state, and runs on it that each get a runtime of their own, as separate processes would.

use std::collections::BTreeSet;
use std::sync::Arc;
use std::{panic, thread};

use super::mortal_store::MortalStore;
use crate::discover::Filter;
use crate::store::{MemoryStore, Store};
use crate::{Change, Context, Encryption, Engine, Error, Plan, Result, Scope};

/// A stack. If it is given an id, it imports the resource under test.
pub(super) type Declare = Arc<dyn Fn(&Scope, Option<&str>) + Send + Sync>;

pub(super) struct Trial {
    store: MemoryStore,
    /// The address of the resource under test.
    subject: String,
}

impl Trial {
    pub(super) fn new(subject: String) -> Self {
        Self { store: MemoryStore::new(), subject }
    }

    /// What is applied to the copy happens behind the back of this state.
    pub(super) fn copy(&self) -> Result<Self> {
        let stored = in_own_runtime(self.store.read())?;
        Ok(Self { store: stored.into(), subject: self.subject.clone() })
    }

    pub(super) fn subject<'a>(&self, plan: &'a Plan) -> Result<&'a Change> {
        plan.resource(&self.subject)
    }

    pub(super) fn plan(&self, stack: &Declare) -> Result<Plan> {
        in_own_runtime(self.engine(stack).plan())
    }

    pub(super) fn apply(&self, stack: &Declare) -> Result<()> {
        in_own_runtime(apply(&self.engine(stack)))
    }

    /// Applies, and says whether the run got as far as `moment` and was killed there.
    pub(super) fn apply_until(&self, stack: &Declare, moment: usize) -> Result<bool> {
        let store = MortalStore::new(self.store.clone(), moment);
        let engine = self.engine(stack).store(store.clone());
        in_own_runtime(async {
            tokio::select! {
                () = store.death() => Ok(true),
                applied = apply(&engine) => applied.map(|()| false),
            }
        })
    }

    pub(super) fn destroy(&self, stack: &Declare) -> Result<()> {
        let engine = self.engine(stack);
        in_own_runtime(async { engine.apply(engine.plan_destroy().await?).await.map(drop) })
    }

    pub(super) fn forget_subject(&self) -> Result<()> {
        let engine = self.engine(&(Arc::new(|_: &Scope, _: Option<&str>| ()) as Declare));
        in_own_runtime(engine.remove_from_state(&[&self.subject])).map(drop)
    }

    pub(super) fn import_id(&self, stack: &Declare) -> Result<Option<String>> {
        in_own_runtime(async {
            let plan = self.engine(stack).plan().await?;
            let existing = self.subject(&plan)?.existing.as_ref().context("it is not in state")?;
            let found = existing.link.as_ref().zip(existing.now.as_ref());
            let (link, object) = found.context("it is gone")?;
            existing.kind.import_id(link, object).await
        })
    }

    pub(super) fn unmanaged(&self, stack: &Declare, type_name: &str) -> Result<BTreeSet<String>> {
        let filter = Filter::new().of_type(type_name);
        let found = in_own_runtime(self.engine(stack).discover(&filter))?;
        match found.warnings().first() {
            Some(warning) => Err(Error::new(format!("`discover` warns: {warning}"))),
            None => Ok(found.objects().iter().map(|object| object.id().to_owned()).collect()),
        }
    }

    fn engine(&self, stack: &Declare) -> Engine {
        let declare = |scope: &Scope, stack: &Declare| {
            stack(scope, None);
            Ok(())
        };
        // The key lets state hold secrets, and it never leaves memory.
        let key = Encryption::key([0; 32]);
        Engine::new(declare, stack.clone()).store(self.store.clone()).encryption(key)
    }
}

async fn apply(engine: &Engine) -> Result<()> {
    engine.apply(engine.plan().await?).await.map(drop)
}

/// Whatever `work` has spawned ends with it.
fn in_own_runtime<T: Send>(work: impl Future<Output = Result<T>> + Send) -> Result<T> {
    let run = || {
        let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build();
        runtime.context("cannot start a runtime")?.block_on(work)
    };
    // The caller's thread may be inside a runtime already.
    thread::scope(|scope| scope.spawn(run).join()).unwrap_or_else(|it| panic::resume_unwind(it))
}
