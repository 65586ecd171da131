//! The rules that depend on a group, an alias or an IP set.
//!
//! Proxmox deletes one that is in use without a word, and from then on skips the rules that name it.

use iac_core::backend::Review;
use iac_core::{Field, Planned, Result};

use super::FirewallRule;
use super::address::Mention;
use super::scope::{self, Scope};
use crate::Connection;
use crate::connection::FirewallName;

pub(super) fn group_list(name: &str) -> String {
    format!("security group {name:?}")
}

/// Says so where a new name replaces the object.
pub(super) fn review_renaming<R>(
    prior: Option<&String>,
    (field, name): (Field<R, String>, &Planned<String>),
    review: &mut Review<'_, R>,
) {
    if let Some(old) =
        prior.filter(|old| name.known().is_none_or(|it| !it.eq_ignore_ascii_case(old)))
    {
        let note = format!(
            "without create_before_destroy, rules that name {old:?} lapse until they are updated"
        );
        review.note(field, note);
    }
}

fn uses(rule: &FirewallRule, kind: FirewallName, name: &str) -> bool {
    let (is_set, scope) = match kind {
        FirewallName::Alias => (false, "dc"),
        FirewallName::IpSet => (true, "dc"),
        FirewallName::GuestAlias => (false, "guest"),
        FirewallName::GuestIpSet => (true, "guest"),
        _ => return rule.kind == "group" && rule.action == name,
    };
    let texts = [&rule.source, &rule.destination].into_iter().flatten();
    texts.filter_map(|text| Mention::of(text)).any(|it| {
        it.is_set == is_set
            && it.scope.is_none_or(|it| it == scope)
            && it.name.eq_ignore_ascii_case(name)
    })
}

/// A warning for each list that will still name what is being deleted from `home`.
pub(super) async fn deletion_warnings(
    kind: FirewallName,
    name: &str,
    home: &Scope,
    api: &Connection,
) -> Result<Vec<String>> {
    if api.declares_firewall_name(kind, name) {
        return Ok(Vec::new());
    }
    let mut lists = Vec::new();
    for listed in scope::all(api).await? {
        let is_leaving = listed.scope.vm_id().is_some_and(|vmid| api.vmids.is_leaving(vmid));
        if (*home == Scope::Cluster || *home == listed.scope) && !is_leaving {
            lists.push((listed.scope.to_string(), listed.firewall.rules()));
        }
    }
    if matches!(kind, FirewallName::Alias | FirewallName::IpSet) {
        for group in api.firewall_names(FirewallName::Group).await? {
            lists.push((group_list(&group), api.client().security_group_rules(&group)));
        }
    }
    let mut warnings = Vec::new();
    for (list, handle) in lists {
        // A list that the caller may not read is no reason to refuse the deletion.
        let rules = api.rules_afterwards(&list, &handle).await.unwrap_or_default();
        if let Some(rule) = rules.iter().find(|rule| rule.enabled && uses(rule, kind, name)) {
            let line = rule.to_string();
            warnings
                .push(format!("the {list} has the rule {line:?}, which Proxmox will then skip"));
        }
    }
    Ok(warnings)
}
