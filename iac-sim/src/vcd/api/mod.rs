//! Takes a request through version, session and route, and shapes the reply.

mod cloud;
mod disks;
mod login;
mod metadata;
mod org;
mod params;
mod query;
mod records;
mod vapp;
mod vm;

use std::sync::Arc;
use std::time::Duration;

use percent_encoding::percent_decode_str;
use serde_json::Value;

use super::Quirk;
use super::model::State;
use super::model::task::Started;
use super::view::View;
use super::wire::body;
use super::wire::error::{ApiError, Result};
use super::wire::read::Node;
use super::wire::redact::redact;
use super::wire::urn;
use super::wire::version::Version;
use super::wire::write::{Element, media_type};
use super::worker::World;
use crate::server::{Platform, Request, Response, TaskFaults};

/// One request, with the tenant locked.
struct Call<'a> {
    state: &'a mut State,
    request: &'a Request,
    method: &'a str,
    base: String,
    version: Version,
}

enum Reply {
    /// With the short name of its media type.
    Xml(&'static str, Element),
    /// With the URL of the next page.
    Json(Value, Option<String>),
    Task(Started),
    /// 201 and the new object, which shows the task.
    Created(Started, &'static str, Element),
    Whole(Response),
}

impl Platform for World {
    const NAME: &str = "vcd";
    const BASE_PATH: &str = "";
    const IDLE_TIMEOUT: Duration = Duration::from_secs(60);

    async fn handle(self: Arc<Self>, request: &Request, faults: TaskFaults) -> Response {
        let (response, task) = {
            let state = &mut *self.state();
            let base = format!("https://{}", request.header("host").unwrap_or("localhost"));
            let version = state.release.min(Version::V10_4);
            Call { state, request, method: &request.method, base, version }.answer()
        };
        if let Some(task) = task {
            self.run(task, faults).await;
        }
        response
    }

    fn error_for(request: &Request, status: u16, message: &str) -> Response {
        let version = request.header("accept").and_then(Version::accepted_by);
        match status {
            502..=504 => Self::error(status, message),
            _ => ApiError::new(status, if status == 401 { "" } else { message }).into_response(
                !request.path.starts_with("/api"),
                version.unwrap_or(Version::V10_4),
            ),
        }
    }

    /// A load balancer's page.
    fn error(status: u16, message: &str) -> Response {
        let mut page = String::new();
        Element::new("html").leaf("body", message).write(&mut page);
        Response::new(status).with_body("text/html", page)
    }

    fn closes_connection(_status: u16, _served: u64) -> bool {
        false
    }

    fn redact(text: &str) -> String {
        redact(text)
    }
}

impl Call<'_> {
    fn answer(mut self) -> (Response, Option<Started>) {
        match self.route() {
            Ok(Reply::Xml(media, root)) => (self.xml(200, media, root), None),
            Ok(Reply::Json(body, next)) => (self.json(&body, next), None),
            Ok(Reply::Task(task)) => (self.announce(&task.id), Some(task)),
            Ok(Reply::Created(task, media, root)) => (self.xml(201, media, root), Some(task)),
            Ok(Reply::Whole(response)) => (response, None),
            Err(error) => (self.refuse(error), None),
        }
    }

    fn route(&mut self) -> Result<Reply> {
        // Split before decoding: a metadata key may hold a slash.
        let segments = self.request.raw_path.split('/').filter(|segment| !segment.is_empty());
        let segments: Vec<_> =
            segments.map(|it| percent_decode_str(it).decode_utf8_lossy()).collect();
        let segments: Vec<&str> = segments.iter().map(AsRef::as_ref).collect();
        match segments[..] {
            ["api", "versions"] => return self.only("GET").map(|()| self.versions()),
            ["oauth", "tenant", org, "token"] => {
                return self.only("POST").map(|()| self.token(org));
            }
            ["api" | "cloudapi", ..] => self.negotiate()?,
            _ => return Err(ApiError::unknown_path()),
        }
        match (self.method, &segments[..]) {
            ("POST", ["cloudapi", "1.0.0", "sessions"]) => return self.log_in(),
            ("POST", ["api", "sessions"]) => return Err(ApiError::bare(405)),
            _ => {}
        }
        let session = self.authenticate()?;
        let is_asked_for = |id: &&String| self.request.path.contains(urn::uuid(id));
        if let Some(id) = self.state.forbidden.iter().find(is_asked_for) {
            return Err(ApiError::no_access(id));
        }
        match &segments[..] {
            ["cloudapi", "1.0.0", "sessions", id] => self.session(&session, id),
            ["api", "session"] if self.method == "DELETE" => self.session(&session, "current"),
            ["cloudapi", version, path @ ..] => self.cloud(version, path),
            [_, path @ ..] => self.legacy(path),
            [] => Err(ApiError::unknown_path()),
        }
    }

    fn legacy(&mut self, path: &[&str]) -> Result<Reply> {
        let (collection, segment, rest) = match path {
            ["org"] => return self.only("GET").map(|()| self.org_list()),
            ["query"] => return self.query(&self.param("type").unwrap_or_default()),
            [package, "query"] => return self.packaged_query(package),
            ["entity", id] => return self.only("GET").and_then(|()| self.resolve(id)),
            ["admin", kind @ ("org" | "vdc" | "catalog"), id] => {
                return self.admin(&urn::of(kind, id));
            }
            ["admin", collection @ ("network" | "catalog"), segment, rest @ ..]
            | [collection, segment, rest @ ..] => (*collection, *segment, rest),
            _ => return Err(ApiError::unknown_path()),
        };
        let id = &urn::from_path(collection, segment).ok_or_else(ApiError::unknown_path)?;
        match (collection, urn::kind(id), rest) {
            (_, _, ["metadata", rest @ ..]) => self.metadata(id, rest),
            ("vApp", "vapp", _) => self.vapp(id, rest),
            ("vApp", _, _) => self.vm(id, rest),
            ("disk", _, _) => self.disk(id, rest),
            ("network", _, []) if self.method == "DELETE" => self.detach_network(id),
            ("vdc", _, ["disk"]) => self.create_disk(id),
            ("vdc", _, ["action", action]) => self.create_in_vdc(id, action),
            ("task", _, ["action", "cancel"]) => self.cancel(id),
            _ => self.only("GET").and_then(|()| self.show(id, rest)),
        }
    }

    fn negotiate(&mut self) -> Result<()> {
        let accept = self.request.header("accept").unwrap_or_default().to_lowercase();
        let formats = ["*/*", "application/*;", if self.is_cloud() { "json" } else { "xml" }];
        let version = Version::accepted_by(&accept).filter(|version| {
            Version::ALL.contains(version)
                && *version <= self.state.release
                && formats.iter().any(|format| accept.contains(format))
        });
        self.version = match version {
            Some(version) => version,
            None if self.state.has(Quirk::VersionIsBadRequest) => {
                return Err(ApiError::bad(format!("Unsupported API version in \"{accept}\".")));
            }
            None => return Err(ApiError::bare(406)),
        };
        self.state.versions_used.insert(self.version);
        Ok(())
    }

    fn refuse(&mut self, mut error: ApiError) -> Response {
        if error.is_busy() {
            self.state.locks.refusals += 1;
            // These two answer with the new object, and there is none.
            let creates =
                ["/composeVApp", "/disk"].iter().any(|it| self.request.path.ends_with(it));
            if self.state.has(Quirk::BusyInsideTask) && !creates {
                let task = self.state.refuse_in_task(error);
                return self.announce(&task);
            }
        }
        if error.status == 403 && self.is_cloud() && self.state.has(Quirk::CloudApiNotFound) {
            error = ApiError::new(404, error.message);
        }
        error.into_response(self.is_cloud(), self.version)
    }

    /// The reply to a request that has started this task.
    fn announce(&self, task: &str) -> Response {
        let response = match self.state.tasks.lookup(task).filter(|_| !self.is_cloud()) {
            Some(task) => self.xml(202, "task", self.view().task_as(task, "queued")),
            None => Response::new(202),
        };
        response.with_header("location", self.view().href(task))
    }

    fn xml(&self, status: u16, media: &str, root: Element) -> Response {
        let content_type = format!("{};version={}", media_type(media).to_lowercase(), self.version);
        Response::new(status).with_body(content_type, root.into_document())
    }

    fn json(&self, body: &Value, next_page: Option<String>) -> Response {
        let content_type = format!("application/json;version={}", self.version);
        let response = Response::new(200).with_body(content_type, body.to_string());
        let link = |url| format!("<{url}>;rel=\"nextPage\";type=\"application/json\"");
        next_page
            .into_iter()
            .fold(response, |response, url| response.with_header("link", link(url)))
    }

    fn view(&self) -> View<'_> {
        View { state: self.state, base: &self.base, version: self.version }
    }

