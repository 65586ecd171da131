//! A simulated tenant with a state, and short ways to plan and apply against it.

use std::sync::{Arc, Mutex};
use std::time::Duration;

use iac_core::backend::Resource;
use iac_core::prelude::*;
use iac_core::store::MemoryStore;
use iac_core::{Builder, Engine, Event, Plan, State};
use iac_sim::vcd::{self, Simulator};
use iac_sim::{Exchange, When};
use vcd_client::api::{Config, Retry};
use vcd_client::{CloudDirector, Nic, VappVm, VappVmBuilder};

pub const WEB: &str = "vcd_vapp_vm.web";

pub type Stack = Arc<dyn Fn(&Scope) + Send + Sync>;

pub fn stack(declare: impl Fn(&Scope) + Send + Sync + 'static) -> Stack {
    Arc::new(declare)
}

pub fn nothing() -> Stack {
    stack(|_| {})
}

/// A stack of one resource, called `web`.
pub fn only(resource: impl Builder<Of: Resource> + Clone + Send + Sync + 'static) -> Stack {
    stack(move |s| drop(s.resource("web", resource.clone())))
}

/// `count` VMs like `model`, called `vm-0` and so on.
pub fn fleet(model: VappVmBuilder, count: usize) -> Stack {
    stack(move |s| drop(s.count("vm", count, |index| model.clone().name(format!("vm-{index}")))))
}

pub fn recompose() -> When {
    When::request("POST", "/api/vApp/*/action/recomposeVApp")
}

/// Each run has a runtime of its own, as a process does.
pub fn block_on<T>(run: impl Future<Output = T>) -> T {
    tokio::runtime::Builder::new_current_thread().enable_all().build().unwrap().block_on(run)
}

#[track_caller]
pub fn assert_says(text: impl ToString, parts: &[&str]) {
    let text = text.to_string();
    for part in parts {
        assert!(text.contains(part), "{part:?} is not in:\n{text}");
    }
}

pub fn text_of(plan: &Plan) -> String {
    plan.warnings().iter().fold(plan.to_string(), |text, warning| format!("{text}\n{warning}"))
}

pub struct Lab {
    pub sim: Simulator,
    pub provider: CloudDirector,
    pub parallelism: usize,
    pub store: MemoryStore,
    progress: Arc<Mutex<Vec<String>>>,
}

impl Lab {
    pub fn new() -> Self {
        Self::with(vcd::Config::default())
    }

    /// Its traffic is logged for the check against the API's schemas.
    pub fn with(config: vcd::Config) -> Self {
        Self::unlogged(config.log_to_env_dir())
    }

    pub fn unlogged(config: vcd::Config) -> Self {
        let sim = Simulator::start(config).unwrap();
        let provider = CloudDirector::from(login(&sim));
        Self { sim, provider, parallelism: 10, store: MemoryStore::new(), progress: Arc::default() }
    }

    pub fn urn(&self, name: &str) -> String {
        self.find_urn(name).unwrap()
    }

    /// The id of whatever has this name.
    pub fn find_urn(&self, name: &str) -> Option<String> {
        let sim = &self.sim;
        (sim.urn_of(name))
            .or_else(|| sim.vm(name).map(|it| it.id))
            .or_else(|| sim.vapp(name).map(|it| it.id))
            .or_else(|| sim.network(name).map(|it| it.id))
            .or_else(|| sim.disk(name).map(|it| it.id))
            .or_else(|| sim.edge_gateway(name).map(|it| it.id))
            .or_else(|| sim.ip_sets().into_iter().find(|it| it.name == name).map(|it| it.id))
    }

    /// A VM `web` in the vApp `demo`, with nothing but what is required.
    pub fn bare(&self) -> VappVmBuilder {
        VappVm::builder().vapp_name("demo").name("web").vapp_template_id(self.urn("alma-9"))
    }

    pub fn vm(&self) -> VappVmBuilder {
        self.bare().nic(Nic::pool("app-net"))
    }

    #[track_caller]
    pub fn web(&self) -> vcd::Vm {
        self.sim.vm("web").unwrap()
    }

    pub fn vm_names(&self) -> Vec<String> {
        let mut names: Vec<_> = self.sim.vms().into_iter().map(|vm| vm.name).collect();
        names.sort();
        names
    }

