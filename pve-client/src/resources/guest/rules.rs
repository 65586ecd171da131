//! The plan-time rules that hold for VMs and containers alike.

use std::ops::RangeInclusive;

use iac_core::Planned::{self, Known, Unknown};
use iac_core::backend::Review;
use iac_core::{Error, Field, MiB, Result};

use crate::Connection;
use crate::api::{Guest, GuestKind};

pub(super) const VMIDS: RangeInclusive<u32> = 100..=999_999_999;
const LEAST_MEMORY: MiB = MiB(16);
const LONGEST_DESCRIPTION: usize = 8192;

fn is_dns_name(name: &str) -> bool {
    name.split('.').all(|label| {
        !label.is_empty()
            && label.trim_matches('-') == label
            && label.chars().all(|c| c.is_ascii_alphanumeric() || c == '-')
    })
}

pub(crate) fn require_dns_name(name: &str) -> Result<()> {
    if is_dns_name(name) {
        return Ok(());
    }
    let mended = name.replace(|c: char| !c.is_ascii_alphanumeric() && c != '.', "-");
    let mended = Some(mended.trim_matches(['-', '.'])).filter(|name| is_dns_name(name));
    let suggestion = mended.map(|name| format!(": write {name:?}")).unwrap_or_default();
    let advice = format!("Use letters, digits, and `-` or `.` between them{suggestion}.");
    Err(Error::new(format!("{name:?} is not a DNS name")).with_detail(advice))
}

pub(crate) fn domains<R>(
    review: &mut Review<'_, R>,
    field: Field<R, String>,
    planned: &Planned<String>,
) {
    let Known(domains) = planned else { return };
    let names: Vec<&str> = domains.split_whitespace().collect();
    match names.iter().find(|name| !is_dns_name(name.strip_suffix('.').unwrap_or(name))) {
        Some(name) => review.error(field, format!("{name:?} is not a domain name")),
        None => review.set(field, names.join(" ")),
    }
}

pub(crate) fn vmid<R>(review: &mut Review<'_, R>, field: Field<R, u32>, planned: Planned<u32>) {
    if let Some(id) = planned.known().filter(|id| !VMIDS.contains(id)) {
        let (least, most) = VMIDS.into_inner();
        review.error(field, format!("a VMID lies between {least} and {most}, and {id} does not"));
    }
}

/// The engine compares identities within one type, and the two kinds of guest share their ids.
pub(crate) fn claim_vmid<R>(
    review: &mut Review<'_, R>,
    field: Field<R, u32>,
    planned: Planned<u32>,
) {
    if let Known(id) = planned {
        review.claim(field, format!("the VMID {id}"));
    }
}

pub(crate) fn description<R>(
    review: &mut Review<'_, R>,
    field: Field<R, String>,
    planned: &Planned<String>,
) {
    match planned {
        Known(text) if text.chars().count() > LONGEST_DESCRIPTION => {
            review.error(field, format!("it has more than {LONGEST_DESCRIPTION} characters"));
        }
        Known(text) => review.set(field, text.trim_end().to_owned()),
        _ => {}
    }
}

pub(crate) fn tags<R>(
    review: &mut Review<'_, R>,
    field: Field<R, Vec<String>>,
    planned: &Planned<Vec<String>>,
) {
    match planned.known().map(|tags| normal_tags(tags)) {
        Some(Ok(tags)) => review.set(field, tags),
        Some(Err(errors)) => {
            errors.into_iter().for_each(|error| review.error(field.clone(), error))
        }
        None => {}
    }
}

