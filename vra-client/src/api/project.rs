//! Projects.

use std::collections::BTreeMap;

use iac_core::backend::FromText;
use iac_core::http::Method;
use serde::{Deserialize, Serialize};
use serde_json::{Value as Json, json};

use super::call::Call;
use super::page::Paging;
use super::{Client, ProjectId, Result, ZoneId};

const PROJECTS: [&str; 3] = ["iaas", "api", "projects"];

/// The other API for projects, which is open to users of the catalog alone.
const PROJECT_SERVICE: [&str; 3] = ["project-service", "api", "projects"];

/// A project.
#[derive(Clone, Debug, Deserialize)]
#[non_exhaustive]
pub struct Project {
    /// Its id.
    pub id: ProjectId,
    /// What can be written.
    #[serde(flatten)]
    pub spec: ProjectSpec,
}

/// A project's settings. A write sends them all.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(rename_all = "camelCase", default)]
#[non_exhaustive]
pub struct ProjectSpec {
    /// Unique in the organisation.
    pub name: String,
    /// Free text.
    pub description: String,
    /// Who may change the project.
    pub administrators: Vec<Principal>,
    /// Who may deploy.
    pub members: Vec<Principal>,
    /// Who may only look.
    pub viewers: Vec<Principal>,
    /// Who may approve requests.
    pub supervisors: Vec<Principal>,
    /// Where its machines may be placed.
    #[serde(rename(serialize = "zoneAssignmentConfigurations", deserialize = "zones"))]
    pub zones: Vec<ZoneAssignment>,
    /// By kind: `network`, `storage` or `extensibility`.
    pub constraints: BTreeMap<String, Vec<Constraint>>,
    /// Added to every request.
    pub custom_properties: BTreeMap<String, String>,
    /// How machines are named, such as `${project.name}-${###}`.
    pub machine_naming_template: String,
    /// The longest that a request may take, in seconds. Zero is the server's default.
    pub operation_timeout: u64,
    /// `DEFAULT`, `SPREAD` or `SPREAD_MEMORY`.
    pub placement_policy: Option<String>,
    /// Whether members may act on each other's deployments.
    pub shared_resources: Option<bool>,
}

/// A user or a group. As text it is a user.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Principal {
    email: String,
    #[serde(rename = "type", default = "Principal::user_kind")]
    kind: String,
}

impl Principal {
    /// A user, by login or email address.
    pub fn user(name: impl Into<String>) -> Self {
        Self { email: name.into(), kind: Self::user_kind() }
    }

    /// A group of the directory.
    pub fn group(name: impl Into<String>) -> Self {
        Self { email: name.into(), kind: "group".to_owned() }
    }

    /// The user's or the group's name.
    pub fn name(&self) -> &str {
        &self.email
    }

    /// Whether it is a group.
    pub fn is_group(&self) -> bool {
        self.kind.eq_ignore_ascii_case("group")
    }

    fn user_kind() -> String {
        "user".to_owned()
    }
}

impl FromText for Principal {
    fn from_text(text: &str) -> iac_core::Result<Self> {
        match text.trim() {
            "" => Err("a user's name cannot be empty".into()),
            name => Ok(Self::user(name)),
        }
    }
}

/// A tag that placement must match, or should.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Constraint {
    /// A tag such as `env:prod`, or its negation `!env:prod`.
    pub expression: String,
    /// Whether placement fails without a match.
    #[serde(default)]
    pub mandatory: bool,
}

impl Constraint {
    /// A tag that must match.
    pub fn hard(expression: impl Into<String>) -> Self {
        Self { expression: expression.into(), mandatory: true }
    }

    /// A tag that is preferred.
    pub fn soft(expression: impl Into<String>) -> Self {
        Self { expression: expression.into(), mandatory: false }
    }
}

/// A project's share of a cloud zone. A limit of zero is no limit.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(rename_all = "camelCase", default)]
#[non_exhaustive]
pub struct ZoneAssignment {
    /// The zone.
    pub zone_id: ZoneId,
    /// Zones with a lower number are tried first.
    pub priority: u32,
    /// The most machines.
    pub max_number_instances: u64,
    /// The most CPUs.
    pub cpu_limit: u64,
    /// The most memory, in MB.
    #[serde(rename = "memoryLimitMB")]
    pub memory_limit_mb: u64,
    /// The most storage, in GB.
    #[serde(rename = "storageLimitGB")]
    pub storage_limit_gb: u64,
}

/// What both APIs say alike.
#[derive(Deserialize)]
struct Summary {
    id: ProjectId,
    name: String,
    #[serde(default)]
    description: String,
}

impl Client {
    /// The id of the organisation, unless the user can see no project that would tell.
    pub async fn organization_id(&self) -> Result<Option<String>> {
        let calls =
            [Call::get(&PROJECTS).query("$top", 1), Call::get(&PROJECT_SERVICE).query("size", 1)];
        for call in calls {
            let page = match self.send(&call).await {
                Err(error) if error.is_permission_denied() => continue,
                outcome => outcome?,
            };
            let project: &Json = &page["content"][0];
            let id = project["orgId"].as_str().or(project["organizationId"].as_str());
            return Ok(id.map(str::to_owned));
        }
        Ok(None)
    }

    /// Every project that the user can see. A user of the catalog alone gets only ids, names and
    /// descriptions.
    pub async fn projects(&self) -> Result<Vec<Project>> {
        self.list_projects(Call::get(&PROJECTS)).await
    }

    /// The projects with exactly this name.
    pub async fn projects_named(&self, name: &str) -> Result<Vec<Project>> {
        // No source says how a filter escapes these, so such a name is only compared here.
        let is_plain = !name.contains(['\'', '*', '\\', '%']);
        let filter = is_plain.then(|| format!("name eq '{name}'"));
        let mut found = self.list_projects(Call::get(&PROJECTS).each("$filter", filter)).await?;
        found.retain(|project| project.spec.name == name);
        Ok(found)
    }

    async fn list_projects(&self, call: Call) -> Result<Vec<Project>> {
        let summaries: Vec<Summary> = match self.list(call, Paging::Offset).await {
            Err(error) if error.is_permission_denied() => {
                self.list(Call::get(&PROJECT_SERVICE), Paging::Numbered).await?
            }
            outcome => return outcome,
        };
        let projects = summaries.into_iter().map(|Summary { id, name, description }| Project {
            id,
            spec: ProjectSpec { name, description, ..ProjectSpec::default() },
        });
        Ok(projects.collect())
    }

    /// One project.
    pub async fn project(&self, id: &ProjectId) -> Result<Option<Project>> {
        self.find(Call::get(&path(id))).await
    }

    /// Creates a project.
    pub async fn create_project(&self, spec: &ProjectSpec) -> Result<Project> {
        self.fetch(Call::post(&PROJECTS).json(json!(spec))).await
    }

    /// Replaces a project's settings.
    pub async fn update_project(&self, id: &ProjectId, spec: &ProjectSpec) -> Result<Project> {
        self.fetch(Call::new(Method::Patch, &path(id)).json(json!(spec)).repeatable()).await
    }

    /// Deletes a project. vRA refuses while anything is in it.
    pub async fn delete_project(&self, id: &ProjectId) -> Result<()> {
        self.remove(&path(id)).await
    }
}

fn path(id: &ProjectId) -> [&str; 4] {
    ["iaas", "api", "projects", id.as_str()]
}
