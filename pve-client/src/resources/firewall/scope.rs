//! Whose firewall a resource is part of. A guest is found by its VMID, wherever it runs.

use std::fmt;

use iac_core::Planned::{self, Known, Unknown, Unset};
use iac_core::backend::{Limit, Review, TerraformEntry};
use iac_core::{Error, Field, Result};

use crate::Connection;
use crate::api::firewall::{FirewallHandle, Owner};
use crate::api::{Guest, GuestKind};

#[derive(Clone, Debug, PartialEq, Eq)]
pub(super) enum Scope {
    Cluster,
    Node(String),
    Guest(u32),
}

impl Scope {
    pub(super) fn of(node: Option<&String>, vm_id: Option<u32>) -> Self {
        vm_id.map(Self::Guest).or(node.cloned().map(Self::Node)).unwrap_or(Self::Cluster)
    }

    /// `None` while it is not known.
    pub(super) fn planned(node: &Planned<String>, vm_id: Planned<u32>) -> Option<Self> {
        match (node, vm_id) {
            (_, Known(vmid)) => Some(Self::Guest(vmid)),
            (_, Unknown) | (Unknown, _) => None,
            (Known(node), Unset) => Some(Self::Node(node.clone())),
            (Unset, Unset) => Some(Self::Cluster),
        }
    }

    /// Reads the bpg provider's `cluster`, `node/NODE`, `vm/NODE/VMID` and `container/NODE/VMID`.
    pub(super) fn parse(id: &str) -> Option<Self> {
        match id.split('/').collect::<Vec<_>>()[..] {
            ["cluster"] => Some(Self::Cluster),
            ["node", node] => Some(Self::Node(node.to_owned())),
            ["vm" | "container", _, vmid] => vmid.parse().ok().map(Self::Guest),
            _ => None,
        }
    }

    /// Splits the id of an alias or an IP set.
    pub(super) fn parse_named(id: &str) -> Option<(Option<u32>, &str)> {
        let (scope, name) = id.rsplit_once('/')?;
        match Self::parse(scope)? {
            Self::Node(_) => None,
            scope => Some((scope.vm_id(), name)),
        }
    }

    pub(super) fn of_entry(entry: TerraformEntry<'_>) -> Self {
        let ids = ["vm_id", "container_id"].into_iter().filter_map(|name| entry.optional(name));
        let vmid = ids.filter_map(|id| id.parse().ok()).find(|vmid| *vmid != 0);
        // The provider pays no heed to an id without a node.
        entry.optional("node_name").map_or(Self::Cluster, |node| Self::of(Some(&node), vmid))
    }

    pub(super) fn vm_id(&self) -> Option<u32> {
        if let Self::Guest(vmid) = self { Some(*vmid) } else { None }
    }

    /// Fills in a resource's `scope` output, which is its identity where no input is set.
    pub(super) fn foresee<R>(
        scope: Option<&Self>,
        field: Field<R, String>,
        review: &mut Review<'_, R>,
    ) {
        match scope {
            Some(scope) => review.set(field, scope.to_string()),
            None => review.set_unknown(field),
        }
    }

    /// Each scope is one file, which Proxmox locks for every change.
    pub(super) fn limits(&self) -> Vec<Limit> {
        vec![Limit::new(format!("firewall of {self}"), 1)]
    }

    /// `None` only if the guest or node does not exist.
    pub(super) async fn owner(&self, api: &Connection) -> Result<Option<Owner>> {
        let vmid = match self {
            Self::Cluster => return Ok(Some(Owner::Cluster)),
            Self::Node(name) => {
                let exists = api.facts.nodes().await?.iter().any(|node| node.name == *name);
                return Ok(exists.then(|| Owner::Node(name.clone())));
            }
            Self::Guest(vmid) => *vmid,
        };
        // The run's own listing is from before it made or moved any guest.
        if !api.vmids.is_changing(vmid)
            && let Some(guest) = api.facts.guests().await?.get(&vmid)
        {
            return Ok(Some(owner_of(guest)));
        }
        match api.client().guests().await?.iter().find(|guest| guest.vmid == vmid) {
            Some(guest) => Ok(Some(owner_of(guest))),
            None if api.client().is_vmid_free(vmid).await? => Ok(None),
            None => Err(format!("the guest {vmid} exists, but you lack VM.Audit on it").into()),
        }
    }

    pub(super) async fn find(&self, api: &Connection) -> Result<Option<FirewallHandle>> {
        Ok(self.owner(api).await?.map(|owner| api.client().firewall(&owner)))
    }

    pub(super) async fn open(&self, api: &Connection) -> Result<FirewallHandle> {
        self.find(api).await?.ok_or_else(|| self.missing())
    }

    /// The firewall, or `None` if this plan has yet to make its guest.
    pub(super) async fn require(&self, api: &Connection) -> Result<Option<FirewallHandle>> {
        if let Self::Node(name) = self {
            crate::resources::require_node(api, name).await?;
        }
        match self.find(api).await? {
            None if self.vm_id().is_some_and(|vmid| api.vmids.is_changing(vmid)) => Ok(None),
            None => Err(self.missing().with_detail(
                "If this stack makes it, pass its reference's `vm_id()`, so that it comes first.",
            )),
            found => Ok(found),
        }
    }

    pub(super) async fn import_id(&self, api: &Connection) -> Result<Option<String>> {
        Ok(self.owner(api).await?.as_ref().map(import_id))
    }

    fn missing(&self) -> Error {
        Error::new(format!("there is no {self}"))
    }
}

impl fmt::Display for Scope {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Cluster => f.write_str("cluster"),
            Self::Node(node) => write!(f, "node {node}"),
            Self::Guest(vmid) => write!(f, "guest {vmid}"),
        }
    }
}

fn owner_of(guest: &Guest) -> Owner {
    match guest.kind {
        GuestKind::Container => Owner::Container(guest.node.clone(), guest.vmid),
        _ => Owner::Vm(guest.node.clone(), guest.vmid),
    }
}

fn import_id(owner: &Owner) -> String {
    match owner {
        Owner::Cluster => "cluster".to_owned(),
        Owner::Node(node) => format!("node/{node}"),
        Owner::Vm(node, vmid) => format!("vm/{node}/{vmid}"),
        Owner::Container(node, vmid) => format!("container/{node}/{vmid}"),
    }
}

/// A firewall that `discover` looks into.
pub(super) struct Listed {
    pub scope: Scope,
    pub firewall: FirewallHandle,
    pub id: String,
    pub name: String,
}

/// The firewalls of the cluster, and of the online nodes and their guests.
pub(super) async fn all(api: &Connection) -> Result<Vec<Listed>> {
    let listed = |scope, owner: Owner, name: String| Listed {
        scope,
        firewall: api.client().firewall(&owner),
        id: import_id(&owner),
        name,
    };
    let mut all = vec![listed(Scope::Cluster, Owner::Cluster, "cluster".to_owned())];
    let guests = api.facts.guests().await?;
    for node in api.facts.nodes().await?.iter().filter(|node| node.online) {
        let name = || node.name.clone();
        all.push(listed(Scope::Node(name()), Owner::Node(name()), name()));
        all.extend(guests.values().filter(|guest| guest.node == node.name).map(|guest| {
            let name = guest.name.clone().unwrap_or_else(|| guest.vmid.to_string());
            listed(Scope::Guest(guest.vmid), owner_of(guest), name)
        }));
    }
    Ok(all)
}

pub(super) fn malformed(id: &str, forms: &[&str]) -> Error {
    Error::new(format!("{id:?} is not an id of this type"))
        .with_detail(format!("Write {}.", forms.join(" or ")))
}
