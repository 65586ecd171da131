//! Sharing catalog content with a project: by policy, or by the older entitlement.

use serde::Deserialize;
use serde_json::{Value as Json, json};

use super::call::Call;
use super::page::Paging;
use super::{CatalogItemId, CatalogSourceId, Client, EntitlementId, PolicyId, ProjectId, Result};

const POLICIES: [&str; 3] = ["policy", "api", "policies"];
const ENTITLEMENTS: [&str; 4] = ["catalog", "api", "admin", "entitlements"];
const SHARING: &str = "com.vmware.policy.catalog.entitlement";
const SOURCE: &str = "CATALOG_SOURCE_IDENTIFIER";
const ITEM: &str = "CATALOG_ITEM_IDENTIFIER";

/// A content sharing policy.
#[derive(Clone, Debug, Deserialize)]
#[serde(from = "WirePolicy")]
#[non_exhaustive]
pub struct SharingPolicy {
    /// Its id.
    pub id: PolicyId,
    /// What can be written. A list may leave out what is shared.
    pub spec: SharingPolicySpec,
}

/// What is shared with everyone in a project.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct SharingPolicySpec {
    /// The policy's name.
    pub name: String,
    /// Free text.
    pub description: String,
    /// The project that gets the content.
    pub project_id: ProjectId,
    /// Sources whose items are all shared.
    pub catalog_source_ids: Vec<CatalogSourceId>,
    /// Single items.
    pub catalog_item_ids: Vec<CatalogItemId>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct WirePolicy {
    id: PolicyId,
    #[serde(default)]
    name: String,
    #[serde(default)]
    description: String,
    #[serde(default)]
    project_id: ProjectId,
    #[serde(default)]
    definition: Json,
}

impl From<WirePolicy> for SharingPolicy {
    fn from(WirePolicy { id, name, description, project_id, definition }: WirePolicy) -> Self {
        let ids = |kind: &'static str| {
            let groups = definition["entitledUsers"].as_array().into_iter().flatten();
            let groups = groups.filter(|group| is_for_everyone(group));
            let items = groups.filter_map(|group| group["items"].as_array()).flatten();
            items.filter(move |item| item["type"] == kind).filter_map(|item| item["id"].as_str())
        };
        let spec = SharingPolicySpec {
            name,
            description,
            project_id,
            catalog_source_ids: ids(SOURCE).map(CatalogSourceId::new).collect(),
            catalog_item_ids: ids(ITEM).map(CatalogItemId::new).collect(),
        };
        Self { id, spec }
    }
}

/// What was narrowed to some users or roles is not shared with the project.
fn is_for_everyone(group: &Json) -> bool {
    let principals = group["principals"].as_array().map_or(&[][..], Vec::as_slice);
    let is_project =
        |one: &Json| one["type"].as_str().is_none_or(|it| it.eq_ignore_ascii_case("PROJECT"));
    principals.is_empty() || principals.iter().any(is_project)
}

/// A project's right to some catalog content, on releases without sharing policies.
#[derive(Clone, Debug, Deserialize)]
#[non_exhaustive]
pub struct Entitlement {
    /// Its id.
    pub id: EntitlementId,
    definition: Json,
}

impl Entitlement {
    /// Whether it shares this catalog source.
    pub fn is_for(&self, source: &CatalogSourceId) -> bool {
        self.definition["id"] == source.as_str()
    }
}

impl Client {
    /// The policies with exactly this name.
    pub async fn sharing_policies_named(&self, name: &str) -> Result<Vec<SharingPolicy>> {
        let mut found: Vec<SharingPolicy> =
            self.list(Call::get(&POLICIES).query("search", name), Paging::Offset).await?;
        found.retain(|policy| policy.spec.name == name);
        Ok(found)
    }

    /// One sharing policy.
    pub async fn sharing_policy(&self, id: &PolicyId) -> Result<Option<SharingPolicy>> {
        self.find(Call::get(&[&POLICIES[..], &[id.as_str()]].concat())).await
    }

    /// Creates a sharing policy.
    pub async fn create_sharing_policy(&self, spec: &SharingPolicySpec) -> Result<SharingPolicy> {
        self.fetch(save_policy(None, spec)).await
    }

    /// Replaces a sharing policy's settings.
    pub async fn update_sharing_policy(
        &self,
        id: &PolicyId,
        spec: &SharingPolicySpec,
    ) -> Result<()> {
        self.send(&save_policy(Some(id), spec).repeatable()).await.map(drop)
    }

    /// Deletes a sharing policy.
    pub async fn delete_sharing_policy(&self, id: &PolicyId) -> Result<()> {
        self.remove(&[&POLICIES[..], &[id.as_str()]].concat()).await
    }

    /// A project's entitlements.
    pub async fn entitlements(&self, project: &ProjectId) -> Result<Vec<Entitlement>> {
        self.fetch(Call::get(&ENTITLEMENTS).query("projectId", project)).await
    }

    /// Entitles a project to every item of a catalog source.
    pub async fn create_entitlement(
        &self,
        project: &ProjectId,
        source: &CatalogSourceId,
    ) -> Result<Entitlement> {
        let definition = json!({"id": source, "type": "CatalogSourceIdentifier"});
        let body = json!({"projectId": project, "definition": definition});
        self.fetch(Call::post(&ENTITLEMENTS).json(body)).await
    }

    /// Deletes an entitlement.
    pub async fn delete_entitlement(&self, id: &EntitlementId) -> Result<()> {
        self.remove(&[&ENTITLEMENTS[..], &[id.as_str()]].concat()).await
    }
}

fn save_policy(id: Option<&PolicyId>, spec: &SharingPolicySpec) -> Call {
    let sources = spec.catalog_source_ids.iter().map(|id| json!({"id": id, "type": SOURCE}));
    let items = spec.catalog_item_ids.iter().map(|id| json!({"id": id, "type": ITEM}));
    Call::post(&POLICIES).json(json!({
        "id": id,
        "typeId": SHARING,
        "name": spec.name,
        "description": spec.description,
        "projectId": spec.project_id,
        "enforcementType": "HARD",
        "definition": {"entitledUsers": [{
            "userType": "USER",
            "principals": [{"type": "PROJECT", "referenceId": ""}],
            "items": sources.chain(items).collect::<Vec<_>>(),
        }]},
    }))
}
