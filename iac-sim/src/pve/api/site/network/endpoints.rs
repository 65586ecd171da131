//! Staging edits to a node's interfaces, and applying or discarding all of them.

use std::net::Ipv6Addr;

use serde_json::{Value, json};

use super::{INTERFACE, consistency};
use crate::pve::api::route::{Call, NODE, Reply, Route, data, merged, route, task};
use crate::pve::api::site::editing::{DELETE, DONE, refuse};
use crate::pve::model::State;
use crate::pve::model::record::{Record, is_among};
use crate::pve::model::site::network::file::Interfaces;
use crate::pve::model::site::network::{Network, file, ports};
use crate::pve::wire::error::{ApiError, Result, fail};
use crate::pve::wire::formats::{IPV4, IPV6, parse_cidr};
use crate::pve::wire::schema::Kind::{self, Format, Int, List, OneOf, Text};
use crate::pve::wire::schema::{Field, flag, optional, required, split_list};

const ID: &[Field] = &[required("iface", INTERFACE).longest(20)];
const TYPE: Kind =
    OneOf("bridge bond eth alias vlan fabric OVSBridge OVSBond OVSPort OVSIntPort vnet unknown");
const FILTER: Kind = OneOf(
    "bridge bond eth alias vlan fabric OVSBridge OVSBond OVSPort OVSIntPort vnet any_bridge \
     any_local_bridge include_sdn",
);
const BOND_MODE: Kind = OneOf(
    "balance-rr active-backup balance-xor broadcast 802.3ad balance-tlb balance-alb balance-slb \
     lacp-balance-slb lacp-balance-tcp",
);
const NETMASK: Kind = Format(
    |text| file::prefix_length(text).is_some(),
    "value does not look like a valid IP netmask",
);
const CIDR: Kind = Format(
    |text| parse_cidr(text).is_some_and(|(ip, _)| ip.is_ipv4()),
    "value does not look like a valid IPv4 CIDR network",
);
const CIDR6: Kind = Format(
    |text| parse_cidr(text).is_some_and(|(ip, _)| ip.is_ipv6()),
    "value does not look like a valid IPv6 CIDR network",
);
const VLANS: Kind = Format(is_vlan_range, "invalid VLAN configuration '{}'");
const DETAILS: &[Field] = &[
    required("type", TYPE),
    flag("autostart"),
    optional("comments", Text),
    optional("comments6", Text),
    optional("mtu", Int(1280, 65_520)),
    optional("address", IPV4).needs("netmask"),
    optional("netmask", NETMASK).needs("address"),
    optional("cidr", CIDR),
    optional("gateway", IPV4),
    optional("address6", IPV6).needs("netmask6"),
    optional("netmask6", Int(0, 128)).needs("address6"),
    optional("cidr6", CIDR6),
    optional("gateway6", IPV6),
    optional("bridge_ports", List(&INTERFACE)),
    optional("bridge_vids", List(&VLANS)),
    flag("bridge_vlan_aware"),
    optional("slaves", List(&INTERFACE)),
    optional("bond_mode", BOND_MODE),
    optional("bond-primary", INTERFACE),
    optional("bond_xmit_hash_policy", OneOf("layer2 layer2+3 layer3+4")),
    optional("vlan-id", Int(1, 4094)),
    optional("vlan-raw-device", INTERFACE),
    optional("ovs_bonds", List(&INTERFACE)),
    optional("ovs_bridge", INTERFACE),
    optional("ovs_options", Text).longest(1024),
    optional("ovs_ports", List(&INTERFACE)),
    optional("ovs_tag", Int(1, 4094)),
];
/// All else is read from the file as text, even `mtu` and `vlan-id`.
const NUMBERS: &[Field] = &[
    flag("autostart"),
    flag("exists"),
    flag("bridge_vlan_aware"),
    optional("priority", Int(0, 0)),
];
const ALL: &str = "/nodes/{node}/network";
const ONE: &str = "/nodes/{node}/network/{iface}";
const ACL: &str = "/nodes/{node}";
const MODIFY: &[&str] = &["Sys.Modify"];

