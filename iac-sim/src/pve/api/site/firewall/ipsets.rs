//! IP sets. An entry is normalised when it is added, and found afterwards only by that exact text.

use ipnet::IpNet;
use serde_json::{Value, json};

use super::syntax::{is_alias, network, without_host_prefix};
use super::verify::Scope;
use super::{
    NAME, change_file, digest_of, file_of, for_cluster_and_guests, summaries, with_digest,
};
use crate::pve::api::route::{Call, Reply, Route, data, list, route};
use crate::pve::api::site::editing::{COMMENT, DIGEST, check_digest, refuse};
use crate::pve::model::State;
use crate::pve::model::record::Record;
use crate::pve::model::site::firewall::{Collection, File};
use crate::pve::wire::error::{ApiError, Result, fail};
use crate::pve::wire::schema::{Field, Kind, flag, optional, required};

const ADDRESS: Kind = Kind::Format(
    |text| is_alias(text) || network(text).is_some(),
    "value does not look like a valid IP address or CIDR network",
);
const ID: &[Field] = &[required("name", NAME).longest(64)];
const SET: &[Field] = &[COMMENT, DIGEST, optional("rename", NAME).longest(64)];
const CIDR: &[Field] = &[required("cidr", ADDRESS)];
const DETAILS: &[Field] = &[COMMENT, flag("nomatch")];

macro_rules! routes {
    ($path:expr, $owner:expr, $acl:literal, $audit:literal, $modify:literal) => {
        &[
            route("GET", $path, &[$owner], index).needs($acl, &[$audit]),
            route("POST", $path, &[$owner, ID, SET], create).needs($acl, &[$modify]),
            route("GET", concat!($path, "/{name}"), &[$owner, ID], read).needs($acl, &[$audit]),
            route("POST", concat!($path, "/{name}"), &[$owner, ID, CIDR, DETAILS], add_entry)
                .needs($acl, &[$modify]),
            route("DELETE", concat!($path, "/{name}"), &[$owner, ID, &[flag("force")]], delete)
                .needs($acl, &[$modify]),
            route("GET", concat!($path, "/{name}/{cidr}"), &[$owner, ID, CIDR], read_entry)
                .needs($acl, &[$audit]),
            route(
                "PUT",
                concat!($path, "/{name}/{cidr}"),
                &[$owner, ID, CIDR, DETAILS, &[DIGEST]],
                update_entry,
            )
            .needs($acl, &[$modify]),
            route(
                "DELETE",
                concat!($path, "/{name}/{cidr}"),
                &[$owner, ID, CIDR, &[DIGEST]],
                delete_entry,
            )
            .needs($acl, &[$modify]),
        ]
    };
}

for_cluster_and_guests!(routes, "/ipset");

fn entries<'a>(call: &Call, file: &'a mut File) -> Result<&'a mut Vec<Record>> {
    let name = call.params.text("name");
    let entries = file.ipsets.get_mut(name).map(|ipset| &mut ipset.entries);
    entries.ok_or_else(|| ApiError::failed(format!("no such IPSet '{name}'")))
}

fn missing_alias(cidr: &str, scope: &Scope) -> Option<String> {
    let name = cidr.rsplit('/').next()?;
    (is_alias(cidr) && scope.alias(cidr).is_none()).then(|| format!("no such alias '{name}'"))
}

fn listing(call: &Call, state: &State) -> Result<Vec<Value>> {
    let mut file = file_of(call, state);
    let entries = std::mem::take(entries(call, &mut file)?);
    let described = entries.iter().map(|entry| {
        let mut described = entry.to_json(&[DETAILS]);
        if let Some(why) = missing_alias(entry.text("cidr"), &Scope::new(&file, state)) {
            described["errors"] = json!({"cidr": why});
        }
        described
    });
    Ok(described.collect())
}

fn index(call: &Call, state: &mut State) -> Result<Reply> {
    list(with_digest(summaries(&file_of(call, state).ipsets, "name")))
}

fn create(call: &Call, state: &mut State) -> Result<Reply> {
    let (name, old_name) = (call.params.text("name"), call.params.get("rename"));
    change_file(call, state, |file, _| {
        let mut ipset = Collection::default();
        if let Some(old_name) = old_name {
            check_digest(&call.params, &digest_of(&summaries(&file.ipsets, "name")))?;
            let Some(old) = file.ipsets.remove(old_name) else {
                return refuse("name", format!("IPSet '{old_name}' does not exist"));
            };
            ipset = old;
        }
        if file.ipsets.contains_key(name) {
            let exists = if old_name.is_some() { "does already exist" } else { "already exists" };
            return refuse("name", format!("IPSet '{name}' {exists}"));
        }
        ipset.comment = call.owned("comment").unwrap_or(ipset.comment);
        file.ipsets.insert(name.into(), ipset);
        Ok(())
    })
}

fn read(call: &Call, state: &mut State) -> Result<Reply> {
    list(with_digest(listing(call, state)?))
}

fn delete(call: &Call, state: &mut State) -> Result<Reply> {
    let name = call.params.text("name");
    change_file(call, state, |file, _| {
        if !entries(call, file)?.is_empty() && !call.params.flag("force") {
            fail!("IPSet '{name}' is not empty");
        }
        file.ipsets.remove(name);
        Ok(())
    })
}

fn add_entry(call: &Call, state: &mut State) -> Result<Reply> {
    let given = call.params.text("cidr");
    let cidr = given.parse::<IpNet>().map_or(given.into(), |cidr| cidr.trunc().to_string());
    let cidr = without_host_prefix(&cidr);
    change_file(call, state, |file, state| {
        let missing = missing_alias(cidr, &Scope::new(file, state));
        let entries = entries(call, file)?;
        if let Some(why) = missing {
            fail!("{why}");
        } else if entries.iter().any(|entry| entry.text("cidr") == cidr) {
            return refuse("cidr", format!("address '{cidr}' already exists"));
        } else if cidr.ends_with("/0") {
            return refuse("cidr", "a zero prefix is not allowed in ipset entries");
        }
        let mut entry = Record::pick(&call.params, &[DETAILS]);
        entry.set("cidr", cidr);
        entries.push(entry);
        Ok(())
    })
}

fn read_entry(call: &Call, state: &mut State) -> Result<Reply> {
    let mut entries = with_digest(listing(call, state)?).into_iter();
    match entries.find(|entry| entry["cidr"] == call.params.text("cidr")) {
        Some(entry) => data(entry),
        None => refuse("cidr", "no such IP/Network"),
    }
}

/// Replaces the entry, so what is not repeated is lost.
fn update_entry(call: &Call, state: &mut State) -> Result<Reply> {
    check_digest(&call.params, &digest_of(&listing(call, state)?))?;
    change_file(call, state, |file, _| {
        let mut entries = entries(call, file)?.iter_mut();
        let Some(entry) = entries.find(|it| it.text("cidr") == call.params.text("cidr")) else {
            return refuse("cidr", "no such IP/Network");
        };
        *entry = Record::pick(&call.params, &[CIDR, DETAILS]);
        Ok(())
    })
}

fn delete_entry(call: &Call, state: &mut State) -> Result<Reply> {
    check_digest(&call.params, &digest_of(&listing(call, state)?))?;
    change_file(call, state, |file, _| {
        entries(call, file)?.retain(|entry| entry.text("cidr") != call.params.text("cidr"));
        Ok(())
    })
}