    fn is_cloud(&self) -> bool {
        self.request.path.starts_with("/cloudapi")
    }

    fn only(&self, method: &str) -> Result<()> {
        if self.method == method { Ok(()) } else { Err(ApiError::bare(405)) }
    }

    fn param(&self, name: &str) -> Option<String> {
        let mut pairs = url::form_urlencoded::parse(self.request.query.as_bytes());
        pairs.find(|(key, _)| key == name).map(|(_, value)| value.into_owned())
    }

    /// A parameter that counts from 1.
    fn count(&self, name: &str, default: usize) -> Result<usize> {
        let count = self.param(name).map_or(Some(default), |text| text.parse().ok());
        let invalid = || ApiError::bad(format!("Bad request: {name} must be a number from 1."));
        count.filter(|count| *count > 0).ok_or_else(invalid)
    }

    /// This request's URL, with one parameter set.
    fn url_with(&self, name: &str, value: impl ToString) -> String {
        let pairs = url::form_urlencoded::parse(self.request.query.as_bytes());
        let query = url::form_urlencoded::Serializer::new(String::new())
            .extend_pairs(pairs.filter(|(key, _)| key != name))
            .append_pair(name, &value.to_string())
            .finish();
        format!("{}{}?{query}", self.base, self.request.raw_path)
    }

    fn content_type(&self) -> String {
        let header = self.request.header("content-type").unwrap_or_default();
        header.split(';').next().unwrap_or_default().trim().to_lowercase()
    }

    /// Reads the XML body, which must have this root and the media type with this short name.
    fn body<T>(&self, root: &str, media: &str, read: impl FnOnce(Node) -> Result<T>) -> Result<T> {
        let sent = self.content_type();
        // The vendor's Go SDK sends no type with this one.
        let may_be_untyped = root == "DeployVAppParams" && sent.is_empty();
        if sent != media_type(media).to_lowercase()
            && sent != "application/*+xml"
            && !may_be_untyped
        {
            return Err(ApiError::bare(415));
        }
        body::document(&self.request.body, root, read)
    }
}
