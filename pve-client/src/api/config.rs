//! Where the cluster is and how to log in.

use std::path::PathBuf;
use std::time::Duration;

use iac_core::Secret;
use iac_core::http::{Environment, Options, RequestLog, Retry, Trust, parse_endpoint};
use url::Url;

use super::auth::Credentials;
use super::{Error, Result};

const VARIABLES: [&str; 10] = [
    "PROXMOX_VE_ENDPOINT",
    "PROXMOX_VE_API_TOKEN",
    "PROXMOX_VE_AUTH_TICKET",
    "PROXMOX_VE_CSRF_PREVENTION_TOKEN",
    "PROXMOX_VE_USERNAME",
    "PROXMOX_VE_PASSWORD",
    "PROXMOX_VE_OTP",
    "PROXMOX_VE_INSECURE",
    "PROXMOX_VE_MIN_TLS",
    "PROXMOX_VE_CA_FILE",
];

const CERTIFICATE_ADVICE: &str = "Copy /etc/pve/pve-root-ca.pem from a node and name it with \
    `ca_file` or PROXMOX_VE_CA_FILE, and use a host name or address that the certificate lists. \
    Or turn verification off with `insecure(true)` or PROXMOX_VE_INSECURE=true.";

/// The settings of a [`Client`](super::Client).
///
/// Building one never fails and opens nothing: mistakes are reported by
/// [`Client::connect`](super::Client::connect). `Debug` shows no credential.
///
/// ```
/// let config = pve_client::api::Config::from_env()
///     .endpoint("https://pve.example.com:8006")
///     .ca_file("pve-root-ca.pem");
/// ```
#[derive(Clone, Debug, Default)]
#[must_use]
pub struct Config {
    // Secret, because a mistaken one may hold a password.
    endpoint: Option<Secret>,
    credentials: Option<Credentials>,
    otp: Option<Secret>,
    trust: Trust,
    timeout: Option<Duration>,
    pub(super) retry: Retry,
    log: Option<RequestLog>,
    environment: Environment,
}

fn credentials_in(environment: &Environment) -> Result<Credentials> {
    let secret = |name| environment.secret(&format!("PROXMOX_VE_{name}"));
    if let Some(token) = secret("API_TOKEN") {
        return Ok(Credentials::Token(token));
    }
    let ticket = (secret("AUTH_TICKET"), secret("CSRF_PREVENTION_TOKEN"));
    let login = (environment.text("PROXMOX_VE_USERNAME"), secret("PASSWORD"));
    let (set, missing) = match (ticket, login) {
        ((Some(ticket), Some(csrf)), _) => return Ok(Credentials::Ticket { ticket, csrf }),
        (_, (Some(user), Some(password))) => return Ok(Credentials::Login { user, password }),
        (_, (Some(_), None)) => ("USERNAME", "PASSWORD"),
        (_, (None, Some(_))) => ("PASSWORD", "USERNAME"),
        ((Some(_), None), _) => ("AUTH_TICKET", "CSRF_PREVENTION_TOKEN"),
        ((None, Some(_)), _) => ("CSRF_PREVENTION_TOKEN", "AUTH_TICKET"),
        _ => {
            return Err(Error::invalid("no Proxmox credentials are set").with_detail(
                "Set PROXMOX_VE_API_TOKEN, or PROXMOX_VE_USERNAME and PROXMOX_VE_PASSWORD, \
                 for `from_env` to read. In code, use `api_token` or `login`.",
            ));
        }
    };
    Err(Error::invalid(format!("PROXMOX_VE_{set} is set, but PROXMOX_VE_{missing} is not")))
}

impl Config {
    /// Empty settings, which ignore the environment.
    pub fn new() -> Self {
        Self::default()
    }

    /// Settings that fall back on the environment, under the bpg Terraform provider's names.
    ///
    /// | `PROXMOX_VE_` or `PM_VE_`, then | |
    /// |---|---|
    /// | `ENDPOINT` | `https://host:8006/` |
    /// | `API_TOKEN` | `user@realm!name=secret`; the first choice |
    /// | `AUTH_TICKET`, `CSRF_PREVENTION_TOKEN` | the second choice |
    /// | `USERNAME`, `PASSWORD`, `OTP` | the third choice |
    /// | `INSECURE` | `true` or `1` accepts any certificate |
    /// | `MIN_TLS` | `1.3` refuses TLS 1.2 |
    /// | `CA_FILE` | the path of a private CA's certificate; our own addition |
    ///
    /// An empty variable counts as unset. Whatever is set in code wins: credentials there replace
    /// all those in the environment, and a CA there overrides `INSECURE`.
    pub fn from_env() -> Self {
        Self::from_lookup(|name| std::env::var(name).ok())
    }

