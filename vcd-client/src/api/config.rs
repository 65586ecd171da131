//! Where the server is and how to log in.

use std::path::PathBuf;
use std::time::Duration;

use iac_core::Secret;
use iac_core::http::{Environment, Options, RequestLog, Retry, Trust, parse_endpoint};
use url::Url;

use super::auth::Credentials;
use super::{Error, Result};

const DEFAULT_BUSY_WAIT: Duration = Duration::from_secs(600);
const DEFAULT_TIMEOUT: Duration = Duration::from_secs(600);
const DEFAULT_LOG_FILE: &str = "vcd-requests.log";

/// A vApp is sent whole, at about 40 kB a VM.
const LARGEST_REPLY: usize = 256 << 20;

const CERTIFICATE_ADVICE: &str = "Name the certificate of the server's CA with `ca_file` or \
    VCD_CA_FILE. Or turn verification off with `insecure(true)` or \
    VCD_ALLOW_UNVERIFIED_SSL=true.";

const VARIABLES: [&str; 17] = [
    "VCD_URL",
    "VCD_ORG",
    "VCD_SYS_ORG",
    "VCD_VDC",
    "VCD_USER",
    "VCD_PASSWORD",
    "VCD_TOKEN",
    "VCD_API_TOKEN",
    "VCD_API_TOKEN_FILE",
    "VCD_SA_TOKEN_FILE",
    "VCD_AUTH_TYPE",
    "VCD_ALLOW_UNVERIFIED_SSL",
    "VCD_CA_FILE",
    "VCD_MAX_RETRY_TIMEOUT",
    "VCD_API_LOGGING",
    "VCD_API_LOGGING_FILE",
    "VCD_IMPORT_SEPARATOR",
];

/// The settings of a [`Client`](super::Client).
///
/// Building one never fails and opens nothing: mistakes are reported by
/// [`Client::connect`](super::Client::connect). `Debug` shows no credential.
#[derive(Clone, Debug, Default)]
#[must_use]
pub struct Config {
    // Secret, because a mistaken one may hold a password.
    endpoint: Option<Secret>,
    org: Option<String>,
    vdc: Option<String>,
    user: Option<String>,
    password: Option<Secret>,
    token: Option<Credentials>,
    trust: Trust,
    max_retry_timeout: Option<Duration>,
    timeout: Option<Duration>,
    retry: Retry,
    logging: Option<bool>,
    logging_file: Option<PathBuf>,
    log: Option<RequestLog>,
    import_separator: Option<String>,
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
    /// | `VCD_URL`, `VCD_ORG`, `VCD_VDC` | where to work |
    /// | `VCD_SA_TOKEN_FILE` | a service account's token file; the first choice |
    /// | `VCD_API_TOKEN_FILE`, `VCD_API_TOKEN` | an API token; the second and third |
    /// | `VCD_TOKEN` | a bearer token; the fourth |
    /// | `VCD_USER`, `VCD_PASSWORD` | the last |
    /// | `VCD_AUTH_TYPE` | picks one of these, if several are set |
    /// | `VCD_ALLOW_UNVERIFIED_SSL` | `true` accepts any certificate |
    /// | `VCD_CA_FILE` | the path of a private CA's certificate; our own addition |
    /// | `VCD_MAX_RETRY_TIMEOUT` | seconds to wait for a busy entity |
    /// | `VCD_API_LOGGING`, `VCD_API_LOGGING_FILE` | the request log |
    /// | `VCD_IMPORT_SEPARATOR` | what joins the names in an import id |
    ///
    /// An empty variable counts as unset. Whatever is set in code wins.
    pub fn from_env() -> Self {
        Self::from_lookup(|name| std::env::var(name).ok())
    }

    /// Like [`from_env`](Self::from_env), with variables from `lookup`.
    pub fn from_lookup(lookup: impl Fn(&str) -> Option<String>) -> Self {
        Self { environment: Environment::read(&VARIABLES, lookup), ..Self::default() }
    }

    /// The server's address, such as `https://vcd.example.com/api`.
    pub fn endpoint(self, endpoint: impl Into<String>) -> Self {
        Self { endpoint: Some(Secret::new(endpoint.into())), ..self }
    }

    /// What joins the names in an import id. The default is a dot.
    pub fn import_separator(self, separator: impl Into<String>) -> Self {
        Self { import_separator: Some(separator.into()).filter(|it| !it.is_empty()), ..self }
    }

