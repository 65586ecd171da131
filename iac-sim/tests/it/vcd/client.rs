//! A bare HTTPS client, which can send what a proper one would refuse to.

use std::ops::Deref;
use std::time::{Duration, Instant};

use iac_sim::vcd::{Config, Quirk, Simulator};
use reqwest::header::HeaderMap;
use reqwest::{Certificate, Client, RequestBuilder};
use serde_json::Value;
use tokio::runtime::Runtime;

pub const OFF: &str = r#"deploy="false" powerOn="false""#;
const NAMESPACES: &str = r#"xmlns="http://www.vmware.com/vcloud/v1.5" xmlns:ovf="http://schemas.dmtf.org/ovf/envelope/1" xmlns:xsi="http://www.w3.org/2001/XMLSchema-instance""#;

#[derive(Debug)]
pub struct Reply {
    pub status: u16,
    pub headers: HeaderMap,
    pub body: String,
}

impl Reply {
    #[track_caller]
    pub fn json(&self) -> Value {
        serde_json::from_str(&self.body).unwrap_or_else(|_| panic!("{self:?}"))
    }

    pub fn header(&self, name: &str) -> Option<&str> {
        self.headers.get(name).map(|value| value.to_str().unwrap())
    }

    /// The texts of the elements `Name`, or their attributes `Name@attribute`.
    #[track_caller]
    pub fn all(&self, wanted: &str) -> Vec<String> {
        let document =
            roxmltree::Document::parse(&self.body).unwrap_or_else(|_| panic!("{self:?}"));
        let (name, attribute) = wanted.split_once('@').unwrap_or((wanted, ""));
        let elements = document.descendants().filter(|node| node.tag_name().name() == name);
        let value = |node: roxmltree::Node| match attribute {
            "" => Some(node.text().unwrap_or_default().to_owned()),
            _ => node.attributes().find(|it| it.name() == attribute).map(|it| it.value().into()),
        };
        elements.filter_map(value).collect()
    }

    #[track_caller]
    pub fn one(&self, wanted: &str) -> String {
        self.all(wanted).into_iter().next().unwrap_or_else(|| panic!("no {wanted} in {self:?}"))
    }

    #[track_caller]
    pub fn refused(&self, status: u16, text: &str) {
        assert!(self.status == status && self.body.contains(text), "not {status} {text}: {self:?}");
    }
}

/// A simulator and a session on it.
pub struct Vcd {
    sim: Simulator,
    pub token: String,
    client: Client,
    runtime: Runtime,
}

impl Deref for Vcd {
    type Target = Simulator;

    fn deref(&self) -> &Simulator {
        &self.sim
    }
}

impl Vcd {
    pub fn new() -> Self {
        Self::with(Config::default())
    }

    /// For a test that sends only well-formed requests, so that its log can be checked.
    pub fn logged() -> Self {
        Self::with(Config::default().log_to_env_dir())
    }

    pub fn quirky(quirk: Quirk) -> Self {
        Self::with(Config::default().quirk(quirk))
    }

    pub fn with(config: Config) -> Self {
        let sim = Simulator::start(config).unwrap();
        let authority = Certificate::from_pem(sim.ca_pem().as_bytes()).unwrap();
        let client = Client::builder().no_proxy().tls_certs_only([authority]).build().unwrap();
        let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build().unwrap();
        Self { token: sim.access_token(), sim, client, runtime }
    }

    /// Adds stopped VMs to the vApp `demo`.
    pub fn and_vms(self, names: &[&str]) -> Self {
        names.iter().for_each(|name| drop(self.create_vm("demo", name, "alma-9").unwrap()));
        self
    }

    /// Without a session or an `Accept` header. `path` may be a whole URL.
    pub fn bare(&self, method: &str, path: &str) -> RequestBuilder {
        let url = url::Url::parse(self.endpoint()).unwrap().join(path).unwrap();
        self.client.request(method.parse().unwrap(), url)
    }

    pub fn request(&self, method: &str, path: &str) -> RequestBuilder {
        let format = if path.contains("/cloudapi/") { "json" } else { "*+xml" };
        let accept = format!("application/{format};version=37.0");
        self.bare(method, path).bearer_auth(&self.token).header("Accept", accept)
    }

    pub fn send(&self, request: RequestBuilder) -> Reply {
        self.runtime.block_on(async {
            let response = request.send().await.unwrap();
            let (status, headers) = (response.status().as_u16(), response.headers().clone());
            Reply { status, headers, body: response.text().await.unwrap() }
        })
    }

    pub fn call(&self, method: &str, path: &str) -> Reply {
        self.send(self.request(method, path))
    }

    pub fn get(&self, path: &str) -> Reply {
        self.call("GET", path)
    }

    /// The usual namespaces are declared on the body's root.
    pub fn xml(&self, method: &str, path: &str, body: &str) -> Reply {
        let (name, rest) = body.split_at(body.find([' ', '>']).unwrap());
        let request = self.request(method, path).header("Content-Type", "application/*+xml");
        self.send(request.body(format!("{name} {NAMESPACES}{rest}")))
    }

