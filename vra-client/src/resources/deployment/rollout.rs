//! How an update reaches the server, and with which inputs. The plan and the apply share it.

use iac_core::Result;
use serde_json::Value as Json;

use super::Deployment;
use super::given::Given;
use super::observe::{catalog_version, is_ciphertext};
use super::schemas::schema_of;
use crate::api::{self, Action, Inputs, Source};
use crate::blueprint::{InputSchema, same_value};
use crate::{BlueprintId, CatalogItemId, Connection};

pub(super) enum Route {
    /// The day-2 action, which keeps the blueprint. It is all that a user of the catalog has.
    Action,
    /// A blueprint request for this source.
    Blueprint(Source),
    /// There is no way in place, for this reason.
    Blocked(String),
}

pub(super) struct Rollout {
    pub route: Route,
    pub schema: InputSchema,
    /// Whether it takes a catalog item's deployment to another item or version.
    pub leaves_catalog_version: bool,
    old_schema: InputSchema,
}

impl Rollout {
    /// `None` if the server lacks `source`.
    pub(super) async fn prepare(
        source: &Source,
        prior: &Deployment,
        live: &api::Deployment,
        api: &Connection,
    ) -> Result<Option<Self>> {
        let old = deployed(prior, live);
        let is_same = match (source, &old) {
            (
                Source::CatalogItem { id, version: None },
                Some(Source::CatalogItem { id: old, .. }),
            ) => id == old,
            _ => Some(source) == old.as_ref(),
        };
        let (stays, published) = match &old {
            Some(old) => {
                (is_same && !has_strayed(old, prior, live, api).await?, schema_of(old, api).await?)
            }
            None => (false, None),
        };
        let is_gone = published.is_none();
        // A version that was withdrawn or deleted has a schema only in the deployment's action.
        let old_schema = match published {
            Some(schema) => schema,
            None => {
                let action = api.client().action(&live.id, Action::UPDATE).await?;
                InputSchema::of_server(&action.and_then(|found| found.schema).unwrap_or_default())
            }
        };
        let is_from_catalog = matches!(source, Source::CatalogItem { .. });
        let (route, schema) = if stays && (is_from_catalog || is_gone) {
            (Route::Action, old_schema.clone())
        } else {
            let Some(schema) = schema_of(source, api).await? else { return Ok(None) };
            (route_to(source, prior, live, api).await?, schema)
        };
        Ok(Some(Self {
            route,
            schema,
            old_schema,
            leaves_catalog_version: is_from_catalog && !stays,
        }))
    }

    /// What vRA's plan is asked about. The action has none, but applies the same blueprint.
    pub(super) fn source_to_plan(&self, live: &api::Deployment) -> Option<Source> {
        match &self.route {
            Route::Blueprint(source) => Some(source.clone()),
            Route::Blocked(_) => None,
            Route::Action => {
                let version = Some(live.blueprint_version.clone()?);
                Some(Source::Blueprint { id: live.blueprint_id()?.clone(), version })
            }
        }
    }

    /// Every input, since one that is left out may be kept or reset as the server pleases.
    ///
    /// One that is no longer declared goes back to its default, one that had its default follows
    /// the new default, and one that somebody else set is kept.
    pub(super) fn inputs(
        &self,
        given: &Given,
        prior: &Deployment,
        live: &api::Deployment,
    ) -> Inputs {
        let was_given = Given::of(prior);
        let succeeded = prior.inputs_including_defaults.as_object().into_iter().flatten();
        let succeeded = succeeded.map(|(name, value)| (name.as_str(), value));
        let unreadable =
            live.inputs.iter().filter(|(name, value)| is_ciphertext(value) || given.has(name));
        let mut inputs = Inputs::new();
        for (name, value) in unreadable.chain(succeeded) {
            let had_default =
                self.old_schema.default_of(name).is_some_and(|d| same_value(d, value));
            let followed = self.schema.default_of(name).filter(|_| had_default);
            inputs.insert(name, followed.unwrap_or(value).clone());
        }
        for name in was_given.names().filter(|name| !given.has(name)) {
            inputs.insert(name, self.schema.default_of(name).cloned().unwrap_or(Json::Null));
        }
        let declared = given.values();
        let kept = inputs.iter().filter(|(name, _)| self.schema.takes(name));
        kept.chain(declared.iter()).map(|(name, value)| (name, value.clone())).collect()
    }
}

/// What the deployment is made from now, with the version that the catalog chose.
/// An imported one may have no known source.
fn deployed(prior: &Deployment, live: &api::Deployment) -> Option<Source> {
    Some(match prior.source().ok()? {
        Source::CatalogItem { id, version } => {
            Source::CatalogItem { id, version: version.or_else(|| catalog_version(live).cloned()) }
        }
        source => source,
    })
}

/// Whether a move that failed has left the deployment on the item or version that it attempted.
/// The action would then apply that one, and not `old`.
async fn has_strayed(
    old: &Source,
    prior: &Deployment,
    live: &api::Deployment,
    api: &Connection,
) -> Result<bool> {
    let Source::CatalogItem { id, version } = old else { return Ok(false) };
    if !prior.status.has_failed() {
        return Ok(false);
    }
    let blueprint = blueprint_behind(id, api).await?;
    Ok(version.as_ref().zip(catalog_version(live)).is_some_and(|(ours, found)| ours != found)
        || blueprint.as_ref().zip(live.blueprint_id()).is_some_and(|(ours, found)| ours != found))
}

pub(super) async fn blueprint_behind(
    item: &CatalogItemId,
    api: &Connection,
) -> Result<Option<BlueprintId>> {
    Ok(api.client().catalog_item(item).await?.and_then(|item| item.blueprint_id()))
}

/// The catalog cannot move a deployment, but the blueprint behind an item may.
async fn route_to(
    source: &Source,
    prior: &Deployment,
    live: &api::Deployment,
    api: &Connection,
) -> Result<Route> {
    let Source::CatalogItem { id, version } = source else {
        return Ok(Route::Blueprint(source.clone()));
    };
    let own = live.blueprint_id().filter(|_| prior.catalog_item_id.as_ref() == Some(id));
    let blueprint = match own {
        Some(own) if !prior.status.has_failed() => Some(own.clone()),
        _ => blueprint_behind(id, api).await?.or_else(|| own.cloned()),
    };
    let version = match version {
        Some(version) => Some(version.clone()),
        None => api.client().catalog_item_versions(id).await?.pop().map(|newest| newest.version),
    };
    Ok(match blueprint.zip(version) {
        Some((id, version)) => Route::Blueprint(Source::Blueprint { id, version: Some(version) }),
        None => {
            Route::Blocked("the catalog does not tell of a blueprint behind the item".to_owned())
        }
    })
}
