//! SDN zones, vnets and subnets.

mod subnet;
mod vnet;
mod zone;
mod zone_kinds;

use iac_core::backend::Review;
use iac_core::{Error, Field, Planned, Result};
pub use subnet::*;
pub use vnet::*;
pub use zone_kinds::*;

use super::place::Place;
use crate::Connection;
use crate::api::network::SdnCollection;

const LARGEST_VLAN: u32 = 4094;
const LARGEST_VNI: u32 = (1 << 24) - 1;

fn review_name<R>(name: &Planned<String>, field: Field<R, String>, review: &mut Review<'_, R>) {
    let is_sound = |name: &str| {
        (2..=8).contains(&name.len())
            && name.starts_with(|c: char| c.is_ascii_alphabetic())
            && name.chars().all(|c| c.is_ascii_alphanumeric())
    };
    if let Some(name) = name.known().filter(|name| !is_sound(name)) {
        let error = Error::new(format!("{name:?} is not a name that the SDN takes"))
            .with_detail("Write 2 to 8 letters and digits, starting with a letter.");
        review.error(field, error);
    }
}

fn require_tag(tag: u32, largest: u32) -> Result<()> {
    match (1..=largest).contains(&tag) {
        true => Ok(()),
        false => Err(format!("{tag} is out of range; write 1 to {largest}").into()),
    }
}

fn require_dns_name(name: &str) -> Result<()> {
    let is_label = |label: &str| {
        !label.is_empty()
            && label.trim_matches('-') == label
            && label.chars().all(|c| c.is_ascii_alphanumeric() || c == '-')
    };
    match name.split('.').all(is_label) {
        true => Ok(()),
        false => Err(format!("{name:?} is not a DNS name").into()),
    }
}

/// A warning for each of `ids` that this stack will not delete before their container.
fn left_behind<'a>(
    collection: &SdnCollection,
    ids: impl Iterator<Item = &'a String>,
    api: &Connection,
) -> Vec<String> {
    let places = ids.map(|id| Place::of_sdn(collection, id).to_string());
    let strangers = places.filter(|place| !api.staging.declared().managed.contains(place));
    strangers.map(|place| format!("it holds {place}, so Proxmox will refuse")).collect()
}
