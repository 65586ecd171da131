//! Deployment requests, from submission through approval to their end.

use serde_json::Value;

use super::action::Work;
use super::clock::{LAST_STAGE, Task};
use super::deployment::Deployment;
use super::provision::Change;
use super::{Meta, State};
use crate::vra::Quirk;
use crate::vra::wire::Object;
use crate::vra::wire::error::{Result, bad_request};
use crate::vra::wire::stamp::Stamp;

/// The stage at which the work begins, unless a gate holds it.
const WORKING_STAGE: u32 = 4;

#[derive(Clone, Copy, PartialEq)]
pub enum Gate {
    Approval,
    Interaction,
}

pub struct Request {
    pub meta: Meta,
    pub deployment_id: String,
    pub work: Work,
    pub inputs: Object,
    pub reason: Option<String>,
    pub requested_by: String,
    pub status: &'static str,
    pub details: Option<String>,
    pub completed_tasks: usize,
    pub total_tasks: usize,
    pub gate: Option<Gate>,
    pub approved: Option<Stamp>,
    pub completed: Option<Stamp>,
    /// Oldest first.
    pub events: Vec<Event>,
    task: Task,
}

pub struct Event {
    pub meta: Meta,
    pub details: Option<String>,
    /// A name and a type.
    pub resource: Option<(String, String)>,
}

pub struct Submission {
    pub work: Work,
    pub inputs: Object,
    pub reason: Option<String>,
    pub user: &'static str,
    pub task: Task,
    pub gate: Option<Gate>,
}

/// The blueprint service's own record of what it was asked.
pub struct BlueprintRequest {
    pub meta: Meta,
    pub project_id: String,
    /// An object with the fields that read back as they were written.
    pub fields: Value,
    pub outcome: Outcome,
}

pub enum Outcome {
    /// The id of the deployment request.
    Submitted(String),
    Planned(Task, Vec<Change>),
    Refused(String),
}

impl State {
    pub fn running_on(&self, deployment_id: &str) -> impl Iterator<Item = &Request> {
        let running = self.running.iter().filter_map(|id| self.requests.get(id).ok());
        running.filter(move |request| request.deployment_id == deployment_id)
    }

    /// Stores the deployment, and returns the id of the new request on it.
    pub fn submit(&mut self, mut deployment: Deployment, submission: Submission) -> Result<String> {
        let Submission { work, inputs, reason, user, task, gate } = submission;
        let steps = match work.order() {
            Some(order) => self.plan(&deployment, order)?.len(),
            None => deployment.resources.len(),
        };
        let creates = matches!(work, Work::Create(_));
        let mut request = Request {
            meta: self.clock.meta(work.name()),
            deployment_id: deployment.meta.id.clone(),
            inputs: work.order().map_or(inputs, |order| order.inputs.clone()),
            work,
            reason,
            requested_by: user.to_owned(),
            status: if creates { "CREATED" } else { "PENDING" },
            details: None,
            completed_tasks: 0,
            total_tasks: steps + 1,
            gate,
            approved: None,
            completed: None,
            events: Vec::new(),
            task,
        };
        self.note(&mut request, "REQUEST_IN_PROGRESS", None);
        if creates || !self.has(Quirk::LateStatus) {
            self.announce(&mut deployment, &request, "INPROGRESS");
        }
        self.deployments.insert(deployment);
        self.running.push(request.meta.id.clone());
        Ok(self.requests.insert(request))
    }

    pub fn advance_requests(&mut self) {
        for id in self.running.clone() {
            let Ok(request) = self.requests.get(&id) else { continue };
            let stage = request.task.stage(&self.clock);
            let status = match (stage, request.gate) {
                (0, _) => request.status,
                (1, _) => "PENDING",
                (2, _) => "INITIALIZATION",
                (3, _) => "CHECKING_APPROVAL",
                (_, Some(Gate::Approval)) => "APPROVAL_PENDING",
                (_, Some(Gate::Interaction)) => "USER_INTERACTION_PENDING",
                (LAST_STAGE, None) => {
                    let _ = self.with_request(&id, Self::finish);
                    continue;
                }
                (7, None) => "COMPLETION",
                (_, None) => "INPROGRESS",
            };
            let worked =
                if request.gate.is_some() { 0 } else { stage.saturating_sub(WORKING_STAGE) };
            let completed =
                request.total_tasks * worked as usize / (LAST_STAGE - WORKING_STAGE) as usize;
            if (status, completed) == (request.status, request.completed_tasks) {
                continue;
            }
            let _ = self.with_request(&id, |state, deployment, request| {
                (request.status, request.completed_tasks) = (status, completed);
                if matches!(status, "INPROGRESS" | "COMPLETION") {
                    state.announce(deployment, request, "INPROGRESS");
                }
            });
        }
    }

