//! A request, as a value that can be sent more than once.

use std::fmt;
use std::time::Duration;

use url::{Url, form_urlencoded};

use super::{Body, Retry};

/// An HTTP method.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
#[allow(missing_docs)]
pub enum Method {
    Get,
    Head,
    Post,
    Put,
    Patch,
    Delete,
    Lock,
    Unlock,
}

impl Method {
    pub(super) fn only_reads(self) -> bool {
        matches!(self, Self::Get | Self::Head)
    }

    pub(super) fn to_reqwest(self) -> reqwest::Method {
        match self {
            Self::Get => reqwest::Method::GET,
            Self::Head => reqwest::Method::HEAD,
            Self::Post => reqwest::Method::POST,
            Self::Put => reqwest::Method::PUT,
            Self::Patch => reqwest::Method::PATCH,
            Self::Delete => reqwest::Method::DELETE,
            Self::Lock => reqwest::Method::from_bytes(b"LOCK").expect("a valid name"),
            Self::Unlock => reqwest::Method::from_bytes(b"UNLOCK").expect("a valid name"),
        }
    }
}

impl fmt::Display for Method {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.to_reqwest().as_str())
    }
}

#[derive(Clone)]
pub(super) struct Header {
    pub(super) name: String,
    pub(super) value: String,
    pub(super) secret: bool,
}

/// One request. `Display` and `Debug` show only its method and path.
#[derive(Clone)]
#[must_use]
pub struct Request {
    pub(super) method: Method,
    pub(super) url: Url,
    pub(super) headers: Vec<Header>,
    pub(super) body: Vec<u8>,
    pub(super) stream: Option<Body>,
    pub(super) idempotent: bool,
    pub(super) sensitive: bool,
    pub(super) timeout: Option<Duration>,
    pub(super) retry: Option<Retry>,
}

impl Request {
    /// A request with no headers and no body.
    pub fn new(method: Method, url: Url) -> Self {
        Self {
            method,
            url,
            headers: Vec::new(),
            body: Vec::new(),
            stream: None,
            idempotent: method.only_reads(),
            sensitive: false,
            timeout: None,
            retry: None,
        }
    }

    /// Adds `pairs` to the query, escaped.
    pub fn query<'a>(mut self, pairs: impl IntoIterator<Item = (&'a str, &'a str)>) -> Self {
        for (name, value) in pairs {
            self.url.query_pairs_mut().append_pair(name, value);
        }
        self
    }

    /// Sets a header, replacing any of that name.
    pub fn header(self, name: &str, value: impl Into<String>) -> Self {
        self.with_header(name, value.into(), false)
    }

    /// Sets a header whose value is never logged.
    pub fn secret_header(self, name: &str, value: impl Into<String>) -> Self {
        self.with_header(name, value.into(), true)
    }

    fn with_header(mut self, name: &str, value: String, secret: bool) -> Self {
        self.headers.retain(|header| !header.name.eq_ignore_ascii_case(name));
        self.headers.push(Header { name: name.to_owned(), value, secret });
        self
    }

    /// Sends `body`, such as an XML document, as it is.
    pub fn body(mut self, content_type: &str, body: impl Into<Vec<u8>>) -> Self {
        (self.body, self.stream) = (body.into(), None);
        self.header("Content-Type", content_type)
    }

    /// Sends `body` while reading it. It is never logged, and may need a [timeout](Self::timeout).
    pub fn stream(mut self, content_type: &str, body: Body) -> Self {
        (self.body, self.stream) = (Vec::new(), Some(body));
        self.header("Content-Type", content_type)
    }

    /// Sends `pairs` as a URL-encoded form.
    pub fn form<'a>(self, pairs: impl IntoIterator<Item = (&'a str, &'a str)>) -> Self {
        let form = form_urlencoded::Serializer::new(String::new()).extend_pairs(pairs).finish();
        self.body("application/x-www-form-urlencoded", form)
    }

    /// Sends `value` as JSON.
    pub fn json(self, value: &serde_json::Value) -> Self {
        self.body("application/json", value.to_string())
    }

    /// Says whether sending this twice does no more than sending it once.
    ///
    /// Only `GET` and `HEAD` are assumed to be so: on many platforms `PUT` and `DELETE` start a
    /// task or allocate something.
    pub fn idempotent(mut self, idempotent: bool) -> Self {
        self.idempotent = idempotent;
        self
    }

    /// Keeps the query, the body and the reply's body out of the request log.
    pub fn sensitive(mut self) -> Self {
        self.sensitive = true;
        self
    }

    /// Replaces the client's timeout, for this request.
    pub fn timeout(mut self, timeout: Duration) -> Self {
        self.timeout = Some(timeout);
        self
    }

    /// Replaces the client's retry limits, for this request.
    pub fn retry(mut self, retry: Retry) -> Self {
        self.retry = Some(retry);
        self
    }
}

impl fmt::Display for Request {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} {}", self.method, self.url.path())
    }
}

impl fmt::Debug for Request {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Request({self})")
    }
}
