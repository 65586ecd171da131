//! How to reach a server of Terraform's `http` backend.

use std::fmt;
use std::sync::Arc;
use std::time::Duration;

use base64::prelude::*;
use percent_encoding::percent_decode_str;
use url::Url;

use super::HttpStore;
use super::server::{Route, Server};
use crate::http::{Client, Method, Options, Retry};
use crate::store::settings::Settings;
use crate::store::{Store, address};
use crate::{Error, Result, Secret};

const LARGEST_STATE: usize = 1 << 30;

/// State on a server of Terraform's `http` backend, such as GitLab. It has no workspaces.
///
/// ```
/// use iac_core::store::HttpConfig;
///
/// let store = HttpConfig::gitlab("https://gitlab.example.com/api/v4/projects/7/terraform/state/lab")
///     .basic_auth("gitlab-ci-token", "the job's token")
///     .open()?;
/// # Ok::<(), iac_core::Error>(())
/// ```
#[derive(Clone)]
#[must_use]
pub struct HttpConfig {
    address: String,
    update_method: Method,
    lock: Option<(Method, String)>,
    unlock: Option<(Method, String)>,
    skip_locking: bool,
    login: Option<(String, Secret)>,
    headers: Vec<(String, Secret)>,
    options: Options,
}

impl HttpConfig {
    /// The state is read from `address` by `GET`, and written by `POST`. It reads no environment.
    pub fn new(address: impl Into<String>) -> Self {
        let advice = "Give its CA as client_ca_certificate_pem, or set skip_cert_verification.";
        let options = Options::new().max_response_bytes(LARGEST_STATE).certificate_advice(advice);
        Self {
            address: address.into(),
            update_method: Method::Post,
            lock: None,
            unlock: None,
            skip_locking: false,
            login: None,
            headers: Vec::new(),
            options: options.timeout(Duration::from_secs(300)),
        }
    }

    /// The state at `…/api/v4/projects/ID/terraform/state/NAME`, with GitLab's way of locking.
    pub fn gitlab(address: impl Into<String>) -> Self {
        let address = address.into().trim_end_matches('/').to_owned();
        let lock = format!("{address}/lock");
        Self::new(address).lock(Method::Post, &lock).unlock(Method::Delete, lock)
    }

    /// The method that writes the state.
    pub fn update_method(self, update_method: Method) -> Self {
        Self { update_method, ..self }
    }

    /// The request that takes the lock.
    pub fn lock(self, method: Method, address: impl Into<String>) -> Self {
        Self { lock: Some((method, address.into())), ..self }
    }

    /// The request that frees the lock.
    pub fn unlock(self, method: Method, address: impl Into<String>) -> Self {
        Self { unlock: Some((method, address.into())), ..self }
    }

    /// Accepts a server that has no lock. Nothing then keeps two runs apart.
    pub fn skip_locking(self, skip_locking: bool) -> Self {
        Self { skip_locking, ..self }
    }

    /// Signs in with HTTP's basic authentication.
    pub fn basic_auth(self, username: impl Into<String>, password: impl Into<Secret>) -> Self {
        Self { login: Some((username.into(), password.into())), ..self }
    }

    /// Adds a header to every request.
    pub fn header(mut self, name: impl Into<String>, value: impl Into<Secret>) -> Self {
        self.headers.push((name.into(), value.into()));
        self
    }

    /// Trusts the certificates in `pem` instead of the system's.
    pub fn ca_pem(self, pem: impl Into<Vec<u8>>) -> Self {
        Self { options: self.options.ca_pem(pem), ..self }
    }

    /// Accepts any certificate. Anyone on the network path can then read the credentials.
    pub fn insecure(self, insecure: bool) -> Self {
        Self { options: self.options.insecure(insecure), ..self }
    }

    /// How often and how long to retry.
    pub fn retry(self, retry: Retry) -> Self {
        Self { options: self.options.retry(retry), ..self }
    }

    /// The store. Nothing is sent yet.
    ///
    /// # Errors
    ///
    /// If an address is not valid, or the lock's are missing.
    pub fn open(&self) -> Result<Arc<dyn Store>> {
        let mut secrets: Vec<_> =
            self.headers.iter().map(|(_, value)| value.expose().clone()).collect();
        let mut route = |what, method, text| self.route(what, method, text, &mut secrets);
        let state = route("the address", self.update_method, &self.address)?;
        let locking = match (&self.lock, &self.unlock) {
            (Some(lock), Some(unlock)) => Some((
                route("the lock address", lock.0, &lock.1)?,
                route("the unlock address", unlock.0, &unlock.1)?,
            )),
            (None, None) if self.skip_locking => None,
            _ => {
                return Err(Error::new("the http backend needs lock_address and unlock_address")
                    .with_detail(
                        "For GitLab both are the address with /lock added, with lock_method POST and \
                         unlock_method DELETE. For a server that has no lock, set skip_locking = true.",
                    ));
            }
        };
        Ok(Arc::new(HttpStore(Arc::new(Server { state, locking, secrets }))))
    }

