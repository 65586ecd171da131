//! Lists of rules, in which a rule has no identity but its position.

use serde_json::Value;

use super::syntax::{check_addresses, check_ports, is_icmp_type};
use super::verify::{MIXED, Scope, verify};
use super::{LOG_LEVEL, NAME, change_file, digest_of, file_of, groups, owner_in};
use super::{for_cluster_and_guests, with_digest};
use crate::pve::api::route::{Call, NODE, Reply, Route, data, list, route};
use crate::pve::api::site::editing::{COMMENT, DELETE, DIGEST, check_digest, refuse};
use crate::pve::api::site::network::INTERFACE;
use crate::pve::model::State;
use crate::pve::model::record::{Record, is_among};
use crate::pve::model::site::firewall::names::PROTOCOLS;
use crate::pve::model::site::firewall::{File, RuleList};
use crate::pve::wire::error::{ApiError, Result, fail};
use crate::pve::wire::schema::Kind::{self, Format, OneOf, Text};
use crate::pve::wire::schema::{Field, at_least, find, optional, required};

const TYPE: Kind = OneOf("in out forward group");
const NEW: &[Field] = &[required("type", TYPE), required("action", NAME).longest(20)];
const CHANGED: &[Field] = &[optional("type", TYPE), optional("action", NAME).longest(20)];
const DETAILS: &[Field] = &[
    optional("enable", at_least(0)),
    optional("macro", Text).longest(128),
    optional("iface", INTERFACE).longest(20),
    optional("source", Text).longest(512),
    optional("dest", Text).longest(512),
    optional(
        "proto",
        Format(|text| text.is_empty() || is_among(PROTOCOLS, text), "unknown protocol '{}'"),
    ),
    optional("sport", Text),
    optional("dport", Text),
    optional(
        "icmp-type",
        Format(|text| text.is_empty() || is_icmp_type(text), "invalid icmp-type value '{}'"),
    ),
    optional("log", LOG_LEVEL),
    COMMENT,
];
const POSITION: &[Field] = &[optional("pos", at_least(0))];
const EDITS: &[Field] = &[DIGEST, DELETE, optional("moveto", at_least(0))];

macro_rules! routes {
    ($path:expr, $owner:expr, $acl:literal, $audit:literal, $modify:literal) => {
        &[
            route("GET", $path, &[$owner], index).needs($acl, &[$audit]),
            route("POST", $path, &[$owner, NEW, DETAILS, POSITION, &[DIGEST]], create)
                .needs($acl, &[$modify]),
            route("GET", concat!($path, "/{pos}"), &[$owner, POSITION], read)
                .needs($acl, &[$audit]),
            route(
                "PUT",
                concat!($path, "/{pos}"),
                &[$owner, CHANGED, DETAILS, POSITION, EDITS],
                update,
            )
            .needs($acl, &[$modify]),
            route("DELETE", concat!($path, "/{pos}"), &[$owner, POSITION, &[DIGEST]], delete)
                .needs($acl, &[$modify]),
        ]
    };
}

for_cluster_and_guests!(routes, "/rules");
pub const GROUP_ROUTES: &[Route] =
    routes!("/cluster/firewall/groups/{group}", groups::ID, "/", "Sys.Audit", "Sys.Modify");
pub const NODE_ROUTES: &[Route] =
    routes!("/nodes/{node}/firewall/rules", NODE, "/nodes/{node}", "Sys.Audit", "Sys.Modify");

pub fn to_json(rule: &Record) -> Value {
    rule.to_json(&[DETAILS])
}

fn list_in(call: &Call) -> RuleList {
    call.owned("group").map_or_else(|| owner_in(call), RuleList::Group)
}

fn rules_in<'a>(call: &Call, file: &'a mut File) -> Result<&'a mut Vec<Record>> {
    match call.params.get("group") {
        Some(name) => Ok(&mut groups::find(file, name)?.entries),
        None => Ok(&mut file.rules),
    }
}

fn listing(call: &Call, state: &State) -> Result<Vec<Value>> {
    let mut file = file_of(call, state);
    let rules = std::mem::take(rules_in(call, &mut file)?);
    let (list, scope) = (list_in(call), Scope::new(&file, state));
    let described = rules.iter().map(|rule| {
        let (verdict, mut entry) = (verify(rule, &list, &scope), to_json(rule));
        if let Some(version) = verdict.ip_version {
            entry["ipversion"] = version.into();
        }
        if !verdict.faults.is_empty() {
            entry["errors"] = verdict.faults.into_iter().rev().collect();
        }
        entry
    });
    Ok(described.collect())
}

