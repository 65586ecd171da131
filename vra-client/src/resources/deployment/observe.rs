//! How much to believe of what the server says about a deployment.

use std::collections::{BTreeSet, HashSet};

use serde_json::Value as Json;

use super::{Deployment, NamedInput};
use crate::api::{self, RequestStatus};
use crate::blueprint::same_value;
use crate::resources::unstamped;
use crate::{DeploymentResource, Timestamp};

/// Any other property may have a secret input woven into it, as `cloudConfig` often has.
const HARMLESS_PROPERTIES: [&str; 10] = [
    "address",
    "capacityGb",
    "componentType",
    "cpuCount",
    "flavor",
    "id",
    "image",
    "powerState",
    "resourceName",
    "totalMemoryMB",
];

impl Deployment {
    /// The deployment as `live` has it, where `self` is how it was last known.
    pub(super) fn observed(&self, live: &api::Deployment) -> Self {
        let mut now = self.with_details_of(live);
        if live.is_busy() && !self.resources.is_empty() {
            now.resources.clone_from(&self.resources);
            return now;
        }
        // Otherwise the server may show what was attempted, and not what the machines have.
        let is_settled = !live.status.has_failed()
            && !live.is_busy()
            && live.last_request.as_ref().is_none_or(|last| {
                !last.applies_blueprint() || last.status == RequestStatus::Successful
            });
        if is_settled {
            now.take_source_and_inputs(live);
        }
        let before = now.is_made_like(self).then_some(self);
        now.missing_machines = missing_machines(before, &now.resources);
        now
    }

    /// Whether `live` shows other inputs or another version than were last known.
    pub(super) fn seems_reapplied(&self, live: &api::Deployment) -> bool {
        let mut now = self.clone();
        now.take_source_and_inputs(live);
        !now.is_made_like(self)
    }

    fn is_made_like(&self, other: &Self) -> bool {
        same_value(&self.inputs_including_defaults, &other.inputs_including_defaults)
            && self.source().ok() == other.source().ok()
    }

    /// The deployment just after its own request for `self` has succeeded.
    pub(super) fn applied(&self, live: &api::Deployment) -> Self {
        let mut now = self.with_details_of(live);
        now.inputs_including_defaults = readable_inputs(live, |name| self.is_secret(name));
        now.missing_machines = missing_machines(None, &now.resources);
        now
    }

    fn with_details_of(&self, live: &api::Deployment) -> Self {
        let mut resources = in_order(live.resources.clone());
        if !self.secret_inputs.is_empty() {
            keep_harmless_properties(&mut resources);
        }
        let is_owner =
            |known: &String| live.owned_by.as_ref().is_some_and(|o| o.eq_ignore_ascii_case(known));
        let is_lease =
            |known: &Timestamp| live.lease_expire_at.is_some_and(|end| same_lease(*known, end));
        Self {
            id: live.id.clone(),
            name: live.name.clone(),
            project_id: live.project_id.clone(),
            description: unstamped(&live.description),
            owner: self.owner.clone().filter(is_owner).or_else(|| live.owned_by.clone()),
            lease_expire_at: self.lease_expire_at.filter(is_lease).or(live.lease_expire_at),
            status: live.status,
            resources,
            ..self.clone()
        }
    }

    /// Only what was declared is followed, so that an unset version stays the server's choice.
    fn take_source_and_inputs(&mut self, live: &api::Deployment) {
        if let (Some(id), Some(found)) = (&mut self.blueprint_id, live.blueprint_id()) {
            id.clone_from(found);
        }
        if self.blueprint_version.is_some() {
            self.blueprint_version.clone_from(&live.blueprint_version);
        }
        if let (Some(version), Some(found)) =
            (&mut self.catalog_item_version, catalog_version(live))
        {
            version.clone_from(found);
        }
        let found = readable_inputs(live, |name| self.is_secret(name));
        let before = std::mem::replace(&mut self.inputs_including_defaults, found);
        let whole = self.inputs.as_mut().and_then(Json::as_object_mut).into_iter().flatten();
        let named = self.named_inputs.iter_mut();
        let named = named.filter_map(|NamedInput { name, value }| Some((&*name, value.as_mut()?)));
        for (name, declared) in whole.chain(named) {
            // The server may have its own spelling of a value, so only a change in it is drift.
            if let Some(found) = self.inputs_including_defaults.get(name)
                && !same_value(found, &before[name])
                && !same_value(found, declared)
            {
                declared.clone_from(found);
            }
        }
    }

