//! Why a request got no final answer.

use std::error::Error as StdError;
use std::{fmt, io};

use super::Response;
use crate::text::printable;

/// How far an attempt got, which decides whether to make another.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Fault {
    /// Not sent, and another attempt would end the same way.
    Unsendable,
    /// Not sent, because nothing answers at that address.
    Unreachable,
    /// Not sent, or turned away with nothing done.
    NotPerformed,
    /// Perhaps performed.
    Ambiguous,
    /// Answered, with more than we accept.
    Oversized,
}

/// A request that got no [final](super::Verdict::Final) answer.
///
/// Its text holds no query, header or body.
#[derive(Clone, Debug)]
pub struct Error {
    pub(super) fault: Fault,
    pub(super) summary: String,
    advice: Option<String>,
    pub(super) uncertain: bool,
    response: Option<Box<Response>>,
}

impl Error {
    pub(super) fn new(fault: Fault, summary: impl Into<String>) -> Self {
        Self { fault, summary: summary.into(), advice: None, uncertain: false, response: None }
    }

    pub(super) fn of_response(fault: Fault, response: Response) -> Self {
        let summary = format!("HTTP {} {}", response.status(), printable(response.reason()));
        Self { response: Some(Box::new(response)), ..Self::new(fault, summary.trim_end()) }
    }

    pub(super) fn of_transport(error: reqwest::Error, origin: &str, on_certificate: &str) -> Self {
        let error = error.without_url();
        let cause = causes(&error).last().map(ToString::to_string).unwrap_or_default();
        let cause = printable(&cause);
        let advised = |fault, summary, advice: &str| Self {
            advice: Some(advice.to_owned()),
            ..Self::new(fault, summary)
        };
        if error.is_builder() {
            return Self::new(Fault::Unsendable, format!("the request is not valid: {cause}"));
        }
        if !error.is_connect() {
            let summary = if error.is_timeout() {
                format!("{origin} did not answer in time")
            } else if has_io_fault(&error, io::ErrorKind::UnexpectedEof) {
                format!("the connection to {origin} was lost: the server closed it")
            } else {
                format!("the connection to {origin} was lost: {cause}")
            };
            return Self::new(Fault::Ambiguous, summary);
        }
        match causes(&error).find_map(|cause| cause.downcast_ref::<rustls::Error>()) {
            Some(rustls::Error::InvalidCertificate(_)) => {
                let summary = format!("the certificate of {origin} is not trusted: {cause}");
                return advised(Fault::Unsendable, summary, on_certificate);
            }
            Some(_) => {
                let summary = format!("the TLS handshake with {origin} failed: {cause}");
                let advice = "Check that this port serves HTTPS, in an accepted version of TLS.";
                return advised(Fault::Unsendable, summary, advice);
            }
            None => {}
        }
        let summary = format!("cannot connect to {origin}: {cause}");
        if has_io_fault(&error, io::ErrorKind::ConnectionRefused) {
            let advice = "Check the host and the port, and that the server is running.";
            advised(Fault::Unreachable, summary, advice)
        } else if error.is_dns() || error.is_timeout() {
            let advice = "Check the host's name, and any firewall, VPN or proxy on the way to it.";
            advised(Fault::Unreachable, summary, advice)
        } else {
            Self::new(Fault::NotPerformed, summary)
        }
    }

    /// Whether the request may have changed something all the same. Never true of a read.
    pub fn is_uncertain(&self) -> bool {
        self.uncertain
    }

    /// Whether the fault may pass by itself, as an untrusted certificate will not.
    pub fn is_transient(&self) -> bool {
        !matches!(self.fault, Fault::Unsendable | Fault::Oversized)
    }

    /// The last attempt's reply, if it had one. It holds the server's own explanation.
    pub fn response(&self) -> Option<&Response> {
        self.response.as_deref()
    }
}

fn has_io_fault(error: &reqwest::Error, kind: io::ErrorKind) -> bool {
    causes(error).filter_map(|cause| cause.downcast_ref::<io::Error>()).any(|it| it.kind() == kind)
}

/// `error` and all under it. `io::Error::source` skips the error that it wraps; this does not.
fn causes<'a>(
    error: &'a (dyn StdError + 'static),
) -> impl Iterator<Item = &'a (dyn StdError + 'static)> {
    std::iter::successors(Some(error), |&error| match error.downcast_ref::<io::Error>() {
        Some(error) => error.get_ref().map(|inner| inner as &(dyn StdError + 'static)),
        None => error.source(),
    })
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.summary)?;
        self.advice.iter().try_for_each(|advice| write!(f, "\n{advice}"))
    }
}

impl StdError for Error {}

impl From<Error> for crate::Error {
    fn from(error: Error) -> Self {
        let mut converted = Self::new(error.summary);
        if let Some(advice) = error.advice {
            converted = converted.with_detail(advice);
        }
        if error.uncertain { converted.uncertain() } else { converted }
    }
}
