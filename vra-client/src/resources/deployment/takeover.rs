//! Deployments that this stack did not create.

use iac_core::backend::{Found, TerraformEntry};
use iac_core::{Context, Planned, Result, Secret};
use serde_json::Value as Json;

use super::observe::catalog_version;
use super::observe::keep_harmless_properties;
use super::refresh::complete;
use super::results::tags;
use super::rollout::blueprint_behind;
use super::{Deployment, DeploymentPlan, NamedInput, SecretInput};
use crate::blueprint::same_value;
use crate::resources::import_id::uuid;
use crate::{Connection, Content, DeploymentId, DeploymentStatus, api};

pub(super) async fn discover(api: &Connection) -> Result<Vec<Found>> {
    let all = api.client().deployments(None).await?.into_iter().filter(exists);
    let found = |live: api::Deployment| {
        Found::new(live.id.as_str(), live.name).tags(live.resources.iter().flat_map(tags))
    };
    Ok(all.map(found).collect())
}

fn exists(live: &api::Deployment) -> bool {
    live.status != DeploymentStatus::DeleteSuccessful
}

/// The deployment with its source, where vRA tells that, and with every readable input.
pub(super) async fn import(id: &str, api: &Connection) -> Result<Option<Deployment>> {
    let Some(id) = uuid(id).map(DeploymentId::new) else { return Ok(None) };
    let Some(mut live) = api.client().deployment(&id).await?.filter(exists) else {
        return Ok(None);
    };
    complete(&mut live, api).await?;

    let item = live.catalog_item_id.clone().filter(|item| !item.as_str().is_empty());
    let blueprint = live.blueprint_id().filter(|_| item.is_none()).cloned();
    let outline = Deployment {
        name: String::new(),
        project_id: live.project_id.clone(),
        description: None,
        blueprint_version: blueprint.as_ref().and(live.blueprint_version.clone()),
        blueprint_id: blueprint,
        blueprint_content: None,
        catalog_item_version: item.as_ref().and(catalog_version(&live).cloned()),
        catalog_item_id: item,
        inputs: None,
        named_inputs: Vec::new(),
        secret_inputs: Vec::new(),
        owner: None,
        lease_expire_at: None,
        reason: None,
        allow_replace: None,
        missing_machines: Vec::new(),
        foreseen_content: None,
        id,
        status: live.status,
        inputs_including_defaults: Json::Null,
        resources: Vec::new(),
    };
    let found = outline.applied(&live);
    let inputs = Some(found.inputs_including_defaults.clone());
    Ok(Some(Deployment { inputs, ..found }))
}

pub(super) async fn adopt(
    entry: TerraformEntry<'_>,
    api: &Connection,
) -> Result<Option<Deployment>> {
    let Some(mut found) = import(&entry.text("id")?, api).await? else { return Ok(None) };
    if found.source().is_err() {
        found.blueprint_content = entry.optional("blueprint_content").map(Content::unchecked);
    }
    Ok(Some(found))
}

pub(super) async fn align(
    found: &Deployment,
    planned: &DeploymentPlan,
    api: &Connection,
) -> Result<Deployment> {
    let mut aligned = found.clone();
    align_source(&mut aligned, planned, api).await?;
    align_inputs(&mut aligned, planned);
    Ok(aligned)
}

/// A catalog item and the blueprint behind it are one source, under either name.
async fn align_source(
    found: &mut Deployment,
    planned: &DeploymentPlan,
    api: &Connection,
) -> Result<()> {
    let other_item =
        planned.catalog_item_id.known().filter(|id| found.catalog_item_id.as_ref() != Some(id));
    let by_blueprint = !planned.blueprint_id.is_unset() && found.blueprint_id.is_none();
    if found.source().is_err() {
        // vRA does not report inline content.
        found.blueprint_content = planned.blueprint_content.known().cloned();
    } else if other_item.is_some() || by_blueprint {
        let live = api.client().deployment(&found.id).await?;
        let live = live.context("the deployment was deleted a moment ago; plan again")?;
        match (other_item, live.blueprint_id()) {
            (None, Some(own)) => {
                (found.catalog_item_id, found.catalog_item_version) = (None, None);
                found.blueprint_id = Some(own.clone());
                found.blueprint_version.clone_from(&live.blueprint_version);
            }
            (Some(item), Some(own)) if blueprint_behind(item, api).await?.as_ref() == Some(own) => {
                (found.blueprint_id, found.blueprint_version) = (None, None);
                found.catalog_item_id = Some(item.clone());
                found.catalog_item_version = catalog_version(&live).cloned();
            }
            _ => {}
        }
    }
    // A version is followed only if it is declared.
    found.blueprint_version.take_if(|_| planned.blueprint_version.is_unset());
    found.catalog_item_version.take_if(|_| planned.catalog_item_version.is_unset());
    Ok(())
}

/// Gives each declared input, in the field that declares it, the value that the server has.
fn align_inputs(found: &mut Deployment, planned: &DeploymentPlan) {
    let on_server = found.inputs_including_defaults.clone();
    let actual = |name: &str, declared: Option<&Json>| {
        let actual = on_server.get(name)?;
        Some(declared.filter(|declared| is_same(actual, declared)).unwrap_or(actual).clone())
    };

    found.inputs = planned.inputs.known().and_then(Json::as_object).map(|declared| {
        let given = declared.iter().filter(|(_, value)| !value.is_null());
        given.filter_map(|(name, value)| Some((name, actual(name, Some(value))?))).collect()
    });
    let named = planned.named_inputs.iter().filter_map(|input| {
        let name = input.name.known()?.clone();
        let value = match &input.value {
            Planned::Unset => None,
            value => actual(&name, value.known()),
        };
        Some(NamedInput { name, value })
    });
    found.named_inputs = named.collect();
    // An encrypted one has no value here, and so is taken as declared.
    let secrets = planned.secret_inputs.iter().filter_map(|input| {
        let name = input.name.known()?.clone();
        let value = match &input.value {
            Planned::Unset => None,
            value => actual(&name, value.known().map(Secret::expose)).map(Secret::new),
        };
        Some(SecretInput { name, value })
    });
    found.secret_inputs = secrets.collect();

    if let Some(readable) = found.inputs_including_defaults.as_object_mut() {
        readable.retain(|name, _| found.secret_inputs.iter().all(|secret| secret.name != *name));
    }
    if !found.secret_inputs.is_empty() {
        keep_harmless_properties(&mut found.resources);
    }
}

/// Terraform's provider sends every input of inline content as text.
fn is_same(actual: &Json, declared: &Json) -> bool {
    let parsed = actual.as_str().and_then(|text| serde_json::from_str::<Json>(text).ok());
    same_value(actual, declared)
        || parsed.is_some_and(|parsed| !declared.is_string() && same_value(&parsed, declared))
}
