//! `proxmox_virtual_environment_harule`.

use std::collections::HashSet;

use iac_core::Planned::{Known, Unset};
use iac_core::backend::{FromText, Operation, Review, Schema, async_trait};
use iac_core::{Effect, Error, Result};

use super::entry::{Entry, filled, joined, resource, send_difference};
use super::rules::{
    self, SECTION_NAME, added, announce, is_section_name, report, require, require_member_node,
};
use crate::api::{self, Client, Params};
use crate::resources::choice::choice;
use crate::resources::omit;
use crate::{Connection, HaId, HaResource};

/// A rule on where [`HaResource`]s run: on which `nodes`, or with what `affinity` to each other.
///
/// It needs Proxmox VE 9. Changing from one sort to the other replaces it.
#[derive(Clone, Debug, Schema)]
#[non_exhaustive]
pub struct HaRule {
    /// Its name.
    #[iac(replace, identity)]
    pub name: String,
    /// The `id`s of its resources. Proxmox drops one that is replaced, so the rule is made anew.
    #[iac(parent, unordered)]
    pub resources: Vec<HaId>,
    /// The nodes that they run on, each as `pve1` or with a priority as `pve1:2`. The highest wins.
    #[iac(unordered)]
    pub nodes: Option<Vec<String>>,
    /// Whether they stop when none of `nodes` is up, instead of running elsewhere.
    pub strict: Option<bool>,
    /// Whether they run together or apart.
    pub affinity: Option<HaAffinity>,
    /// Whether it is in force, as it is by default.
    pub enabled: Option<bool>,
    /// Its comment.
    pub comment: Option<String>,
}

choice! {
    /// How the resources of an [`HaRule`] lie to each other.
    HaAffinity, "an affinity" {
        /// All on one node.
        Together = "positive",
        /// Each on a node of its own.
        Apart = "negative",
    }
}

resource!(HaRule, "proxmox_virtual_environment_harule", aliases: ["proxmox_harule"], import: ["NAME"]);

#[async_trait]
impl Entry for HaRule {
    const WHAT: &'static str = "HA rule";
    const FILE: &'static str = "ha";

    fn id(&self) -> String {
        self.name.clone()
    }

    fn is_well_formed(id: &str) -> bool {
        is_section_name(id)
    }

    fn options(&self) -> Params {
        let options = match self.affinity {
            Some(affinity) => {
                Params::new().with("type", "resource-affinity").with("affinity", affinity)
            }
            None => (Params::new().with("type", "node-affinity"))
                .with_some("nodes", joined(self.nodes.iter().flatten()))
                .with("strict", self.strict.unwrap_or(false)),
        };
        options
            .with_some("resources", joined(&self.resources))
            // Proxmox ignores `disable=0`, so the option has to be removed.
            .with_some("disable", (self.enabled == Some(false)).then_some(true))
            .with_some("comment", filled(&self.comment))
    }

    fn review(planned: &HaRulePlan, review: &mut Review<'_, Self>) {
        rules::name(review, (Self::NAME, &planned.name), is_section_name, ("a rule", SECTION_NAME));
        rules::remark(review, Self::COMMENT, &planned.comment, 4096);
        review.effect(Self::RESOURCES, Effect::Live);
        let has_nodes = planned.nodes != Unset && planned.nodes != Known(Vec::new());
        if has_nodes != planned.affinity.is_unset() {
            return review.error(Self::NODES, "a rule has either `nodes` or an `affinity`");
        }
        if review.prior().is_some_and(|prior| prior.affinity.is_some() == has_nodes) {
            review.effect(Self::NODES, Effect::Replace);
            review.effect(Self::AFFINITY, Effect::Replace);
        }
        if !has_nodes && planned.strict == Known(true) {
            review.error(Self::STRICT, "only a rule with `nodes` can be strict");
        }
        if let Known(nodes) = &planned.nodes
            && let Some(nodes) = report(review, Self::NODES, normal_nodes(nodes))
        {
            review.set(Self::NODES, nodes);
        }
        let Known(resources) = &planned.resources else { return };
        let resources: HashSet<&HaId> = resources.iter().collect();
        if resources.len() < if has_nodes { 1 } else { 2 } {
            let least = if has_nodes { "one resource" } else { "two resources" };
            review.error(Self::RESOURCES, format!("this rule needs at least {least}"));
        }
        for id in resources.into_iter().filter(|_| has_nodes && planned.enabled != Known(false)) {
            review.claim(Self::RESOURCES, format!("the choice of nodes for {id}"));
        }
    }

