//! The client, and the calls that take any path.

use std::fmt;
use std::pin::Pin;
use std::sync::Arc;

use iac_core::http::{self, Method};
use serde::de::DeserializeOwned;
use serde_json::Value as Json;

use super::auth::Authenticator;
use super::call::{Call, Transport};
use super::{Config, Error, Result};

/// A connection to vRA. Clones share their connections and their login.
#[derive(Clone)]
pub struct Client(Arc<Shared>);

struct Shared {
    transport: Transport,
    authenticator: Authenticator,
}

impl Client {
    /// Checks `config`, and logs in unless it holds an access token.
    ///
    /// # Errors
    ///
    /// If a setting is missing or malformed, or the login fails.
    pub async fn connect(config: &Config) -> Result<Self> {
        let (base, account) = (config.base_url()?, config.account()?);
        let http = http::Client::new(&base, &config.http_options()?).map_err(Error::of_setup)?;
        let transport = Transport { http, base };
        let authenticator =
            Authenticator::start(&transport, account, config.renewal_age()?).await?;
        Ok(Self(Arc::new(Shared { transport, authenticator })))
    }

    /// Reads any endpoint. Each segment of `path` is escaped, and `apiVersion` is added.
    ///
    /// ```no_run
    /// # async fn example(client: vra_client::api::Client) -> vra_client::api::Result<()> {
    /// let zones = client.get(&["iaas", "api", "zones"], &[("$top", "10")]).await?;
    /// println!("{}", zones["content"]);
    /// # Ok(())
    /// # }
    /// ```
    pub async fn get(&self, path: &[&str], query: &[(&str, &str)]) -> Result<Json> {
        let call =
            query.iter().fold(Call::get(path), |call, (name, value)| call.query(name, value));
        self.send(&call).await
    }

    /// Like [`get`](Self::get), with `POST`. It is not repeated if it may have taken effect.
    pub async fn post(&self, path: &[&str], body: Json) -> Result<Json> {
        self.send(&Call::post(path).json(body)).await
    }

    pub(super) async fn fetch<T: DeserializeOwned>(&self, call: Call) -> Result<T> {
        call.decode(self.send(&call).await?)
    }

    /// `None` if vRA says that there is no such object.
    pub(super) async fn find<T: DeserializeOwned>(&self, call: Call) -> Result<Option<T>> {
        match self.fetch(call).await {
            Err(error) if error.is_not_found() => Ok(None),
            outcome => outcome.map(Some),
        }
    }

    /// Deletes an object. One that is gone already is no error, so the call can be repeated.
    pub(super) async fn remove(&self, path: &[&str]) -> Result<()> {
        self.find::<Json>(Call::new(Method::Delete, path).repeatable()).await.map(drop)
    }

    // Boxed, so that callers' futures stay small and quick to compile.
    pub(super) fn send<'a>(
        &'a self,
        call: &'a Call,
    ) -> Pin<Box<dyn Future<Output = Result<Json>> + Send + 'a>> {
        Box::pin(async move {
            let Shared { transport, authenticator } = &*self.0;
            let token = authenticator.token(transport).await;
            let refusal = match transport.send(call, Some(&token)).await {
                Err(error) if error.is_unauthenticated() => error,
                outcome => return outcome,
            };
            // The token is checked before anything is done, so even a write is safe to repeat.
            match authenticator.replace(transport, &token).await? {
                Some(token) => transport.send(call, Some(&token)).await,
                None => Err(refusal.with_detail(
                    "The access token is wrong or has expired. A refresh token would be renewed.",
                )),
            }
        })
    }
}

impl fmt::Debug for Client {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("Client").field(&self.0.transport.base.as_str()).finish()
    }
}
