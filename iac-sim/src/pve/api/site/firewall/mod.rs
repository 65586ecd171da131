//! The firewall.
//!
//! A guest's file is found by its id alone, so neither the guest nor its node is ever checked.

pub mod aliases;
pub mod groups;
pub mod ipsets;
pub mod options;
pub mod rules;
mod syntax;
mod verify;

use serde_json::Value;

use super::editing::sha1;
use crate::pve::api::route::Call;
use crate::pve::model::State;
use crate::pve::model::site::firewall::{Collection, Collections, File, RuleList};
use crate::pve::wire::error::Result;
use crate::pve::wire::params::plain_text;
use crate::pve::wire::schema::{Kind, pattern};

const NAME: Kind = pattern!(r"[A-Za-z][\w-]+");
const LOG_LEVEL: Kind = Kind::OneOf("emerg alert crit err warning notice info debug nolog");

/// The list that a file has for itself, which also names the file.
fn owner_in(call: &Call) -> RuleList {
    match (call.params.number("vmid"), call.owned("node")) {
        (Some(vmid), _) => RuleList::Guest(vmid),
        (None, Some(node)) => RuleList::Node(node),
        (None, None) => RuleList::Cluster,
    }
}

/// The file that a request is about.
fn file_of(call: &Call, state: &State) -> File {
    state.site.firewall.load(&owner_in(call))
}

fn change_file(
    call: &Call,
    state: &mut State,
    change: impl FnOnce(&mut File, &State) -> Result<()>,
) -> Result<crate::pve::api::route::Reply> {
    let mut file = file_of(call, state);
    change(&mut file, state)?;
    state.site.firewall.save(owner_in(call), file);
    super::editing::DONE
}

/// Covers the content of the entries and nothing else, so it returns when they do.
fn digest_of(entries: &[Value]) -> String {
    let members = entries.iter().filter_map(Value::as_object).flatten();
    let scalars = members.filter(|(_, value)| !value.is_object());
    sha1(&String::from_iter(scalars.map(|(key, value)| format!("{key}:{}\n", plain_text(value)))))
}

fn with_digest(mut entries: Vec<Value>) -> Vec<Value> {
    let digest = digest_of(&entries);
    entries.iter_mut().for_each(|entry| entry["digest"] = digest.as_str().into());
    entries
}

/// The names, under `key`, and the comments.
fn summaries(collections: &Collections, key: &str) -> Vec<Value> {
    let summary = |(name, collection): (&String, &Collection)| {
        let members = [(key, name.as_str()), ("comment", &collection.comment)];
        members.into_iter().filter(|(_, text)| !text.is_empty()).collect()
    };
    collections.iter().map(summary).collect()
}

/// Defines the same endpoints for the cluster, for VMs and for containers.
macro_rules! for_cluster_and_guests {
    ($routes:ident, $path:literal) => {
        pub const CLUSTER_ROUTES: &[Route] =
            $routes!(concat!("/cluster/firewall", $path), &[], "/", "Sys.Audit", "Sys.Modify");
        pub const VM_ROUTES: &[Route] = $routes!(
            concat!("/nodes/{node}/qemu/{vmid}/firewall", $path),
            crate::pve::api::route::VM,
            "/vms/{vmid}",
            "VM.Audit",
            "VM.Config.Network"
        );
        pub const CONTAINER_ROUTES: &[Route] = $routes!(
            concat!("/nodes/{node}/lxc/{vmid}/firewall", $path),
            crate::pve::api::route::VM,
            "/vms/{vmid}",
            "VM.Audit",
            "VM.Config.Network"
        );
    };
}
use for_cluster_and_guests;
