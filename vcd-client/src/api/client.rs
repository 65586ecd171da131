//! The client: a session, and the kinds of request that it sends.

use std::fmt;
use std::sync::Arc;
use std::time::Duration;

use futures_util::future::BoxFuture;
use iac_core::http::{self, Method, Request, Response};
use serde_json::Value as Json;

use super::auth::Session;
use super::ids::Id;
use super::transport::{Transport, json_of};
use super::xml::Element;
use super::{Config, Error, Named, OrgId, Result, Task, TaskId, json};

/// Cloud Director 10.4.
const OLDEST_VERSION: (u32, u32) = (37, 0);
/// The version whose schemas the documents follow.
const PREFERRED_VERSION: (u32, u32) = (37, 1);

/// A session with one organization. Clones share their connections and their login.
#[derive(Clone)]
pub struct Client(Arc<Shared>);

struct Shared {
    transport: Transport,
    session: Session,
    org: Named<OrgId>,
    busy_wait: Duration,
    newest_version: (u32, u32),
}

impl Transport {
    async fn send_in(&self, session: &Session, request: &Request) -> Result<Response> {
        let token = session.token().await?;
        match self.send_as(&token, request).await {
            // The session is checked before anything is done, so even a write is safe to repeat.
            Err(error) if error.is_unauthenticated() => {}
            outcome => return outcome,
        }
        let token = session.renew(self, &token).await?;
        self.send_as(&token, request).await.map_err(|error| match error.is_unauthenticated() {
            true => error.with_detail(session.explain_refusal()),
            false => error,
        })
    }
}

impl Client {
    /// Agrees on an API version, and logs in.
    ///
    /// # Errors
    ///
    /// If a setting is missing or malformed, the server is older than 10.4, or the login fails.
    pub async fn connect(config: &Config) -> Result<Self> {
        let (base, org, credentials) =
            (config.base_url()?, config.org_name()?, config.credentials()?);
        let busy_wait = config.busy_wait()?;
        let http = http::Client::new(&base, &config.http_options()?).map_err(Error::of_core)?;
        let mut transport = Transport { http, base, version: String::new() };

        let request = Request::new(Method::Get, transport.url("api/versions"));
        let versions =
            xml_of(&request.to_string(), &transport.send(&request).await?, "SupportedVersions")?;
        transport.version = choose_version(&versions).map_err(|error| error.about(&request))?;
        let newest_version = offered_versions(&versions).max().unwrap_or_default();
        let session = Session::open(&transport, org.clone(), credentials).await?;

        let current = transport.json_request(Method::Get, "cloudapi/1.0.0/sessions/current");
        let reply = json_of(&transport.send_in(&session, &current).await?);
        let found = reply.and_then(|reply| json::decode::<Named<OrgId>>(reply["org"].clone()));
        let found = found.map_err(|error| error.about(&current))?;
        if !found.name.eq_ignore_ascii_case(&org) {
            return Err(Error::invalid(format!(
                "the credentials belong to the organization {:?}, not to {org:?}",
                found.name
            )));
        }
        Ok(Self(Arc::new(Shared { transport, session, org: found, busy_wait, newest_version })))
    }

    /// The organization that the session belongs to.
    pub fn org(&self) -> &Named<OrgId> {
        &self.0.org
    }

    /// The API version in use, such as `37.1`.
    pub fn api_version(&self) -> &str {
        &self.0.transport.version
    }

    pub(crate) fn newest_api_version(&self) -> (u32, u32) {
        self.0.newest_version
    }

    pub(super) fn busy_wait(&self) -> Duration {
        self.0.busy_wait
    }

    pub(super) fn href(&self, path: &str) -> String {
        self.0.transport.url(path).into()
    }