    /// The organization to log in to.
    pub fn org(self, name: impl Into<String>) -> Self {
        Self { org: Some(name.into()), ..self }
    }

    /// The virtual data center that resources are made in. It may be left out if there is only one.
    pub fn vdc(self, name: impl Into<String>) -> Self {
        Self { vdc: Some(name.into()), ..self }
    }

    /// Logs in with a password, and again whenever the session expires.
    pub fn login(self, user: impl Into<String>, password: impl Into<Secret>) -> Self {
        self.user(user).password(password)
    }

    /// Half of [`login`](Self::login), for a password that comes from the environment.
    pub fn user(self, name: impl Into<String>) -> Self {
        Self { user: Some(name.into()), ..self }
    }

    /// The other half, for a user that comes from the environment.
    pub fn password(self, password: impl Into<Secret>) -> Self {
        Self { password: Some(password.into()), token: None, ..self }
    }

    /// Logs in with an API token.
    pub fn api_token(self, token: impl Into<Secret>) -> Self {
        Self { token: Some(Credentials::ApiToken(token.into())), ..self }
    }

    /// Logs in with the API token that a JSON file holds as `refresh_token`.
    pub fn api_token_file(self, path: impl Into<PathBuf>) -> Self {
        Self { token: Some(Credentials::ApiTokenFile(path.into())), ..self }
    }

    /// Logs in as a service account. Its token works once, so each login rewrites the file.
    pub fn service_account_token_file(self, path: impl Into<PathBuf>) -> Self {
        Self { token: Some(Credentials::ServiceAccount(path.into())), ..self }
    }

