//! `vra_project`.

use std::collections::BTreeMap;

use iac_core::backend::{
    Found, Intent, Operation, Reading, Recovery, Resource, Review, Schema, async_trait,
};
use iac_core::text::choices;
use iac_core::{Context, Error, IntoValue, Result};

use super::checks::{check_name, is_new, name_taken, take_changed, touches};
use super::import_id::uuid;
use super::stamp::{Stamped, unstamped};
use crate::api::{self, ProjectSpec, ZoneAssignment};
use crate::{Connection, Constraint, Principal, ProjectId, Vra, ZoneId};

const PLACEMENT_POLICIES: [&str; 3] = ["DEFAULT", "SPREAD", "SPREAD_MEMORY"];

/// `vra_project`: people, the zones that they may deploy to, and the rules for that.
///
/// ```
/// use vra_client::{Principal, Project, Zone};
///
/// let shop = Project::builder()
///     .name("shop")
///     .administrators(["ada@example.com"])
///     .members([Principal::group("shop-developers@example.com")])
///     .zone(Zone::id("5e1c0d6a-2f4b-4c1e-8a77-0c9d3b6e4f21").max_instances(50));
/// ```
#[derive(Clone, Debug, Schema)]
#[non_exhaustive]
pub struct Project {
    /// Unique in the organisation.
    #[iac(identity)]
    pub name: String,
    /// Free text.
    pub description: Option<String>,
    /// Who may change the project.
    #[iac(unordered)]
    pub administrators: Option<Vec<Principal>>,
    /// Who may deploy.
    #[iac(unordered)]
    pub members: Option<Vec<Principal>>,
    /// Who may only look.
    #[iac(unordered)]
    pub viewers: Option<Vec<Principal>>,
    /// Who may approve requests.
    #[iac(unordered)]
    pub supervisors: Option<Vec<Principal>>,
    /// Where its machines may be placed. Zones that others added are kept.
    #[iac(each = "zone")]
    pub zones: Vec<Zone>,
    /// Tags that its networks must match, or should.
    #[iac(unordered)]
    pub network_constraints: Option<Vec<Constraint>>,
    /// Tags that its storage must match, or should.
    #[iac(unordered)]
    pub storage_constraints: Option<Vec<Constraint>>,
    /// Tags that choose the Orchestrator for its workflows.
    #[iac(unordered)]
    pub extensibility_constraints: Option<Vec<Constraint>>,
    /// Added to every request. Those that start with `__` are vRA's own, and are left alone.
    pub custom_properties: Option<BTreeMap<String, String>>,
    /// How machines are named, such as `${project.name}-${###}`.
    pub machine_naming_template: Option<String>,
    /// The longest that a request may take.
    #[iac(unit = "s")]
    pub operation_timeout: Option<u64>,
    /// `DEFAULT`, `SPREAD` or `SPREAD_MEMORY`.
    pub placement_policy: Option<String>,
    /// Whether members may act on each other's deployments.
    pub shared_resources: Option<bool>,
    /// Its id.
    #[iac(output)]
    pub id: ProjectId,
}

/// A project's share of a cloud zone. A limit of zero is no limit.
#[derive(Clone, Debug, Schema)]
#[non_exhaustive]
pub struct Zone {
    /// The zone.
    #[iac(key)]
    pub zone_id: ZoneId,
    /// Zones with a lower number are tried first.
    pub priority: Option<u32>,
    /// The most machines.
    pub max_instances: Option<u64>,
    /// The most CPUs.
    pub cpu_limit: Option<u64>,
    /// The most memory.
    #[iac(unit = "MB")]
    pub memory_limit_mb: Option<u64>,
    /// The most storage.
    #[iac(unit = "GB")]
    pub storage_limit_gb: Option<u64>,
}

impl Zone {
    /// Starts to declare a share of this zone.
    pub fn id(zone: impl IntoValue<ZoneId>) -> ZoneBuilder {
        Self::builder().zone_id(zone)
    }

    fn assignment(&self) -> ZoneAssignment {
        ZoneAssignment {
            zone_id: self.zone_id.clone(),
            priority: self.priority.unwrap_or_default(),
            max_number_instances: self.max_instances.unwrap_or_default(),
            cpu_limit: self.cpu_limit.unwrap_or_default(),
            memory_limit_mb: self.memory_limit_mb.unwrap_or_default(),
            storage_limit_gb: self.storage_limit_gb.unwrap_or_default(),
        }
    }

