//! Plan-time checks that several resources make.

use iac_core::backend::Review;
use iac_core::text::printable;
use iac_core::{Diagnostic, Error, Field, FieldChange, FieldPath, Planned, Result};

use crate::api::Validation;
use crate::{Connection, Content, ProjectId};

pub(super) fn touches(changes: &[FieldChange], field: impl Into<FieldPath>) -> bool {
    let field = field.into();
    changes.iter().any(|change| change.path().is_within(&field))
}

/// Copies into `$next` each listed field of `$desired` that `$changes` touch.
macro_rules! take_changed {
    ($next:ident, $desired:ident, $changes:expr; $($field:ident: $path:ident,)*) => {$(
        if $crate::resources::checks::touches($changes, Self::$path) {
            $next.$field.clone_from(&$desired.$field);
        }
    )*};
}
pub(super) use take_changed;

/// Whether the object is to be created, or `field` is to change.
pub(super) fn is_new<R>(review: &Review<'_, R>, field: impl Into<FieldPath>) -> bool {
    review.prior().is_none() || touches(&review.changes(), field)
}

pub(super) fn check_name<R>(
    review: &mut Review<'_, R>,
    field: Field<R, String>,
    name: &Planned<String>,
) {
    // What the server took from others needs no check.
    match name.known().filter(|_| is_new(review, field.clone())) {
        Some(name) if name.trim().is_empty() => review.error(field, "it cannot be empty"),
        Some(name) if name.trim() != name || name.contains(char::is_control) => {
            let problem = format!("{name:?} has a space at an end, or a control character");
            review.error(field, problem);
        }
        _ => {}
    }
}

pub(super) fn name_taken(kind: &str, name: &str) -> Error {
    Error::new(format!("a {kind} named {name:?} exists already, and is not this resource"))
        .with_detail("Choose another name.")
}

/// Checks a project id that is new to the resource, and gives it back if it is known and good.
pub(super) async fn check_project<'p, R: Sync>(
    review: &mut Review<'_, R>,
    field: Field<R, ProjectId>,
    id: &'p Planned<ProjectId>,
    api: &Connection,
) -> Result<Option<&'p ProjectId>> {
    if let Some(id) = id.known()
        && is_new(review, field.clone())
        && let Some(error) = api.unknown_project(id).await?
    {
        review.error(field, error);
        return Ok(None);
    }
    Ok(id.known())
}

/// Keeps the existing text where only its layout differs, so that there is nothing to do. Warns of
/// text that was pasted from a heredoc.
pub(super) fn review_content<R>(
    review: &mut Review<'_, R>,
    field: Field<R, Content>,
    declared: &Planned<Content>,
    existing: Option<&Content>,
) {
    let is_escaped = |content: &Content| content.as_str().contains("$${input.");
    if declared.known().is_some_and(|declared| is_escaped(declared) && Some(declared) != existing) {
        review.warn(
            field.clone(),
            "`$${input.…}` is HCL's escape. Outside a template, write `${input.…}`",
        );
    }
    if let Some((declared, existing)) = declared.known().zip(existing)
        && declared != existing
        && declared.means_the_same_as(existing)
    {
        review.set(field, existing.clone());
    }
}

/// Has the server judge `content`, and says whether it passed.
pub(super) async fn check_content<R: Sync>(
    review: &mut Review<'_, R>,
    field: Field<R, Content>,
    content: &Content,
    project: Option<&ProjectId>,
    api: &Connection,
) -> Result<bool> {
    let validation = api.client().validate_blueprint(content.as_str(), project).await?;
    for warning in validation.messages().iter().filter(|message| message.is_warning()) {
        review.warn(field.clone(), format!("vRA warns: {}", printable(&warning.to_string())));
    }
    Ok(require_valid(&validation).map_err(|error| review.error(field, error)).is_ok())
}

pub(super) fn require_valid(validation: &Validation) -> Result<()> {
    if validation.is_valid() {
        return Ok(());
    }
    let errors = validation.messages().iter().filter(|message| message.is_error());
    let refused = |why: String| Diagnostic::error(format!("vRA refuses it: {}", printable(&why)));
    Error::check(errors.map(|error| refused(error.to_string())).collect())?;
    Err("vRA refuses it, and gives no reason".into())
}