    /// `path` follows `/cloudapi/1.0.0/`.
    pub fn cloud(&self, method: &str, path: &str, body: &Value) -> Reply {
        let request = self.request(method, &format!("/cloudapi/1.0.0/{path}"));
        self.send(request.header("Content-Type", "application/json").body(body.to_string()))
    }

    /// The task that a reply announces, once it has ended.
    #[track_caller]
    pub fn ended(&self, reply: &Reply) -> Reply {
        assert!(matches!(reply.status, 201 | 202), "{reply:?}");
        let href = reply.header("location").map_or_else(|| reply.one("Task@href"), Into::into);
        let deadline = Instant::now() + Duration::from_secs(60);
        loop {
            let task = self.get(&href);
            if !task.all("Task@endTime").is_empty() {
                return task;
            }
            assert!(Instant::now() < deadline, "{task:?}");
            std::thread::sleep(Duration::from_millis(5));
        }
    }

    #[track_caller]
    pub fn succeeds(&self, reply: Reply) -> Reply {
        let task = self.ended(&reply);
        assert_eq!(task.one("Task@status"), "success", "{task:?}");
        task
    }

    /// The href of a VM or a vApp.
    pub fn href(&self, name: &str) -> String {
        let id = self.vm(name).map_or_else(|| self.vapp(name).unwrap().id, |vm| vm.id);
        format!("{}/vApp/{}", self.endpoint(), id["urn:vcloud:".len()..].replace(':', "-"))
    }

    /// The href of something that `urn_of` finds, in a collection such as `vdc/`.
    pub fn href_in(&self, collection: &str, name: &str) -> String {
        format!("{}/{collection}{}", self.endpoint(), uuid(&self.urn_of(name).unwrap()))
    }

    /// A `SourcedItem` from the template `alma-9`.
    pub fn item(&self, name: &str, sections: &str) -> String {
        let source = self.get(&self.href_in("vAppTemplate/vappTemplate-", "alma-9")).one("Vm@href");
        format!(
            r#"<SourcedItem><Source href="{source}" name="{name}"/><InstantiationParams>{sections}</InstantiationParams></SourcedItem>"#
        )
    }

    pub fn items(&self, names: &[&str]) -> String {
        names.iter().map(|name| self.item(name, "")).collect()
    }

    pub fn recompose_with(&self, flags: &str, items: &str) -> Reply {
        let body = format!("<RecomposeVAppParams {flags}>{items}</RecomposeVAppParams>");
        self.xml("POST", &format!("{}/action/recomposeVApp", self.href("demo")), &body)
    }

    pub fn recompose(&self, items: &str) -> Reply {
        self.recompose_with(OFF, items)
    }

    pub fn deletion(&self, vm: &str) -> String {
        format!(r#"<DeleteItem href="{}"/>"#, self.href(vm))
    }

    pub fn reconfigure(&self, vm: &str, content: &str) -> Reply {
        let path = format!("{}/action/reconfigureVm", self.href(vm));
        self.xml("POST", &path, &format!(r#"<Vm name="{vm}">{content}</Vm>"#))
    }

    pub fn power(&self, name: &str, action: &str) -> Reply {
        self.call("POST", &format!("{}/power/action/{action}", self.href(name)))
    }

    pub fn undeploy_by(&self, name: &str, action: &str) -> Reply {
        let body = format!(
            "<UndeployVAppParams><UndeployPowerAction>{action}</UndeployPowerAction></UndeployVAppParams>"
        );
        self.xml("POST", &format!("{}/action/undeploy", self.href(name)), &body)
    }

    pub fn vm_names(&self) -> Vec<String> {
        self.vms().into_iter().map(|vm| vm.name).collect()
    }
}

pub fn uuid(urn: &str) -> &str {
    urn.rsplit(':').next().unwrap()
}

pub fn section(name: &str, content: &str) -> String {
    format!("<{name}Section><ovf:Info/>{content}</{name}Section>")
}

pub fn spec(content: &str) -> String {
    let version = "<HardwareVersion>vmx-19</HardwareVersion>";
    format!(r#"<VmSpecSection Modified="true"><ovf:Info/>{content}{version}</VmSpecSection>"#)
}

pub fn memory(megabytes: u64) -> String {
    spec(&format!("<MemoryResourceMb><Configured>{megabytes}</Configured></MemoryResourceMb>"))
}

/// NICs from index 0 on `app-net`. Each is a mode, or the address for `MANUAL`.
pub fn nics(modes: &[&str]) -> String {
    let nic = |(index, mode): (usize, &&str)| {
        let (ip, mode) = match mode.contains('.') {
            true => (format!("<IpAddress>{mode}</IpAddress>"), "MANUAL"),
            false => (String::new(), *mode),
        };
        format!(
            r#"<NetworkConnection network="app-net"><NetworkConnectionIndex>{index}</NetworkConnectionIndex>{ip}<IsConnected>true</IsConnected><IpAddressAllocationMode>{mode}</IpAddressAllocationMode></NetworkConnection>"#
        )
    };
    section("NetworkConnection", &modes.iter().enumerate().map(nic).collect::<String>())
}
