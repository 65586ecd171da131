//! IP sets, which firewall rules refer to.

use iac_core::http::Method;
use serde::{Deserialize, Serialize};
use serde_json::json;

use super::EdgeGateway;
use crate::api::json::{self, Rest, or_default};
use crate::api::listing::PAGE_SIZE;
use crate::api::{Addresses, Client, EdgeGatewayId, IpSetId, Named, Result, Task};

const GROUPS: &str = "1.0.0/firewallGroups";

/// A named set of addresses. Start a new one from `default()`.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase", default)]
#[non_exhaustive]
pub struct IpSet {
    /// Its name.
    pub name: String,
    /// Its description.
    #[serde(deserialize_with = "or_default")]
    pub description: String,
    /// Its members.
    #[serde(deserialize_with = "or_default")]
    pub ip_addresses: Vec<Addresses>,
    #[serde(flatten)]
    rest: Rest,
}

impl Client {
    /// The IP sets and other firewall groups that a gateway can use.
    pub async fn ip_sets(&self, edge: &EdgeGatewayId) -> Result<Vec<Named<IpSetId>>> {
        let filter = format!("_context=={edge}");
        self.list_as(&format!("{GROUPS}/summaries"), &filter, PAGE_SIZE, json::decode).await
    }

    /// Reads an IP set.
    pub async fn ip_set(&self, id: &IpSetId) -> Result<IpSet> {
        self.get_as(&format!("{GROUPS}/{id}"), json::decode).await
    }

    /// Makes an IP set for a gateway, or for its VDC group. The task's owner is the new set.
    pub async fn create_ip_set(&self, edge: &EdgeGateway, set: &IpSet) -> Result<Task> {
        let owner = if edge.vdc().is_some() { edge.id.to_string() } else { edge.owner.clone() };
        let mut body = json::encode(set)?;
        body["typeValue"] = "IP_SET".into();
        body["ownerRef"] = json!({ "id": owner });
        self.start_cloud(Method::Post, GROUPS, Some(body)).await
    }

    /// Replaces an IP set.
    pub async fn update_ip_set(&self, id: &IpSetId, set: &IpSet) -> Result<Task> {
        self.start_cloud(Method::Put, &format!("{GROUPS}/{id}"), Some(json::encode(set)?)).await
    }

    /// Deletes an IP set that no rule uses.
    pub async fn delete_ip_set(&self, id: &IpSetId) -> Result<Task> {
        self.start_cloud(Method::Delete, &format!("{GROUPS}/{id}"), None).await
    }
}
