//! `vcd_nsxt_nat_rule`.

use iac_core::backend::{
    Found, Intent, Limit, Operation, Reading, Recovery, Resource, Review, Schema, TerraformEntry,
    Verb, async_trait,
};
use iac_core::{Context, FieldPath, Result};

use crate::api::{
    self, Addresses, EdgeGatewayId, FirewallMatch, NatRuleId, NatType, PortProfileId, Task,
};
use crate::connection::{Kind, unless_gone};
use crate::resources::checks::{self, stored};
use crate::resources::creation::{self, Stamped};
use crate::{CloudDirector, Connection};

/// `vcd_nsxt_nat_rule`: translates addresses on an edge gateway.
#[derive(Clone, Debug, Schema)]
#[non_exhaustive]
pub struct NatRule {
    /// Its gateway.
    #[iac(replace)]
    pub edge_gateway_id: EdgeGatewayId,
    /// Its name.
    pub name: String,
    /// Its description.
    pub description: Option<String>,
    /// What it does.
    pub rule_type: NatType,
    /// The address or network outside. Every type but `NoSnat` needs it.
    pub external_address: Option<Addresses>,
    /// The address or network inside. Every type but `NoDnat` needs it.
    pub internal_address: Option<Addresses>,
    /// For DNAT, the port or the range of ports outside, such as `"8080-8089"`.
    pub dnat_external_port: Option<String>,
    /// For SNAT, the only destinations that it applies to.
    pub snat_destination_address: Option<Addresses>,
    /// The ports inside.
    pub app_port_profile_id: Option<PortProfileId>,
    /// Whether it is in force. The default is `true`.
    #[iac(default = true)]
    pub enabled: bool,
    /// Whether matches are logged.
    #[iac(default = false)]
    pub logging: bool,
    /// Which address the firewall looks at.
    #[iac(computed)]
    pub firewall_match: Option<FirewallMatch>,
    /// Of several rules that match, the lowest applies.
    #[iac(computed)]
    pub priority: Option<u32>,
    /// Its id.
    #[iac(output)]
    pub id: Option<NatRuleId>,
}

fn is_ports(text: &str) -> bool {
    let (first, last) = text.split_once('-').unwrap_or((text, text));
    matches!((first.parse::<u16>(), last.parse()), (Ok(first), Ok(last)) if 0 < first && first <= last)
}

#[async_trait]
impl Resource for NatRule {
    const TYPE_NAME: &'static str = "vcd_nsxt_nat_rule";
    const IMPORT_FORMS: &'static [&'static str] =
        &["ORG.VDC.GATEWAY.RULE", "ORG.VDC.GATEWAY.UUID", "UUID"];
    const TERRAFORM_IGNORES: &'static [&'static str] = &["org"];
    type Provider = CloudDirector;

    fn review(planned: &NatRulePlan, review: &mut Review<'_, Self>) {
        // The server has taken the rule as it is.
        if review.prior().is_some() && review.changes().is_empty() {
            return;
        }
        checks::name(review, Self::NAME, &planned.name);
        if let Some(ports) = planned.dnat_external_port.known().filter(|ports| !is_ports(ports)) {
            let problem =
                format!("{ports:?} is not a port such as 443, or a range such as 8080-8089");
            review.error(Self::DNAT_EXTERNAL_PORT, problem);
        }
        let Some(&kind) = planned.rule_type.known() else { return };
        let mut refuse = |field: FieldPath, is_wrong: bool, problem: &str| {
            if is_wrong {
                review.error(field, format!("a rule of the type {kind:?} {problem}"));
            }
        };
        let lacks = kind != NatType::NoSnat && planned.external_address.is_unset();
        refuse(Self::EXTERNAL_ADDRESS.into(), lacks, "needs this address");
        let lacks = kind != NatType::NoDnat && planned.internal_address.is_unset();
        refuse(Self::INTERNAL_ADDRESS.into(), lacks, "needs this address");
        let is_inbound = matches!(kind, NatType::Dnat | NatType::NoDnat);
        let is_idle = !is_inbound && !planned.dnat_external_port.is_unset();
        refuse(Self::DNAT_EXTERNAL_PORT.into(), is_idle, "takes no external port");
        let is_outbound = matches!(kind, NatType::Snat | NatType::NoSnat);
        let is_idle = !is_outbound && !planned.snat_destination_address.is_unset();
        refuse(Self::SNAT_DESTINATION_ADDRESS.into(), is_idle, "takes no destination");
    }

    async fn check(
        planned: &NatRulePlan,
        review: &mut Review<'_, Self>,
        api: &Connection,
    ) -> Result<()> {
        super::check_gateway(api, review, Self::EDGE_GATEWAY_ID, &planned.edge_gateway_id).await;
        Ok(())
    }

    fn limits(&self, _: Verb) -> Vec<Limit> {
        super::limits(&self.edge_gateway_id)
    }

    async fn create(&self, api: &Connection, op: &Operation) -> Result<Self> {
        let made = creation::create(self, api, op).await?;
        made.update(&made, api, op).await
    }

    async fn read(&self, api: &Connection, _: &Reading) -> Result<Option<Self>> {
        Ok(fetch(&self.edge_gateway_id, stored(&self.id)?, api)
            .await?
            .map(|rule| self.as_found(rule)))
    }

    async fn update(&self, _: &Self, api: &Connection, op: &Operation) -> Result<Self> {
        let (id, edge, client) = (stored(&self.id)?, &self.edge_gateway_id, api.client());
        let description = self.description.as_deref().unwrap_or_default();
        let replace = || async {
            let rule = self.laid_over(client.nat_rule(edge, id).await?, description);
            client.update_nat_rule(edge, id, &rule).await
        };
        api.perform(op, replace).await?;
        Ok(self.as_found(client.nat_rule(edge, id).await?))
    }

    async fn delete(&self, api: &Connection, op: &Operation) -> Result<()> {
        let (id, edge) = (stored(&self.id)?, &self.edge_gateway_id);
        Ok(api.perform(op, || api.client().delete_nat_rule(edge, id)).await.map(drop)?)
    }

    async fn recover(&self, api: &Connection, intent: &Intent) -> Result<Recovery<Self>> {
        creation::recover(self, api, intent).await
    }

    async fn import(id: &str, api: &Connection, _: &Reading) -> Result<Option<Self>> {
        let Some(place) = api.locate(Kind::NatRule, id).await? else { return Ok(None) };
        Self::load(&place.parent()?, &place.id()?, api).await
    }

    async fn adopt(
        entry: TerraformEntry<'_>,
        api: &Connection,
        _: &Reading,
    ) -> Result<Option<Self>> {
        Self::load(
            &super::adopted_gateway(entry, api).await?,
            &api.adopted(Kind::NatRule, entry, "id").await?,
            api,
        )
        .await
    }

    async fn import_id(&self, api: &Connection) -> Result<Option<String>> {
        api.import_id(Kind::NatRule, stored(&self.id)?, Some(self.edge_gateway_id.to_string()))
            .await
    }

    async fn discover(api: &Connection) -> Result<Vec<Found>> {
        api.discover(Kind::NatRule).await
    }
}

