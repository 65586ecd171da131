//! `proxmox_virtual_environment_vm`.
//!
//! `declaration` is what users write, `config` translates it to and from Proxmox's options, `plan`
//! reviews it, and `apply` makes the calls. `seed` builds the ISO for custom cloud-init data.

pub(crate) mod apply;
pub(crate) mod config;
mod declaration;
pub(crate) mod plan;
pub(crate) mod seed;
mod takeover;

pub use declaration::*;
use iac_core::backend::{
    Found, Host, Intent, Limit, Operation, Reading, Recovery, Resource, Review, TerraformEntry,
    Verb, async_trait,
};
use iac_core::{Error, Result};

use crate::connection::ALLOCATIONS_AT_ONCE;
use crate::resources::site::{MAY_MANAGE, require_privilege};
use crate::{Connection, Proxmox};

#[async_trait]
impl Resource for Vm {
    const TYPE_NAME: &'static str = "proxmox_virtual_environment_vm";
    const IMPORT_FORMS: &'static [&'static str] = &["NODE/VMID", "VMID"];
    // Its import misses an EFI disk or a TPM that has its defaults, and it then makes new ones.
    const TERRAFORM_IGNORES: &'static [&'static str] = &["clone", "efi_disk", "tpm_state"];
    type Provider = Proxmox;

    fn review(planned: &VmPlan, review: &mut Review<'_, Self>) {
        plan::review_declaration(planned, review);
    }

    async fn check(
        planned: &VmPlan,
        review: &mut Review<'_, Self>,
        api: &Connection,
    ) -> Result<()> {
        plan::check_against_cluster(planned, review, api).await
    }

    async fn check_delete(&self, api: &Connection) -> Result<Vec<String>> {
        if self.protection == Some(true) {
            return Err(Error::new("the VM is protected, so Proxmox will not destroy it")
                .with_detail("Apply `protection(false)` first."));
        }
        // Proxmox would refuse only after the guest had been shut down.
        if let Some(iso) = &self.cloud_init_iso {
            require_privilege(api, iso.datastore(), MAY_MANAGE, "deleting its cloud-init ISO")
                .await?;
        }
        Ok(Vec::new())
    }

    async fn create(&self, api: &Connection, op: &Operation) -> Result<Self> {
        apply::create(self, api, op).await
    }

    async fn read(&self, api: &Connection, reading: &Reading) -> Result<Option<Self>> {
        apply::read(self, api, reading).await
    }

    async fn update(&self, prior: &Self, api: &Connection, op: &Operation) -> Result<Self> {
        apply::update(prior, self, api, op).await
    }

    async fn delete(&self, api: &Connection, op: &Operation) -> Result<()> {
        apply::delete(self, api, op).await
    }

    async fn recover(&self, api: &Connection, intent: &Intent) -> Result<Recovery<Self>> {
        apply::recover(self, api, intent).await
    }

    async fn import(id: &str, api: &Connection, reading: &Reading) -> Result<Option<Self>> {
        takeover::import(id, api, reading).await
    }

    async fn adopt(
        entry: TerraformEntry<'_>,
        api: &Connection,
        reading: &Reading,
    ) -> Result<Option<Self>> {
        takeover::adopt(entry, api, reading).await
    }

    async fn import_id(&self, _: &Connection) -> Result<Option<String>> {
        Ok(self.vm_id.map(|vmid| format!("{}/{vmid}", self.node_name())))
    }

    async fn discover(api: &Connection) -> Result<Vec<Found>> {
        super::guest::discover(api, crate::api::GuestKind::Vm).await
    }

    fn hosts(&self) -> Vec<Host> {
        takeover::host(self).into_iter().collect()
    }

    /// Lets the engine pass over VMs that would only queue for their datastore.
    fn limits(&self, verb: Verb) -> Vec<Limit> {
        let datastores = self.disks.iter().filter_map(|disk| disk.datastore.as_ref());
        let limit = |name| Limit::new(format!("{}/{name}", self.node_name()), ALLOCATIONS_AT_ONCE);
        datastores.filter(|_| verb == Verb::Create).map(limit).collect()
    }
}
