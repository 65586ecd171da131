//! The request log.

use std::fs::{File, OpenOptions};
use std::io::Write;
use std::path::Path;
use std::sync::{Arc, Mutex, PoisonError};
use std::time::{Duration, SystemTime};

use serde_json::{Map, Value, json};

use super::redact::{self, HIDDEN};
use super::{Error, Request, Response};
use crate::Context;

/// A file that gets one line of JSON for each attempt: method, URL, headers, status and time.
///
/// Headers and query parameters are redacted when they are marked as secret or named like a
/// credential. Bodies are left out unless asked for.
#[derive(Clone, Debug)]
pub struct RequestLog {
    file: Arc<Mutex<File>>,
    bodies: bool,
}

impl RequestLog {
    /// Appends to the file at `path`. A new one is readable only by its owner.
    pub fn open(path: impl AsRef<Path>) -> crate::Result<Self> {
        let path = path.as_ref();
        let mut options = OpenOptions::new();
        options.create(true).append(true);
        #[cfg(unix)]
        std::os::unix::fs::OpenOptionsExt::mode(&mut options, 0o600);
        let file = options.open(path).context(format!("opening the log {}", path.display()))?;
        Ok(Self { file: Arc::new(Mutex::new(file)), bodies: false })
    }

    /// Also records form, JSON and XML bodies, without the fields that are named like credentials.
    ///
    /// A secret under an innocent name, such as a password in a description, is recorded unless
    /// its request is [sensitive](Request::sensitive).
    #[must_use]
    pub fn with_bodies(mut self) -> Self {
        self.bodies = true;
        self
    }

    pub(super) fn record(
        &self,
        request: &Request,
        outcome: &Result<Response, Error>,
        took: Duration,
    ) {
        let url = match request.url.query() {
            None => request.url.path().to_owned(),
            Some(_) if request.sensitive => format!("{}?{HIDDEN}", request.url.path()),
            Some(query) => format!("{}?{}", request.url.path(), redact::form(query.as_bytes())),
        };
        let with_body = self.bodies && !request.sensitive;
        let mut sent = request.headers.iter().map(|header| {
            (header.name.as_str(), if header.secret { HIDDEN } else { header.value.as_str() })
        });
        let mut line = json!({
            "time": httpdate::fmt_http_date(SystemTime::now()),
            "ms": took.as_millis() as u64,
            "method": request.method.to_string(),
            "url": url,
            "request": message(&mut sent, &request.body, with_body),
        });
        if let Some(body) = &request.stream {
            line["request"]["bytes"] = body.size().into();
        }
        match outcome {
            Ok(response) => {
                line["response"] = message(&mut response.headers(), response.body(), with_body);
                line["response"]["status"] = response.status().into();
            }
            Err(error) => line["error"] = error.summary.as_str().into(),
        }
        // A full disk must not turn a request that succeeded into one that failed.
        let mut file = self.file.lock().unwrap_or_else(PoisonError::into_inner);
        let _ = file.write_all(format!("{line}\n").as_bytes());
    }
}

fn message(headers: &mut dyn Iterator<Item = (&str, &str)>, body: &[u8], with_body: bool) -> Value {
    let mut shown = Map::new();
    let mut content_type = "";
    for (name, value) in headers {
        if name.eq_ignore_ascii_case("content-type") {
            content_type = value;
        } else {
            shown.insert(name.to_ascii_lowercase(), redact::header(name, value).into());
        }
    }
    let mut message = json!({"headers": shown, "content_type": content_type, "bytes": body.len()});
    if with_body {
        message["body"] = redact::body(content_type, body).into();
    }
    message
}
