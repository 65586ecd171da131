//! The machines, networks and disks of a deployment.

use std::collections::HashMap;
use std::net::IpAddr;

use serde::{Deserialize, Serialize};
use serde_json::{Map, Value as Json};

use super::call::Call;
use super::deployment::{MOST_PROJECTS_A_CALL, path};
use super::page::Paging;
use super::{Client, DeploymentId, ProjectId, Result};

/// One machine, network, disk or other part of a deployment.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
#[non_exhaustive]
pub struct DeploymentResource {
    /// Its id.
    pub id: String,
    /// Its key in the blueprint. With a `count`, an index may follow: `web[0]`.
    pub name: String,
    /// Its type in the blueprint, such as `Cloud.vSphere.Machine`.
    #[serde(rename = "type")]
    pub kind: String,
    /// `OK`, `PARTIAL` or `TAINTED`.
    pub state: Option<String>,
    /// `SUCCESS`, `MISSING` or `STALE`.
    #[serde(alias = "syncStatus")]
    pub sync_status: Option<String>,
    /// Everything else, which depends on the type.
    pub properties: Map<String, Json>,
}

impl DeploymentResource {
    /// Whether it is a virtual machine, on any cloud.
    pub fn is_machine(&self) -> bool {
        let is_machine = |kind: &str| kind.ends_with(".Machine") || kind.ends_with(".EC2.Instance");
        is_machine(&self.kind) || self.text("componentType").is_some_and(is_machine)
    }

    /// Whether vRA no longer finds it on its cloud.
    pub fn is_missing(&self) -> bool {
        self.sync_status.as_deref() == Some("MISSING")
    }

    /// Its name on its cloud, such as the VM's name in vCenter.
    pub fn resource_name(&self) -> Option<&str> {
        self.text("resourceName")
    }

    /// Its primary address. A machine has none until its guest reports one.
    pub fn address(&self) -> Option<IpAddr> {
        self.text("address")?.parse().ok()
    }

    pub(crate) fn text(&self, property: &str) -> Option<&str> {
        self.properties.get(property)?.as_str()
    }
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Listed {
    deployment_id: Option<DeploymentId>,
    #[serde(default)]
    deployment: Json,
    #[serde(flatten)]
    resource: DeploymentResource,
}

impl Client {
    /// A deployment's resources, with all their properties.
    pub async fn deployment_resources(&self, id: &DeploymentId) -> Result<Vec<DeploymentResource>> {
        self.list(Call::get(&path(id, &["resources"])), Paging::Offset).await
    }

    /// The resources in these projects by deployment, as far as they come within `most_calls`.
    pub(crate) async fn resources_in(
        &self,
        projects: &[&ProjectId],
        most_calls: usize,
    ) -> Result<HashMap<DeploymentId, Vec<DeploymentResource>>> {
        let mut found: HashMap<_, Vec<_>> = HashMap::new();
        for projects in projects.chunks(MOST_PROJECTS_A_CALL) {
            let call = Call::get(&["deployment", "api", "resources"]).each("projects", projects);
            let mut pages = self.pages(call.query("expand", "deployment"), Paging::Offset);
            while pages.pages_left() < most_calls
                && let Some(page) = pages.next::<Listed>().await?
            {
                for Listed { deployment_id, deployment, resource } in page {
                    let expanded = || deployment["id"].as_str().map(DeploymentId::new);
                    if let Some(id) = deployment_id.or_else(expanded) {
                        found.entry(id).or_default().push(resource);
                    }
                }
            }
        }
        Ok(found)
    }
}