    fn is_secret(&self, name: &str) -> bool {
        self.secret_inputs.iter().any(|input| input.name == name)
    }
}

pub(super) fn keep_harmless_properties(resources: &mut [DeploymentResource]) {
    for resource in resources {
        resource.properties.retain(|name, _| HARMLESS_PROPERTIES.contains(&name.as_str()));
    }
}

pub(super) fn ids(resources: &[DeploymentResource]) -> HashSet<&str> {
    resources.iter().map(|resource| resource.id.as_str()).collect()
}

/// Those that vRA marks as missing, and those that `before` had and `resources` lack.
fn missing_machines(before: Option<&Deployment>, resources: &[DeploymentResource]) -> Vec<String> {
    let machines = || resources.iter().filter(|resource| resource.is_machine());
    let mut missing: Vec<String> = machines().filter(|one| one.is_missing()).map(label).collect();
    let Some(before) = before else { return missing };
    let (known, present) = (ids(&before.resources), ids(resources));
    let vanished =
        before.resources.iter().filter(|one| one.is_machine() && !present.contains(&*one.id));
    let mut lost: BTreeSet<String> = vanished.map(label).collect();
    lost.extend(before.missing_machines.iter().cloned());
    for machine in machines() {
        // A machine that is new under the same name in the blueprint has taken a lost one's place.
        let is_heir = |lost: &&String| {
            let rest = lost.strip_prefix(&machine.name);
            !known.contains(&*machine.id)
                && rest.is_some_and(|r| r.is_empty() || r.starts_with(" ("))
        };
        let found = lost.get(&label(machine)).or_else(|| lost.iter().find(is_heir)).cloned();
        found.map(|found| lost.remove(&found));
    }
    missing.extend(lost);
    missing.sort();
    missing
}

/// Such as `the address of web[0] (web-752)`, while a running machine has reported none.
pub(super) fn awaited_address(resources: &[DeploymentResource]) -> Option<String> {
    let machine = resources.iter().find(|one| {
        let is_off = one.text("powerState").is_some_and(|state| state.eq_ignore_ascii_case("off"));
        one.is_machine() && one.address().is_none() && !one.is_missing() && !is_off
    })?;
    Some(format!("the address of {}", label(machine)))
}

/// Such as `web[0] (web-752)`.
pub(super) fn label(resource: &DeploymentResource) -> String {
    match resource.resource_name() {
        Some(name) => format!("{} ({name})", resource.name),
        None => resource.name.clone(),
    }
}

/// The server lists them in any order. Here `web[2]` comes before `web[10]`.
pub(crate) fn in_order(mut resources: Vec<DeploymentResource>) -> Vec<DeploymentResource> {
    resources.sort_by_cached_key(|resource| {
        let (base, index) = resource.name.split_once('[').unwrap_or((&resource.name, ""));
        let own = resource.resource_name().unwrap_or(&resource.id);
        (base.to_owned(), index.len(), index.to_owned(), own.len(), own.to_owned())
    });
    resources
}

pub(crate) fn readable_inputs(live: &api::Deployment, is_secret: impl Fn(&str) -> bool) -> Json {
    let readable =
        live.inputs.iter().filter(|(name, value)| !is_secret(name) && !is_ciphertext(value));
    readable.map(|(name, value)| (name, value.clone())).collect()
}

pub(super) fn is_ciphertext(value: &Json) -> bool {
    match value {
        Json::String(text) => text.starts_with("((secret:"),
        Json::Array(items) => items.iter().any(is_ciphertext),
        Json::Object(fields) => fields.values().any(is_ciphertext),
        _ => false,
    }
}

/// The portal sets a lease to the minute.
pub(super) fn same_lease(a: Timestamp, b: Timestamp) -> bool {
    a.seconds_after(b).abs() < 60
}

/// After a move in place, the catalog's own field may still name the old version.
pub(super) fn catalog_version(live: &api::Deployment) -> Option<&String> {
    live.blueprint_version.as_ref().or(live.catalog_item_version.as_ref())
}