    fn observed(found: ZoneAssignment) -> Self {
        Self {
            zone_id: found.zone_id,
            priority: Some(found.priority),
            max_instances: Some(found.max_number_instances),
            cpu_limit: Some(found.cpu_limit),
            memory_limit_mb: Some(found.memory_limit_mb),
            storage_limit_gb: Some(found.storage_limit_gb),
        }
    }
}

impl Project {
    fn spec(&self) -> ProjectSpec {
        let constraints = [
            ("network", &self.network_constraints),
            ("storage", &self.storage_constraints),
            ("extensibility", &self.extensibility_constraints),
        ];
        let constraints =
            constraints.map(|(kind, tags)| (kind.to_owned(), tags.clone().unwrap_or_default()));
        ProjectSpec {
            name: self.name.clone(),
            description: self.description.clone().unwrap_or_default(),
            administrators: self.administrators.clone().unwrap_or_default(),
            members: self.members.clone().unwrap_or_default(),
            viewers: self.viewers.clone().unwrap_or_default(),
            supervisors: self.supervisors.clone().unwrap_or_default(),
            zones: self.zones.iter().map(Zone::assignment).collect(),
            constraints: constraints.into(),
            custom_properties: self.custom_properties.clone().unwrap_or_default(),
            machine_naming_template: self.machine_naming_template.clone().unwrap_or_default(),
            operation_timeout: self.operation_timeout.unwrap_or_default(),
            placement_policy: self.placement_policy.clone().or(Some("DEFAULT".to_owned())),
            shared_resources: self.shared_resources.or(Some(true)),
        }
    }

    async fn fetch(&self, api: &Connection) -> Result<api::Project> {
        api.client().project(&self.id).await?.context("the project has been deleted")
    }

    async fn save(&self, live: api::Project, api: &Connection) -> Result<Self> {
        let mut spec = self.spec();
        let reserved =
            live.spec.custom_properties.into_iter().filter(|(name, _)| is_reserved(name));
        spec.custom_properties.extend(reserved);
        Ok(Self::observed(api.client().update_project(&self.id, &spec).await?))
    }

    fn observed(api::Project { id, mut spec }: api::Project) -> Self {
        spec.custom_properties.retain(|name, _| !is_reserved(name));
        Self {
            id,
            name: spec.name,
            description: unstamped(&spec.description),
            administrators: Some(spec.administrators),
            members: Some(spec.members),
            viewers: Some(spec.viewers),
            supervisors: Some(spec.supervisors),
            zones: spec.zones.into_iter().map(Zone::observed).collect(),
            network_constraints: spec.constraints.remove("network"),
            storage_constraints: spec.constraints.remove("storage"),
            extensibility_constraints: spec.constraints.remove("extensibility"),
            custom_properties: Some(spec.custom_properties),
            machine_naming_template: Some(spec.machine_naming_template),
            operation_timeout: Some(spec.operation_timeout),
            placement_policy: spec.placement_policy,
            shared_resources: spec.shared_resources,
        }
    }
}

fn is_reserved(property: &str) -> bool {
    property.starts_with("__")
}

#[async_trait]
impl Stamped for Project {
    async fn post(&self, description: String, api: &Connection) -> api::Result<String> {
        let spec = ProjectSpec { description, ..self.spec() };
        Ok(api.client().create_project(&spec).await?.id.to_string())
    }

    async fn namesakes(&self, api: &Connection) -> api::Result<Vec<(String, String)>> {
        let found = api.client().projects_named(&self.name).await?.into_iter();
        Ok(found.map(|project| (project.id.to_string(), project.spec.description)).collect())
    }

    fn with_id(&self, id: String) -> Self {
        Self { id: ProjectId::new(id), ..self.clone() }
    }
}