    /// Like [`from_env`](Self::from_env), with variables from `lookup`.
    pub fn from_lookup(lookup: impl Fn(&str) -> Option<String>) -> Self {
        let under_either_prefix = |name: &str| {
            let value = lookup(name).filter(|value| !value.is_empty());
            value.or_else(|| lookup(&name.replace("PROXMOX_VE_", "PM_VE_")))
        };
        Self { environment: Environment::read(&VARIABLES, under_either_prefix), ..Self::default() }
    }

    /// The address of any node, such as `https://pve.example.com:8006`.
    pub fn endpoint(mut self, endpoint: impl Into<String>) -> Self {
        self.endpoint = Some(Secret::new(endpoint.into()));
        self
    }

    /// Uses an API token, written `user@realm!name=secret`.
    pub fn api_token(mut self, token: impl Into<Secret>) -> Self {
        self.credentials = Some(Credentials::Token(token.into()));
        self
    }

    /// Logs in as `user@realm`. The ticket is renewed as it ages, and replaced if it is refused.
    pub fn login(mut self, user: impl Into<String>, password: impl Into<Secret>) -> Self {
        self.credentials =
            Some(Credentials::Login { user: user.into(), password: password.into() });
        self
    }

    /// The second factor for [`login`](Self::login): a TOTP code, or `recovery:KEY` and the like.
    pub fn otp(mut self, code: impl Into<Secret>) -> Self {
        self.otp = Some(code.into());
        self
    }

    /// Uses a ticket obtained elsewhere, and renews it as it ages.
    pub fn ticket(mut self, ticket: impl Into<Secret>, csrf_token: impl Into<Secret>) -> Self {
        self.credentials =
            Some(Credentials::Ticket { ticket: ticket.into(), csrf: csrf_token.into() });
        self
    }

    /// Trusts a private CA, given as PEM text.
    pub fn ca_pem(self, pem: impl Into<Vec<u8>>) -> Self {
        Self { trust: self.trust.ca_pem(pem), ..self }
    }

    /// Trusts the private CA in a PEM file, such as a copy of `/etc/pve/pve-root-ca.pem`.
    pub fn ca_file(self, path: impl Into<PathBuf>) -> Self {
        Self { trust: self.trust.ca_file(path), ..self }
    }

    /// Accepts any certificate. Anyone on the network path can then read the credentials.
    pub fn insecure(self, insecure: bool) -> Self {
        Self { trust: self.trust.insecure(insecure), ..self }
    }

    /// How long one attempt at a request may take. The default is a minute.
    pub fn timeout(mut self, timeout: Duration) -> Self {
        self.timeout = Some(timeout);
        self
    }

    /// How often and how long a request is retried, where that is safe.
    pub fn retry(mut self, retry: Retry) -> Self {
        self.retry = retry;
        self
    }

    /// Records every request in `log`.
    pub fn request_log(mut self, log: RequestLog) -> Self {
        self.log = Some(log);
        self
    }

    /// The URL that ends in `/api2/json`.
    pub(super) fn base_url(&self) -> Result<Url> {
        let endpoint =
            self.endpoint.clone().or_else(|| self.environment.secret("PROXMOX_VE_ENDPOINT"));
        let parsed = match endpoint {
            Some(endpoint) => base_url(endpoint.expose()),
            None => Err("is not set".to_owned()),
        };
        parsed.map_err(|problem| {
            Error::invalid(format!("the Proxmox endpoint {problem}")).with_detail(
                "Write it as https://pve.example.com:8006/, with `endpoint` or in \
                 PROXMOX_VE_ENDPOINT.",
            )
        })
    }

    pub(super) fn credentials(&self) -> Result<Credentials> {
        self.credentials.clone().map_or_else(|| credentials_in(&self.environment), Ok)?.checked()
    }

    pub(super) fn second_factor(&self) -> Option<Secret> {
        self.otp.clone().or_else(|| self.environment.secret("PROXMOX_VE_OTP"))
    }

