//! Changes to deployments, their requests and their machines.

use std::time::SystemTime;

use serde_json::Value;

use crate::Error;
use crate::vra::Tenant;
use crate::vra::model::State;
use crate::vra::model::access::ADMINISTRATOR;
use crate::vra::model::action::Work;
use crate::vra::model::clock::Task;
use crate::vra::model::deployment::{Deployment, Order};
use crate::vra::model::request::{Gate, Submission};
use crate::vra::model::resource::Resource;
use crate::vra::wire::Object;
use crate::vra::wire::error::{ApiError, Result as ApiResult, bad_request, given};
use crate::vra::wire::stamp::Stamp;

/// Deployments. What is requested here is requested by `admin`, needs no approval and ends at once.
///
/// A machine is named by its id, by its `resourceName` or by its name in the deployment, `vm[0]`.
impl Tenant {
    /// Deploys a blueprint's version, or its draft, and returns the deployment's id.
    pub fn deploy_blueprint(
        &self,
        project: &str,
        blueprint: &str,
        version: Option<&str>,
        name: &str,
        inputs: Value,
    ) -> Result<String, Error> {
        let mut state = self.state();
        let order = state.blueprint_order(&state.blueprints.resolve(blueprint)?, version)?;
        Ok(deploy(&mut state, project, order, name, inputs)?)
    }

    /// Deploys a catalog item's latest version, and returns the deployment's id.
    pub fn deploy_catalog_item(
        &self,
        project: &str,
        item: &str,
        name: &str,
        inputs: Value,
    ) -> Result<String, Error> {
        let mut state = self.state();
        let order = state.catalog_order(&state.catalog.items.resolve(item)?, None)?;
        Ok(deploy(&mut state, project, order, name, inputs)?)
    }

    /// Updates a deployment with these inputs, and keeps the others.
    pub fn set_inputs(&self, deployment: &str, inputs: Value) -> Result<(), Error> {
        let mut all = self.change_deployment(deployment, |it| Ok(it.order.inputs.clone()))?;
        all.extend(object(inputs)?);
        self.run_action(deployment, "Deployment.Update", all.into())
    }

    /// Runs a day-2 action: `("web", "Deployment.ChangeOwner", json!({"New Owner": "ada"}))`.
    pub fn run_action(&self, deployment: &str, action: &str, inputs: Value) -> Result<(), Error> {
        let mut state = self.state();
        let (id, inputs) = (state.resolve_deployment(deployment)?, object(inputs)?);
        let work = state.read_action(&id, action, &inputs)?;
        let deployment = state.deployments.get(&id)?.clone();
        Ok(submit(&mut state, deployment, work, inputs)?)
    }

    /// Deletes a deployment that is not running a request.
    pub fn delete_deployment(&self, deployment: &str) -> Result<(), Error> {
        self.run_action(deployment, "Deployment.Delete", Value::Null)
    }

    /// Sets a deployment's name and description.
    pub fn rename_deployment(
        &self,
        deployment: &str,
        name: &str,
        description: &str,
    ) -> Result<(), Error> {
        let mut state = self.state();
        let id = state.resolve_deployment(deployment)?;
        state.check_deployment_name(name, &id)?;
        let deployment = state.deployments.get_mut(&id)?;
        (deployment.meta.name, deployment.description) =
            (name.into(), given(Some(description.into())));
        Ok(())
    }

    /// Sets when a deployment expires, whatever the policy. The time may be in the past.
    pub fn set_lease_expiry(
        &self,
        deployment: &str,
        expiry: Option<SystemTime>,
    ) -> Result<(), Error> {
        self.change_deployment(deployment, |deployment| {
            deployment.lease = expiry.map(|expiry| Stamp::from(expiry).whole_seconds());
            Ok(())
        })
    }

    /// Removes a machine from its deployment's resources. The next update makes a new one.
    pub fn delete_machine(&self, deployment: &str, machine: &str) -> Result<(), Error> {
        self.change_machine(deployment, machine, |resources, index| drop(resources.remove(index)))
    }

