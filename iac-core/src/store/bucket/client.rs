//! The few requests that a store needs, with errors that hold no credentials.

use std::time::Duration;

use futures_util::{StreamExt, TryStreamExt, stream};
use object_store::client::{HttpError, HttpErrorKind};
use object_store::path::Path;
use object_store::{
    Attribute, Attributes, Certificate, ClientOptions, Error as Failure, GetOptions, GetResult,
    ObjectStore, PutMode, PutOptions, PutPayload, RetryConfig, UpdateVersion,
};
use url::Url;

use super::super::address;
use crate::secret::without_secrets;
use crate::{Error, Result};

/// The metadata that holds a write's unique id. Azure allows no punctuation in its name.
const STAMP: &str = "iacwrite";
/// For a broken connection, after which the library does not always try again. That is routine:
/// MinIO drops the connection of a refused write without saying so, and the next request finds out.
pub(super) const ATTEMPTS: usize = 4;
pub(super) const DEFAULT_RETRIES: u32 = 7;

#[derive(Clone, PartialEq, Eq)]
pub(super) struct Revision {
    version: UpdateVersion,
    /// Unique to each of our writes. Other tools leave none.
    pub stamp: Option<String>,
}

pub(super) struct Object {
    pub bytes: Vec<u8>,
    pub revision: Revision,
}

pub(super) enum Put {
    Written(Revision),
    /// The condition did not hold, and this is there instead.
    Refused(Option<Object>),
}

pub(super) struct Client {
    store: Box<dyn ObjectStore>,
    secrets: Vec<String>,
}

impl Client {
    pub(super) fn new(
        built: Result<impl ObjectStore, Failure>,
        secrets: Vec<String>,
    ) -> Result<Self> {
        let store = built.map_err(|failure| explain(&failure, &secrets))?;
        Ok(Self { store: Box::new(store), secrets })
    }

    pub(super) async fn get(&self, path: &Path) -> Result<Option<Object>> {
        let Some(reply) = self.request(path, GetOptions::default()).await? else { return Ok(None) };
        let revision = revision_of(&reply);
        let bytes = reply.bytes().await.map_err(|failure| self.explain(&failure))?;
        Ok(Some(Object { bytes: bytes.into(), revision }))
    }

    pub(super) async fn revision(&self, path: &Path) -> Result<Option<Revision>> {
        let reply = self.request(path, GetOptions::default().with_head(true)).await?;
        Ok(reply.as_ref().map(revision_of))
    }

    async fn request(&self, path: &Path, options: GetOptions) -> Result<Option<GetResult>> {
        match repeating(|| self.store.get_opts(path, options.clone())).await {
            Ok(reply) => Ok(Some(reply)),
            // A missing bucket reads the same here, and fails the listing or write that follows.
            Err(Failure::NotFound { .. }) => Ok(None),
            Err(failure) => Err(self.explain(&failure)),
        }
    }

    pub(super) async fn list(&self, folder: &Path) -> Result<Vec<Path>> {
        let list = || self.store.list(Some(folder)).map_ok(|object| object.location).try_collect();
        repeating(list).await.map_err(|failure| self.explain(&failure))
    }

