//! The client, and the calls that take any path.

use std::fmt;
use std::sync::Arc;

use iac_core::http::{self, Method, Retry};
use serde_json::Value;

use super::auth::Authenticator;
use super::call::{Call, Transport};
use super::reply::Reply;
use super::{Config, Error, Params, Result};

/// A connection to a cluster. Clones share their connections and their login.
#[derive(Clone)]
pub struct Client(Arc<Shared>);

struct Shared {
    transport: Transport,
    authenticator: Authenticator,
    retry: Retry,
    user: Option<String>,
}

impl Client {
    /// Checks `config`, and logs in if it holds a password. Other credentials cost no request.
    ///
    /// # Errors
    ///
    /// If a setting is missing or malformed, or the login fails.
    pub async fn connect(config: &Config) -> Result<Self> {
        let base = config.base_url()?;
        let credentials = config.credentials()?;
        let user = credentials.user();
        let http = http::Client::new(&base, &config.http_options()?).map_err(Error::of_setup)?;
        let transport = Transport { http, base };
        let authenticator =
            Authenticator::start(&transport, credentials, config.second_factor()).await?;
        Ok(Self(Arc::new(Shared { transport, authenticator, retry: config.retry, user })))
    }

    /// Who the client acts as, in the form that tasks record: `user@realm` or `user@realm!token`.
    ///
    /// It is unknown only for a given ticket in an unfamiliar form.
    pub fn user(&self) -> Option<&str> {
        self.0.user.as_deref()
    }

    /// Whether the client may do what Proxmox reserves for `root@pam`. Even root's token may not.
    pub fn is_root(&self) -> bool {
        self.user() == Some("root@pam")
    }

    /// The configured retry limits, for a caller that retries a whole task.
    pub(crate) fn retry(&self) -> Retry {
        self.0.retry
    }

    /// Reads any endpoint, and returns the reply's `data`. Each segment of `path` is escaped.
    ///
    /// ```no_run
    /// # use pve_client::api::{Client, Params, Result};
    /// # async fn example(client: Client) -> Result<()> {
    /// let pool = client.get(&["pools"], &Params::new().with("poolid", "web")).await?;
    /// println!("{}", pool[0]["members"]);
    /// # Ok(())
    /// # }
    /// ```
    pub async fn get(&self, path: &[&str], params: &Params) -> Result<Value> {
        self.untyped(Method::Get, path, params).await
    }

    /// Like [`get`](Self::get), with `POST`.
    pub async fn post(&self, path: &[&str], params: &Params) -> Result<Value> {
        self.untyped(Method::Post, path, params).await
    }

    /// Like [`get`](Self::get), with `PUT`.
    pub async fn put(&self, path: &[&str], params: &Params) -> Result<Value> {
        self.untyped(Method::Put, path, params).await
    }

    /// Like [`get`](Self::get), with `DELETE`.
    pub async fn delete(&self, path: &[&str], params: &Params) -> Result<Value> {
        self.untyped(Method::Delete, path, params).await
    }

    async fn untyped(&self, method: Method, path: &[&str], params: &Params) -> Result<Value> {
        Ok(self.send(Call::new(method, path).params(params.clone())).await?.into_data())
    }

    // Boxed, so that callers' futures stay small and quick to compile.
    pub(super) fn send(
        &self,
        call: Call,
    ) -> std::pin::Pin<Box<dyn Future<Output = Result<Reply>> + Send + '_>> {
        Box::pin(async move {
            let Shared { transport, authenticator, .. } = &*self.0;
            let proof = authenticator.proof(transport).await;
            match transport.send(&call, Some(&proof)).await {
                // Credentials are checked before anything is done, so even a write is safe to repeat.
                Err(error) if error.is_unauthenticated() => {
                    match authenticator.replace(transport, &proof).await? {
                        Some(proof) => transport.send(&call, Some(&proof)).await,
                        None => Err(error),
                    }
                }
                outcome => outcome,
            }
        })
    }
}

impl fmt::Debug for Client {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("Client").field(&self.0.transport.base.as_str()).finish()
    }
}
