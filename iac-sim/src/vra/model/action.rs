//! Day-2 actions: which a deployment offers, what they take and what they do.

use serde_json::{Value, json};

use super::State;
use super::deployment::{Deployment, Order};
use super::resource::Resource;
use crate::vra::Quirk;
use crate::vra::wire::error::{ApiError, Result, bad_request};
use crate::vra::wire::stamp::Stamp;
use crate::vra::wire::{Object, plain_text};

pub const ACTIONS: [&str; 7] = [
    "Deployment.ChangeLease",
    "Deployment.ChangeOwner",
    "Deployment.Delete",
    "Deployment.EditTags",
    "Deployment.PowerOff",
    "Deployment.PowerOn",
    "Deployment.Update",
];
const LEASE_INPUT: &str = "Lease Expiration Date";
const OWNER_INPUT: &str = "New Owner";
const TAGS_INPUT: &str = "Tags";

#[derive(Clone)]
pub enum Work {
    Create(Order),
    Update(Order),
    Delete,
    ChangeLease(Stamp),
    ChangeOwner(String),
    EditTags(Vec<String>),
    Power(bool),
}

impl Work {
    pub fn name(&self) -> &'static str {
        match self {
            Self::Create(_) => "Create",
            Self::Update(_) => "Update",
            Self::Delete => "Delete",
            Self::ChangeLease(_) => "Change Lease",
            Self::ChangeOwner(_) => "Change Owner",
            Self::EditTags(_) => "Edit Tags",
            Self::Power(true) => "Power On",
            Self::Power(false) => "Power Off",
        }
    }

    pub fn action_id(&self) -> Option<String> {
        let name = self.name().replace(' ', "");
        (!matches!(self, Self::Create(_))).then(|| format!("Deployment.{name}"))
    }

    pub fn order(&self) -> Option<&Order> {
        match self {
            Self::Create(order) | Self::Update(order) => Some(order),
            _ => None,
        }
    }
}

impl State {
    pub fn offers(&self, action: &str) -> bool {
        ACTIONS.contains(&action) && !self.withheld_actions.iter().any(|it| it == action)
    }

    pub fn check_idle(&self, deployment: &Deployment) -> Result<()> {
        if self.running_on(&deployment.meta.id).next().is_some() {
            let status = if self.has(Quirk::BusyIsBadRequest) { 400 } else { 409 };
            return Err(ApiError::new(status, "Another request is in progress on the deployment"));
        }
        Ok(())
    }

    /// Whether the deployment's state allows the action.
    pub fn check_valid(&self, deployment: &Deployment, action: &str) -> Result<()> {
        self.check_idle(deployment)?;
        if self.has_expired(deployment)
            && !matches!(action, "Deployment.ChangeLease" | "Deployment.Delete")
        {
            return Err(bad_request(format!("{action} is not valid: the lease has expired")));
        }
        Ok(())
    }

    pub fn action_schema(&self, deployment: &Deployment, action: &str) -> Value {
        let (name, input) = match action {
            "Deployment.Update" => return self.inputs_schema(&deployment.order.template),
            "Deployment.ChangeLease" => {
                (LEASE_INPUT, json!({"type": "string", "format": "date-time"}))
            }
            "Deployment.ChangeOwner" => (OWNER_INPUT, json!({"type": "string"})),
            "Deployment.EditTags" => {
                (TAGS_INPUT, json!({"type": "array", "items": {"type": "object"}}))
            }
            _ => return json!({"type": "object", "properties": {}}),
        };
        json!({"type": "object", "required": [name], "properties": {name: input}})
    }

    pub fn read_action(&mut self, id: &str, action: &str, inputs: &Object) -> Result<Work> {
        let deployment = self.deployments.get(id)?;
        self.check_valid(deployment, action)?;
        let input = |name: &str| {
            let value = inputs.get(name).filter(|value| !plain_text(value).is_empty());
            value.ok_or_else(|| bad_request(format!("Invalid inputs: '{name}' is required")))
        };
        Ok(match action {
            "Deployment.Update" => {
                let order = deployment.order.clone();
                Work::Update(self.fill(order.clone(), inputs, &order.inputs)?)
            }
            "Deployment.ChangeLease" => {
                Work::ChangeLease(self.read_lease(&plain_text(input(LEASE_INPUT)?))?)
            }
            "Deployment.ChangeOwner" => Work::ChangeOwner(plain_text(input(OWNER_INPUT)?)),
            "Deployment.EditTags" => {
                let text = |tag: &Value| [&tag["key"], &tag["value"]].map(plain_text).join(":");
                let tags =
                    input(TAGS_INPUT)?.as_array().ok_or(bad_request("'Tags' must be a list"))?;
                Work::EditTags(tags.iter().map(text).collect())
            }
            "Deployment.PowerOn" => Work::Power(true),
            "Deployment.PowerOff" => Work::Power(false),
            "Deployment.Delete" => Work::Delete,
            _ => return Err(ApiError::not_found("Action", action)),
        })
    }

    fn read_lease(&self, text: &str) -> Result<Stamp> {
        let refuse = |why: &str| bad_request(format!("{LEASE_INPUT} '{text}' {why}"));
        let expiry = Stamp::parse(text).ok_or_else(|| refuse("is not a date and time"))?;
        match self.config.lease.map(|lease| self.clock.now.plus(lease)) {
            _ if expiry <= self.clock.now => Err(refuse("is in the past")),
            Some(latest) if expiry > latest => {
                Err(refuse(&format!("is later than the lease policy allows: {}", latest.seconds())))
            }
            _ => Ok(expiry.whole_seconds()),
        }
    }

    pub fn perform(&mut self, deployment: &mut Deployment, work: &Work) -> Result<()> {
        match work.clone() {
            Work::Create(order) | Work::Update(order) => {
                let changes = self.plan(deployment, &order)?;
                deployment.resources = self.build(changes);
                deployment.applied_inputs = order.inputs.clone();
                deployment.order = order;
            }
            Work::Delete => {
                deployment.resources.clear();
                (deployment.deleted, deployment.lingers) = (true, self.has(Quirk::DeletedLingers));
            }
            Work::ChangeLease(expiry) => deployment.lease = Some(expiry),
            Work::ChangeOwner(owner) => deployment.owner = owner,
            Work::EditTags(tags) => deployment.tags = tags,
            Work::Power(on) => {
                let guests = deployment.resources.iter_mut().filter_map(|it| it.guest.as_mut());
                guests.for_each(|guest| guest.powered_on = on);
            }
        }
        Ok(())
    }

    /// What a request that fails on the way leaves behind.
    pub fn perform_partly(&mut self, deployment: &mut Deployment, work: &Work) {
        match work {
            Work::Create(order) => {
                let mut changes = self.plan(deployment, order).unwrap_or_default();
                let is_machine = |it: &Resource| it.guest.is_some();
                let first = changes.iter().position(|it| it.new.as_ref().is_some_and(is_machine));
                changes.truncate(first.map_or(0, |first| first + 1));
                deployment.resources = self.build(changes);
                if let Some(machine) = deployment.resources.last_mut() {
                    machine.state = "PARTIAL";
                    machine.guest.iter_mut().for_each(|guest| guest.address = None);
                }
            }
            Work::Update(order) if !self.has(Quirk::FailedUpdateKeepsInputs) => {
                deployment.order = order.clone();
            }
            _ => {}
        }
    }
}
