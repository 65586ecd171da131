//! Staging one edit so that it can be recognised later, even if the run is killed meanwhile.

use iac_core::backend::{Intent, Operation, Recovery, Verb};
use iac_core::{Error, Result};
use serde::{Deserialize, Serialize};

use super::ownership::{foreign_edit, require_only_ours};
use super::place::{Place, Sight, sdn_object};
use super::present::Present;
use super::rewrite::refuse_lost_addresses;
use super::staged::{Marked, Staged, decode, observe};
use crate::Connection;
use crate::api::network::{Interface, SdnCollection};
use crate::api::{self, Params};
use crate::resources::mapping::difference;

#[derive(Serialize, Deserialize)]
struct Checkpoint {
    /// A replacement's creation starts with the checkpoint of its deletion.
    token: String,
    marks: Vec<String>,
    progress: Progress,
}

#[derive(Serialize, Deserialize)]
enum Progress {
    Sending(Expectation),
    Refused,
    Staged,
}

/// How to tell an edit whose mark was never seen.
#[derive(Clone, Serialize, Deserialize)]
struct Expectation {
    rest: String,
    /// `None` for a deletion.
    set: Option<Vec<(String, String)>>,
}

impl Expectation {
    fn is_met<R: Staged>(&self, object: &R, sight: &Sight) -> bool {
        match (&self.set, decode(object, sight).map(|found| found.settings())) {
            (Some(set), Some(now)) => set.iter().all(|(key, value)| now.get(key) == Some(value)),
            (set, now) => set.is_none() && now.is_none(),
        }
    }
}

pub(super) enum Edit<'a, R> {
    Create,
    Update { prior: &'a R },
    Delete,
}

/// Stages the edit of `object`, and gives the object as it is then.
pub(super) async fn stage<R: Staged>(
    object: &R,
    edit: Edit<'_, R>,
    api: &Connection,
    op: &Operation,
) -> Result<Option<R>> {
    let (place, staging) = (object.place(), &api.staging);
    let _turn = staging.turn.lock().await;
    staging.forget_readings();
    let before = place.look(api).await?;
    // The whole SDN is looked through before its first edit, and again before the commit.
    if !(matches!(place, Place::Sdn { .. }) && staging.ledger().has_sdn) {
        require_only_ours(api, &place).await?;
    } else if before.is_pending && !staging.is_ours(&before.mark) {
        return Err(foreign_edit(&place));
    }
    let change = match (edit, &before.present) {
        (Edit::Create, Some(_)) => return Err(format!("{place} exists already").into()),
        (_, Some(other)) if other.kind != R::KIND => {
            return Err(format!("{place} is now of the type {:?}", other.kind).into());
        }
        (Edit::Delete, _) => None,
        (Edit::Update { prior }, Some(_)) => {
            Some(difference(&prior.settings(), &object.settings()))
        }
        // An interrupted run may have staged the deletion of what is now to stay.
        (_, None) => Some((object.settings(), Vec::new())),
    };
    let owned = |(key, value): (&str, &str)| (key.to_owned(), value.to_owned());
    let set = change.as_ref().map(|(set, _)| set.iter().map(owned).collect());
    let expectation = Expectation { rest: before.rest.clone(), set };
    let record = async |mark: &String, progress| {
        let marks = staging.vouch(op.address(), [mark.clone()]);
        op.checkpoint(&Checkpoint { token: op.token().to_owned(), marks, progress }).await
    };

    record(&before.mark, Progress::Sending(expectation.clone())).await?;
    let sent = send(api, &place, R::KIND, before.present.as_ref(), change).await;
    staging.forget_readings();
    if let Some(refusal) = sent.clone().err().filter(|error| !error.is_uncertain()) {
        record(&before.mark, Progress::Refused).await?;
        return Err(explained(refusal));
    }
    let after = place.look(api).await?;
    if after.mark == before.mark || !expectation.is_met(object, &after) {
        sent?;
    }
    if after.rest != before.rest {
        return Err(foreign_edit(&place));
    }
    if let (Place::Interface { node, name }, false) = (&place, before.is_pending)
        && let Err(loss) = refuse_lost_addresses(api, node, name, before.present.as_ref()).await
    {
        // Nothing else is staged on the node, and a reboot would put this into effect.
        api.client().network(node).revert().await?;
        staging.forget_readings();
        record(&before.mark, Progress::Refused).await?;
        return Err(loss);
    }
    record(&after.mark, Progress::Staged).await?;
    note_for_commit(api, &place, &after).await?;
    Ok(decode(object, &after))
}

