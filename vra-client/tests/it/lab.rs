//! A simulated tenant with a state, and the steps that tests take on them.

use std::ops::Deref;
use std::sync::{Arc, Mutex};
use std::time::Duration;

use iac_core::prelude::*;
use iac_core::store::MemoryStore;
use iac_core::{Engine, Event, Plan, State};
use iac_sim::When;
use iac_sim::vra::{Config, Simulator};
use serde_json::Value as Json;
use vra_client::api::{self, Client, Retry};
use vra_client::{
    Blueprint, BlueprintVersion, Deployment, DeploymentBuilder, ProjectId, Vra, data,
};

pub const WEB: &str = "\
formatVersion: 1
inputs:
  vmCount: { type: integer, minimum: 1, maximum: 5 }
  vmSize: { type: string, enum: [small, large], default: small }
  imageName: { type: string, default: debian-12 }
resources:
  lan:
    type: Cloud.Network
    properties: { networkType: existing }
  vm:
    type: Cloud.vSphere.Machine
    properties:
      name: web
      count: ${input.vmCount}
      flavor: ${input.vmSize}
      image: ${input.imageName}
      networks:
        - network: ${resource.lan.id}
";

pub const BLUEPRINT_REQUESTS: &str = "/blueprint/api/blueprint-requests";
pub const CATALOG_REQUEST: &str = "/catalog/api/items/*/request";
pub const ACTIONS: &str = "/deployment/api/deployments/*/requests";

/// Makes two tests of each function of a `Config`: one with no quirk, and one with all of them.
macro_rules! with_and_without_quirks {
    ($($name:ident),* $(,)?) => {$(
        mod $name {
            use iac_sim::vra::{Config, Quirk};

            #[tokio::test]
            async fn plain() {
                Box::pin(super::$name(Config::default())).await;
            }

            #[tokio::test]
            async fn quirky() {
                Box::pin(super::$name(Config::default().quirks(Quirk::ALL.iter().copied()))).await;
            }
        }
    )*};
}

macro_rules! assert_holds {
    ($text:expr, $($part:expr),+ $(,)?) => {{
        let text = $text.to_string();
        $(assert!(text.contains(&$part[..]), "{:?} is not in:\n{text}", $part);)+
    }};
}

pub trait Stack: Fn(&Scope) + Clone + Send + Sync + 'static {}

impl<F: Fn(&Scope) + Clone + Send + Sync + 'static> Stack for F {}

pub struct Lab {
    pub sim: Arc<Simulator>,
    pub store: MemoryStore,
    progress: Arc<Mutex<Vec<String>>>,
}

impl Lab {
    /// Its traffic is checked against the vendor's schemas.
    pub fn start(config: Config) -> Self {
        Self::unlogged(config.log_to_env_dir())
    }

    pub fn unlogged(config: Config) -> Self {
        let sim = Arc::new(Simulator::start(config).unwrap());
        Self { sim, store: MemoryStore::new(), progress: Arc::default() }
    }

    pub fn without_credentials(&self) -> api::Config {
        let pause = Duration::from_millis(1);
        let retry = Retry::new().attempts(3).delays(pause, pause);
        api::Config::new().endpoint(self.endpoint()).ca_pem(self.ca_pem()).retry(retry)
    }

    pub fn config(&self) -> api::Config {
        self.without_credentials().refresh_token(self.refresh_token())
    }

    pub async fn client(&self) -> Client {
        Client::connect(&self.config()).await.unwrap()
    }

    pub fn engine_with(&self, vra: Vra, stack: impl Stack) -> Engine {
        let declare = move |s: &Scope, (): &()| {
            s.provider(vra.clone());
            stack(s);
            Ok(())
        };
        let progress = self.progress.clone();
        Engine::new(declare, ()).store(self.store.clone()).listener(move |event| {
            if let Event::Progress { message, .. } = event {
                progress.lock().unwrap().push(message.clone());
            }
        })
    }

    pub fn engine(&self, stack: impl Stack) -> Engine {
        self.engine_with(self.config().into(), stack)
    }

    pub async fn plan(&self, stack: impl Stack) -> Plan {
        self.engine(stack).plan().await.unwrap()
    }

    pub async fn plan_error(&self, stack: impl Stack) -> String {
        match self.engine(stack).plan().await {
            Ok(plan) => panic!("the plan has not failed:\n{plan}"),
            Err(error) => error.to_string(),
        }
    }

    /// Applies, requires the next plan to be empty, and gives the text of the plan it applied.
    pub async fn apply(&self, stack: impl Stack) -> String {
        let plan = self.plan(stack.clone()).await;
        let shown = shown(&plan);
        self.engine(stack.clone()).apply(plan).await.unwrap();
        self.assert_settled(stack).await;
        shown
    }

    pub async fn apply_error(&self, stack: impl Stack) -> String {
        let plan = self.plan(stack.clone()).await;
        self.engine(stack).apply(plan).await.expect_err("the apply has not failed").to_string()
    }

