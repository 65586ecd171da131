//! The guests on a bridge or a vnet. Proxmox deletes either from under them.

use iac_core::Result;

use super::ownership::online_nodes;
use crate::Connection;

const MOST_NAMED: usize = 10;

/// A warning if guests that this plan leaves alone use `bridge`, on `node` or else anywhere.
pub(super) async fn deletion_warning(
    bridge: &str,
    node: Option<&str>,
    api: &Connection,
) -> Result<Option<String>> {
    let mut nodes = online_nodes(api).await?;
    nodes.retain(|it| node.is_none_or(|node| node == it) && !api.facts.declares_bridge(bridge, it));
    let (guests, wanted) = (api.facts.guests().await?, format!("bridge={bridge}"));
    let mut users = Vec::new();
    for guest in guests.values().filter(|guest| nodes.contains(&guest.node)) {
        if api.vmids.is_leaving(guest.vmid) || api.vmids.is_changing(guest.vmid) {
            continue;
        }
        let options = api.facts.config(guest).await.unwrap_or_default();
        let mut nics = options.iter().filter(|(key, _)| key.starts_with("net"));
        if nics.any(|(_, nic)| nic.split(',').any(|property| property == wanted)) {
            users.push(guest.vmid.to_string());
        }
    }
    if users.len() > MOST_NAMED {
        let more = users.split_off(MOST_NAMED).len();
        users.push(format!("and {more} more"));
    }
    let warning =
        format!("these guests are plugged into it, and will be cut off: {}", users.join(", "));
    Ok((!users.is_empty()).then_some(warning))
}
