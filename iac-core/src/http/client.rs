//! Sending a request, and the one retry loop.

use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, OnceLock};
use std::time::{Duration, Instant};

use hyper::ext::ReasonPhrase;
use url::{Host, Origin, Url};

use super::error::Fault;
use super::{Error, Method, Options, Request, Response, Verdict};
use crate::Context;

/// Shorter than any common server's. A write sent on a connection just as the server closes it
/// cannot be told from one whose reply was lost.
const IDLE_CONNECTION_LIFETIME: Duration = Duration::from_secs(3);

const ATTEMPTS_AT_FIRST_CONTACT: u32 = 2;

/// A pool of connections to one server. Clones share it.
#[derive(Clone, Debug)]
pub struct Client(Arc<Shared>);

#[derive(Debug)]
struct Shared {
    transport: reqwest::Client,
    origin: Origin,
    options: Options,
    has_answered: AtomicBool,
}

impl Client {
    /// A client for the scheme, host and port of `endpoint`. Nothing is sent yet.
    ///
    /// # Errors
    ///
    /// If `endpoint` is not HTTP or HTTPS, or the CA is not a PEM certificate.
    pub fn new(endpoint: &Url, options: &Options) -> crate::Result<Self> {
        if !matches!(endpoint.scheme(), "http" | "https") {
            return Err("the endpoint must start with https:// or http://".into());
        }
        let mut builder = reqwest::Client::builder()
            .user_agent(concat!("iac-core/", env!("CARGO_PKG_VERSION")))
            .tls_backend_rustls()
            .tls_danger_accept_invalid_certs(options.insecure)
            // HTTP/2 has no reason phrase.
            .http1_only()
            .redirect(reqwest::redirect::Policy::none())
            .retry(reqwest::retry::never())
            .connect_timeout(options.connect_timeout)
            .pool_idle_timeout(IDLE_CONNECTION_LIFETIME);
        if is_loopback(endpoint) {
            builder = builder.no_proxy();
        }
        if options.require_tls13 {
            builder = builder.tls_version_min(reqwest::tls::Version::TLS_1_3);
        }
        if let Some(pem) = &options.ca_pem {
            let certificates = reqwest::Certificate::from_pem_bundle(pem).unwrap_or_default();
            if certificates.is_empty() {
                return Err(crate::Error::new("the CA is not a certificate in PEM form")
                    .with_detail("It should start with \"-----BEGIN CERTIFICATE-----\"."));
            }
            builder = builder.tls_certs_only(certificates);
        }
        Ok(Self(Arc::new(Shared {
            transport: builder.build().context("setting up TLS")?,
            origin: endpoint.origin(),
            options: options.clone(),
            has_answered: AtomicBool::new(false),
        })))
    }

    /// Sends `request`, retrying where that is safe, and judges replies by [`Verdict::of`].
    ///
    /// # Errors
    ///
    /// If no attempt got a final answer. A final answer is `Ok` whatever its status.
    pub async fn send(&self, request: &Request) -> Result<Response, Error> {
        self.send_judged(request, &Verdict::of).await
    }

    /// Like [`send`](Self::send), for a platform with its own ways of saying "busy" or "no".
    ///
    /// `judge` sees each reply once, so it can also report what is being waited for.
    pub async fn send_judged(
        &self,
        request: &Request,
        judge: &(dyn Fn(&Response) -> Verdict + Sync),
    ) -> Result<Response, Error> {
        let mut backoff = request.retry.unwrap_or(self.0.options.retry).start();
        let mut maybe_performed = false;
        loop {
            let mut error = match self.attempt(request).await {
                Ok(response) => match judge(&response) {
                    Verdict::Final => return Ok(response),
                    Verdict::NotPerformed => Error::of_response(Fault::NotPerformed, response),
                    Verdict::Ambiguous => Error::of_response(Fault::Ambiguous, response),
                },
                Err(error) => error,
            };
            maybe_performed |= matches!(error.fault, Fault::Ambiguous | Fault::Oversized);
            let worth_repeating = match error.fault {
                Fault::Unsendable | Fault::Oversized => false,
                Fault::Unreachable => {
                    self.0.has_answered.load(Ordering::Relaxed)
                        || backoff.attempts() < ATTEMPTS_AT_FIRST_CONTACT
                }
                Fault::NotPerformed => true,
                Fault::Ambiguous => request.idempotent,
            };
            let asked = error.response().and_then(Response::retry_after).unwrap_or_default();
            if !(worth_repeating && backoff.pause_at_least(asked).await) {
                error.uncertain = maybe_performed && !request.method.only_reads();
                error.summary = match backoff.attempts() {
                    1 => format!("{request}: {}", error.summary),
                    attempts => format!("{request}: {} ({attempts} attempts)", error.summary),
                };
                return Err(error);
            }
        }
    }

