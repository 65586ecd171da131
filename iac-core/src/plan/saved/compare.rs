//! How a fresh plan differs from a saved one. No message quotes a value.

use std::collections::{BTreeMap, BTreeSet};

use serde_json::Value as Json;

use super::format::{Field, File, Picture, Resource};
use crate::data::same_json;
use crate::text::listed;

pub(super) fn differences(saved: &File, fresh: &File) -> Vec<String> {
    let (then, now) = (changing(saved), changing(fresh));
    let resources = pairs(&then, &now).filter_map(|((address, _), then, now)| {
        Some(format!("{address}: {}", of_resource(then.copied(), now.copied())?))
    });
    let outputs = pairs(&saved.outputs, &fresh.outputs)
        .filter(|(_, then, now)| then.zip(*now).is_none_or(|(then, now)| !is_same(then, now)))
        .map(|(name, ..)| format!("output.{name}: its value differs"));
    let drift = pairs(&saved.drift, &fresh.drift).filter(|(_, then, now)| match then.zip(*now) {
        Some((Some(then), Some(now))) => !differing_paths(then, now).is_empty(),
        Some((None, None)) => false,
        _ => true,
    });
    let drift = drift.map(|(address, ..)| format!("{address}: it has changed on its platform"));
    resources.chain(drift).chain(outputs).collect()
}

fn changing(file: &File) -> BTreeMap<(&str, Option<&str>), &Resource> {
    let changing = file.resources.iter().filter(|resource| resource.changes);
    changing.map(|one| ((one.address.as_str(), one.deposed.as_deref()), one)).collect()
}

fn pairs<'a, K: Ord, V>(
    then: &'a BTreeMap<K, V>,
    now: &'a BTreeMap<K, V>,
) -> impl Iterator<Item = (&'a K, Option<&'a V>, Option<&'a V>)> {
    let keys: BTreeSet<&K> = then.keys().chain(now.keys()).collect();
    keys.into_iter().map(|key| (key, then.get(key), now.get(key)))
}

fn of_resource(then: Option<&Resource>, now: Option<&Resource>) -> Option<String> {
    let action = |resource: Option<&Resource>| {
        resource.map_or("no change".to_owned(), |resource| resource.action.replace('_', " "))
    };
    let Some((then, now)) = then.zip(now).filter(|(then, now)| then.action == now.action) else {
        return Some(format!("the action was {}, and is now {}", action(then), action(now)));
    };
    // State cannot vouch for the platform of an object that it does not hold yet.
    if let Some(planned) = then.platform.as_ref().filter(|_| then.platform != now.platform) {
        return Some(format!("it was planned on {planned}, and its provider now reaches another"));
    }
    let mut differing = differing_paths(&then.fields, &now.fields);
    // The rest of an object that stays is not sent, and may be as changeable as its uptime.
    if let Some((then, now)) =
        then.after.as_ref().zip(now.after.as_ref()).filter(|_| now.sends_all())
    {
        differing.extend(differing_fields(then, now));
    }
    differing.extend((then.previous_address != now.previous_address).then_some("its old address"));
    differing.extend((then.prevent_destroy != now.prevent_destroy).then_some("prevent_destroy"));
    let is_same_takeover = then.import == now.import && then.adopt == now.adopt;
    differing.extend((!is_same_takeover).then_some("what is imported or adopted"));
    let verb = if differing.len() == 1 { "differs" } else { "differ" };
    let names: Vec<String> = differing.into_iter().map(str::to_owned).collect();
    (!names.is_empty()).then(|| format!("{} {verb}", listed(names)))
}

fn differing_paths<'a>(
    then: &'a BTreeMap<String, Field>,
    now: &'a BTreeMap<String, Field>,
) -> BTreeSet<&'a str> {
    let is_kept = |then: &Field, now: &Field| {
        then.effect == now.effect
            && is_same(&then.before, &now.before)
            && is_same(&then.after, &now.after)
    };
    pairs(then, now)
        .filter(|(_, then, now)| then.zip(*now).is_none_or(|(then, now)| !is_kept(then, now)))
        .map(|(path, ..)| path.as_str())
        .collect()
}

fn is_same(then: &Picture, now: &Picture) -> bool {
    same_json(&then.value, &now.value) && then.unknown == now.unknown && then.secret == now.secret
}

/// The top-level fields in which two pictures of an object differ.
fn differing_fields<'a>(then: &'a Picture, now: &'a Picture) -> Vec<&'a str> {
    let one_way = |a: &'a Picture, b: &'a Picture| {
        let values = a.value.as_object().into_iter().flatten();
        let values = values.filter(|(name, value)| {
            !same_json(value, b.value.get(name.as_str()).unwrap_or(&Json::Null))
        });
        let unknown = a.unknown.iter().filter(|at| !b.unknown.contains(at));
        let secret = a.secret.iter().filter(|(at, hash)| b.secret.get(*at) != Some(hash));
        let pointers = unknown.chain(secret.map(|(at, _)| at));
        let fields = pointers.map(|at| at.split('/').nth(1).unwrap_or(at));
        values.map(|(name, _)| name.as_str()).chain(fields)
    };
    one_way(then, now).chain(one_way(now, then)).collect()
}
