//! Errors, as responses and as the exit status of tasks.

use std::collections::BTreeMap;
use std::fmt;

use serde_json::json;

use crate::server::Response;

pub const JSON: &str = "application/json;charset=UTF-8";

pub type Result<T, E = ApiError> = std::result::Result<T, E>;

/// Returns a 500 with this message, which is how nearly everything fails in Proxmox.
macro_rules! fail {
    ($($message:tt)+) => {
        return Err($crate::pve::wire::error::ApiError::new(500, format!($($message)+)))
    };
}
pub(crate) use fail;

#[derive(Debug)]
pub(crate) struct ApiError {
    pub status: u16,
    message: String,
    by_parameter: BTreeMap<String, String>,
    body: Body,
}

#[derive(Debug)]
enum Body {
    Json,
    Text,
    Empty,
}

impl ApiError {
    pub fn new(status: u16, message: impl Into<String>) -> Self {
        Self { status, message: message.into(), by_parameter: BTreeMap::new(), body: Body::Json }
    }

    pub fn failed(message: impl Into<String>) -> Self {
        Self::new(500, message)
    }

    /// An error of the HTTP layer, which has no JSON envelope.
    pub fn transport(status: u16, message: impl Into<String>) -> Self {
        let body = if matches!(status, 401 | 595..=599) { Body::Empty } else { Body::Text };
        Self { body, ..Self::new(status, message) }
    }

    pub fn parameters(by_parameter: BTreeMap<String, String>) -> Self {
        Self { by_parameter, ..Self::new(400, "Parameter verification failed.") }
    }

    pub fn parameter(name: &str, why: impl Into<String>) -> Self {
        Self::parameters(BTreeMap::from([(name.to_owned(), why.into())]))
    }

    /// For a real feature that a client must not believe to have worked.
    pub fn not_simulated(what: &str) -> Self {
        Self::new(501, format!("{what} is not simulated"))
    }

    pub fn prefixed(self, prefix: impl fmt::Display) -> Self {
        Self::failed(format!("{prefix}{self}"))
    }

    pub fn into_response(self) -> Response {
        let reason = self.message.lines().next().unwrap_or_default().to_owned();
        let (content_type, body) = match self.body {
            Body::Empty => (None, String::new()),
            Body::Text => (Some("text/plain"), self.message),
            Body::Json => {
                let mut body = json!({"data": null, "message": format!("{}\n", self.message)});
                if !self.by_parameter.is_empty() {
                    body["errors"] = json!(self.by_parameter);
                }
                (Some(JSON), body.to_string())
            }
        };
        let content_type = content_type.map(Into::into);
        Response { reason: Some(reason), content_type, body, ..Response::new(self.status) }
    }
}

/// One line, as a task's exit status has it.
impl fmt::Display for ApiError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if !self.by_parameter.is_empty() {
            write!(f, "{} ", self.status)?;
        }
        f.write_str(&self.message.replace('\n', " "))?;
        self.by_parameter
            .iter()
            .try_for_each(|(name, why)| write!(f, " {name}: {}", why.trim_end().replace('\n', " ")))
    }
}

impl From<std::io::Error> for ApiError {
    fn from(error: std::io::Error) -> Self {
        Self::failed(format!("the simulator's temporary file failed - {error}"))
    }
}

impl From<ApiError> for crate::Error {
    fn from(error: ApiError) -> Self {
        Self::Refused(error.to_string())
    }
}
