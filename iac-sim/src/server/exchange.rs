//! The record of requests: in memory for tests, and in a file for `check-wire`.

use std::fs::{self, File};
use std::io::Write;
use std::path::{Path, PathBuf};
use std::sync::Mutex;
use std::sync::atomic::{AtomicU64, Ordering};

use serde_json::{Value, json};

use super::{Platform, Request, Response, Settings, lock, multipart};
use crate::Error;

const LOG_DIR_VARIABLE: &str = "IAC_SIM_LOG_DIR";

/// One request and how it was answered. Passwords and tickets are masked.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Exchange {
    /// Its place in the order of arrival, from 1.
    pub number: u64,
    /// Such as `POST`.
    pub method: String,
    /// Decoded. On Proxmox it leaves out the API's base: `/nodes/pve1/qemu`.
    pub path: String,
    /// The query string as sent, without the `?`.
    pub query: String,
    /// The request's body as sent, but with only the size of an uploaded file.
    pub body: String,
    /// `None` if a fault closed the connection instead.
    pub status: Option<u16>,
    /// The reason phrase, if it is not the standard one.
    pub reason: Option<String>,
}

impl Exchange {
    /// Whether the method is one that changes things.
    pub fn is_write(&self) -> bool {
        !matches!(self.method.as_str(), "GET" | "HEAD")
    }

    /// A decoded parameter from the query, or from a form, multipart or JSON body. That of an
    /// uploaded file is its name.
    pub fn param(&self, name: &str) -> Option<String> {
        let in_form = |form: &str| {
            let mut pairs = url::form_urlencoded::parse(form.as_bytes());
            pairs.find(|(key, _)| key == name).map(|(_, value)| value.into_owned())
        };
        in_form(&self.query).or_else(|| match serde_json::from_str::<Value>(&self.body) {
            Ok(json) => {
                json.get(name).map(|v| v.as_str().map_or_else(|| v.to_string(), Into::into))
            }
            Err(_) => self.multipart_param(name).or_else(|| in_form(&self.body)),
        })
    }

    fn multipart_param(&self, name: &str) -> Option<String> {
        let parts = multipart::parts(&self.body, self.body.lines().next()?.strip_prefix("--")?);
        let part = parts.iter().find(|part| part.attribute("name") == Some(name))?;
        Some(part.attribute("filename").unwrap_or(part.value).into())
    }
}

#[derive(Debug)]
pub(crate) struct Recorder {
    arrived: AtomicU64,
    exchanges: Mutex<Vec<Exchange>>,
    files: Vec<(PathBuf, File)>,
}

impl Recorder {
    pub(super) fn open(platform: &str, settings: &Settings) -> Result<Self, Error> {
        let mut paths = Vec::from_iter(settings.log_file.clone());
        let folder = std::env::var_os(LOG_DIR_VARIABLE);
        if let Some(folder) = folder.filter(|name| settings.log_to_env_dir && !name.is_empty()) {
            fs::create_dir_all(&folder)
                .map_err(|source| Error::Log { path: folder.clone().into(), source })?;
            // Cargo sets this for tests, so that CI can tell which crate logged nothing.
            let package = std::env::var("CARGO_PKG_NAME").unwrap_or_else(|_| "unknown".into());
            let name = format!("{platform}-{package}-{}.jsonl", uuid::Uuid::new_v4());
            paths.push(Path::new(&folder).join(name));
        }
        let files = paths.into_iter().map(|path| match create_shared(&path) {
            Ok(file) => Ok((path, file)),
            Err(source) => Err(Error::Log { path, source }),
        });
        Ok(Self {
            arrived: AtomicU64::new(0),
            exchanges: Mutex::default(),
            files: files.collect::<Result<_, _>>()?,
        })
    }

    pub(super) fn next_number(&self) -> u64 {
        self.arrived.fetch_add(1, Ordering::Relaxed) + 1
    }

    pub fn arrived(&self) -> u64 {
        self.arrived.load(Ordering::Relaxed)
    }

    pub fn exchanges(&self) -> Vec<Exchange> {
        let mut exchanges = lock(&self.exchanges).clone();
        exchanges.sort_by_key(|exchange| exchange.number);
        exchanges
    }

    pub(super) fn record<P: Platform>(
        &self,
        number: u64,
        request: &Request,
        response: Option<&Response>,
    ) {
        // Response bodies are not kept: listings of a large cluster would fill the memory.
        let exchange = Exchange {
            number,
            method: request.method.clone(),
            path: request.path_below(P::BASE_PATH).to_owned(),
            query: P::redact(&request.query),
            body: P::redact(&String::from_utf8_lossy(&request.body)),
            status: response.map(|response| response.status),
            reason: response.and_then(|response| response.reason.clone()),
        };
        if !self.files.is_empty() {
            self.write(&log_line::<P>(&exchange, request, response));
        }
        lock(&self.exchanges).push(exchange);
    }

    fn write(&self, line: &str) {
        for (path, file) in &self.files {
            if let Err(error) = { file }.write_all(line.as_bytes()) {
                // Nobody is there to take an error, and a short log must not pass for a whole one.
                let _ = writeln!(std::io::stderr(), "iac-sim: {}: {error}", path.display());
            }
        }
    }
}

/// Empties the file and appends to it, so that simulators started together can share it.
fn create_shared(path: &Path) -> std::io::Result<File> {
    // Open until the second handle is: the reader of a pipe must not see its end.
    let _emptied = File::create(path)?;
    File::options().append(true).open(path)
}

fn log_line<P: Platform>(
    exchange: &Exchange,
    request: &Request,
    response: Option<&Response>,
) -> String {
    let separator = if exchange.query.is_empty() { "" } else { "?" };
    let line = json!({
        "platform": P::NAME,
        "number": exchange.number,
        "method": exchange.method,
        "url": format!("{}{separator}{}", request.raw_path, exchange.query),
        "request": {
            "content_type": request.header("content-type").unwrap_or_default(),
            "body": exchange.body,
        },
        "response": response.map(|response| json!({
            "status": response.status,
            "reason": response.reason,
            "content_type": response.content_type.as_deref().unwrap_or_default(),
            "body": P::redact(&response.body),
        })),
    });
    format!("{line}\n")
}
