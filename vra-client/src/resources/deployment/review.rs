//! What can be said about a declaration without the server.

use iac_core::Planned::{Known, Unknown, Unset};
use iac_core::backend::Review;
use iac_core::{Error, FieldChange, FieldPath};
use serde_json::Value as Json;

use super::given::Given;
use super::observe::same_lease;
use super::{Deployment, DeploymentPlan, Foreseen};
use crate::api::Source;
use crate::resources::checks::{check_name, is_new, review_content, touches};
use crate::{Content, Timestamp};

pub(super) const NEEDS_ONE_SOURCE: &str =
    "give exactly one of `blueprint`, `blueprint_id`, `blueprint_content` and `catalog_item_id`";

const DAY: i64 = 24 * 60 * 60;
const LEASE_WARNING: i64 = 7 * DAY;

pub(super) fn review(planned: &DeploymentPlan, review: &mut Review<'_, Deployment>) {
    check_name(review, Deployment::NAME, &planned.name);
    let existing = review.prior().and_then(|prior| prior.blueprint_content.as_ref());
    review_content(review, Deployment::BLUEPRINT_CONTENT, &planned.blueprint_content, existing);
    review_inputs(planned, review);
    review_lease(planned, review);
    if let Known(missing) = &planned.missing_machines
        && !missing.is_empty()
        && is_new(review, Deployment::MISSING_MACHINES)
    {
        review.error(Deployment::MISSING_MACHINES, "leave it empty, or use `ignore_changes`");
    }
    if let Some(prior) = review.prior() {
        review_update(planned, prior, review);
    }
    review_source(planned, review);
    if sends_request(review)
        && let Some(schema) = content_at_hand(planned).and_then(|yaml| yaml.input_schema().ok())
    {
        for (field, problem) in Given::planned(planned, review).problems(&schema) {
            review.error(field, problem);
        }
    }
}

/// Whether the blueprint is to be applied, for the first time or again.
pub(super) fn sends_request(review: &Review<'_, Deployment>) -> bool {
    is_new(review, Deployment::RESOURCES)
}

pub(super) fn changes_source(changes: &[FieldChange]) -> bool {
    let fields: [FieldPath; 5] = [
        Deployment::BLUEPRINT_ID.into(),
        Deployment::BLUEPRINT_VERSION.into(),
        Deployment::BLUEPRINT_CONTENT.into(),
        Deployment::CATALOG_ITEM_ID.into(),
        Deployment::CATALOG_ITEM_VERSION.into(),
    ];
    fields.iter().any(|field| touches(changes, field))
}

/// The YAML that will be applied, if the stack itself holds it.
pub(super) fn content_at_hand(planned: &DeploymentPlan) -> Option<&Content> {
    match (&planned.foreseen_content, &planned.blueprint_version) {
        (Known(Foreseen(Some((None, content)))), Unset) => Some(content),
        (Known(Foreseen(Some((Some(foreseen), content)))), Known(version)) => {
            (foreseen == version).then_some(content)
        }
        _ => planned.blueprint_content.known(),
    }
}

/// What it is to be made from, if all of that is known and there is one such thing.
pub(super) fn planned_source(planned: &DeploymentPlan) -> Option<Source> {
    let version = |version: &iac_core::Planned<String>| match version {
        Unknown => None,
        version => Some(version.known().cloned()),
    };
    Some(match (&planned.blueprint_id, &planned.blueprint_content, &planned.catalog_item_id) {
        (Known(id), Unset, Unset) => {
            Source::Blueprint { id: id.clone(), version: version(&planned.blueprint_version)? }
        }
        (Unset, Known(content), Unset) => Source::Inline(content.as_str().to_owned()),
        (Unset, Unset, Known(id)) => {
            Source::CatalogItem { id: id.clone(), version: version(&planned.catalog_item_version)? }
        }
        _ => return None,
    })
}

