//! Finding a guest by its id, wherever it is now.

use iac_core::{Context, Error, Result};

use crate::Connection;
use crate::api::{GuestKind, PendingConfig, PowerState, VmHandle};
use crate::resources::require_node;

pub(crate) struct Found {
    pub handle: VmHandle,
    pub config: PendingConfig,
}

impl Found {
    pub(crate) async fn at(handle: VmHandle) -> crate::api::Result<Self> {
        Ok(Self { config: handle.pending().await?, handle })
    }

    pub(crate) async fn is_running(&self) -> Result<bool> {
        Ok(self.handle.status().await?.power == PowerState::Running)
    }
}

/// The guest with this id, looked for on `likely_node` first. `None` means that there is none.
pub(crate) async fn by_id(
    api: &Connection,
    kind: GuestKind,
    vmid: u32,
    likely_node: &str,
) -> Result<Option<Found>> {
    let client = api.client();
    let error = match Found::at(client.guest(kind, likely_node, vmid)).await {
        Ok(found) => return Ok(Some(found)),
        Err(error) => error,
    };
    // A guest that has moved, or that is hidden from the caller, fails just as a deleted one does.
    if client.is_vmid_free(vmid).await? {
        return Ok(None);
    }
    match client.guests().await?.into_iter().find(|guest| guest.vmid == vmid) {
        Some(guest) if guest.kind != kind => Ok(None),
        Some(guest) if guest.node != likely_node => {
            Ok(Some(Found::at(client.guest(kind, &guest.node, vmid)).await?))
        }
        _ => Err(error.into()),
    }
}

/// Finds a guest and whether it runs, at the cost of one request beside the shared listings.
pub(crate) async fn locate(
    api: &Connection,
    kind: GuestKind,
    vmid: u32,
    last_node: Option<&str>,
) -> Result<Option<(Found, bool)>> {
    api.vmids.manage(vmid);
    let guest = api.facts.guest(vmid).await?;
    let node = match &guest {
        Some(guest) => &guest.node,
        None if api.client().is_vmid_free(vmid).await? => return Ok(None),
        None => last_node.context(format_args!("you may not see the guest {vmid}"))?,
    };
    let statuses = api.facts.statuses(kind, node).await?;
    let Some(found) = by_id(api, kind, vmid, node).await? else { return Ok(None) };
    let is_running = match statuses.get(&vmid).filter(|_| found.handle.node() == node) {
        Some(status) => status.power == PowerState::Running,
        None => found.is_running().await?,
    };
    Ok(Some((found, is_running)))
}

/// The node, if one is named, and the VMID in an import's `id`.
pub(crate) async fn parse_import_id(
    api: &Connection,
    kind: GuestKind,
    id: &str,
) -> Result<(Option<String>, u32)> {
    let (node, vmid) = id.trim().split_once('/').map_or((None, id.trim()), |it| (Some(it.0), it.1));
    let vmid = vmid
        .parse()
        .ok()
        .filter(|vmid| super::rules::VMIDS.contains(vmid) && node != Some(""))
        .ok_or_else(|| {
            Error::new(format!("{id:?} does not name a {}", kind.noun()))
                .with_detail("Write NODE/VMID, such as pve1/100.")
        })?;
    if let Some(node) = node
        && api.facts.nodes().await?.iter().all(|known| known.name != node)
    {
        require_node(api, node).await?;
    }
    match api.facts.guest(vmid).await?.filter(|guest| guest.kind != kind) {
        Some(other) => {
            Err(format!("{vmid} is a {}, not a {}", other.kind.noun(), kind.noun()).into())
        }
        None => Ok((node.map(str::to_owned), vmid)),
    }
}

/// The guests of one kind, for discovery.
pub(crate) async fn discover(
    api: &Connection,
    kind: GuestKind,
) -> Result<Vec<iac_core::backend::Found>> {
    let guests = api.facts.guests().await?;
    let found = guests.values().filter(|guest| guest.kind == kind).map(|guest| {
        let unnamed = || format!("{}-{}", kind.noun().to_lowercase(), guest.vmid);
        let (id, name) = (format!("{}/{}", guest.node, guest.vmid), guest.name.clone());
        iac_core::backend::Found::new(id, name.unwrap_or_else(unnamed)).tags(&guest.tags)
    });
    Ok(found.collect())
}
