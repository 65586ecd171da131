//! The four requests of Terraform's `http` protocol.

use base64::prelude::*;
use md5::{Digest, Md5};
use serde_json::Value as Json;
use url::Url;

use crate::http::{Client, Method, Request, Response};
use crate::secret::without_secrets;
use crate::store::LockInfo;
use crate::{Error, Result, Secret};

const LONGEST_MESSAGE: usize = 300;

pub(super) struct Route {
    pub client: Client,
    pub method: Method,
    pub url: Url,
    pub headers: Vec<(String, Secret)>,
}

impl Route {
    fn request(&self, method: Method) -> Request {
        let request = Request::new(method, self.url.clone()).sensitive();
        let headers = self.headers.iter();
        headers.fold(request, |request, (name, value)| request.secret_header(name, value.expose()))
    }

    fn sending(&self, json: &[u8]) -> Request {
        let checksum = BASE64_STANDARD.encode(Md5::digest(json));
        self.request(self.method).body("application/json", json).header("Content-MD5", checksum)
    }
}

pub(super) struct Server {
    pub state: Route,
    /// To lock, and to unlock.
    pub locking: Option<(Route, Route)>,
    pub secrets: Vec<String>,
}

impl Server {
    pub(super) async fn get(&self) -> Result<Vec<u8>> {
        let request = self.state.request(Method::Get);
        let response = self.state.client.send(&request).await?;
        match response.status() {
            200 => Ok(response.body().to_vec()),
            204 | 404 => Ok(Vec::new()),
            _ => Err(self.refusal(&request, &response)),
        }
    }

    /// Is not repeated once it may have arrived, since the lock could be lost by then.
    pub(super) async fn put(&self, snapshot: &[u8], lock_id: &str) -> Result<()> {
        let id = self.locking.as_ref().map(|_| ("ID", lock_id));
        let request = self.state.sending(snapshot).query(id);
        let response = self.state.client.send(&request).await?;
        if response.is_success() { Ok(()) } else { Err(self.refusal(&request, &response)) }
    }

    /// Takes the lock, or finds that `info` has it already. Otherwise it returns the holder.
    pub(super) async fn lock(&self, info: &LockInfo) -> Result<Option<LockInfo>> {
        let Some((route, _)) = &self.locking else { return Ok(None) };
        let request = route.sending(&serde_json::to_vec(info)?).idempotent(true);
        let response = route.client.send(&request).await?;
        match response.status() {
            200..300 => Ok(None),
            409 | 423 => {
                let holder = LockInfo::parse(response.body()).unwrap_or_default();
                Ok(Some(holder).filter(|holder| holder.id != info.id))
            }
            _ => Err(self.refusal(&request, &response)),
        }
    }

    pub(super) async fn unlock(&self, info: &LockInfo) -> Result<()> {
        let Some((_, route)) = &self.locking else { return Ok(()) };
        let request = route.sending(&serde_json::to_vec(info)?).idempotent(true);
        let response = route.client.send(&request).await?;
        if response.is_success() { Ok(()) } else { Err(self.refusal(&request, &response)) }
    }

    /// Quotes only a JSON reply's own message, since any other text could echo the state.
    fn refusal(&self, request: &Request, response: &Response) -> Error {
        let body: Json = serde_json::from_slice(response.body()).unwrap_or_default();
        let message = body["message"].as_str().or(body["error"].as_str());
        let message = without_secrets(message.unwrap_or(response.reason()), &self.secrets);
        let message: String = message.chars().take(LONGEST_MESSAGE).collect();
        let error = Error::new(format!("{request}: HTTP {}: {message}", response.status()));
        match response.status() {
            401 | 403 => {
                error.with_detail("Check the username and password, and what they may do.")
            }
            404 | 405 => error.with_detail("Check the address and its method."),
            _ => error,
        }
    }
}
