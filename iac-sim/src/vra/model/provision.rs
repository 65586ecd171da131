//! What a blueprint and its inputs do to a deployment's resources.

use serde_json::{Value, json};

use super::deployment::{Deployment, Order};
use super::resource::{Guest, Resource};
use super::{Meta, State};
use crate::vra::Quirk;
use crate::vra::template::Declaration;
use crate::vra::template::evaluate::evaluate;
use crate::vra::wire::error::{Result, bad_request};
use crate::vra::wire::{compact, new_id, plain_text};

const MOST_RESOURCES: usize = 2000;
/// Resources can copy each other's properties, which could otherwise double at every step.
const MOST_BYTES: usize = 16 << 20;
const DEEPEST: usize = 64;
/// A change to one of these makes a new resource. Any other is made in place.
const RECREATING: [&str; 6] =
    ["image", "imageRef", "cloudConfig", "customizationSpec", "constraints", "networkType"];

pub struct Change {
    /// `CREATE`, `RECREATE`, `UPDATE`, `DELETE`, or `READ` for no change.
    pub reason: &'static str,
    pub old: Option<Resource>,
    pub new: Option<Resource>,
}

impl Change {
    pub fn resource(&self) -> Option<&Resource> {
        self.new.as_ref().or(self.old.as_ref())
    }
}

struct Planner<'a> {
    state: &'a State,
    deployment: &'a Deployment,
    scope: Value,
    machines_made: u32,
    bytes: usize,
    changes: Vec<Change>,
}

impl State {
    /// Changes nothing: the names and addresses that it hands out are not taken yet.
    pub fn plan(&self, deployment: &Deployment, order: &Order) -> Result<Vec<Change>> {
        let scope = json!({
            "input": order.inputs,
            "resource": {},
            "env": {
                "deploymentId": deployment.meta.id,
                "deploymentName": deployment.meta.name,
                "projectId": deployment.project_id,
                "projectName": self.projects.name_of(&deployment.project_id),
                "blueprintId": order.blueprint_id,
                "blueprintVersion": order.blueprint_version,
                "orgId": self.org_id,
                "requestedBy": deployment.created_by,
            },
        });
        let machines_made = self.machines_made;
        let mut planner = Planner {
            state: self,
            deployment,
            scope,
            machines_made,
            bytes: 0,
            changes: Vec::new(),
        };
        for declaration in &order.template.resources {
            let name = &declaration.name;
            planner
                .add(declaration)
                .map_err(|why| bad_request(format!("$.resources.{name}: {why}")))?;
        }
        let mut changes = planner.changes;
        for old in &deployment.resources {
            if !changes.iter().any(|change| change.new.as_ref().is_some_and(|it| it.key == old.key))
            {
                changes.push(Change { reason: "DELETE", old: Some(old.clone()), new: None });
            }
        }
        Ok(changes)
    }

    /// Makes a plan's resources exist, and returns them.
    pub fn build(&mut self, changes: Vec<Change>) -> Vec<Resource> {
        let mut resources = Vec::new();
        for Change { reason, new, .. } in changes {
            let Some(mut resource) = new else { continue };
            if reason.ends_with("CREATE") {
                resource.meta.created = self.clock.tick();
                self.machines_made += u32::from(resource.guest.is_some());
            }
            resources.push(resource);
        }
        resources
    }
}

impl Planner<'_> {
    fn add(&mut self, declaration: &Declaration) -> std::result::Result<(), String> {
        let count = declaration.properties.get("count").map(|it| self.count(it)).transpose()?;
        if count.unwrap_or(1) > MOST_RESOURCES.saturating_sub(self.changes.len()) {
            return Err(format!("A deployment cannot have more than {MOST_RESOURCES} resources"));
        }
        let mut properties = declaration.properties.clone();
        properties.remove("count");
        let properties = Value::Object(properties);
        let mut instances = Vec::new();
        for index in 0..count.unwrap_or(1) {
            self.scope["count"] = json!({"index": index});
            let declared = compact(evaluate(&properties, &self.scope)?);
            self.check_size(&declared)?;
            let name = self.instance_name(&declaration.name, count, index);
            let change = self.change(declaration, index, name, declared);
            instances.extend(change.new.as_ref().map(Resource::properties));
            self.changes.push(change);
        }
        self.scope["resource"][&declaration.name] =
            if count.is_some() { instances.into() } else { instances.pop().into() };
        Ok(())
    }

    fn check_size(&mut self, declared: &Value) -> std::result::Result<(), String> {
        if depth(declared) > DEEPEST {
            return Err(format!("Properties cannot be nested more than {DEEPEST} deep"));
        }
        self.bytes += declared.to_string().len();
        if self.bytes > MOST_BYTES {
            return Err(format!(
                "A deployment's properties cannot exceed {} MiB",
                MOST_BYTES >> 20
            ));
        }
        Ok(())
    }

    fn count(&self, property: &Value) -> std::result::Result<usize, String> {
        let text = plain_text(&evaluate(property, &self.scope)?);
        let count = text.strip_suffix(".0").unwrap_or(&text).parse();
        count.map_err(|_| format!("'count' must be a whole number, but is '{text}'"))
    }

    fn instance_name(&self, key: &str, count: Option<usize>, index: usize) -> String {
        let plain = count.is_none()
            || self.state.has(Quirk::InstancesShareName)
            || (count == Some(1) && self.state.has(Quirk::SingleInstanceUnindexed));
        if plain { key.to_owned() } else { format!("{key}[{index}]") }
    }

    fn change(
        &mut self,
        declaration: &Declaration,
        index: usize,
        name: String,
        declared: Value,
    ) -> Change {
        let key = (declaration.name.clone(), index);
        let old = self.deployment.resources.iter().find(|resource| resource.key == key);
        let reason = match old {
            None => "CREATE",
            Some(old) if old.missing || old.state != "OK" || old.kind != declaration.kind => {
                "RECREATE"
            }
            Some(old) if RECREATING.iter().any(|it| old.declared[it] != declared[it]) => "RECREATE",
            Some(old) if old.declared != declared => "UPDATE",
            Some(_) => "READ",
        };
        let (meta, resource_name, guest) = match old.filter(|_| reason != "RECREATE") {
            Some(old) => {
                (Meta { name, ..old.meta.clone() }, old.resource_name.clone(), old.guest.clone())
            }
            None => {
                let now = self.state.clock.now;
                let (resource_name, guest) = self.allocate(declaration, &declared);
                (Meta { id: new_id(), name, created: now, updated: now }, resource_name, guest)
            }
        };
        let new = Resource {
            meta,
            key,
            kind: declaration.kind.clone(),
            depends_on: declaration.depends_on.iter().cloned().collect(),
            declared,
            resource_name,
            guest,
            state: "OK",
            missing: false,
        };
        Change { reason, old: old.cloned(), new: Some(new) }
    }

    fn allocate(&mut self, declaration: &Declaration, declared: &Value) -> (String, Option<Guest>) {
        let stem = declared["name"].as_str().unwrap_or(&declaration.name);
        if !declaration.kind.ends_with(".Machine") {
            return (stem.to_owned(), None);
        }
        let number = self.machines_made;
        self.machines_made += 1;
        (format!("{stem}-{:03}", number + 1), Some(Guest::new(number, declared)))
    }
}

fn depth(value: &Value) -> usize {
    match value {
        Value::Array(items) => 1 + items.iter().map(depth).max().unwrap_or(0),
        Value::Object(members) => 1 + members.values().map(depth).max().unwrap_or(0),
        _ => 0,
    }
}
