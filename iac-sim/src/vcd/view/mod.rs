//! The XML documents that show the tenant's objects.

mod catalog;
mod hardware;
mod org;
mod sections;
mod vapp;
mod vm;

use std::time::Duration;

use super::model::State;
use super::model::access::USER;
use super::wire::urn;
use super::wire::version::Version;
use super::wire::write::{Element, media_type};
use super::{Quirk, Task};
use crate::server::timestamp;

const TASK_LIFE: Duration = Duration::from_secs(90 * 24 * 3600);

#[derive(Clone, Copy)]
pub struct View<'a> {
    pub state: &'a State,
    /// `https://HOST`, as the client wrote it.
    pub base: &'a str,
    pub version: Version,
}

/// The media type of the object with this URN.
fn type_of(id: &str) -> String {
    match urn::kind(id) {
        "vapp" => media_type("vApp"),
        "vapptemplate" => media_type("vAppTemplate"),
        "catalogitem" => media_type("catalogItem"),
        "vdcstorageProfile" => media_type("vdcStorageProfile"),
        "network" => media_type("orgVdcNetwork"),
        "user" => "application/vnd.vmware.admin.user+xml".into(),
        "gateway" => "application/vnd.vmware.admin.edgeGateway+xml".into(),
        "vdcComputePolicy" | "firewallGroup" => "application/json".into(),
        kind => media_type(kind),
    }
}

impl View<'_> {
    pub fn href(self, id: &str) -> String {
        let (base, uuid) = (self.base, urn::uuid(id));
        let path = match urn::kind(id) {
            "vdcComputePolicy" => return format!("{base}/cloudapi/2.0.0/vdcComputePolicies/{id}"),
            "firewallGroup" => return format!("{base}/cloudapi/1.0.0/firewallGroups/{id}"),
            "vapp" => "vApp/vapp-",
            "vm" if self.state.template_vm(id).is_some() => "vAppTemplate/vm-",
            "vm" => "vApp/vm-",
            "vapptemplate" => "vAppTemplate/vappTemplate-",
            "catalogitem" => "catalogItem/",
            "vdcstorageProfile" => "vdcStorageProfile/",
            "user" => "admin/user/",
            "gateway" => "admin/edgeGateway/",
            kind => return format!("{base}/api/{kind}/{uuid}"),
        };
        format!("{base}/api/{path}{uuid}")
    }

    /// As many real references do, it has no `id`.
    pub fn pointer(self, element: &'static str, id: &str) -> Element {
        Element::new(element)
            .attr("href", self.href(id))
            .attr_if("name", self.state.name_of(id))
            .attr("type", type_of(id))
    }

    /// A reference with an `id`, which is also how an object's own document starts.
    pub fn reference(self, element: &'static str, id: &str) -> Element {
        self.pointer(element, id).attr("id", id)
    }

    fn link_to(self, rel: &str, id: &str) -> Element {
        self.pointer("Link", id).attr("rel", rel)
    }

    fn link(self, rel: &str, id: &str, path: &str, media: &str) -> Element {
        Element::new("Link")
            .attr("rel", rel)
            .attr("href", format_args!("{}{path}", self.href(id)))
            .attr_if("type", (!media.is_empty()).then(|| media_type(media)))
    }

    fn user(self) -> Element {
        self.pointer("User", &self.state.access.user_id).attr("name", USER)
    }

    fn owner(self) -> Element {
        Element::new("Owner").attr("type", media_type("owner")).child(self.user())
    }

    fn tasks_on(self, id: &str) -> Option<Element> {
        Element::around("Tasks", self.state.tasks_shown_on(id).map(|task| self.task(task)))
    }

    pub fn task_status(self, task: &Task) -> &'static str {
        let elapsed = task.started.elapsed().unwrap_or_default();
        match task {
            Task { finished: true, failure: None, .. } => "success",
            Task { finished: true, cancelled: true, .. } => "aborted",
            Task { finished: true, .. } => "error",
            _ if elapsed < task.time / 10 => "preRunning",
            _ if self.state.has(Quirk::PostRunning) => "postRunning",
            _ => "running",
        }
    }

    pub fn task(self, task: &Task) -> Element {
        self.task_as(task, self.task_status(task))
    }

    pub fn task_as(self, task: &Task, status: &str) -> Element {
        let Task { id, operation, owner, owner_name, .. } = task;
        let owner = Element::new("Owner")
            .attr("href", self.href(owner))
            .attr("id", owner)
            .attr("name", owner_name)
            .attr("type", type_of(owner));
        let failure = task.failure.as_ref().filter(|_| status == "error");
        let is_open = !["success", "error", "aborted"].contains(&status);
        Element::new("Task")
            .attr("cancelRequested", task.cancelled)
            .attr_if("endTime", task.ended.filter(|_| !is_open).map(timestamp))
            .attr("expiryTime", timestamp(task.started + TASK_LIFE))
            .attr("operation", format_args!("{operation} {owner_name}({})", urn::uuid(&task.owner)))
            .attr("operationName", operation)
            .attr("serviceNamespace", "com.vmware.vcloud")
            .attr("startTime", timestamp(task.started))
            .attr("status", status)
            .attr("name", "task")
            .attr("id", id)
            .attr("href", self.href(id))
            .attr("type", media_type("task"))
            .children(is_open.then(|| self.link("task:cancel", id, "/action/cancel", "")))
            .child(owner)
            .children(failure.map(|failure| failure.element(urn::uuid(id))))
            .child(self.user())
            .child(self.pointer("Organization", &self.state.org.id))
            .leaf_if("Progress", (status == "success").then_some(100))
            .leaf("Details", failure.map_or("", |failure| &failure.message))
    }
}
