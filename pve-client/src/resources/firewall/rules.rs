//! `proxmox_virtual_environment_firewall_rules`.

use iac_core::Planned::Known;
use iac_core::backend::{
    Found, Intent, Limit, Operation, Reading, Recovery, Resource, Review, Schema, TerraformEntry,
    Verb, async_trait,
};
use iac_core::{Error, FieldPath, Result};

use super::reconcile::{is_among, reconcile};
use super::rule_checks::{self, Names, Setting};
use super::scope::{self, Scope};
use super::{FirewallRule, creation};
use crate::{Connection, Proxmox};

/// The whole list of firewall rules of the cluster, a node or a guest.
///
/// ```
/// use pve_client::{FirewallRule, FirewallRules};
///
/// let rules = FirewallRules::builder().vm_id(100).rules([
///     FirewallRule::accept().tcp(22).source("192.0.2.0/24").comment("SSH from the office"),
///     FirewallRule::group("web"),
/// ]);
/// ```
#[derive(Clone, Debug, Default, Schema)]
#[non_exhaustive]
pub struct FirewallRules {
    /// The node whose own rules these are. With neither this nor `vm_id`, they are the cluster's.
    #[iac(replace)]
    pub node: Option<String>,
    /// The VM or container whose rules these are.
    #[iac(parent)]
    pub vm_id: Option<u32>,
    /// The rules, from the top. The first that matches a packet decides.
    #[iac(default = Vec::new())]
    pub rules: Vec<FirewallRule>,
    /// Whether creating it may discard the rules that are there, such as those that a clone
    /// inherits. Off by default.
    #[iac(create_only)]
    pub overwrite_unmanaged: Option<bool>,
    /// `cluster`, `node NAME` or `guest VMID`.
    #[iac(output, identity, replace)]
    pub scope: String,
}

impl FirewallRules {
    fn place(&self) -> Scope {
        Scope::of(self.node.as_ref(), self.vm_id)
    }

    async fn at(scope: &Scope, api: &Connection) -> Result<Option<Self>> {
        let Some(firewall) = scope.find(api).await? else { return Ok(None) };
        Ok(Some(Self {
            node: if let Scope::Node(node) = scope { Some(node.clone()) } else { None },
            vm_id: scope.vm_id(),
            rules: firewall.rules().read().await?.rules,
            overwrite_unmanaged: None,
            scope: scope.to_string(),
        }))
    }
}

async fn occupied(scope: &Scope, api: &Connection) -> Result<Error> {
    let id = scope.import_id(api).await?.unwrap_or_default();
    Ok(Error::new(format!("the {scope} has firewall rules already")).with_detail(format!(
        "Import them as {id:?}, or discard them with `overwrite_unmanaged(true)`."
    )))
}

#[async_trait]
impl Resource for FirewallRules {
    const TYPE_NAME: &'static str = "proxmox_virtual_environment_firewall_rules";
    const IMPORT_FORMS: &'static [&'static str] =
        &["cluster", "node/NODE", "vm/NODE/VMID", "container/NODE/VMID"];
    type Provider = Proxmox;

    fn review(planned: &FirewallRulesPlan, review: &mut Review<'_, Self>) {
        if !planned.node.is_unset() && !planned.vm_id.is_unset() {
            let error = Error::new("rules are a node's or a guest's, not both")
                .with_detail("Leave `node` out. A guest is found by its id, wherever it runs.");
            review.error(Self::NODE, error);
        }
        Scope::foresee(Scope::planned(&planned.node, planned.vm_id).as_ref(), Self::SCOPE, review);
        let setting = if planned.vm_id.is_unset() { Setting::Host } else { Setting::Guest };
        let present = review.prior().map_or(&[][..], |prior| &prior.rules);
        rule_checks::review(&planned.rules, present, setting, Self::RULES, review);
    }

    async fn check(
        planned: &FirewallRulesPlan,
        review: &mut Review<'_, Self>,
        api: &Connection,
    ) -> Result<()> {
        let in_guest = !planned.vm_id.is_unset();
        let mut firewall = None;
        if let Some(scope) = Scope::planned(&planned.node, planned.vm_id) {
            api.declare_rules(
                scope.to_string(),
                planned.rules.known().cloned().unwrap_or_default(),
            );
            let field: FieldPath = if in_guest { Self::VM_ID.into() } else { Self::NODE.into() };
            firewall = scope.require(api).await.map_err(|e| review.error(field, e)).ok().flatten();
            if let Some(firewall) = firewall.as_ref().filter(|_| review.prior().is_none()) {
                match firewall.rules().read().await?.rules.len() {
                    0 => {}
                    count if planned.overwrite_unmanaged == Known(true) => {
                        let warning =
                            format!("these take the place of the {count} that the {scope} has");
                        review.warn(Self::RULES, warning);
                    }
                    _ => review.occupied(Self::RULES, occupied(&scope, api).await?),
                }
            }
        }
        let names = Names { api, in_guest, guest: firewall.as_ref().filter(|_| in_guest) };
        let present = review.prior().map_or(&[][..], |prior| &prior.rules);
        names.check(&planned.rules, present, Self::RULES, review).await;
        Ok(())
    }

    async fn create(&self, api: &Connection, op: &Operation) -> Result<Self> {
        let list = self.place().open(api).await?.rules();
        let present = list.read().await?.rules;
        if !present.is_empty() && self.overwrite_unmanaged != Some(true) {
            return Err(occupied(&self.place(), api).await?);
        }
        creation::begin(op).await?;
        reconcile(&list, &present, &self.rules).await?;
        Ok(self.clone())
    }

    async fn read(&self, api: &Connection, _: &Reading) -> Result<Option<Self>> {
        api.manage_rules(self.place().to_string());
        Self::at(&self.place(), api).await
    }

    async fn update(&self, prior: &Self, api: &Connection, _: &Operation) -> Result<Self> {
        reconcile(&self.place().open(api).await?.rules(), &prior.rules, &self.rules).await?;
        Ok(self.clone())
    }

    async fn delete(&self, api: &Connection, _: &Operation) -> Result<()> {
        match self.place().find(api).await? {
            Some(firewall) => reconcile(&firewall.rules(), &self.rules, &[]).await,
            None => Ok(()),
        }
    }

    async fn recover(&self, api: &Connection, intent: &Intent) -> Result<Recovery<Self>> {
        creation::recover(self, api, intent, |found| {
            self.overwrite_unmanaged == Some(true)
                || found.rules.iter().all(|rule| is_among(rule, &self.rules))
        })
        .await
    }

    fn limits(&self, _: Verb) -> Vec<Limit> {
        self.place().limits()
    }

    async fn import(id: &str, api: &Connection, _: &Reading) -> Result<Option<Self>> {
        let scope = Scope::parse(id).ok_or_else(|| scope::malformed(id, Self::IMPORT_FORMS))?;
        Self::at(&scope, api).await
    }

    async fn adopt(
        entry: TerraformEntry<'_>,
        api: &Connection,
        _: &Reading,
    ) -> Result<Option<Self>> {
        Self::at(&Scope::of_entry(entry), api).await
    }

    async fn import_id(&self, api: &Connection) -> Result<Option<String>> {
        self.place().import_id(api).await
    }

    async fn discover(api: &Connection) -> Result<Vec<Found>> {
        let mut found = Vec::new();
        for listed in scope::all(api).await? {
            if !listed.firewall.rules().read().await?.rules.is_empty() {
                found.push(Found::new(listed.id, listed.name));
            }
        }
        Ok(found)
    }
}
