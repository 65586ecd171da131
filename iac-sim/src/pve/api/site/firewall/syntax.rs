//! Addresses and ports, as rules, aliases and IP sets write them.

use std::net::IpAddr;

use ipnet::IpNet;

use crate::pve::model::record::is_among;
use crate::pve::model::site::firewall::names::{ICMP_TYPES, ICMPV6_TYPES, SERVICES};
use crate::pve::wire::schema::is_match;

pub fn is_alias(text: &str) -> bool {
    is_match!(r"(dc/|guest/)?[A-Za-z][\w-]+", text)
}

pub fn network(text: &str) -> Option<IpNet> {
    text.parse().ok().or_else(|| text.parse::<IpAddr>().ok().map(IpNet::from))
}

pub fn ip_version(address: IpAddr) -> u8 {
    if address.is_ipv4() { 4 } else { 6 }
}

pub fn without_host_prefix(cidr: &str) -> &str {
    cidr.strip_suffix(if cidr.contains(':') { "/128" } else { "/32" }).unwrap_or(cidr)
}

pub fn is_icmp_type(text: &str) -> bool {
    is_among(ICMP_TYPES, text) || is_among(ICMPV6_TYPES, text)
}

fn items(list: &str) -> Result<Vec<&str>, String> {
    if list.ends_with(',') {
        return Err("extraneous commas in list".into());
    }
    Ok(list.split_terminator(',').collect())
}

/// The IP version, unless the addresses are given by a name.
pub fn check_addresses(list: &str) -> Result<Option<u8>, String> {
    if is_match!(r"\+\S+", list) {
        return if list.len() > 65 { Err("ipset name too long".into()) } else { Ok(None) };
    }
    if is_alias(list) {
        return if list.len() > 64 { Err("alias name too long".into()) } else { Ok(None) };
    }
    let (items, mut version) = (items(list)?, None);
    for item in &items {
        let first = first_address(item).map_err(|why| format!("invalid IP address: {why}"))?;
        if version.replace(ip_version(first)).is_some_and(|earlier| earlier != ip_version(first)) {
            return Err(format!("detected mixed ipv4/ipv6 addresses in address list '{list}'"));
        }
    }
    if items.len() > 1 && list.contains('-') {
        return Err("you can't use a range in a list".into());
    }
    Ok(version)
}

fn first_address(item: &str) -> Result<IpAddr, String> {
    let invalid = || format!("Invalid IP address {item}");
    if let Some((first, last)) = item.split_once('-') {
        let [first, last] = [first, last].map(|end| end.parse::<IpAddr>().map_err(|_| invalid()));
        return match (first?, last?) {
            (first, last) if first.is_ipv4() != last.is_ipv4() => Err(invalid()),
            (first, last) if first > last => {
                Err(format!("Begin address is greater than End address {first} - {last}"))
            }
            (first, _) => Ok(first),
        };
    }
    let network = network(item).ok_or_else(invalid)?;
    if network.addr() == network.network() {
        return Ok(network.addr());
    }
    let bits = match network.addr() {
        IpAddr::V4(address) => format!("{:032b}", address.to_bits()),
        IpAddr::V6(address) => format!("{:0128b}", address.to_bits()),
    };
    Err(format!("Invalid prefix {bits}/{}", network.prefix_len()))
}

pub fn check_ports(list: &str, icmp_allowed: bool) -> Result<(), String> {
    let port = |text: &str| text.parse::<u16>().map_err(|_| format!("invalid port '{text}'"));
    let (mut numbers, mut has_icmp) = (0, false);
    for item in items(list)? {
        if let Some((low, high)) = item.split_once(':').filter(|_| is_match!(r"\d+:\d+", item)) {
            numbers += 2;
            if port(low)? > port(high)? {
                return Err(format!(
                    "backwards range '{item}' not allowed, did you mean '{high}:{low}'?"
                ));
            }
        } else if is_match!(r"\d+", item) {
            numbers += 1;
            port(item)?;
        } else if icmp_allowed && is_icmp_type(item) {
            has_icmp = true;
        } else if !is_among(SERVICES, item) {
            return Err(format!("invalid port '{item}'"));
        }
    }
    match numbers {
        1.. if has_icmp => Err("ICMP ports not allowed in port range".into()),
        16.. => Err("too many entries in port list (> 15 numbers)".into()),
        _ => Ok(()),
    }
}
