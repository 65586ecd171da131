//! `vra_deployment`.

mod apply;
mod check;
mod declare;
mod forecast;
mod given;
mod journal;
mod observe;
mod recover;
mod refresh;
mod results;
mod review;
mod rollout;
mod run;
mod schemas;
mod takeover;

use std::time::Duration;

pub use declare::{Deployable, Foreseen};
use iac_core::backend::{
    Batch, Found, Host, Intent, Operation, Reading, Recovery, Resource, Review, Schema,
    TerraformEntry, Verb, async_trait,
};
use iac_core::{Result, Secret};
pub(crate) use observe::{in_order, readable_inputs};
pub use results::DeployedMachine;
use serde_json::Value as Json;

use crate::api::{Inputs, Source};
use crate::{
    BlueprintId, CatalogItemId, Connection, Content, DeploymentId, DeploymentResource,
    DeploymentStatus, ProjectId, Timestamp, Vra,
};

/// `vra_deployment`: machines and networks from a blueprint, inline content or a catalog item.
///
/// Give exactly one of [`blueprint`](DeploymentBuilder::blueprint) (or `blueprint_id`),
/// `blueprint_content` and `catalog_item_id`. A change of that or of the inputs is an update in
/// place, and the plan says what it does to each machine.
///
/// ```
/// use iac_core::prelude::*;
/// use vra_client::{Deployment, Vra, data};
///
/// #[derive(serde::Serialize)]
/// struct Inputs {
///     size: &'static str,
///     count: u32,
/// }
///
/// fn stack(s: &Scope, password: &Secret) -> Result<()> {
///     s.provider(Vra::from_env());
///     let project = s.data("platform", data::Project::named("platform"));
///     let item = s.data("linux", data::CatalogItem::named("linux-vm"));
///     let web = Deployment::builder()
///         .name("web")
///         .project_id(project.id())
///         .catalog_item_id(item.id())
///         .inputs(Inputs { size: "small", count: 2 })
///         .secret_input("rootPassword", password);
///     s.output("addresses", s.resource("web", web).addresses_by_vm_name());
///     Ok(())
/// }
/// ```
#[derive(Clone, Debug, Schema)]
#[non_exhaustive]
pub struct Deployment {
    /// Unique in the organisation.
    #[iac(identity)]
    pub name: String,
    /// Its project.
    #[iac(parent)]
    pub project_id: ProjectId,
    /// Free text.
    pub description: Option<String>,
    /// The blueprint to deploy. For one that this stack makes, use
    /// [`blueprint`](DeploymentBuilder::blueprint), so that the plan can check against it.
    pub blueprint_id: Option<BlueprintId>,
    /// The version of that blueprint. Unset, it is the draft as it is at each request.
    pub blueprint_version: Option<String>,
    /// YAML to deploy without saving it as a blueprint.
    pub blueprint_content: Option<Content>,
    /// The catalog item to request.
    pub catalog_item_id: Option<CatalogItemId>,
    /// The version of that item. Unset, it is the newest at creation.
    pub catalog_item_version: Option<String>,
    /// Any struct or map, sent as native JSON. A field that is `None` is left out.
    #[iac(json)]
    pub inputs: Option<Json>,
    /// More inputs, as [`input`](DeploymentBuilder::input) adds them.
    #[iac(each = "named_input")]
    pub named_inputs: Vec<NamedInput>,
    /// Secret inputs, as [`secret_input`](DeploymentBuilder::secret_input) adds them.
    #[iac(each = "named_secret")]
    pub secret_inputs: Vec<SecretInput>,
    /// Who owns it. At first that is whoever requested it.
    #[iac(computed)]
    pub owner: Option<String>,
    /// When its lease ends. A later time extends it, as far as the lease policy allows.
    #[iac(computed, nullable)]
    pub lease_expire_at: Option<Timestamp>,
    /// What approvers are told with each request.
    #[iac(write_only)]
    pub reason: Option<String>,
    /// Consents to destroying it and deploying anew, where vRA cannot move it to another catalog
    /// item or version in place.
    #[iac(write_only)]
    pub allow_replace: Option<bool>,
    /// Machines that were deleted behind its back. It is always declared empty, so that they show
    /// as drift and an update restores them. To leave them gone, name it in `ignore_changes`.
    #[iac(default = Vec::new())]
    pub missing_machines: Vec<String>,
    #[doc(hidden)]
    pub foreseen_content: Option<Foreseen>,
    /// Its id.
    #[iac(output)]
    pub id: DeploymentId,
    /// The outcome of its last request.
    #[iac(output)]
    pub status: DeploymentStatus,
    /// The last inputs that succeeded, with the blueprint's defaults and without secrets.
    #[iac(output)]
    pub inputs_including_defaults: Json,
    /// Its machines, networks and disks. With secret inputs, only the properties that cannot hold
    /// one are kept.
    #[iac(output)]
    pub resources: Vec<DeploymentResource>,
}