async fn fetch(
    edge: &EdgeGatewayId,
    id: &NatRuleId,
    api: &Connection,
) -> api::Result<Option<api::NatRule>> {
    let client = api.client();
    let is_listed = async {
        Ok(api.has_edge_gateway(edge).await?
            && client.nat_rule_descriptions(edge).await?.iter().any(|(found, _)| found == id))
    };
    unless_gone(client.nat_rule(edge, id).await, is_listed).await
}

impl NatRule {
    async fn load(edge: &EdgeGatewayId, id: &NatRuleId, api: &Connection) -> Result<Option<Self>> {
        let Some(rule) = fetch(edge, id, api).await? else { return Ok(None) };
        let rule_type = rule.rule_type.context("the server reports no type for the rule")?;
        Ok(Some(Self { id: Some(id.clone()), ..Self::of(edge, rule_type, rule) }))
    }

    fn laid_over(&self, mut rule: api::NatRule, description: &str) -> api::NatRule {
        rule.name.clone_from(&self.name);
        rule.description = description.to_owned();
        rule.rule_type = Some(self.rule_type);
        rule.external_addresses = self.external_address;
        rule.internal_addresses = self.internal_address;
        rule.dnat_external_port.clone_from(&self.dnat_external_port);
        rule.snat_destination_addresses = self.snat_destination_address;
        rule.application_port_profile.clone_from(&self.app_port_profile_id);
        (rule.enabled, rule.logging) = (self.enabled, self.logging);
        rule.firewall_match = self.firewall_match.or(rule.firewall_match);
        rule.priority = self.priority.or(rule.priority);
        rule
    }

    fn as_found(&self, rule: api::NatRule) -> Self {
        let rule_type = rule.rule_type.unwrap_or(self.rule_type);
        Self { id: self.id.clone(), ..Self::of(&self.edge_gateway_id, rule_type, rule) }
    }

    fn of(edge: &EdgeGatewayId, rule_type: NatType, rule: api::NatRule) -> Self {
        Self {
            edge_gateway_id: edge.clone(),
            description: creation::description(&rule.description),
            name: rule.name,
            rule_type,
            external_address: rule.external_addresses,
            internal_address: rule.internal_addresses,
            dnat_external_port: rule.dnat_external_port,
            snat_destination_address: rule.snat_destination_addresses,
            app_port_profile_id: rule.application_port_profile,
            enabled: rule.enabled,
            logging: rule.logging,
            firewall_match: rule.firewall_match,
            priority: rule.priority,
            id: rule.id,
        }
    }
}

#[async_trait]
impl Stamped for NatRule {
    type Id = NatRuleId;

    fn id(&self) -> Option<&NatRuleId> {
        self.id.as_ref()
    }

    fn with_id(&self, id: NatRuleId) -> Self {
        Self { id: Some(id), ..self.clone() }
    }

    fn name(&self) -> &str {
        &self.name
    }

    fn edge_gateway(&self) -> Option<&EdgeGatewayId> {
        Some(&self.edge_gateway_id)
    }

    async fn start(&self, api: &Connection, stamp: &str) -> api::Result<Task> {
        let rule = self.laid_over(api::NatRule::default(), stamp);
        api.client().create_nat_rule(&self.edge_gateway_id, &rule).await
    }

    // The task's owner is the gateway.
    async fn made_by(_: &Connection, _: &Task) -> api::Result<Option<NatRuleId>> {
        Ok(None)
    }

    async fn find(&self, api: &Connection, stamp: &str) -> api::Result<Option<NatRuleId>> {
        let rules = api.client().nat_rule_descriptions(&self.edge_gateway_id).await?;
        Ok(rules.into_iter().find(|(_, description)| description == stamp).map(|(id, _)| id))
    }
}
