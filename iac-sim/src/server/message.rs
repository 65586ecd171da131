//! Requests and responses with their bodies in memory.

use http_body_util::Full;
use hyper::body::Bytes;
use hyper::ext::ReasonPhrase;
use hyper::header::{CONNECTION, HeaderName, HeaderValue};
use hyper::http::request::Parts;
use hyper::{HeaderMap, StatusCode};
use percent_encoding::percent_decode_str;

use super::Blob;

#[derive(Debug)]
pub(crate) struct Request {
    pub method: String,
    pub raw_path: String,
    /// Percent-decoded.
    pub path: String,
    pub query: String,
    pub body: Bytes,
    /// The file of a multipart form, which `body` leaves out.
    pub file: Option<Blob>,
    headers: HeaderMap,
}

impl Request {
    pub(super) fn new(head: Parts, body: Bytes, file: Option<Blob>) -> Self {
        Self {
            method: head.method.to_string(),
            raw_path: head.uri.path().to_owned(),
            path: percent_decode_str(head.uri.path()).decode_utf8_lossy().into_owned(),
            query: head.uri.query().unwrap_or_default().to_owned(),
            body,
            file,
            headers: head.headers,
        }
    }

    pub fn header(&self, name: &str) -> Option<&str> {
        self.headers.get(name)?.to_str().ok()
    }

    pub(super) fn path_below(&self, base: &str) -> &str {
        self.path.strip_prefix(base).unwrap_or(&self.path)
    }
}

#[derive(Debug)]
pub(crate) struct Response {
    pub status: u16,
    /// Replaces the standard reason phrase.
    pub reason: Option<String>,
    pub content_type: Option<String>,
    pub headers: Vec<(&'static str, String)>,
    pub body: String,
}

impl Response {
    pub fn new(status: u16) -> Self {
        Self { status, reason: None, content_type: None, headers: Vec::new(), body: String::new() }
    }

    pub fn with_body(self, content_type: impl Into<String>, body: impl Into<String>) -> Self {
        Self { content_type: Some(content_type.into()), body: body.into(), ..self }
    }

    pub fn with_header(mut self, name: &'static str, value: impl Into<String>) -> Self {
        self.headers.push((name, value.into()));
        self
    }

    pub(super) fn into_http(self, close: bool) -> hyper::Response<Full<Bytes>> {
        let mut response = hyper::Response::new(Full::from(self.body));
        *response.status_mut() =
            StatusCode::from_u16(self.status).unwrap_or(StatusCode::INTERNAL_SERVER_ERROR);
        let reason = self.reason.map(|reason| reason.replace(char::is_control, " "));
        if let Some(Ok(reason)) = reason.map(ReasonPhrase::try_from) {
            response.extensions_mut().insert(reason);
        }
        let content_type = self.content_type.map(|value| ("content-type", value));
        for (name, value) in content_type.into_iter().chain(self.headers) {
            if let (Ok(name), Ok(value)) = (HeaderName::try_from(name), value.try_into()) {
                response.headers_mut().append(name, value);
            }
        }
        if close {
            response.headers_mut().insert(CONNECTION, HeaderValue::from_static("close"));
        }
        response
    }
}
