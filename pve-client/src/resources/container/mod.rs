//! `proxmox_virtual_environment_container`.
//!
//! `declaration` is what users write, `config` translates it to and from Proxmox's options, `plan`
//! reviews it, and `apply` makes the calls.

mod apply;
mod config;
mod declaration;
mod plan;
mod takeover;

pub use declaration::*;
use iac_core::Result;
use iac_core::backend::{
    Found, Host, Intent, Limit, Operation, Reading, Recovery, Resource, Review, TerraformEntry,
    Types, Verb, async_trait,
};

use crate::api::GuestKind;
use crate::connection::ALLOCATIONS_AT_ONCE;
use crate::{Connection, Proxmox};

const KIND: GuestKind = GuestKind::Container;

pub(super) fn register(types: &mut Types<Proxmox>) {
    types.add::<Container>();
}

#[async_trait]
impl Resource for Container {
    const TYPE_NAME: &'static str = "proxmox_virtual_environment_container";
    const IMPORT_FORMS: &'static [&'static str] = &["NODE/VMID", "VMID"];
    type Provider = Proxmox;

    fn review(planned: &ContainerPlan, review: &mut Review<'_, Self>) {
        plan::review_declaration(planned, review);
    }

    async fn check(
        planned: &ContainerPlan,
        review: &mut Review<'_, Self>,
        api: &Connection,
    ) -> Result<()> {
        plan::check_against_cluster(planned, review, api).await
    }

    async fn check_delete(&self, _: &Connection) -> Result<Vec<String>> {
        apply::refuse_if_protected(self.protection).map(|()| Vec::new())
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
        Ok(self.node.as_ref().zip(self.vm_id).map(|(node, vmid)| format!("{node}/{vmid}")))
    }

    async fn discover(api: &Connection) -> Result<Vec<Found>> {
        super::guest::discover(api, KIND).await
    }

    fn hosts(&self) -> Vec<Host> {
        takeover::host(self).into_iter().collect()
    }

    /// Proxmox locks a container while it is cloned, so its clones take turns.
    fn limits(&self, verb: Verb) -> Vec<Limit> {
        let source = self.clone_of.map(|vmid| Limit::new(format!("the clones of {vmid}"), 1));
        let datastore = (self.datastore.iter())
            .map(|name| Limit::new(format!("{}/{name}", self.node_name()), ALLOCATIONS_AT_ONCE));
        source.into_iter().chain(datastore).filter(|_| verb == Verb::Create).collect()
    }
}