pub const ROUTES: &[Route] = &[
    route("GET", ALL, &[NODE, &[optional("type", FILTER)]], index),
    route("POST", ALL, &[NODE, ID, DETAILS], create).needs(ACL, MODIFY),
    route("PUT", ALL, &[NODE, &[flag("regenerate-frr")]], reload).needs(ACL, MODIFY),
    route("DELETE", ALL, &[NODE], revert).needs(ACL, MODIFY),
    route("GET", ONE, &[NODE, ID], read).needs(ACL, &["Sys.Audit"]),
    route("PUT", ONE, &[NODE, ID, DETAILS, &[DELETE]], update).needs(ACL, MODIFY),
    route("DELETE", ONE, &[NODE, ID], delete).needs(ACL, MODIFY),
];

fn is_vlan_range(text: &str) -> bool {
    let tag = |text: &str| text.parse::<u16>().ok().filter(|tag| (2..=4094).contains(tag));
    match text.split_once('-') {
        Some((low, high)) => tag(low).zip(tag(high)).is_some_and(|(low, high)| low < high),
        None => tag(text).is_some(),
    }
}

fn network<'a>(call: &Call, state: &'a mut State) -> &'a mut Network {
    state.site.networks.entry(call.node().into()).or_default()
}

fn missing() -> ApiError {
    ApiError::parameter("iface", "interface does not exist")
}

fn describe(interface: &Record, active: bool) -> Value {
    let families = Vec::from_iter(split_list(interface.text("families")));
    let lines = |key| interface.truthy(key).map(|text| Vec::from_iter(text.lines()));
    let more = json!({
        "families": families, "active": active.then_some(1),
        "options": lines("options"), "options6": lines("options6"),
    });
    merged(interface.to_json(&[NUMBERS]), more)
}

fn index(call: &Call, state: &mut State) -> Result<Reply> {
    let network = network(call, state);
    let (interfaces, active, changes) = (network.interfaces(), network.active(), network.changes());
    let filter = call.params.text("type");
    let may_see = |zone: &str, bridge: &str| {
        let path = format!("/sdn/zones/{zone}/{bridge}");
        state.access.allows(&call.user, &path, &["SDN.Audit", "SDN.Use"])
    };
    let mut entries = Vec::new();
    for (name, interface) in &interfaces {
        let kind = interface.text("type");
        let wanted = match filter {
            "" | "include_sdn" => true,
            "any_bridge" | "any_local_bridge" => kind == "bridge",
            _ => kind == filter,
        };
        if wanted && (kind != "bridge" || may_see("localnetwork", name)) {
            entries
                .push(merged(describe(interface, active.contains(name)), json!({"iface": name})));
        }
    }
    // A committed vnet is listed as active, whether or not it came up.
    for (id, vnet, zone) in state.site.sdn.running.vnets_on(call.node()) {
        if is_among("any_bridge include_sdn vnet", filter) && may_see(vnet.text("zone"), id) {
            entries.push(json!({
                "iface": id, "type": "vnet", "active": "1", "comments": vnet.get("alias"),
                "ipam": u8::from(zone.has("ipam")), "vlanaware": u8::from(vnet.has("vlanaware")),
            }));
        }
    }
    match changes {
        Some(changes) => Ok(Reply::WithChanges(entries.into(), changes)),
        None => data(entries),
    }
}

fn read(call: &Call, state: &mut State) -> Result<Reply> {
    let (name, network) = (call.params.text("iface"), network(call, state));
    let interfaces = network.interfaces();
    data(describe(interfaces.get(name).ok_or_else(missing)?, network.active().contains(name)))
}