    async fn check(
        planned: &HaRulePlan,
        review: &mut Review<'_, Self>,
        api: &Connection,
    ) -> Result<()> {
        let prior = review.prior();
        if prior.is_none() && api.client().version().await?.major < 9 {
            review.error(Self::NAME, "HA rules need Proxmox VE 9");
            return Ok(());
        }
        for id in added(&planned.resources, prior.map(|rule| &rule.resources)) {
            let found = require::<HaResource>(api, &id.to_string()).await;
            let advice = "Declare an `HaResource` for the guest, and pass its `id()`.";
            report(review, Self::RESOURCES, found.map_err(|error| error.with_detail(advice)));
        }
        for node in added(&planned.nodes, prior.and_then(|rule| rule.nodes.as_ref())) {
            let name = node.split(':').next().unwrap_or_default();
            report(review, Self::NODES, require_member_node(api, name).await);
        }
        if let (Known(HaAffinity::Apart), Known(resources)) = (planned.affinity, &planned.resources)
        {
            let needed = resources.iter().collect::<HashSet<_>>().len();
            let present = api.facts.nodes().await?.len();
            if needed > present && planned.enabled != Known(false) {
                let problem = format!("{needed} resources cannot be kept apart on {present} nodes");
                review.error(Self::RESOURCES, problem);
            }
        }
        announce(review, api, Self::NAME, planned.name.known()).await
    }

    async fn fetch(id: &str, client: &Client) -> Result<Option<Self>> {
        let Some(rule) = client.ha_rules().get(id).await? else { return Ok(None) };
        Ok(Some(Self {
            name: rule.name,
            resources: rule
                .resources
                .iter()
                .map(|id| HaId::from_text(id))
                .collect::<Result<_>>()?,
            nodes: Some(normal_nodes(&rule.nodes)?),
            strict: Some(rule.strict),
            affinity: rule.affinity.as_deref().and_then(HaAffinity::parse),
            enabled: Some(rule.enabled),
            comment: rule.comment,
        }))
    }

    async fn names(client: &Client) -> Result<Vec<String>> {
        match client.ha_rules().list().await {
            Err(error) if error.status() == Some(501) => Ok(Vec::new()),
            rules => Ok(rules?.into_iter().map(|rule| rule.name).collect()),
        }
    }

    fn omit_defaults(&mut self) {
        omit(&mut self.nodes, Vec::new());
        omit(&mut self.strict, false);
        omit(&mut self.enabled, true);
    }

    async fn add(&self, client: &Client) -> api::Result<Self> {
        client.ha_rules().create(&self.name, &self.options()).await.map(|()| self.clone())
    }

    async fn change(&self, prior: &Self, client: &Client, _: &Operation) -> api::Result<()> {
        send_difference(client.ha_rules(), &self.name, (prior, self), &["type"]).await
    }

    async fn remove(&self, client: &Client) -> api::Result<()> {
        client.ha_rules().delete(&self.name).await
    }
}

/// The nodes as Proxmox prints them, which is without a priority of 0.
fn normal_nodes(nodes: &[String]) -> Result<Vec<String>> {
    let mut seen = HashSet::new();
    let normal = nodes.iter().map(|node| {
        let (name, priority) = node.split_once(':').unwrap_or((node, "0"));
        match priority.parse::<u32>().ok().filter(|_| rules::is_plain_name(name)) {
            Some(_) if !seen.insert(name) => {
                Err(format!("the node {name:?} is named twice").into())
            }
            Some(0) => Ok(name.to_owned()),
            Some(priority) => Ok(format!("{name}:{priority}")),
            None => Err(Error::new(format!("{node:?} is not a node with a priority"))
                .with_detail("Write \"pve1\" or \"pve1:2\".")),
        }
    });
    normal.collect()
}
