//! A gateway's firewall.

use iac_core::http::Method;
use serde::{Deserialize, Serialize};
use serde_json::json;

use crate::api::json::{self, Rest, members, or_default, references};
use crate::api::text::as_words;
use crate::api::{Client, EdgeGatewayId, Error, IpSetId, PortProfileId, Result, Task};

/// What becomes of the traffic that a rule matches.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "UPPERCASE")]
#[non_exhaustive]
pub enum FirewallAction {
    /// It passes.
    Allow,
    /// It is discarded.
    #[default]
    Drop,
    /// It is discarded, and the sender is told.
    Reject,
}

as_words!(FirewallAction, "a firewall rule's action": Allow Drop Reject);

/// The way that traffic takes through the gateway.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "SCREAMING_SNAKE_CASE")]
#[non_exhaustive]
#[allow(missing_docs)]
pub enum Direction {
    In,
    Out,
    #[default]
    InOut,
}

as_words!(Direction, "a direction": In Out InOut);

/// The versions of IP that a rule matches.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "SCREAMING_SNAKE_CASE")]
#[non_exhaustive]
#[allow(missing_docs)]
pub enum IpProtocol {
    Ipv4,
    Ipv6,
    #[default]
    Ipv4Ipv6,
}

as_words!(IpProtocol, "a version of IP": Ipv4 Ipv6 Ipv4Ipv6);

/// A firewall rule. An empty list matches anything. Start a new one from `default()`.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase", default)]
#[non_exhaustive]
pub struct FirewallRule {
    /// Its name.
    pub name: String,
    /// What becomes of the traffic.
    #[serde(rename = "actionValue")]
    pub action: FirewallAction,
    /// Whether it is in force.
    pub enabled: bool,
    /// Whether matches are logged.
    #[serde(deserialize_with = "or_default")]
    pub logging: bool,
    /// The way that the traffic takes.
    #[serde(deserialize_with = "or_default")]
    pub direction: Direction,
    /// The versions of IP.
    #[serde(deserialize_with = "or_default")]
    pub ip_protocol: IpProtocol,
    /// Where the traffic comes from.
    #[serde(rename = "sourceFirewallGroups", with = "references")]
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub sources: Vec<IpSetId>,
    /// Where it goes.
    #[serde(rename = "destinationFirewallGroups", with = "references")]
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub destinations: Vec<IpSetId>,
    /// Its ports.
    #[serde(rename = "applicationPortProfiles", with = "references")]
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub port_profiles: Vec<PortProfileId>,
    #[serde(flatten)]
    rest: Rest,
}

impl Client {
    /// The rules that users have given a gateway, in the order in which they apply.
    pub async fn firewall_rules(&self, edge: &EdgeGatewayId) -> Result<Vec<FirewallRule>> {
        let read = |rule: &serde_json::Value| {
            let mut rule = rule.as_object().cloned().unwrap_or_default();
            // The older name of the field, which would contradict an edited one.
            let older = rule.remove("action");
            let action = rule.remove("actionValue").filter(|action| !action.is_null()).or(older);
            let action = action.ok_or_else(|| Error::unexpected("a rule has no action"))?;
            rule.insert("actionValue".to_owned(), action);
            json::decode(rule.into())
        };
        let path = format!("{}/firewall/rules", edge.path());
        self.get_as(&path, |all| members(&all["userDefinedRules"]).map(read).collect()).await
    }

    /// Replaces all the rules that users have given a gateway.
    pub async fn set_firewall_rules(
        &self,
        edge: &EdgeGatewayId,
        rules: &[FirewallRule],
    ) -> Result<Task> {
        let path = format!("{}/firewall/rules", edge.path());
        if rules.is_empty() {
            return self.start_cloud(Method::Delete, &path, None).await;
        }
        let body = json!({ "userDefinedRules": json::encode(&rules)? });
        self.start_cloud(Method::Put, &path, Some(body)).await
    }
}
