//! `proxmox_virtual_environment_firewall_alias`.

use iac_core::backend::{
    Found, FromText, Intent, Limit, Operation, Reading, Recovery, Resource, Review, Schema,
    TerraformEntry, Verb, async_trait,
};
use iac_core::{Planned, Result};

use super::FirewallAddress;
use super::address::{network, shortest};
use super::creation::{self, comment};
use super::named::{self, Kind};
use super::scope::Scope;
use super::usage;
use super::words::{LONGEST_NAME, require_name, review_comment};
use crate::api::firewall::Alias;
use crate::connection::FirewallName;
use crate::{Connection, Proxmox};

const KIND: Kind =
    Kind { noun: "alias", of_cluster: FirewallName::Alias, of_guest: FirewallName::GuestAlias };

/// A name for an address or a network, which rules and IP sets can use.
///
/// ```
/// let office = pve_client::FirewallAlias::builder().name("office").cidr("192.0.2.0/24");
/// ```
#[derive(Clone, Debug, Schema)]
#[non_exhaustive]
pub struct FirewallAlias {
    /// The VM or container that it is for. Without one it is the cluster's.
    #[iac(parent)]
    pub vm_id: Option<u32>,
    /// Its name.
    #[iac(replace, identity)]
    pub name: String,
    /// The address or network.
    pub cidr: FirewallAddress,
    /// What it is for.
    pub comment: Option<String>,
    /// What a rule or an IP set takes, such as `dc/office`.
    #[iac(output)]
    pub reference: Option<FirewallAddress>,
    /// `cluster` or `guest VMID`.
    #[iac(output, identity, replace)]
    pub scope: String,
}

impl FirewallAlias {
    fn place(&self) -> Scope {
        Scope::of(None, self.vm_id)
    }

    fn alias(&self) -> Alias {
        let mut alias = Alias::new(&self.name, self.cidr.as_str());
        alias.comment = comment(&self.comment).map(str::to_owned);
        alias
    }

    async fn at(vm_id: Option<u32>, name: &str, api: &Connection) -> Result<Option<Self>> {
        let scope = Scope::of(None, vm_id);
        let Some(firewall) = scope.find(api).await? else { return Ok(None) };
        let mut aliases = firewall.aliases().await?.into_iter();
        let Some(alias) = aliases.find(|it| it.name.eq_ignore_ascii_case(name)) else {
            return Ok(None);
        };
        Ok(Some(Self {
            vm_id,
            cidr: FirewallAddress::from_text(&network(&alias.cidr).map_or(alias.cidr, shortest))?,
            comment: alias.comment,
            reference: Some(FirewallAddress::mentioning(false, vm_id.is_some(), &alias.name)),
            name: alias.name,
            scope: scope.to_string(),
        }))
    }
}

#[async_trait]
impl Resource for FirewallAlias {
    const TYPE_NAME: &'static str = "proxmox_virtual_environment_firewall_alias";
    const IMPORT_FORMS: &'static [&'static str] = named::IMPORT_FORMS;
    const TERRAFORM_IMPORTS: bool = false;
    type Provider = Proxmox;

    fn review(planned: &FirewallAliasPlan, review: &mut Review<'_, Self>) {
        let scope = Scope::planned(&Planned::Unset, planned.vm_id);
        Scope::foresee(scope.as_ref(), Self::SCOPE, review);
        usage::review_renaming(
            review.prior().map(|it| &it.name),
            (Self::NAME, &planned.name),
            review,
        );
        match planned.name.known().map(|name| require_name(name, LONGEST_NAME).map(|()| name)) {
            Some(Ok(name)) => {
                // Proxmox tells no two aliases apart by case, so neither does a plan.
                let same = review.prior().filter(|prior| prior.name.eq_ignore_ascii_case(name));
                let name = same.map_or(name, |prior| &prior.name);
                let in_guest = !planned.vm_id.is_unset();
                review.set(Self::NAME, name.clone());
                review.set(Self::REFERENCE, FirewallAddress::mentioning(false, in_guest, name));
            }
            Some(Err(error)) => review.error(Self::NAME, error),
            None => {}
        }
        if let Some(cidr) = planned.cidr.known() {
            match network(cidr.as_str()).map(|it| FirewallAddress::from_text(&shortest(it))) {
                Some(Ok(cidr)) => review.set(Self::CIDR, cidr),
                _ => review
                    .error(Self::CIDR, format!("an alias is one address or network, not {cidr}")),
            }
        }
        review_comment(&planned.comment, Self::COMMENT, review);
    }

    async fn check(
        planned: &FirewallAliasPlan,
        review: &mut Review<'_, Self>,
        api: &Connection,
    ) -> Result<()> {
        let (name, vm_id) = ((&planned.name, Self::NAME), (planned.vm_id, Self::VM_ID));
        KIND.check(name, vm_id, review, api).await.map(drop)
    }

    async fn check_delete(&self, api: &Connection) -> Result<Vec<String>> {
        usage::deletion_warnings(KIND.within(self.vm_id.is_some()), &self.name, &self.place(), api)
            .await
    }

    async fn create(&self, api: &Connection, op: &Operation) -> Result<Self> {
        creation::send(op, self.place().open(api).await?.create_alias(&self.alias())).await?;
        Ok(self.clone())
    }

    async fn read(&self, api: &Connection, _: &Reading) -> Result<Option<Self>> {
        Self::at(self.vm_id, &self.name, api).await
    }

    async fn update(&self, _: &Self, api: &Connection, _: &Operation) -> Result<Self> {
        self.place().open(api).await?.update_alias(&self.alias()).await?;
        Ok(self.clone())
    }

    async fn delete(&self, api: &Connection, _: &Operation) -> Result<()> {
        Ok(self.place().open(api).await?.delete_alias(&self.name).await?)
    }

    async fn recover(&self, api: &Connection, intent: &Intent) -> Result<Recovery<Self>> {
        creation::recover(self, api, intent, |found| found.alias() == self.alias()).await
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
