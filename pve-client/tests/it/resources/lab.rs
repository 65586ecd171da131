//! A simulated cluster with a state, and short ways to plan and apply against it.

use std::sync::{Arc, Mutex};
use std::time::Duration;

use iac_core::backend::Resource;
use iac_core::prelude::*;
use iac_core::store::MemoryStore;
use iac_core::{Builder, Engine, Event, Plan, State};
use iac_sim::Exchange;
use iac_sim::pve::{self, Simulator};
use pve_client::api::{Config, Retry};
use pve_client::{
    Disk, DiskBuilder, DownloadFile, DownloadFileBuilder, Nic, Proxmox, Vm, VmBuilder,
};

pub const WEB: &str = "proxmox_virtual_environment_vm.web";
pub const IMAGE: &str = "proxmox_virtual_environment_download_file.web";
pub const URL: &str = "https://images.example/debian.qcow2";
pub const SSH_KEY: &str =
    "ssh-ed25519 AAAAC3NzaC1lZDI1NTE5AAAAIAECAwQFBgcICQoLDA0ODxAREhMUFRYXGBkaGxwdHh8g ops+1@lab";

pub type Stack = Arc<dyn Fn(&Scope) + Send + Sync>;

pub fn stack(declare: impl Fn(&Scope) + Send + Sync + 'static) -> Stack {
    Arc::new(declare)
}

/// A stack of one resource, called `web`.
pub fn only(resource: impl Builder<Of: Resource> + Clone + Send + Sync + 'static) -> Stack {
    stack(move |s| drop(s.resource("web", resource.clone())))
}

pub fn bare() -> VmBuilder {
    Vm::builder().name("web").node("pve1")
}

/// A VM with a disk and a NIC.
pub fn web() -> VmBuilder {
    bare().disk(disk(0, 8)).nic(Nic::bridge("vmbr0"))
}

pub fn disk(number: u8, size: u64) -> DiskBuilder {
    Disk::scsi(number).datastore("local-lvm").size(GiB(size))
}

pub fn image() -> DownloadFileBuilder {
    DownloadFile::builder().node("pve1").datastore("local").url(URL)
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

pub struct Lab {
    pub sim: Simulator,
    pub store: MemoryStore,
    pub parallelism: usize,
    progress: Arc<Mutex<Vec<String>>>,
}

impl Lab {
    /// The default cluster. Its traffic is logged for the check against the API's schema.
    pub fn new() -> Self {
        Self::with(pve::Config::default().log_to_env_dir())
    }

    pub fn with(config: pve::Config) -> Self {
        let sim = Simulator::start(config).unwrap();
        Self { sim, store: MemoryStore::new(), parallelism: 10, progress: Arc::default() }
    }

    pub fn config(&self) -> Config {
        let retry = Retry::new().delays(Duration::from_millis(1), Duration::from_millis(50));
        Config::new().endpoint(self.sim.endpoint()).ca_pem(self.sim.ca_pem()).retry(retry)
    }

    pub fn engine(&self, stack: &Stack) -> Engine {
        self.engine_with(self.config().api_token(self.sim.api_token()), stack)
    }

    pub fn engine_with(&self, config: Config, stack: &Stack) -> Engine {
        let (stack, progress) = (stack.clone(), self.progress.clone());
        let declare = move |s: &Scope, (): &()| {
            s.provider(Proxmox::from(config.clone()));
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

    /// The error of a plan that must fail, and send no write.
    #[track_caller]
    pub fn refusal(&self, stack: &Stack) -> String {
        let (outcome, requests) = self.requests(|| block_on(self.engine(stack).plan()));
        assert!(!requests.iter().any(Exchange::is_write));
        outcome.map(|plan| plan.to_string()).unwrap_err().to_string()
    }

    pub fn try_apply(&self, stack: &Stack) -> Result<()> {
        let engine = self.engine(stack);
        block_on(async { engine.apply(engine.plan().await?).await.map(drop) })
    }

    /// Applies, requires that the next plan is empty, and returns the text of the first.
    #[track_caller]
    pub fn apply(&self, stack: &Stack) -> String {
        let engine = self.engine(stack);
        let text = block_on(async {
            let plan = engine.plan().await?;
            let text = plan.to_string();
            engine.apply(plan).await.context(&text).map(|_| text.clone())
        });
        let (text, next) = (text.unwrap(), self.plan(stack));
        assert!(next.is_empty() && next.drift().is_empty(), "after:\n{text}\nthere is:\n{next}");
        text
    }

    pub fn try_destroy(&self) -> Result<()> {
        let engine = self.engine(&stack(|_| {}));
        block_on(async { engine.apply(engine.plan_destroy().await?).await.map(drop) })
    }

    /// Destroys, and requires that the cluster and the state are empty.
    #[track_caller]
    pub fn destroy_all(&self) {
        self.try_destroy().unwrap();
        assert_eq!((self.sim.vms(), self.sim.all_volumes()), (vec![], vec![]));
        assert!(self.state().addresses().is_empty());
    }

    pub fn state(&self) -> State {
        block_on(self.engine(&stack(|_| {})).state()).unwrap()
    }

    #[track_caller]
    pub fn web(&self) -> pve::Vm {
        self.sim.vm_named("web").unwrap()
    }

    pub fn progress(&self) -> String {
        self.progress.lock().unwrap().join("\n")
    }

    /// What `run` returns, and the requests that it makes.
    pub fn requests<T>(&self, run: impl FnOnce() -> T) -> (T, Vec<Exchange>) {
        let before = self.sim.request_count();
        let outcome = run();
        (outcome, self.sim.exchanges().into_iter().filter(|it| it.number > before).collect())
    }
}
