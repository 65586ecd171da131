//! The `interfaces` file. Much of what the API reads back follows from its syntax: a type is
//! guessed from a name or an option, and an option is either written or not.

use std::net::Ipv4Addr;

use indexmap::IndexMap;

use crate::pve::model::record::{Record, is_among, sorted_list};
use crate::pve::wire::schema::{is_match, split_list};

/// Every node has these. The first is the port of its first bridge.
pub const NICS: [&str; 4] = ["eno1", "eno2", "eno3", "eno4"];

/// In the order of the file.
pub type Interfaces = IndexMap<String, Record>;

/// The API's names for the options that the file spells differently.
const SPELLINGS: [(&str, &str); 9] = [
    ("bridge_ports", "bridge-ports"),
    ("bridge_stp", "bridge-stp"),
    ("bridge_fd", "bridge-fd"),
    ("bridge_vlan_aware", "bridge-vlan-aware"),
    ("bridge_vids", "bridge-vids"),
    ("slaves", "bond-slaves"),
    ("bond_miimon", "bond-miimon"),
    ("bond_mode", "bond-mode"),
    ("bond_xmit_hash_policy", "bond-xmit-hash-policy"),
];
/// The keys that are not lines of options.
const STRUCTURAL: &str = "type priority exists autostart families comments comments6 \
    options options6 method address netmask cidr gateway method6 address6 netmask6 cidr6 gateway6";
/// Any other line is kept whole, among the `options` of its address family.
const UNDERSTOOD: &str = "mtu bridge_stp bridge_fd bridge_vids bond_miimon bond_mode \
    bond_xmit_hash_policy bond-primary vlan-raw-device vlan-id ovs_bridge ovs_bonds ovs_options \
    ovs_ports";

/// `eno1` and `20` for `eno1.20`.
pub fn split_vlan(name: &str) -> Option<(&str, &str)> {
    name.rsplit_once('.').filter(|(_, id)| is_match!(r"\d+", id))
}

pub fn prefix_length(netmask: &str) -> Option<u8> {
    ipnet::ipv4_mask_to_prefix(netmask.parse::<Ipv4Addr>().ok()?).ok()
}

pub fn print(interfaces: &Interfaces) -> String {
    let rank = |name: &str| {
        let root = interfaces.get(name.split(['.', ':']).next().unwrap_or_default());
        let kind = root.map_or("", |root| root.text("type"));
        let order = ["eth", "bond", "bridge", "vlan"].iter().position(|it| *it == kind);
        (order.unwrap_or(usize::MAX), name.contains(['.', ':']))
    };
    let mut sorted = Vec::from_iter(interfaces);
    sorted.sort_by_key(|(name, _)| rank(name));
    let stanzas = sorted.into_iter().map(|(name, interface)| stanza(name, interface));
    String::from_iter(["auto lo\niface lo inet loopback\n\n".into()].into_iter().chain(stanzas))
}

fn stanza(name: &str, interface: &Record) -> String {
    let mut lines = Vec::from_iter(interface.has("autostart").then(|| format!("auto {name}")));
    for (index, family) in split_list(interface.truthy("families").unwrap_or("inet")).enumerate() {
        let suffix = family.trim_start_matches("inet");
        let get = |key: &str| interface.truthy(&format!("{key}{suffix}"));
        lines.push(format!("iface {name} {family} {}", get("method").unwrap_or("manual")));
        let address = get("address").map(|address| match get("netmask") {
            Some(mask) => match prefix_length(mask) {
                Some(length) => format!("{address}/{length}"),
                None => format!("{address}/{mask}"),
            },
            None => address.to_owned(),
        });
        lines.extend(address.as_deref().or(get("cidr")).map(|it| format!("\taddress {it}")));
        lines.extend(get("gateway").map(|gateway| format!("\tgateway {gateway}")));
        if index == 0 {
            lines.extend(options(name, interface).iter().map(|(key, value)| {
                let spelling = SPELLINGS.iter().find(|(api, _)| api == key);
                format!("\t{} {value}", spelling.map_or(key.as_str(), |(_, file)| file))
            }));
        }
        lines.extend(get("options").unwrap_or_default().lines().map(|line| format!("\t{line}")));
        let comments = if index == 0 { interface.truthy("comments") } else { get("comments") };
        let comments = comments.unwrap_or_default().trim_end_matches('\n').lines();
        lines.extend(comments.map(|line| format!("#{}", line.trim_end())));
        lines.push(String::new());
    }
    lines.join("\n") + "\n"
}

