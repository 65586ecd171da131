//! `proxmox_virtual_environment_vm`.
//!
//! `declaration` is what users write, `config` translates it to and from Proxmox's options, `plan`
//! reviews it, and `apply` makes the calls.

pub(crate) mod apply;
pub(crate) mod config;
mod declaration;
pub(crate) mod plan;

pub use declaration::*;
use iac_core::Result;
use iac_core::backend::{
    Intent, Limit, Operation, Reading, Recovery, Resource, Review, Verb, async_trait,
};

use crate::connection::ALLOCATIONS_AT_ONCE;
use crate::{Connection, Proxmox};

#[async_trait]
impl Resource for Vm {
    const TYPE_NAME: &'static str = "proxmox_virtual_environment_vm";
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

    /// Lets the engine pass over VMs that would only queue for their datastore.
    fn limits(&self, verb: Verb) -> Vec<Limit> {
        let datastores = self.disks.iter().filter_map(|disk| disk.datastore.as_ref());
        let limit = |name| Limit::new(format!("{}/{name}", self.node), ALLOCATIONS_AT_ONCE);
        datastores.filter(|_| verb == Verb::Create).map(limit).collect()
    }
}