    /// Writes if the object is still at `expected`, or absent for `None`.
    pub(super) async fn put_if(
        &self,
        path: &Path,
        bytes: Vec<u8>,
        expected: Option<&Revision>,
    ) -> Result<Put> {
        let stamp = uuid::Uuid::new_v4().simple().to_string();
        let written = |version| Put::Written(Revision { version, stamp: Some(stamp.clone()) });
        let mode = expected.map_or(PutMode::Create, |old| PutMode::Update(old.version.clone()));
        let payload = PutPayload::from(bytes);
        let mut attempts = 0;
        loop {
            attempts += 1;
            let failure = match self.put(path, payload.clone(), mode.clone(), &stamp).await {
                Ok(version) => return Ok(written(version)),
                Err(failure) => failure,
            };
            // A write whose reply was lost is repeated, and then conflicts with itself.
            let found = self.get(path).await.map_err(|_| self.explain(&failure))?;
            let is_ours = |found: &Object| match &found.revision.stamp {
                Some(theirs) => *theirs == stamp,
                None => payload.iter().flatten().eq(&found.bytes),
            };
            let version = found.as_ref().map(|found| &found.revision.version);
            let is_untouched = version == expected.map(|old| &old.version);
            let is_last = attempts == ATTEMPTS;
            match found {
                Some(found) if is_ours(&found) => return Ok(written(found.revision.version)),
                found if !is_untouched || is_last && is_conflict(&failure) => {
                    return Ok(Put::Refused(found));
                }
                _ if is_last || is_denial(&failure) => return Err(self.explain(&failure)),
                _ => {}
            }
        }
    }

    /// Tries to write `bytes` again over the object that holds them, under each false condition.
    pub(super) async fn ignored_condition(
        &self,
        path: &Path,
        bytes: Vec<u8>,
    ) -> Result<Option<&'static str>> {
        let e_tag = Some(format!("\"{}\"", "0".repeat(32)));
        let outdated =
            PutMode::Update(UpdateVersion { e_tag, version: Some((1_u64 << 62).to_string()) });
        for (mode, fault) in [
            (PutMode::Create, "let an object be created twice (If-None-Match)"),
            (outdated, "let an object be replaced that had changed (If-Match)"),
        ] {
            match repeating(|| self.put(path, bytes.clone().into(), mode.clone(), "trial")).await {
                Ok(_) => return Ok(Some(fault)),
                Err(failure) if is_conflict(&failure) => {}
                Err(failure) => return Err(self.explain(&failure)),
            }
        }
        Ok(None)
    }

    /// Finds out by writing an empty object.
    pub(super) async fn may_write(&self, path: &Path) -> Result<bool> {
        match repeating(|| self.put(path, PutPayload::new(), PutMode::Overwrite, "trial")).await {
            Ok(_) => Ok(true),
            Err(Failure::PermissionDenied { .. }) => Ok(false),
            Err(failure) => Err(self.explain(&failure)),
        }
    }

    async fn put(
        &self,
        path: &Path,
        payload: PutPayload,
        mode: PutMode,
        stamp: &str,
    ) -> Result<UpdateVersion, Failure> {
        let attributes = Attributes::from_iter([
            (Attribute::ContentType, "application/json".to_owned()),
            (Attribute::Metadata(STAMP.into()), stamp.to_owned()),
        ]);
        let options = PutOptions { mode, attributes, ..PutOptions::default() };
        self.store.put_opts(path, payload, options).await.map(UpdateVersion::from)
    }

    pub(super) async fn delete(&self, paths: impl IntoIterator<Item = Path>) -> Result<()> {
        let paths: Vec<_> = paths.into_iter().map(Ok).collect();
        let mut outcomes = self.store.delete_stream(stream::iter(paths).boxed());
        while let Some(outcome) = outcomes.next().await {
            match outcome {
                Ok(_) | Err(Failure::NotFound { .. }) => {}
                Err(failure) if is_broken(&failure) => {
                    return Err(self.explain(&failure).uncertain());
                }
                Err(failure) => return Err(self.explain(&failure)),
            }
        }
        Ok(())
    }

    fn explain(&self, failure: &Failure) -> Error {
        explain(failure, &self.secrets)
    }
}

async fn repeating<T, F>(request: impl Fn() -> F) -> Result<T, Failure>
where
    F: Future<Output = Result<T, Failure>>,
{
    for _ in 1..ATTEMPTS {
        match request().await {
            Err(failure) if is_broken(&failure) => {}
            outcome => return outcome,
        }
    }
    request().await
}