    /// Leaves a machine listed with `syncStatus: MISSING`, as deleting it on the hypervisor does.
    /// The next update recreates it.
    pub fn lose_machine(&self, deployment: &str, machine: &str) -> Result<(), Error> {
        self.change_machine(deployment, machine, |resources, index| resources[index].missing = true)
    }

    /// Changes the address that a machine reports, or makes it report none.
    pub fn set_address(
        &self,
        deployment: &str,
        machine: &str,
        address: Option<&str>,
    ) -> Result<(), Error> {
        self.change_machine(deployment, machine, |resources, index| {
            if let Some(guest) = &mut resources[index].guest {
                guest.address = address.map(Into::into);
            }
        })
    }

    /// Whether new deployment requests stop at `APPROVAL_PENDING`.
    pub fn require_approval(&self, required: bool) {
        self.state().gate = required.then_some(Gate::Approval);
    }

    /// Whether they stop at `USER_INTERACTION_PENDING` instead.
    pub fn require_interaction(&self, required: bool) {
        self.state().gate = required.then_some(Gate::Interaction);
    }

    /// Lets a [waiting request](Self::waiting_requests) go on.
    pub fn approve(&self, request_id: &str) -> Result<(), Error> {
        Ok(self.state().approve(request_id)?)
    }

    /// Ends a waiting request as `APPROVAL_REJECTED`, with the comment as its `details`.
    pub fn reject(&self, request_id: &str, comment: &str) -> Result<(), Error> {
        Ok(self.state().reject(request_id, comment)?)
    }

    /// Ends a running request as `ABORTED`.
    pub fn cancel_request(&self, request_id: &str) -> Result<(), Error> {
        Ok(self.state().cancel(request_id)?)
    }

    /// Takes day-2 actions such as `Deployment.Update` from the user, as a policy does: they are not
    /// listed, and asking for one is a 403. Each call replaces the list.
    pub fn withhold_actions(&self, actions: &[&str]) {
        self.state().withheld_actions = actions.iter().map(|&action| action.into()).collect();
    }

    fn change_deployment<T>(
        &self,
        deployment: &str,
        change: impl FnOnce(&mut Deployment) -> ApiResult<T>,
    ) -> Result<T, Error> {
        let mut state = self.state();
        let id = state.resolve_deployment(deployment)?;
        Ok(change(state.deployments.get_mut(&id)?)?)
    }

    fn change_machine(
        &self,
        deployment: &str,
        machine: &str,
        change: impl FnOnce(&mut Vec<Resource>, usize),
    ) -> Result<(), Error> {
        self.change_deployment(deployment, |Deployment { resources, .. }| {
            let index = resources.iter().position(|it| {
                it.guest.is_some()
                    && [&*it.meta.id, &it.meta.name, &it.resource_name].contains(&machine)
            });
            change(resources, index.ok_or_else(|| ApiError::not_found("Machine", machine))?);
            Ok(())
        })
    }
}

fn object(inputs: Value) -> ApiResult<Object> {
    match inputs {
        Value::Object(inputs) => Ok(inputs),
        Value::Null => Ok(Object::new()),
        _ => Err(bad_request("Inputs must be an object")),
    }
}

fn deploy(
    state: &mut State,
    project: &str,
    order: Order,
    name: &str,
    inputs: Value,
) -> ApiResult<String> {
    let order = state.fill(order, &object(inputs)?, &Object::new())?;
    let project_id = state.projects.resolve(project)?;
    let deployment = state.new_deployment(name, &project_id, order.clone(), ADMINISTRATOR)?;
    let id = deployment.meta.id.clone();
    submit(state, deployment, Work::Create(order), Object::new()).map(|()| id)
}

fn submit(state: &mut State, deployment: Deployment, work: Work, inputs: Object) -> ApiResult<()> {
    let (user, task) = (ADMINISTRATOR, Task::default());
    state.submit(deployment, Submission { work, inputs, reason: None, user, task, gate: None })?;
    state.advance();
    Ok(())
}