/// The parameters, and the families and methods that follow from them alone. An update that does
/// not repeat an address therefore makes it `manual`, or loses it.
fn sent(call: &Call, interfaces: &Interfaces) -> Result<Record> {
    let mut sent = Record::pick(&call.params, &[DETAILS]);
    if sent.text("type").starts_with("OVS") {
        fail!("Open VSwitch is not installed (need package 'openvswitch-switch')");
    }
    for (name, other) in interfaces.iter().filter(|(name, _)| *name != call.params.text("iface")) {
        for (key, what) in [("gateway", "Default gateway"), ("gateway6", "Default ipv6 gateway")] {
            if sent.has(key) && other.has(key) {
                return refuse(key, format!("{what} already exists on interface '{name}'."));
            }
        }
        if let Some(port) = ports(other).find(|port| ports(&sent).any(|ours| ours == *port)) {
            let key = if sent.has("bridge_ports") { "bridge_ports" } else { "slaves" };
            return refuse(key, format!("{port} is already used on interface '{name}'."));
        }
    }
    let mut families = Vec::new();
    for suffix in ["", "6"] {
        let [address, netmask, cidr, method] =
            ["address", "netmask", "cidr", "method"].map(|key| format!("{key}{suffix}"));
        if let Some((host, prefix)) = sent.remove(&cidr).as_ref().and_then(|it| it.split_once('/'))
        {
            if sent.has(&address) {
                return refuse(&address, format!("{address} conflicts with {cidr}"));
            }
            sent.set(&address, host);
            sent.set(&netmask, prefix);
        }
        families.extend(sent.has(&address).then(|| format!("inet{suffix}")));
        sent.set(&method, if sent.has(&address) { "static" } else { "manual" });
    }
    sent.set("families", families.join(" "));
    if let Some(vids) = sent.get_mut("bridge_vids") {
        *vids = Vec::from_iter(split_list(vids)).join(" ");
    }
    check_host_address(sent.text("address6"))?;
    Ok(sent)
}

fn check_host_address(text: &str) -> Result<()> {
    let kind = match text.parse::<Ipv6Addr>() {
        Ok(address) if address.is_multicast() => "MULTICAST",
        Ok(address) if address.is_loopback() => "LOOPBACK",
        Ok(address) if address.is_unspecified() => "UNSPECIFIED",
        _ => return Ok(()),
    };
    refuse("address", format!("{text} with type '{kind}', cannot be used as host IPv6 address."))
}

fn stage(
    call: &Call,
    state: &mut State,
    edit: impl FnOnce(&mut Interfaces, &str) -> Result<()>,
) -> Result<Reply> {
    let network = network(call, state);
    let mut interfaces = network.interfaces();
    edit(&mut interfaces, call.params.text("iface"))?;
    consistency::check(&mut interfaces)?;
    network.staged = Some(file::print(&interfaces));
    DONE
}

fn create(call: &Call, state: &mut State) -> Result<Reply> {
    stage(call, state, |interfaces, name| {
        if name == "lo" || interfaces.contains_key(name) {
            return refuse("iface", "interface already exists");
        }
        interfaces.insert(name.into(), sent(call, interfaces)?);
        Ok(())
    })
}

fn update(call: &Call, state: &mut State) -> Result<Reply> {
    stage(call, state, |interfaces, name| {
        let mut interface = interfaces.get(name).ok_or_else(missing)?.clone();
        for key in call.params.list("delete") {
            interface.remove(key);
            if let Some(suffix) = key.strip_prefix("cidr") {
                interface.remove(&format!("address{suffix}"));
                interface.remove(&format!("netmask{suffix}"));
            }
        }
        interface.update(&sent(call, interfaces)?);
        interfaces.insert(name.into(), interface);
        Ok(())
    })
}

fn delete(call: &Call, state: &mut State) -> Result<Reply> {
    stage(call, state, |interfaces, name| {
        interfaces.shift_remove(name).map(drop).ok_or_else(missing)
    })
}

fn revert(call: &Call, state: &mut State) -> Result<Reply> {
    network(call, state).staged = None;
    DONE
}

fn reload(_: &Call, _: &mut State) -> Result<Reply> {
    task("srvreload", "networking", |worker| async move {
        worker.work().await?;
        worker.state().reload_network(worker.node());
        Ok(())
    })
}
