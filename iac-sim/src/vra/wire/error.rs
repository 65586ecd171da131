//! Refusals, and their bodies.

use serde_json::json;

use super::{extend, new_id};
use crate::server::Response;

pub const JSON: &str = "application/json";

pub type Result<T> = std::result::Result<T, ApiError>;

#[derive(Debug)]
pub struct ApiError {
    pub status: u16,
    /// Empty for a reply without a body.
    pub message: String,
}

impl ApiError {
    pub fn new(status: u16, message: impl Into<String>) -> Self {
        Self { status, message: message.into() }
    }

    pub fn forbidden() -> Self {
        Self::new(403, "")
    }

    pub fn not_found(kind: &str, id: &str) -> Self {
        Self::new(404, format!("{kind} '{id}' not found"))
    }

    pub fn not_simulated(what: &str) -> Self {
        Self::new(501, format!("The simulator does not implement {what}"))
    }

    /// For something that the body names, as opposed to the path.
    pub fn in_body(self) -> Self {
        Self { status: if self.status == 404 { 400 } else { self.status }, ..self }
    }

    pub(crate) fn into_response(self, iaas: bool) -> Response {
        let Self { status, message } = self;
        if message.is_empty() {
            return Response::new(status);
        }
        if message.starts_with('<') {
            return Response::new(status).with_body("text/html", message);
        }
        let mut body = json!({"message": message, "statusCode": status});
        if iaas {
            let kind = "com:vmware:xenon:common:ServiceErrorResponse";
            let more = json!({"errorCode": 0, "serverErrorId": new_id(), "documentKind": kind});
            extend(&mut body, more);
        }
        Response::new(status).with_body(JSON, body.to_string())
    }
}

pub fn bad_request(message: impl Into<String>) -> ApiError {
    ApiError::new(400, message)
}

/// The Go SDK cannot tell an empty string from an absent one, and neither does the server.
pub fn given(text: Option<String>) -> Option<String> {
    text.filter(|text| !text.trim().is_empty())
}

pub fn required(field: &str, text: Option<String>) -> Result<String> {
    given(text).ok_or_else(|| bad_request(format!("'{field}' must not be empty")))
}

impl From<ApiError> for crate::Error {
    fn from(error: ApiError) -> Self {
        Self::Refused(error.message)
    }
}
