//! An HTTPS server on loopback that expects certain requests, in order.

use std::collections::VecDeque;
use std::sync::{Arc, Mutex};
use std::time::Duration;

use pve_client::api::{Client, Config, Retry, Upid};
use rcgen::{BasicConstraints, CertificateParams, CertifiedIssuer, DnType, IsCa, KeyPair};
use serde_json::{Value, json};
use tokio::io::{AsyncBufReadExt, AsyncReadExt, AsyncWriteExt, BufReader};
use tokio::net::{TcpListener, TcpStream};
use tokio::sync::Barrier;
use tokio_rustls::TlsAcceptor;
use tokio_rustls::rustls::pki_types::PrivateKeyDer;
use tokio_rustls::rustls::{ServerConfig, crypto};

pub const TOKEN: &str = "ci@pve!t=token-marker";
pub const UPID: &str = "UPID:pve2:0000A1B2:0012C3D4:67000000:qmclone:100:ci@pve!t:";
pub const TASK: &str =
    "/nodes/pve2/tasks/UPID:pve2:0000A1B2:0012C3D4:67000000:qmclone:100:ci@pve%21t:";
pub const LONG: Duration = Duration::from_secs(3600);

pub fn upid() -> Upid {
    UPID.parse().unwrap()
}

/// Three attempts, with no wait to speak of.
pub fn quick_retry() -> Retry {
    Retry::new().attempts(3).delays(Duration::from_millis(1), Duration::from_millis(1))
}

/// One expected request, and what to do about it.
#[derive(Clone, Default)]
pub struct Step {
    request: String,
    headers: Vec<(&'static str, Option<String>)>,
    reply: String,
    hangs: bool,
    barrier: Option<Arc<Barrier>>,
    advance: Option<Duration>,
}

/// Expects `METHOD /path?query body`, with the path below `/api2/json`. Unless a reply is given,
/// the connection is dropped.
pub fn on(request: impl Into<String>) -> Step {
    Step { request: request.into(), ..Step::default() }
}

impl Step {
    pub fn with(mut self, header: &'static str, value: &str) -> Self {
        self.headers.push((header, Some(value.to_owned())));
        self
    }

    pub fn without(mut self, header: &'static str) -> Self {
        self.headers.push((header, None));
        self
    }

    pub fn bytes(self, reply: &str) -> Self {
        Self { reply: reply.to_owned(), ..self }
    }

    /// `head` is the status and the reason, and any header lines after them.
    pub fn raw(self, head: &str, body: &str) -> Self {
        let length = body.len();
        self.bytes(&format!(
            "HTTP/1.1 {head}\r\nConnection: close\r\nContent-Length: {length}\r\n\r\n{body}"
        ))
    }

    pub fn json(self, head: &str, body: Value) -> Self {
        self.raw(&format!("{head}\r\nContent-Type: application/json"), &body.to_string())
    }

    pub fn data(self, data: Value) -> Self {
        self.json("200 OK", json!({ "data": data }))
    }

    pub fn task(self) -> Self {
        self.data(UPID.into())
    }

    pub fn fail(self, status: u16, message: &str) -> Self {
        let body = json!({"data": null, "message": format!("{message}\n")});
        self.json(&format!("{status} {message}"), body)
    }

    pub fn hang(self) -> Self {
        Self { hangs: true, ..self }
    }

    /// Holds the reply until the barrier is full.
    pub fn after(self, barrier: &Arc<Barrier>) -> Self {
        Self { barrier: Some(Arc::clone(barrier)), ..self }
    }

    /// Moves the runtime's clock on before replying.
    pub fn taking(self, time: Duration) -> Self {
        Self { advance: Some(time), ..self }
    }
}

pub async fn advance(time: Duration) {
    tokio::time::pause();
    tokio::time::advance(time).await;
    tokio::time::resume();
}

#[derive(Default)]
struct Script {
    steps: VecDeque<Step>,
    faults: Vec<String>,
    connections: usize,
}

/// Fails the test when dropped, if a request was unexpected or never came.
pub struct Server {
    pub url: String,
    pub ca: String,
    script: Arc<Mutex<Script>>,
}

impl Server {
    pub async fn start(steps: impl IntoIterator<Item = Step>) -> Self {
        let (ca, acceptor) = certificates();
        let listener = TcpListener::bind("127.0.0.1:0").await.unwrap();
        let url = format!("https://{}", listener.local_addr().unwrap());
        let script = Script { steps: steps.into_iter().collect(), ..Script::default() };
        let script = Arc::new(Mutex::new(script));
        let shared = Arc::clone(&script);
        tokio::spawn(async move {
            while let Ok((socket, _)) = listener.accept().await {
                shared.lock().unwrap().connections += 1;
                tokio::spawn(serve(socket, acceptor.clone(), Arc::clone(&shared)));
            }
        });
        Self { url, ca, script }
    }

