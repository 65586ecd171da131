//! A bare HTTPS client, which can send what a proper one would refuse to.

use std::ops::Deref;

use iac_sim::vra::{Config, Quirk, Simulator};
use serde_json::{Value, json};
use tokio::runtime::Runtime;

pub const BLUEPRINTS: &str = "/blueprint/api/blueprints";
pub const BLUEPRINT_REQUESTS: &str = "/blueprint/api/blueprint-requests";
pub const DEPLOYMENTS: &str = "/deployment/api/deployments";
pub const FORM: &str = "application/x-www-form-urlencoded";
pub const JSON: &str = "application/json";

#[derive(Debug)]
pub struct Reply {
    pub status: u16,
    pub body: String,
}

impl Reply {
    /// The body of a reply that must have this status.
    #[track_caller]
    pub fn expect(&self, status: u16) -> Value {
        assert_eq!(self.status, status, "{self:?}");
        serde_json::from_str(&self.body).unwrap_or_default()
    }

    #[track_caller]
    pub fn refusal(&self, status: u16) -> String {
        text(&self.expect(status)["message"])
    }
}

#[track_caller]
pub fn text(value: &Value) -> String {
    value.as_str().unwrap_or_else(|| panic!("not a string: {value}")).to_owned()
}

/// One member of each item of a list.
#[track_caller]
pub fn column(list: &Value, member: &str) -> Vec<Value> {
    list.as_array().unwrap().iter().map(|item| item[member].clone()).collect()
}

/// Runs a test without and with a quirk.
pub fn both_ways(quirk: Quirk, test: impl Fn(&Vra, bool)) {
    for on in [false, true] {
        test(&Vra::with(Config::default().quirks(on.then_some(quirk)).log_to_env_dir()), on);
    }
}

/// A simulator and a client with a token.
pub struct Vra {
    sim: Simulator,
    pub token: String,
    client: reqwest::Client,
    runtime: Runtime,
}

impl Deref for Vra {
    type Target = Simulator;

    fn deref(&self) -> &Simulator {
        &self.sim
    }
}

impl Vra {
    /// For a test that sends requests which the schema forbids.
    pub fn unlogged() -> Self {
        Self::with(Config::default())
    }

    pub fn logged() -> Self {
        Self::with(Config::default().log_to_env_dir())
    }

    pub fn with(config: Config) -> Self {
        let sim = Simulator::start(config).unwrap();
        let authority = reqwest::Certificate::from_pem(sim.ca_pem().as_bytes()).unwrap();
        let client = reqwest::Client::builder().no_proxy().tls_certs_only([authority]);
        let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build().unwrap();
        Self { token: sim.access_token(), sim, client: client.build().unwrap(), runtime }
    }

    /// `None` if the connection ends without a reply.
    pub fn send(&self, method: &str, path: &str, content_type: &str, body: &str) -> Option<Reply> {
        let request =
            self.client.request(method.parse().unwrap(), format!("{}{path}", self.endpoint()));
        let request = request.bearer_auth(&self.token).header("content-type", content_type);
        self.runtime.block_on(async {
            let response = request.body(body.to_owned()).send().await.ok()?;
            Some(Reply { status: response.status().as_u16(), body: response.text().await.ok()? })
        })
    }

    /// A null body is none.
    pub fn call(&self, method: &str, path: &str, body: Value) -> Reply {
        let body = if body.is_null() { String::new() } else { body.to_string() };
        self.send(method, path, JSON, &body).expect("a reply")
    }

    pub fn post(&self, path: &str, body: Value) -> Reply {
        self.call("POST", path, body)
    }

    pub fn delete(&self, path: &str) -> Reply {
        self.call("DELETE", path, Value::Null)
    }

    pub fn status_of(&self, path: &str) -> u16 {
        self.call("GET", path, Value::Null).status
    }

    #[track_caller]
    pub fn get(&self, path: &str) -> Value {
        self.call("GET", path, Value::Null).expect(200)
    }

    /// One member of each item of a page.
    #[track_caller]
    pub fn listed(&self, path: &str, member: &str) -> Vec<Value> {
        column(&self.get(path)["content"], member)
    }

    pub fn platform(&self) -> String {
        self.project("platform").unwrap().id
    }

    /// The path of the blueprint `linux-vm`.
    pub fn linux_vm(&self) -> String {
        format!("{BLUEPRINTS}/{}", self.blueprint("linux-vm").unwrap().id)
    }

    /// The path of the catalog item `linux-vm`.
    pub fn linux_vm_item(&self) -> String {
        format!("/catalog/api/items/{}", self.catalog_item("linux-vm").unwrap().id)
    }

    /// The path of the deployment `web`.
    pub fn web(&self) -> String {
        format!("{DEPLOYMENTS}/{}", self.deployment("web").unwrap().id)
    }

    /// Deploys `linux-vm` as `web` from the inside, and returns its path.
    pub fn add_web(&self, inputs: Value) -> String {
        self.deploy_catalog_item("platform", "linux-vm", "web", inputs).unwrap();
        self.web()
    }

    /// A blueprint request for `web` from `linux-vm`, with these fields changed.
    pub fn request(&self, changes: Value) -> Reply {
        let mut body = json!({
            "deploymentName": "web",
            "projectId": self.platform(),
            "blueprintId": self.blueprint("linux-vm").unwrap().id,
            "blueprintVersion": "1",
        });
        body.as_object_mut().unwrap().extend(changes.as_object().unwrap().clone());
        self.post(BLUEPRINT_REQUESTS, body)
    }

    pub fn request_inline(&self, content: &str, inputs: Value) -> Reply {
        self.request(json!({"blueprintId": null, "blueprintVersion": null, "content": content, "inputs": inputs}))
    }

    /// Runs a day-2 action on `web`.
    pub fn act(&self, action: &str, inputs: Value) -> Reply {
        let body = json!({"actionId": format!("Deployment.{action}"), "inputs": inputs});
        self.post(&format!("{}/requests", self.web()), body)
    }

    /// One property of each machine of `web`.
    pub fn machines(&self, property: &str) -> Vec<Value> {
        let machines = self.deployment("web").unwrap().machines();
        machines.iter().map(|machine| machine.properties[property].clone()).collect()
    }
}
