//! Zones. The only IPAM is the built-in `pve`, and there are no DNS servers.

use serde_json::json;

use super::class::Class;
use super::{ALLOCATE, AUDIT, IP, LOCK_TOKEN, VIEWS};
use crate::pve::api::route::{Call, Reply, Route, data, list, route};
use crate::pve::api::site::editing::{DELETE, DIGEST, Section, refuse, sha1};
use crate::pve::model::State;
use crate::pve::model::record::Record;
use crate::pve::model::site::sdn::Files;
use crate::pve::wire::error::{ApiError, Result, fail};
use crate::pve::wire::formats::{DNS_NAME, MAC, NODE};
use crate::pve::wire::schema::Kind::{self, Int, List, OneOf, Text};
use crate::pve::wire::schema::{Field, at_least, flag, optional, pattern, required};

const TYPE: Kind = OneOf("evpn faucet qinq simple vlan vxlan");
pub const ID: &[Field] = &[required(
    "zone",
    pattern!("[a-zA-Z][a-zA-Z0-9]+", "zone ID '{}' contains illegal characters"),
)
.longest(8)];
const DETAILS: &[Field] = &[
    optional("nodes", List(&NODE)),
    optional("mtu", at_least(i64::MIN)),
    optional("ipam", Text),
    optional("dns", Text),
    optional("reversedns", Text),
    optional("dnszone", DNS_NAME),
    optional("dhcp", OneOf("dnsmasq")),
    optional("bridge", Text),
    flag("bridge-disable-mac-learning"),
    optional("tag", at_least(0)),
    optional("vlan-protocol", OneOf("802.1q 802.1ad")),
    optional("peers", List(&IP)),
    optional("fabric", Text),
    optional("vxlan-port", Int(1, 65_536)),
    optional("controller", Text),
    optional("vrf-vxlan", Int(1, 16_777_215)),
    optional("mac", MAC),
    optional("exitnodes", List(&NODE)),
    optional("exitnodes-primary", NODE),
    flag("exitnodes-local-routing"),
    flag("advertise-subnets"),
    flag("disable-arp-nd-suppression"),
    optional("rt-import", List(&pattern!(r"[\d.]+:\d+", "Invalid Route Target '{}'"))),
    optional("dp-id", at_least(i64::MIN)),
];
const ZONE: Class = Class {
    name: "zone",
    title: "sdn",
    fields: &[DETAILS],
    table: |files| &files.zones,
    table_mut: |files| &mut files.zones,
    section,
    check,
};
const ALL: &str = "/cluster/sdn/zones";
const ONE: &str = "/cluster/sdn/zones/{zone}";
pub const ACL: &str = "/sdn/zones/{zone}";

pub const ROUTES: &[Route] = &[
    route("GET", ALL, &[VIEWS, &[optional("type", TYPE)]], index),
    route("POST", ALL, &[ID, DETAILS, &[required("type", TYPE), LOCK_TOKEN]], create)
        .needs("/sdn/zones", ALLOCATE),
    route("GET", ONE, &[ID, VIEWS], |call, state| data(ZONE.find(call, &state.site.sdn)?))
        .needs(ACL, ALLOCATE),
    route("PUT", ONE, &[ID, DETAILS, &[DELETE, DIGEST, LOCK_TOKEN]], |call, state| {
        ZONE.update(call, &mut state.site.sdn)
    })
    .needs(ACL, ALLOCATE),
    route("DELETE", ONE, &[ID, &[LOCK_TOKEN]], delete).needs(ACL, ALLOCATE),
    route("GET", "/cluster/sdn/ipams", &[], |_, _| list([json!({"ipam": "pve", "type": "pve"})])),
    route("GET", "/cluster/sdn/dns", &[], |_, _| list([])),
];

fn section(kind: &str) -> Section {
    macro_rules! section {
        ($required:literal, $more:literal) => {
            Section {
                required: $required,
                optional: concat!("nodes mtu dns reversedns dnszone ipam ", $more),
            }
        };
    }
    match kind {
        "vlan" => section!("bridge", "bridge-disable-mac-learning"),
        "qinq" => section!("bridge tag", "bridge-disable-mac-learning vlan-protocol"),
        "vxlan" => section!("", "peers fabric vxlan-port"),
        "evpn" => section!(
            "controller vrf-vxlan",
            "exitnodes exitnodes-local-routing exitnodes-primary advertise-subnets mac rt-import \
             disable-arp-nd-suppression bridge-disable-mac-learning vxlan-port"
        ),
        _ => section!("", "dhcp"),
    }
}

fn index(call: &Call, state: &mut State) -> Result<Reply> {
    list(ZONE.view(call, &state.site.sdn).into_iter().filter(|zone| {
        let path = format!("/sdn/zones/{}", zone["zone"].as_str().unwrap_or_default());
        call.params.get("type").is_none_or(|kind| zone["type"] == kind)
            && state.access.allows(&call.user, &path, AUDIT)
    }))
}

/// Neither the nodes nor the bridge have to exist.
fn check(files: &Files, id: &str, zone: &mut Record, old: Option<&Record>) -> Result<()> {
    let has_subnets = files.subnets.keys().any(|subnet| subnet.split('-').next() == Some(id));
    if has_subnets && old.is_some_and(|old| old.get("ipam") != zone.get("ipam")) {
        return refuse("ipam", "can't change ipam if a subnet is already defined in this zone");
    }
    if let Some(key) = ["dns", "reversedns"].into_iter().find(|key| zone.has(key)) {
        return refuse(key, format!("{} don't exist", zone.text(key)));
    } else if zone.has("dnszone") {
        return refuse("dnszone", "missing dns server");
    } else if let Some(ipam) = zone.truthy("ipam").filter(|ipam| *ipam != "pve") {
        return refuse("ipam", format!("{ipam} not existing"));
    }
    match zone.text("type") {
        "vxlan" if zone.has("peers") == zone.has("fabric") => {
            let why = "must have exactly one of peers / fabric defined";
            Err(ApiError::parameters(["fabric", "peers"].map(|it| (it.into(), why.into())).into()))
        }
        "evpn" => complete_evpn(files, id, zone),
        _ => Ok(()),
    }
}

fn complete_evpn(files: &Files, id: &str, zone: &mut Record) -> Result<()> {
    let (controller, vrf) = (zone.text("controller"), zone.text("vrf-vxlan"));
    if !files.controllers.contains_key(controller) {
        fail!("controller {controller} don't exist");
    }
    let mut others = files.zones.iter().filter(|(other, _)| *other != id);
    if let Some((other, _)) = others.find(|(_, other)| other.text("vrf-vxlan") == vrf) {
        fail!("vrf-vxlan {vrf} is already declared in {other}");
    }
    let digits = sha1(id).to_uppercase();
    let mac = format!("BC:24:11:{}:{}:{}", &digits[..2], &digits[2..4], &digits[4..6]);
    zone.entry("mac".into()).or_insert(mac);
    Ok(())
}

fn create(call: &Call, state: &mut State) -> Result<Reply> {
    if call.params.text("type") == "faucet" {
        return Err(ApiError::not_simulated("a zone of type faucet"));
    }
    ZONE.create(call, &mut state.site.sdn, call.params.text("zone"))
}

fn delete(call: &Call, state: &mut State) -> Result<Reply> {
    ZONE.delete(call, &mut state.site.sdn, |files, id, existed| {
        match files.vnets.iter().find(|(_, vnet)| vnet.text("zone") == id) {
            Some((vnet, _)) => fail!("zone {id} is used by vnet {vnet}"),
            None if existed => Ok(()),
            None => Err(ZONE.missing(id)),
        }
    })
}
