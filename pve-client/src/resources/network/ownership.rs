//! Refusing to go on while someone else's edits are staged.

use iac_core::{Error, Result};

use super::place::{Place, node_mark};
use crate::Connection;
use crate::api::network::SdnCollection;

const ADVICE: &str = "Proxmox would apply them along with this stack's. Apply or revert them under";

/// Checks all that would take effect with an edit of `place`.
pub(super) async fn require_only_ours(api: &Connection, place: &Place) -> Result<()> {
    match place {
        Place::Interface { node, .. } => require_node(api, node).await,
        Place::Sdn { .. } => require_cluster(api).await,
    }
}

pub(super) async fn require_node(api: &Connection, node: &str) -> Result<()> {
    let network = api.node_network(node).await?;
    match network.changes.is_none() || api.staging.is_ours(&node_mark(&network, node)) {
        true => Ok(()),
        false => Err(on_node(node)),
    }
}

pub(super) async fn require_cluster(api: &Connection) -> Result<()> {
    let mut collections =
        vec![SdnCollection::Zones, SdnCollection::Vnets, SdnCollection::Controllers];
    let vnets = api.sdn_objects(&SdnCollection::Vnets).await?;
    collections.extend(vnets.iter().map(|vnet| SdnCollection::Subnets(vnet.id.clone())));
    let mut foreign = Vec::new();
    for collection in &collections {
        for id in api.sdn_pending(collection).await?.iter() {
            let place = Place::of_sdn(collection, id);
            if !api.staging.is_ours(&place.look(api).await?.mark) {
                foreign.push(place.to_string());
            }
        }
    }
    foreign.extend(api.has_pending_fabrics().await?.then(|| "a fabric".to_owned()));
    if !foreign.is_empty() {
        return Err(in_sdn(&foreign.join(", ")));
    }
    for node in online_nodes(api).await? {
        let why = "They matter here because an SDN commit reloads every node.";
        require_node(api, &node).await.map_err(|error| error.with_detail(why))?;
    }
    Ok(())
}

pub(super) async fn online_nodes(api: &Connection) -> Result<Vec<String>> {
    let nodes = api.facts.nodes().await?;
    Ok(nodes.iter().filter(|node| node.online).map(|node| node.name.clone()).collect())
}

pub(super) fn foreign_edit(place: &Place) -> Error {
    match place {
        Place::Interface { node, .. } => on_node(node),
        Place::Sdn { .. } => in_sdn(&place.to_string()),
    }
}

fn on_node(node: &str) -> Error {
    Error::new(format!("someone else has staged network edits on {node}"))
        .with_detail(format!("{ADVICE} {node} > System > Network, and run again."))
}

fn in_sdn(what: &str) -> Error {
    Error::new(format!("someone else has staged SDN edits, of {what}"))
        .with_detail(format!("{ADVICE} Datacenter > SDN, and run again."))
}
