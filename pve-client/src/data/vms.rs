//! `data.proxmox_virtual_environment_vms` and `data.proxmox_virtual_environment_template`.

use iac_core::backend::{DataSource, Schema, async_trait};
use iac_core::text::choices;
use iac_core::{Error, IntoValue, Result};
use serde::{Deserialize, Serialize};

use crate::api::{GuestKind, PowerState};
use crate::resources::require_node;
use crate::{Connection, Proxmox};

/// The VMs and templates that you may see and that match every filter, in order of id.
#[derive(Clone, Debug, Schema)]
#[non_exhaustive]
pub struct Vms {
    /// Only those on this node.
    pub node: Option<String>,
    /// Only those with this name.
    pub name: Option<String>,
    /// Only those with all of these tags.
    pub tags: Option<Vec<String>>,
    /// Only templates, or only the others.
    pub template: Option<bool>,
    /// What was found.
    #[iac(output)]
    pub vms: Vec<VmInfo>,
}

/// One of [`Vms`].
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct VmInfo {
    /// Its id.
    pub vm_id: u32,
    /// Its name.
    pub name: Option<String>,
    /// The node that has it.
    pub node: String,
    /// Its tags.
    pub tags: Vec<String>,
    /// Whether it is a template.
    pub template: bool,
    /// Whether it is running.
    pub started: bool,
}

#[async_trait]
impl DataSource for Vms {
    const TYPE_NAME: &'static str = "proxmox_virtual_environment_vms";
    type Provider = Proxmox;

    async fn read(&self, api: &Connection) -> Result<Self> {
        let mut vms = list(api, self.node.as_deref()).await?;
        vms.retain(|vm| {
            let has = |wanted: &String| vm.tags.iter().any(|tag| tag.eq_ignore_ascii_case(wanted));
            (self.name.is_none() || self.name == vm.name)
                && self.template.is_none_or(|template| template == vm.template)
                && self.tags.iter().flatten().all(has)
        });
        Ok(Self { vms, ..self.clone() })
    }
}

/// The one template with a given name, for [`Vm::clone_of`](crate::Vm::clone_of).
#[derive(Clone, Debug, Schema)]
#[non_exhaustive]
pub struct Template {
    /// Its name.
    pub name: String,
    /// Its node. Set it where several nodes have a template of that name.
    #[iac(computed)]
    pub node: Option<String>,
    /// Its id.
    #[iac(output)]
    pub vm_id: u32,
}

impl Template {
    /// Looks for the template with exactly this name.
    pub fn named(name: impl IntoValue<String>) -> TemplateBuilder {
        Self::builder().name(name.into_value())
    }
}

#[async_trait]
impl DataSource for Template {
    const TYPE_NAME: &'static str = "proxmox_virtual_environment_template";
    type Provider = Proxmox;

    async fn read(&self, api: &Connection) -> Result<Self> {
        let name = self.name.as_str();
        let mut templates = list(api, self.node.as_deref()).await?;
        templates.retain(|vm| vm.template);
        let named: Vec<_> =
            templates.iter().filter(|vm| vm.name.as_deref() == Some(name)).collect();
        match named.as_slice() {
            [only] => Ok(Self { node: Some(only.node.clone()), vm_id: only.vm_id, ..self.clone() }),
            [] => Err(Error::new(format!("there is no template {name:?} that you may see"))
                .with_detail(choices(name, templates.iter().filter_map(|vm| vm.name.as_deref())))),
            several => {
                let places = several.iter().map(|vm| format!("{} on {}", vm.vm_id, vm.node));
                let places = places.collect::<Vec<_>>().join(", ");
                Err(Error::new(format!("several templates are called {name:?}: {places}"))
                    .with_detail("Set `node`, or pass the id itself to `clone_of`."))
            }
        }
    }
}

async fn list(api: &Connection, only_node: Option<&str>) -> Result<Vec<VmInfo>> {
    if let Some(node) = only_node {
        require_node(api, node).await?;
    }
    let nodes = api.facts.nodes().await?;
    let mut vms = Vec::new();
    for guest in api.facts.guests().await?.values() {
        if guest.kind != GuestKind::Vm || only_node.is_some_and(|node| node != guest.node) {
            continue;
        }
        // The cluster's listing lags by seconds, so it speaks only for a node that is down.
        let is_online = nodes.iter().any(|node| node.name == guest.node && node.online);
        let statuses =
            if is_online { Some(api.facts.statuses(guest.kind, &guest.node).await?) } else { None };
        let live = statuses.as_ref().and_then(|statuses| statuses.get(&guest.vmid));
        vms.push(VmInfo {
            vm_id: guest.vmid,
            name: live.map_or(&guest.name, |live| &live.name).clone(),
            node: guest.node.clone(),
            tags: guest.tags.clone(),
            template: live.map_or(guest.template, |live| live.template),
            started: live.map_or(guest.power, |live| live.power) == PowerState::Running,
        });
    }
    Ok(vms)
}