    async fn attempt(&self, request: &Request) -> Result<Response, Error> {
        if request.url.origin() != self.0.origin {
            let [asked, ours] =
                [&request.url.origin(), &self.0.origin].map(Origin::ascii_serialization);
            let summary = format!("not sent to {asked}, because the endpoint is {ours}");
            return Err(Error::new(Fault::Unsendable, summary));
        }
        let started = Instant::now();
        let outcome = self.exchange(request).await;
        if let Some(log) = &self.0.options.log {
            log.record(request, &outcome, started.elapsed());
        }
        outcome
    }

    async fn exchange(&self, request: &Request) -> Result<Response, Error> {
        let Shared { transport, origin, options, has_answered } = &*self.0;
        let unreadable = Arc::new(OnceLock::<String>::new());
        let failed = |error| match unreadable.get() {
            // A body that is shorter than its stated length is no request.
            Some(fault) => Error::new(Fault::Unsendable, fault),
            None => {
                let origin = origin.ascii_serialization();
                Error::of_transport(error, &origin, &options.certificate_advice)
            }
        };
        let mut builder = transport
            .request(request.method.to_reqwest(), request.url.clone())
            .timeout(request.timeout.unwrap_or(options.timeout));
        for header in &request.headers {
            builder = builder.header(&header.name, &header.value);
        }
        if let Some(body) = &request.stream {
            let unsendable = |error| Error::new(Fault::Unsendable, format!("{error}"));
            builder = builder.body(body.open(unreadable.clone()).map_err(unsendable)?);
        } else if !request.body.is_empty() {
            builder = builder.body(request.body.clone());
        } else if matches!(request.method, Method::Post | Method::Put | Method::Patch) {
            // Some proxies answer 411 without it.
            builder = builder.header("Content-Length", "0");
        }

        let mut reply = builder.send().await.map_err(failed)?;
        has_answered.store(true, Ordering::Relaxed);
        let mut body = Vec::new();
        while let Some(chunk) = reply.chunk().await.map_err(failed)? {
            if body.len() + chunk.len() > options.max_response_bytes {
                let summary = format!("the reply is over {} bytes", options.max_response_bytes);
                return Err(Error::new(Fault::Oversized, summary));
            }
            body.extend_from_slice(&chunk);
        }

        let text = |bytes| String::from_utf8_lossy(bytes).into_owned();
        // hyper keeps the phrase only where it differs from the standard one.
        let reason = match reply.extensions().get::<ReasonPhrase>() {
            Some(phrase) => text(phrase.as_bytes()),
            None => reply.status().canonical_reason().unwrap_or_default().to_owned(),
        };
        let headers = reply.headers().iter();
        let headers = headers.map(|(name, value)| (name.to_string(), text(value.as_bytes())));
        Ok(Response { status: reply.status().as_u16(), reason, headers: headers.collect(), body })
    }
}

fn is_loopback(url: &Url) -> bool {
    match url.host() {
        Some(Host::Ipv4(address)) => address.is_loopback(),
        Some(Host::Ipv6(address)) => address.to_canonical().is_loopback(),
        Some(Host::Domain(name)) => {
            name.trim_end_matches('.').rsplit('.').next() == Some("localhost")
        }
        None => false,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn loopback_is_known_in_every_spelling() {
        let loopback = |host| is_loopback(&format!("https://{host}/").parse().unwrap());
        for host in ["127.0.0.1", "127.9.9.9", "[::1]", "[::ffff:127.0.0.1]", "LocalHost."] {
            assert!(loopback(host), "{host}");
        }
        for host in ["192.0.2.1", "localhost.example.com", "notlocalhost"] {
            assert!(!loopback(host), "{host}");
        }
    }
}
