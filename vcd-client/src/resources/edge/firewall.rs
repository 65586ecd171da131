//! `vcd_nsxt_firewall`.

use iac_core::backend::{
    Found, Intent, Limit, Operation, Reading, Recovery, Resource, Review, Schema, TerraformEntry,
    Verb, async_trait,
};
use iac_core::{Context, IntoValue, Result};

use crate::api::{
    self, Direction, EdgeGatewayId, FirewallAction, IpProtocol, IpSetId, PortProfileId,
};
use crate::connection::Kind;
use crate::resources::checks::{self, listed};
use crate::resources::creation::{Checkpoint, task_at_work};
use crate::{CloudDirector, Connection};

/// `vcd_nsxt_firewall`: an edge gateway's firewall rules, in order.
///
/// Rules are matched by name, and all change in one request. Rules that others have added keep
/// their place, and every plan warns of them.
#[derive(Clone, Debug, Schema)]
#[non_exhaustive]
pub struct Firewall {
    /// The gateway.
    #[iac(replace, identity)]
    pub edge_gateway_id: EdgeGatewayId,
    /// The rules. The first that matches applies.
    #[iac(each = "rule")]
    pub rules: Vec<FirewallRule>,
    /// The rules' names, in the order in which they apply.
    #[iac(output)]
    pub order: Vec<String>,
}

/// One rule of a [`Firewall`]. A list that is left empty matches anything.
#[derive(Clone, Debug, Schema)]
#[non_exhaustive]
pub struct FirewallRule {
    /// Its name, unique on the gateway.
    #[iac(key)]
    pub name: String,
    /// What becomes of the traffic.
    pub action: FirewallAction,
    /// The way that the traffic takes. The default is either.
    #[iac(default = Direction::InOut)]
    pub direction: Direction,
    /// The versions of IP. The default is both.
    #[iac(default = IpProtocol::Ipv4Ipv6)]
    pub ip_protocol: IpProtocol,
    /// Where the traffic comes from.
    #[iac(unordered, default = Vec::new())]
    pub source_ids: Vec<IpSetId>,
    /// Where it goes.
    #[iac(unordered, default = Vec::new())]
    pub destination_ids: Vec<IpSetId>,
    /// Its ports.
    #[iac(unordered, default = Vec::new())]
    pub app_port_profile_ids: Vec<PortProfileId>,
    /// Whether it is in force. The default is `true`.
    #[iac(default = true)]
    pub enabled: bool,
    /// Whether matches are logged.
    #[iac(default = false)]
    pub logging: bool,
}

impl FirewallRule {
    /// A rule that lets traffic pass.
    pub fn allow(name: impl IntoValue<String>) -> FirewallRuleBuilder {
        Self::builder().name(name).action(FirewallAction::Allow)
    }

    /// A rule that discards traffic.
    pub fn drop(name: impl IntoValue<String>) -> FirewallRuleBuilder {
        Self::builder().name(name).action(FirewallAction::Drop)
    }

    fn of(rule: &api::FirewallRule) -> Self {
        Self {
            name: rule.name.clone(),
            action: rule.action,
            direction: rule.direction,
            ip_protocol: rule.ip_protocol,
            source_ids: rule.sources.clone(),
            destination_ids: rule.destinations.clone(),
            app_port_profile_ids: rule.port_profiles.clone(),
            enabled: rule.enabled,
            logging: rule.logging,
        }
    }

    fn laid_over(&self, mut rule: api::FirewallRule) -> api::FirewallRule {
        rule.name.clone_from(&self.name);
        (rule.action, rule.direction, rule.ip_protocol) =
            (self.action, self.direction, self.ip_protocol);
        rule.sources.clone_from(&self.source_ids);
        rule.destinations.clone_from(&self.destination_ids);
        rule.port_profiles.clone_from(&self.app_port_profile_ids);
        (rule.enabled, rule.logging) = (self.enabled, self.logging);
        rule
    }
}

/// Each of `rules`, with whether it is ours: the first to have one of `names`.
fn marked<'a>(
    rules: &'a [api::FirewallRule],
    names: &[String],
) -> Vec<(&'a api::FirewallRule, bool)> {
    let mut unseen: std::collections::HashSet<_> = names.iter().collect();
    rules.iter().map(|rule| (rule, unseen.remove(&rule.name))).collect()
}