fn options(name: &str, interface: &Record) -> Record {
    let mut options = interface.clone();
    options.retain(|key, _| !is_among(STRUCTURAL, key) && interface.has(key));
    let members = |key| {
        let list = Vec::from_iter(split_list(interface.text(key))).join(" ");
        if list.is_empty() { "none".into() } else { list }
    };
    let mut dropped = Vec::new();
    match interface.text("type") {
        "bridge" => {
            options.set("bridge_ports", members("bridge_ports"));
            options.set("bridge_stp", "off");
            options.set("bridge_fd", "0");
            // Even `0` turns it on: only deleting the option turns it off.
            if interface.contains_key("bridge_vlan_aware") {
                options.set("bridge_vlan_aware", "yes");
                options.entry("bridge_vids".into()).or_insert("2-4094".into());
            } else {
                dropped.push("bridge_vids");
            }
        }
        "bond" => {
            let mode = interface.truthy("bond_mode").unwrap_or("balance-rr");
            options.set("slaves", members("slaves"));
            options.set("bond_miimon", "100");
            options.set("bond_mode", mode);
            let hashes = is_among("balance-xor 802.3ad", mode);
            dropped.extend((!hashes).then_some("bond_xmit_hash_policy"));
            dropped.extend((mode != "active-backup").then_some("bond-primary"));
        }
        "vlan" if split_vlan(name).is_some() => dropped.extend(["vlan-id", "vlan-raw-device"]),
        "vlan" if is_match!(r"vlan\d+", name) => dropped.push("vlan-id"),
        _ => {}
    }
    options.retain(|key, _| !dropped.contains(&key.as_str()));
    options
}

/// Physical NICs are there whether or not the file has them.
pub fn parse(text: &str) -> Interfaces {
    let mut interfaces = Interfaces::new();
    let (mut current, mut suffix) = ("", "");
    for line in text.lines() {
        let append = |interface: &mut Record, key: &str, more: String| {
            interface.entry(key.into()).or_default().push_str(&more);
        };
        let (key, value) = line.trim().split_once(' ').unwrap_or_default();
        if let Some(comment) = line.strip_prefix('#') {
            append(
                interfaces.entry(current.into()).or_default(),
                "comments",
                format!("{comment}\n"),
            );
        } else if key == "auto" {
            interfaces.entry(value.into()).or_default().set("autostart", "1");
        } else if let ("iface", [name, family, method]) =
            (key, &Vec::from_iter(value.split(' '))[..])
        {
            (current, suffix) = (name, family.trim_start_matches("inet"));
            let interface = interfaces.entry(current.into()).or_default();
            append(interface, "families", format!("{family} "));
            interface.set(&format!("method{suffix}"), *method);
        } else if !key.is_empty() {
            read_option(interfaces.entry(current.into()).or_default(), key, value, suffix);
        }
    }
    interfaces.shift_remove("lo");
    for nic in NICS {
        interfaces.entry(nic.into()).or_default().set("exists", "1");
    }
    for (index, (name, interface)) in interfaces.iter_mut().enumerate() {
        interface.set("priority", (index + 3).to_string());
        complete(name, interface);
    }
    interfaces
}

fn read_option(interface: &mut Record, key: &str, value: &str, suffix: &str) {
    match SPELLINGS.iter().find(|(_, file)| *file == key).map_or(key, |(api, _)| api) {
        "address" => {
            let whole = if suffix.is_empty() { "32" } else { "128" };
            let (address, prefix) = value.split_once('/').unwrap_or((value, whole));
            interface.set(&format!("address{suffix}"), address);
            interface.set(&format!("netmask{suffix}"), prefix);
            interface.set(&format!("cidr{suffix}"), format!("{address}/{prefix}"));
        }
        "gateway" => interface.set(&format!("gateway{suffix}"), value),
        key @ ("bridge_ports" | "slaves") => {
            interface.set(key, sorted_list(split_list(value).filter(|it| *it != "none"), " "));
        }
        key @ "bridge_vlan_aware" => interface.set(key, "1"),
        key if is_among(UNDERSTOOD, key) => interface.set(key, value),
        key => {
            let lines = interface.entry(format!("options{suffix}")).or_default();
            lines.push_str(&format!("{key} {value}\n"));
        }
    }
}

fn complete(name: &str, interface: &mut Record) {
    let kind = if interface.contains_key("bridge_ports") {
        "bridge"
    } else if is_match!(r"bond\d+", name) {
        "bond"
    } else if name.contains(':') {
        "alias"
    } else if let Some((parent, id)) = split_vlan(name) {
        interface.entry("vlan-raw-device".into()).or_insert(parent.into());
        interface.set("vlan-id", id);
        "vlan"
    } else if interface.has("vlan-raw-device") {
        if is_match!(r"vlan\d+", name) {
            interface.set("vlan-id", name.trim_start_matches("vlan"));
        }
        "vlan"
    } else if is_match!(r"eth\d+|en\w+|ib\w+|(nic|if)\d+", name) {
        "eth"
    } else {
        "unknown"
    };
    interface.set("type", kind);
    if kind == "vlan" && NICS.contains(&interface.text("vlan-raw-device")) {
        interface.set("exists", "1");
    }
    for (key, default) in [("method", "manual"), ("method6", "manual"), ("families", "inet")] {
        interface.entry(key.into()).or_insert(default.into());
    }
}
