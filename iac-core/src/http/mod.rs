//! What backends share to talk to a platform: TLS, safe retries, polling and a request log.
//!
//! ```no_run
//! use iac_core::http::{Client, Method, Options, Request};
//!
//! # async fn example() -> iac_core::Result<()> {
//! let endpoint: url::Url = "https://dns.example.com/api/".parse()?;
//! let client = Client::new(&endpoint, &Options::new())?;
//!
//! let request = Request::new(Method::Post, endpoint.join("zones")?)
//!     .secret_header("X-Api-Key", "0123")
//!     .json(&serde_json::json!({ "name": "example.org" }));
//! let response = client.send(&request).await?;
//! assert_eq!(response.status(), 201);
//! # Ok(())
//! # }
//! ```
//!
//! # What is retried
//!
//! | What happened | An idempotent request | Any other |
//! |---|---|---|
//! | It was never sent, or the reply is [`Verdict::NotPerformed`] | retried | retried |
//! | A timeout, a dropped connection, or [`Verdict::Ambiguous`] | retried | an uncertain error |
//! | The certificate is not trusted | an error | an error |
//!
//! A server that refuses connections and has never answered is tried only twice, since the
//! address is probably wrong. One that has answered before gets the whole [`Retry`] budget.
//!
//! # Where requests go
//!
//! A [`Client`] talks to one origin and follows no redirects, so neither a `Location` header nor
//! a link in a reply can carry credentials elsewhere. The usual proxy variables apply, except to
//! loopback addresses.

mod body;
mod client;
mod environment;
mod error;
mod log;
mod options;
mod poll;
mod redact;
mod request;
mod response;
mod retry;
mod trust;

pub use body::Body;
pub use client::Client;
pub use environment::Environment;
pub use error::Error;
pub use log::RequestLog;
pub use options::Options;
pub use poll::poll;
pub use request::{Method, Request};
pub use response::Response;
pub use retry::{Backoff, Retry, Verdict};
pub use trust::{Trust, parse_endpoint};
