//! Projects.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use super::{Meta, State};
use crate::vra::wire::error::{ApiError, Result, bad_request, given, required};
use crate::vra::wire::extend;

pub struct Project {
    pub meta: Meta,
    /// An object, in the form in which the IaaS API returns it.
    pub settings: Value,
}

impl Project {
    pub fn has_member(&self, user: &str) -> bool {
        let listed = |role: &str| self.settings[role].as_array().into_iter().flatten();
        listed("members").chain(listed("administrators")).any(|member| member["email"] == user)
    }
}

/// What is absent or null stays as it is. What is there replaces the old value whole.
#[derive(Deserialize, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct ProjectChange {
    #[serde(skip_serializing)]
    name: Option<String>,
    description: Option<String>,
    administrators: Option<Vec<Principal>>,
    members: Option<Vec<Principal>>,
    viewers: Option<Vec<Principal>>,
    supervisors: Option<Vec<Principal>>,
    #[serde(rename(deserialize = "zoneAssignmentConfigurations"))]
    zones: Option<Vec<Zone>>,
    constraints: Option<BTreeMap<String, Option<Vec<Constraint>>>>,
    custom_properties: Option<BTreeMap<String, String>>,
    machine_naming_template: Option<String>,
    operation_timeout: Option<u64>,
    placement_policy: Option<String>,
    shared_resources: Option<bool>,
}

#[derive(Deserialize, Serialize)]
struct Principal {
    email: String,
    #[serde(rename = "type")]
    kind: Option<String>,
}

#[derive(Deserialize, Serialize)]
struct Constraint {
    expression: String,
    mandatory: bool,
}

#[derive(Default, Deserialize, Serialize)]
#[serde(default, rename_all = "camelCase")]
struct Zone {
    zone_id: String,
    priority: u32,
    max_number_instances: u64,
    cpu_limit: u64,
    #[serde(rename = "memoryLimitMB")]
    memory_limit: u64,
    #[serde(rename = "storageLimitGB")]
    storage_limit: u64,
}

impl ProjectChange {
    pub fn from_json(json: Value) -> Result<Self> {
        serde_json::from_value(json).map_err(|error| bad_request(error.to_string()))
    }

    fn into_settings(mut self) -> Result<Value> {
        let roles =
            [&mut self.administrators, &mut self.members, &mut self.viewers, &mut self.supervisors];
        for principal in roles.into_iter().flatten().flatten() {
            principal.kind = given(principal.kind.take()).or(Some("user".into()));
        }
        if let Some(constraints) = &mut self.constraints {
            constraints.retain(|_, list| list.as_ref().is_some_and(|list| !list.is_empty()));
        }
        if self.zones.iter().flatten().any(|zone| zone.zone_id.is_empty()) {
            return Err(bad_request("'zoneId' must not be empty"));
        }
        self.placement_policy = given(self.placement_policy);
        match self.placement_policy.as_deref() {
            None | Some("DEFAULT" | "SPREAD" | "SPREAD_MEMORY") => Ok(json!(self)),
            Some(other) => Err(bad_request(format!("Invalid placement policy '{other}'"))),
        }
    }
}

impl State {
    pub fn create_project(&mut self, change: ProjectChange) -> Result<String> {
        let name = required("name", change.name.clone())?;
        self.check_project_name(&name, "")?;
        let mut settings = json!({
            "administrators": [], "members": [], "viewers": [], "supervisors": [], "zones": [],
            "constraints": {}, "customProperties": {},
            "operationTimeout": 0, "placementPolicy": "DEFAULT", "sharedResources": true,
        });
        extend(&mut settings, change.into_settings()?);
        Ok(self.projects.insert(Project { meta: self.clock.meta(&name), settings }))
    }

    pub fn update_project(&mut self, id: &str, change: ProjectChange) -> Result<()> {
        let name = given(change.name.clone()).unwrap_or(self.projects.get(id)?.meta.name.clone());
        self.check_project_name(&name, id)?;
        let project = self.projects.get_mut(id)?;
        extend(&mut project.settings, change.into_settings()?);
        (project.meta.name, project.meta.updated) = (name, self.clock.now);
        Ok(())
    }

    fn check_project_name(&self, name: &str, id: &str) -> Result<()> {
        if self.projects.name_is_taken(name, id) {
            return Err(bad_request(format!("A project named '{name}' already exists")));
        }
        Ok(())
    }

    pub fn delete_project(&mut self, id: &str) -> Result<()> {
        let uses = [
            ("cloud zones", self.projects.get(id)?.settings["zones"] != json!([])),
            ("deployments", self.live_deployments().any(|it| it.project_id == id)),
            ("blueprints", self.blueprints.iter().any(|it| it.project_id == id)),
            ("content sources", self.content.sources.iter().any(|it| it.project_id == id)),
        ];
        if let Some((what, _)) = uses.iter().find(|(_, used)| *used) {
            return Err(ApiError::new(409, format!("The project is in use: it has {what}")));
        }
        self.catalog.entitlements.retain(|entitlement| entitlement.project_id != id);
        self.catalog.policies.retain(|policy| policy.project_id.as_deref() != Some(id));
        self.projects.remove(id).map(drop)
    }
}
