//! `proxmox_virtual_environment_cluster_firewall_security_group`.

use iac_core::Result;
use iac_core::backend::{
    Found, Intent, Limit, Operation, Reading, Recovery, Resource, Review, Schema, Verb, async_trait,
};

use super::FirewallRule;
use super::creation::{self, comment};
use super::reconcile::{is_among, reconcile};
use super::rule_checks::{self, Names, Setting};
use super::scope::Scope;
use super::usage;
use super::words::{LONGEST_GROUP_NAME, review_comment, review_name};
use crate::connection::FirewallName;
use crate::{Connection, Proxmox};

/// Firewall rules under a name, which any rule list includes with [`FirewallRule::group`].
///
/// ```
/// use pve_client::{FirewallRule, SecurityGroup};
///
/// let web = SecurityGroup::builder().name("web").rules([FirewallRule::accept().tcp("80,443")]);
/// ```
#[derive(Clone, Debug, Schema)]
#[non_exhaustive]
pub struct SecurityGroup {
    /// Its name, of 2 to 18 characters. Proxmox keeps it in lower case.
    #[iac(replace, identity)]
    pub name: String,
    /// What it is for.
    pub comment: Option<String>,
    /// All of its rules, from the top.
    #[iac(default = Vec::new())]
    pub rules: Vec<FirewallRule>,
}

impl SecurityGroup {
    async fn named(name: &str, api: &Connection) -> Result<Option<Self>> {
        let mut groups = api.client().security_groups().await?.into_iter();
        let Some(group) = groups.find(|it| it.name.eq_ignore_ascii_case(name)) else {
            return Ok(None);
        };
        let rules = api.client().security_group_rules(&group.name).read().await?.rules;
        Ok(Some(Self { name: group.name, comment: group.comment, rules }))
    }
}

#[async_trait]
impl Resource for SecurityGroup {
    const TYPE_NAME: &'static str = "proxmox_virtual_environment_cluster_firewall_security_group";
    const IMPORT_FORMS: &'static [&'static str] = &["NAME"];
    type Provider = Proxmox;

    fn review(planned: &SecurityGroupPlan, review: &mut Review<'_, Self>) {
        review_name(&planned.name, LONGEST_GROUP_NAME, Self::NAME, review);
        usage::review_renaming(
            review.prior().map(|it| &it.name),
            (Self::NAME, &planned.name),
            review,
        );
        review_comment(&planned.comment, Self::COMMENT, review);
        let present = review.prior().map_or(&[][..], |prior| &prior.rules);
        rule_checks::review(&planned.rules, present, Setting::Group, Self::RULES, review);
    }

    async fn check(
        planned: &SecurityGroupPlan,
        review: &mut Review<'_, Self>,
        api: &Connection,
    ) -> Result<()> {
        if let Some((name, rules)) = planned.name.known().zip(planned.rules.known()) {
            api.declare_rules(usage::group_list(name), rules.clone());
        }
        if let Some(name) = planned.name.known().filter(|_| review.prior().is_none()) {
            api.declare_firewall_name(FirewallName::Group, name);
            if Self::named(name, api).await?.is_some() {
                let taken = creation::taken(format!("the security group {name:?}"), name);
                review.occupied(Self::NAME, taken);
            }
        }
        let present = review.prior().map_or(&[][..], |prior| &prior.rules);
        let names = Names { api, in_guest: false, guest: None };
        names.check(&planned.rules, present, Self::RULES, review).await;
        Ok(())
    }

    async fn check_delete(&self, api: &Connection) -> Result<Vec<String>> {
        usage::deletion_warnings(FirewallName::Group, &self.name, &Scope::Cluster, api).await
    }

    async fn create(&self, api: &Connection, op: &Operation) -> Result<Self> {
        let client = api.client();
        creation::send(op, client.create_security_group(&self.name, comment(&self.comment)))
            .await?;
        reconcile(&client.security_group_rules(&self.name), &[], &self.rules).await?;
        Ok(self.clone())
    }

    async fn read(&self, api: &Connection, _: &Reading) -> Result<Option<Self>> {
        api.manage_rules(usage::group_list(&self.name));
        Self::named(&self.name, api).await
    }

    async fn update(&self, prior: &Self, api: &Connection, _: &Operation) -> Result<Self> {
        let client = api.client();
        if comment(&self.comment) != comment(&prior.comment) {
            client.comment_security_group(&self.name, comment(&self.comment)).await?;
        }
        reconcile(&client.security_group_rules(&self.name), &prior.rules, &self.rules).await?;
        Ok(self.clone())
    }

    async fn delete(&self, api: &Connection, _: &Operation) -> Result<()> {
        reconcile(&api.client().security_group_rules(&self.name), &self.rules, &[]).await?;
        Ok(api.client().delete_security_group(&self.name).await?)
    }

    async fn recover(&self, api: &Connection, intent: &Intent) -> Result<Recovery<Self>> {
        creation::recover(self, api, intent, |found| {
            comment(&found.comment) == comment(&self.comment)
                && found.rules.iter().all(|rule| is_among(rule, &self.rules))
        })
        .await
    }

    fn limits(&self, _: Verb) -> Vec<Limit> {
        Scope::Cluster.limits()
    }

    async fn import(id: &str, api: &Connection, _: &Reading) -> Result<Option<Self>> {
        Self::named(id, api).await
    }

    async fn import_id(&self, _: &Connection) -> Result<Option<String>> {
        Ok(Some(self.name.clone()))
    }

    async fn discover(api: &Connection) -> Result<Vec<Found>> {
        let groups = api.client().security_groups().await?;
        Ok(groups.iter().map(|group| Found::new(&group.name, &group.name)).collect())
    }
}
