//! What a test can see of the tenant, without a request.

use std::time::SystemTime;

use serde_json::Value;

use super::Tenant;
use super::model::{self, State};

/// A project.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Project {
    /// A UUID.
    pub id: String,
    /// Unique in the tenant.
    pub name: String,
    /// The other fields, as the IaaS API returns them: `description`, `members`, `zones` and so on.
    pub settings: Value,
}

/// A blueprint.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Blueprint {
    /// A UUID.
    pub id: String,
    /// Not unique.
    pub name: String,
    /// `None` if empty.
    pub description: Option<String>,
    /// The project that owns it.
    pub project_id: String,
    /// The draft's YAML.
    pub content: String,
    /// Whether the draft has no error.
    pub valid: bool,
    /// Oldest first.
    pub versions: Vec<BlueprintVersion>,
}

/// A version of a blueprint.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct BlueprintVersion {
    /// Such as `1.0.1`.
    pub version: String,
    /// The YAML that the draft had when the version was made.
    pub content: String,
    /// Whether a catalog source would import it.
    pub released: bool,
}

/// An item of the catalog.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct CatalogItem {
    /// A UUID, which is not the blueprint's.
    pub id: String,
    /// The blueprint's name at the last import.
    pub name: String,
    /// The blueprint that it was imported from.
    pub blueprint_id: String,
    /// Those that can be requested, oldest first.
    pub versions: Vec<String>,
    /// The projects that it is shared with, by entitlement or by policy.
    pub project_ids: Vec<String>,
}

/// A source that imports a project's released blueprints into the catalog.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct CatalogSource {
    /// A UUID.
    pub id: String,
    /// Unique in the tenant.
    pub name: String,
    /// `None` if empty.
    pub description: Option<String>,
    /// The project that it imports from.
    pub project_id: String,
}

/// A folder of a Git repository from which blueprints are synced.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct ContentSource {
    /// A UUID.
    pub id: String,
    /// Unique in the tenant.
    pub name: String,
    /// The project that gets the blueprints.
    pub project_id: String,
    /// `repository`, `branch`, `path` and so on.
    pub config: Value,
}

/// A deployment.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Deployment {
    /// A UUID.
    pub id: String,
    /// Unique in the tenant.
    pub name: String,
    /// `None` if empty.
    pub description: Option<String>,
    /// The project that it is in.
    pub project_id: String,
    /// Such as `CREATE_SUCCESSFUL`.
    pub status: String,
    /// `ownedBy` in the API.
    pub owner: String,
    /// A UUID, or `inline-blueprint`.
    pub blueprint_id: String,
    /// `None` for a draft or inline content.
    pub blueprint_version: Option<String>,
    /// The catalog item, if it came from one.
    pub catalog_item_id: Option<String>,
    /// That item's version.
    pub catalog_item_version: Option<String>,
    /// The inputs of the last create or update that succeeded, with defaults and decrypted.
    pub inputs: Value,
    /// `None` if it never expires.
    pub lease_expiry: Option<SystemTime>,
    /// In the order of the blueprint's dependencies.
    pub resources: Vec<Resource>,
}

impl Deployment {
    /// The resources that are machines.
    pub fn machines(&self) -> Vec<Resource> {
        self.resources.iter().filter(|it| it.kind.ends_with(".Machine")).cloned().collect()
    }
}

/// A machine, network or other part of a deployment.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Resource {
    /// A UUID, which changes when the resource is recreated.
    pub id: String,
    /// Its key in the blueprint, with an index if it has a `count`: `vm[0]`.
    pub name: String,
    /// Such as `Cloud.vSphere.Machine`.
    pub kind: String,
    /// Whether its `syncStatus` is `MISSING`.
    pub missing: bool,
    /// As the API returns them.
    pub properties: Value,
}

impl Resource {
    /// A property that is a string, such as `resourceName`, `address`, `flavor` or `powerState`.
    pub fn text(&self, property: &str) -> Option<&str> {
        self.properties[property].as_str()
    }
}

/// A request to create, change or delete a deployment. Plans are not among them.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Request {
    /// A UUID.
    pub id: String,
    /// The deployment that it is for.
    pub deployment_id: String,
    /// `Create`, `Update`, `Delete`, `Change Lease`, `Change Owner` and so on.
    pub name: String,
    /// Such as `APPROVAL_PENDING` or `SUCCESSFUL`.
    pub status: String,
    /// The reason that the requester gave.
    pub reason: Option<String>,
    /// Why it failed.
    pub details: Option<String>,
}

/// Lists are oldest first.
impl Tenant {
    /// The id of the tenant's organization.
    pub fn org_id(&self) -> String {
        self.state().org_id.clone()
    }

    /// The id of the one Git integration, which is called `git` and suits every type of source.
    pub fn integration_id(&self) -> String {
        self.state().content.integration.id.clone()
    }

    /// Every project.
    pub fn projects(&self) -> Vec<Project> {
        let view = |model::project::Project { meta, settings }: &_| Project {
            id: meta.id.clone(),
            name: meta.name.clone(),
            settings: settings.clone(),
        };
        self.state().projects.oldest_first().into_iter().map(view).collect()
    }

    /// The project with this id or name.
    pub fn project(&self, project: &str) -> Option<Project> {
        self.projects().into_iter().find(|it| it.id == project || it.name == project)
    }