#[async_trait]
impl Resource for Project {
    const TYPE_NAME: &'static str = "vra_project";
    const IMPORT_FORMS: &'static [&'static str] = &["UUID"];
    type Provider = Vra;

    fn review(planned: &ProjectPlan, review: &mut Review<'_, Self>) {
        check_name(review, Self::NAME, &planned.name);
        if let Some(policy) = planned.placement_policy.known()
            && !PLACEMENT_POLICIES.contains(&policy.as_str())
        {
            let error = Error::new(format!("{policy:?} is not a placement policy"));
            review.error(
                Self::PLACEMENT_POLICY,
                error.with_detail(choices(policy, PLACEMENT_POLICIES)),
            );
        }
        let properties = planned.custom_properties.known().into_iter().flat_map(BTreeMap::keys);
        for name in properties.filter(|name| is_reserved(name)) {
            review.error(
                Self::CUSTOM_PROPERTIES,
                format!("{name:?} is vRA's own: it starts with __"),
            );
        }
    }

    async fn check(
        planned: &ProjectPlan,
        review: &mut Review<'_, Self>,
        api: &Connection,
    ) -> Result<()> {
        if let Some(name) = planned.name.known().filter(|_| is_new(review, Self::NAME))
            && !api.client().projects_named(name).await?.is_empty()
        {
            review.occupied(Self::NAME, name_taken("project", name));
        }
        Ok(())
    }

    async fn create(&self, api: &Connection, op: &Operation) -> Result<Self> {
        let created = self.create_stamped(self.description.as_deref(), api, op).await?;
        created.save(created.fetch(api).await?, api).await
    }

    async fn read(&self, api: &Connection, _: &Reading) -> Result<Option<Self>> {
        Ok(api.believed(api.client().project(&self.id).await?)?.map(Self::observed))
    }

    /// A write sends everything, so what the plan does not change is sent as it is now.
    async fn update(&self, _: &Self, api: &Connection, op: &Operation) -> Result<Self> {
        let live = self.fetch(api).await?;
        let mut next = Self::observed(live.clone());
        take_changed!(next, self, op.changes();
            name: NAME, description: DESCRIPTION, administrators: ADMINISTRATORS,
            members: MEMBERS, viewers: VIEWERS, supervisors: SUPERVISORS,
            network_constraints: NETWORK_CONSTRAINTS, storage_constraints: STORAGE_CONSTRAINTS,
            extensibility_constraints: EXTENSIBILITY_CONSTRAINTS,
            custom_properties: CUSTOM_PROPERTIES, machine_naming_template: MACHINE_NAMING_TEMPLATE,
            operation_timeout: OPERATION_TIMEOUT, placement_policy: PLACEMENT_POLICY,
            shared_resources: SHARED_RESOURCES,
        );
        let is_changed = |zone: &Zone| touches(op.changes(), Self::ZONES.at(zone.zone_id.as_str()));
        let others = next.zones.into_iter().filter(|zone| !is_changed(zone));
        next.zones =
            self.zones.iter().filter(|zone| is_changed(zone)).cloned().chain(others).collect();
        next.save(live, api).await
    }

    async fn delete(&self, api: &Connection, _: &Operation) -> Result<()> {
        let client = api.client();
        let refusal = match client.delete_project(&self.id).await {
            Err(error) if error.is_conflict() || error.is_invalid() => error,
            outcome => return Ok(outcome?),
        };
        // A project cannot go while it has zones. One that is in use must keep them.
        let Some(live) = client.project(&self.id).await? else { return Ok(()) };
        if live.spec.zones.is_empty() || !client.deployments(Some(&self.id)).await?.is_empty() {
            return Err(refusal.into());
        }
        client
            .update_project(&self.id, &ProjectSpec { zones: Vec::new(), ..live.spec.clone() })
            .await?;
        let outcome = client.delete_project(&self.id).await;
        if outcome.as_ref().is_err_and(api::Error::is_refusal) {
            client.update_project(&self.id, &live.spec).await?;
        }
        Ok(outcome?)
    }

    async fn recover(&self, api: &Connection, intent: &Intent) -> Result<Recovery<Self>> {
        self.recover_stamped(api, intent).await
    }

    async fn import(id: &str, api: &Connection, _: &Reading) -> Result<Option<Self>> {
        let Some(id) = uuid(id).map(ProjectId::new) else { return Ok(None) };
        Ok(api.client().project(&id).await?.map(Self::observed))
    }

    async fn import_id(&self, _: &Connection) -> Result<Option<String>> {
        Ok(Some(self.id.to_string()))
    }

    async fn discover(api: &Connection) -> Result<Vec<Found>> {
        let all = api.client().projects().await?.into_iter();
        Ok(all.map(|project| Found::new(project.id.as_str(), project.spec.name)).collect())
    }
}