    fn route(
        &self,
        what: &str,
        method: Method,
        text: &str,
        secrets: &mut Vec<String>,
    ) -> Result<Route> {
        let given = address::parse(what, text)?;
        let mut headers = self.headers.clone();
        if let Some((username, password)) = self.login.clone().or_else(|| login_in(&given)) {
            let encoded = BASE64_STANDARD.encode(format!("{username}:{}", password.expose()));
            headers.push(("Authorization".to_owned(), format!("Basic {encoded}").into()));
            secrets.extend([encoded, password.expose().clone()]);
        }
        secrets.extend(given.query_pairs().map(|(_, value)| value.into_owned()));
        let mut url = address::public_part(&given);
        url.set_query(given.query());
        Ok(Route { client: Client::new(&url, &self.options)?, method, url, headers })
    }

    pub(in crate::store) fn from_settings(s: &mut Settings<'_>) -> Result<Self> {
        let mut config = Self::new(s.required("address", &["TF_HTTP_ADDRESS"]));
        config.update_method = method(s, "update_method", "TF_HTTP_UPDATE_METHOD", Method::Post);
        let lock = method(s, "lock_method", "TF_HTTP_LOCK_METHOD", Method::Lock);
        let unlock = method(s, "unlock_method", "TF_HTTP_UNLOCK_METHOD", Method::Unlock);
        config.lock = s.text("lock_address", &["TF_HTTP_LOCK_ADDRESS"]).map(|at| (lock, at));
        config.unlock =
            s.text("unlock_address", &["TF_HTTP_UNLOCK_ADDRESS"]).map(|at| (unlock, at));
        config.skip_locking = s.flag("skip_locking", &[]).unwrap_or(false);
        let password = s.text("password", &["TF_HTTP_PASSWORD"]);
        match s.text("username", &["TF_HTTP_USERNAME"]) {
            Some(username) => config = config.basic_auth(username, password.unwrap_or_default()),
            None if password.is_some() => s.reject("password", "needs a username beside it"),
            None => {}
        }
        config.headers =
            s.members("headers").into_iter().map(|(name, value)| (name, value.into())).collect();
        if let Some(pem) =
            s.text("client_ca_certificate_pem", &["TF_HTTP_CLIENT_CA_CERTIFICATE_PEM"])
        {
            config = config.ca_pem(pem);
        }
        config =
            config.insecure(s.flag("skip_cert_verification", &[]).unwrap_or(false)).retry(retry(s));
        let advice = "Sign in with a password or a header.";
        s.refuse(&["client_certificate_pem", "client_private_key_pem"], advice);
        s.refuse_variables(&["TF_HTTP_CLIENT_CERTIFICATE_PEM"], advice);
        s.finish().map(|()| config)
    }
}

fn login_in(url: &Url) -> Option<(String, Secret)> {
    let decoded = |text| percent_decode_str(text).decode_utf8_lossy().into_owned();
    let (username, password) = (url.username(), url.password().unwrap_or_default());
    (!username.is_empty() || !password.is_empty())
        .then(|| (decoded(username), decoded(password).into()))
}

fn method(s: &mut Settings<'_>, name: &'static str, variable: &str, default: Method) -> Method {
    let known =
        [Method::Post, Method::Put, Method::Patch, Method::Delete, Method::Lock, Method::Unlock];
    let parse =
        |text: &str| known.into_iter().find(|method| method.to_string().eq_ignore_ascii_case(text));
    s.parsed(name, &[variable], "POST, PUT, PATCH, DELETE, LOCK or UNLOCK", parse)
        .unwrap_or(default)
}

fn retry(s: &mut Settings<'_>) -> Retry {
    let mut retry = Retry::new();
    if let Some(most) = s.number("retry_max", &["TF_HTTP_RETRY_MAX"]) {
        retry = retry.attempts(most.saturating_add(1));
    }
    let first = s.number("retry_wait_min", &["TF_HTTP_RETRY_WAIT_MIN"]);
    let longest = s.number("retry_wait_max", &["TF_HTTP_RETRY_WAIT_MAX"]);
    if first.is_some() || longest.is_some() {
        let seconds = |number: u32| Duration::from_secs(number.into());
        retry = retry.delays(seconds(first.unwrap_or(1)), seconds(longest.unwrap_or(30)));
    }
    retry
}

impl fmt::Debug for HttpConfig {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let url = address::parse("", &self.address).ok();
        let shown = url.map(|url| address::public_part(&url).to_string());
        f.debug_struct("HttpConfig").field("address", &shown).finish_non_exhaustive()
    }
}