fn is_broken(failure: &Failure) -> bool {
    let first: &(dyn std::error::Error + 'static) = failure;
    std::iter::successors(Some(first), |cause| cause.source())
        .filter_map(|cause| cause.downcast_ref::<HttpError>())
        .any(|cause| matches!(cause.kind(), HttpErrorKind::Interrupted | HttpErrorKind::Unknown))
}

fn revision_of(reply: &GetResult) -> Revision {
    let (e_tag, version) = (reply.meta.e_tag.clone(), reply.meta.version.clone());
    let stamp = reply.attributes.get(&Attribute::Metadata(STAMP.into()));
    Revision { version: UpdateVersion { e_tag, version }, stamp: stamp.map(|id| id.to_string()) }
}

fn is_conflict(failure: &Failure) -> bool {
    matches!(failure, Failure::AlreadyExists { .. } | Failure::Precondition { .. })
}

fn is_denial(failure: &Failure) -> bool {
    matches!(failure, Failure::PermissionDenied { .. } | Failure::Unauthenticated { .. })
}

/// Keeps only the code and message of a reply, whose other parts can echo the request's headers.
fn explain(failure: &Failure, secrets: &[String]) -> Error {
    let text = without_secrets(&Error::from_cause(failure).to_string(), secrets);
    let element = |name| {
        let (_, rest) = text.split_once(&format!("<{name}>"))?;
        rest.split(['<', '\n']).next()
    };
    let opening =
        text.split(['<', '\n']).next().map(|start| start.trim_end_matches([':', ' ', '\u{feff}']));
    let parts: Vec<_> =
        [opening, element("Code"), element("Message")].into_iter().flatten().collect();
    Error::new(parts.join(": "))
}

pub(super) fn retries(most: u32) -> RetryConfig {
    let retry_timeout = Duration::from_secs(120);
    RetryConfig { max_retries: most as usize, retry_timeout, ..RetryConfig::default() }
}

/// An address without a scheme is taken for HTTPS, as in Terraform.
pub(super) fn endpoint(text: &str) -> Result<Url> {
    let scheme = if text.contains("://") { "" } else { "https://" };
    let url = address::parse("the endpoint", &format!("{scheme}{text}"))?;
    if address::public_part(&url) != url {
        return Err("the endpoint cannot have a user, a password or a query".into());
    }
    Ok(url)
}

pub(super) fn options(endpoint: Option<&Url>, ca_pem: Option<&[u8]>) -> Result<ClientOptions> {
    // The default limit on a whole request would cut a large state off on a slow line.
    let options = ClientOptions::new()
        .with_timeout(Duration::from_secs(300))
        .with_connect_timeout(Duration::from_secs(10))
        .with_allow_http(endpoint.is_some_and(|url| url.scheme() == "http"));
    let Some(pem) = ca_pem else { return Ok(options) };
    let certificates = Certificate::from_pem_bundle(pem).unwrap_or_default();
    if certificates.is_empty() {
        return Err("the CA is not a certificate in PEM form".into());
    }
    let options = options.with_no_system_certificates(true);
    Ok(certificates.into_iter().fold(options, ClientOptions::with_root_certificate))
}

/// The library panics on a name that does not fit in a URL.
pub(super) fn name<'a>(what: &str, name: &'a str) -> Result<&'a str> {
    let fits = |c: char| c.is_ascii_alphanumeric() || "-._".contains(c);
    if name.starts_with(|c: char| c.is_ascii_alphanumeric()) && name.chars().all(fits) {
        return Ok(name);
    }
    Err(Error::new(format!("{name:?} cannot be the name of {what}"))
        .with_detail("Such a name has only ASCII letters, digits, dots, dashes and underscores."))
}

/// The library panics on a credential that does not fit in a header. One that was read from a file
/// often ends in a line break.
pub(super) fn credential(what: &str, value: &str) -> Result<String> {
    let value = value.trim();
    if value.is_empty() || value.contains(char::is_control) {
        return Err(
            format!("{what} is empty, or has a line break or a control character in it").into()
        );
    }
    Ok(value.to_owned())
}
