//! NAT rules.

use iac_core::http::Method;
use serde::{Deserialize, Serialize};

use crate::api::json::{self, Rest, blank, or_default, reference};
use crate::api::text::as_words;
use crate::api::{Addresses, Client, EdgeGatewayId, NatRuleId, PortProfileId, Result, Task};

/// What a NAT rule does.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "SCREAMING_SNAKE_CASE")]
#[non_exhaustive]
pub enum NatType {
    /// Gives outbound traffic the external address.
    Snat,
    /// Sends inbound traffic to the internal address.
    Dnat,
    /// Exempts internal addresses from SNAT.
    NoSnat,
    /// Exempts external addresses from DNAT.
    NoDnat,
    /// Translates both ways, without state.
    Reflexive,
}

as_words!(NatType, "a type of NAT rule": Snat Dnat NoSnat NoDnat Reflexive);

/// Which address of translated traffic the firewall looks at.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "SCREAMING_SNAKE_CASE")]
#[non_exhaustive]
pub enum FirewallMatch {
    /// The internal one.
    MatchInternalAddress,
    /// The external one.
    MatchExternalAddress,
    /// Neither: the traffic skips the firewall.
    Bypass,
}

as_words!(FirewallMatch, "an address for the firewall to match": MatchInternalAddress MatchExternalAddress Bypass);

/// A NAT rule. Start a new one from `default()`.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase", default)]
#[non_exhaustive]
pub struct NatRule {
    /// Its id, once it exists.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub id: Option<NatRuleId>,
    /// Its name, which others may have too.
    pub name: String,
    /// Its description.
    #[serde(deserialize_with = "or_default")]
    pub description: String,
    /// What it does.
    #[serde(rename = "type")]
    pub rule_type: Option<NatType>,
    /// Whether it is in force.
    pub enabled: bool,
    /// Whether matches are logged.
    #[serde(deserialize_with = "or_default")]
    pub logging: bool,
    /// The addresses outside.
    #[serde(with = "blank")]
    pub external_addresses: Option<Addresses>,
    /// The addresses inside.
    #[serde(with = "blank")]
    pub internal_addresses: Option<Addresses>,
    /// For SNAT, the only destinations that it applies to.
    #[serde(with = "blank", skip_serializing_if = "Option::is_none")]
    pub snat_destination_addresses: Option<Addresses>,
    /// For DNAT, the port or range of ports outside.
    #[serde(with = "blank", skip_serializing_if = "Option::is_none")]
    pub dnat_external_port: Option<String>,
    /// The ports inside.
    #[serde(with = "reference", skip_serializing_if = "Option::is_none")]
    pub application_port_profile: Option<PortProfileId>,
    /// Which address the firewall looks at.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub firewall_match: Option<FirewallMatch>,
    /// Of several rules that match, the lowest applies.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub priority: Option<u32>,
    /// It includes the `version`, with which the server detects a concurrent edit.
    #[serde(flatten)]
    rest: Rest,
}

fn rules(edge: &EdgeGatewayId) -> String {
    format!("{}/nat/rules", edge.path())
}

impl Client {
    /// A gateway's NAT rules.
    pub async fn nat_rules(&self, edge: &EdgeGatewayId) -> Result<Vec<NatRule>> {
        self.list_by_cursor(&rules(edge), json::decode).await
    }

    /// The id and description of each rule, whatever form others have given its addresses.
    pub(crate) async fn nat_rule_descriptions(
        &self,
        edge: &EdgeGatewayId,
    ) -> Result<Vec<(NatRuleId, String)>> {
        let read = |rule: serde_json::Value| {
            Ok((json::decode(rule["id"].clone())?, json::text(&rule["description"])))
        };
        self.list_by_cursor(&rules(edge), read).await
    }

    /// Reads a NAT rule.
    pub async fn nat_rule(&self, edge: &EdgeGatewayId, id: &NatRuleId) -> Result<NatRule> {
        self.get_as(&format!("{}/{id}", rules(edge)), json::decode).await
    }

    /// Adds a NAT rule. Nothing tells its id: look for it in [`nat_rules`](Self::nat_rules).
    pub async fn create_nat_rule(&self, edge: &EdgeGatewayId, rule: &NatRule) -> Result<Task> {
        self.start_cloud(Method::Post, &rules(edge), Some(json::encode(rule)?)).await
    }

    /// Replaces a NAT rule.
    pub async fn update_nat_rule(
        &self,
        edge: &EdgeGatewayId,
        id: &NatRuleId,
        rule: &NatRule,
    ) -> Result<Task> {
        let mut rule = rule.clone();
        // Older names of fields, which would contradict the edited ones.
        rule.rest.retain(|name, _| !matches!(name.as_str(), "ruleType" | "internalPort"));
        let path = format!("{}/{id}", rules(edge));
        self.start_cloud(Method::Put, &path, Some(json::encode(&rule)?)).await
    }

    /// Deletes a NAT rule.
    pub async fn delete_nat_rule(&self, edge: &EdgeGatewayId, id: &NatRuleId) -> Result<Task> {
        self.start_cloud(Method::Delete, &format!("{}/{id}", rules(edge)), None).await
    }
}
