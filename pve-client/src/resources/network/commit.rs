//! Putting what was staged into effect.

use std::collections::BTreeSet;
use std::time::Duration;

use iac_core::{Context, Error, Result};

use super::COMMIT_GROUP;
use super::edit::explained;
use super::ownership::{online_nodes, require_cluster, require_node};
use crate::Connection;
use crate::api::network::ZoneStatus;
use crate::api::{TaskFilter, Upid};

const TIME_FOR_A_RELOAD: Duration = Duration::from_secs(600);

pub(crate) async fn commit(api: &Connection, group: &str) -> Result<()> {
    if group != COMMIT_GROUP {
        return Err(format!("nothing stages edits in `{group}`").into());
    }
    let _turn = api.staging.turn.lock().await;
    let (nodes, has_sdn, zones) = {
        let mut ledger = api.staging.ledger();
        use std::mem::take;
        (take(&mut ledger.nodes), take(&mut ledger.has_sdn), take(&mut ledger.zones))
    };
    api.staging.forget_readings();
    let outcome = match has_sdn {
        true => commit_sdn(api, &nodes, &zones).await,
        false => reload_all(api, &nodes).await,
    };
    api.staging.forget_readings();
    api.facts.forget_bridges();
    outcome
}

/// One node after another, so that a change that cuts nodes off cuts off only the first.
async fn reload_all(api: &Connection, nodes: &BTreeSet<String>) -> Result<()> {
    for node in nodes {
        require_node(api, node).await?;
    }
    for node in nodes {
        reload(api, node).await?;
    }
    Ok(())
}

async fn reload(api: &Connection, node: &str) -> Result<()> {
    api.staging.forget_readings();
    require_node(api, node).await?;
    finish(api, &api.client().network(node).reload().await?).await
}

async fn finish(api: &Connection, reload: &Upid) -> Result<()> {
    let outcome = api.client().wait(reload, TIME_FOR_A_RELOAD).await.map_err(Error::from);
    outcome.map(drop).context(format_args!("cannot reload the network of {}", reload.node()))
}

/// The commit starts a reload of every node, but succeeds whatever becomes of those.
async fn commit_sdn(
    api: &Connection,
    edited: &BTreeSet<String>,
    zones: &BTreeSet<String>,
) -> Result<()> {
    let client = api.client();
    require_cluster(api).await?;
    let commit = client.commit_sdn().await.map_err(explained)?;
    client.wait(&commit, TIME_FOR_A_RELOAD).await?;

    let reloads = TaskFilter::new().kind("srvreload").since(commit.start_time());
    for node in &online_nodes(api).await? {
        let tasks = client.tasks(node, &reloads).await?;
        if let Some(newest) = tasks.iter().find(|task| task.upid.id() == "networking") {
            finish(api, &newest.upid).await?;
        }
        let mut lagging = lagging_zone(api, node, zones).await?;
        let is_left_out =
            edited.contains(node) && client.network(node).read().await?.changes.is_some();
        if is_left_out || matches!(lagging, Some((_, ZoneStatus::Pending))) {
            reload(api, node).await?;
            lagging = lagging_zone(api, node, zones).await?;
        }
        if let Some((zone, _)) = lagging {
            return Err(Error::new(format!(
                "the zone {zone:?} has not come into effect on {node}"
            ))
            .with_detail(format!("Proxmox shows why under {node} > {zone}.")));
        }
    }
    Ok(())
}

async fn lagging_zone(
    api: &Connection,
    node: &str,
    zones: &BTreeSet<String>,
) -> Result<Option<(String, ZoneStatus)>> {
    if zones.is_empty() {
        return Ok(None);
    }
    let mut statuses = api.client().zone_statuses(node).await?.into_iter();
    Ok(statuses.find(|(zone, status)| zones.contains(zone) && *status != ZoneStatus::Available))
}
