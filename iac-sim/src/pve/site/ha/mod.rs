//! The configuration of high availability: resources and rules.

mod feasibility;
pub mod resources;
pub mod rules;

use indexmap::IndexMap;

use super::record::{Record, sorted_list};
use crate::pve::wire::form::unescape;
use crate::pve::wire::schema::split_list;

pub type Rules = IndexMap<String, Record>;

/// Takes a guest out of every rule, and drops the rules that were only about it.
pub fn drop_guest(rules: &mut Rules, vmid: u32) {
    rules.retain(|_, rule| {
        let others = split_list(rule.text("resources")).filter(|sid| vmid_in(sid) != Some(vmid));
        rule.set("resources", sorted_list(others, ","));
        rule.has("resources")
    });
}

fn vmid_in(sid: &str) -> Option<u32> {
    sid.rsplit(':').next()?.parse().ok()
}

/// A parameter goes through the decoder that is meant for the file.
fn decode_comment(record: &mut Record) {
    if let Some(comment) = record.get_mut("comment") {
        *comment = unescape(comment);
    }
}