    /// Every blueprint.
    pub fn blueprints(&self) -> Vec<Blueprint> {
        self.state().blueprints.oldest_first().into_iter().map(view_blueprint).collect()
    }

    /// The blueprint with this id or name.
    pub fn blueprint(&self, blueprint: &str) -> Option<Blueprint> {
        self.blueprints().into_iter().find(|it| it.id == blueprint || it.name == blueprint)
    }

    /// Every catalog item, shared or not.
    pub fn catalog_items(&self) -> Vec<CatalogItem> {
        let state = self.state();
        let view = |item: &model::catalog::Item| CatalogItem {
            id: item.meta.id.clone(),
            name: item.meta.name.clone(),
            blueprint_id: item.blueprint_id.clone(),
            versions: state.offered(item).iter().map(|it| it.meta.id.clone()).collect(),
            project_ids: state.shared_with(item).into_iter().map(Into::into).collect(),
        };
        state.catalog.items.oldest_first().into_iter().map(view).collect()
    }

    /// The catalog item with this id or name.
    pub fn catalog_item(&self, item: &str) -> Option<CatalogItem> {
        self.catalog_items().into_iter().find(|it| it.id == item || it.name == item)
    }

    /// Every catalog source. The default tenant has `platform blueprints`.
    pub fn catalog_sources(&self) -> Vec<CatalogSource> {
        let view = |source: &model::catalog::Source| CatalogSource {
            id: source.meta.id.clone(),
            name: source.meta.name.clone(),
            description: source.description.clone(),
            project_id: source.project_id.clone(),
        };
        self.state().catalog.sources.oldest_first().into_iter().map(view).collect()
    }

    /// The ids of every entitlement and every sharing policy.
    pub fn sharing_ids(&self) -> Vec<String> {
        let catalog = &self.state().catalog;
        let entitlements = catalog.entitlements.iter().map(|entitlement| &entitlement.meta);
        let mut all: Vec<_> =
            entitlements.chain(catalog.policies.iter().map(|it| &it.meta)).collect();
        all.sort_by_key(|meta| meta.created);
        all.into_iter().map(|meta| meta.id.clone()).collect()
    }

    /// Every Git content source.
    pub fn content_sources(&self) -> Vec<ContentSource> {
        let view = |source: &model::content::Source| ContentSource {
            id: source.meta.id.clone(),
            name: source.meta.name.clone(),
            project_id: source.project_id.clone(),
            config: source.config.clone(),
        };
        self.state().content.sources.oldest_first().into_iter().map(view).collect()
    }

    /// Every deployment that has not been deleted.
    pub fn deployments(&self) -> Vec<Deployment> {
        let state = self.state();
        let live = state.deployments.oldest_first().into_iter().filter(|it| !it.deleted);
        live.map(|deployment| view_deployment(&state, deployment)).collect()
    }

    /// The deployment with this id or name.
    pub fn deployment(&self, deployment: &str) -> Option<Deployment> {
        let state = self.state();
        let id = state.resolve_deployment(deployment).ok()?;
        Some(view_deployment(&state, state.deployments.get(&id).ok()?))
    }

    /// Every deployment request so far.
    pub fn requests(&self) -> Vec<Request> {
        let view = |request: &model::request::Request| Request {
            id: request.meta.id.clone(),
            deployment_id: request.deployment_id.clone(),
            name: request.meta.name.clone(),
            status: request.status.to_owned(),
            reason: request.reason.clone(),
            details: request.details.clone(),
        };
        self.state().requests.oldest_first().into_iter().map(view).collect()
    }

    /// The requests that wait to be [approved](Self::approve) or [rejected](Self::reject).
    pub fn waiting_requests(&self) -> Vec<Request> {
        self.requests().into_iter().filter(|request| request.status.ends_with("_PENDING")).collect()
    }
}

fn view_blueprint(blueprint: &model::blueprint::Blueprint) -> Blueprint {
    let versions = blueprint.versions.iter().map(|version| BlueprintVersion {
        version: version.meta.id.clone(),
        content: version.template.content.clone(),
        released: version.released,
    });
    Blueprint {
        id: blueprint.meta.id.clone(),
        name: blueprint.meta.name.clone(),
        description: blueprint.description.clone(),
        project_id: blueprint.project_id.clone(),
        content: blueprint.draft.content.clone(),
        valid: blueprint.draft.is_valid(),
        versions: versions.collect(),
    }
}

fn view_deployment(state: &State, deployment: &model::deployment::Deployment) -> Deployment {
    let resources = deployment.resources.iter().map(|resource| Resource {
        id: resource.meta.id.clone(),
        name: resource.meta.name.clone(),
        kind: resource.kind.clone(),
        missing: resource.missing,
        properties: state.observed(deployment, resource).properties(),
    });
    Deployment {
        id: deployment.meta.id.clone(),
        name: deployment.meta.name.clone(),
        description: deployment.description.clone(),
        project_id: deployment.project_id.clone(),
        status: deployment.status.clone(),
        owner: deployment.owner.clone(),
        blueprint_id: deployment.order.blueprint_id.clone(),
        blueprint_version: deployment.order.blueprint_version.clone(),
        catalog_item_id: deployment.order.catalog_item.clone().map(|(id, _)| id),
        catalog_item_version: deployment.order.catalog_item.clone().map(|(_, version)| version),
        inputs: state.decrypted(&deployment.applied_inputs).into(),
        lease_expiry: deployment.lease.map(Into::into),
        resources: resources.collect(),
    }
}
