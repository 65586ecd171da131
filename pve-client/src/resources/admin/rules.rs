//! The plan-time checks that several kinds of entry share.

use iac_core::Planned::{self, Known};
use iac_core::backend::Review;
use iac_core::text::choices;
use iac_core::{Error, Field, FieldPath, Result};

use super::entry::{Entry, taken};
use crate::Connection;
use crate::api::GuestKind;
pub(super) use crate::resources::site::{report, require_member_node};

/// A name of a group, a role or one level of a pool.
pub(super) fn is_plain_name(name: &str) -> bool {
    !name.trim_matches('.').is_empty()
        && name.chars().all(|c| c.is_ascii_alphanumeric() || ".-_".contains(c))
}

/// A name of a realm or a token.
pub(super) fn is_lettered_name(name: &str) -> bool {
    name.len() > 1 && name.starts_with(|c: char| c.is_ascii_alphabetic()) && is_plain_name(name)
}

/// A name of an HA rule or a backup job.
pub(super) fn is_section_name(name: &str) -> bool {
    is_lettered_name(name) && !name.contains('.')
}

pub(super) const PLAIN_NAME: &str = "Use letters, digits, `.`, `-` and `_`.";
pub(super) const SECTION_NAME: &str =
    "Use two or more letters, digits, `-` and `_`, and start with a letter.";

/// Refuses text that `is_valid` does not hold for, as "no name for" `what`.
pub(super) fn name<R>(
    review: &mut Review<'_, R>,
    (field, planned): (Field<R, String>, &Planned<String>),
    is_valid: fn(&str) -> bool,
    (what, advice): (&str, &str),
) {
    if let Some(name) = planned.known().filter(|name| !is_valid(name)) {
        review.error(field, Error::new(format!("{name:?} cannot name {what}")).with_detail(advice));
    }
}

/// Trims free text as Proxmox does, and keeps it to one line of at most `longest` characters.
pub(super) fn remark<R>(
    review: &mut Review<'_, R>,
    field: Field<R, String>,
    planned: &Planned<String>,
    longest: usize,
) {
    let Some(text) = planned.known().map(|text| text.trim()) else { return };
    if text.contains(char::is_control) {
        review.error(field, "it must be one line, without control characters");
    } else if text == "0" {
        review.error(field, "Proxmox reads \"0\" as no text");
    } else if text.chars().count() > longest {
        review.error(field, format!("it has more than {longest} characters"));
    } else {
        review.set(field, text.to_owned());
    }
}

/// Lets later declarations refer to the entry `id`, and refuses to create one that exists.
pub(super) async fn announce<E: Entry>(
    review: &mut Review<'_, E>,
    api: &Connection,
    field: impl Into<FieldPath>,
    id: Option<impl AsRef<str>>,
) -> Result<()> {
    let Some(id) = id.as_ref().map(AsRef::as_ref) else { return Ok(()) };
    api.facts.declare_entry(E::WHAT, id);
    if review.prior().is_none()
        && E::is_well_formed(id)
        && E::fetch(id, api.client()).await?.is_some()
    {
        review.occupied(field, taken::<E>(id));
    }
    Ok(())
}

/// Whether the entry `id` exists or is declared. One that the caller may not read may exist.
pub(super) async fn require<E: Entry>(api: &Connection, id: &str) -> Result<()> {
    if api.facts.declares_entry(E::WHAT, id)
        || (E::is_well_formed(id) && !matches!(E::fetch(id, api.client()).await, Ok(None)))
    {
        return Ok(());
    }
    let names = E::names(api.client()).await.unwrap_or_default();
    Err(Error::new(format!("the cluster has no {} {id:?}", E::WHAT))
        .with_detail(choices(id, names.iter().map(String::as_str))))
}

/// The kind of the guest `vmid`, unless it is hidden from the caller or has yet to be made.
pub(super) async fn require_guest(api: &Connection, vmid: u32) -> Result<Option<GuestKind>> {
    if api.vmids.is_changing(vmid) {
        return Ok(None);
    }
    match api.facts.guest(vmid).await? {
        Some(guest) => Ok(Some(guest.kind)),
        None if api.client().is_vmid_free(vmid).await? => {
            Err(format!("the cluster has no guest {vmid}").into())
        }
        None => Ok(None),
    }
}

/// The members of a planned list that the existing entry lacks.
pub(super) fn added<'a, T: PartialEq>(
    planned: &'a Planned<Vec<T>>,
    present: Option<&Vec<T>>,
) -> Vec<&'a T> {
    let Known(items) = planned else { return Vec::new() };
    items.iter().filter(|item| present.is_none_or(|present| !present.contains(item))).collect()
}