    pub fn engine(&self, stack: &Stack) -> Engine {
        let (stack, provider, progress) =
            (stack.clone(), self.provider.clone(), self.progress.clone());
        let declare = move |s: &Scope, (): &()| {
            s.provider(provider.clone());
            stack(s);
            Ok(())
        };
        let engine = Engine::new(declare, ()).store(self.store.clone());
        engine.parallelism(self.parallelism).listener(move |event| {
            if let Event::Progress { message, .. } = event {
                progress.lock().unwrap().push(message.clone());
            }
        })
    }

    #[track_caller]
    pub fn plan(&self, stack: &Stack) -> Plan {
        block_on(self.engine(stack).plan()).unwrap()
    }

    /// The error of a plan that must fail, and start no task.
    #[track_caller]
    pub fn refusal(&self, stack: &Stack) -> String {
        let tasks = self.sim.tasks().len();
        let outcome = block_on(self.engine(stack).plan());
        assert_eq!(self.sim.tasks().len(), tasks);
        outcome.map(|plan| plan.to_string()).unwrap_err().to_string()
    }

    pub fn try_apply(&self, stack: &Stack) -> Result<()> {
        self.apply_after(stack, || {})
    }

    /// Plans, lets `meanwhile` happen, and applies that plan.
    pub fn apply_after(&self, stack: &Stack, meanwhile: impl FnOnce()) -> Result<()> {
        let engine = self.engine(stack);
        block_on(async {
            let plan = engine.plan().await?;
            meanwhile();
            engine.apply(plan).await.map(drop)
        })
    }

    /// Applies, requires that the next plan is empty, and returns the text of the first.
    #[track_caller]
    pub fn apply(&self, stack: &Stack) -> String {
        let engine = self.engine(stack);
        let text = block_on(async {
            let plan = engine.plan().await?;
            let text = text_of(&plan);
            engine.apply(plan).await.map(|_| text)
        });
        let (text, next) = (text.unwrap(), self.plan(stack));
        assert!(next.is_empty() && next.drift().is_empty(), "after:\n{text}\nthere is:\n{next}");
        text
    }

    /// Requires that the plan shows drift, and repairs it.
    #[track_caller]
    pub fn repair(&self, stack: &Stack) -> String {
        assert!(!self.plan(stack).drift().is_empty());
        self.apply(stack)
    }

    /// Gives the text of the plan.
    pub fn try_destroy(&self) -> Result<String> {
        let engine = self.engine(&nothing());
        block_on(async {
            let plan = engine.plan_destroy().await?;
            let text = text_of(&plan);
            engine.apply(plan).await.map(|_| text)
        })
    }

    /// Destroys, and requires that only what the tenant started with is left.
    #[track_caller]
    pub fn destroy_all(&self) -> String {
        let text = self.try_destroy().unwrap();
        assert_eq!(self.census(), [0, 1, 1, 0, 0, 0, 0]);
        assert!(self.state().addresses().is_empty());
        text
    }

    /// How many VMs, vApps, networks, disks, IP sets, NAT rules and firewall rules there are.
    pub fn census(&self) -> [usize; 7] {
        let (sim, edge) = (&self.sim, self.sim.edge_gateway("edge").unwrap());
        [
            sim.vms().len(),
            sim.vapps().len(),
            sim.networks().len(),
            sim.disks().len(),
            sim.ip_sets().len(),
            edge.nat_rules.len(),
            edge.firewall_rules.len(),
        ]
    }

    pub fn state(&self) -> State {
        block_on(self.engine(&nothing()).state()).unwrap()
    }

    /// Everything that state holds of its objects.
    pub fn state_text(&self) -> String {
        let state = self.state();
        state
            .addresses()
            .iter()
            .map(|address| state.attributes(address).unwrap().to_string())
            .collect()
    }

    pub fn progress(&self) -> String {
        self.progress.lock().unwrap().join("\n")
    }

    /// The requests that `run` makes.
    pub fn requests<T>(&self, run: impl FnOnce() -> T) -> Vec<Exchange> {
        let before = self.sim.request_count();
        run();
        self.sim.exchanges().into_iter().filter(|exchange| exchange.number > before).collect()
    }
}

/// Settings without credentials.
pub fn settings(sim: &Simulator) -> Config {
    let retry = Retry::new().delays(Duration::from_millis(1), Duration::from_millis(20));
    Config::new()
        .endpoint(sim.endpoint())
        .org(sim.org())
        .vdc(sim.vdc())
        .ca_pem(sim.ca_pem())
        .retry(retry)
}

pub fn login(sim: &Simulator) -> Config {
    settings(sim).login(sim.username(), sim.password())
}