    pub(super) fn http_options(&self) -> Result<Options> {
        let require_tls13 = match self.environment.text("PROXMOX_VE_MIN_TLS").as_deref() {
            None | Some("1.0" | "1.1" | "1.2") => false,
            Some("1.3") => true,
            Some(_) => return Err(Error::invalid("PROXMOX_VE_MIN_TLS must be 1.2 or 1.3")),
        };
        let trusted =
            self.trust.options(&self.environment, "PROXMOX_VE_CA_FILE", "PROXMOX_VE_INSECURE");
        let mut options = trusted
            .map_err(Error::of_setup)?
            .require_tls13(require_tls13)
            .certificate_advice(CERTIFICATE_ADVICE)
            .retry(self.retry);
        if let Some(timeout) = self.timeout {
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
    if url.query().is_some() {
        return Err("must not have a query".to_owned());
    }
    let path = url.path().trim_end_matches('/');
    let prefix = path.strip_suffix("/api2/json").or(path.strip_suffix("/api2")).unwrap_or(path);
    url.set_path(&format!("{prefix}/api2/json"));
    Ok(url)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn env(variables: &[(&str, &str)]) -> Config {
        Config::from_lookup(|name| {
            variables.iter().find(|(found, _)| *found == name).map(|(_, value)| value.to_string())
        })
    }

    #[test]
    fn endpoints_in_every_usual_spelling() {
        for ending in ["", "/", "/api2", "/api2/json", "/api2/json/", "/#v1:0:18"] {
            let url = base_url(&format!("https://pve:8006{ending}")).unwrap();
            assert_eq!(url.as_str(), "https://pve:8006/api2/json");
        }
        assert_eq!(base_url("https://[::1]/pve/").unwrap().as_str(), "https://[::1]/pve/api2/json");
    }

    #[test]
    fn bad_endpoints_are_explained_and_not_echoed() {
        for (endpoint, problem) in [
            ("marker:8006", "must start with https://"),
            ("http://marker:8006", "must start with https://"),
            ("https://root:marker@pve", "must not hold a user name or password"),
            ("https://pve/?marker", "must not have a query"),
            ("https://pve:marker", "is not a URL"),
        ] {
            let error = Config::new().endpoint(endpoint).base_url().unwrap_err().to_string();
            assert!(error.contains(problem) && !error.contains("marker"), "{error}");
        }
    }

    #[test]
    fn what_is_missing_is_named() {
        let problem = |variables| env(variables).credentials().unwrap_err().to_string();
        assert!(env(&[]).base_url().unwrap_err().to_string().contains("PROXMOX_VE_ENDPOINT"));
        assert!(problem(&[("PROXMOX_VE_API_TOKEN", "")]).contains("Set PROXMOX_VE_API_TOKEN"));
        assert!(problem(&[("PM_VE_USERNAME", "a@pve")]).ends_with("PROXMOX_VE_PASSWORD is not"));
        assert!(problem(&[("PM_VE_AUTH_TICKET", "t")]).ends_with("CSRF_PREVENTION_TOKEN is not"));
    }

    #[test]
    fn code_wins_then_token_then_ticket_then_password() {
        let all = [
            ("PROXMOX_VE_API_TOKEN", "a@pve!t=s"),
            ("PROXMOX_VE_AUTH_TICKET", "t"),
            ("PROXMOX_VE_CSRF_PREVENTION_TOKEN", "c"),
            ("PROXMOX_VE_USERNAME", "a@pve"),
            ("PROXMOX_VE_PASSWORD", "p"),
            ("PM_VE_ENDPOINT", "https://old"),
            ("PROXMOX_VE_ENDPOINT", "https://new"),
        ];
        assert!(matches!(env(&all).credentials(), Ok(Credentials::Token(_))));
        assert!(matches!(env(&all[1..]).credentials(), Ok(Credentials::Ticket { .. })));
        assert!(matches!(env(&all[2..]).credentials(), Ok(Credentials::Login { .. })));
        assert_eq!(env(&all).base_url().unwrap().host_str(), Some("new"));
        assert_eq!(env(&all[..6]).base_url().unwrap().host_str(), Some("old"));

        let explicit = env(&all).login("b@pam", "q").endpoint("https://code");
        assert!(matches!(explicit.credentials(), Ok(Credentials::Login { .. })));
        assert_eq!(explicit.base_url().unwrap().host_str(), Some("code"));
    }

    #[test]
    fn debug_shows_no_credential() {
        let config = Config::from_lookup(|_| Some("marker".to_owned())).otp("marker");
        for config in [
            config.clone().api_token("marker").endpoint("https://a:marker@pve"),
            config.clone().login("a@pve", "marker"),
            config.ticket("marker", "marker"),
        ] {
            assert!(!format!("{config:?}").contains("marker"));
        }
    }
}
