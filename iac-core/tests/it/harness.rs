//! Runs stacks against one cloud and one state.

use iac_core::store::{MemoryStore, Store};
use iac_core::{Applied, Engine, Plan, PlanOptions, Result, SavedPlan, Scope, State};

use crate::platform::{Cloud, Disk, DiskBuilder, Server, ServerBuilder};

pub trait Stack: Fn(&Scope) -> Result<()> + Send + Sync + 'static {}

impl<F: Fn(&Scope) -> Result<()> + Send + Sync + 'static> Stack for F {}

pub fn server(name: &str) -> ServerBuilder {
    Server::builder().name(name)
}

pub fn disk(slot: &str, size: u32) -> DiskBuilder {
    Disk::builder().slot(slot).size(size)
}

pub fn nothing(_: &Scope) -> Result<()> {
    Ok(())
}

/// A stack of one server, at `cloud_server.web`.
pub fn only(server: ServerBuilder) -> impl Stack + Clone {
    move |s: &Scope| {
        s.resource("web", server.clone());
        Ok(())
    }
}

/// Each change as its action and address, such as `Create cloud_server.web`, in sorted order.
pub fn actions(plan: &Plan) -> Vec<String> {
    let mut actions: Vec<_> = plan
        .changes()
        .map(|change| format!("{:?} {}", change.action(), change.address()))
        .collect();
    actions.sort();
    actions
}

#[track_caller]
pub fn assert_has(text: impl ToString, parts: &[&str]) {
    let text = text.to_string();
    for part in parts {
        assert!(text.contains(part), "{part:?} is not in:\n{text}");
    }
}

pub fn saved(plan: &Plan) -> SavedPlan {
    let file = tempfile::NamedTempFile::new().unwrap();
    plan.save(file.path()).unwrap();
    SavedPlan::open(file.path(), None).unwrap()
}

pub fn warnings(plan: &Plan) -> String {
    plan.warnings().iter().map(|warning| format!("{warning}\n")).collect()
}

pub struct Site {
    pub cloud: Cloud,
    pub store: MemoryStore,
}

impl Site {
    pub fn new() -> Self {
        Self { cloud: Cloud::named("main"), store: MemoryStore::new() }
    }

    /// A site at which `stack` has been applied.
    pub async fn with(stack: impl Stack) -> Self {
        let site = Self::new();
        site.apply(stack).await;
        site
    }

    pub fn engine(&self, stack: impl Stack) -> Engine {
        let with_provider = move |s: &Scope, cloud: &Cloud| {
            s.provider(cloud.clone());
            stack(s)
        };
        Engine::new(with_provider, self.cloud.clone()).store(self.store.clone())
    }

    pub async fn plan(&self, stack: impl Stack) -> Plan {
        self.engine(stack).plan().await.unwrap()
    }

    pub async fn plan_error(&self, stack: impl Stack) -> String {
        self.engine(stack).plan().await.unwrap_err().to_string()
    }

    /// Applies, and checks that the next plan is empty. The cloud's log then holds only this run.
    pub async fn apply(&self, stack: impl Stack) -> Applied {
        self.converge(&self.engine(stack)).await
    }

    pub async fn converge(&self, engine: &Engine) -> Applied {
        let applied = self.run(engine).await.unwrap();
        let log = self.cloud.world().log.clone();
        let next = engine.plan().await.unwrap();
        assert!(next.is_empty() && next.drift().is_empty(), "the next plan is not empty:\n{next}");
        self.cloud.world().log = log;
        applied
    }

    pub async fn apply_error(&self, stack: impl Stack) -> String {
        self.run(&self.engine(stack)).await.unwrap_err().to_string()
    }

    /// Plans and applies. A fault that kills the run drops it where it stands.
    pub async fn run(&self, engine: &Engine) -> Result<Applied> {
        self.cloud.world().log.clear();
        self.carry_out(engine, engine.plan().await?).await
    }

    pub async fn destroy(&self, stack: impl Stack) -> Result<Applied> {
        let engine = self.engine(stack);
        self.cloud.world().log.clear();
        self.carry_out(&engine, engine.plan_destroy().await?).await
    }

    /// Plans with `options`, and applies that plan by way of a file.
    pub async fn run_with(&self, options: PlanOptions, stack: impl Stack) -> (Plan, Applied) {
        let engine = self.engine(stack);
        self.cloud.world().log.clear();
        let plan = engine.plan_with(&options).await.unwrap();
        let applied = engine.apply_saved(&saved(&plan)).await.unwrap();
        (plan, applied)
    }

    pub async fn state(&self) -> State {
        self.engine(nothing).state().await.unwrap()
    }

    pub async fn addresses(&self) -> Vec<String> {
        self.state().await.addresses().iter().map(ToString::to_string).collect()
    }

    /// The snapshot and the journal, as text.
    pub async fn stored(&self) -> String {
        let stored = self.store.read().await.unwrap();
        String::from_utf8([stored.snapshot(), stored.journal()].concat()).unwrap()
    }

    async fn carry_out(&self, engine: &Engine, plan: Plan) -> Result<Applied> {
        tokio::select! {
            biased;
            () = self.cloud.death.notified() => Err("killed".into()),
            applied = engine.apply(plan) => applied,
        }
    }
}
