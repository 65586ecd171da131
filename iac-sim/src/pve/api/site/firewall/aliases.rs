//! Names for addresses. They keep their case, but are found without regard to it.

use serde_json::Value;

use super::syntax::{ip_version, network, without_host_prefix};
use super::{NAME, change_file, digest_of, file_of, for_cluster_and_guests, with_digest};
use crate::pve::api::route::{Call, Reply, Route, data, list, route};
use crate::pve::api::site::editing::{COMMENT, DIGEST, check_digest, refuse};
use crate::pve::model::State;
use crate::pve::model::record::Record;
use crate::pve::model::site::firewall::File;
use crate::pve::wire::error::Result;
use crate::pve::wire::schema::{Field, Kind, optional, required};

const CIDR: Kind = Kind::Format(
    |text| network(text).is_some(),
    "value does not look like a valid IP address or CIDR network",
);
const ID: &[Field] = &[required("name", NAME).longest(64)];
const DETAILS: &[Field] = &[required("cidr", CIDR), COMMENT];
const EDITS: &[Field] = &[DIGEST, optional("rename", NAME).longest(64)];

macro_rules! routes {
    ($path:expr, $owner:expr, $acl:literal, $audit:literal, $modify:literal) => {
        &[
            route("GET", $path, &[$owner], index).needs($acl, &[$audit]),
            route("POST", $path, &[$owner, ID, DETAILS], create).needs($acl, &[$modify]),
            route("GET", concat!($path, "/{name}"), &[$owner, ID], read).needs($acl, &[$audit]),
            route("PUT", concat!($path, "/{name}"), &[$owner, ID, DETAILS, EDITS], update)
                .needs($acl, &[$modify]),
            route("DELETE", concat!($path, "/{name}"), &[$owner, ID, &[DIGEST]], delete)
                .needs($acl, &[$modify]),
        ]
    };
}

for_cluster_and_guests!(routes, "/aliases");

fn to_json(alias: &Record) -> Value {
    let mut entry = alias.to_json(&[]);
    entry["ipversion"] = network(alias.text("cidr")).map(|cidr| ip_version(cidr.addr())).into();
    entry
}

fn listing(file: &File) -> Vec<Value> {
    file.aliases.values().map(to_json).collect()
}

fn key(call: &Call) -> String {
    call.params.text("name").to_lowercase()
}

fn index(call: &Call, state: &mut State) -> Result<Reply> {
    list(with_digest(listing(&file_of(call, state))))
}

fn read(call: &Call, state: &mut State) -> Result<Reply> {
    match file_of(call, state).aliases.get(&key(call)) {
        Some(alias) => data(to_json(alias)),
        None => refuse("name", "no such alias"),
    }
}

fn insert(file: &mut File, name: &str, call: &Call) -> Result<()> {
    let cidr = without_host_prefix(call.params.text("cidr"));
    let alias = [("name", name), ("cidr", cidr), ("comment", call.params.text("comment"))];
    match file.aliases.insert(name.to_lowercase(), Record::from_iter(alias)) {
        Some(_) => refuse("name", format!("alias '{name}' already exists")),
        None => Ok(()),
    }
}

fn create(call: &Call, state: &mut State) -> Result<Reply> {
    change_file(call, state, |file, _| insert(file, call.params.text("name"), call))
}

/// Replaces the alias, so a comment that is not repeated is lost.
fn update(call: &Call, state: &mut State) -> Result<Reply> {
    change_file(call, state, |file, _| {
        check_digest(&call.params, &digest_of(&listing(file)))?;
        if file.aliases.remove(&key(call)).is_none() {
            return refuse("name", "no such alias");
        }
        let new_name = call.params.get("rename").filter(|name| name.to_lowercase() != key(call));
        insert(file, new_name.unwrap_or(call.params.text("name")), call)
    })
}

fn delete(call: &Call, state: &mut State) -> Result<Reply> {
    change_file(call, state, |file, _| {
        check_digest(&call.params, &digest_of(&listing(file)))?;
        file.aliases.remove(&key(call));
        Ok(())
    })
}
