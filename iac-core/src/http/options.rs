//! How a client connects.

use std::time::Duration;

use super::{RequestLog, Retry};

/// The settings of a [`Client`](super::Client).
#[derive(Clone, Debug)]
#[must_use]
pub struct Options {
    pub(super) ca_pem: Option<Vec<u8>>,
    pub(super) insecure: bool,
    pub(super) require_tls13: bool,
    pub(super) certificate_advice: String,
    pub(super) connect_timeout: Duration,
    pub(super) timeout: Duration,
    pub(super) max_response_bytes: usize,
    pub(super) retry: Retry,
    pub(super) log: Option<RequestLog>,
}

impl Default for Options {
    fn default() -> Self {
        Self {
            ca_pem: None,
            insecure: false,
            require_tls13: false,
            certificate_advice: "Give the certificate of the server's CA with the `ca_pem` \
                                 option, or turn verification off with `insecure`."
                .to_owned(),
            connect_timeout: Duration::from_secs(10),
            timeout: Duration::from_secs(60),
            max_response_bytes: 64 << 20,
            retry: Retry::new(),
            log: None,
        }
    }
}

impl Options {
    /// The defaults: the system's CAs, and the limits given with each setter.
    pub fn new() -> Self {
        Self::default()
    }

    /// Trusts only the certificates in `pem`, and not the system's CAs.
    pub fn ca_pem(mut self, pem: impl Into<Vec<u8>>) -> Self {
        self.ca_pem = Some(pem.into());
        self
    }

    /// Accepts any certificate. Anyone on the network path can then read the credentials.
    pub fn insecure(mut self, insecure: bool) -> Self {
        self.insecure = insecure;
        self
    }

    /// Refuses TLS 1.2. Older versions are always refused.
    pub fn require_tls13(mut self, required: bool) -> Self {
        self.require_tls13 = required;
        self
    }

    /// What to tell a user whose server is not trusted, in the names of the backend's options.
    pub fn certificate_advice(mut self, advice: impl Into<String>) -> Self {
        self.certificate_advice = advice.into();
        self
    }

    /// How long making a connection may take. The default is 10 seconds.
    pub fn connect_timeout(mut self, timeout: Duration) -> Self {
        self.connect_timeout = timeout;
        self
    }

    /// How long one attempt may take, to the end of the reply. The default is a minute.
    pub fn timeout(mut self, timeout: Duration) -> Self {
        self.timeout = timeout;
        self
    }

    /// The largest reply to accept. The default is 64 MiB.
    pub fn max_response_bytes(mut self, bytes: usize) -> Self {
        self.max_response_bytes = bytes;
        self
    }

    /// How often and how long to retry.
    pub fn retry(mut self, retry: Retry) -> Self {
        self.retry = retry;
        self
    }

    /// Records every attempt in `log`.
    pub fn log(mut self, log: RequestLog) -> Self {
        self.log = Some(log);
        self
    }
}