    // Boxed, so that callers' futures stay small and quick to compile.
    fn send(&self, request: Request) -> BoxFuture<'_, Result<Response>> {
        Box::pin(async move { self.0.transport.send_in(&self.0.session, &request).await })
    }

    fn xml_request(&self, method: Method, path: &str) -> Request {
        let request = self.0.transport.request(method, path, "application/*+xml");
        // VMs carry scripts and guest properties, whose secrets no name gives away.
        if path.starts_with("api/vApp") { request.sensitive() } else { request }
    }

    /// Reads the document at `path`, whose root has to be `root`.
    pub(super) async fn get(&self, path: &str, root: &str) -> Result<Element> {
        let request = self.xml_request(Method::Get, path);
        xml_of(&request.to_string(), &self.send(request.clone()).await?, root)
    }

    /// Sends a change, with its body's media type as in `recomposeVAppParams`.
    pub(super) async fn submit(
        &self,
        method: Method,
        path: &str,
        body: Option<(&str, Element)>,
        root: &str,
    ) -> Result<Element> {
        let mut request = self.xml_request(method, path);
        if let Some((kind, body)) = body {
            request = request
                .body(&format!("application/vnd.vmware.vcloud.{kind}+xml"), body.document()?);
        }
        let subject = request.to_string();
        xml_of(&subject, &self.send(request).await?, root).map_err(|error| error.uncertain_if(true))
    }

    /// Sends a change whose reply is a task.
    pub(super) async fn start(
        &self,
        method: Method,
        path: &str,
        body: Option<(&str, Element)>,
    ) -> Result<Task> {
        let task = self.submit(method, path, body, "Task").await?;
        Task::read(&task).map_err(|error| error.uncertain_if(true))
    }

    pub(super) async fn get_cloud(&self, path: &str) -> Result<Response> {
        self.send(self.0.transport.json_request(Method::Get, &format!("cloudapi/{path}"))).await
    }

    pub(super) async fn get_json(&self, path: &str) -> Result<Json> {
        self.get_as(path, Ok).await
    }

    /// What `read` makes of the JSON at `path`.
    pub(super) async fn get_as<T>(
        &self,
        path: &str,
        read: impl FnOnce(Json) -> Result<T>,
    ) -> Result<T> {
        json_of(&self.get_cloud(path).await?).and_then(read).map_err(in_reply_to(path))
    }

    /// Sends a change to `/cloudapi`, which names the task in a header.
    pub(super) async fn start_cloud(
        &self,
        method: Method,
        path: &str,
        body: Option<Json>,
    ) -> Result<Task> {
        let request = self.0.transport.json_request(method, &format!("cloudapi/{path}"));
        let response = self.send(body.iter().fold(request, Request::json)).await?;
        let id = response.header("Location").and_then(TaskId::at_end_of);
        id.map(Task::queued).ok_or_else(|| Error::unexpected("it names no task").uncertain_if(true))
    }
}

/// Names the read of `path`, below `/cloudapi`, in an error about its reply.
pub(super) fn in_reply_to(path: &str) -> impl Fn(Error) -> Error {
    move |error| {
        error.about(format_args!("GET /cloudapi/{}", path.split('?').next().unwrap_or(path)))
    }
}

fn xml_of(request: &str, response: &Response, root: &str) -> Result<Element> {
    let mut document = Element::parse(&response.text()).map_err(|error| error.about(request))?;
    document.set_origin(&request.into());
    if document.name() != root {
        let why = format!("it is a `{}`, not a `{root}`", document.name());
        return Err(Error::unexpected(why).about(request));
    }
    Ok(document)
}

fn offered_versions(supported: &Element) -> impl Iterator<Item = (u32, u32)> {
    let number = |info: &Element| {
        let (major, minor) = info.text("Version")?.trim().split_once('.')?;
        Some((major.parse().ok()?, minor.parse().ok()?))
    };
    supported.children("VersionInfo").filter_map(number)
}

pub(super) fn choose_version(supported: &Element) -> Result<String> {
    let offered: Vec<(u32, u32)> = offered_versions(supported).collect();
    let usable = || offered.iter().filter(|version| **version >= OLDEST_VERSION);
    let chosen = usable().filter(|version| **version <= PREFERRED_VERSION).max().or(usable().min());
    match (chosen, offered.iter().max()) {
        (Some((major, minor)), _) => Ok(format!("{major}.{minor}")),
        (None, Some((major, minor))) => Err(Error::invalid(format!(
            "the server's newest API version is {major}.{minor}; 37.0 (Cloud Director 10.4) is needed"
        ))),
        (None, None) => Err(Error::unexpected("it lists no API version")),
    }
}

impl fmt::Debug for Client {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("Client").field(&self.0.transport.base.as_str()).finish()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn chosen(offered: &[&str]) -> Result<String> {
        let infos = offered.iter().map(|v| Element::new("VersionInfo").with_text("Version", v));
        choose_version(&Element::new("SupportedVersions").with_all(infos))
    }

    #[test]
    fn the_version_is_the_nearest_to_the_one_we_know() {
        assert_eq!(chosen(&["39.0", "37.1", "37.0", "5.5"]).unwrap(), "37.1");
        assert_eq!(chosen(&["36.3", "37.0", "38.0.0-alpha", "5.5"]).unwrap(), "37.0");
        assert_eq!(chosen(&["100.0", "40.0", "39.1"]).unwrap(), "39.1");
        assert!(chosen(&["36.3", "5.5"]).unwrap_err().message().contains("is 36.3; 37.0"));
    }
}