fn position(call: &Call, length: usize) -> Result<usize> {
    let within = call.params.number("pos").filter(|pos| *pos < length);
    within
        .ok_or_else(|| ApiError::failed(format!("no rule at position {}", call.params.text("pos"))))
}

fn checked_position(call: &Call, state: &State) -> Result<usize> {
    let rules = listing(call, state)?;
    check_digest(&call.params, &digest_of(&rules))?;
    position(call, rules.len())
}

fn index(call: &Call, state: &mut State) -> Result<Reply> {
    let mut rules = with_digest(listing(call, state)?);
    rules.iter_mut().enumerate().for_each(|(pos, rule)| rule["pos"] = pos.into());
    list(rules)
}

fn read(call: &Call, state: &mut State) -> Result<Reply> {
    let mut rules = with_digest(listing(call, state)?);
    let mut rule = rules.swap_remove(position(call, rules.len())?);
    // The text from the path, where the listing has a number.
    rule["pos"] = call.params.text("pos").into();
    data(rule)
}

/// The formats whose complaints say more than the value.
fn check_formats(call: &Call) -> Result<()> {
    let text = |key| call.params.text(key);
    let outcomes = [
        ("source", check_addresses(text("source")).map(drop)),
        ("dest", check_addresses(text("dest")).map(drop)),
        ("sport", check_ports(text("sport"), false)),
        ("dport", check_ports(text("dport"), true)),
    ];
    let faults =
        std::collections::BTreeMap::from_iter(outcomes.into_iter().filter_map(|(key, outcome)| {
            Some((key.to_owned(), format!("invalid format - {}\n", outcome.err()?)))
        }));
    if faults.is_empty() { Ok(()) } else { Err(ApiError::parameters(faults)) }
}

fn edited(mut rule: Record, call: &Call, file: &File, state: &State) -> Result<Record> {
    rule.update(&Record::pick(&call.params, &[CHANGED, DETAILS]));
    rule.retain(|_, value| !matches!(value.as_str(), "" | "-"));
    for key in call.params.list("delete") {
        if find(&[CHANGED], key).is_some() {
            return refuse("delete", format!("unable to delete required property '{key}'"));
        } else if find(&[DETAILS, POSITION, &[DIGEST]], key).is_none() {
            return refuse("delete", format!("no such property ('{key}')"));
        }
        rule.remove(key);
    }
    let verdict = verify(&rule, &list_in(call), &Scope::new(file, state));
    match verdict.faults.into_iter().next() {
        Some((parameter, why)) => refuse(parameter, why),
        None if verdict.mixes_versions => fail!("{MIXED}"),
        None => Ok(rule),
    }
}

/// Always at the top, whatever `pos` and `digest` say.
fn create(call: &Call, state: &mut State) -> Result<Reply> {
    check_formats(call)?;
    change_file(call, state, |file, state| {
        rules_in(call, file)?;
        let rule = edited(Record::from_iter([("enable", "0")]), call, file, state)?;
        rules_in(call, file)?.insert(0, rule);
        Ok(())
    })
}

fn update(call: &Call, state: &mut State) -> Result<Reply> {
    check_formats(call)?;
    let pos = checked_position(call, state)?;
    change_file(call, state, |file, state| {
        let rules = rules_in(call, file)?;
        let (last, rule) = (rules.len() - 1, rules.remove(pos));
        let (target, rule) = match call.params.number::<usize>("moveto").filter(|to| *to != pos) {
            // Before the rule that was there, and with every other parameter ignored.
            Some(to) => ((to - usize::from(to > pos)).min(last), rule),
            None => (pos, edited(rule, call, file, state)?),
        };
        rules_in(call, file)?.insert(target, rule);
        Ok(())
    })
}

fn delete(call: &Call, state: &mut State) -> Result<Reply> {
    let pos = checked_position(call, state)?;
    change_file(call, state, |file, _| {
        rules_in(call, file)?.remove(pos);
        Ok(())
    })
}
