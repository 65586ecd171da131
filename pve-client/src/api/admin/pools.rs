//! Pools of guests and datastores.

use super::collection::{Addressing, Collection, Layout, remark};
use crate::api::Client;
use crate::api::reply::Fields;

/// A pool. A listing leaves its members out.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct PoolInfo {
    /// Its name, such as `web` or `prod/web`.
    pub name: String,
    /// Its comment.
    pub comment: Option<String>,
    /// The ids of its VMs and containers.
    pub guests: Vec<u32>,
    /// The names of its datastores.
    pub datastores: Vec<String>,
}

const POOLS: Layout<PoolInfo> = Layout {
    id_key: "poolid",
    // The name of a nested pool holds slashes.
    addressing: Addressing::Parameter,
    has_delete: false,
    absent: &["' does not exist"],
    parse: |name, entry| {
        let members = || entry["members"].as_array().into_iter().flatten();
        Some(PoolInfo {
            name,
            comment: remark(entry, "comment"),
            guests: members().filter_map(|member| member.small_number("vmid")).collect(),
            datastores: members().filter_map(|member| member.text("storage")).collect(),
        })
    },
};

impl Client {
    /// The pools.
    pub(crate) fn pools(&self) -> Collection<PoolInfo> {
        Collection::new(self, &["pools"], &POOLS)
    }
}