    pub async fn assert_settled(&self, stack: impl Stack) {
        let plan = self.plan(stack).await;
        assert!(plan.is_empty() && plan.drift().is_empty(), "there is more to do:\n{plan}");
    }

    pub async fn destroy(&self) {
        let engine = self.engine(|_: &Scope| {});
        engine.apply(engine.plan_destroy().await.unwrap()).await.unwrap();
        assert!(self.state().await.addresses().is_empty());
    }

    pub async fn state(&self) -> State {
        self.engine(|_: &Scope| {}).state().await.unwrap()
    }

    pub async fn output(&self, name: &str) -> Json {
        self.state().await.output(name).unwrap().value().unwrap()
    }

    pub fn progress(&self) -> String {
        self.progress.lock().unwrap().join("\n")
    }

    /// Returns once a run has reported `text`.
    pub async fn reports(&self, text: &str) {
        let look = |_| async { Ok::<_, ()>(self.progress().contains(text).then_some(())) };
        let seen = iac_core::http::poll(Duration::from_secs(120), look).await;
        assert_eq!(seen, Ok(Some(())), "{text:?} is not in:\n{}", self.progress());
    }

    /// The ids of the machines of the deployment `web`, which change when one is recreated.
    pub fn machine_ids(&self) -> Vec<String> {
        self.deployment("web").unwrap().machines().into_iter().map(|vm| vm.id).collect()
    }

    pub fn input(&self, name: &str) -> Json {
        self.deployment("web").unwrap().inputs[name].clone()
    }

    pub fn request_names(&self) -> Vec<String> {
        self.requests().into_iter().map(|request| request.name).collect()
    }

    /// The calls so far that are neither reads nor questions.
    pub fn writes(&self) -> Vec<String> {
        let asks = |path: &str, body: &str| {
            path.ends_with("/login")
                || path.ends_with("-validation")
                || body.contains("\"plan\":true")
        };
        let writes =
            self.exchanges().into_iter().filter(|e| e.is_write() && !asks(&e.path, &e.body));
        writes.map(|exchange| format!("{} {}", exchange.method, exchange.path)).collect()
    }
}

impl Deref for Lab {
    type Target = Simulator;

    fn deref(&self) -> &Simulator {
        &self.sim
    }
}

/// A plan's text and its warnings.
pub fn shown(plan: &Plan) -> String {
    plan.warnings().iter().fold(plan.to_string(), |text, warning| format!("{text}\n{warning}"))
}

pub fn post(path: &str) -> When {
    When::request("POST", path)
}

pub fn platform(s: &Scope) -> Value<ProjectId> {
    s.data("platform", data::Project::named("platform")).id()
}

/// The deployment `web`, of the tenant's catalog item.
pub fn from_catalog(s: &Scope) -> DeploymentBuilder {
    let item = s.data("linux", data::CatalogItem::named("linux-vm"));
    Deployment::builder().name("web").project_id(platform(s)).catalog_item_id(item.id())
}

/// The deployment `web`, of a blueprint and a version that the same stack makes of `content`.
pub fn from_blueprint(s: &Scope, content: &str) -> DeploymentBuilder {
    let project = platform(s);
    let blueprint = Blueprint::builder().name("web").project_id(&project).content(content);
    let blueprint = s.resource("web", blueprint);
    let version = s.resource("web", BlueprintVersion::builder().blueprint(&blueprint));
    Deployment::builder().name("web").project_id(project).blueprint(&version)
}

pub fn from_content(s: &Scope, content: &str) -> DeploymentBuilder {
    Deployment::builder().name("web").project_id(platform(s)).blueprint_content(content)
}

/// The three sources of a deployment, which all take the same inputs.
#[derive(Clone, Copy, Debug)]
pub enum Origin {
    Catalog,
    Blueprint,
    Inline,
}

impl Origin {
    pub const ALL: [Self; 3] = [Self::Catalog, Self::Blueprint, Self::Inline];

    pub fn declare(self, s: &Scope) -> DeploymentBuilder {
        match self {
            Self::Catalog => from_catalog(s),
            Self::Blueprint => from_blueprint(s, WEB),
            Self::Inline => from_content(s, WEB),
        }
    }

    /// A stack with `vra_deployment.web` and its addresses as an output.
    pub fn stack(self, inputs: Json) -> impl Stack {
        move |s: &Scope| {
            let web = s.resource("web", self.declare(s).inputs(&inputs));
            s.output("addresses", web.addresses_by_vm_name());
        }
    }

    pub fn creation(self) -> When {
        post(if matches!(self, Self::Catalog) { CATALOG_REQUEST } else { BLUEPRINT_REQUESTS })
    }

    /// Selects the next update of the inputs, once its plan has been made. The apply asks vRA's
    /// plan once more before it.
    pub fn update(self) -> When {
        if matches!(self, Self::Catalog) { post(ACTIONS) } else { post(BLUEPRINT_REQUESTS).skip(1) }
    }
}