/// `declared` in place of our rules. Each of the others stays behind the rule that it follows now.
fn merged(
    now: &[api::FirewallRule],
    ours: &[String],
    declared: &[FirewallRule],
) -> Vec<api::FirewallRule> {
    let mut rows: Vec<_> =
        declared.iter().map(|_| (api::FirewallRule::default(), Vec::new())).collect();
    let (mut merged, mut anchor) = (Vec::new(), None);
    for (rule, is_ours) in marked(now, ours) {
        if !is_ours {
            anchor.map_or(&mut merged, |row: usize| &mut rows[row].1).push(rule.clone());
        } else if let Some(row) = declared.iter().position(|new| new.name == rule.name) {
            (rows[row].0, anchor) = (rule.clone(), Some(row));
        }
    }
    for (rule, (old, followers)) in declared.iter().zip(rows) {
        merged.push(rule.laid_over(old));
        merged.extend(followers);
    }
    merged
}

#[async_trait]
impl Resource for Firewall {
    const TYPE_NAME: &'static str = "vcd_nsxt_firewall";
    const IMPORT_FORMS: &'static [&'static str] = &["ORG.VDC.GATEWAY", "GATEWAY_UUID"];
    const TERRAFORM_IGNORES: &'static [&'static str] = &["org"];
    type Provider = CloudDirector;

    fn review(planned: &FirewallPlan, review: &mut Review<'_, Self>) {
        for rule in &planned.rules {
            let key = rule.name.known().cloned().unwrap_or_default();
            checks::name(
                review,
                Self::RULES.at(key.as_str()).field(FirewallRule::NAME),
                &rule.name,
            );
        }
        let names = planned.rules.iter().filter_map(|rule| rule.name.known().cloned());
        review.set(Self::ORDER, names.collect());
    }

    async fn check(
        planned: &FirewallPlan,
        review: &mut Review<'_, Self>,
        api: &Connection,
    ) -> Result<()> {
        let edge =
            super::check_gateway(api, review, Self::EDGE_GATEWAY_ID, &planned.edge_gateway_id)
                .await;
        let Some(edge) = edge else { return Ok(()) };
        let now = api.firewall_rules(edge).await?.unwrap_or_default();
        let ours = review.prior().map(Self::names).unwrap_or_default();
        let others = marked(&now, &ours).into_iter().filter(|(_, is_ours)| !is_ours);
        let (clashes, kept): (Vec<_>, Vec<_>) =
            others.map(|(rule, _)| &rule.name).partition(|name| {
                !ours.contains(name)
                    && planned.rules.iter().any(|rule| rule.name.known() == Some(name))
            });
        for name in clashes {
            review.occupied(Self::RULES, format!("the gateway has a rule {name:?} already"));
        }
        if !kept.is_empty() {
            let names = listed(kept.into_iter().map(String::as_str));
            review.warn(
                Self::RULES,
                format!("the gateway also has the rules {names}, which are kept"),
            );
        }
        Ok(())
    }

    fn limits(&self, _: Verb) -> Vec<Limit> {
        super::limits(&self.edge_gateway_id)
    }

    async fn create(&self, api: &Connection, op: &Operation) -> Result<Self> {
        self.update(&Self { rules: Vec::new(), ..self.clone() }, api, op).await
    }

    async fn read(&self, api: &Connection, _: &Reading) -> Result<Option<Self>> {
        self.observe(api, &self.names()).await
    }

    async fn update(&self, prior: &Self, api: &Connection, op: &Operation) -> Result<Self> {
        prior.replace_rules(api, op, &self.rules).await?;
        self.observe(api, &self.names()).await?.context("the gateway has just vanished")
    }

    async fn delete(&self, api: &Connection, op: &Operation) -> Result<()> {
        self.replace_rules(api, op, &[]).await
    }

    async fn recover(&self, api: &Connection, intent: &Intent) -> Result<Recovery<Self>> {
        let added = intent.checkpoint::<Checkpoint>()?.map(|checkpoint| checkpoint.parts);
        if intent.verb() == Verb::Create && added.is_none() {
            return Ok(Recovery::Absent);
        }
        if let Some(task) = task_at_work(api, &[self.edge_gateway_id.to_string()], None).await? {
            return Ok(Recovery::Running(task));
        }
        api.forget();
        let names = [self.names(), added.unwrap_or_default()].concat();
        let found = self.observe(api, &names).await?;
        let found = found.filter(|found| intent.verb() == Verb::Update || !found.rules.is_empty());
        Ok(found.map_or(Recovery::Absent, Recovery::Ours))
    }

    async fn import(id: &str, api: &Connection, _: &Reading) -> Result<Option<Self>> {
        let Some(place) = api.locate(Kind::EdgeGateway, id).await? else {
            return Ok(None);
        };
        Self::load(place.id()?, api).await
    }

    async fn adopt(
        entry: TerraformEntry<'_>,
        api: &Connection,
        _: &Reading,
    ) -> Result<Option<Self>> {
        Self::load(super::adopted_gateway(entry, api).await?, api).await
    }

    // A rule that is not declared is somebody else's, and must not go with this resource.
    async fn align(&self, planned: &FirewallPlan, api: &Connection) -> Result<Option<Self>> {
        let names = planned.rules.iter().filter_map(|rule| rule.name.known().cloned());
        self.observe(api, &Vec::from_iter(names)).await
    }

    async fn import_id(&self, api: &Connection) -> Result<Option<String>> {
        api.import_id(Kind::EdgeGateway, &self.edge_gateway_id, None).await
    }

    async fn discover(api: &Connection) -> Result<Vec<Found>> {
        let mut with_rules = Vec::new();
        for (found, place) in api.survey(Kind::EdgeGateway).await? {
            if api.firewall_rules(&place.id()?).await?.is_some_and(|rules| !rules.is_empty()) {
                with_rules.push(found);
            }
        }
        Ok(with_rules)
    }
}

