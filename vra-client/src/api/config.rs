//! Where vRA is and how to log in.

use std::path::PathBuf;
use std::time::Duration;

use iac_core::Secret;
use iac_core::http::{Environment, Options, RequestLog, Retry, Trust, parse_endpoint};
use url::Url;

use super::environment;
use super::login::{Account, Credentials};
use super::{Error, Result};

const CERTIFICATE_ADVICE: &str = "Name the certificate of the server's CA with `ca_file` or \
    VRA_CA_FILE. Or turn verification off with `insecure(true)` or VRA_INSECURE=true.";

/// The settings of a [`Client`](super::Client).
///
/// Building one never fails and opens nothing: mistakes are reported by
/// [`Client::connect`](super::Client::connect). `Debug` shows no credential.
///
/// ```
/// let config = vra_client::api::Config::from_env()
///     .endpoint("https://vra.example.com")
///     .ca_file("company-ca.pem");
/// ```
#[derive(Clone, Debug, Default)]
#[must_use]
pub struct Config {
    // Secret, because a mistaken one may hold a password.
    endpoint: Option<Secret>,
    credentials: Option<Credentials>,
    domain: Option<String>,
    organization: Option<String>,
    renew_after: Option<Duration>,
    trust: Trust,
    timeout: Option<Duration>,
    retry: Retry,
    log: Option<RequestLog>,
    environment: Environment,
}

impl Config {
    /// Empty settings, which ignore the environment.
    pub fn new() -> Self {
        Self::default()
    }

    /// Settings that fall back on the environment, under the Terraform provider's names.
    ///
    /// | Variable | |
    /// |---|---|
    /// | `VRA_URL` | `https://host` |
    /// | `VRA_REFRESH_TOKEN`, or `VRA_REFRESH_TOKEN_FILE`* | the first choice |
    /// | `VRA_ACCESS_TOKEN` | the second choice |
    /// | `VRA_USERNAME`\*, `VRA_PASSWORD`\*, `VRA_DOMAIN`\* | the third choice |
    /// | `VCFA_ORGANIZATION` | the organisation, on VCF Automation |
    /// | `VRA_INSECURE` | `true` accepts any certificate |
    /// | `VRA_CA_FILE`* | the path of a private CA's certificate |
    /// | `VRA_REAUTHORIZE_TIMEOUT` | as [`renew_after`](Self::renew_after), such as `20m` |
    /// | `VRA_API_TIMEOUT` | as [`timeout`](Self::timeout), in seconds |
    ///
    /// Those with a star are our own. An empty variable counts as unset. Whatever is set in code
    /// wins: credentials there replace all those in the environment, and a CA there overrides
    /// `VRA_INSECURE`.
    pub fn from_env() -> Self {
        Self::from_lookup(|name| std::env::var(name).ok())
    }

    /// Like [`from_env`](Self::from_env), with variables from `lookup`.
    pub fn from_lookup(lookup: impl Fn(&str) -> Option<String>) -> Self {
        Self { environment: environment::read(lookup), ..Self::default() }
    }

    /// The server's address, such as `https://vra.example.com`.
    pub fn endpoint(self, endpoint: impl Into<String>) -> Self {
        Self { endpoint: Some(Secret::new(endpoint.into())), ..self }
    }

    /// Logs in with a refresh token, and again whenever the access token runs out.
    pub fn refresh_token(self, token: impl Into<Secret>) -> Self {
        Self { credentials: Some(Credentials::RefreshToken(token.into())), ..self }
    }

    /// Like [`refresh_token`](Self::refresh_token), from a file. If a login brings a new refresh
    /// token, as a service account's may, the file is rewritten with it.
    pub fn refresh_token_file(self, path: impl Into<PathBuf>) -> Self {
        Self { credentials: Some(Credentials::RefreshTokenFile(path.into())), ..self }
    }

    /// Uses an access token obtained elsewhere. It cannot be renewed.
    pub fn access_token(self, token: impl Into<Secret>) -> Self {
        Self { credentials: Some(Credentials::AccessToken(token.into())), ..self }
    }

    /// Logs in with a password, and again whenever the access token runs out.
    pub fn login(self, user: impl Into<String>, password: impl Into<Secret>) -> Self {
        let credentials = Credentials::Password { user: user.into(), password: password.into() };
        Self { credentials: Some(credentials), ..self }
    }

    /// The identity domain for [`login`](Self::login), such as `corp.example.com`.
    pub fn domain(self, domain: impl Into<String>) -> Self {
        Self { domain: Some(domain.into()), ..self }
    }

