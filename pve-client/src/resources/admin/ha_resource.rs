//! `proxmox_virtual_environment_haresource`.

use std::fmt;

use iac_core::Planned::Known;
use iac_core::backend::{FromText, Operation, Review, Schema, async_trait};
use iac_core::{Error, IntoValue, Result};
use serde::{Deserialize, Serialize};

use super::entry::{Entry, filled, resource, send_difference};
use super::rules::{self, announce, report, require_guest};
use crate::Connection;
use crate::api::{self, Client, GuestKind, Params};
use crate::resources::choice::choice;
use crate::resources::omit;

/// A guest that the HA manager keeps running, and moves when its node fails.
///
/// Give the guest `nodes`, so that a plan does not move it back.
#[derive(Clone, Debug, Schema)]
#[non_exhaustive]
pub struct HaResource {
    /// The guest, such as `vm:100`.
    #[iac(parent, identity)]
    pub id: HaId,
    /// What the HA manager makes of it. Starting or stopping the guest changes this too.
    pub state: Option<HaState>,
    /// How often a failed start is tried again on the same node. Once by default.
    pub max_restart: Option<u32>,
    /// How many other nodes are tried after that. One by default.
    pub max_relocate: Option<u32>,
    /// Whether it moves back once a preferred node returns, as it does by default.
    pub failback: Option<bool>,
    /// Its comment.
    pub comment: Option<String>,
}

impl HaResource {
    /// Looks after the VM `vm_id`.
    pub fn vm(vm_id: impl IntoValue<u32>) -> HaResourceBuilder {
        Self::builder().id(vm_id.into_value().map(|id| HaId::Vm(*id)))
    }

    /// Looks after the container `vm_id`.
    pub fn container(vm_id: impl IntoValue<u32>) -> HaResourceBuilder {
        Self::builder().id(vm_id.into_value().map(|id| HaId::Container(*id)))
    }
}

choice! {
    /// What the HA manager makes of an [`HaResource`].
    HaState, "an HA state" {
        /// It is kept running. This is the default.
        Started = "started",
        /// It is kept stopped, and still moved off a failed node.
        Stopped = "stopped",
        /// It is stopped and not moved, which also clears an error.
        Disabled = "disabled",
        /// It is left alone.
        Ignored = "ignored",
    }
}

/// A guest as the HA manager names it: `vm:100` or `ct:101`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(try_from = "String", into = "String")]
#[non_exhaustive]
pub enum HaId {
    /// The VM with this id.
    Vm(u32),
    /// The container with this id.
    Container(u32),
}

impl FromText for HaId {
    fn from_text(text: &str) -> Result<Self> {
        match text.split_once(':').map(|(kind, id)| (kind, id.parse())) {
            Some(("vm", Ok(id))) => Ok(Self::Vm(id)),
            Some(("ct", Ok(id))) => Ok(Self::Container(id)),
            _ => Err(Error::new(format!("{text:?} does not name an HA resource"))
                .with_detail("Write \"vm:100\" or \"ct:101\".")),
        }
    }
}

impl fmt::Display for HaId {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Vm(id) => write!(f, "vm:{id}"),
            Self::Container(id) => write!(f, "ct:{id}"),
        }
    }
}

impl TryFrom<String> for HaId {
    type Error = Error;

    fn try_from(text: String) -> Result<Self> {
        Self::from_text(&text)
    }
}

impl From<HaId> for String {
    fn from(id: HaId) -> Self {
        id.to_string()
    }
}

resource!(
    HaResource,
    "proxmox_virtual_environment_haresource",
    aliases: ["proxmox_haresource"],
    import: ["vm:VMID", "ct:VMID"]
);

#[async_trait]
impl Entry for HaResource {
    const WHAT: &'static str = "HA resource";
    const FILE: &'static str = "ha";

    fn id(&self) -> String {
        self.id.to_string()
    }

    fn options(&self) -> Params {
        Params::new()
            .with("state", self.state.unwrap_or(HaState::Started))
            .with("max_restart", self.max_restart.unwrap_or(1))
            .with("max_relocate", self.max_relocate.unwrap_or(1))
            // Version 8 does not know the option.
            .with_some("failback", self.failback.filter(|failback| !failback))
            .with_some("comment", filled(&self.comment))
    }

    fn review(planned: &HaResourcePlan, review: &mut Review<'_, Self>) {
        rules::remark(review, Self::COMMENT, &planned.comment, 4096);
        match planned.state {
            Known(HaState::Stopped | HaState::Disabled) => {
                review.note(Self::STATE, "stops the guest")
            }
            Known(HaState::Ignored) => {}
            _ => review.note(Self::STATE, "keeps the guest running"),
        }
    }

    async fn check(
        planned: &HaResourcePlan,
        review: &mut Review<'_, Self>,
        api: &Connection,
    ) -> Result<()> {
        let Known(id) = planned.id else { return Ok(()) };
        if review.prior().is_none() {
            report(review, Self::ID, require_named_guest(api, id).await);
        }
        announce(review, api, Self::ID, Some(id.to_string())).await
    }

    async fn fetch(id: &str, client: &Client) -> Result<Option<Self>> {
        let id = HaId::from_text(id)?;
        Ok(client.ha_resources().get(&id.to_string()).await?.map(|found| Self {
            id,
            state: HaState::parse(&found.state),
            max_restart: Some(found.max_restart),
            max_relocate: Some(found.max_relocate),
            failback: Some(found.failback),
            comment: found.comment,
        }))
    }

    async fn names(client: &Client) -> Result<Vec<String>> {
        Ok(client.ha_resources().list().await?.into_iter().map(|it| it.id).collect())
    }

    fn omit_defaults(&mut self) {
        omit(&mut self.state, HaState::Started);
        omit(&mut self.max_restart, 1);
        omit(&mut self.max_relocate, 1);
        omit(&mut self.failback, true);
    }

    async fn add(&self, client: &Client) -> api::Result<Self> {
        client.ha_resources().create(&self.id(), &self.options()).await.map(|()| self.clone())
    }

    async fn change(&self, prior: &Self, client: &Client, _: &Operation) -> api::Result<()> {
        send_difference(client.ha_resources(), &self.id(), (prior, self), &[]).await
    }

    async fn remove(&self, client: &Client) -> api::Result<()> {
        client.ha_resources().delete(&self.id()).await
    }
}

async fn require_named_guest(api: &Connection, id: HaId) -> Result<()> {
    let (HaId::Vm(vmid) | HaId::Container(vmid)) = id;
    match (require_guest(api, vmid).await?, id) {
        (Some(GuestKind::Container), HaId::Vm(_)) => {
            Err(format!("guest {vmid} is a container: use `HaResource::container`").into())
        }
        (Some(GuestKind::Vm), HaId::Container(_)) => {
            Err(format!("guest {vmid} is a VM: use `HaResource::vm`").into())
        }
        _ => Ok(()),
    }
}
