//! The names that firewall rules may use: those that exist, and those that the stack declares.

use std::collections::{BTreeSet, HashMap};
use std::sync::{Arc, Mutex};

use super::cache::Cache;
use super::{Connection, lock};
use crate::api::Result;
use crate::api::firewall::{FirewallHandle, FirewallRule, Owner, RuleListHandle};

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) enum FirewallName {
    Macro,
    Group,
    Alias,
    IpSet,
    GuestAlias,
    GuestIpSet,
}

impl FirewallName {
    /// The aliases or IP sets of `firewall`.
    pub(crate) async fn list(self, firewall: &FirewallHandle) -> Result<Vec<String>> {
        Ok(match self {
            Self::Alias | Self::GuestAlias => {
                firewall.aliases().await?.into_iter().map(|alias| alias.name).collect()
            }
            _ => firewall.ip_sets().await?.into_iter().map(|set| set.name).collect(),
        })
    }
}

#[derive(Default)]
pub(crate) struct FirewallNames {
    existing: Cache<FirewallName, Vec<String>>,
    declared: Mutex<BTreeSet<(FirewallName, String)>>,
    /// What the stack's rule lists are to hold, under the names that messages give them.
    managed_lists: Mutex<HashMap<String, Arc<Vec<FirewallRule>>>>,
    other_lists: Cache<String, Vec<FirewallRule>>,
}

impl Connection {
    pub(crate) fn declare_firewall_name(&self, kind: FirewallName, name: &str) {
        lock(&self.firewall_names.declared).insert((kind, name.to_owned()));
    }

    pub(crate) fn declares_firewall_name(&self, kind: FirewallName, name: &str) -> bool {
        lock(&self.firewall_names.declared).contains(&(kind, name.to_owned()))
    }

    /// Notes a list that is in state. It is to be emptied, unless it is also declared.
    pub(crate) fn manage_rules(&self, list: String) {
        lock(&self.firewall_names.managed_lists).entry(list).or_default();
    }

    pub(crate) fn declare_rules(&self, list: String, rules: Vec<FirewallRule>) {
        lock(&self.firewall_names.managed_lists).insert(list, Arc::new(rules));
    }

    /// What `list` holds once the plan is applied.
    pub(crate) async fn rules_afterwards(
        &self,
        list: &str,
        handle: &RuleListHandle,
    ) -> Result<Arc<Vec<FirewallRule>>> {
        if let Some(rules) = lock(&self.firewall_names.managed_lists).get(list) {
            return Ok(rules.clone());
        }
        let fetch = async { Ok(handle.read().await?.rules) };
        self.firewall_names.other_lists.get(list.to_owned(), fetch).await
    }

    /// Of a guest's names, only the declared ones, whichever guest they are for.
    pub(crate) async fn firewall_names(&self, kind: FirewallName) -> Result<Vec<String>> {
        let fetch = async {
            match kind {
                FirewallName::Macro => self.client.firewall_macros().await,
                FirewallName::Group => {
                    Ok(self.client.security_groups().await?.into_iter().map(|it| it.name).collect())
                }
                FirewallName::GuestAlias | FirewallName::GuestIpSet => Ok(Vec::new()),
                _ => kind.list(&self.client.firewall(&Owner::Cluster)).await,
            }
        };
        let existing = self.firewall_names.existing.get(kind, fetch).await?;
        let declared = lock(&self.firewall_names.declared);
        let declared = declared.iter().filter(|(of, _)| *of == kind).map(|(_, name)| name);
        Ok(existing.iter().chain(declared).collect::<BTreeSet<_>>().into_iter().cloned().collect())
    }
}