    /// The organisation's name, which VCF Automation needs and vRA 8 does not.
    pub fn organization(self, name: impl Into<String>) -> Self {
        Self { organization: Some(name.into()), ..self }
    }

    /// Renews the access token at this age. It is always renewed when it expires or is refused.
    pub fn renew_after(self, age: Duration) -> Self {
        Self { renew_after: Some(age), ..self }
    }

    /// Trusts a private CA, given as PEM text, in place of the system's.
    pub fn ca_pem(self, pem: impl Into<Vec<u8>>) -> Self {
        Self { trust: self.trust.ca_pem(pem), ..self }
    }

    /// Trusts the private CA in a PEM file, in place of the system's.
    pub fn ca_file(self, path: impl Into<PathBuf>) -> Self {
        Self { trust: self.trust.ca_file(path), ..self }
    }

    /// Accepts any certificate. Anyone on the network path can then read the credentials.
    pub fn insecure(self, insecure: bool) -> Self {
        Self { trust: self.trust.insecure(insecure), ..self }
    }

    /// How long one attempt at a call may take. The default is a minute.
    pub fn timeout(self, timeout: Duration) -> Self {
        Self { timeout: Some(timeout), ..self }
    }

    /// How often and how long a call is retried, where that is safe.
    pub fn retry(self, retry: Retry) -> Self {
        Self { retry, ..self }
    }

    /// Records every call in `log`. Bodies that can hold inputs are always left out.
    pub fn request_log(self, log: RequestLog) -> Self {
        Self { log: Some(log), ..self }
    }

    pub(super) fn base_url(&self) -> Result<Url> {
        let parsed = match self.endpoint.clone().or_else(|| self.environment.secret("VRA_URL")) {
            Some(endpoint) => base_url(endpoint.expose()),
            None => Err("is not set".to_owned()),
        };
        parsed.map_err(|problem| {
            Error::invalid(format!("the vRA URL {problem}"))
                .with_detail("Write it as https://vra.example.com, with `endpoint` or in VRA_URL.")
        })
    }

    pub(super) fn account(&self) -> Result<Account> {
        let environment = &self.environment;
        Ok(Account {
            credentials: self
                .credentials
                .clone()
                .map_or_else(|| environment::credentials(environment), Ok)?,
            domain: self.domain.clone().or_else(|| environment.text("VRA_DOMAIN")),
            organization: (self.organization.clone())
                .or_else(|| environment.text("VCFA_ORGANIZATION")),
        })
    }

    pub(super) fn renewal_age(&self) -> Result<Option<Duration>> {
        self.renew_after
            .map_or_else(|| environment::renew_after(&self.environment), |age| Ok(Some(age)))
    }

    pub(super) fn http_options(&self) -> Result<Options> {
        let trusted = self.trust.options(&self.environment, "VRA_CA_FILE", "VRA_INSECURE");
        let mut options = trusted
            .map_err(Error::of_setup)?
            .certificate_advice(CERTIFICATE_ADVICE)
            .retry(self.retry);
        if let Some(timeout) = self.timeout.or(environment::timeout(&self.environment)?) {
            options = options.timeout(timeout);
        }
        if let Some(log) = &self.log {
            options = options.log(log.clone());
        }
        Ok(options)
    }
}

fn base_url(endpoint: &str) -> Result<Url, String> {
    let mut url = parse_endpoint(endpoint)?;
    // The services sit at the root, and an address copied from the browser goes further.
    url.set_path("");
    url.set_query(None);
    Ok(url)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_address_from_the_browser_will_do() {
        for ending in ["", "/", "/automation/#/service/catalog", "/automation-ui/?orgId=1"] {
            assert_eq!(base_url(&format!("https://vra{ending}")).unwrap().as_str(), "https://vra/");
        }
    }

    #[test]
    fn bad_addresses_are_explained_and_not_echoed() {
        for (endpoint, problem) in [
            ("marker.example.com", "must start with https://"),
            ("https://admin:marker@vra", "must not hold a user name or password"),
            ("https://vra:marker", "is not a URL"),
        ] {
            let error = Config::new().endpoint(endpoint).base_url().unwrap_err().to_string();
            assert!(error.contains(problem) && !error.contains("marker"), "{error}");
        }
    }

    #[test]
    fn debug_shows_no_credential() {
        let config = Config::from_lookup(|_| Some("marker".to_owned()));
        for config in [
            config.clone().refresh_token("marker").endpoint("https://a:marker@vra"),
            config.clone().access_token("marker"),
            config.login("admin", "marker"),
        ] {
            assert!(!format!("{config:?}").contains("marker"));
        }
    }
}