/// The tags as Proxmox keeps them, or an error for each that it would refuse.
fn normal_tags(tags: &[String]) -> Result<Vec<String>, Vec<Error>> {
    let is_first = |c: char| c.is_ascii_alphanumeric() || c == '_';
    let is_allowed = |c: char| is_first(c) || "+.-".contains(c);
    let refuse = |tag: &String| {
        let mended = tag.replace(|c| !is_allowed(c), "-");
        let mended = Some(mended.trim_matches(['+', '.', '-'])).filter(|tag| !tag.is_empty());
        let suggestion = mended.map(|tag| format!(": write {tag:?}")).unwrap_or_default();
        let advice = format!("Use letters, digits and `_`, and after those `+.-`{suggestion}.");
        Error::new(format!("{tag:?} cannot be a tag")).with_detail(advice)
    };
    let invalid = tags.iter().filter(|it| !it.starts_with(is_first) || !it.chars().all(is_allowed));
    let errors: Vec<Error> = invalid.map(refuse).collect();
    let mut tags: Vec<String> = tags.iter().map(|tag| tag.to_ascii_lowercase()).collect();
    tags.sort();
    tags.dedup();
    if errors.is_empty() { Ok(tags) } else { Err(errors) }
}

pub(crate) fn memory<R>(
    review: &mut Review<'_, R>,
    field: Field<R, MiB>,
    planned: Planned<MiB>,
    kind: GuestKind,
) {
    if let Some(memory) = planned.known().filter(|memory| **memory < LEAST_MEMORY) {
        let advice =
            format!("A bare number is MiB. For {0} GiB, write {1}.", memory.0, memory.0 * 1024);
        let error =
            Error::new(format!("a {} needs at least {LEAST_MEMORY}, not {memory}", kind.noun()));
        review.error(field, if memory.0 > 0 { error.with_detail(advice) } else { error });
    }
}

/// A guest stays on its `present` node for as long as that is among its `nodes`.
pub(crate) fn keep_or_move<R>(
    review: &mut Review<'_, R>,
    (node_field, node): (Field<R, String>, &Planned<String>),
    (nodes_field, nodes): (Field<R, Vec<String>>, &Planned<Vec<String>>),
    present: Option<&str>,
) {
    if nodes.known().is_some_and(Vec::is_empty) {
        review.error(nodes_field, "name at least one node, or leave `nodes` out for any");
    }
    let Some(present) = present else { return };
    match nodes {
        Known(nodes) if nodes.iter().any(|node| node == present) => {
            review.set(node_field, present.to_owned());
        }
        Known(_) | Unknown if node.is_unset() => review.set_unknown(node_field),
        _ => {}
    }
}

pub(crate) async fn refuse_taken_vmid<R>(
    review: &mut Review<'_, R>,
    field: Field<R, u32>,
    vmid: u32,
    api: &Connection,
) -> Result<()> {
    if let Some(guest) = api.facts.guest(vmid).await? {
        let name = guest.name.as_ref().map_or("a guest".to_owned(), |name| format!("{name:?}"));
        let error = Error::new(format!("the VMID {vmid} belongs to {name} on {}", guest.node))
            .with_detail("Choose another, or leave `vm_id` out to get a free one.");
        review.occupied(field, error);
    }
    Ok(())
}

/// The guest to be cloned. The inner error is the declaration's, and the outer one the cluster's.
pub(crate) async fn require_source(
    api: &Connection,
    kind: GuestKind,
    vmid: u32,
) -> Result<Result<Guest>> {
    if let Some(guest) = api.facts.guest(vmid).await?.filter(|guest| guest.kind == kind) {
        return Ok(Ok(guest));
    }
    let guests = api.facts.guests().await?;
    let templates = guests.values().filter(|it| it.template && it.kind == kind);
    let templates: Vec<String> = templates
        .map(|it| format!("{} ({})", it.vmid, it.name.as_deref().unwrap_or("no name")))
        .collect();
    let listed = if templates.is_empty() { "none".to_owned() } else { templates.join(", ") };
    Ok(Err(Error::new(format!("there is no {} {vmid} that you may see", kind.noun()))
        .with_detail(format!("The templates are: {}.", iac_core::text::printable(&listed)))))
}
