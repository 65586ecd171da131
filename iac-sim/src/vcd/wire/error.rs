//! The API's errors, in their XML and JSON forms.

use serde_json::json;

use super::urn;
use super::version::Version;
use super::write::{Element, media_type};
use crate::Error;
use crate::server::Response;

pub type Result<T, E = ApiError> = std::result::Result<T, E>;

const BUSY: &str = "BUSY_ENTITY";
const OVER_LIMIT: &str = "OPERATION_LIMITS_EXCEEDED";
const BUSY_TEXT: &str = "is busy completing an operation";
const OVER_LIMIT_TEXT: &str = "maximum number of simultaneous operations";

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct ApiError {
    pub status: u16,
    pub code: &'static str,
    /// Empty for a reply without a body.
    pub message: String,
    /// The object that is busy, or that was asked for and is not there.
    pub subject: Option<String>,
}

impl ApiError {
    /// The minor code follows from the status and the message, so that injected errors have one.
    pub fn new(status: u16, message: impl Into<String>) -> Self {
        let message = message.into();
        let code = match status {
            _ if message.contains(BUSY) || message.contains(BUSY_TEXT) => BUSY,
            _ if message.contains(OVER_LIMIT) || message.contains(OVER_LIMIT_TEXT) => OVER_LIMIT,
            400 => "BAD_REQUEST",
            401 => "UNAUTHORIZED",
            403 => "ACCESS_TO_RESOURCE_IS_FORBIDDEN",
            404 => "RESOURCE_NOT_FOUND",
            405 => "METHOD_NOT_ALLOWED",
            406 => "NOT_ACCEPTABLE",
            409 => "CONFLICT",
            415 => "UNSUPPORTED_MEDIA_TYPE",
            503 => "SERVICE_UNAVAILABLE",
            _ => "INTERNAL_SERVER_ERROR",
        };
        Self { status, code, message, subject: None }
    }

    pub fn bare(status: u16) -> Self {
        Self::new(status, "")
    }

    pub fn bad(message: impl Into<String>) -> Self {
        Self { code: "BAD_REQUEST", ..Self::new(400, message) }
    }

    pub fn internal(message: impl Into<String>) -> Self {
        let error = Self::new(500, message);
        if error.is_busy() { Self { status: 400, ..error } } else { error }
    }

    pub fn unknown_path() -> Self {
        Self::new(404, "Resource not found")
    }

    /// Deleted, or never there: the API does not say which.
    pub fn no_access(id: &str) -> Self {
        let entity = format!("com.vmware.vcloud.entity.{}:{}", urn::kind(id), urn::uuid(id));
        let error = Self::new(403, format!("No access to entity \"({entity})\"."));
        Self { subject: Some(id.to_owned()), ..error }
    }

    pub fn busy(id: &str, name: &str) -> Self {
        let entity = format!("com.vmware.vcloud.entity.{}:{}", urn::kind(id), urn::uuid(id));
        let error = Self::new(400, format!("The entity {name} ({entity}) {BUSY_TEXT}."));
        Self { subject: Some(id.to_owned()), ..error }
    }

    pub fn over_limit(org: &str) -> Self {
        Self::new(
            400,
            format!("The {OVER_LIMIT_TEXT} for organization \"{org}\" has been reached."),
        )
    }

    pub fn duplicate(name: &str) -> Self {
        Self {
            code: "DUPLICATE_NAME",
            ..Self::bad(format!("The VCD entity {name} already exists."))
        }
    }

    pub fn stop_the_vm(name: &str, reason: &str) -> Self {
        Self::bad(format!(
            "The requested operation could not be executed on VM \"{name}\": {reason}. \
             Stop the VM and try again."
        ))
    }

    pub fn stop_the_vapp(name: &str) -> Self {
        let message = format!(
            "The requested operation could not be executed on vApp \"{name}\". \
             Stop the vApp and try again."
        );
        Self::new(409, message)
    }

    pub fn is_busy(&self) -> bool {
        [BUSY, OVER_LIMIT].contains(&self.code)
    }

    pub fn element(&self, request_id: &str) -> Element {
        Element::new("Error")
            .attr("majorErrorCode", self.status)
            .attr("message", format_args!("[ {request_id} ] {}", self.message))
            .attr("minorErrorCode", self.code)
    }

    pub(crate) fn into_response(self, as_json: bool, version: Version) -> Response {
        let (response, request_id) = (Response::new(self.status), uuid::Uuid::new_v4().to_string());
        if self.message.is_empty() {
            response
        } else if as_json {
            let message = format!("[ {request_id} ] {}", self.message);
            let body = json!({"minorErrorCode": self.code, "message": message, "stackTrace": null});
            response.with_body(format!("application/json;version={version}"), body.to_string())
        } else {
            let content_type = format!("{};version={version}", media_type("error"));
            response.with_body(content_type, self.element(&request_id).into_document())
        }
    }
}

impl From<ApiError> for Error {
    fn from(error: ApiError) -> Self {
        Self::Refused(error.message)
    }
}

/// Refuses a request with 400 unless the condition holds.
macro_rules! require {
    ($condition:expr, $($message:tt)+) => {
        let holds: bool = $condition;
        if !holds {
            return Err($crate::vcd::wire::error::ApiError::bad(format!($($message)+)));
        }
    };
}
pub(crate) use require;
