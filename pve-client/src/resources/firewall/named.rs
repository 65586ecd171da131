//! What aliases and IP sets have in common: a name, in the cluster or in one guest.

use iac_core::backend::{Found, Review};
use iac_core::{Field, Planned, Result};

use super::creation;
use super::scope::{self, Scope};
use crate::Connection;
use crate::api::firewall::FirewallHandle;
use crate::connection::FirewallName;

pub(super) const IMPORT_FORMS: &[&str] =
    &["cluster/NAME", "vm/NODE/VMID/NAME", "container/NODE/VMID/NAME"];

pub(super) struct Kind {
    pub noun: &'static str,
    pub of_cluster: FirewallName,
    pub of_guest: FirewallName,
}

impl Kind {
    pub(super) fn within(&self, is_guest: bool) -> FirewallName {
        if is_guest { self.of_guest } else { self.of_cluster }
    }

    /// Declares the name and refuses one that is taken. Gives the firewall, if that exists yet.
    pub(super) async fn check<R>(
        &self,
        (name, name_field): (&Planned<String>, Field<R, String>),
        (vm_id, vm_id_field): (Planned<u32>, Field<R, u32>),
        review: &mut Review<'_, R>,
        api: &Connection,
    ) -> Result<Option<FirewallHandle>> {
        let new_name = name.known().filter(|_| review.prior().is_none());
        let kind = self.within(!vm_id.is_unset());
        new_name.iter().for_each(|name| api.declare_firewall_name(kind, name));
        let Some(scope) = Scope::planned(&Planned::Unset, vm_id) else { return Ok(None) };
        let firewall = scope.require(api).await.map_err(|error| review.error(vm_id_field, error));
        let firewall = firewall.ok().flatten();
        if let Some((firewall, name)) = firewall.as_ref().zip(new_name)
            && kind.list(firewall).await?.iter().any(|taken| taken.eq_ignore_ascii_case(name))
        {
            let id = import_id(vm_id.known().copied(), name, api).await?.unwrap_or_default();
            let what = format!("the {} {name:?} of the {scope}", self.noun);
            review.occupied(name_field, creation::taken(what, &id));
        }
        Ok(firewall)
    }

    pub(super) async fn discover(&self, api: &Connection) -> Result<Vec<Found>> {
        let mut found = Vec::new();
        for listed in scope::all(api).await? {
            let prefix = match listed.scope {
                Scope::Node(_) => continue,
                Scope::Cluster => String::new(),
                Scope::Guest(_) => format!("{}-", listed.name),
            };
            found.extend(self.of_cluster.list(&listed.firewall).await?.iter().map(|name| {
                Found::new(format!("{}/{name}", listed.id), format!("{prefix}{name}"))
            }));
        }
        Ok(found)
    }
}

pub(super) fn parse_id(id: &str) -> Result<(Option<u32>, &str)> {
    Scope::parse_named(id).ok_or_else(|| scope::malformed(id, IMPORT_FORMS))
}

pub(super) async fn import_id(
    vm_id: Option<u32>,
    name: &str,
    api: &Connection,
) -> Result<Option<String>> {
    Ok(Scope::of(None, vm_id).import_id(api).await?.map(|scope| format!("{scope}/{name}")))
}