/// One input of a [`Deployment`], whose value may come from another resource.
#[derive(Clone, Debug, Schema)]
#[non_exhaustive]
pub struct NamedInput {
    /// Its name in the blueprint.
    #[iac(key)]
    pub name: String,
    /// Any value. Null leaves it out.
    #[iac(json)]
    pub value: Option<Json>,
}

/// One secret input of a [`Deployment`].
#[derive(Clone, Debug, Schema)]
#[non_exhaustive]
pub struct SecretInput {
    /// Its name in the blueprint.
    #[iac(key)]
    pub name: String,
    /// It is never shown, and stored only as a digest. `None` leaves it out.
    pub value: Option<Secret<Json>>,
}

impl Deployment {
    fn source(&self) -> Result<Source> {
        Ok(match (&self.catalog_item_id, &self.blueprint_id, &self.blueprint_content) {
            (Some(id), ..) => {
                Source::CatalogItem { id: id.clone(), version: self.catalog_item_version.clone() }
            }
            (_, Some(id), _) => {
                Source::Blueprint { id: id.clone(), version: self.blueprint_version.clone() }
            }
            (.., Some(content)) => Source::Inline(content.as_str().to_owned()),
            _ => return Err(review::NEEDS_ONE_SOURCE.into()),
        })
    }

    fn declared_inputs(&self) -> Inputs {
        given::Given::of(self).values()
    }
}

#[async_trait]
impl Resource for Deployment {
    const TYPE_NAME: &'static str = "vra_deployment";
    const IMPORT_FORMS: &'static [&'static str] = &["UUID"];
    type Provider = Vra;

    fn review(planned: &DeploymentPlan, review: &mut Review<'_, Self>) {
        review::review(planned, review);
    }

    async fn check(
        planned: &DeploymentPlan,
        review: &mut Review<'_, Self>,
        api: &Connection,
    ) -> Result<()> {
        check::check(planned, review, api).await
    }

    async fn create(&self, api: &Connection, op: &Operation) -> Result<Self> {
        apply::create(self, api, op).await
    }

    async fn read(&self, api: &Connection, reading: &Reading) -> Result<Option<Self>> {
        Ok(Self::read_batch(api, &[(self.clone(), reading.clone())]).await?.pop().flatten())
    }

    async fn read_batch(api: &Connection, stored: &[(Self, Reading)]) -> Result<Vec<Option<Self>>> {
        refresh::read_all(stored, api).await
    }

    async fn update(&self, prior: &Self, api: &Connection, op: &Operation) -> Result<Self> {
        apply::update(self, prior, api, op).await
    }

    async fn delete(&self, api: &Connection, op: &Operation) -> Result<()> {
        apply::delete(self, api, op).await
    }

    async fn recover(&self, api: &Connection, intent: &Intent) -> Result<Recovery<Self>> {
        recover::recover(self, api, intent).await
    }

    fn hosts(&self) -> Vec<Host> {
        results::hosts(self)
    }

    fn timeout(&self, _: Verb) -> Duration {
        Duration::from_secs(60 * 60)
    }

    /// All are read together, and each is changed alone, with a timeout of its own.
    fn batch(&self) -> Option<Batch> {
        Some(Batch::new("deployments").at_most(1))
    }

    async fn import(id: &str, api: &Connection, _: &Reading) -> Result<Option<Self>> {
        takeover::import(id, api).await
    }

    async fn adopt(
        entry: TerraformEntry<'_>,
        api: &Connection,
        _: &Reading,
    ) -> Result<Option<Self>> {
        takeover::adopt(entry, api).await
    }

    async fn align(&self, planned: &DeploymentPlan, api: &Connection) -> Result<Option<Self>> {
        takeover::align(self, planned, api).await.map(Some)
    }

    async fn import_id(&self, _: &Connection) -> Result<Option<String>> {
        Ok(Some(self.id.to_string()))
    }

    async fn discover(api: &Connection) -> Result<Vec<Found>> {
        takeover::discover(api).await
    }
}