    pub fn config(&self) -> Config {
        Config::new().endpoint(&self.url).insecure(true).api_token(TOKEN).retry(quick_retry())
    }

    pub async fn client(&self) -> Client {
        Client::connect(&self.config()).await.unwrap()
    }

    pub fn connections(&self) -> usize {
        self.script.lock().unwrap().connections
    }
}

impl Drop for Server {
    fn drop(&mut self) {
        let script = self.script.lock().unwrap();
        let missing = script.steps.iter().map(|step| format!("never came: {}", step.request));
        let faults: Vec<String> = script.faults.iter().cloned().chain(missing).collect();
        if std::thread::panicking() {
            eprintln!("{faults:#?}");
        } else {
            assert!(faults.is_empty(), "{faults:#?}");
        }
    }
}

fn certificates() -> (String, TlsAcceptor) {
    let mut ca = CertificateParams::default();
    ca.is_ca = IsCa::Ca(BasicConstraints::Unconstrained);
    ca.distinguished_name.push(DnType::CommonName, "Test CA");
    let ca = CertifiedIssuer::self_signed(ca, KeyPair::generate().unwrap()).unwrap();
    let key = KeyPair::generate().unwrap();
    let leaf = CertificateParams::new(["127.0.0.1".to_owned()]).unwrap();
    let leaf = leaf.signed_by(&key, &ca).unwrap();
    let config = ServerConfig::builder_with_provider(crypto::aws_lc_rs::default_provider().into())
        .with_safe_default_protocol_versions()
        .unwrap()
        .with_no_client_auth()
        .with_single_cert(
            vec![leaf.der().clone()],
            PrivateKeyDer::Pkcs8(key.serialize_der().into()),
        )
        .unwrap();
    (ca.pem(), Arc::new(config).into())
}

async fn serve(socket: TcpStream, tls: TlsAcceptor, script: Arc<Mutex<Script>>) -> Option<()> {
    socket.set_nodelay(true).ok()?;
    let mut stream = BufReader::new(tls.accept(socket).await.ok()?);
    let mut head = String::new();
    while !head.ends_with("\r\n\r\n") {
        stream.read_line(&mut head).await.ok().filter(|read| *read > 0)?;
    }
    let header = |name: &str| {
        let mut headers = head.lines().filter_map(|line| line.split_once(": "));
        headers.find(|(found, _)| found.eq_ignore_ascii_case(name)).map(|(_, value)| value)
    };
    let mut body = vec![0; header("content-length").map_or(0, |length| length.parse().unwrap())];
    stream.read_exact(&mut body).await.ok()?;
    let line = head.split_once(" HTTP/1.1")?.0.replacen(" /api2/json/", " /", 1);
    let request = format!("{line} {}", String::from_utf8_lossy(&body));

    let step = {
        let mut script = script.lock().unwrap();
        let step = script.steps.pop_front().unwrap_or_default();
        if step.request != request.trim_end() || !head.contains(" /api2/json/") {
            script.faults.push(format!("expected {:?}, got {request:?}", step.request));
        }
        for (name, value) in &step.headers {
            if header(name) != value.as_deref() {
                script.faults.push(format!("{request}: {name} is {:?}", header(name)));
            }
        }
        step
    };
    if let Some(barrier) = &step.barrier {
        barrier.wait().await;
    }
    if let Some(time) = step.advance {
        advance(time).await;
    }
    if step.hangs {
        std::future::pending::<()>().await;
    }
    stream.write_all(step.reply.as_bytes()).await.ok()?;
    stream.shutdown().await.ok()
}
