//! What became of an operation on a deployment whose end was not recorded.

use iac_core::Result;
use iac_core::backend::{Intent, Recovery, Verb};
use tokio::time::Instant;

use super::Deployment;
use super::journal::{Journal, Stage};
use super::observe::awaited_address;
use super::refresh::complete;
use crate::api::{self, Progress, Source, Ticket};
use crate::blueprint::same_value;
use crate::resources::stamp::bears;
use crate::{Connection, DeploymentId, DeploymentStatus};

pub(super) async fn recover(
    known: &Deployment,
    api: &Connection,
    intent: &Intent,
) -> Result<Recovery<Deployment>> {
    let mut journal: Journal = intent.checkpoint()?.unwrap_or_default();
    let still_to_show = || Ok(Recovery::Running("a request that was just sent".to_owned()));
    let is_fresh = journal.is_fresh();
    let ticket = match journal.stage {
        Stage::Following(ticket) => Some(ticket),
        Stage::Idle if intent.verb() == Verb::Create => return Ok(Recovery::Absent),
        Stage::Idle => None,
        Stage::Creating(earlier) => match find_created(known, &earlier, intent.token(), api).await?
        {
            Some(ticket) => Some(ticket),
            None if is_fresh => return still_to_show(),
            None => return Ok(Recovery::Absent),
        },
    };
    let mut known = known.clone();
    if let Some(mut ticket) = ticket {
        known.id = ticket.deployment_id().clone();
        match api.client().progress(&mut ticket).await? {
            Progress::Running(awaited) => return Ok(Recovery::Running(awaited)),
            Progress::Unseen if is_fresh => return still_to_show(),
            Progress::Done if intent.verb() == Verb::Delete => return Ok(Recovery::Absent),
            Progress::Done => journal.is_applied = true,
            Progress::Unseen | Progress::Failed(_) => {}
        }
    }

    let found = api.client().deployment(&known.id).await?;
    let found = found.filter(|live| live.status != DeploymentStatus::DeleteSuccessful);
    let Some(mut live) = api.believed(found)? else { return Ok(Recovery::Absent) };
    if intent.verb() == Verb::Delete && live.is_busy() {
        return Ok(Recovery::Running("the deletion".to_owned()));
    }
    complete(&mut live, api).await?;
    if let Some(target) = journal.target {
        target.unsettle_secrets(&mut known);
        if journal.is_applied {
            target.lay_over(&mut known);
        }
    } else if intent.verb() != Verb::Create {
        journal.is_applied = false;
    }
    if journal.is_applied
        && intent.reading().wants(Deployment::RESOURCES)
        && let Some(awaited) = awaited_address(&live.resources)
    {
        let mut waits = api.address_waits.lock().await;
        if waits.entry(live.id.clone()).or_insert_with(Instant::now).elapsed() < api.address_timeout
        {
            return Ok(Recovery::Running(awaited));
        }
    }
    // Somebody may have changed it since, which only a comparison with the declared inputs shows.
    if journal.is_applied {
        known.resources.clear();
        known.missing_machines.clear();
        known.inputs_including_defaults.take();
    }
    Ok(Recovery::Ours(known.observed(&live)))
}

/// The deployment that a creation made, if its reply was lost. Its name was free just before.
pub(super) async fn find_created(
    declared: &Deployment,
    earlier: &[DeploymentId],
    token: &str,
    api: &Connection,
) -> Result<Option<Ticket>> {
    for found in api.client().deployments_named(&declared.name).await? {
        if found.project_id == declared.project_id
            && !earlier.contains(&found.id)
            && is_ours(declared, &found, token, api).await?
        {
            return Ok(Some(Ticket::of_creation(found.id)));
        }
    }
    Ok(None)
}

async fn is_ours(
    declared: &Deployment,
    found: &api::Deployment,
    token: &str,
    api: &Connection,
) -> Result<bool> {
    if bears(&found.description, token) {
        return Ok(true);
    }
    if let Source::CatalogItem { id, .. } = declared.source()? {
        // The catalog shows nothing of a request's text, so the item and the inputs must do.
        let plain = Deployment { secret_inputs: Vec::new(), ..declared.clone() }.declared_inputs();
        let agrees = |(name, sent)| {
            // The server may add defaults inside a list or an object.
            let plain =
                found.inputs.get(name).filter(|value| !value.is_array() && !value.is_object());
            plain.is_none_or(|value| same_value(value, sent))
        };
        return Ok(found.catalog_item_id == Some(id) && plain.iter().all(agrees));
    }
    let requests = api.client().blueprint_requests(&found.id).await?;
    Ok(requests.iter().any(|request| request.reason.as_deref().is_some_and(|r| bears(r, token))))
}
