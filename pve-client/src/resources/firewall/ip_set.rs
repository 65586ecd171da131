//! `proxmox_virtual_environment_firewall_ipset`.

use iac_core::backend::{
    Found, Intent, Limit, Operation, Reading, Recovery, Resource, Review, Schema, TerraformEntry,
    Verb, async_trait,
};
use iac_core::{Error, Planned, Result};

use super::creation::{self, comment};
use super::named::{self, Kind};
use super::rule_checks::Names;
use super::scope::Scope;
use super::usage;
use super::words::{self, LONGEST_NAME, review_comment, review_name};
use super::{FirewallAddress, IpSetEntry};
use crate::api::firewall::{FirewallHandle, IpSetMember};
use crate::connection::FirewallName;
use crate::{Connection, Proxmox};

const KIND: Kind =
    Kind { noun: "IP set", of_cluster: FirewallName::IpSet, of_guest: FirewallName::GuestIpSet };

/// A set of addresses, networks and aliases, which rules can use.
///
/// ```
/// let admins = pve_client::FirewallIpSet::builder()
///     .name("admins")
///     .entries(["192.0.2.0/24", "!192.0.2.7 # the printer"]);
/// ```
#[derive(Clone, Debug, Schema)]
#[non_exhaustive]
pub struct FirewallIpSet {
    /// The VM or container that it is for. Without one it is the cluster's.
    #[iac(parent)]
    pub vm_id: Option<u32>,
    /// Its name. Proxmox keeps it in lower case.
    #[iac(replace, identity)]
    pub name: String,
    /// What it is for.
    pub comment: Option<String>,
    /// All of its entries.
    #[iac(unordered, default = Vec::new())]
    pub entries: Vec<IpSetEntry>,
    /// What a rule takes, such as `+dc/admins`.
    #[iac(output)]
    pub reference: Option<FirewallAddress>,
    /// `cluster` or `guest VMID`.
    #[iac(output, identity, replace)]
    pub scope: String,
}

impl FirewallIpSet {
    fn place(&self) -> Scope {
        Scope::of(None, self.vm_id)
    }

    async fn at(vm_id: Option<u32>, name: &str, api: &Connection) -> Result<Option<Self>> {
        let scope = Scope::of(None, vm_id);
        let Some(firewall) = scope.find(api).await? else { return Ok(None) };
        let mut sets = firewall.ip_sets().await?.into_iter();
        let Some(set) = sets.find(|it| it.name.eq_ignore_ascii_case(name)) else { return Ok(None) };
        Ok(Some(Self {
            vm_id,
            comment: set.comment,
            entries: firewall.members(&set.name).await?.into_iter().map(IpSetEntry::of).collect(),
            reference: Some(FirewallAddress::mentioning(true, vm_id.is_some(), &set.name)),
            name: set.name,
            scope: scope.to_string(),
        }))
    }

    /// Narrows the set with new exceptions first and lifts old ones last, so that it never holds
    /// an address that neither the old entries nor the new ones do.
    async fn write_entries(
        &self,
        reviewed: &[IpSetEntry],
        firewall: &FirewallHandle,
    ) -> Result<()> {
        let listed = firewall.members(&self.name).await?;
        let mut present: Vec<_> =
            listed.iter().map(|it| (IpSetEntry::of(it.clone()), it)).collect();
        let mut wanted: Vec<&IpSetMember> = self.entries.iter().map(|entry| &entry.0).collect();
        wanted.sort_by_key(|member| (!member.nomatch, &member.cidr));
        wanted.dedup();
        for member in &wanted {
            match present.iter().find(|(entry, _)| entry.0.cidr == member.cidr) {
                None => firewall.add_member(&self.name, member).await?,
                Some((entry, _)) if entry.0 == **member => {}
                Some((_, listed)) => {
                    let member = IpSetMember { cidr: listed.cidr.clone(), ..(*member).clone() };
                    firewall.update_member(&self.name, &member).await?;
                }
            }
        }
        present.retain(|(entry, _)| {
            reviewed.contains(entry) && !wanted.iter().any(|member| member.cidr == entry.0.cidr)
        });
        present.sort_by_key(|(entry, _)| entry.0.nomatch);
        for (_, listed) in present {
            firewall.remove_member(&self.name, &listed.cidr).await?;
        }
        Ok(())
    }
}

fn validate(entry: &IpSetEntry, all: &[IpSetEntry]) -> Result<()> {
    words::comment(entry.0.comment.as_deref().unwrap_or_default())?;
    let cidr = &entry.0.cidr;
    if cidr.ends_with("/0") {
        return Err(Error::new(format!("an IP set cannot hold {cidr}"))
            .with_detail("Write its two halves, such as \"0.0.0.0/1\" and \"128.0.0.0/1\"."));
    }
    match all.iter().all(|other| other.0.cidr != *cidr || other == entry) {
        true => Ok(()),
        false => Err(format!("{cidr} is in the set twice, in different ways").into()),
    }
}