fn review_source(planned: &DeploymentPlan, review: &mut Review<'_, Deployment>) {
    let (blueprint, item) = (!planned.blueprint_id.is_unset(), !planned.catalog_item_id.is_unset());
    let given = [blueprint, item, !planned.blueprint_content.is_unset()];
    let given = given.into_iter().filter(|given| *given).count();
    // vRA tells no source for an inline or onboarded deployment, and only a request needs one.
    let needs_none =
        review.prior().is_some_and(|prior| prior.source().is_err()) && !sends_request(review);
    if given > 1 || (given == 0 && !needs_none) {
        review.error(Deployment::BLUEPRINT_ID, NEEDS_ONE_SOURCE);
    }
    for (field, version, has_owner, owner) in [
        (Deployment::BLUEPRINT_VERSION, &planned.blueprint_version, blueprint, "blueprint_id"),
        (Deployment::CATALOG_ITEM_VERSION, &planned.catalog_item_version, item, "catalog_item_id"),
    ] {
        check_name(review, field.clone(), version);
        if !version.is_unset() && !has_owner {
            review.error(field, format!("it goes with `{owner}`, which is not set"));
        }
    }
}

fn review_inputs(planned: &DeploymentPlan, review: &mut Review<'_, Deployment>) {
    match planned.inputs.known() {
        Some(Json::Object(entries)) if entries.values().any(Json::is_null) => {
            let mut entries = entries.clone();
            entries.retain(|_, value| !value.is_null());
            review.set(Deployment::INPUTS, entries.into());
        }
        Some(Json::Object(_)) | None => {}
        Some(_) => review.error(Deployment::INPUTS, "it must be a struct or a map"),
    }
    Given::planned(planned, review).report_repeats(review);
}

fn review_lease(planned: &DeploymentPlan, review: &mut Review<'_, Deployment>) {
    let field = Deployment::LEASE_EXPIRE_AT;
    let existing = review.prior().and_then(|prior| prior.lease_expire_at);
    let end = match (&planned.lease_expire_at, existing) {
        (Known(declared), Some(existing)) if same_lease(*declared, existing) => {
            review.set(field.clone(), existing);
            existing
        }
        (Known(declared), _) if *declared <= Timestamp::now() => {
            return review.error(field, format!("{declared} has passed; give a time to come"));
        }
        (Known(declared), _) => *declared,
        (Unset, Some(existing)) => existing,
        _ => return,
    };
    let news = match end.seconds_after(Timestamp::now()) {
        ..=0 => format!("the lease expired at {end}, so vRA stops and then deletes the machines"),
        left @ ..=LEASE_WARNING => format!("the lease expires at {end}, {}", within(left)),
        _ => return,
    };
    review.warn(field, format!("{news}; set a later `lease_expire_at` to extend it"));
}

fn within(seconds: i64) -> String {
    match seconds / DAY {
        0 => "within a day".to_owned(),
        days => format!("within {} days", days + 1),
    }
}

fn review_update(
    planned: &DeploymentPlan,
    prior: &Deployment,
    review: &mut Review<'_, Deployment>,
) {
    if let Some((declared, existing)) = planned.owner.known().zip(prior.owner.as_ref())
        && declared.eq_ignore_ascii_case(existing)
    {
        review.set(Deployment::OWNER, existing.clone());
    }
    let changes = review.changes();
    let reapplies = prior.status.has_failed()
        || changes_source(&changes)
        || ((touches(&changes, Deployment::INPUTS) || touches(&changes, Deployment::NAMED_INPUTS))
            && !Given::planned(planned, review).is_same_in_clear_as(&Given::of(prior)))
        || touches(&changes, Deployment::SECRET_INPUTS)
        || touches(&changes, Deployment::MISSING_MACHINES);
    if reapplies {
        review.set_unknown(Deployment::RESOURCES);
        review.doubt(Deployment::RESOURCES, "only vRA can tell whether machines are rebuilt");
        review.set_unknown(Deployment::INPUTS_INCLUDING_DEFAULTS);
    }
    if reapplies
        || touches(&changes, Deployment::OWNER)
        || touches(&changes, Deployment::LEASE_EXPIRE_AT)
    {
        review.set_unknown(Deployment::STATUS);
    }
    review
        .note(Deployment::MISSING_MACHINES, "deleted outside this stack; the update restores them");
    if prior.status.has_failed() {
        review.note(Deployment::STATUS, "the last request failed, so it is made again");
    }
}

pub(super) fn lacks_consent(why: &str, prior: &Deployment) -> Error {
    let machines = prior.resources.iter().filter(|resource| resource.is_machine());
    let machines: Vec<String> = machines.map(super::observe::label).collect();
    let lost = if machines.is_empty() { "no machine".to_owned() } else { machines.join(", ") };
    Error::new(format!("vRA cannot move this deployment in place: {why}"))
        .with_detail(format!("Replacing it would destroy {lost}."))
        .with_detail("To consent to that, declare it with `allow_replace(true)`.")
}
