//! The rules of high availability.

use indexmap::IndexMap;

use crate::pve::model::record::{Record, sorted_list};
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

pub fn vmid_in(sid: &str) -> Option<u32> {
    sid.rsplit(':').next()?.parse().ok()
}
