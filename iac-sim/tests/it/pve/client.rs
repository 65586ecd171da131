//! A bare HTTPS client, which can send what a proper one would refuse to.

use std::io::{Read, Write};
use std::net::TcpStream;
use std::ops::Deref;
use std::sync::Arc;
use std::time::{Duration, Instant};

use iac_sim::pve::{Config, Simulator};
use rustls::pki_types::CertificateDer;
use rustls::pki_types::pem::PemObject;
use rustls::{ClientConfig, ClientConnection, RootCertStore, StreamOwned};
use serde_json::Value;

pub const VM: &str = "/nodes/pve1/qemu/100";
pub const FORM: &str = "Content-Type: application/x-www-form-urlencoded\r\n";

#[derive(Debug)]
pub struct Reply {
    pub status: u16,
    pub reason: String,
    pub body: String,
}

impl Reply {
    pub fn json(&self) -> Value {
        serde_json::from_str(&self.body).unwrap()
    }

    #[track_caller]
    pub fn data(&self) -> Value {
        assert_eq!(self.status, 200, "{self:?}");
        self.json()["data"].take()
    }

    pub fn line(&self) -> String {
        format!("{} {}", self.status, self.reason)
    }

    /// Why a parameter was refused.
    #[track_caller]
    pub fn complaint(&self, parameter: &str) -> String {
        assert_eq!(self.line(), "400 Parameter verification failed.", "{self:?}");
        self.json()["errors"][parameter].as_str().unwrap_or_else(|| panic!("{self:?}")).to_owned()
    }
}

/// A simulator and a client with its token. Parameters are written `a=1&b=x=y`, without escapes.
pub struct Pve(Simulator);

impl Deref for Pve {
    type Target = Simulator;

    fn deref(&self) -> &Simulator {
        &self.0
    }
}

impl Pve {
    pub fn new() -> Self {
        Self::with(Config::default())
    }

    /// For a test that sends only valid requests, so that its log can be checked against the schema.
    pub fn logged() -> Self {
        Self::with(Config::default().log_to_env_dir())
    }

    pub fn with(config: Config) -> Self {
        Self(Simulator::start(config).unwrap())
    }

    /// Adds VM 100 on `pve1`, with a disk, a NIC and a cloud-init drive.
    pub fn and_vm(self) -> Self {
        let options = [
            ("name", "web"),
            ("scsi0", "local-lvm:8"),
            ("net0", "virtio,bridge=vmbr0"),
            ("ide2", "local-lvm:cloudinit"),
        ];
        self.create_vm("pve1", 100, &options).unwrap();
        self
    }

    pub fn and_running_vm(self) -> Self {
        let pve = self.and_vm();
        pve.start_vm(100).unwrap();
        pve
    }

    /// `None` if the connection ends without a reply.
    pub fn send(&self, method: &str, target: &str, headers: &str, body: &str) -> Option<Reply> {
        let mut roots = RootCertStore::empty();
        roots.add(CertificateDer::from_pem_slice(self.ca_pem().as_bytes()).unwrap()).unwrap();
        let provider = Arc::new(rustls::crypto::aws_lc_rs::default_provider());
        let config = ClientConfig::builder_with_provider(provider)
            .with_safe_default_protocol_versions()
            .unwrap()
            .with_root_certificates(roots)
            .with_no_client_auth();
        let tls = ClientConnection::new(Arc::new(config), "127.0.0.1".try_into().unwrap()).unwrap();
        let socket = TcpStream::connect(self.address()).unwrap();
        socket.set_nodelay(true).unwrap();
        let mut stream = StreamOwned::new(tls, socket);

        let length = if headers.contains("chunked") {
            String::new()
        } else {
            format!("Content-Length: {}\r\n", body.len())
        };
        let head =
            format!("{method} /api2/json{target} HTTP/1.1\r\nHost: pve\r\nConnection: close\r\n");
        stream.write_all(format!("{head}{length}{headers}\r\n{body}").as_bytes()).unwrap();
        let mut text = String::new();
        // A lost reply ends in an error, with nothing read.
        let _ = stream.read_to_string(&mut text);
        let (head, body) = text.split_once("\r\n\r\n")?;
        let line = head.lines().next()?;
        Some(Reply {
            status: line[9..12].parse().unwrap(),
            reason: line[13..].into(),
            body: body.into(),
        })
    }

    pub fn address(&self) -> &str {
        self.endpoint().trim_start_matches("https://").trim_end_matches('/')
    }

    pub fn token_header(&self) -> String {
        format!("Authorization: PVEAPIToken={}\r\n", self.api_token())
    }

    pub fn try_call(&self, method: &str, path: &str, params: &str) -> Option<Reply> {
        let (token, form) = (self.token_header(), encode(params));
        match method {
            "POST" | "PUT" => self.send(method, path, &(token + FORM), &form),
            _ if form.is_empty() => self.send(method, path, &token, ""),
            _ => self.send(method, &format!("{path}?{form}"), &token, ""),
        }
    }

    pub fn call(&self, method: &str, path: &str, params: &str) -> Reply {
        self.try_call(method, path, params).expect("a reply")
    }

    #[track_caller]
    pub fn get(&self, path: &str) -> Value {
        self.call("GET", path, "").data()
    }

    /// One member of each item of a listing.
    #[track_caller]
    pub fn column(&self, path: &str, member: &str) -> Vec<Value> {
        self.get(path).as_array().unwrap().iter().map(|item| item[member].clone()).collect()
    }

    /// Calls an endpoint below VM 100.
    pub fn on_vm(&self, method: &str, endpoint: &str, params: &str) -> Reply {
        self.call(method, &format!("{VM}/{endpoint}"), params)
    }

    #[track_caller]
    pub fn configure(&self, params: &str) {
        assert_eq!(self.on_vm("PUT", "config", params).data(), Value::Null);
    }

    #[track_caller]
    pub fn config(&self) -> Value {
        self.get(&format!("{VM}/config"))
    }

    /// Starts a task and returns its exit status.
    #[track_caller]
    pub fn run(&self, method: &str, path: &str, params: &str) -> String {
        self.finish(&self.call(method, path, params))
    }

    #[track_caller]
    pub fn run_on_vm(&self, method: &str, endpoint: &str, params: &str) -> String {
        self.finish(&self.on_vm(method, endpoint, params))
    }

    #[track_caller]
    pub fn finish(&self, started: &Reply) -> String {
        let path = task_path(started) + "/status";
        eventually(|| self.get(&path)["exitstatus"].as_str().map(Into::into))
    }
}

#[track_caller]
pub fn task_path(started: &Reply) -> String {
    let upid = started.data().as_str().unwrap().to_owned();
    format!("/nodes/{}/tasks/{upid}", upid.split(':').nth(1).unwrap())
}

pub fn encode(params: &str) -> String {
    let pairs = params.split('&').filter_map(|pair| pair.split_once('='));
    url::form_urlencoded::Serializer::new(String::new()).extend_pairs(pairs).finish()
}

/// Polls for a result. The deadline only keeps a broken test from hanging.
#[track_caller]
pub fn eventually<T>(mut result: impl FnMut() -> Option<T>) -> T {
    let deadline = Instant::now() + Duration::from_secs(120);
    loop {
        if let Some(result) = result() {
            return result;
        }
        assert!(Instant::now() < deadline, "gave up waiting");
        std::thread::sleep(Duration::from_millis(10));
    }
}
