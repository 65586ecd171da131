//! What the server has of a source: its input schema, or the reason why it cannot be used.

use iac_core::text::choices;
use iac_core::{Error, FieldPath, Result};

use super::Deployment;
use crate::api::Source;
use crate::blueprint::InputSchema;
use crate::{BlueprintId, CatalogItemId, Connection, Content, ProjectId};

/// `None` if the server has no such blueprint, item or version.
pub(super) async fn schema_of(source: &Source, api: &Connection) -> Result<Option<InputSchema>> {
    let (Source::Blueprint { version: Some(_), .. } | Source::CatalogItem { version: Some(_), .. }) =
        source
    else {
        return fetch(source, api).await;
    };
    // Held while fetching, so that many deployments of one version ask once.
    let mut known = api.schemas.lock().await;
    if !known.contains_key(source) {
        known.extend(fetch(source, api).await?.map(|schema| (source.clone(), schema)));
    }
    Ok(known.get(source).cloned())
}

async fn fetch(source: &Source, api: &Connection) -> Result<Option<InputSchema>> {
    let client = api.client();
    let schema = match source {
        Source::Inline(yaml) => return Content::unchecked(yaml.clone()).input_schema().map(Some),
        Source::Blueprint { id, version } => {
            client.blueprint_inputs_schema(id, version.as_deref()).await?
        }
        Source::CatalogItem { id, version: Some(version) } => {
            let found = client.catalog_item_version(id, version).await?;
            found.map(|version| version.schema.unwrap_or_default())
        }
        Source::CatalogItem { id, version: None } => {
            client.catalog_item(id).await?.map(|item| item.schema.unwrap_or_default())
        }
    };
    Ok(schema.as_ref().map(InputSchema::of_server))
}

/// Why `project` may not deploy `source` as things stand.
pub(super) async fn out_of_reach(
    source: &Source,
    project: &ProjectId,
    api: &Connection,
) -> Result<Option<String>> {
    Ok(match source {
        Source::Blueprint { id, .. } => (api.client().blueprint(id).await?)
            .filter(|it| it.spec.project_id != *project && !it.spec.request_scope_org)
            .map(|it| format!("the blueprint is only for the project {:?}", it.project_name)),
        Source::CatalogItem { id, .. } => (api.client().catalog_item(id).await?)
            .filter(|it| !it.project_ids.is_empty() && !it.project_ids.contains(project))
            .map(|it| format!("the item {:?} is not shared with this project", it.name)),
        Source::Inline(_) => None,
    })
}

/// The field that names what the server lacks, and an error with the choices.
pub(super) async fn explain_absence(
    source: &Source,
    api: &Connection,
) -> Result<(FieldPath, Error)> {
    match source {
        Source::Blueprint { id, version } => no_blueprint(id, version.as_deref(), api).await,
        Source::CatalogItem { id, version } => no_item(id, version.as_deref(), api).await,
        Source::Inline(_) => Err("inline content has no schema".into()),
    }
}

async fn no_blueprint(
    id: &BlueprintId,
    version: Option<&str>,
    api: &Connection,
) -> Result<(FieldPath, Error)> {
    let Some((blueprint, version)) = api.client().blueprint(id).await?.zip(version) else {
        let error = Error::new(format!("there is no blueprint with the id {:?}", id.as_str()));
        return Ok((Deployment::BLUEPRINT_ID.into(), error));
    };
    let versions = api.client().blueprint_versions(id).await?;
    let error =
        Error::new(format!("the blueprint {:?} has no version {version:?}", blueprint.spec.name))
            .with_detail(choices(version, versions.iter().rev().map(|one| one.version.as_str())))
            .with_detail("If this stack makes it, pass its resource: `.blueprint(&version)`.");
    Ok((Deployment::BLUEPRINT_VERSION.into(), error))
}

async fn no_item(
    id: &CatalogItemId,
    version: Option<&str>,
    api: &Connection,
) -> Result<(FieldPath, Error)> {
    let Some((item, version)) = api.client().catalog_item(id).await?.zip(version) else {
        let error = format!("the catalog offers this user no item with the id {:?}", id.as_str());
        return Ok((Deployment::CATALOG_ITEM_ID.into(), error.into()));
    };
    let versions = api.client().catalog_item_versions(id).await?;
    let error = Error::new(format!("the item {:?} has no released version {version:?}", item.name))
        .with_detail(choices(version, versions.iter().rev().map(|one| one.version.as_str())))
        .with_detail("If this stack releases it, make the item's look-up depend on that.");
    Ok((Deployment::CATALOG_ITEM_VERSION.into(), error))
}
