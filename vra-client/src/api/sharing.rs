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
const ENTITLED_SOURCE: &str = "CatalogSourceIdentifier";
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
    /// What is shared with some users or roles alone.
    narrower_grants: Vec<Json>,
    enforcement_type: Option<String>,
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
    enforcement_type: Option<String>,
}

impl From<WirePolicy> for SharingPolicy {
    fn from(wire: WirePolicy) -> Self {
        let WirePolicy { id, name, description, project_id, definition, enforcement_type } = wire;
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
        let groups = definition["entitledUsers"].as_array().into_iter().flatten();
        Self { id, spec, narrower_grants: groups.filter_map(narrower).collect(), enforcement_type }
    }
}

fn is_project(principal: &Json) -> bool {
    principal["type"].as_str().is_none_or(|it| it.eq_ignore_ascii_case("PROJECT"))
}

/// `group` for only those of its principals that are not the whole project.
fn narrower(group: &Json) -> Option<Json> {
    let mut group = group.clone();
    let principals = group.get_mut("principals")?.as_array_mut()?;
    principals.retain(|principal| !is_project(principal));
    (!principals.is_empty()).then_some(group)
}

/// What was narrowed to some users or roles is not shared with the project.
fn is_for_everyone(group: &Json) -> bool {
    let principals = group["principals"].as_array().map_or(&[][..], Vec::as_slice);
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
    /// The catalog source that it shares, and that source's name, unless it shares one item.
    pub(crate) fn source(&self) -> Option<(CatalogSourceId, &str)> {
        let id = self.definition["id"]
            .as_str()
            .filter(|_| self.definition["type"] == ENTITLED_SOURCE)?;
        Some((CatalogSourceId::new(id), self.definition["name"].as_str().unwrap_or_default()))
    }

    /// Whether it shares this catalog source.
    pub fn is_for(&self, source: &CatalogSourceId) -> bool {
        self.definition["id"] == source.as_str()
    }
}

impl Client {
    /// Every sharing policy, with what it shares.
    pub async fn sharing_policies(&self) -> Result<Vec<SharingPolicy>> {
        let call = Call::get(&POLICIES).query("typeId", SHARING).query("expandDefinition", true);
        self.list(call, Paging::Offset).await
    }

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

    /// Replaces the settings of a policy that was just read. What it shares with some users or roles
    /// alone is kept.
    pub async fn update_sharing_policy(
        &self,
        policy: &SharingPolicy,
        spec: &SharingPolicySpec,
    ) -> Result<()> {
        self.send(&save_policy(Some(policy), spec).repeatable()).await.map(drop)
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
        let definition = json!({"id": source, "type": ENTITLED_SOURCE});
        let body = json!({"projectId": project, "definition": definition});
        self.fetch(Call::post(&ENTITLEMENTS).json(body)).await
    }

    /// Deletes an entitlement.
    pub async fn delete_entitlement(&self, id: &EntitlementId) -> Result<()> {
        self.remove(&[&ENTITLEMENTS[..], &[id.as_str()]].concat()).await
    }
}

fn save_policy(old: Option<&SharingPolicy>, spec: &SharingPolicySpec) -> Call {
    let sources = spec.catalog_source_ids.iter().map(|id| json!({"id": id, "type": SOURCE}));
    let items = spec.catalog_item_ids.iter().map(|id| json!({"id": id, "type": ITEM}));
    let everyone = json!({
        "userType": "USER",
        "principals": [{"type": "PROJECT", "referenceId": ""}],
        "items": sources.chain(items).collect::<Vec<_>>(),
    });
    let narrower = old.into_iter().flat_map(|old| &old.narrower_grants);
    Call::post(&POLICIES).json(json!({
        "id": old.map(|old| &old.id),
        "typeId": SHARING,
        "name": spec.name,
        "description": spec.description,
        "projectId": spec.project_id,
        "enforcementType": old.and_then(|old| old.enforcement_type.as_deref()).unwrap_or("HARD"),
        "definition": {"entitledUsers": Vec::from_iter([&everyone].into_iter().chain(narrower))},
    }))
}
