//! Reading deployments in few calls.

use std::collections::{BTreeSet, HashMap};

use futures_util::{StreamExt, TryStreamExt, stream};
use iac_core::Result;
use iac_core::backend::Reading;

use super::Deployment;
use super::observe::ids;
use crate::{Connection, DeploymentId, DeploymentResource, DeploymentStatus, api};

const READS_AT_ONCE: usize = 8;

pub(super) async fn read_all(
    stored: &[(Deployment, Reading)],
    api: &Connection,
) -> Result<Vec<Option<Deployment>>> {
    let wanted: Vec<_> = stored.iter().map(|(one, _)| (&one.id, &one.project_id)).collect();
    let mut live = api.client().deployments_by_id(&wanted).await?;
    live.retain(|_, found| found.status != DeploymentStatus::DeleteSuccessful);

    // A deployment comes with a summary of its resources. That shows which exist, and no more.
    let mut in_detail = Vec::new();
    for (known, reading) in stored {
        let Some(found) = live.get_mut(&known.id) else { continue };
        if known.status.has_failed() || known.seems_reapplied(found) {
            uncover_failure(found, api).await?;
        }
        if reading.wants(Deployment::RESOURCES) || ids(&found.resources) != ids(&known.resources) {
            in_detail.push(known.id.clone());
        } else {
            fill_in(&mut found.resources, &known.resources);
        }
    }
    read_details(in_detail, &mut live, api).await?;

    let observed = stored.iter().map(|(known, _)| {
        Ok(api.believed(live.get(&known.id))?.map(|found| known.observed(found)))
    });
    observed.collect()
}

async fn read_details(
    mut unread: Vec<DeploymentId>,
    live: &mut HashMap<DeploymentId, api::Deployment>,
    api: &Connection,
) -> Result<()> {
    if unread.len() > 1 {
        let projects: BTreeSet<_> =
            unread.iter().filter_map(|id| Some(&live.get(id)?.project_id)).collect();
        let mut listed =
            match api.client().resources_in(&Vec::from_iter(projects), unread.len()).await {
                Err(error) if error.is_refusal() => HashMap::new(),
                outcome => outcome?,
            };
        // A list that shifted or was cut short disagrees with the summary.
        unread.retain(|id| match (live.get_mut(id), listed.remove(id)) {
            (Some(found), Some(mut resources)) if ids(&resources) == ids(&found.resources) => {
                fill_in(&mut resources, &found.resources);
                found.resources = resources;
                false
            }
            _ => true,
        });
    }
    let reads = stream::iter(unread).map(|id| async move {
        api.client().deployment_resources(&id).await.map(|resources| (id, resources))
    });
    for (id, resources) in reads.buffered(READS_AT_ONCE).try_collect::<Vec<_>>().await? {
        live.entry(id).and_modify(|found| found.resources = resources);
    }
    Ok(())
}

/// Adds what `resources` leave out from their twins in `others`.
fn fill_in(resources: &mut [DeploymentResource], others: &[DeploymentResource]) {
    let others: HashMap<&str, _> = others.iter().map(|other| (other.id.as_str(), other)).collect();
    for resource in resources {
        let Some(twin) = others.get(resource.id.as_str()) else { continue };
        resource.state = resource.state.take().or_else(|| twin.state.clone());
        for (name, value) in &twin.properties {
            resource.properties.entry(name).or_insert_with(|| value.clone());
        }
    }
}

/// Adds all that a read by id leaves out.
pub(super) async fn complete(live: &mut api::Deployment, api: &Connection) -> Result<()> {
    live.resources = api.client().deployment_resources(&live.id).await?;
    uncover_failure(live, api).await
}

/// A later action, such as a change of lease, hides that an update failed. This shows it again.
pub(super) async fn uncover_failure(live: &mut api::Deployment, api: &Connection) -> Result<()> {
    if live.is_busy() || live.last_request.as_ref().is_none_or(api::Request::applies_blueprint) {
        return Ok(());
    }
    let mut requests = api.client().requests(&live.id).await?.into_iter();
    let last = requests.rfind(api::Request::applies_blueprint);
    if let Some(failed) = last.filter(|last| api::failure(last).is_some()) {
        if !live.status.has_failed() && failed.status != api::RequestStatus::ApprovalRejected {
            live.status = DeploymentStatus::UpdateFailed;
        }
        live.last_request = Some(failed);
    }
    Ok(())
}
