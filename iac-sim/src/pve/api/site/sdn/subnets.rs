//! Subnets, whose ids are such as `lab-10.0.0.0-24`. No addresses are handed out from them.

use std::net::IpAddr;

use ipnet::IpNet;
use serde_json::{Value, json};

use super::class::Class;
use super::vnets::{self, check_access};
use super::{ALLOCATE, AUDIT, IP, LOCK_TOKEN, VIEWS};
use crate::pve::api::route::{Call, Reply, Route, data, list, merged, route};
use crate::pve::api::site::editing::{DELETE, DIGEST, Section, refuse};
use crate::pve::model::State;
use crate::pve::model::record::Record;
use crate::pve::model::site::sdn::Files;
use crate::pve::wire::error::{Result, fail};
use crate::pve::wire::formats::{DNS_NAME, parse_cidr};
use crate::pve::wire::property::Properties;
use crate::pve::wire::schema::{Field, Kind, flag, optional, required};

const ID: &[Field] = &[required(
    "subnet",
    Kind::Format(
        |text| parse_cidr(text).or_else(|| parse_cidr(&cidr_in(text))).is_some(),
        "value does not look like a valid CIDR network",
    ),
)];
const RANGE: &[Field] = &[required("start-address", IP), required("end-address", IP)];
const DETAILS: &[Field] = &[
    optional("gateway", IP),
    flag("snat"),
    optional("dnszoneprefix", DNS_NAME),
    optional("dhcp-range", Kind::Array(&Kind::Properties(&[RANGE]))),
    optional("dhcp-dns-server", IP),
];
const NEW: &[Field] = &[required("type", Kind::OneOf("subnet")), LOCK_TOKEN];
const SUBNET: Class = Class {
    name: "subnet",
    title: "sdn subnet",
    fields: &[vnets::ID, DETAILS],
    table: |files| &files.subnets,
    table_mut: |files| &mut files.subnets,
    section: |_| Section {
        required: "vnet",
        optional: "gateway snat dnszoneprefix dhcp-range dhcp-dns-server",
    },
    check,
};
const ALL: &str = "/cluster/sdn/vnets/{vnet}/subnets";
const ONE: &str = "/cluster/sdn/vnets/{vnet}/subnets/{subnet}";

pub const ROUTES: &[Route] = &[
    route("GET", ALL, &[vnets::ID, VIEWS], index),
    route("POST", ALL, &[vnets::ID, ID, NEW, DETAILS], create),
    route("GET", ONE, &[vnets::ID, ID, VIEWS], read),
    route("PUT", ONE, &[vnets::ID, ID, DETAILS, &[DELETE, DIGEST, LOCK_TOKEN]], |call, state| {
        check_access(call, state, ALLOCATE)?;
        SUBNET.update(call, &mut state.site.sdn)
    }),
    route("DELETE", ONE, &[vnets::ID, ID, &[LOCK_TOKEN]], delete),
];

fn cidr_in(id: &str) -> String {
    id.split_once('-').unwrap_or_default().1.replace('-', "/")
}

fn parse_range(text: &str) -> Option<Properties> {
    Properties::parse(&[RANGE], text).ok()
}

/// Adds the parts of the id. The ranges become objects, except for those under `pending`.
fn describe(subnet: Value) -> Value {
    let id = subnet["subnet"].as_str().unwrap_or_default();
    let ranges = subnet["dhcp-range"].as_array().into_iter().flatten();
    let ranges = Vec::from_iter(ranges.filter_map(|range| Some(parse_range(range.as_str()?)?.0)));
    let mut parts = id.split('-');
    let more = json!({
        "id": id, "zone": parts.next(), "network": parts.next(), "mask": parts.next(),
        "cidr": cidr_in(id), "dhcp-range": ranges,
    });
    let digest = subnet["digest"].clone();
    let mut subnet = merged(subnet, more);
    subnet["digest"] = digest;
    subnet
}

fn index(call: &Call, state: &mut State) -> Result<Reply> {
    check_access(call, state, AUDIT)?;
    let all = SUBNET.view(call, &state.site.sdn).into_iter();
    list(all.filter(|subnet| subnet["vnet"] == call.params.text("vnet")).map(describe))
}

fn read(call: &Call, state: &mut State) -> Result<Reply> {
    check_access(call, state, AUDIT)?;
    let subnet = SUBNET.find(call, &state.site.sdn)?;
    if subnet["vnet"] != call.params.text("vnet") {
        return refuse("vnet", "wrong vnet");
    }
    data(describe(subnet))
}

fn check(files: &Files, id: &str, subnet: &mut Record, _: Option<&Record>) -> Result<()> {
    if files.vnets.get(subnet.text("vnet")).is_some_and(|vnet| vnet.has("vlanaware")) {
        return refuse("vnet", "you can't add a subnet on a vlanaware vnet");
    }
    let cidr = cidr_in(id);
    let Ok(network) = cidr.parse::<IpNet>() else { fail!("invalid subnet '{cidr}'") };
    if let Ok(gateway) = subnet.text("gateway").parse::<IpAddr>() {
        let point_to_point = gateway.is_ipv4() && network.prefix_len() == 32;
        if !point_to_point && !network.contains(&gateway) {
            return refuse("gateway", format!("{gateway} is not in subnet {cidr}"));
        }
    }
    check_ranges(subnet.text("dhcp-range"), network).or_else(|why| refuse("dhcp-range", why))
}

fn check_ranges(ranges: &str, network: IpNet) -> Result<(), String> {
    let ends = |text| {
        let range = parse_range(text)?;
        let address = |key| range.get(key)?.parse::<IpAddr>().ok();
        address("start-address").zip(address("end-address"))
    };
    let mut earlier = Vec::new();
    for (start, end) in ranges.split('\0').filter_map(ends) {
        if start > end {
            return Err(format!("start-address {start} must be smaller than end-address {end}"));
        }
        for (key, address) in [("start-address", start), ("end-address", end)] {
            if !network.contains(&address) {
                return Err(format!("{key} {address} is not in subnet {network}"));
            }
        }
        if earlier.iter().any(|&(first, last)| start <= last && first <= end) {
            return Err("dhcp ranges must not overlap".into());
        }
        earlier.push((start, end));
    }
    Ok(())
}

fn create(call: &Call, state: &mut State) -> Result<Reply> {
    let zone = check_access(call, state, ALLOCATE)?;
    let id = format!("{zone}-{}", call.params.text("subnet").replace('/', "-"));
    SUBNET.create(call, &mut state.site.sdn, &id)
}

/// Only an IPAM notices that there is no such subnet.
fn delete(call: &Call, state: &mut State) -> Result<Reply> {
    let zone = check_access(call, state, ALLOCATE)?;
    SUBNET.delete(call, &mut state.site.sdn, |files, _, existed| {
        if !existed && files.zones.get(&zone).is_some_and(|zone| zone.has("ipam")) {
            fail!("zone '' doesn't exist in IPAM DB");
        }
        Ok(())
    })
}