impl Firewall {
    /// The gateway's first rule of each name.
    async fn load(edge_gateway_id: EdgeGatewayId, api: &Connection) -> Result<Option<Self>> {
        let all = api.firewall_rules(&edge_gateway_id).await?.unwrap_or_default();
        let names: Vec<_> = all.iter().map(|rule| rule.name.clone()).collect();
        Self { edge_gateway_id, rules: Vec::new(), order: Vec::new() }.observe(api, &names).await
    }

    fn names(&self) -> Vec<String> {
        self.rules.iter().map(|rule| rule.name.clone()).collect()
    }

    async fn observe(&self, api: &Connection, names: &[String]) -> Result<Option<Self>> {
        let Some(now) = api.firewall_rules(&self.edge_gateway_id).await? else {
            return Ok(None);
        };
        let ours = marked(&now, names).into_iter().filter(|(_, is_ours)| *is_ours);
        let found =
            Self { rules: ours.map(|(rule, _)| FirewallRule::of(rule)).collect(), ..self.clone() };
        Ok(Some(Self { order: found.names(), ..found }))
    }

    async fn replace_rules(
        &self,
        api: &Connection,
        op: &Operation,
        new: &[FirewallRule],
    ) -> Result<()> {
        let (edge, ours) = (&self.edge_gateway_id, self.names());
        let added: Vec<_> =
            new.iter().map(|rule| rule.name.clone()).filter(|name| !ours.contains(name)).collect();
        let replace = || async {
            let now = api.client().firewall_rules(edge).await?;
            if let Some(rule) = now.iter().find(|rule| added.contains(&rule.name)) {
                return Err(api::Error::invalid(format!(
                    "the gateway has a rule {:?} already",
                    rule.name
                )));
            }
            op.checkpoint(&Checkpoint { parts: added.clone(), ..Checkpoint::default() })
                .await
                .map_err(api::Error::of_core)?;
            match merged(&now, &ours, new) {
                rules if rules == now => Ok(None),
                rules => api.client().set_firewall_rules(edge, &rules).await.map(Some),
            }
        };
        Ok(api.perform(op, replace).await.map(drop)?)
    }
}