    /// Uses the token of an open session, which cannot be renewed.
    pub fn access_token(self, token: impl Into<Secret>) -> Self {
        Self { token: Some(Credentials::Bearer(token.into())), ..self }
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

    /// How long to wait for an entity that another task holds. The default is ten minutes.
    pub fn max_retry_timeout(self, timeout: Duration) -> Self {
        Self { max_retry_timeout: Some(timeout), ..self }
    }

    /// How long one attempt at a request may take. The default is ten minutes.
    pub fn timeout(self, timeout: Duration) -> Self {
        Self { timeout: Some(timeout), ..self }
    }

    /// How often and how long a request is retried after a passing fault, where that is safe.
    pub fn retry(self, retry: Retry) -> Self {
        Self { retry, ..self }
    }

    /// Records every request, without its secrets, in the [`logging_file`](Self::logging_file).
    pub fn logging(self, enabled: bool) -> Self {
        Self { logging: Some(enabled), ..self }
    }

    /// Where [`logging`](Self::logging) goes. The default is `vcd-requests.log`.
    pub fn logging_file(self, path: impl Into<PathBuf>) -> Self {
        Self { logging_file: Some(path.into()), ..self }
    }

    /// Records every request in a log that is open already.
    pub fn request_log(self, log: RequestLog) -> Self {
        Self { log: Some(log), ..self }
    }

    pub(super) fn base_url(&self) -> Result<Url> {
        let url = self.endpoint.clone().or_else(|| self.environment.secret("VCD_URL"));
        url.map_or(Err("is not set".to_owned()), |url| base_url(url.expose())).map_err(|problem| {
            Error::invalid(format!("the Cloud Director URL {problem}")).with_detail(
                "Write it as https://vcd.example.com/api, with `endpoint` or in VCD_URL.",
            )
        })
    }

    pub(super) fn org_name(&self) -> Result<String> {
        let org =
            self.org.clone().or_else(|| self.environment.text("VCD_ORG")).ok_or_else(|| {
                Error::invalid("no organization is set").with_detail("Use `org`, or set VCD_ORG.")
            })?;
        let login_org = self.environment.text("VCD_SYS_ORG").unwrap_or_else(|| org.clone());
        // A system administrator's queries list nothing, which would read as "everything is gone".
        if login_org.eq_ignore_ascii_case("system") || !login_org.eq_ignore_ascii_case(&org) {
            return Err(Error::invalid(format!("a login to {login_org:?} is not supported"))
                .with_detail("Use an account of the tenant itself, and unset VCD_SYS_ORG."));
        }
        Ok(org)
    }

    pub(crate) fn vdc_name(&self) -> Option<String> {
        self.vdc.clone().or_else(|| self.environment.text("VCD_VDC"))
    }

    pub(crate) fn separator(&self) -> String {
        let chosen = self.import_separator.clone();
        chosen.or_else(|| self.environment.text("VCD_IMPORT_SEPARATOR")).unwrap_or(".".to_owned())
    }

    pub(super) fn credentials(&self) -> Result<Credentials> {
        if let Some(token) = &self.token {
            return Ok(token.clone());
        }
        if self.user.is_some() || self.password.is_some() {
            return self.password_login();
        }
        let file = |name| self.environment.text(name).map(PathBuf::from);
        let tokens = [
            (
                "service_account_token_file",
                file("VCD_SA_TOKEN_FILE").map(Credentials::ServiceAccount),
            ),
            ("api_token_file", file("VCD_API_TOKEN_FILE").map(Credentials::ApiTokenFile)),
            ("api_token", self.environment.secret("VCD_API_TOKEN").map(Credentials::ApiToken)),
            ("token", self.environment.secret("VCD_TOKEN").map(Credentials::Bearer)),
        ];
        let Some(chosen) = self.environment.text("VCD_AUTH_TYPE") else {
            return tokens
                .into_iter()
                .find_map(|(_, token)| token)
                .map_or_else(|| self.password_login(), Ok);
        };
        match tokens.iter().find(|(name, _)| *name == chosen) {
            Some((_, token)) => token.clone().ok_or_else(|| {
                Error::invalid(format!("VCD_AUTH_TYPE is {chosen}, but no such token is set"))
            }),
            None if chosen == "integrated" => self.password_login(),
            None => {
                let names = tokens.iter().map(|(name, _)| *name).chain(["integrated"]);
                Err(Error::invalid(format!("VCD_AUTH_TYPE {chosen:?} is not supported"))
                    .with_detail(iac_core::text::choices(&chosen, names)))
            }
        }
    }

    fn password_login(&self) -> Result<Credentials> {
        let user = self.user.clone().or_else(|| self.environment.text("VCD_USER"));
        let problem =
            match (user, self.password.clone().or_else(|| self.environment.secret("VCD_PASSWORD")))
            {
                (Some(user), Some(password)) => {
                    return Ok(Credentials::Password { user, password });
                }
                (Some(_), None) => "a Cloud Director user is set, but no password",
                (None, Some(_)) => "a Cloud Director password is set, but no user",
                (None, None) => "no Cloud Director credentials are set",
            };
        Err(Error::invalid(problem).with_detail(
            "Set VCD_USER and VCD_PASSWORD, or VCD_API_TOKEN, for `from_env` to read. In code, use \
             `login` or `api_token`.",
        ))
    }

    pub(super) fn busy_wait(&self) -> Result<Duration> {
        if let Some(timeout) = self.max_retry_timeout {
            return Ok(timeout);
        }
        let parse = |text: &str| text.parse().ok().map(Duration::from_secs);
        let given = self.environment.parsed("VCD_MAX_RETRY_TIMEOUT", "a number of seconds", parse);
        Ok(given.map_err(Error::of_core)?.unwrap_or(DEFAULT_BUSY_WAIT))
    }

    pub(super) fn http_options(&self) -> Result<Options> {
        let options = self
            .trust
            .options(&self.environment, "VCD_CA_FILE", "VCD_ALLOW_UNVERIFIED_SSL")
            .map_err(Error::of_core)?
            .certificate_advice(CERTIFICATE_ADVICE)
            .timeout(self.timeout.unwrap_or(DEFAULT_TIMEOUT))
            .max_response_bytes(LARGEST_REPLY)
            .retry(self.retry);
        Ok(self.open_log().map_err(Error::of_core)?.into_iter().fold(options, Options::log))
    }

    fn open_log(&self) -> iac_core::Result<Option<RequestLog>> {
        if self.log.is_some()
            || !self.logging.map_or_else(|| self.environment.flag("VCD_API_LOGGING"), Ok)?
        {
            return Ok(self.log.clone());
        }
        let named = self.logging_file.clone();
        let path =
            named.or_else(|| self.environment.text("VCD_API_LOGGING_FILE").map(PathBuf::from));
        Ok(Some(RequestLog::open(path.unwrap_or_else(|| DEFAULT_LOG_FILE.into()))?))
    }
}

fn base_url(text: &str) -> Result<Url, String> {
    let mut url = parse_endpoint(text)?;
    // The API is always at the root, also for an address that was copied from the portal.
    url.set_path("/");
    url.set_query(None);
    Ok(url)
}
