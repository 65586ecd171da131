//! Finding a container, and telling it from a later one with the same id.

use iac_core::{Context, Error, Result};

use crate::resources::container::KIND;
use crate::resources::container::config::{Mount, decode};
use crate::resources::guest::{Found, by_id, locate};
use crate::{Connection, Container};

/// The container as it will be at its next start. What Proxmox cannot tell is taken from `known`.
pub(super) fn observe(found: &Found, known: &Container, is_running: bool) -> Container {
    let mut container = decode(&found.config.next, known);
    // A pending option repeats the size that its volume had at the time.
    for mount in container.mount_points.iter_mut().filter(|it| it.volume_id.is_some()) {
        let in_effect = Mount::at(&found.config.current, Some(&mount.path));
        let twin = in_effect.filter(|twin| twin.volume() == mount.volume_id);
        mount.size = twin.map_or(mount.size, |twin| twin.size());
    }
    Container {
        node: Some(found.handle.node().to_owned()),
        vm_id: Some(found.handle.vmid()),
        started: Some(is_running),
        pending: found.config.pending.clone(),
        ..container
    }
}

/// Whether `present` is the container that had `name` and `macs`. Proxmox gives it no UUID.
pub(crate) fn is_same_container(present: &Container, name: &str, macs: &[&str]) -> bool {
    let mut own = present.nics.iter().filter_map(|nic| nic.mac.as_deref());
    present.name == name || own.any(|mac| macs.iter().any(|old| old.eq_ignore_ascii_case(mac)))
}

fn is_ours(found: &Found, known: &Container, new_name: Option<&str>) -> Result<bool> {
    let (vmid, present) = (found.handle.vmid(), decode(&found.config.current, known));
    let macs: Vec<&str> = known.nics.iter().filter_map(|nic| nic.mac.as_deref()).collect();
    // An import knows nothing but the id.
    let is_import = known.started.is_none() && known.name.is_empty();
    if is_import
        || is_same_container(&present, &known.name, &macs)
        || new_name == Some(&present.name)
    {
        return Ok(true);
    }
    match found.config.lock.as_deref() {
        // All that is left while its destruction ends.
        Some("destroyed") => Ok(false),
        Some("create") => Err(Error::new(format!("container {vmid} is being created or restored"))
            .with_detail("Until that ends, there is no telling whether it is this stack's.")),
        _ if macs.is_empty() => Err(Error::new(format!(
            "container {vmid} was {:?} and is now {:?}, so it may be another",
            known.name, present.name
        ))
        .with_detail("Drop it with `state rm`, and import it if it was only renamed.")),
        _ => Ok(false),
    }
}

fn vmid(known: &Container) -> Result<u32> {
    known.vm_id.context("state has no id for the container")
}

/// The container and whether it runs, with the help of the listings that a plan shares.
pub(super) async fn ours(
    known: &Container,
    new_name: Option<&str>,
    api: &Connection,
) -> Result<Option<(Found, bool)>> {
    match locate(api, KIND, vmid(known)?, known.node.as_deref()).await? {
        Some((found, is_running)) if is_ours(&found, known, new_name)? => {
            Ok(Some((found, is_running)))
        }
        _ => Ok(None),
    }
}

/// As [`ours`], from nothing that was read earlier.
pub(super) async fn ours_now(known: &Container, api: &Connection) -> Result<Option<(Found, bool)>> {
    match by_id(api, KIND, vmid(known)?, known.node_name()).await? {
        Some(found) if is_ours(&found, known, None)? => {
            let is_running = found.is_running().await?;
            Ok(Some((found, is_running)))
        }
        _ => Ok(None),
    }
}
