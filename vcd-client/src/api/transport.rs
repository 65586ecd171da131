//! How a request travels.

use iac_core::Secret;
use iac_core::http::{self, Method, Request, Response};
use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};
use serde_json::Value as Json;
use url::Url;

use super::{Error, Result};

const RESERVED: &AsciiSet = &NON_ALPHANUMERIC.remove(b'-').remove(b'_').remove(b'.');

/// Requests without a session.
pub(super) struct Transport {
    pub http: http::Client,
    pub base: Url,
    pub version: String,
}

impl Transport {
    /// Requests are always built on our own base, since a link may name a host behind a proxy.
    pub(super) fn url(&self, path: &str) -> Url {
        let (path, query) = path.split_once('?').map_or((path, None), |(p, q)| (p, Some(q)));
        let mut url = self.base.clone();
        url.set_path(path);
        url.set_query(query);
        url
    }

    pub(super) fn request(&self, method: Method, path: &str, accept: &str) -> Request {
        Request::new(method, self.url(path))
            .header("Accept", format!("{accept};version={}", self.version))
    }

    pub(super) fn json_request(&self, method: Method, path: &str) -> Request {
        self.request(method, path, "application/json")
    }

    pub(super) async fn send(&self, request: &Request) -> Result<Response> {
        match self.http.send(request).await {
            Ok(response) if response.is_success() => Ok(response),
            Ok(response) => Err(Error::of_response(&response).about(request)),
            Err(error) => Err(Error::of_transport(error, request)),
        }
    }

    pub(super) async fn send_as(&self, token: &Secret, request: &Request) -> Result<Response> {
        let bearer = format!("Bearer {}", token.expose());
        self.send(&request.clone().secret_header("Authorization", bearer)).await
    }
}

pub(super) fn json_of(response: &Response) -> Result<Json> {
    let json = serde_json::from_slice(response.body()).ok().filter(Json::is_object);
    json.ok_or_else(|| Error::unexpected("it is not a JSON object"))
}

/// `text` as one segment of a path, or one value of a query.
pub(super) fn segment(text: &str) -> String {
    utf8_percent_encode(text, RESERVED).to_string()
}