async fn send(
    api: &Connection,
    place: &Place,
    kind: &str,
    present: Option<&Present>,
    change: Option<(Params, Vec<String>)>,
) -> api::Result<()> {
    let client = api.client();
    match (place, present, change) {
        (_, None, None) => Ok(()),
        (_, Some(_), Some((set, delete))) if set.is_empty() && delete.is_empty() => Ok(()),
        (Place::Interface { node, name }, _, None) => client.network(node).delete(name).await,
        (Place::Interface { node, name }, None, Some((set, _))) => {
            client.network(node).create(name, kind, &set).await
        }
        (Place::Interface { node, name }, Some(present), Some((set, delete))) => {
            let (name, kind, settings) = (name.clone(), kind.to_owned(), present.settings.clone());
            let current = Interface { name, kind, settings, ..Interface::default() };
            client.network(node).update(&current, &set, &delete).await
        }
        (Place::Sdn { collection, .. }, Some(present), None) => {
            client.delete_sdn_object(collection, &present.id).await
        }
        (Place::Sdn { collection, name }, None, Some((set, _))) => {
            client.create_sdn_object(collection, name, kind, &set).await
        }
        (Place::Sdn { collection, .. }, Some(present), Some((set, delete))) => {
            let set = with_dns_server(set, &present.settings);
            client.update_sdn_object(collection, &present.id, &set, &delete).await
        }
    }
}

/// Proxmox takes a zone's `dnszone` only in a request that also names its `dns`.
fn with_dns_server(set: Params, present: &Params) -> Params {
    let is_missing = set.get("dnszone").is_some() && set.get("dns").is_none();
    set.with_some("dns", present.get("dns").filter(|_| is_missing))
}

pub(super) fn explained(error: api::Error) -> Error {
    match error.message().contains("invalid lock token") {
        true => Error::from(error).with_detail("Someone else holds the lock on the SDN."),
        false => error.into(),
    }
}

async fn note_for_commit(api: &Connection, place: &Place, sight: &Sight) -> Result<()> {
    let zone_of = |settings: &Params| settings.get("zone").map(str::to_owned);
    let zone = match (place, &sight.present) {
        (Place::Interface { node, .. }, _) => {
            api.staging.ledger().nodes.insert(node.clone());
            return Ok(());
        }
        (_, None) => None,
        (Place::Sdn { collection: SdnCollection::Zones, name }, _) => Some(name.clone()),
        (Place::Sdn { collection: SdnCollection::Subnets(vnet), .. }, _) => {
            sdn_object(api, &SdnCollection::Vnets, vnet).await?.and_then(|it| zone_of(&it.settings))
        }
        (_, Some(vnet)) => zone_of(&vnet.settings),
    };
    let mut ledger = api.staging.ledger();
    ledger.has_sdn = true;
    ledger.zones.extend(zone);
    Ok(())
}

pub(super) async fn recover<R: Staged + Marked>(
    object: &R,
    api: &Connection,
    intent: &Intent,
) -> Result<Recovery<R>> {
    let (staging, owner) = (&api.staging, intent.reading().address());
    let _turn = staging.turn.lock().await;
    staging.forget_readings();
    let sight = object.place().look(api).await?;
    let mut progress = Progress::Refused;
    if let Some(checkpoint) = intent.checkpoint::<Checkpoint>()? {
        staging.vouch(owner, checkpoint.marks);
        if checkpoint.token == intent.token() {
            progress = checkpoint.progress;
        }
    }
    if let Progress::Sending(expectation) = &progress
        && expectation.is_met(object, &sight)
    {
        if expectation.rest == sight.rest {
            staging.vouch(owner, [sight.mark.clone()]);
        } else if sight.is_pending && !staging.is_ours(&sight.mark) {
            // The intent stays open, since only it can tell our edit once the other is undone.
            return Err(foreign_edit(&object.place()));
        }
        progress = Progress::Staged;
    }
    if intent.verb() == Verb::Create {
        match progress {
            Progress::Staged => {}
            Progress::Sending(_) if sight.present.is_some() => {
                let why = "it exists, but is not what that run was making";
                return Ok(Recovery::Ambiguous(why.to_owned()));
            }
            _ => return Ok(Recovery::Absent),
        }
    }
    Ok(observe(object, &sight, owner, api).await?.map_or(Recovery::Absent, Recovery::Ours))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_dns_zone_travels_with_its_server() {
        let present = Params::new().with("dns", "old");
        let (zone, mtu) =
            (Params::new().with("dnszone", "a.example"), Params::new().with("mtu", 1400));
        assert_eq!(with_dns_server(zone.clone(), &present).get("dns"), Some("old"));
        assert_eq!(with_dns_server(zone.with("dns", "new"), &present).get("dns"), Some("new"));
        assert_eq!(with_dns_server(mtu.clone(), &present), mtu);
    }
}