    /// Lets a request through its gate.
    pub fn approve(&mut self, id: &str) -> Result<()> {
        self.check_gated(id)?;
        let request = self.requests.get_mut(id)?;
        (request.gate, request.approved) = (None, Some(self.clock.now));
        Ok(())
    }

    pub fn reject(&mut self, id: &str, comment: &str) -> Result<()> {
        self.check_gated(id)?;
        self.with_request(id, |state, deployment, request| {
            state.end(deployment, request, "APPROVAL_REJECTED", Some(comment.to_owned()));
            deployment.deleted |=
                matches!(request.work, Work::Create(_)) && state.has(Quirk::RejectedCreateVanishes);
        })
    }

    fn check_gated(&self, id: &str) -> Result<()> {
        let gate = self.requests.get(id)?.gate;
        gate.map(drop).ok_or_else(|| bad_request("The request is not waiting for anyone"))
    }

    pub fn cancel(&mut self, id: &str) -> Result<()> {
        if self.requests.get(id)?.completed.is_some() {
            return Err(bad_request("The request has ended and cannot be cancelled"));
        }
        self.with_request(id, |state, deployment, request| {
            state.end(deployment, request, "ABORTED", Some("The request was cancelled".into()));
        })
    }

    /// Takes a request and its deployment out of the state while `change` works on all three.
    fn with_request(
        &mut self,
        id: &str,
        change: impl FnOnce(&mut Self, &mut Deployment, &mut Request),
    ) -> Result<()> {
        let mut deployment = self.deployments.remove(&self.requests.get(id)?.deployment_id)?;
        let mut request = self.requests.remove(id)?;
        request.meta.updated = self.clock.now;
        change(self, &mut deployment, &mut request);
        self.deployments.insert(deployment);
        self.requests.insert(request);
        Ok(())
    }

    fn finish(&mut self, deployment: &mut Deployment, request: &mut Request) {
        for line in std::mem::take(&mut request.task.log) {
            self.note(request, "REQUEST_IN_PROGRESS", Some(line));
        }
        let failure = request.task.failure.clone();
        let failure =
            failure.or_else(|| Some(self.perform(deployment, &request.work).err()?.message));
        if failure.is_some() {
            self.perform_partly(deployment, &request.work);
            return self.end(deployment, request, "FAILED", failure);
        }
        let name = format!("{}_FINISHED", request.work.name().to_uppercase().replace(' ', "_"));
        for resource in &deployment.resources {
            let resource = Some((resource.meta.name.clone(), resource.kind.clone()));
            request.events.push(Event { meta: self.clock.meta(&name), details: None, resource });
        }
        request.completed_tasks = request.total_tasks;
        self.end(deployment, request, "SUCCESSFUL", None);
    }

    fn end(
        &mut self,
        deployment: &mut Deployment,
        request: &mut Request,
        status: &'static str,
        details: Option<String>,
    ) {
        let succeeded = status == "SUCCESSFUL";
        self.note(
            request,
            if succeeded { "REQUEST_FINISHED" } else { "REQUEST_FAILED" },
            details.clone(),
        );
        (request.status, request.details) = (status, details);
        (request.gate, request.completed) = (None, Some(self.clock.now));
        self.running.retain(|id| *id != request.meta.id);
        self.announce(deployment, request, if succeeded { "SUCCESSFUL" } else { "FAILED" });
    }

    fn note(&mut self, request: &mut Request, name: &str, details: Option<String>) {
        request.events.push(Event { meta: self.clock.meta(name), details, resource: None });
    }

    /// Shows a request's progress on its deployment.
    fn announce(&self, deployment: &mut Deployment, request: &Request, progress: &str) {
        deployment.last_request = Some(request.meta.id.clone());
        deployment.meta.updated = self.clock.now;
        let verb = match request.work {
            Work::Create(_) if progress == "SUCCESSFUL" && self.has(Quirk::CreateEndsAsUpdate) => {
                "UPDATE"
            }
            Work::Create(_) => "CREATE",
            Work::Update(_) => "UPDATE",
            Work::Delete => "DELETE",
            _ if self.has(Quirk::ActionsCountAsUpdates) => "UPDATE",
            _ => return,
        };
        deployment.status = format!("{verb}_{progress}");
    }
}
