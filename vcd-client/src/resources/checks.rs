//! Plan-time checks and wording that several resources share.

use iac_core::backend::Review;
use iac_core::{Context, FieldPath, MiB, Planned, Result};

use crate::api;

const LONGEST_NAME: usize = 128;
const MOST_NAMES_LISTED: usize = 10;

/// The id that every object has once it is created.
pub(super) fn stored<Id>(id: &Option<Id>) -> Result<&Id> {
    id.as_ref().context("state has no id for this object")
}

pub(super) fn listed<'a>(names: impl IntoIterator<Item = &'a str>) -> String {
    let mut names = names.into_iter();
    let shown: Vec<_> =
        names.by_ref().take(MOST_NAMES_LISTED).map(|name| format!("{name:?}")).collect();
    match names.count() {
        0 => shown.join(", "),
        more => format!("{} and {more} more", shown.join(", ")),
    }
}

/// The declared value, if it is known and the object does not have it yet.
pub(super) fn newly<'a, T: PartialEq>(planned: &'a Planned<T>, prior: Option<&T>) -> Option<&'a T> {
    planned.known().filter(|value| prior != Some(value))
}

/// Fails `field` if `outcome` is an error.
pub(super) fn require<R, T>(
    review: &mut Review<'_, R>,
    field: impl Into<FieldPath>,
    outcome: api::Result<T>,
) -> Option<T> {
    outcome.map_err(|error| review.error(field, error)).ok()
}

pub(super) fn text<R>(
    review: &mut Review<'_, R>,
    field: impl Into<FieldPath>,
    text: Option<&String>,
) {
    if let Some(character) = text.and_then(|text| api::unwritable(text)) {
        review.error(field, format!("it holds the character {character:?}, which cannot be sent"));
    }
}

/// Whether the object has `field` as declared. What the server took from others needs no check.
pub(super) fn is_unchanged<R>(review: &Review<'_, R>, field: impl Into<FieldPath>) -> bool {
    let field = field.into();
    let overlaps = |path: &FieldPath| path.is_within(&field) || field.is_within(path);
    review.prior().is_some() && !review.changes().iter().any(|change| overlaps(change.path()))
}

pub(super) fn name<R>(
    review: &mut Review<'_, R>,
    field: impl Into<FieldPath>,
    name: &Planned<String>,
) {
    let Some(name) = name.known() else { return };
    let field = field.into();
    let problem = if !(1..=LONGEST_NAME).contains(&name.chars().count()) {
        format!("{name:?} is not 1 to {LONGEST_NAME} characters long")
    } else if name.trim() != name || name.contains(char::is_control) {
        format!("{name:?} has a control character, or a space at an end")
    } else {
        return text(review, field, Some(name));
    };
    if !is_unchanged(review, &field) {
        review.error(field, problem);
    }
}

pub(super) fn disk_size<R>(
    review: &mut Review<'_, R>,
    field: impl Into<FieldPath>,
    size: &Planned<MiB>,
    now: Option<MiB>,
) {
    match (size.known(), now) {
        (Some(size), Some(now)) if *size < now => {
            review.error(
                field,
                format!("a disk cannot shrink from {now} to {size}: give at least {now}"),
            );
        }
        (Some(size), _) if size.0 == 0 => review.error(field, "a disk cannot have the size 0"),
        _ => {}
    }
}