#[async_trait]
impl Resource for FirewallIpSet {
    const TYPE_NAME: &'static str = "proxmox_virtual_environment_firewall_ipset";
    const IMPORT_FORMS: &'static [&'static str] = named::IMPORT_FORMS;
    type Provider = Proxmox;

    fn review(planned: &FirewallIpSetPlan, review: &mut Review<'_, Self>) {
        let scope = Scope::planned(&Planned::Unset, planned.vm_id);
        Scope::foresee(scope.as_ref(), Self::SCOPE, review);
        usage::review_renaming(
            review.prior().map(|it| &it.name),
            (Self::NAME, &planned.name),
            review,
        );
        if let Some(name) = review_name(&planned.name, LONGEST_NAME, Self::NAME, review) {
            let in_guest = !planned.vm_id.is_unset();
            review.set(Self::REFERENCE, FirewallAddress::mentioning(true, in_guest, &name));
        }
        review_comment(&planned.comment, Self::COMMENT, review);
        let entries = planned.entries.known().map_or(&[][..], Vec::as_slice);
        let present = review.prior().map_or(&[][..], |prior| &prior.entries);
        let added = entries.iter().filter(|entry| !present.contains(entry));
        for error in added.filter_map(|entry| validate(entry, entries).err()) {
            review.error(Self::ENTRIES, error);
        }
    }

    async fn check(
        planned: &FirewallIpSetPlan,
        review: &mut Review<'_, Self>,
        api: &Connection,
    ) -> Result<()> {
        let (name, vm_id) = ((&planned.name, Self::NAME), (planned.vm_id, Self::VM_ID));
        let firewall = KIND.check(name, vm_id, review, api).await?;
        let in_guest = !planned.vm_id.is_unset();
        let names = Names { api, in_guest, guest: firewall.as_ref().filter(|_| in_guest) };
        let present = review.prior().map_or(&[][..], |prior| &prior.entries);
        for entry in planned.entries.known().into_iter().flatten() {
            if !present.contains(entry)
                && let Err(error) = names.require(&entry.0.cidr).await
            {
                review.error(Self::ENTRIES, error);
            }
        }
        Ok(())
    }

    async fn check_delete(&self, api: &Connection) -> Result<Vec<String>> {
        usage::deletion_warnings(KIND.within(self.vm_id.is_some()), &self.name, &self.place(), api)
            .await
    }

    async fn create(&self, api: &Connection, op: &Operation) -> Result<Self> {
        let firewall = self.place().open(api).await?;
        creation::send(op, firewall.create_ip_set(&self.name, comment(&self.comment))).await?;
        self.write_entries(&[], &firewall).await?;
        Ok(self.clone())
    }

    async fn read(&self, api: &Connection, _: &Reading) -> Result<Option<Self>> {
        Self::at(self.vm_id, &self.name, api).await
    }

    async fn update(&self, prior: &Self, api: &Connection, _: &Operation) -> Result<Self> {
        let firewall = self.place().open(api).await?;
        if comment(&self.comment) != comment(&prior.comment) {
            firewall.comment_ip_set(&self.name, comment(&self.comment)).await?;
        }
        self.write_entries(&prior.entries, &firewall).await?;
        Ok(self.clone())
    }

    async fn delete(&self, api: &Connection, _: &Operation) -> Result<()> {
        Ok(self.place().open(api).await?.delete_ip_set(&self.name).await?)
    }

    async fn recover(&self, api: &Connection, intent: &Intent) -> Result<Recovery<Self>> {
        creation::recover(self, api, intent, |found| {
            comment(&found.comment) == comment(&self.comment)
                && found.entries.iter().all(|entry| self.entries.contains(entry))
        })
        .await
    }

    fn limits(&self, _: Verb) -> Vec<Limit> {
        self.place().limits()
    }

    async fn import(id: &str, api: &Connection, _: &Reading) -> Result<Option<Self>> {
        let (vm_id, name) = named::parse_id(id)?;
        Self::at(vm_id, name, api).await
    }

    async fn adopt(
        entry: TerraformEntry<'_>,
        api: &Connection,
        _: &Reading,
    ) -> Result<Option<Self>> {
        Self::at(Scope::of_entry(entry).vm_id(), &entry.text("name")?, api).await
    }

    async fn import_id(&self, api: &Connection) -> Result<Option<String>> {
        named::import_id(self.vm_id, &self.name, api).await
    }

    async fn discover(api: &Connection) -> Result<Vec<Found>> {
        KIND.discover(api).await
    }
}
